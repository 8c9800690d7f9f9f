import * as vscode from "vscode";
import { chooseScenario, newGraph, runInTerminal } from "./commands";
import { debug, registerDebugger } from "./debug";
import { Previews } from "./preview";
import { messageOf, targetOf, type Target } from "./protocol";
import { Reports } from "./reports";
import { Scenarios } from "./scenarios";
import { Server } from "./server";

/** From a code lens, from a button over an editor, or from the palette. */
type Argument = Target | vscode.Uri | undefined;

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context));
  const previews = new Previews(context, server);
  const reports = new Reports(context, server);
  const scenarios = new Scenarios(context, server);

  const command = (name: string, action: (argument: Argument) => Promise<void> | void) => {
    const guarded = async (argument: Argument) => {
      try {
        await action(argument);
      } catch (error) {
        void vscode.window.showErrorMessage(messageOf(error));
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`starpath.${name}`, guarded));
  };
  const graphCommand = (name: string, action: (graph: vscode.Uri, scenario?: string | null) => Promise<void> | void) =>
    command(name, async (argument) => {
      const { textDocument, scenario } = asTarget(argument ?? previews.active);
      const { graph } = await server.request("scenarios", { textDocument });
      await action(vscode.Uri.parse(graph), scenario);
    });

  graphCommand("preview", (graph) => previews.open(graph));
  graphCommand("showIr", (graph) => reports.show("compile", graph));
  graphCommand("simulate", (graph, scenario) => reports.show("trace", graph, scenario));
  graphCommand("chooseScenario", (graph, scenario) => chooseScenario(server, graph, scenario));
  graphCommand("test", (graph, scenario) => scenarios.test(graph, scenario));
  graphCommand("debug", debug);
  graphCommand("run", (graph) => runInTerminal(server, graph));
  command("restart", () => server.restart());
  command("new", async () => {
    const graph = await newGraph(server);
    if (!graph) return;
    await vscode.window.showTextDocument(graph);
    previews.open(graph);
  });

  // The buttons over an editor are only for the files that the server has found to be graphs.
  const graphs = new Set<string>();
  const onGraph = server.onChanged(({ fsPath, path }) => {
    if (graphs.has(fsPath)) return;
    void vscode.commands.executeCommand("setContext", "starpath.graphs", [...graphs.add(fsPath).add(path)]);
  });
  context.subscriptions.push(onGraph, registerDebugger(server));
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function asTarget(argument: Argument): Target {
  const subject = argument ?? vscode.window.activeTextEditor?.document.uri;
  if (!subject) throw new Error("Open an agent graph first.");
  return subject instanceof vscode.Uri ? targetOf(subject) : subject;
}
