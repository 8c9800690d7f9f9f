// The server's own requests, as docs/language-server.md describes them.

import type { Location, TextDocumentIdentifier, WorkspaceEdit } from "vscode-languageclient/node";
import type { Choices, View } from "../../../cli/page/types";

/** What a code lens passes to its command, and what each request takes. */
export interface Target {
  textDocument: TextDocumentIdentifier;
  scenario?: string | null;
}

export interface Scenarios {
  graph: string;
  testFile: string | null;
  chosen: string | null;
  scenarios: { name: string; location: Location }[];
}

export interface TestResult {
  name: string;
  location: Location;
  passed: boolean;
  failures: { message: string; location: Location }[];
}

export interface Requests {
  compile: [Target, { text: string }];
  trace: [Target, { text: string }];
  scenarios: [Target, Scenarios];
  chooseScenario: [Target, Scenarios];
  test: [Target, { results: TestResult[] }];
  preview: [Target & { choices: Choices }, View];
  saveScenario: [Target & { choices: Choices; name: string }, WorkspaceEdit];
}

export function targetOf(uri: { toString(): string }): Target {
  return { textDocument: { uri: uri.toString() } };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
