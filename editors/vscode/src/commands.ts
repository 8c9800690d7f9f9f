// The commands that ask the author something, or run the program itself.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import * as vscode from "vscode";
import { targetOf } from "./protocol";
import type { Server } from "./server";

export async function chooseScenario(server: Server, graph: vscode.Uri, scenario?: string | null): Promise<void> {
  if (scenario === undefined) {
    const { scenarios } = await server.request("scenarios", targetOf(graph));
    const items = [...scenarios.map(({ name }) => ({ label: name, name })), { label: "No scenario", name: null }];
    scenario = (await vscode.window.showQuickPick(items, { title: "Preview which scenario?" }))?.name;
  }
  if (scenario !== undefined) await server.request("chooseScenario", { ...targetOf(graph), scenario });
}

/** As a task with no shell, so that a file's name is never read as a command. */
export async function runInTerminal(server: Server, graph: vscode.Uri): Promise<void> {
  if (!vscode.workspace.isTrusted) throw new Error("Graphs are run only in a trusted workspace.");
  await vscode.workspace.saveAll(false);
  const folder = vscode.workspace.getWorkspaceFolder(graph);
  const cwd = folder?.uri.fsPath ?? dirname(graph.fsPath);
  const extra = vscode.workspace.getConfiguration("starpath", graph).get<string[]>("runArguments", []);
  const execution = new vscode.ProcessExecution(server.program, ["run", graph.fsPath, ...extra], { cwd });
  const [scope, name] = [folder ?? vscode.TaskScope.Workspace, `run ${basename(graph.fsPath)}`];
  const task = new vscode.Task({ type: "process" }, scope, name, "starpath", execution, []);
  task.presentationOptions = { focus: true, clear: true };
  await vscode.tasks.executeTask(task);
}

/** Gives the new graph, unless the author thinks better of it. */
export async function newGraph(server: Server): Promise<vscode.Uri | undefined> {
  const listing = await server.execute(["new"]);
  const templates = Array.from(listing.matchAll(/^(\S+) +(.+)$/gm), ([, label = "", detail]) => ({ label, detail }));
  const template = await vscode.window.showQuickPick(templates, { title: "New graph", matchOnDetail: true });
  if (!template) return undefined;
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  const name = await vscode.window.showInputBox({
    title: "New graph",
    prompt: `Its name, in ${folder}`,
    value: template.label,
    validateInput: (name) => (existsSync(resolve(folder, name)) ? "That name is taken." : undefined),
  });
  if (!name) return undefined;
  // Most templates are a folder with a graph in it, and this one is a single file.
  const isFile = template.label === "research-bot";
  const path = resolve(folder, isFile ? name.replace(/(\.yaml)?$/, ".yaml") : name);
  await server.execute(["new", template.label, "--dest", path]);
  return vscode.Uri.file(isFile ? path : join(path, "graph.yaml"));
}
