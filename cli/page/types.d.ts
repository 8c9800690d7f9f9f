// The JSON of the engine's `diagram::View` and `diagram::Choices`, and the seam between page and host.

/** From 1, in characters. */
export interface Position {
  line: number;
  column: number;
}

export interface Place {
  file: string;
  start: Position;
  end: Position;
}

export interface Pick {
  node: string;
  visit: number;
  field: string | null;
  value: string;
}

export interface Choices {
  scenario: string | null;
  inputs: Record<string, string>;
  picks: Pick[];
  folded: string[];
}

export interface Picture {
  svg: string;
  vertices: { path: string; place: Place | null; has_subgraph: boolean }[];
  edges: { from: number; places: Place[]; case: [field: string, value: string] | null }[];
}

export interface Finding {
  code: string;
  severity: "error" | "warning" | "hint";
  message: string;
  place: Place;
  vertex: number | null;
}

export interface Setting {
  value: string;
  options: string[];
  is_open: boolean;
}

export interface Footprint {
  vertex: number | null;
  edges: number[];
}

export interface Rule {
  rule: string;
  ruling: "won" | "acted" | "lost" | "unmatched" | "untried";
  reason: string;
  when: string;
  then: string;
  place: Place | null;
}

export interface Step extends Footprint {
  node: string;
  depth: number;
  visit: number;
  transition: "continue" | "goto" | "retry" | "parallel" | "halt" | "interrupt" | "cancel" | "fail";
  to: string[];
  note: string | null;
  is_assumed: boolean;
  can_fail: boolean;
  dials: (Pick & Setting & { label: string })[];
  changes: { field: string; before: string | null; after: string }[];
  rules: Rule[];
  skipped: { node: string; reason: string }[];
}

export interface Run {
  status: string;
  error: string | null;
  steps: Step[];
}

export interface View {
  name: string;
  picture: Picture | null;
  notice: string | null;
  findings: Finding[];
  scenarios: string[];
  inputs: (Setting & { field: string })[];
  run: Run | null;
}

/** What the page needs from where it is shown. Each promise fails with a message for the author. */
export interface Host {
  view(choices: Choices): Promise<View>;
  save(choices: Choices, name: string): Promise<void>;
  /** Tells the host which scenario the author has picked. */
  choose?(scenario: string | null): void;
  /** Shows a place in the source, or prints it as a link if there is no editor. */
  reveal(place: Place): void;
  listen(listener: (event: HostEvent) => void): void;
}

export type HostEvent =
  | { type: "changed" }
  | { type: "chosen"; scenario: string | null }
  | { type: "cursor"; file: string; position: Position };

/** Between a webview and the VS Code extension. */
export type ToExtension =
  | { type: "view"; id: number; choices: Choices }
  | { type: "save"; id: number; choices: Choices; name: string }
  | { type: "choose"; scenario: string | null }
  | { type: "reveal"; place: Place }
  | { type: "ready" };

export type ToWebview = HostEvent | { type: "reply"; id: number; result?: unknown; error?: string };

declare global {
  /** Defined only in a webview. */
  const acquireVsCodeApi: (() => { postMessage(message: ToExtension): void }) | undefined;
}
