use crate::check::{Policy, Target, check_text};
use crate::diagnostic::Code;
use crate::testing::load_files;

/// Each finding as `MARKED TEXT: MESSAGE`.
fn causes(text: &str, target: Option<Target>) -> Vec<String> {
    let reports = check_text(&load_files(text), &Policy { target, ..Policy::default() });
    let all = reports.iter().flat_map(|report| report.diagnostics.iter().map(move |it| (report, it)));
    all.map(|(report, it)| {
        assert_eq!((it.code, it.is_error()), (Code::NotPortable, target.is_some()), "{}", it.message);
        format!("{}: {}", report.source.slice(it.span), it.message)
    })
    .collect()
}

#[test]
fn in_the_authoring_format() {
    let text = "
state: {blob: bytes, test: {route: true}, verdict: str}
nodes:
  a: {kind: echo}
  b: {kind: echo}
  c: {kind: interrupt, prompt: Which?, choices: ['yes', Later]}
routes:
  a: [{if: test == 'x', to: done}]
  c: {yes: done, Later: a}
";
    insta::assert_snapshot!(causes(text, None).join("\n"), @r"
    blob: Stargraph has no `bytes` in the authoring format
    test: Stargraph cannot mirror a field under a CLIPS keyword or a name with a dot
    echo: Stargraph fails at `echo`, `passthrough` and `halt` nodes unless the state has `message`
    Which?: Stargraph cannot read a bare `?` inside brackets
    choices: Stargraph refuses `choices`, `schema` and `out` on an interrupt
    test == 'x': Stargraph has no routes with `if`
    c: Stargraph shows rules only the fields that are mirrored
    yes: Stargraph reads this as a number or a flag, where it needs text
    Later: Stargraph makes an id of this verdict, and refuses it
    ");
}

#[test]
fn in_the_ir() {
    let text = r#"
ir_version: 1.0.0
id: g
state_schema: {result: dict, text: str, summary: str}
nodes:
  - {id: a, kind: tool, config: {tool: std.shell, static: {command: date}, out: result}}
  - {id: b, kind: summarize}
  - {id: c, kind: subgraph, spec: child.yaml}
parallel: [{targets: [b, c]}]
rules: [{id: r, when: '(state (text ""))', then: [{kind: retry, target: a}]}]
--- child.yaml
nodes: {a: {kind: summarize}}
"#;
    insta::assert_snapshot!(causes(text, Some(Target::Stargraph)).join("\n"), @r"
    dict: Stargraph takes only `str`, `int`, `bool` and `bytes` in `state_schema`
    std.shell: Stargraph needs a tool's version in the IR
    std.shell: Stargraph never lets `run` or `serve` start a program
    child.yaml: Stargraph takes only IR files as subgraphs
    b: Stargraph keeps only what a block's last branch writes
    r: Stargraph drops a rule that does anything but `goto` and `halt`
    state: Stargraph has no fact `state`
    ");
}

#[test]
fn in_agentloom() {
    let text = "
name: w
config: {timeout: PT5M, max_retries: 0, sandbox: {allowed_paths: [out]}}
steps:
  - {id: gate, type: approval_gate, timeout_seconds: 60}
  - id: inner
    type: subworkflow
    depends_on: [gate]
    workflow_inline: {name: i, state: {n: 1}, steps: [{id: a, type: llm_call, prompt: '{n}'}]}
";
    insta::assert_snapshot!(causes(text, None).join("\n"), @r"
    timeout: AgentLoom ignores a workflow's `timeout`
    PT5M: AgentLoom takes a time only in seconds
    0: AgentLoom ignores a workflow's `max_retries`
    sandbox: AgentLoom ignores a sandbox that is not enabled
    approval_gate: AgentLoom runs the steps behind a gate even after a rejection
    timeout_seconds: AgentLoom never times a gate out
    n: AgentLoom ignores a subworkflow's own `state`
    ");
}

#[test]
fn a_target_reads_only_its_own_formats() {
    let text = "name: w\nsteps: [{id: a, type: llm_call, prompt: p}]";
    assert_eq!(causes(text, Some(Target::AgentLoom)), [""; 0]);
    assert_eq!(causes(text, Some(Target::Stargraph)), ["w: Stargraph does not read this format"]);
}
