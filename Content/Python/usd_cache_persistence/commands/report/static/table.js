// A sortable table. Only the rows in view exist in the page, so that it can have a hundred thousand.

// page.css gives a row this height.
const ROW_HEIGHT = 32;
const DRAWN_ROWS = 24;
const ROWS_ABOVE_THE_VIEW = 4;
const KEY_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

/**
 * Each column has a `heading`, and the `key` of the items' property that it sorts by. These are optional:
 *   content(item)    what the cell shows, if not that property
 *   fullText(item)   all that the cell stands for, if it shows only a part
 *   className(item)  a class for the cell
 *   isNumber         it aligns to the right, and first sorts largest first
 *   isMinor          a narrow window leaves it out
 */
class Table {
  /** `open` is called with the item of a row that is clicked. */
  constructor(host, columns, open) {
    this.id = host.id;
    this.columns = columns;
    this.open = open;
    this.items = [];
    this.sorted = [];
    this.shown = [];
    this.passes = () => true;
    this.activeIndex = 0;
    this.order = { key: "bytes", sign: -1 };

    this.head = element("div", "row head", ...columns.map((column) => this.heading(column)));
    this.head.role = "row";
    this.body = element("div", "rows");
    this.body.role = "rowgroup";
    this.scroller = element("div", "scroll", this.body);
    this.scroller.tabIndex = 0;
    this.scroller.ariaLabel = "Rows: arrow keys choose one, and Enter opens it";
    this.scroller.onscroll = () => this.draw();
    this.scroller.onkeydown = (event) => this.handleKey(event);
    this.scroller.onfocus = () => this.spellOut(this.shown[this.activeIndex]);
    // A row has one line, so this is where its long names can be read whole.
    this.caption = element("p", "caption dim");
    host.role = "grid";
    host.append(this.head, this.scroller);
    host.after(this.caption);
  }

  /** Shows those of `items` that pass the test, and returns them. */
  show(items, passes = () => true) {
    this.passes = passes;
    if (items !== this.items) {
      this.items = items;
      this.sort();
    }
    this.filter();
    return this.shown;
  }

  heading(column) {
    const cell = element(
      "span",
      this.classesOf(column),
      button("", () => this.sortBy(column)),
    );
    cell.role = "columnheader";
    return cell;
  }

  classesOf(column) {
    return [column.isNumber && "number", column.isMinor && "minor"].filter(Boolean).join(" ");
  }

  sortBy(column) {
    const firstSign = column.isNumber ? -1 : 1;
    this.order = { key: column.key, sign: column.key === this.order.key ? -this.order.sign : firstSign };
    this.sort();
    this.filter();
  }

  sort() {
    const { key, sign } = this.order;
    this.sorted = [...this.items].sort((firstItem, secondItem) => {
      // What is unknown counts as less than any number.
      const first = firstItem[key] ?? -1;
      const second = secondItem[key] ?? -1;
      if (first === second) return 0;
      return first < second ? -sign : sign;
    });
    const [direction, arrow] = sign > 0 ? ["ascending", "▲"] : ["descending", "▼"];
    this.columns.forEach((column, index) => {
      const cell = this.head.children[index];
      cell.ariaSort = column.key === key ? direction : null;
      cell.firstChild.textContent = column.key === key ? `${column.heading} ${arrow}` : column.heading;
    });
  }

  filter() {
    this.shown = this.sorted.filter(this.passes);
    this.body.style.height = `${this.shown.length * ROW_HEIGHT}px`;
    this.scroller.scrollTop = 0;
    this.activeIndex = 0;
    this.caption.textContent = "";
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / ROW_HEIGHT) - ROWS_ABOVE_THE_VIEW);
    const inView = this.shown.slice(first, first + DRAWN_ROWS);
    this.body.replaceChildren(...inView.map((item, offset) => this.row(item, first + offset)));
    this.scroller.setAttribute("aria-activedescendant", `${this.id}-${this.activeIndex}`);
  }

  row(item, index) {
    const row = element("div", "row", ...this.columns.map((column) => this.cell(item, column)));
    row.role = "row";
    row.id = `${this.id}-${index}`;
    row.ariaSelected = index === this.activeIndex;
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.onpointermove = () => this.spellOut(item);
    row.onclick = () => {
      this.activeIndex = index;
      this.draw();
      this.spellOut(item);
      this.open(item);
    };
    return row;
  }

  cell(item, column) {
    const content = column.content ? column.content(item) : item[column.key];
    const cell = element("span", `${this.classesOf(column)} ${column.className?.(item) ?? ""}`, content);
    cell.role = "gridcell";
    return withTooltip(cell, column.fullText?.(item) ?? cell.textContent);
  }

  spellOut(item) {
    if (!item) return;
    const texts = this.columns.filter((column) => column.fullText).map((column) => column.fullText(item));
    this.caption.textContent = printable(texts.filter(Boolean).join(" · "));
  }

  handleKey(event) {
    if (!this.shown.length) return;
    if (event.key === "Enter") {
      event.preventDefault();
      this.open(this.shown[this.activeIndex]);
    } else if (event.key in KEY_STEPS) {
      event.preventDefault();
      this.moveTo(Math.min(Math.max(this.activeIndex + KEY_STEPS[event.key], 0), this.shown.length - 1));
    }
  }

  /** Chooses a row, and scrolls just far enough to show it. */
  moveTo(index) {
    const withRowAtTop = index * ROW_HEIGHT;
    const withRowAtBottom = withRowAtTop + ROW_HEIGHT - this.scroller.clientHeight;
    this.activeIndex = index;
    this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, withRowAtBottom), withRowAtTop);
    this.draw();
    this.spellOut(this.shown[index]);
  }
}
