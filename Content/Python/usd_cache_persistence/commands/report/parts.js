const byId = (id) => document.getElementById(id);
const printable = (text) => String(text).replace(CONTROL, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);

// The only ways in which text gets onto the page.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.map((child) => (child instanceof Node ? child : printable(child))));
  return node;
}
const titled = (node, ...lines) => Object.assign(node, { title: lines.map(printable).join("\n") });

const button = (className, onclick, ...children) => Object.assign(element("button", className, ...children), { onclick });
const picture = (src) => Object.assign(element("img", ""), { src, alt: "" });
const number = (n) => n.toLocaleString("en");
const plural = (n, one, many) => `${number(n)} ${n === 1 ? one : many}`;
const entryCount = (n) => plural(n, "entry", "entries");
const lastPart = (path) => path.split(/[/\\]/).pop();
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
