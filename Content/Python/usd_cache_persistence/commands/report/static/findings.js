// What `ucp cache check` finds, each finding with its remedy.

// Only so many findings of one code show at first, so that a flood of one problem does not hide the others.
const SHOWN_OF_EACH_CODE = 3;

function showFindings(check) {
  showVerdict(check.findings);
  setText("scope", scopeOf(check));
  showFixForAll(check);
  for (const findings of groupedBy(check.findings, ({ severity, code }) => `${severity} ${code}`).values()) {
    const group = element("div", "alike");
    appendSome(group, findings, SHOWN_OF_EACH_CODE, findingNode, "like this");
    byId("notes").append(group);
  }
  byId("notes").append(...check.notes.map((note) => element("p", "dim", note)));
}

function showVerdict(findings) {
  const errors = findings.filter((finding) => finding.severity === "error").length;
  const warnings = findings.filter((finding) => finding.severity === "warning").length;
  if (errors) {
    const also = warnings ? ` and ${count(warnings, "warning")}` : "";
    setText("verdict", `The check fails: ${count(errors, "error")}${also}`);
    byId("findings").className = "has-errors";
  } else if (warnings) {
    setText("verdict", `The check passes, with ${count(warnings, "warning")}`);
    byId("findings").className = "has-warnings";
  } else {
    setText("verdict", "The check passes");
  }
}

function scopeOf({ caches, wholeProject, findings }) {
  let scope = `The check covers only ${caches[0]}, and not the rest of the project.`;
  if (wholeProject) {
    const checked = caches.length > 1 ? `${caches.length} USD caches` : "USD cache";
    scope = `The check covers the project's levels and its ${checked}.`;
  }
  const hasCommands = findings.some((finding) => finding.commands.length);
  return hasCommands ? `${scope} Run the commands below in a terminal, in the project's folder.` : scope;
}

function showFixForAll(check) {
  const automatic = check.findings.filter((finding) => finding.automatic).length;
  if (automatic < 2) return;
  const sentence = `${formatNumber(automatic)} of these problems need no decision from you. One command fixes them:`;
  byId("fix").append(element("p", "", sentence), commandBox([check.fix]));
}

function findingNode(finding) {
  const severity = element("b", finding.severity, finding.severity);
  const message = element(
    "p",
    "",
    ...withCommandsMarked(finding.message),
    " ",
    element("span", "code dim", finding.code),
  );
  const body = element("div", "", message);
  if (finding.commands.length) {
    const box = commandBox(finding.commands);
    if (!finding.automatic) box.append(element("span", "dim", "Your decision: read the message before you run this."));
    body.append(box);
  }
  return element("div", "finding", severity, body);
}

/** Returns a message in pieces, with its commands in another typeface in place of the backticks around them. */
function withCommandsMarked(message) {
  // Splitting at a group keeps what it matched, as every second piece. A backtick inside a file's name ends nothing.
  const pieces = message.split(/`((?:ucp|git) [^`]*)`(?=[.,;:)]?(?: |$))/);
  return pieces.map((piece, index) => (index % 2 ? element("code", "", piece) : piece));
}
