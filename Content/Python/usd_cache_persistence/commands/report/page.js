const data = JSON.parse(byId("data").textContent);
const MOST_REASONS = 30, FINDINGS_SHOWN = 8, MOST_LISTED = 20;

function showFindings(cache) {
  const counts = ["error", "warning"].map((severity) => [cache.findings.filter((found) => found[0] === severity).length, severity]);
  const said = counts.filter(([n]) => n).map(([n, severity]) => plural(n, severity, `${severity}s`)).join(" and ");
  byId("verdict").textContent = counts[0][0] ? `The check fails: ${said}` : `The check passes${said && `, with ${said}`}`;
  byId("findings").className = counts[0][0] ? "error" : said ? "warning" : "clear";
  const items = cache.findings.map(([severity, text, code]) => element("li", "", element("b", severity, severity), ` ${text} `, element("code", "dim", code)));
  byId("notes").append(...items.slice(0, FINDINGS_SHOWN));
  if (items.length <= FINDINGS_SHOWN) return;
  const rest = element("ul", "");
  for (const item of items.slice(FINDINGS_SHOWN)) rest.append(item);
  byId("findings").append(element("details", "", element("summary", "more", `${number(rest.children.length)} more`), rest));
}

function showPlan(entries, choose) {
  const groups = grouped(entries, (entry) => `${entry.removed}${entry.reason.replace(/^(needed|referenced) by .*/, "$1 by another asset")}`);
  const largest = groups.length ? groups[0].bytes : 0;
  for (const group of groups.sort((a, b) => b.key[0] - a.key[0]).slice(0, MOST_REASONS)) {
    const removed = group.key[0] === "1", reason = group.key.slice(1);
    const row = element("button", removed ? "reason remove" : "reason", element("b", "", removed ? "remove" : "keep"), element("span", "", reason),
      element("span", "number", entryCount(group.entries.length)), element("span", "number", size(group.bytes)), bar(group.bytes / largest));
    row.onclick = () => choose(reason, group.entries);
    byId("plan").append(row);
  }
  if (groups.length > MOST_REASONS) byId("plan").append(element("p", "dim", `${groups.length - MOST_REASONS} more reasons are in the table.`));
}

function explainer(everything) {
  const dialog = byId("asset"), consumers = new Map();
  for (const entry of everything) for (const need of entry.needs) (consumers.get(need) ?? consumers.set(need, []).get(need)).push(entry);
  dialog.onclick = (event) => event.target === dialog && dialog.close();

  return function explain(entry) {
    const link = (other) => button("link", () => explain(other), other.name), needers = consumers.get(entry.number) ?? [];
    const named = new Set(needers.map((other) => other.path.split(".")[0]));
    const facts = [
      ["A prune", [`${entry.removed ? "removes" : "keeps"} it: ${entry.why}`]],
      ["Made by", entry.stages.length ? entry.stages : ["no stage that a warm has seen"]],
      ["Prims", entry.prims], ["From", entry.sources],
      ["Needed by", needers.map(link)], ["Referred to by", entry.users.filter((user) => !named.has(user))],
      ["Needs", entry.needs.map((need) => link(everything[need]))],
      ["Asset", [entry.path, [entry.type, entry.kind, size(entry.bytes), entry.detail].filter(Boolean).join(" · "), entry.hash]],
    ];
    const rows = facts.filter(([, values]) => values.length).flatMap(([term, values]) => [element("dt", "dim", term),
      element("dd", "", ...[...values.slice(0, MOST_LISTED), ...(values.length > MOST_LISTED ? [`and ${number(values.length - MOST_LISTED)} more`] : [])].map((value) => element("div", "", value)))]);
    const close = button("close", () => dialog.close(), "Close");
    dialog.replaceChildren(element("div", "", close, element("h2", "", entry.name), ...(entry.image ? [picture(entry.image)] : []), element("dl", "", ...rows)));
    if (!dialog.open) dialog.showModal();
    close.focus();
  };
}

// Returns the function that narrows the table to some entries.
function showEntries(entries, everything, stages, explain) {
  const show = table(byId("table"), [
    ["Asset", "name", (entry) => [entry.image ? picture(entry.image) : "", entry.name]], ["Hash", "hash", (entry) => entry.hash.slice(0, 8)], ["Class", "type"],
    ["Size", "bytes", (entry) => size(entry.bytes), "number"], ["Detail", "weight", (entry) => entry.detail, "number"],
    ["Stages", "stageText", (entry) => entry.stages.map(lastPart).join(", ")], ["Kind", "kind"],
    ["Prune", "verdict", null, (entry) => (entry.removed ? "remove" : "")],
  ], explain, { head: "head", scroll: "scroll", rows: "rows" });
  let chosen = entries;

  function search() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const using = words.map((word) => new Set(stages.filter((stage) => stage.files.includes(word)).map((stage) => stage.stage)));
    const textOf = (e) => (e.text ??= [e.path, e.hash, e.type, e.stageText, e.kind, e.verdict, ...e.prims, ...e.sources].join(" ").toLowerCase());
    const fits = (entry) => words.every((word, i) => textOf(entry).includes(word) || entry.stages.some((stage) => using[i].has(stage)));
    const shown = show(chosen === entries && words.length ? everything : chosen, fits), strays = shown.filter((entry) => entry.kind === "untracked").length;
    byId("count").textContent = `${entryCount(shown.length - strays)}${strays ? ` and ${plural(strays, "untracked file", "untracked files")}` : ""}, ${size(total(shown))}`;
  }
  function choose(label, subset) {
    chosen = subset;
    Object.assign(byId("filter"), { hidden: !label, textContent: `${printable(label)} ×` });
    byId("search").value = "";
    search();
    byId(label ? "scroll" : "search").focus();
    byId("table").scrollIntoView({ block: "center" });
  }
  byId("search").oninput = search;
  byId("filter").onclick = () => choose("", entries);
  search();
  return choose;
}

function showStagesAndMaps(stages, maps, entries, choose) {
  const known = (value, text) => (value === null || value === undefined ? "unknown" : text(value));
  const sizes = [["Entries", "entries", (row) => known(row.entries, number), "number"], ["Size", "bytes", (row) => size(row.bytes), "number"],
    ["Own size", "own_bytes", (row) => size(row.own_bytes), "number"]];
  const madeBy = (names, direct = []) => {
    const wanted = new Set(names), also = new Set(direct);
    return entries.filter((entry) => also.has(entry.number) || entry.stages.some((stage) => wanted.has(stage)));
  };
  const time = ["Warm time", "seconds", (row) => known(row.seconds, (seconds) => `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`), "number"];
  table(byId("stages"), [["Stage", "stage"], ["State", "state", null, (row) => (["warm", "replaced"].includes(row.state) ? "" : "warning")], ...sizes, time],
    (row) => choose(row.stage, madeBy([row.stage])))(stages);
  table(byId("maps"), [["Map", "map"], ["Stages", "stages", (row) => row.stages.map(lastPart).join(", ")], ...sizes],
    (row) => choose(row.map, madeBy(row.stages, row.direct)))(maps);
  for (const [id, rows] of [["stages", stages], ["maps", maps]]) if (!rows.length) byId(id).parentNode.remove();
}

function entriesOf({ rows, words, portraits }) {
  const named = (numbers) => numbers.map((n) => words[n]);
  return rows.map(([path, hash, type, bytes, stages, kind, removed, reason, prims, needs, users], n) => {
    const { triangles, pixels, image, sources = [], ...more } = portraits[n] ?? {}, names = named(stages).sort();
    return { number: n, path, hash, bytes, removed, needs, image, sources, name: path.split(/[/.:]/).pop(), type: words[type], kind: words[kind],
      stages: names, stageText: names.join(", "), users: named(users), prims: prims.length ? named(prims) : more.prims ?? [],
      reason: words[reason], why: words[more.reason ?? reason], verdict: `${removed ? "remove" : "keep"}: ${words[reason]}`,
      detail: triangles ? plural(triangles, "triangle", "triangles") : pixels?.replace(/x/g, " × ") ?? "",
      weight: triangles ?? pixels?.split("x").reduce((area, side) => area * side, 1) };
  });
}

function showCache(cache) {
  const everything = entriesOf(cache), strays = everything.filter((entry) => entry.kind === "untracked");
  const entries = strays.length ? everything.filter((entry) => entry.kind !== "untracked") : everything;
  const stages = cache.stages.map((stage) => ({ ...stage, files: stage.files.map((n) => cache.words[n]).join(" ").toLowerCase() }));
  const explain = explainer(everything), choose = showEntries(entries, everything, stages, explain);
  const where = (test) => entries.filter(test), unsized = where((entry) => entry.bytes === null && entry.kind !== "dangling");
  const going = where((entry) => entry.removed), dangling = where((entry) => entry.kind === "dangling");
  [
    [`in ${entryCount(entries.length)}${cache.maxSize === null ? "" : `, of ${size(cache.maxSize)} allowed`}`, entries, true],
    ["exclusive to one stage", where((entry) => entry.stages.length === 1)], ["shared between stages", where((entry) => entry.stages.length > 1)],
    [`in ${plural(strays.length, "untracked file", "untracked files")}`, strays], [`to prune, in ${entryCount(going.length)}`, going, true],
    ["without a file", dangling],
  ].filter(([, subset, always]) => always || subset.length).forEach(([label, subset]) => byId("figures").append(button("", () => choose(label, subset),
    element("b", "", subset === dangling ? entryCount(subset.length) : size(total(subset))), element("span", "dim", label))));
  showFindings(cache);
  const notes = [...cache.notes];
  if (cache.estimated) notes.push("Sizes are estimates, read from the engine's refresh log.");
  if (unsized.length) notes.push(`The size of ${entryCount(unsized.length)} is unknown, and not in the totals.`);
  byId("notes").append(...notes.map((note) => element("li", "dim", note)));
  showTreemap(entries, choose, explain);
  showStagesAndMaps(stages, cache.maps, entries, choose);
  showPlan(entries, choose);
}

function showSnapshots() {
  const target = byId("snapshots");
  for (const map of data.maps) {
    const largest = Math.max(...map.snapshots.map((snapshot) => snapshot.bytes));
    target.append(element("h3", "", map.path + (map.total > map.snapshots.length ? ` (the last ${map.snapshots.length} of ${map.total})` : "")));
    for (const snapshot of map.snapshots) {
      const what = snapshot.problem || (snapshot.changes ? plural(snapshot.count, "change", "changes") + (snapshot.count ? " ▸" : "") : "first");
      const cells = [element("span", "dim", snapshot.time), element("span", "", snapshot.name), element("span", "number", size(snapshot.bytes)),
        bar(snapshot.bytes / largest), titled(element("span", snapshot.problem ? "remove" : "", what), what)];
      if (!snapshot.count) { target.append(element("div", "snapshot", ...cells)); continue; }
      const more = snapshot.count > snapshot.changes.length ? [`and ${snapshot.count - snapshot.changes.length} more: see ucp world diff`] : [];
      target.append(element("details", "", element("summary", "", ...cells), element("ul", "", ...[...snapshot.changes, ...more].map((line) => element("li", "", line)))));
    }
  }
  target.append(...data.unreadable.map((text) => element("p", "remove", text)));
  if (!target.children.length) target.append(element("p", "dim", "There are none. Save one during play, from Tools > World State."));
}

document.title = byId("title").textContent = printable(data.project + (data.cache ? `: ${data.cache.path}` : ""));
byId("subtitle").textContent = [data.time, data.headless && `headless engine shaped as ${data.headless}, not a real editor`,
  data.source === "files" && "from the project's files, with no editor",
  !data.cache && "the USD Importer plugin is off, so no cache is shown"].filter(Boolean).join(" · ");
if (data.answer.length) byId("answer").append(element("pre", "", new Text(data.answer.map(printable).join("\n")))); else byId("answer").remove();
if (data.cache) showCache(data.cache); else byId("cache").remove();
showSnapshots();
