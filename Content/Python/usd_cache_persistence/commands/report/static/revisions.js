// Each level that uses an earlier revision of an asset, with the old and the new side by side.

const USERS_SHOWN = 5;
const PAIRS_SHOWN = 6;

function showRevisions({ users, assets }) {
  if (!users.length) {
    byId("revisions").remove();
    return;
  }
  appendSome(byId("revision-users"), users, USERS_SHOWN, (user) => revisionUserNode(user, assets));
  byId("about-thumbnails").hidden = assets.every((asset) => asset.image || !asset.hasFile);
}

function revisionUserNode(user, assets) {
  const pairs = element("div", "pairs");
  appendSome(pairs, user.pairs, PAIRS_SHOWN, (pair) => pairNode(pair, assets));
  const node = element("div", "revision-user", element("h3", "", user.package), pairs);
  if (user.relink) node.append(commandBox([user.relink]));
  return node;
}

function pairNode(pair, assets) {
  const old = revisionNode("Old, still in use", assets[pair.old]);
  const current = revisionNode("New", assets[pair.new]);
  const node = element("div", "pair", old, element("span", "arrow dim", "→"), current);
  if (pair.isPinned) {
    node.append(element("p", "dim", "The old one is pinned, so it is kept on purpose."));
  } else if (pair.obstacle) {
    node.append(element("p", "warning", `Replace this by hand. It cannot be relinked, because ${pair.obstacle}.`));
  }
  return node;
}

/** `asset` is undefined where it is not known what has replaced the old one. */
function revisionNode(role, asset) {
  const heading = element("div", "dim", role);
  if (!asset) return element("figure", "", heading, element("div", "no-thumbnail dim", "None is known"));
  const placeholder = element("div", "no-thumbnail dim", asset.hasFile ? "No thumbnail" : "Its file is missing");
  const caption = element("figcaption", "", assetName(asset.path), element("div", "dim", formatDetail(asset)));
  return withTooltip(
    element("figure", "", heading, asset.image ? thumbnail(asset.image) : placeholder, caption),
    asset.path,
  );
}
