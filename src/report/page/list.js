// A scrolling grid that builds only the rows in view, and moves its selection by keyboard.

import { byId, element, isBrowserKey } from "./dom.js";

/** As --row in style.css. */
const ROW_HEIGHT = 22;
const SPARE_ROWS = 8;

/**
 * @typedef {object} ListContent
 * @property {number} count
 * @property {number} selected An index, or -1.
 * @property {(index: number) => HTMLElement[]} cells
 * @property {(index: number, clicked: boolean) => void} [select] On a click or an arrow key.
 * @property {(index: number) => void} [follow] On Enter or a double click; without `select`, on
 *   a single click.
 */

export class RowList {
  /**
   * @param {string} id
   * @param {string} rowsId
   */
  constructor(id, rowsId) {
    this.grid = byId(id);
    this.rows = byId(rowsId);
    this.headRows = this.grid.children.length - 1;
    /** @type {ListContent} */
    this.content = { count: 0, selected: -1, cells: () => [] };
    this.grid.addEventListener("scroll", () => this.draw());
    this.grid.addEventListener("keydown", (press) => this.onKey(press));
    this.rows.addEventListener("click", (pointer) => this.onClick(pointer));
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.grid);
    this.drawn = "";
  }

  /**
   * @param {ListContent} content
   * @param {boolean} [reveals] Whether to scroll to the selected row.
   */
  show(content, reveals = true) {
    this.content = content;
    this.drawn = "";
    this.rows.style.height = `${content.count * ROW_HEIGHT}px`;
    this.grid.setAttribute("aria-rowcount", String(content.count + this.headRows));
    const y = Math.max(content.selected, 0) * ROW_HEIGHT;
    const room = this.grid.clientHeight - (this.headRows + 1) * ROW_HEIGHT;
    const { scrollTop } = this.grid;
    const overshoot = y < scrollTop ? y - scrollTop : Math.max(0, y - scrollTop - room);
    if (!reveals) this.grid.scrollTop = 0;
    else if (Math.abs(overshoot) <= ROW_HEIGHT) this.grid.scrollTop += overshoot;
    else this.grid.scrollTop = y - ROW_HEIGHT * Math.floor(room / ROW_HEIGHT / 2);
    this.draw();
  }

  draw() {
    const { count, selected, cells } = this.content;
    const { scrollTop, clientHeight } = this.grid;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(count, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    if (this.drawn === `${first} ${end}`) return;
    this.drawn = `${first} ${end}`;
    this.grid.removeAttribute("aria-activedescendant");
    this.rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.rows.replaceChildren();
    for (let index = first; index < end; index++) {
      const row = element("div", "row", ...cells(index));
      row.id = `${this.grid.id}-row-${index}`;
      row.setAttribute("role", "row");
      row.setAttribute("aria-rowindex", String(index + 1 + this.headRows));
      row.setAttribute("aria-selected", String(index === selected));
      if (index === selected) this.grid.setAttribute("aria-activedescendant", row.id);
      this.rows.append(row);
    }
  }

  /** @param {MouseEvent} pointer */
  onClick({ target, detail }) {
    const row = target instanceof Element && target.closest(".row");
    // Redrawing would lose text that is being selected for copying.
    const selection = getSelection();
    const copies = selection?.type === "Range" && this.rows.contains(selection.anchorNode);
    if (!row || (copies && detail < 2)) return;
    const index = Number(row.getAttribute("aria-rowindex")) - 1 - this.headRows;
    const { select, follow } = this.content;
    // Where one click follows, the second of a double click is on another list's row.
    if (select && detail < 2) select(index, true);
    else if (select || detail < 2) follow?.(index);
  }

  /** @param {KeyboardEvent} press */
  onKey(press) {
    const { count, selected, select, follow } = this.content;
    if (press.target !== this.grid || isBrowserKey(press) || count === 0) return;
    const page = Math.max(1, Math.floor(this.grid.clientHeight / ROW_HEIGHT) - 2);
    /** @type {Record<string, number>} */
    const moves = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -count,
      End: count,
    };
    if (press.key in moves) {
      const index = Math.max(0, Math.min(count - 1, selected + moves[press.key]));
      if (select) select(index, false);
      else this.show({ ...this.content, selected: index });
    } else if (press.key === "Enter" && selected >= 0) {
      follow?.(selected);
    } else {
      return;
    }
    press.preventDefault();
  }
}
