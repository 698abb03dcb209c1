// The dialog that says what one asset is, where it came from, and what keeps it.

const VALUES_SHOWN = 20;
const KIND_MEANINGS = {
  current: "the latest warm of a stage used it",
  superseded: "its stage has changed, and no longer generates it",
  adopted: "it was there before the first warm, so it may hold edits",
  edited: "its file has changed since it was generated",
  orphaned: "its stages are gone, or generate nothing now",
  unknown: "no warm has seen it, so its stage is not known",
  dangling: "the cache lists it, but its file is missing",
  mismatched: "the cache lists it, but its file was generated for something else",
  untracked: "it is in the cache's folder, but no cache lists it",
};

function explainAsset(asset) {
  const dialog = byId("asset");
  const close = button("link close", () => dialog.close(), "Close");
  const content = element("div", "", close, element("h2", "", asset.name));
  if (asset.thumbnail) content.append(thumbnail(asset.thumbnail));
  content.append(factList(factsAbout(asset)));
  dialog.replaceChildren(content);
  // The content fills the dialog, so only a click on the backdrop has the dialog itself as its target.
  dialog.onclick = (event) => {
    if (event.target === dialog) dialog.close();
  };
  if (!dialog.open) dialog.showModal();
  close.focus();
}

/** Returns pairs of a term and its values. A value is a text, or another asset. */
function factsAbout(asset) {
  return [
    [
      "Asset",
      [asset.path, [asset.className, asset.bytes && formatSize(asset.bytes), asset.detail].filter(Boolean).join(" · ")],
    ],
    ["Kind", [`${asset.kind}: ${KIND_MEANINGS[asset.kind]}`]],
    ["A prune", [`${asset.isRemoved ? "removes" : "keeps"} it (${asset.strongestReason})`]],
    ["Used by stages", asset.stages],
    ["No longer used by", asset.formerStages],
    ["Prims", asset.prims],
    ["Made from", asset.sources.length ? asset.sources : asset.images],
    ["Needs", asset.needs],
    ["Needed by", asset.neededBy],
    ["Referred to by", asset.referrers],
    ["Hash", asset.hash ? [asset.hash] : []],
  ];
}

function factList(facts) {
  const list = element("dl", "");
  for (const [term, values] of facts) {
    if (!values.length) continue;
    const definition = element("dd", "");
    appendSome(definition, values, VALUES_SHOWN, valueNode);
    list.append(element("dt", "dim", term), definition);
  }
  return list;
}

function valueNode(value) {
  if (typeof value === "string") return element("div", "", value);
  return element(
    "div",
    "",
    button("link", () => explainAsset(value), value.name),
  );
}
