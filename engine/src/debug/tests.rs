use super::*;
use crate::testing::{load_files, trace};

const GRAPH: &str = "\
id: outer
state: {topic: {type: str, default: owls}, text: str, verdict: {type: str, route: true}}
nodes:
  write:
    kind: subgraph
    spec: child.yaml
  judge: {kind: judge, input: text, rubric: good}
routes:
  judge:
    fail: write
    pass: done
--- child.yaml
id: inner
state: {topic: str, text: str, own: {type: int, default: 7}}
nodes:
  draft: {kind: template, template: 'on {topic}', out: text}
  polish: {kind: template, template: '{text}!', out: text}
";
const FIXTURES: &str = "judge: [{verdict: fail}, {verdict: pass}]";

fn session(fixtures: &str) -> Session {
    Session::new(String::new(), &load_files(GRAPH), trace(GRAPH, fixtures), Vec::new())
}

fn stack(session: &Session) -> String {
    session.frames().iter().map(|frame| frame.name.as_str()).collect::<Vec<_>>().join(" < ")
}

fn shown(session: &Session, scope: &str) -> Vec<String> {
    let (_, variables) = session.scopes(session.now).into_iter().find(|(name, _)| *name == scope).unwrap();
    variables.iter().map(|it| format!("{} = {}", it.name, it.text)).collect()
}

#[test]
fn steps_go_over_into_and_out_of_subgraphs_and_back() {
    let mut session = session(FIXTURES);
    for (motion, expected) in [
        (Motion::Into, "draft (step 0) < write (step 2)"),
        (Motion::Over, "polish (step 1) < write (step 2)"),
        (Motion::Out, "judge (step 3)"),
        (Motion::Over, "r-judge-fail (after judge)"),
        (Motion::Over, "write (step 6)"),
        (Motion::Over, "judge (step 7)"),
        (Motion::Back, "write (step 6)"),
        (Motion::Out, "end: done"),
    ] {
        assert_eq!(session.go(motion, &Breakpoints::default()), Rest::Step);
        assert_eq!(stack(&session), expected);
    }
    assert_eq!(session.go(Motion::Over, &Breakpoints::default()), Rest::Finished);
}

#[test]
fn a_breakpoint_on_any_line_of_a_node_or_a_rule_holds_in_both_directions() {
    let (mut session, mut breakpoints, graph) =
        (session(FIXTURES), Breakpoints::default(), load_files(GRAPH));
    let places = breakpoints.set(&graph, &[2, 6, 11]);
    let ids: Vec<_> = places.iter().map(|place| place.map(|span| graph.source.slice(span))).collect();
    assert_eq!(ids, [None, Some("write"), Some("pass")]);
    for (motion, expected) in [
        (Motion::Start, "write (step 2)"),
        (Motion::Continue, "write (step 6)"),
        (Motion::Continue, "r-judge-pass (after judge)"),
        (Motion::Rewind, "write (step 6)"),
    ] {
        assert_eq!(
            (session.go(motion, &breakpoints), stack(&session).as_str()),
            (Rest::Breakpoint, expected)
        );
    }
}

#[test]
fn each_frame_shows_its_own_graphs_state_at_that_moment() {
    let (mut session, mut breakpoints) = (session(FIXTURES), Breakpoints::default());
    breakpoints.names = vec!["write/polish".into(), "r-judge-fail".into()];
    session.go(Motion::Start, &breakpoints);
    assert_eq!(shown(&session, "State")[..3], ["topic = 'owls'", "text = 'on owls'", "own = 7"]);
    assert_eq!(session.evaluate(Some(session.frames()[1].id), "text").unwrap().text, "''");

    session.go(Motion::Continue, &breakpoints);
    assert_eq!(shown(&session, "Facts"), ["f-1 = (node-id (id judge))", r#"f-2 = (verdict (value "fail"))"#]);
    assert_eq!(
        shown(&session, "Rules"),
        [
            "r-judge-fail = won: it is the only route that matches",
            "r-judge-pass = unmatched: `verdict` is 'fail', not 'pass'"
        ]
    );
    assert_eq!(session.evaluate(None, "visits.judge == 1 and text == 'on owls!'").unwrap().text, "True");
}

#[test]
fn a_node_is_shown_the_state_that_its_round_began_with() {
    let step = |id: &str| format!("{{id: {id}, type: llm_call, prompt: x, output: {id}}}");
    let graph = format!("{{name: w, state: {{a: old}}, steps: [{}, {}]}}", step("a"), step("b"));
    let mut session = Session::new(String::new(), &load_files(&graph), trace(&graph, "a: new"), Vec::new());
    for expected in ["a = 'old'", "a = 'new'"] {
        session.go(Motion::Over, &Breakpoints::default());
        assert_eq!(shown(&session, "State")[0], expected);
    }
}

#[test]
fn a_failed_run_rests_at_its_end_with_the_cause() {
    let mut session = session("write/polish: {$error: boom}");
    assert_eq!(session.go(Motion::Start, &Breakpoints::default()), Rest::Trouble);
    assert!(shown(&session, "Result")[1].ends_with("boom"));
    assert_eq!(session.go(Motion::Rewind, &Breakpoints::default()), Rest::Entry);
}
