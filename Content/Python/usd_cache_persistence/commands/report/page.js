"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const COLOURS = ["#2d6ca8", "#a8570f", "#27795b", "#7b4fa8", "#a83a64", "#5a6577"];
const ROW_HEIGHT = 28, VISIBLE_ROWS = 24, MOST_BOXES = 150, MOST_REASONS = 30, NAME_HEIGHT = 20;

// The only way in which anything gets onto the page: strings become text nodes.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}
const plural = (n, one, many) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
const entryCount = (n) => plural(n, "entry", "entries");
const lastPart = (path) => path.slice(path.lastIndexOf("/") + 1);
const total = (entries) => entries.reduce((sum, entry) => sum + (entry.bytes || 0), 0);

function size(bytes) {
  if (bytes === null) return "unknown";
  const unit = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return unit ? `${(bytes / 1000 ** unit).toFixed(1)} ${["", "kB", "MB", "GB", "TB"][unit]}` : `${bytes} B`;
}

function bar(fraction) {
  const node = element("div", "bar");
  node.style.width = `${100 * (fraction || 0)}%`;
  return element("span", "", node);
}

function grouped(entries, keyOf) {
  const groups = new Map();
  for (const entry of entries) {
    const key = keyOf(entry);
    if (!groups.has(key)) groups.set(key, { key, entries: [], bytes: 0 });
    groups.get(key).entries.push(entry);
    groups.get(key).bytes += entry.bytes || 0;
  }
  return [...groups.values()].sort((a, b) => b.bytes - a.bytes);
}

// Fills rows along the shorter side for as long as that makes the boxes more square.
function squarify(items, x, y, width, height) {
  const boxes = [];
  items = items.filter((item) => item.bytes > 0);
  for (let left = items.reduce((sum, item) => sum + item.bytes, 0), start = 0; start < items.length; ) {
    const side = Math.min(width, height), scale = (width * height) / left;
    let end = start, sum = 0, best = Infinity;
    for (; end < items.length; end++) {
      const square = ((sum + items[end].bytes) * scale / side) ** 2;
      const worst = Math.max(square / (items[end].bytes * scale), (items[start].bytes * scale) / square);
      if (end > start && worst > best) break;
      best = worst;
      sum += items[end].bytes;
    }
    const depth = (sum * scale) / side || 0, tall = width < height;
    let along = 0;
    for (const item of items.slice(start, end)) {
      const length = (side * item.bytes) / sum;
      boxes.push([item, ...(tall ? [x + along, y, length, depth] : [x, y + along, depth, length])]);
      along += length;
    }
    if (tall) { y += depth; height -= depth; } else { x += depth; width -= depth; }
    left -= sum;
    start = end;
  }
  return boxes;
}

function placed(node, left, top, width, height) {
  Object.assign(node.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
  return node;
}

function showTreemap(entries, choose) {
  const SHARED = "Shared between stages", classes = grouped(entries, (entry) => entry.type);
  const colours = new Map(classes.map((group, i) => [group.key, COLOURS[Math.min(i, COLOURS.length - 1)]]));
  const sharedBy = new Map();
  for (const entry of entries) {
    for (const stage of entry.stages.length > 1 ? entry.stages : []) sharedBy.set(stage, (sharedBy.get(stage) || 0) + (entry.bytes || 0));
  }
  let groups = grouped(entries, (entry) => (entry.stages.length > 1 ? SHARED : entry.stages[0] || "No known stage"));
  if (groups.length > MOST_BOXES) {
    const small = groups.slice(MOST_BOXES), rest = small.filter((group) => group.key !== SHARED), all = rest.flatMap((group) => group.entries);
    const others = { key: plural(rest.length, "smaller stage", "smaller stages"), entries: all, bytes: total(all) };
    groups = [...groups.slice(0, MOST_BOXES), ...small.filter((group) => group.key === SHARED), others].sort((a, b) => b.bytes - a.bytes);
  }
  for (const group of groups) group.classes = grouped(group.entries, (entry) => entry.type);

  function draw() {
    const map = byId("treemap"), nodes = [];
    for (const [group, x, y, width, height] of squarify(groups, 0, 0, map.clientWidth, map.clientHeight)) {
      const top = height > 2.2 * NAME_HEIGHT && width > 50 ? NAME_HEIGHT : 0, shared = group.key === SHARED;
      const besides = sharedBy.has(group.key) ? `, and ${size(sharedBy.get(group.key))} shared` : "";
      const summary = `${group.key}: ${size(group.bytes)}${besides && " exclusive"}${besides}`;
      if (top) {
        const name = placed(element("button", "name", `${lastPart(group.key)} · ${size(group.bytes)}`), x, y, width - 4, top);
        Object.assign(name, { title: summary, onclick: () => choose(group.key, group.entries) });
        nodes.push(name);
      }
      for (const [part, ...box] of squarify(group.classes, x, y + top, Math.max(width - 3, 1), Math.max(height - top - 3, 1))) {
        const tile = placed(element("button", shared ? "tile shared" : "tile", box[2] > 62 && box[3] > 22 ? size(part.bytes) : ""), ...box);
        if (box[2] < 14 || box[3] < 8) tile.style.padding = 0;
        tile.style.backgroundColor = colours.get(part.key);
        tile.title = `${summary}\n${part.key}: ${size(part.bytes)}, ${entryCount(part.entries.length)}`;
        tile.onclick = () => choose(`${part.key} in ${group.key}`, part.entries);
        nodes.push(tile);
      }
    }
    map.replaceChildren(...nodes);
    if (!nodes.length) map.replaceWith(Object.assign(element("p", "", "No entry has a known size. Run ucp cache warm."), { id: "treemap", style: "height: auto" }));
  }
  draw();
  addEventListener("resize", draw);
  for (const group of classes) {
    const swatch = element("i", "");
    swatch.style.background = colours.get(group.key);
    byId("legend").append(element("span", "", swatch, `${group.key} ${size(group.bytes)}`));
  }
}

function showPlan(entries, choose) {
  const groups = grouped(entries, (entry) => `${entry.removed}${entry.reason.replace(/^(needed|referenced) by .*/, "$1 by another asset")}`);
  const largest = groups.length ? groups[0].bytes : 0;
  for (const group of groups.sort((a, b) => b.key[0] - a.key[0]).slice(0, MOST_REASONS)) {
    const removed = group.key[0] === "1", reason = group.key.slice(1);
    const row = element("button", removed ? "reason remove" : "reason", element("b", "", removed ? "remove" : "keep"), element("span", "", reason),
      element("span", "number", entryCount(group.entries.length)), element("span", "number", size(group.bytes)), bar(group.bytes / largest));
    row.onclick = () => choose(reason, group.entries);
    byId("plan").append(row);
  }
  if (groups.length > MOST_REASONS) byId("plan").append(element("p", "dim", `${groups.length - MOST_REASONS} more reasons are in the table.`));
}

// Only the rows in view exist in the page, so its size does not matter. Returns the function that narrows it.
function showTable(entries) {
  const columns = [["Asset", "name"], ["Hash", "hash"], ["Class", "type"], ["Size", "bytes"], ["Stages", "stageText"], ["Kind", "kind"], ["Prune", "verdict"]];
  let chosen = entries, sorted = [], shown = [], order = { key: "bytes", sign: -1 };

  function draw() {
    const first = Math.max(0, Math.floor(byId("scroll").scrollTop / ROW_HEIGHT) - 4);
    byId("rows").replaceChildren(...shown.slice(first, first + VISIBLE_ROWS).map((entry, i) => {
      const row = element("div", "row", ...columns.map(([, key]) => {
        const text = { bytes: size(entry.bytes), hash: entry.hash.slice(0, 8), stageText: entry.stages.map(lastPart).join(", ") }[key] ?? entry[key];
        const cell = element("span", key === "bytes" ? "number" : key === "verdict" && entry.removed ? "remove" : "", text);
        return Object.assign(cell, { role: "cell", title: key === "name" ? entry.path : entry[key] ?? "" });
      }));
      row.role = "row";
      row.style.top = `${(first + i) * ROW_HEIGHT}px`;
      return row;
    }));
  }
  function search() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const textOf = (e) => (e.text ??= `${e.path} ${e.hash} ${e.type} ${e.stageText} ${e.kind} ${e.verdict}`.toLowerCase());
    shown = sorted.filter((entry) => words.every((word) => textOf(entry).includes(word)));
    byId("count").textContent = `${entryCount(shown.length)}, ${size(total(shown))}`;
    byId("rows").style.height = `${shown.length * ROW_HEIGHT}px`;
    byId("scroll").scrollTop = 0;
    draw();
  }
  function sort() {
    const { key, sign } = order;
    sorted = [...chosen].sort((a, b) => (a[key] < b[key] ? -sign : a[key] > b[key] ? sign : 0));
    byId("head").replaceChildren(...columns.map(([label, column]) => {
      const button = element("button", column === "bytes" ? "number" : "", label + (column === key ? (sign > 0 ? " ▲" : " ▼") : ""));
      button.onclick = () => { order = { key: column, sign: column === key ? -sign : 1 }; sort(); };
      return button;
    }));
    search();
  }
  function choose(label, subset) {
    chosen = subset;
    Object.assign(byId("filter"), { hidden: !label, textContent: `${label} ×` });
    sort();
    if (label) byId("controls").scrollIntoView({ block: "center" });
  }
  byId("scroll").onscroll = draw;
  byId("search").oninput = search;
  byId("filter").onclick = () => choose("", entries);
  sort();
  return choose;
}

function showCache(cache) {
  const words = cache.words;
  const entries = cache.rows.map(([path, hash, type, bytes, stages, kind, removed, reason]) => {
    const names = stages.map((stage) => words[stage]);
    return { path, hash, bytes, removed, name: path.split(/[/.:]/).pop(), type: words[type], stages: names, stageText: names.join(", "),
      kind: words[kind], reason: words[reason], verdict: `${removed ? "remove" : "keep"}: ${words[reason]}` };
  });
  const going = entries.filter((entry) => entry.removed), unsized = entries.filter((entry) => entry.bytes === null && entry.kind !== "dangling");
  for (const [figure, label] of [
    [size(total(entries)), `in ${entryCount(entries.length)}${cache.maxSize === null ? "" : `, of ${size(cache.maxSize)} allowed`}`],
    [size(total(entries.filter((entry) => entry.stages.length === 1))), "exclusive to one stage"],
    [size(total(entries.filter((entry) => entry.stages.length > 1))), "shared between stages"],
    [size(total(going)), `to prune, in ${entryCount(going.length)}`],
  ]) byId("figures").append(element("div", "", element("b", "", figure), element("span", "dim", label)));
  const notes = [...cache.notes];
  if (cache.estimated) notes.push("Sizes are estimates, read from the engine's refresh log.");
  if (unsized.length) notes.push(`The size of ${entryCount(unsized.length)} is unknown, and not in the totals.`);
  byId("notes").append(...notes.map((note) => element("li", "", note)));
  const choose = showTable(entries);
  showTreemap(entries, choose);
  showPlan(entries, choose);
}

function showSnapshots() {
  const target = byId("snapshots");
  for (const map of data.maps) {
    const largest = Math.max(...map.snapshots.map((snapshot) => snapshot.bytes));
    target.append(element("h3", "", map.path + (map.total > map.snapshots.length ? ` (the last ${map.snapshots.length} of ${map.total})` : "")));
    for (const snapshot of map.snapshots) {
      const what = snapshot.problem || (snapshot.changes ? plural(snapshot.count, "change", "changes") + (snapshot.count ? " ▸" : "") : "first");
      const cells = [element("span", "dim", snapshot.time), element("span", "", snapshot.name), element("span", "number", size(snapshot.bytes)),
        bar(snapshot.bytes / largest), Object.assign(element("span", snapshot.problem ? "remove" : "", what), { title: what })];
      if (!snapshot.count) { target.append(element("div", "snapshot", ...cells)); continue; }
      const more = snapshot.count > snapshot.changes.length ? [`and ${snapshot.count - snapshot.changes.length} more: see ucp world diff`] : [];
      target.append(element("details", "", element("summary", "", ...cells), element("ul", "", ...[...snapshot.changes, ...more].map((line) => element("li", "", line)))));
    }
  }
  target.append(...data.unreadable.map((text) => element("p", "remove", text)));
  if (!target.children.length) target.append(element("p", "dim", "There are none. Save one during play, from Tools > World State."));
}

document.title = byId("title").textContent = data.project + (data.cache ? `: ${data.cache.path}` : "");
byId("subtitle").textContent = [data.time, data.headless && `headless engine shaped as ${data.headless}, not a real editor`,
  data.source === "files" && "from the project's files, with no editor",
  !data.cache && "the USD Importer plugin is off, so no cache is shown"].filter(Boolean).join(" · ");
if (data.cache) showCache(data.cache); else byId("cache").remove();
showSnapshots();
