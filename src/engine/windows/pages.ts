import type { Ledger, Section } from '../state/ledger.js';
import { decodePage, encodePage } from './page-format.js';
import type { Element, Window } from './window.js';

/** A page whose events have partly left is written again, so this bounds what one exit can cost. */
const PAGE_SIZE = 64;

/** The elements that came to one window between two commits, or some of them. They are stored as one row. */
export interface Page {
  readonly key: string;
  readonly elements: Element[];
  live: number;
  dirty: boolean;
  saved: boolean;
}

export class Pages {
  readonly #section: Section<Page>;
  readonly #open = new WeakMap<Window, Page>();

  constructor(ledger: Ledger, windows: () => Window[]) {
    this.#section = ledger.section({
      name: 'engine.window-events',
      key: (page) => page.key,
      exists: (page) => page.live > 0,
      value: (page) => encodePage(page.elements),
      all: () => new Set(windows().flatMap((window) => window.elements().map((element) => element.page))),
    });
  }

  /** The page for a new element, which its caller adds to it. */
  pageFor(window: Window, serial: number): Page {
    let page = this.#open.get(window);
    if (!page?.dirty || page.saved || page.elements.length === PAGE_SIZE) {
      // Padded, so that a window's rows are neighbours on disk, in the order in which they come and go.
      page = {
        key: `${window.id} ${serial.toString(36).padStart(8, '0')}`,
        elements: [],
        live: 0,
        dirty: false,
        saved: false,
      };
      this.#open.set(window, page);
    }
    return page;
  }

  setLive(element: Element, live: boolean): void {
    element.live = live;
    element.page.live += live ? 1 : -1;
    this.#section.touch(element.page);
  }

  /** The stored elements, by their window's id. */
  restore(gateway: string): Map<string, Element[]> {
    const byWindow = new Map<string, Element[]>();
    for (const { key, value } of this.#section.stored()) {
      const id = key.slice(0, key.indexOf(' '));
      const page: Page = { key, elements: [], live: 0, dirty: false, saved: true };
      for (const { serial, time, event, session } of decodePage(value, gateway)) {
        page.live = page.elements.push({ page, serial, time, event, session, live: true });
      }
      if (!byWindow.has(id)) byWindow.set(id, []);
      byWindow.get(id)!.push(...page.elements);
    }
    return byWindow;
  }
}
