// Finds the `starpath` program, and keeps its language server running.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, type Range } from "vscode-languageclient/node";
import { messageOf, type Requests } from "./protocol";

const SETTING = "starpath.path";
/** Windows looks for a program in the working directory first, so that must not be an untrusted workspace. */
const ELSEWHERE = { cwd: homedir() };

export class Server {
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  /** Fires with a graph whose picture, trace or scenarios may have changed. */
  readonly onChanged = this.#changed.event;
  readonly #log = vscode.window.createOutputChannel("starpath", { log: true });
  #client: Promise<LanguageClient | undefined>;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.#client = this.#start();
    const onSetting = vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration(SETTING)) this.restart();
    });
    context.subscriptions.push(this.#changed, this.#log, onSetting);
  }

  /** The setting, or else the bundled program, or else a name to look up on `PATH`. */
  get program(): string {
    const setting = vscode.workspace.getConfiguration().get<string>(SETTING)?.trim();
    if (setting) {
      const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
      const path = setting.replace(/^~(?=[/\\])/, homedir()).replace("${workspaceFolder}", folder);
      return path === basename(path) ? path : resolve(folder, path);
    }
    const bundled = ["dist/starpath", "dist/starpath.exe"].map((path) => this.context.asAbsolutePath(path));
    return bundled.find(existsSync) ?? "starpath";
  }

  /** Runs a command to its end, and gives what it printed. */
  async execute(args: string[]): Promise<string> {
    return (await promisify(execFile)(this.program, args, ELSEWHERE)).stdout;
  }

  /** Fails with a message to show, also for a file that is not a graph. */
  async request<Name extends keyof Requests>(name: Name, params: Requests[Name][0]): Promise<Requests[Name][1]> {
    const result = await (await this.#running()).sendRequest<Requests[Name][1] | null>(`starpath/${name}`, params);
    if (result) return result;
    throw new Error(`${basename(vscode.Uri.parse(params.textDocument.uri).path)} is not an agent graph.`);
  }

  async apply(edit: Requests["saveScenario"][1]): Promise<void> {
    const converted = await (await this.#running()).protocol2CodeConverter.asWorkspaceEdit(edit);
    if (!(await vscode.workspace.applyEdit(converted))) throw new Error("The test file could not be changed.");
    await Promise.all(converted.entries().map(async ([uri]) => (await vscode.workspace.openTextDocument(uri)).save()));
  }

  restart(): void {
    this.#client = this.stop().then(() => this.#start());
  }

  async stop(): Promise<void> {
    await (await this.#client)?.dispose().catch((error: unknown) => this.#log.warn(messageOf(error)));
  }

  async #running(): Promise<LanguageClient> {
    const client = await this.#client;
    if (!client) throw new Error(`The starpath program was not found. Install it, or set ${SETTING}.`);
    return client;
  }

  async #start(): Promise<LanguageClient | undefined> {
    try {
      this.#log.info((await this.execute(["--version"])).trim());
    } catch (error) {
      this.#log.error(messageOf(error));
      void this.#reportMissing();
      return undefined;
    }
    const client = new LanguageClient(
      "starpath",
      { command: this.program, args: ["lsp"], options: ELSEWHERE },
      {
        documentSelector: [{ scheme: "file", language: "yaml" }],
        initializationOptions: { clientCommands: true, previewNotifications: true },
        outputChannel: this.#log,
      },
    );
    client.onNotification("starpath/previewChanged", ({ uri }: { uri: string }) => {
      this.#changed.fire(vscode.Uri.parse(uri));
    });
    await client.start();
    return client;
  }

  async #reportMissing(): Promise<void> {
    const message = `Cannot start “${this.program}”. Install starpath and put it on your PATH, or set ${SETTING}.`;
    if (await vscode.window.showErrorMessage(message, "Open Setting")) {
      await vscode.commands.executeCommand("workbench.action.openSettings", SETTING);
    }
  }
}

export function asRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}
