// The small pieces that every part of the page is made of.

function byId(id) {
  return document.getElementById(id);
}

/** Returns text with its control characters escaped, so that a name cannot reorder or hide what is around it. */
function printable(text) {
  return String(text).replace(CONTROL, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Returns a new element. A child that is not a node is added as text, so a user's text is never read as HTML. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.map((child) => (child instanceof Node ? child : printable(child))));
  return node;
}

function setText(id, text) {
  byId(id).textContent = printable(text);
}

function withTooltip(node, ...lines) {
  node.title = lines.map(printable).join("\n");
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.onclick = onClick;
  return node;
}

function thumbnail(url) {
  const image = element("img", "thumbnail");
  image.src = url;
  image.alt = "";
  return image;
}

/** Returns a bar that fills a fraction of its cell. */
function bar(fraction) {
  const filled = element("div", "bar");
  filled.style.width = `${100 * (fraction || 0)}%`;
  return element("span", "bar-cell", filled);
}

/** Adds the first few items to `host`, and a button that says how many more there are, and adds those. */
function appendSome(host, items, most, nodeOf, noun = "") {
  host.append(...items.slice(0, most).map(nodeOf));
  const rest = items.slice(most);
  if (!rest.length) return;
  const more = button("link more", showRest, `Show ${formatNumber(rest.length)} more ${noun}`.trim());
  host.append(more);

  function showRest() {
    // One at a time, since a call cannot take any number of arguments.
    for (const item of rest) more.before(nodeOf(item));
    more.remove();
  }
}

function formatNumber(number) {
  return number.toLocaleString("en");
}

/** Returns a number with its noun, as in "1 file" and "1,200 files". */
function count(number, singular, plural = `${singular}s`) {
  return `${formatNumber(number)} ${number === 1 ? singular : plural}`;
}

function entryCount(number) {
  return count(number, "entry", "entries");
}

function formatSize(bytes) {
  if (bytes === null) return "unknown";
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  if (power === 0) return `${Math.round(bytes)} B`;
  return `${(bytes / 1000 ** power).toFixed(1)} ${units[power]}`;
}

/** Returns a mesh's triangles or a texture's pixels, as text. It is empty if the file told neither. */
function formatDetail({ triangles, pixels }) {
  if (triangles) return count(triangles, "triangle");
  return pixels ? pixels.replaceAll("x", " × ") : "";
}

function fileName(path) {
  return path.split(/[/\\]/).pop();
}

function assetName(objectPath) {
  return objectPath.split(/[/.:]/).pop();
}

function totalBytes(items) {
  return items.reduce((sum, item) => sum + (item.bytes || 0), 0);
}

/** Returns a group of {key, items, bytes} for each key, largest first. */
function groupedBySize(items, keyOf) {
  const groups = [...groupedBy(items, keyOf)].map(([key, own]) => ({ key, items: own, bytes: totalBytes(own) }));
  return groups.sort((first, second) => second.bytes - first.bytes);
}

/** Returns a Map from each key to its items, in the order in which the keys first appear. */
function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
