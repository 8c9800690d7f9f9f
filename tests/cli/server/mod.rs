//! `serve`, and the commands that use a server.

mod access;
mod api;
mod client;
mod detach;
mod harness;
mod restart;
mod streams;

const APPROVAL: &str = "id: approval
state: {draft: str, sent: str, copies: int}
nodes:
  write: {kind: template, template: '{draft}!', out: draft}
  approve: {kind: interrupt, prompt: 'Send {draft}?'}
  send: {kind: template, template: 'sent {draft}', out: sent}
";

/// Its route skips `b`.
const ROUTED: &str = "id: routed
state: {text: str, count: int}
nodes:
  a: {kind: template, template: '{text}a', out: text}
  b: {kind: template, template: '{text}b', out: text}
  c: {kind: template, template: '{text}c', out: text}
routes: {a: c}
";

/// Two calls to a model, of which the second gets the reply to the first.
const CHAIN: &str = "name: chain
config: {provider: openai, model: gpt-4o-mini}
steps:
  - {id: first, type: llm_call, prompt: one, output: early}
  - {id: second, type: llm_call, prompt: 'two {state.early}', output: late, depends_on: [first]}
";

const GRAPHS: &[(&str, &str)] = &[("graphs/approval.yaml", APPROVAL), ("graphs/routed.yaml", ROUTED)];
