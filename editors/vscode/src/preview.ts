// The preview page in a webview: one panel for each graph.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Place, Position, ToExtension, ToWebview } from "../../../cli/page/types";
import { messageOf, targetOf } from "./protocol";
import type { Server } from "./server";

export class Previews {
  readonly #panels = new Map<string, vscode.WebviewPanel>();
  readonly #page: vscode.Uri;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    this.#page = vscode.Uri.joinPath(context.extensionUri, "dist", "page");
    context.subscriptions.push(
      server.onChanged((graph) => this.#refresh(graph)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.#follow(textEditor)),
    );
  }

  /** The graph whose preview has the focus. */
  get active(): vscode.Uri | undefined {
    const [path] = Array.from(this.#panels).find(([, panel]) => panel.active) ?? [];
    return path ? vscode.Uri.file(path) : undefined;
  }

  open(graph: vscode.Uri): void {
    const known = this.#panels.get(graph.fsPath);
    if (known) return known.reveal(undefined, true);
    const panel = vscode.window.createWebviewPanel(
      "starpath.preview",
      `Preview ${basename(graph.fsPath)}`,
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: true, retainContextWhenHidden: true, localResourceRoots: [this.#page] },
    );
    this.#panels.set(graph.fsPath, panel);
    panel.onDidDispose(() => this.#panels.delete(graph.fsPath));
    panel.webview.onDidReceiveMessage(async (message: ToExtension) => {
      const outcome = await this.#answer(graph, message).then(
        (result) => ({ result }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if ("id" in message) this.#post(graph, { type: "reply", id: message.id, ...outcome });
    });
    panel.webview.html = this.#html(panel.webview);
  }

  #html(webview: vscode.Webview): string {
    const own = webview.cspSource;
    const policy = `default-src 'none'; script-src ${own}; style-src ${own} 'unsafe-inline'; img-src data:`;
    const head = `<meta http-equiv="Content-Security-Policy" content="${policy}" />
      <base href="${webview.asWebviewUri(this.#page).toString()}/" />`;
    const page = readFileSync(vscode.Uri.joinPath(this.#page, "index.html").fsPath, "utf8");
    return page.replace("<head>", (tag) => tag + head);
  }

  async #answer(graph: vscode.Uri, message: ToExtension): Promise<unknown> {
    const target = targetOf(graph);
    switch (message.type) {
      case "ready":
        return this.#refresh(graph);
      case "view":
        return this.server.request("preview", { ...target, choices: message.choices });
      case "choose":
        return this.server.request("chooseScenario", { ...target, scenario: message.scenario });
      case "save": {
        const { choices, name } = message;
        return this.server.apply(await this.server.request("saveScenario", { ...target, choices, name }));
      }
      case "reveal":
        return reveal(message.place);
    }
  }

  async #refresh(graph: vscode.Uri): Promise<void> {
    if (!this.#panels.has(graph.fsPath)) return;
    const known = await this.server.request("scenarios", targetOf(graph)).catch(() => undefined);
    if (known) this.#post(graph, { type: "chosen", scenario: known.chosen });
    this.#post(graph, { type: "changed" });
  }

  /** Every panel hears of the cursor, since the file may be one of its subgraphs. */
  #follow({ document, selection: { active } }: vscode.TextEditor): void {
    if (document.uri.scheme !== "file") return;
    const before = document.lineAt(active.line).text.slice(0, active.character);
    const position = { line: active.line + 1, column: Array.from(before).length + 1 };
    const message: ToWebview = { type: "cursor", file: document.uri.fsPath, position };
    for (const panel of this.#panels.values()) void panel.webview.postMessage(message);
  }

  #post(graph: vscode.Uri, message: ToWebview): void {
    void this.#panels.get(graph.fsPath)?.webview.postMessage(message);
  }
}

async function reveal({ file, start }: Place): Promise<void> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(file));
  const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
  const at = asPosition(document, start);
  const viewColumn = shown?.viewColumn ?? vscode.ViewColumn.One;
  await vscode.window.showTextDocument(document, {
    viewColumn,
    selection: new vscode.Range(at, at),
    preserveFocus: true,
  });
}

/** The engine counts characters from 1, and the editor UTF-16 units from 0. */
function asPosition(document: vscode.TextDocument, { line, column }: Position): vscode.Position {
  const { text, lineNumber } = document.lineAt(Math.min(line, document.lineCount) - 1);
  return new vscode.Position(
    lineNumber,
    Array.from(text)
      .slice(0, column - 1)
      .join("").length,
  );
}
