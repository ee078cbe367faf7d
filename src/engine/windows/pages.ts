import { standardPrefixes } from '../../rdf/namespaces.js';
import type { StoredSections, Section } from '../state/stored-sections.js';
import { decodePage, encodePage } from './page-format.js';
import type { Element, Page } from './window-event.js';

/** A page is written again whenever one of its events leaves, so its size bounds what that can cost. */
const PAGE_SIZE = 64;

type PagedWindow = { readonly id: string; elements(): Element[] };

export class Pages {
  readonly #section: Section<Page>;
  readonly #devices: string;
  readonly #open = new WeakMap<PagedWindow, Page>();

  constructor(gateway: string, sections: StoredSections, windows: () => PagedWindow[]) {
    this.#devices = standardPrefixes(gateway).dev!;
    this.#section = sections.section({
      name: 'engine.window-events',
      key: (page) => page.key,
      exists: (page) => page.elements.length > 0,
      value: (page) => encodePage(page.elements, this.#devices),
      all: () => new Set(windows().flatMap((window) => window.elements().map((element) => element.page))),
    });
  }

  /** The page for a new element. */
  pageFor(window: PagedWindow, serial: number): Page {
    let page = this.#open.get(window);
    if (!page?.dirty || page.saved || page.elements.length === PAGE_SIZE) {
      // The serial is padded, so that a window's rows lie together on disk in the order in which they come and go.
      const key = `${window.id} ${serial.toString(36).padStart(8, '0')}`;
      page = { key, elements: [], dirty: false, saved: false };
      this.#open.set(window, page);
    }
    return page;
  }

  /** Makes the window's next element begin a new page, so that the new page's key is not one still in use. */
  turn(window: PagedWindow): void {
    this.#open.delete(window);
  }

  setLive(element: Element, live: boolean): void {
    const { elements } = element.page;
    if (live) elements.push(element);
    else if (elements[0] === element) elements.shift();
    else elements.splice(elements.indexOf(element), 1);
    this.#section.touch(element.page);
  }

  /** The stored elements, by their window's id. */
  restore(): Map<string, Element[]> {
    const byWindow = new Map<string, Element[]>();
    for (const { key, value } of this.#section.stored()) {
      const id = key.slice(0, key.indexOf(' '));
      const page: Page = { key, elements: [], dirty: false, saved: true };
      for (const { serial, time, event, session } of decodePage(value, this.#devices)) {
        page.elements.push({ page, serial, time, event, session });
      }
      if (!byWindow.has(id)) byWindow.set(id, []);
      byWindow.get(id)!.push(...page.elements);
    }
    return byWindow;
  }
}
