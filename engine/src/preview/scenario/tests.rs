use insta::assert_snapshot;

use super::*;
use crate::diagnostic::{Witness, apply};
use crate::testing::{load_files, trace};

const DESK: &str = "
state: {ticket: str, summary: str, tries: int, verdict: {type: str, route: true}}
nodes:
  triage: {kind: classify, input: ticket, labels: [question, spam]}
  brief: {kind: summarize, input: ticket}
  approve: {kind: interrupt, prompt: Send it?}
  send: {kind: echo}
routes: {triage: {question: brief, spam: done}}
";

const ASKING_RULE: &str = "
ir_version: 1.0.0
id: g
state_schema: {verdict: str}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}]
rules: [{id: r, when: {node: a}, then: [{kind: interrupt, prompt: Which, choices: [left, right]}]}]
";

fn suite(graph: &Graph, text: &str) -> Suite {
    Suite::read(graph, Source::new("/graph.test.yaml", text), &syntax::parse(text))
}

/// Why the scenario with these keys fails.
fn mismatches(graph: &str, keys: &str) -> String {
    let graph = load_files(graph);
    let suite = suite(&graph, &format!("scenarios: [{{name: it, {keys}}}]"));
    assert_eq!(suite.problems, []);
    let trial = suite.scenarios[0].run(&graph).unwrap();
    let lines = trial.mismatches.into_iter().flat_map(|it| [vec![it.message], it.reasons].concat());
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn names_are_held_against_the_graph() {
    let text = "
scenarios:
  - name: a
    inputs: {tikcet: x, tries: few}
    fixtures: {triage: {verdict: spma, confidence: 80}, breif: {}, brief: {tries: many}}
    expect: {path: [triage, sned], state: {sumary.x: 1}}
  - name: a
always: [{visit: aprove, before: send}, {never_both: [send]}]
";
    let mut problems = suite(&load_files(DESK), text).problems;
    problems.sort_by_key(|problem| problem.span);
    let lines: Vec<_> =
        problems.iter().map(|it| format!("{}: {}", &text[it.span.range()], it.sentence())).collect();
    assert_snapshot!(lines.join("\n"), @r"
    tikcet: the state has no field `tikcet`; did you mean `ticket`?
    few: the input `tries` must be int, not 'few'
    spma: `triage` never gives the verdict `spma`; did you mean `spam`?
    80: `triage` never gives the confidence `80`; give a number from 0 to 1
    breif: there is no node `breif`; did you mean `brief`?
    many: `tries` must be int, not 'many'
    sned: there is no node `sned`; did you mean `send`?
    sumary: the state has no field `sumary`; did you mean `summary`?
    a: another scenario is named `a`; rename one of them
    aprove: there is no node `aprove`; did you mean `approve`?
    {never_both: [send]}: this is not a property; write `{visit: A}`, `{visit: A, before: B}` or `{never_both: [A, B]}`
    ");
}

#[test]
fn a_slip_in_an_open_state_is_a_warning() {
    let graph = load_files("name: w\nsteps: [{id: a, type: llm_call, prompt: '{state.topic}'}]");
    let problems = suite(&graph, "scenarios: [{name: a, inputs: {topic: 1, topci: 2, extra: 3}}]").problems;
    let found: Vec<_> = problems.iter().map(|it| (it.is_error(), it.sentence())).collect();
    assert_eq!(found, [(false, "no step uses the field `topci`; did you mean `topic`?".to_owned())]);
}

#[test]
fn a_wrong_path_shows_the_first_step_that_differs_and_why() {
    let why = mismatches(DESK, "expect: {path: [triage, send], state: {tries: 1}}");
    let lines: Vec<_> = why.lines().collect();
    assert_eq!(lines[0], "step 1 is `brief`, not `send`");
    assert_eq!(lines[1], "step 0, `triage`, writes verdict = 'question' (assumed: it has no fixture)");
    assert!(
        lines[2].starts_with("`r-triage-question` wins") && lines[3].starts_with("`r-triage-spam` does not")
    );
    assert_eq!(lines.len(), 4);
}

#[test]
fn each_expectation_can_pass_and_fail() {
    for (keys, failure) in [
        ("fixtures: {triage: {verdict: spam}}, expect: {status: done, path: [triage]}", ""),
        ("inputs: {ticket: 010}, expect: {state: {ticket: 010, tries: 0}, visits: [send]}", ""),
        ("fixtures: {approve: rejected}, expect: {status: cancelled, avoids: [send]}", ""),
        ("fixtures: {brief: {$error: down}}, expect: {error: down}", ""),
        ("fixtures: {approve: {$timeout: true}}", "the run fails"),
        ("expect: {status: failed}", "the run ends as done, not as failed"),
        ("expect: {error: down}", "the run ends as done, with no error that holds `down`"),
        ("expect: {path: [triage]}", "the run goes on: step 1 is `brief`"),
        (
            "fixtures: {triage: {verdict: spam}}, expect: {path: [triage, brief]}",
            "the run ends before `brief`",
        ),
        ("fixtures: {approve: no}, expect: {visits: [send]}", "`send` does not run"),
        ("expect: {avoids: [send]}", "`send` runs, as step 3"),
        ("expect: {state: {verdict: spam}}", "`verdict` is 'question', not 'spam'"),
    ] {
        assert_eq!(mismatches(DESK, keys).lines().next().unwrap_or_default(), failure, "{keys}");
    }
}

#[test]
fn a_rules_question_takes_a_fixture() {
    assert_eq!(mismatches(ASKING_RULE, "fixtures: {'a?': right}, expect: {state: {verdict: right}}"), "");
    assert_eq!(mismatches(ASKING_RULE, "fixtures: {'a?': rejected}, expect: {status: cancelled}"), "");
}

#[test]
fn a_trace_becomes_a_scenario_that_repeats_it() {
    let steps =
        "name: w\nsteps: [{id: a, type: llm_call, prompt: p}, {id: g, type: approval_gate, depends_on: [a]}]";
    for (text, fixtures) in [
        (DESK, "{brief: {summary: 'yes'}, approve: rejected}"),
        (DESK, "{brief: {$error: down}}"),
        (ASKING_RULE, "{'a?': right}"),
        (steps, "{a: 7, g: rejected}"),
    ] {
        let (graph, trace) = (load_files(text), trace(text, fixtures));
        let file = append("", &[Draft::from_trace(&graph, "again", &trace)]).unwrap().text;
        let again = suite(&graph, &file).scenarios[0].run(&graph).unwrap();
        assert!(again.mismatches.is_empty(), "{file}");
        assert_eq!(again.trace.state, trace.state, "{file}");
    }
}

#[test]
fn appending_keeps_every_other_byte() {
    let draft = Draft { name: "a".into(), witness: Witness::default(), expect: Map::default() };
    for (before, after) in [
        ("", "scenarios:\n  - name: a\n"),
        ("# mine", "# mine\nscenarios:\n  - name: a\n"),
        ("always: []\n", "always: []\nscenarios:\n  - name: a\n"),
        ("scenarios:\nalways: []", "scenarios:\n  - name: a\nalways: []"),
        ("scenarios: [] # none\n", "scenarios: # none\n  - name: a\n"),
        ("scenarios: [{name: b},]", "scenarios: [{name: b}, {name: a},]"),
        ("{always: []}", "{scenarios: [{name: a}], always: []}"),
        (
            "scenarios:\r\n- name: a\r\n\r\n# c\r\nalways:",
            "scenarios:\r\n- name: a\r\n- name: a (2)\r\n\r\n# c\r\nalways:",
        ),
    ] {
        assert_eq!(apply(before, &[append(before, std::slice::from_ref(&draft)).unwrap()]), after);
    }
    assert!(append("scenarios: {a: 1}", &[draft]).is_err());
}
