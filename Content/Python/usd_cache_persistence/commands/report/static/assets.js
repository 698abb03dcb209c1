// The cache's assets as objects, made from the compact rows that cache_data.py sends.

// Shared by the many assets that have nothing to list.
const NONE = Object.freeze([]);

/** Returns the cache's entries, and then its untracked files. */
function readAssets(cache) {
  const assets = cache.rows.map((row, number) => readAsset(cache, row, number));
  for (const asset of assets) {
    if (!asset.needs.length) continue;
    asset.needs = asset.needs.map((number) => assets[number]);
    for (const need of asset.needs) {
      if (need.neededBy === NONE) need.neededBy = [];
      need.neededBy.push(asset);
    }
  }
  return assets;
}

function readAsset(cache, row, number) {
  const [path, hash, className, bytes, stages, kind, removed, reason, prims, needs, referrers] = row;
  const { words } = cache;
  const texts = (numbers) => (numbers?.length ? numbers.map((each) => words[each]).sort() : NONE);
  const details = cache.details[number] ?? {};
  const stageNames = texts(stages);
  return {
    number,
    path,
    hash,
    bytes,
    name: assetName(path),
    className: words[className],
    kind: words[kind],
    stages: stageNames,
    stageText: stageNames.join(", "),
    formerStages: texts(cache.formerStages[number]),
    prims: prims.length ? texts(prims) : (details.prims ?? NONE),
    // The files that it was made from: those that it names itself, and for a material, its images.
    sources: details.sources ?? NONE,
    images: texts(cache.images[number]),
    needs,
    neededBy: NONE,
    referrers: texts(referrers),
    isRemoved: Boolean(removed),
    reason: words[reason],
    strongestReason: words[details.reason ?? reason],
    verdict: `${removed ? "remove" : "keep"} (${words[reason]})`,
    thumbnail: details.image,
    detail: formatDetail(details),
    // What the Detail column sorts by.
    weight: details.triangles ?? details.pixels?.split("x").reduce((area, side) => area * side, 1),
    // Filled at the first search.
    searchText: "",
  };
}

function isUntracked(asset) {
  return asset.kind === "untracked";
}

function isShared(asset) {
  return asset.stages.length > 1;
}

/** Tells whether stages once used the asset, and none does now. */
function isLeftBehind(asset) {
  return !asset.stages.length && asset.formerStages.length > 0;
}

/** Tells whether no warm has seen the asset, so that its stage is not known. */
function isUnseen(asset) {
  return !asset.stages.length && !asset.formerStages.length;
}

/** Returns the assets that were made from a file whose path has this text in it, and all that need those. */
function usersOfFile(assets, lowerCaseText) {
  const hasText = (file) => file.toLowerCase().includes(lowerCaseText);
  const users = new Set(assets.filter((asset) => asset.sources.some(hasText) || asset.images.some(hasText)));
  // A loop over a Set also visits what is added to it meanwhile.
  for (const asset of users) {
    for (const consumer of asset.neededBy) users.add(consumer);
  }
  return users;
}
