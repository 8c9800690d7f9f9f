use crate::machine::{Ending, Transition};
use crate::preview::Trace;
use crate::testing::trace;

const GRAPH: &str = "
ir_version: 1.0.0
id: g
state_schema: {question: str, answer: str, tool_result: dict}
governance: [{id: policy}]
nodes:
  - {id: ask, kind: reason}
  - {id: add, kind: tool, config: {tool: std.calculator@1, static: {expression: 1 + 1}}}
  - {id: last, kind: echo}
";
const HALT: &str = r#"=> (assert (bosun.violation (severity "halt") (reason "no"))))"#;
const HALTS: &str = "the rule `r` of the pack `policy` halts the run: no";

fn governed(graph: &str, rules: &str, fixtures: &str) -> Trace {
    trace(
        &format!("{graph}\n--- packs/policy/manifest.yaml\nid: policy\n--- packs/policy/rules.clp\n{rules}"),
        fixtures,
    )
}

fn path(trace: &Trace) -> Vec<&str> {
    trace.steps.iter().map(|step| step.node.as_str()).collect()
}

#[test]
fn a_halt_stops_the_run_at_the_step_whose_facts_match() {
    for (condition, node) in [
        ("(state (answer secret))", "ask"),
        (r#"(answer (value "secret"))"#, "ask"),
        (r#"(stargraph.evidence (field "answer") (text ?t&:(fathom-matches ?t "^sec")))"#, "ask"),
        (r#"(stargraph.transition (to_node "add"))"#, "ask"),
        (r#"(stargraph.tool_call (name "std.calculator") (_step 1))"#, "add"),
        (r#"(stargraph-tool-call (tool_id "calculator")) (node-id (id last))"#, "last"),
        (r#"(stargraph.node_run (kind "echo")) (stargraph.spend (tokens 0))"#, "last"),
    ] {
        let trace = governed(GRAPH, &format!("(defrule r {condition} {HALT}"), "ask: {answer: secret}");
        assert_eq!(trace.ending, Ending::Failed(format!("`{node}` failed: {HALTS}")), "{condition}");
        assert_eq!(path(&trace).last(), Some(&node));
    }
}

#[test]
fn an_input_is_refused_before_any_node_sees_it() {
    let graph = GRAPH.replace("question: str", "question: {type: str, default: secret}");
    let trace = governed(&graph, &format!(r#"(defrule r (stargraph.evidence (text "secret")) {HALT}"#), "");
    assert_eq!((trace.ending, trace.steps.len()), (Ending::Failed(HALTS.into()), 0));
}

#[test]
fn a_milder_violation_is_noted_once_and_the_run_goes_on() {
    let trace = governed(GRAPH, "(defrule r => (assert (bosun.violation (severity warn) (kind odd))))", "");
    let noted: Vec<_> =
        trace.steps.iter().flat_map(|step| &step.violations).map(|it| it.to_string()).collect();
    assert_eq!(noted, ["the rule `r` of the pack `policy` objects (warn): odd"]);
    assert_eq!(trace.ending, Ending::Done);
}

#[test]
fn conclusions_stay_with_their_defaults_and_symbols_and_the_graph_routes_on_them() {
    let graph = format!(
        "{GRAPH}rules: [{{id: skip, when: '(node-id (id ask)) (seen)', then: [{{kind: goto, target: last}}]}}]"
    );
    let rules = format!(
        "(deftemplate seen (slot node) (slot tier (default prod)))
         (deffacts start (watched (node ask)))
         (defrule note (node-id (id ?n)) (watched (node ?n)) => (assert (seen (node ?n))))
         (defrule r (node-id (id last)) (seen (tier ?t&:(eq ?t prod))) {HALT}"
    );
    let trace = governed(&graph, &rules, "");
    assert_eq!(path(&trace), ["ask", "last"]);
    assert_eq!(trace.steps[0].asserted[1].to_string(), "(seen (node ask) (tier prod))");
    assert!(trace.steps[1].violations[0].halts());
}

#[test]
fn absence_is_judged_after_the_other_rules_and_between_firings() {
    let rules = format!(
        "(deffacts start (item (n 1)) (item (n 2)))
         (defrule r (not (item (n 3))) {HALT}
         (defrule pick (item (n ?n)) (not (picked)) => (assert (picked (n ?n))))
         (defrule grow (item (n 2)) => (assert (item (n 3))))"
    );
    let trace = governed(GRAPH, &rules, "");
    let asserted: Vec<_> = trace.steps[0].asserted[2..].iter().map(ToString::to_string).collect();
    assert_eq!(asserted, ["(item (n 3))", "(picked (n 1))"]);
}

#[test]
fn audit_facts_go_to_their_step_and_no_further() {
    let rules = "(defrule r (stargraph.node_run (node_id ?n)) => (assert (bosun.audit (detail ?n))))";
    let last = governed(GRAPH, rules, "").steps.pop().unwrap();
    assert_eq!(
        last.audit.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [r#"(bosun.audit (detail "last"))"#]
    );
    assert_eq!(last.asserted, []);
}

#[test]
fn a_pack_has_a_failed_node_tried_again_until_it_gives_up() {
    let rules = format!(
        "(defrule again (stargraph.error (recoverable TRUE) (attempt 1|2)) => (assert (action.retry)))
         (defrule r (stargraph.error (attempt 3)) {HALT}"
    );
    let trace = governed(GRAPH, &rules, "ask: [{$error: busy}, {answer: fine}]");
    assert_eq!(path(&trace), ["ask", "ask", "add", "last"]);
    assert_eq!(
        (trace.steps[0].transition, trace.steps[0].rule.as_deref()),
        (Transition::Retry, Some("policy/again"))
    );
    let trace = governed(GRAPH, &rules, "ask: {$error: busy}");
    assert_eq!(
        (trace.steps.len(), trace.ending),
        (3, Ending::Failed(format!("`ask` failed: busy; {HALTS}")))
    );
    assert_eq!(path(&governed(GRAPH, &rules, "add: {$error: pure}")), ["ask", "add"]);
}

#[test]
fn a_subgraph_hides_no_tool_call() {
    let child = GRAPH.replace("governance: [{id: policy}]", "");
    let head = GRAPH.split("nodes:").next().unwrap();
    let graph =
        format!("{head}nodes: [{{id: sub, kind: subgraph, spec: child.yaml}}]\n--- child.yaml{child}");
    let trace = governed(&graph, &format!("(defrule r (stargraph.tool_call) {HALT}"), "");
    assert_eq!(trace.ending, Ending::Failed(format!("`sub` failed: {HALTS}")));
}

#[test]
fn a_halt_deep_inside_subgraphs_ends_a_run_that_would_outlive_a_failure() {
    let graph = format!(
        "name: outer
config: {{on_step_failure: continue}}
steps:
  - {{id: sub, type: subworkflow, workflow_path: middle.yaml}}
  - {{id: after, type: llm_call, prompt: Hi, depends_on: [sub]}}
--- middle.yaml
{{id: middle, nodes: {{inner: {{kind: subgraph, spec: child.yaml}}}}}}
--- child.yaml{GRAPH}"
    );
    let trace = governed(&graph, &format!("(defrule r {HALT}"), "");
    assert_eq!(path(&trace), ["sub/inner/ask", "sub/inner", "sub"]);
}

#[test]
fn a_rule_that_cannot_be_evaluated_or_never_settles_fails_the_run() {
    for (rules, why) in [
        ("(defrule r (state (question ?q&:(> ?q 1))) =>)", "'' is not a number"),
        (
            r#"(deffacts f (s (v "x"))) (defrule r (s (v ?v)) => (assert (s (v (str-cat ?v ?v)))))"#,
            "never come to an end",
        ),
    ] {
        let error = governed(GRAPH, rules, "").ending.error().unwrap().to_owned();
        assert!(error.contains("the rule `r` of the pack `policy`") && error.ends_with(why), "{error}");
    }
}

#[test]
fn a_long_chain_of_conclusions_settles() {
    let link = |at: usize| format!("(defrule r{at} (f{}) => (assert (f{at})))", at + 1);
    let rules = format!(
        "(deffacts start (f2000)) {} (defrule r (f0) {HALT}",
        (0..2000).map(link).collect::<String>()
    );
    assert_eq!(governed(GRAPH, &rules, "").ending, Ending::Failed(format!("`ask` failed: {HALTS}")));
}
