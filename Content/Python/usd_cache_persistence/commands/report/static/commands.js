// Commands that can be copied with one click, quoted for the shell that the reader has chosen.

// For each box on the page, the function that writes its text again.
const commandBoxes = [];
// The options that every command needs.
let globalOptions = "";

/** `sandbox` is the engine's version in a report of the headless sandbox, whose commands must not reach the project. */
function setUpCommands(sandbox) {
  if (sandbox) globalOptions = ` --headless ${sandbox}`;
  byId("shell").value = navigator.userAgent.includes("Windows") ? "POWERSHELL" : "POSIX";
  byId("shell").onchange = () => commandBoxes.forEach((write) => write());
}

/** Returns a box for commands that are run in this order. Each has a line for POSIX, and for any shell that differs. */
function commandBox(commands) {
  const text = element("code", "");
  const copy = button("copy", copyText);

  function write() {
    const lines = commands.map((command) => printable(command[byId("shell").value] ?? command.POSIX));
    text.textContent = lines.map((line) => line.replace(/^ucp/, `ucp${globalOptions}`)).join("\n");
    copy.textContent = "Copy";
  }

  function copyText() {
    // navigator.clipboard does not exist on a page that a build server serves over plain HTTP.
    getSelection().selectAllChildren(text);
    copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }

  copy.onblur = write;
  if (commands.some((command) => command.POWERSHELL || command.CMD)) byId("shell-choice").hidden = false;
  commandBoxes.push(write);
  write();
  return element("div", "command", text, copy);
}
