// Read-only documents beside a graph that follow its text: the compiled IR, and the simulated trace.

import * as vscode from "vscode";
import { messageOf, targetOf } from "./protocol";
import type { Server } from "./server";

const SCHEME = "starpath";
const SUFFIXES = { compile: ".ir.yaml", trace: ".trace.txt" };

type Kind = keyof typeof SUFFIXES;

export class Reports implements vscode.TextDocumentContentProvider {
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    context.subscriptions.push(
      this.#changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      server.onChanged((graph) => {
        for (const { uri } of vscode.workspace.textDocuments) {
          if (uri.scheme === SCHEME && parse(uri).graph === graph.toString()) this.#changed.fire(uri);
        }
      }),
    );
  }

  async show(kind: Kind, graph: vscode.Uri, scenario?: string | null): Promise<void> {
    const path = graph.path.replace(/\.ya?ml$/, "") + SUFFIXES[kind];
    const query = JSON.stringify({ kind, graph: graph.toString(), scenario });
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path, query }), options);
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { kind, graph, scenario } = parse(uri);
    try {
      return (await this.server.request(kind, { ...targetOf(graph), scenario })).text;
    } catch (error) {
      return messageOf(error).replace(/^/gm, "# ");
    }
  }
}

function parse(uri: vscode.Uri) {
  return JSON.parse(uri.query) as { kind: Kind; graph: string; scenario?: string };
}
