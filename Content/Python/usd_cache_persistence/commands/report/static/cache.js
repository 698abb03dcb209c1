// The project's caches, and the contents of one: its figures, stages, maps and prune plan.

const REASONS_SHOWN = 12;
const STATE_MEANINGS = {
  warm: "the cache has all that it needs",
  stale: "its files have changed since its last warm",
  cold: "the cache has lost some of its assets",
  outdated: "one of its images has been repainted",
  replaced: "a later version has taken its place",
  gone: "its file no longer exists",
};

function showCacheList(caches) {
  if (caches.every((cache) => cache.isShown)) {
    byId("caches").remove();
    return;
  }
  for (const cache of caches) {
    const entries = cache.entries === null ? "cannot be read" : entryCount(cache.entries);
    const facts = [cache.isDefault && "the default", entries, cache.bytes !== null && formatSize(cache.bytes)];
    const name = element(
      "div",
      "",
      element("b", "", cache.path),
      element("div", "dim", facts.filter(Boolean).join(" · ")),
    );
    const wayToIt = cache.isShown ? element("div", "dim", "Shown below") : commandBox([cache.report]);
    byId("caches").append(element("div", "cache", name, wayToIt));
  }
}

function showCache(cache) {
  const stages = cache.stages.map((stage) => {
    const files = stage.files.map((number) => cache.words[number]);
    return { ...stage, searchText: [stage.stage, ...files].join(" ").toLowerCase() };
  });
  const list = new AssetList(readAssets(cache), stages);
  setText("cache-name", `Inside ${cache.path}`);
  showFigures(cache, list);
  showSizeCaveats(cache, list.entries);
  if (!list.assets.length) byId("table").closest("section").hidden = true;
  if (totalBytes(list.entries)) {
    new Treemap(list).show();
  } else {
    removeSectionOf("treemap");
  }
  showStages(stages, list);
  showMaps(cache.maps, list);
  showPlan(list);
}

function removeSectionOf(id) {
  byId(id).closest("section").remove();
}

function showFigures(cache, list) {
  const { assets, entries } = list;

  function add(figure, label, chosen, className = "") {
    const choose = () => list.choose(`${figure} ${label}`, chosen);
    byId("figures").append(button("", choose, element("b", className, figure), element("span", "dim", label)));
  }

  function addSizeIfAny(label, chosen) {
    if (chosen.length) add(formatSize(totalBytes(chosen)), label, chosen);
  }

  function addCountIfAny(label, kind) {
    const chosen = entries.filter((entry) => entry.kind === kind);
    if (chosen.length) add(entryCount(chosen.length), label, chosen, "error");
  }

  const limit = cache.maxSize === null ? "" : `, of ${formatSize(cache.maxSize)} allowed`;
  const untracked = assets.filter(isUntracked);
  const removed = entries.filter((asset) => asset.isRemoved);
  add(formatSize(totalBytes(entries)), `in ${entryCount(entries.length)}${limit}`, entries);
  addSizeIfAny(
    "used by one stage only",
    entries.filter((entry) => entry.stages.length === 1),
  );
  addSizeIfAny("shared between stages", entries.filter(isShared));
  addSizeIfAny("no longer used by a stage", entries.filter(isLeftBehind));
  addSizeIfAny(`in ${count(untracked.length, "untracked file")}, which no cache lists`, untracked);
  addSizeIfAny(`can be pruned, in ${entryCount(removed.length)}`, removed);
  addCountIfAny("without a file", "dangling");
  addCountIfAny("mismatched, leading to the wrong asset", "mismatched");
}

function showSizeCaveats(cache, entries) {
  const unsized = entries.filter((entry) => entry.bytes === null && entry.kind !== "dangling");
  const caveats = [];
  if (cache.estimated) caveats.push("Sizes are estimates, read from the engine's refresh log.");
  if (unsized.length) caveats.push(`The size of ${entryCount(unsized.length)} is unknown, and not in the totals.`);
  setText("size-caveats", caveats.join(" "));
}

/** Returns a column of numbers that may be unknown, or only an upper limit. */
function figureColumn(heading, key, format, isMinor = false) {
  function content(row) {
    if (row[key] === null || row[key] === undefined) return "unknown";
    return row.upTo ? `up to ${format(row[key])}` : format(row[key]);
  }
  return { heading, key, content, isNumber: true, isMinor };
}

/** Returns a column of paths. A path that does not fit loses its start, since its end tells most. */
function pathColumn(heading, key) {
  return {
    heading,
    key,
    content: (row) => element("bdi", "", row[key]),
    fullText: (row) => row[key],
    className: () => "path",
  };
}

function sizeColumns() {
  return [
    figureColumn("Entries", "entries", formatNumber, true),
    figureColumn("Size", "bytes", formatSize),
    figureColumn("Own size", "own_bytes", formatSize, true),
  ];
}

function showStages(stages, list) {
  if (!stages.length) {
    removeSectionOf("stages");
    return;
  }
  const columns = [
    pathColumn("Stage", "stage"),
    {
      heading: "State",
      key: "state",
      fullText: ({ state }) => (state in STATE_MEANINGS ? `${state}: ${STATE_MEANINGS[state]}` : state),
      className: ({ state }) => (state === "warm" || state === "replaced" ? "" : "warning"),
    },
    ...sizeColumns(),
    figureColumn("Warm time", "seconds", (seconds) => `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`, true),
  ];
  new Table(byId("stages"), columns, (stage) => list.chooseStage(stage)).show(stages);
}

function showMaps(maps, list) {
  if (!maps.length) {
    removeSectionOf("maps");
    return;
  }

  function chooseMap(map) {
    const stages = new Set(map.stages);
    const placed = new Set(map.placed);
    const isGenerated = (entry) => entry.stages.some((stage) => stages.has(stage)) || (map.upTo && isUnseen(entry));
    list.choose(
      map.map,
      list.entries.filter((entry) => placed.has(entry.number) || isGenerated(entry)),
    );
  }

  const stagesColumn = {
    heading: "Stages",
    key: "stages",
    content: (map) => map.stages.map(fileName).join(", "),
    fullText: (map) => someNames(map.stages),
    isMinor: true,
  };
  byId("about-up-to").hidden = !maps.some((map) => map.upTo);
  new Table(byId("maps"), [pathColumn("Level", "map"), stagesColumn, ...sizeColumns()], chooseMap).show(maps);
}

function showPlan(list) {
  const assets = list.entries;
  if (!assets.length) {
    removeSectionOf("plan");
    return;
  }
  const removals = groupedBySize(
    assets.filter((asset) => asset.isRemoved),
    generalReason,
  );
  const keeps = groupedBySize(
    assets.filter((asset) => !asset.isRemoved),
    generalReason,
  );
  const largest = Math.max(removals[0]?.bytes ?? 0, keeps[0]?.bytes ?? 0);

  function reasonNode({ key, items, bytes }) {
    const verdict = items[0].isRemoved ? "remove" : "keep";
    return button(
      `reason ${verdict}`,
      () => list.choose(key, items),
      element("b", "", verdict),
      element("span", "", key),
      element("span", "number", entryCount(items.length)),
      element("span", "number", formatSize(bytes)),
      bar(bytes / largest),
    );
  }

  appendSome(byId("plan"), [...removals, ...keeps], REASONS_SHOWN, reasonNode);
}

/** Returns an asset's reason without the name of another asset, which would give each a line of its own. */
function generalReason(asset) {
  return asset.reason
    .replace(/^needed by .*/, "needed by another entry")
    .replace(/^referenced by .*/, "referenced by a level or another asset");
}
