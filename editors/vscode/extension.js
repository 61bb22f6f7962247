// Starts `sharness-lint server`. The server decides which files are policies.
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const NAME = "sharness-lint";
const SETTING = `${NAME}.executable`;
const IS_WINDOWS = process.platform === "win32";
const LAUNCH_LANGUAGES = [
  ...["shellscript", "powershell", "bat", "dockerfile", "dockercompose", "makefile"],
  ...["python", "javascript", "typescript"],
];
const documentSelector = [
  ...["file", "untitled"].flatMap((scheme) =>
    ["json", "jsonc", "yaml"].map((language) => ({ scheme, language })),
  ),
  { scheme: "file", pattern: "**/{sharness-lint,pyproject}.toml" },
  ...LAUNCH_LANGUAGES.map((language) => ({ scheme: "file", language })),
  { scheme: "file", pattern: "**/*.service" },
];

let client;
let outputChannel;
let pending = Promise.resolve();

// Always a full path: given a bare name, Windows would first look in the workspace.
function executable() {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const setting = vscode.workspace.getConfiguration().get(SETTING);
  const given = (setting || NAME).replaceAll("${workspaceFolder}", () => folders[0] ?? "");
  if (path.basename(given) !== given) return path.resolve(folders[0] ?? "", given);
  const scripts = folders.map((folder) => path.join(folder, ".venv", IS_WINDOWS ? "Scripts" : "bin"));
  const onPath = (process.env.PATH ?? "").split(path.delimiter).filter(path.isAbsolute);
  const name = IS_WINDOWS && !path.extname(given) ? `${given}.exe` : given;
  const places = [...(setting ? [] : scripts), ...onPath];
  return places.map((place) => path.join(place, name)).find(fs.existsSync);
}

async function start() {
  const command = executable();
  // With no `transport`, the client uses standard input and output and adds no argument.
  const server = { command, args: ["server"] };
  try {
    if (!command) throw new Error("not found");
    client = new LanguageClient(NAME, NAME, server, { documentSelector, outputChannel });
    await client.start();
  } catch {
    const message = `Cannot start "${command ?? NAME} server". Install ${NAME}, or set ${SETTING}.`;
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
