// The parts of the server's JSON that the page reads.

export interface Schema {
  type?: string;
  enum?: unknown[];
  default?: unknown;
  description?: string;
  format?: string;
  readOnly?: boolean;
  writeOnly?: boolean;
  required?: string[];
  properties?: Record<string, Schema>;
}

export interface Pending {
  node: string;
  key: string;
  prompt: string;
  form: "yes_or_no" | "choice" | "schema" | "text";
  schema: Schema;
  choices?: string[];
  payload?: unknown;
}

export type Reply = "approve" | "reject" | { text: string } | { fields: Record<string, string> };

export interface Run {
  run_id: string;
  graph: string;
  started_at: string;
  usage: { tokens: number; cost_usd: number };
  error: string | null;
  pending: Pending | null;
  deadline: string | null;
}

export interface Page {
  items: (Run & { phase: string })[];
  total: number;
}

export interface Step {
  node: string;
  depth?: number;
  transition?: string;
  to?: string[];
}

export interface Transcript {
  run: Run & { status: string };
  steps: Step[];
  state: Record<string, unknown>;
}

export interface RunEvent {
  id: string;
  type: string;
  token?: string;
}
