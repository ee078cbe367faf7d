// All that the page shows is made here, from elements and text nodes. No string is ever taken for markup.

export const byId = (id) => document.getElementById(id);

/** `kind` is a tag with any classes, as in `p.quiet`. Children that are empty or false are left out. */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split('.');
  const node = document.createElement(tag);
  if (classes.length > 0) node.className = classes.join(' ');
  node.append(...children.filter(Boolean));
  return node;
}

/** Leaves an unchanged text alone, so that a selection survives and a screen reader does not repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function table(columns, rows) {
  const row = (tag, cells) => element('tr', ...cells.map((cell) => element(tag, cell)));
  return element(
    'table',
    element('thead', row('th', columns)),
    element('tbody', ...rows.map((cells) => row('td', cells))),
  );
}

/**
 * Returns a function that makes `container` show a list of items. `create` gives an item's `{ node, update }`, and
 * perhaps `remove`. A node lasts as long as its key, so the keyboard's focus stays where it is through updates.
 */
export function keyedList(container, keyOf, create) {
  let views = new Map();
  return (items) => {
    const next = new Map(items.map((item) => [keyOf(item), item]));
    for (const [key, view] of views) {
      if (next.has(key)) continue;
      view.node.remove();
      view.remove?.();
    }
    views = new Map(Array.from(next, ([key, item]) => [key, views.get(key) ?? create(item)]));
    let place = container.firstChild;
    for (const [key, { node, update }] of views) {
      if (node === place) place = place.nextSibling;
      else container.insertBefore(node, place);
      update?.(next.get(key));
    }
  };
}
