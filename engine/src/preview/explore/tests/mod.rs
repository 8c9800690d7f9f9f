mod properties;
pub(crate) mod random;

use super::{Effort, Proof, explore};
use crate::diagnostic::Name;
use crate::preview::scenario::Claim;
use crate::testing::load_files;
use crate::value::Value;

const DESK: &str = "state: {text: str, score: str, verdict: str, vip: bool}
nodes:
  sort: {kind: classify, labels: [refund, question, spam]}
  approve: {kind: interrupt, prompt: Pay it}
  pay: {kind: echo}
  draft: {kind: echo}
  review: {kind: judge, input: text, rubric: Good}
routes:
  sort: [{if: verdict == 'refund' and vip, to: pay}, {if: verdict == 'refund', to: approve}, {if: verdict == 'spam', to: done}, {to: draft}]
  pay: done
  review: [{if: score < 0.8 and visits.draft < 3, to: draft}, {to: done}]";

fn name(path: &str) -> Name {
    Name::new(path, Default::default())
}

fn visit(node: &str, before: Option<&str>) -> Claim {
    Claim::Visit { node: name(node), before: before.map(name) }
}

fn never_both(first: &str, second: &str) -> Claim {
    Claim::NeverBoth(name(first), name(second))
}

/// `holds`, `undecided`, or the path and the witness of a run that breaks the claim.
fn proof(text: &str, claim: Claim) -> String {
    match explore(&load_files(text), Effort::Quick).prove(&claim) {
        Proof::Holds => "holds".into(),
        Proof::Undecided => "undecided".into(),
        Proof::Refuted(it) => format!("{} {}", it.trace.path(), serde_json::to_string(&it.witness).unwrap()),
    }
}

/// Whether a run can take the last of these routes, which are tried in order.
fn is_taken(state: &str, tests: &[&str]) -> bool {
    let routes: Vec<_> = tests.iter().map(|test| format!("{{if: \"{test}\", to: done}}")).collect();
    let graph = load_files(&format!(
        "state: {state}\nnodes: {{a: {{kind: echo}}}}\nroutes: {{a: [{}]}}",
        routes.join(", ")
    ));
    assert_eq!(graph.problems, []);
    explore(&graph, Effort::Quick).can_fire(tests.len() - 1)
}

#[test]
fn numbers_are_tried_on_and_between_their_boundaries() {
    assert!(is_taken("{x: float}", &["x <= 1", "x >= 2", "x > 0"]));
    assert!(!is_taken("{x: int}", &["x <= 1", "x >= 2", "x > 0"]));
    assert!(!is_taken("{x: float}", &["x > 0.5", "x > 0.8"]));
    assert!(is_taken("{t: str}", &["len(t) < 300", "len(t) == 400"]));
}

#[test]
fn text_is_put_together_from_what_it_must_hold() {
    assert!(is_taken("{t: str}", &["'a b' in t", "t == 'a'", "'a' in t and 'b' in t and t.endswith('c')"]));
    assert!(!is_taken("{t: str}", &["'approve' in t.lower()", "'disapprove' in t.lower()"]));
    assert!(is_taken("{t: str}", &["t == 'yes'", "t.lower() == 'yes'"]));
    assert!(!is_taken("{t: list}", &["'a' in t", "'b' in t and 'a' in t"]));
}

#[test]
fn what_cannot_be_decided_counts_as_possible() {
    assert!(is_taken("{x: int, y: int}", &["x - y == 1234"]));
    assert!(is_taken("{t: str}", &["t.count('q') == 17"]));
    assert!(is_taken("{d: dict}", &["d.get('k') == 1", "len(d) == 7"]));
}

#[test]
fn claims_are_proved_or_refuted() {
    assert_eq!(proof(DESK, never_both("pay", "draft")), "holds");
    assert_eq!(proof(DESK, visit("sort", None)), "holds");
    assert_eq!(
        proof(DESK, visit("approve", Some("pay"))),
        r#"sort → pay {"inputs":{"vip":true},"fixtures":{"sort":{"verdict":"refund"}}}"#
    );
}

#[test]
fn a_claim_that_rests_on_a_guess_is_undecided() {
    let graph = "state: {t: str}\nnodes: {a: {kind: echo}, b: {kind: echo}, c: {kind: echo}}
routes: {a: [{if: t.count('q') == 17, to: c}]}";
    assert_eq!(proof(graph, visit("b", Some("c"))), "undecided");
}

#[test]
fn claims_reach_into_subgraphs() {
    let graph = format!(
        "state: {{text: str}}\nnodes: {{desk: {{kind: subgraph, spec: desk.yaml}}}}\n--- desk.yaml\n{DESK}"
    );
    assert_eq!(proof(&graph, never_both("desk/pay", "desk/draft")), "holds");
    assert_eq!(proof(&graph, visit("desk/sort", None)), "holds");
    assert!(proof(&graph, visit("desk/review", None)).starts_with("desk/sort → "));
}

#[test]
fn a_step_of_the_same_layer_does_not_come_before() {
    let steps = "name: w\nsteps:\n- {id: gate, type: approval_gate}\n- {id: send, type: llm_call, prompt: Hi";
    assert!(proof(&format!("{steps}}}"), visit("gate", Some("send"))).starts_with("gate → send"));
    assert_eq!(proof(&format!("{steps}, depends_on: [gate]}}"), visit("gate", Some("send"))), "holds");
}

#[test]
fn a_few_runs_fire_every_rule() {
    let paths: Vec<_> =
        explore(&load_files(DESK), Effort::Quick).cover().iter().map(|it| it.trace.path()).collect();
    assert_eq!(
        paths,
        ["sort → pay", "sort → approve → pay", "sort → draft → review → draft → review", "sort"]
    );
}

#[test]
fn the_results_of_a_node_are_fixtures() {
    let graph = load_files(DESK);
    let results = |node| Value::from(explore(&graph, Effort::Quick).results(node)).to_json();
    assert_eq!(results(0), r#"[{"verdict":"refund"},{"verdict":"question"},{"verdict":"spam"}]"#);
    assert!(results(4).contains(r#"{"score":"1.0"}"#), "{}", results(4));
}

/// Routers side by side, each with two arms, and one step that joins them all.
pub(crate) fn wide(routers: usize, last_test: &str) -> String {
    let stage = |n: usize| {
        let test = if n + 1 == routers { last_test } else { "== 'a'" };
        format!(
            "- {{id: ask{n}, type: llm_call, prompt: Hi, output: v{n}}}
- {{id: route{n}, type: router, depends_on: [ask{n}], conditions: [{{expression: state.v{n} {test}, target: a{n}}}], default: b{n}}}
- {{id: a{n}, type: llm_call, prompt: Hi, depends_on: [route{n}]}}
- {{id: b{n}, type: llm_call, prompt: Hi, depends_on: [route{n}]}}\n"
        )
    };
    let arms: Vec<_> = (0..routers).map(|n| format!("a{n}, b{n}")).collect();
    let stages: String = (0..routers).map(stage).collect();
    format!(
        "name: w\nsteps:\n{stages}- {{id: join, type: llm_call, prompt: Hi, depends_on: [{}]}}",
        arms.join(", ")
    )
}

#[test]
fn routers_side_by_side_do_not_multiply() {
    let graph = load_files(&wide(100, "is None"));
    let exploration = explore(&graph, Effort::Quick);
    assert!(exploration.is_complete() && exploration.paths().moves.len() < 20);
    let lost: Vec<_> =
        graph.node_names().filter(|it| !exploration.can_run(graph.node_id(it).unwrap())).collect();
    assert_eq!(lost, ["a99"]);
    assert_eq!(exploration.cover().len(), 2);
    assert!(matches!(exploration.prove(&never_both("a5", "b5")), Proof::Holds));
    assert!(matches!(exploration.prove(&never_both("a5", "b6")), Proof::Refuted(_)));
}

#[test]
fn what_no_later_condition_reads_is_forgotten() {
    let state: String = (0..200).map(|n| format!("  f{n}: bool\n")).collect();
    let nodes: String = (0..=200).map(|n| format!("  n{n}: {{kind: echo}}\n")).collect();
    let routes: String = (0..200).map(|n| format!("  n{n}: [{{if: f{n}, to: n{}}}]\n", n + 1)).collect();
    let graph = load_files(&format!("state:\n{state}nodes:\n{nodes}routes:\n{routes}"));
    assert_eq!(explore(&graph, Effort::Quick).paths().states(), 201);
}

#[test]
fn a_subgraph_that_is_used_twice_at_each_level_is_looked_into_once() {
    let level = |next: usize| {
        let node = format!("{{kind: subgraph, spec: {next}.yaml}}");
        format!(
            "state: {{text: str, verdict: str}}\nnodes: {{a: {node}, b: {node}}}\nroutes: {{a: {{x: done}}}}\n--- {next}.yaml\n"
        )
    };
    let levels: String = (0..30).map(level).collect();
    let graph = load_files(&format!("{levels}nodes: {{sort: {{kind: classify, labels: [x, y]}}}}"));
    assert_eq!(explore(&graph, Effort::Quick).results(0).len(), 2);
}

#[test]
fn prompts_that_need_real_inputs_do_not_stop_an_example() {
    let step = |n: usize| {
        format!(
            "- {{id: s{n}, type: llm_call, depends_on: [s{}], prompt: '{{state.rows[0].name}}'}}\n",
            n - 1
        )
    };
    let steps: String = (1..20).map(step).collect();
    let graph = load_files(&format!(
        "name: w\nstate: {{rows: []}}\nsteps:\n- {{id: s0, type: approval_gate}}\n{steps}"
    ));
    let example = explore(&graph, Effort::Quick).example_of_node(19).unwrap();
    assert_eq!((example.trace.steps.len(), example.trace.ending.error()), (20, None));
}
