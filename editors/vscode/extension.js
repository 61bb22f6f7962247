// Starts `sharness-lint server`. The server decides which files are policies.
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const NAME = "sharness-lint";
const SETTING = `${NAME}.executable`;
const documentSelector = ["file", "untitled"].flatMap((scheme) =>
  ["json", "jsonc", "yaml"].map((language) => ({ scheme, language })),
);

let client;
let outputChannel;
let pending = Promise.resolve();

function executable() {
  const given = vscode.workspace.getConfiguration().get(SETTING) || NAME;
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  return folder && path.basename(given) !== given ? path.resolve(folder, given) : given;
}

async function start() {
  const command = executable();
  // With no `transport`, the client uses standard input and output and adds no argument.
  const server = { command, args: ["server"] };
  client = new LanguageClient(NAME, NAME, server, { documentSelector, outputChannel });
  try {
    await client.start();
  } catch {
    const message = `Cannot start "${command} server". Install ${NAME}, or set ${SETTING}.`;
    vscode.window.showErrorMessage(message, "Open Settings").then((chosen) => {
      if (chosen) vscode.commands.executeCommand("workbench.action.openSettings", SETTING);
    });
  }
}

async function stop() {
  const old = client;
  client = undefined;
  if (old?.isRunning()) await old.dispose().catch((error) => outputChannel.appendLine(`${error}`));
}

// One at a time, so that two quick changes of the setting cannot leave two servers.
function restart() {
  pending = pending.then(stop).then(start);
  return pending;
}

exports.activate = (context) => {
  outputChannel = vscode.window.createOutputChannel(NAME);
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand(`${NAME}.restart`, restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(SETTING)) restart();
    }),
  );
  return restart();
};

exports.deactivate = stop;
