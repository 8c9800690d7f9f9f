// Scenarios in the Test Explorer: an item for each test file, with one under it for each scenario.

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";
import { debug } from "./debug";
import { messageOf, targetOf, type TestResult } from "./protocol";
import { asRange, type Server } from "./server";

const TEST_FILES = "**/*.test.{yaml,yml}";

export class Scenarios {
  readonly #tests = vscode.tests.createTestController("starpath", "starpath");

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    const watcher = vscode.workspace.createFileSystemWatcher(TEST_FILES);
    watcher.onDidCreate((uri) => this.#discover(uri));
    watcher.onDidChange((uri) => this.#discover(uri));
    watcher.onDidDelete((uri) => this.#tests.items.delete(uri.toString()));
    context.subscriptions.push(
      this.#tests,
      watcher,
      server.onChanged((graph) => this.#discover(graph)),
    );
    this.#tests.resolveHandler = this.#tests.refreshHandler = async () => {
      const files = await vscode.workspace.findFiles(TEST_FILES, "**/node_modules/**");
      await Promise.all(files.map((file) => this.#discover(file)));
    };
    this.#tests.createRunProfile("Simulate", vscode.TestRunProfileKind.Run, (request) => this.#run(request), true);
    this.#tests.createRunProfile("Debug", vscode.TestRunProfileKind.Debug, async ({ include }) => {
      const item = include?.[0];
      if (item?.uri) await debug(item.uri, item.parent && item.id);
    });
  }

  /** Runs one scenario of a graph, or all of its scenarios and properties. */
  async test(graph: vscode.Uri, scenario?: string | null): Promise<void> {
    const file = await this.#discover(graph);
    if (!file) throw new Error("This graph has no test file yet. Save a scenario from the preview to start one.");
    await vscode.commands.executeCommand("workbench.view.testing.focus");
    await this.#run(new vscode.TestRunRequest([file.children.get(scenario ?? "") ?? file]));
  }

  /** `uri` is a graph or its test file. Other tools have `.test.yaml` files too. */
  async #discover(uri: vscode.Uri): Promise<vscode.TestItem | undefined> {
    const found = await this.server.request("scenarios", targetOf(uri)).catch(() => undefined);
    if (!found?.testFile) return undefined;
    const path = vscode.Uri.parse(found.testFile);
    const file =
      this.#tests.items.get(path.toString()) ??
      this.#tests.createTestItem(path.toString(), vscode.workspace.asRelativePath(path), path);
    this.#tests.items.add(file);
    file.children.replace(found.scenarios.map((scenario) => this.#item(file, scenario)));
    return file;
  }

  #item(file: vscode.TestItem, { name, location }: { name: string; location: Location }): vscode.TestItem {
    const item = file.children.get(name) ?? this.#tests.createTestItem(name, name, file.uri);
    item.range = asRange(location.range);
    return item;
  }

  async #run(request: vscode.TestRunRequest): Promise<void> {
    const run = this.#tests.createTestRun(request);
    for (const item of request.include ?? Array.from(this.#tests.items, ([, file]) => file)) {
      if (request.exclude?.includes(item)) continue;
      const file = item.parent ?? item;
      try {
        // A property cannot be asked for by name, and simulating is quick, so the whole file is run.
        const { results } = await this.server.request("test", targetOf(file.id));
        for (const result of results.filter(({ name }) => item === file || name === item.id)) {
          const child = this.#item(file, result);
          file.children.add(child);
          if (!request.exclude?.includes(child)) report(run, child, result);
        }
      } catch (error) {
        run.errored(item, new vscode.TestMessage(messageOf(error)));
      }
    }
    run.end();
  }
}

function report(run: vscode.TestRun, item: vscode.TestItem, { passed, failures }: TestResult): void {
  if (passed) return run.passed(item);
  const messages = failures.map(({ message, location }) =>
    Object.assign(new vscode.TestMessage(message), {
      location: new vscode.Location(vscode.Uri.parse(location.uri), asRange(location.range)),
    }),
  );
  run.failed(item, messages);
}
