// The debugger: `starpath dap`, with the defaults that let F5 work on an open graph.

import { dirname } from "node:path";
import * as vscode from "vscode";
import type { Server } from "./server";

const TYPE = "starpath";

export function registerDebugger(server: Server): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, {
      createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(server.program, ["dap"]),
    }),
    vscode.debug.registerDebugConfigurationProvider(TYPE, {
      resolveDebugConfiguration(folder, given) {
        const file = vscode.window.activeTextEditor?.document.uri.fsPath;
        const cwd = folder?.uri.fsPath ?? (file && dirname(file));
        // With no launch.json, what is given is empty.
        return { ...(given.type ? {} : configuration(file)), cwd, ...given };
      },
    }),
  );
}

export async function debug(graph: vscode.Uri, scenario?: string | null): Promise<void> {
  const folder = vscode.workspace.getWorkspaceFolder(graph);
  await vscode.debug.startDebugging(folder, configuration(graph.fsPath, scenario));
}

function configuration(program?: string, scenario?: string | null): vscode.DebugConfiguration {
  return { type: TYPE, request: "launch", name: scenario ?? "Debug graph", program, scenario };
}
