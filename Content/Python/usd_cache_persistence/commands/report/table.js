const ROW_HEIGHT = 32, DRAWN_ROWS = 24;

// A sortable table, of which only the rows in view exist in the page. Returns the function that gives it its rows.
// A column is a heading, a key to sort by, and optionally a function for its text and a class.
function table(host, columns, open, ids = {}) {
  const head = Object.assign(element("div", "row head"), { role: "row" }), body = Object.assign(element("div", "rows"), { role: "rowgroup" });
  const scroll = Object.assign(element("div", "scroll", body), { tabIndex: 0, ariaLabel: "Rows: arrow keys choose one, and Enter opens it" });
  for (const [node, id] of [[head, ids.head], [scroll, ids.scroll], [body, ids.rows]]) if (id) node.id = id;
  Object.assign(host, { role: "grid" }).append(head, scroll);
  let all = [], sorted = [], shown = [], passes = () => true, active = 0, order = { key: "bytes", sign: -1 };

  function draw() {
    const first = Math.max(0, Math.floor(scroll.scrollTop / ROW_HEIGHT) - 4);
    body.replaceChildren(...shown.slice(first, first + DRAWN_ROWS).map((item, i) => {
      const cells = columns.map(([, key, text, kind]) => {
        const cell = element("span", typeof kind === "function" ? kind(item) : kind || "", ...[].concat(text ? text(item) : item[key]));
        return Object.assign(titled(cell, (key === "name" && item.path) || cell.textContent), { role: "gridcell" });
      });
      const row = Object.assign(element("div", "row", ...cells), { role: "row", id: `${host.id}-${first + i}`, ariaSelected: first + i === active });
      row.style.top = `${(first + i) * ROW_HEIGHT}px`;
      row.onclick = () => { active = first + i; draw(); open(item); };
      return row;
    }));
    scroll.setAttribute("aria-activedescendant", `${host.id}-${active}`);
  }
  function filter() {
    shown = sorted.filter(passes);
    body.style.height = `${shown.length * ROW_HEIGHT}px`;
    scroll.scrollTop = active = 0;
    draw();
  }
  function sort() {
    const { key, sign } = order;
    sorted = [...all].sort((a, b) => { const x = a[key] ?? -1, y = b[key] ?? -1; return x < y ? -sign : x > y ? sign : 0; });
    columns.forEach(([label, column], i) => {
      head.children[i].ariaSort = column === key ? (sign > 0 ? "ascending" : "descending") : null;
      head.children[i].firstChild.textContent = label + (column === key ? (sign > 0 ? " ▲" : " ▼") : "");
    });
    filter();
  }
  head.append(...columns.map(([, key, , kind]) => {
    const choose = () => { order = { key, sign: key === order.key ? -order.sign : kind === "number" ? -1 : 1 }; sort(); };
    return Object.assign(element("span", kind === "number" ? kind : "", button("", choose)), { role: "columnheader" });
  }));
  scroll.onscroll = draw;
  scroll.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[event.key];
    if (!shown.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!step) return open(shown[active]);
    active = Math.min(Math.max(active + step, 0), shown.length - 1);
    scroll.scrollTop = Math.min(Math.max(scroll.scrollTop, (active + 1) * ROW_HEIGHT - scroll.clientHeight), active * ROW_HEIGHT);
    draw();
  };
  return (items, test = () => true) => {
    passes = test;
    if (items === all) filter(); else { all = items; sort(); }
    return shown;
  };
}
