// The treemap: a box for each stage or class, divided into tiles, each with an area that stands for its size.
//
// It is drawn from *shares*, which are {asset, bytes}. An asset that several stages use has a share for each.

const COLOURS = ["#2d6ca8", "#a8570f", "#27795b", "#7b4fa8", "#a83a64", "#5a6577"];
const MOST_BOXES = 100;
const MOST_TILES = 40;
const NAME_HEIGHT = 20;
const BOX_GAP = 3;

/** Returns a rectangle for each item, which together fill `area`. The items come largest first. */
function squarify(items, area) {
  const rectangles = [];
  let pending = items.filter((item) => item.bytes > 0);
  let { x, y, width, height } = area;
  while (pending.length) {
    // A strip lies along the shorter side of what is left.
    const side = Math.min(width, height);
    const areaPerByte = (width * height) / totalBytes(pending);
    const strip = squarestStrip(pending, side, areaPerByte);
    const stripBytes = totalBytes(strip);
    const depth = (stripBytes * areaPerByte) / side || 0;
    const isAcross = width < height;
    let along = 0;
    for (const item of strip) {
      const length = (side * item.bytes) / stripBytes;
      if (isAcross) {
        rectangles.push({ item, x: x + along, y, width: length, height: depth });
      } else {
        rectangles.push({ item, x, y: y + along, width: depth, height: length });
      }
      along += length;
    }
    if (isAcross) {
      y += depth;
      height -= depth;
    } else {
      x += depth;
      width -= depth;
    }
    pending = pending.slice(strip.length);
  }
  return rectangles;
}

/** Returns the first items, for as long as adding one more makes the strip's least square rectangle more square. */
function squarestStrip(items, side, areaPerByte) {
  let bytes = 0;
  let bestRatio = Infinity;
  for (const [index, item] of items.entries()) {
    bytes += item.bytes;
    const depthSquared = ((bytes * areaPerByte) / side) ** 2;
    const ratio = Math.max(depthSquared / (item.bytes * areaPerByte), (items[0].bytes * areaPerByte) / depthSquared);
    if (index > 0 && ratio > bestRatio) return items.slice(0, index);
    bestRatio = ratio;
  }
  return items;
}

/** Returns the largest groups, and one for the rest if there are too many. */
function withTheRest(groups, most, noun) {
  if (groups.length <= most + 1) return groups;
  const small = groups.slice(most);
  const rest = {
    key: `The other ${formatNumber(small.length)} ${noun}`,
    items: small.flatMap((group) => group.items),
    bytes: totalBytes(small),
    isRest: true,
  };
  return [...groups.slice(0, most), rest].sort((first, second) => second.bytes - first.bytes);
}

/** What several stages use is divided evenly among them, so that each stage has a box and the boxes add up. */
function boxesByStage(entries) {
  const shares = entries.flatMap((asset) => {
    const withoutStage = isLeftBehind(asset) ? "No longer used by a stage" : "No known stage";
    const stages = asset.stages.length ? asset.stages : [withoutStage];
    return stages.map((stage) => ({ asset, stage, bytes: asset.bytes / stages.length }));
  });
  const boxes = withTheRest(
    groupedBySize(shares, (share) => share.stage),
    MOST_BOXES,
    "stages",
  );
  for (const box of boxes) {
    box.tiles = groupedBySize(box.items, ({ asset }) =>
      isShared(asset) ? `${asset.className}, shared` : asset.className,
    );
  }
  return boxes;
}

function boxesByClass(entries) {
  const shares = entries.map((asset) => ({ asset, bytes: asset.bytes }));
  const boxes = groupedBySize(shares, ({ asset }) => asset.className);
  for (const box of boxes) {
    box.tiles = withTheRest(
      groupedBySize(box.items, ({ asset }) => asset.path),
      MOST_TILES,
      "assets",
    );
  }
  return boxes;
}

function assetsOf(group) {
  return [...new Set(group.items.map((share) => share.asset))];
}

class Treemap {
  constructor(list) {
    const { entries } = list;
    this.list = list;
    this.isByStage = !entries.every(isUnseen);
    this.boxes = this.isByStage ? boxesByStage(entries) : boxesByClass(entries);
    this.classes = groupedBySize(entries, (entry) => entry.className);
    // The smallest classes all get the last colour.
    this.colours = new Map(this.classes.map(({ key }, index) => [key, COLOURS[Math.min(index, COLOURS.length - 1)]]));
  }

  show() {
    const about = this.isByStage
      ? "Each box is a stage, and its area is its size on disk. Assets that several stages use are hatched, and divided evenly among them."
      : "Each box is an asset, and its area is its size on disk. After a warm, the boxes are grouped by stage.";
    setText("about-treemap", `${about} Click a box to see what is in it.`);
    this.showLegend();
    this.draw();
    addEventListener("resize", () => this.draw());
  }

  showLegend() {
    for (const { key, bytes } of this.classes) {
      if (!bytes) continue;
      const swatch = element("i", "");
      swatch.style.background = this.colours.get(key);
      byId("legend").append(element("span", "", swatch, `${key} ${formatSize(bytes)}`));
    }
    // A box for the rest can be too small for any label, so each is named here too.
    for (const box of this.boxes) {
      for (const rest of [box, ...box.tiles].filter((group) => group.isRest)) {
        const label = rest === box ? box.key : `${rest.key} of class ${box.key}`;
        const choose = () => this.list.choose(label, assetsOf(rest));
        byId("legend").append(button("link", choose, `${label}: ${formatSize(rest.bytes)}`));
      }
    }
  }

  draw() {
    const host = byId("treemap");
    const whole = { x: 0, y: 0, width: host.clientWidth, height: host.clientHeight };
    host.replaceChildren(...squarify(this.boxes, whole).flatMap((rectangle) => this.boxNodes(rectangle)));
  }

  boxNodes({ item: box, x, y, width, height }) {
    const hasRoomForName = height > 2.2 * NAME_HEIGHT && width > 50;
    const top = hasRoomForName ? NAME_HEIGHT : 0;
    const inside = { x, y: y + top, width: Math.max(width - BOX_GAP, 1), height: Math.max(height - top - BOX_GAP, 1) };
    const tiles = squarify(box.tiles, inside).map((rectangle) => this.tileNode(box, rectangle));
    if (!hasRoomForName) return tiles;
    const choose = () => this.list.choose(box.key, assetsOf(box));
    const name = button("name", choose, `${fileName(box.key)} · ${formatSize(box.bytes)}`);
    this.place(name, { x, y, width: inside.width, height: top }, `${box.key}: ${formatSize(box.bytes)}`);
    return [name, ...tiles];
  }

  tileNode(box, rectangle) {
    const tile = rectangle.item;
    const { asset } = tile.items[0];
    const isOneAsset = !this.isByStage && !tile.isRest;
    const node = button(isShared(asset) ? "tile shared" : "tile", () => {
      if (isOneAsset) {
        explainAsset(asset);
      } else {
        this.list.choose(`${tile.key} in ${box.key}`, assetsOf(tile));
      }
    });
    if (rectangle.width > 56 && rectangle.height > 22) {
      const label = tile.isRest ? `${tile.key}, ${formatSize(tile.bytes)}` : formatSize(tile.bytes);
      node.append(element("span", "", isOneAsset ? asset.name : label));
    }
    // The tables lead to the same entries, without a stop at every tile.
    node.tabIndex = -1;
    node.style.backgroundColor = this.colours.get(asset.className);
    const aboutTile = `${tile.key}: ${formatSize(tile.bytes)}, ${entryCount(assetsOf(tile).length)}`;
    this.place(node, rectangle, `${box.key}: ${formatSize(box.bytes)}`, aboutTile);
    return node;
  }

  /** Positions a node. Its description shows under the treemap while it is pointed at, since its label may be cut off. */
  place(node, rectangle, ...description) {
    node.style.left = `${rectangle.x}px`;
    node.style.top = `${rectangle.y}px`;
    node.style.width = `${rectangle.width}px`;
    node.style.height = `${rectangle.height}px`;
    withTooltip(node, ...description);
    const spellOut = () => setText("treemap-caption", description.join(" · "));
    node.onpointerenter = spellOut;
    node.onfocus = spellOut;
  }
}
