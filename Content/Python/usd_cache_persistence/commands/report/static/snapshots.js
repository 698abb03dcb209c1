// The snapshots of each map, with what changed from each to the next.

function showSnapshots(maps, unreadable) {
  const host = byId("snapshots");
  for (const map of maps) {
    const shown = map.snapshots.length;
    const largest = Math.max(...map.snapshots.map((snapshot) => snapshot.bytes));
    host.append(element("h3", "", map.total > shown ? `${map.path} (the last ${shown} of ${map.total})` : map.path));
    host.append(...map.snapshots.map((snapshot) => snapshotNode(snapshot, largest)));
  }
  host.append(...unreadable.map((problem) => element("p", "error", problem)));
  if (!host.children.length) {
    host.append(element("p", "dim", "There are none. Save one during play, from Tools > World State."));
  }
}

function snapshotNode(snapshot, largest) {
  const cells = [
    element("span", "dim", snapshot.time),
    element("span", "", snapshot.name),
    element("span", "number", formatSize(snapshot.bytes)),
    bar(snapshot.bytes / largest),
    element("span", snapshot.problem ? "error" : "", snapshotSummary(snapshot)),
  ];
  if (!snapshot.count) return element("div", "snapshot", ...cells);
  const changes = element("ul", "", ...snapshot.changes.map((change) => element("li", "", change)));
  const notListed = snapshot.count - snapshot.changes.length;
  if (notListed)
    changes.append(element("li", "dim", `and ${formatNumber(notListed)} more, which ucp world diff lists`));
  return element("details", "", element("summary", "snapshot", ...cells), changes);
}

function snapshotSummary(snapshot) {
  if (snapshot.problem) return snapshot.problem;
  if (!snapshot.changes) return "the first one shown";
  return snapshot.count ? `${count(snapshot.count, "change")} ▸` : "no changes";
}
