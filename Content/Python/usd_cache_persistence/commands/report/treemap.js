const COLOURS = ["#2d6ca8", "#a8570f", "#27795b", "#7b4fa8", "#a83a64", "#5a6577"];
const MOST_BOXES = 100, MOST_TILES = 40, NAME_HEIGHT = 20;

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

function withTheRest(groups, most, noun) {
  if (groups.length <= most) return groups;
  const small = groups.slice(most);
  const rest = { key: `${number(small.length)} smaller ${noun}`, entries: small.flatMap((group) => group.entries), bytes: total(small) };
  return [...groups.slice(0, most), rest].sort((a, b) => b.bytes - a.bytes);
}

// What several stages share is divided evenly among them, so that each stage has a box and the boxes add up.
function byStage(entries) {
  const shares = entries.flatMap((entry) => (entry.stages.length ? entry.stages : ["No known stage"]).map((stage, _, all) => ({ entry, stage, bytes: entry.bytes / all.length })));
  return withTheRest(grouped(shares, (share) => share.stage), MOST_BOXES, "stages").map((group) => ({
    ...group, parts: grouped(group.entries, ({ entry }) => (entry.stages.length > 1 ? `${entry.type}, shared` : entry.type)),
  }));
}

function byClass(entries) {
  return grouped(entries.map((entry) => ({ entry, bytes: entry.bytes })), ({ entry }) => entry.type).map((group) => ({
    ...group, parts: withTheRest(grouped(group.entries, ({ entry }) => entry.path), MOST_TILES, "assets"),
  }));
}

function showTreemap(entries, choose, explain) {
  const staged = entries.some((entry) => entry.stages.length), classes = grouped(entries, (entry) => entry.type);
  const colours = new Map(classes.map((group, i) => [group.key, COLOURS[Math.min(i, COLOURS.length - 1)]]));
  const groups = staged ? byStage(entries) : byClass(entries), listed = (group) => [...new Set(group.entries.map((share) => share.entry))];
  byId("about-treemap").textContent = staged
    ? "By stage and class. What stages share is hatched, and divided evenly among them. Click a box to list its entries."
    : "By class and asset, since only a warm tells which stage made what. Click a box to see it.";

  function draw() {
    const map = byId("treemap"), nodes = [];
    for (const [group, x, y, width, height] of squarify(groups, 0, 0, map.clientWidth, map.clientHeight)) {
      const top = height > 2.2 * NAME_HEIGHT && width > 50 ? NAME_HEIGHT : 0, summary = `${group.key}: ${size(Math.round(group.bytes))}`;
      const name = button("name", () => choose(group.key, listed(group)), `${lastPart(group.key)} · ${size(Math.round(group.bytes))}`);
      if (top) nodes.push(placed(titled(name, summary), x, y, width - 4, top));
      for (const [part, ...box] of squarify(group.parts, x, y + top, Math.max(width - 3, 1), Math.max(height - top - 3, 1))) {
        const { entry } = part.entries[0], alone = !staged && part.entries.length === 1, bytes = size(Math.round(part.bytes));
        const open = () => (alone ? explain(entry) : choose(`${part.key} in ${group.key}`, listed(part)));
        const tile = button(entry.stages.length > 1 ? "tile shared" : "tile", open, box[2] > 62 && box[3] > 22 ? (alone ? entry.name : bytes) : "");
        // The tables lead to the same entries, without a stop at every box.
        Object.assign(titled(placed(tile, ...box), summary, `${part.key}: ${bytes}, ${entryCount(part.entries.length)}`), { tabIndex: -1 });
        if (box[2] < 14 || box[3] < 8) tile.style.padding = 0;
        tile.style.backgroundColor = colours.get(entry.type);
        nodes.push(tile);
      }
    }
    map.replaceChildren(...nodes);
  }
  if (!total(entries)) return byId("treemap").parentNode.remove();
  draw();
  addEventListener("resize", draw);
  for (const group of classes) {
    const swatch = element("i", "");
    swatch.style.background = colours.get(group.key);
    byId("legend").append(element("span", "", swatch, `${group.key} ${size(group.bytes)}`));
  }
}
