// The list of the cache's entries, and the search.

const STAGE_MATCHES_SHOWN = 8;
const ASSET_COLUMNS = [
  { heading: "Asset", key: "name", content: nameWithThumbnail, fullText: (asset) => asset.path },
  { heading: "Class", key: "className", fullText: (asset) => asset.className, isMinor: true },
  { heading: "Size", key: "bytes", content: sizeOrNoFile, isNumber: true },
  { heading: "Detail", key: "weight", content: (asset) => asset.detail, isNumber: true, isMinor: true },
  {
    heading: "Stages",
    key: "stageText",
    content: (asset) => asset.stages.map(fileName).join(", "),
    fullText: (asset) => someNames(asset.stages),
    isMinor: true,
  },
  { heading: "Kind", key: "kind" },
  {
    heading: "A prune would",
    key: "verdict",
    fullText: (asset) => asset.verdict,
    className: (asset) => (asset.isRemoved ? "remove" : ""),
    isMinor: true,
  },
];

function nameWithThumbnail(asset) {
  return asset.thumbnail ? element("span", "", thumbnail(asset.thumbnail), asset.name) : asset.name;
}

function sizeOrNoFile(asset) {
  return asset.kind === "dangling" ? "no file" : formatSize(asset.bytes);
}

/** Lists the first few names, and says how many more there are. */
function someNames(names, most = 10) {
  const shown = names.slice(0, most).join(", ");
  return names.length > most ? `${shown} and ${formatNumber(names.length - most)} more` : shown;
}

class AssetList {
  constructor(assets, stages) {
    this.assets = assets;
    this.stages = stages;
    this.entries = assets.filter((asset) => !isUntracked(asset));
    // The assets that a click elsewhere on the page has narrowed the list to, if any.
    this.chosen = null;
    this.table = new Table(byId("table"), ASSET_COLUMNS, explainAsset);
    byId("search").oninput = () => this.search();
    byId("filter").onclick = () => this.choose("", null);
    this.search();
  }

  /** Narrows the list to some assets, and brings it into view. With null, it shows all entries again. */
  choose(label, assets) {
    this.chosen = assets;
    byId("filter").hidden = !assets;
    setText("filter", `${label} ×`);
    byId("search").value = "";
    this.search();
    (assets ? this.table.scroller : byId("search")).focus();
    byId("table").scrollIntoView({ block: "center" });
  }

  chooseStage({ stage, state }) {
    const stagesOf = (entry) => (state === "replaced" ? entry.formerStages : entry.stages);
    this.choose(
      stage,
      this.entries.filter((entry) => stagesOf(entry).includes(stage)),
    );
  }

  search() {
    const words = byId("search").value.toLowerCase().replaceAll("\\", "/").split(/\s+/).filter(Boolean);
    const usersOfFiles = words.map((word) => usersOfFile(this.assets, word));
    const matches = (asset) =>
      words.every((word, index) => usersOfFiles[index].has(asset) || searchTextOf(asset).includes(word));
    // Untracked files are not entries, so they are listed only when they are asked for.
    const hasUntracked = this.entries.length < this.assets.length;
    const candidates = this.chosen ?? (words.length && hasUntracked ? this.assets : this.entries);
    this.showCount(this.table.show(candidates, matches));
    this.showMatchingStages(words);
  }

  showCount(shown) {
    const untracked = shown.filter(isUntracked).length;
    const also = untracked ? ` and ${count(untracked, "untracked file")}` : "";
    setText("count", `${entryCount(shown.length - untracked)}${also}, ${formatSize(totalBytes(shown))}`);
  }

  showMatchingStages(words) {
    const host = byId("stage-matches");
    host.replaceChildren();
    const stages = this.stages.filter((stage) => words.every((word) => stage.searchText.includes(word)));
    if (!words.length || !stages.length) return;
    host.append(element("span", "dim", `${count(stages.length, "stage")} with a file that matches:`));
    appendSome(host, stages, STAGE_MATCHES_SHOWN, (stage) =>
      button("link", () => this.chooseStage(stage), stage.stage),
    );
  }
}

function searchTextOf(asset) {
  if (!asset.searchText) {
    const { path, hash, className, stages, formerStages, kind, verdict, prims } = asset;
    asset.searchText = [path, hash, className, ...stages, ...formerStages, kind, verdict, ...prims]
      .join(" ")
      .toLowerCase();
  }
  return asset.searchText;
}
