use fastrand::Rng;
use proptest::prelude::*;

use super::{Route, diff, reroute};
use crate::machine::Controls;
use crate::preview::explore::Effort;
use crate::preview::explore::tests::{random, wide};
use crate::preview::{Simulation, simulate};
use crate::testing::{load_files, seeded, trace};

const DESK: &str = "state: {text: str, score: str, verdict: str, limit: {type: int, default: 1}}
nodes:
  sort: {kind: classify, labels: [ask, spam]}
  draft: {kind: echo}
  review: {kind: judge, input: text, rubric: Good}
routes:
  sort: {ask: draft, spam: done}
  review: [{if: score < 0.8 and limit > 0, to: draft}, {to: done}]";

const WORKFLOW: &str = "name: w
steps:
- {id: size, type: llm_call, prompt: Hi, output: size}
- {id: route, type: router, depends_on: [size], conditions: [{expression: state.size == 'big', target: long}], default: short}
- {id: long, type: llm_call, prompt: Hi, depends_on: [route]}
- {id: short, type: llm_call, prompt: Hi, depends_on: [route]}";

/// For each difference: the last shared round, and what each version does next.
fn changes(text: &str, from: &str, to: &str) -> Vec<String> {
    assert!(text.contains(from));
    let diff = diff(&load_files(text), &load_files(&text.replace(from, to)), Effort::Quick);
    let lines = diff.differences.iter().map(|it| {
        let next =
            |route: &Route| route.rounds.get(it.shared).map_or(route.status.to_string(), |it| it.join("+"));
        format!("{}: {} / {}", it.old.rounds[..it.shared].concat().join(" "), next(&it.old), next(&it.new))
    });
    lines.chain((!diff.is_complete && diff.differences.is_empty()).then(|| "undecided".into())).collect()
}

#[test]
fn a_moved_threshold_is_shown_by_a_value_between() {
    assert_eq!(changes(DESK, "0.8", "0.9"), ["sort draft review: done / draft"]);
}

#[test]
fn edits_that_route_alike_are_proved_to() {
    assert_eq!(changes(DESK, "rubric: Good", "rubric: Great"), [""; 0]);
    assert_eq!(changes(DESK, "score < 0.8 and limit > 0", "limit >= 1 and not score >= 0.8"), [""; 0]);
    assert_eq!(changes(DESK, "ask: draft, ", ""), [""; 0]);
    assert_eq!(changes(WORKFLOW, "state.size == 'big'", "\"state.size in ['big']\""), [""; 0]);
}

#[test]
fn a_new_label_and_a_new_default_are_tried() {
    let edited =
        DESK.replace("[ask, spam]", "[ask, spam, abuse]").replace("spam: done", "spam: done, abuse: done");
    assert_eq!(changes(DESK, DESK, &edited), ["sort: draft / done"]);
    assert_eq!(changes(DESK, "default: 1", "default: 0"), ["sort draft review: draft / done"]);
}

#[test]
fn a_new_question_shows_when_it_is_rejected() {
    assert_eq!(
        changes(DESK, "{kind: echo}", "{kind: interrupt, prompt: Go on}"),
        ["sort draft: review / cancelled"]
    );
}

#[test]
fn workflows_differ_by_choices_and_by_what_a_failure_skips() {
    assert_eq!(changes(WORKFLOW, "state.size ==", "state.size.lower() =="), ["size route: short / long"]);
    assert_eq!(
        changes(WORKFLOW, "name: w", "name: w\nconfig: {on_step_failure: continue}"),
        ["size: failed / route"]
    );
}

#[test]
fn one_edit_among_many_routers_is_one_difference() {
    let (old, new) = (load_files(&wide(8, "== 'a'")), load_files(&wide(8, "in 'ab'")));
    assert_eq!(diff(&old, &new, Effort::Quick).differences.len(), 1);
}

#[test]
fn an_edit_inside_a_subgraph_is_found() {
    let graph = format!(
        "state: {{text: str}}\nnodes: {{desk: {{kind: subgraph, spec: desk.yaml}}}}\n--- desk.yaml\n{DESK}"
    );
    assert_eq!(changes(&graph, "spam: done", "spam: review"), ["desk/sort: desk / desk/review"]);
}

#[test]
fn a_past_run_is_routed_again_on_its_own_results() {
    let (old, new) = (load_files(DESK), load_files(&DESK.replace("0.8", "0.9")));
    let rerouted = |score: &str| reroute(&old, &new, &trace(DESK, &format!("review: {{score: {score}}}")));
    assert_eq!(rerouted("0.85").unwrap().new.rounds[3], ["draft"]);
    assert!(rerouted("0.95").is_none());
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(20) })]

    #[test]
    fn no_run_tells_apart_what_was_proved_alike(seed: u64, edit in 0..5_usize) {
        let edits = [("> 2", "> 3"), ("'a'", "'b'"), ("n2}", "n1}"), ("<= 0.5", "< 0.5"), ("template: a", "template: b")];
        let (text, (from, to)) = (random::graph(seed), edits[edit]);
        let (old, new) = (load_files(&text), load_files(&text.replacen(from, to, 1)));
        let (diff, mut rng) = (diff(&old, &new, Effort::Quick), Rng::with_seed(seed));
        for _ in (0..20).filter(|_| diff.is_complete && diff.differences.is_empty()) {
            let controls = Controls { max_visits: 5, explain: false };
            let simulation = Simulation { controls, ..Simulation::from(&random::run(&old, &mut rng)) };
            let [before, after] = [&old, &new].map(|graph| Route::of(graph, &simulate(graph, &simulation).unwrap()));
            prop_assert_eq!(before.parts_from(&after), None, "{} in\n{}", from, text);
        }
    }
}
