// Fills the page from the data that the report command put into it.

function showHeader(data) {
  document.title = printable(`${data.project}: USD cache report`);
  setText("title", document.title);
  const remarks = [data.time];
  if (data.headless) remarks.push(`headless engine imitating ${data.headless}, not a real editor`);
  if (data.source === "files") remarks.push("from the project's files, with no editor");
  if (!data.cache) remarks.push("the USD Importer plugin is off, so no cache is shown");
  setText("subtitle", remarks.join(" · "));
}

/** Shows the result of a menu entry that was too long for the editor's dialog. */
function showAnswer(lines) {
  if (lines.length) {
    byId("answer").append(element("pre", "", new Text(lines.map(printable).join("\n"))));
  } else {
    byId("answer").remove();
  }
}

function showPage(data) {
  showHeader(data);
  showAnswer(data.answer);
  if (data.cache) {
    setUpCommands(data.sandbox);
    showFindings(data.check);
    showRevisions(data.revisions);
    showCacheList(data.caches);
    showCache(data.cache);
  } else {
    byId("usd").remove();
  }
  showSnapshots(data.maps, data.unreadable);
}

showPage(JSON.parse(byId("data").textContent));
