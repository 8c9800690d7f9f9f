use proptest::collection::vec;
use proptest::prelude::*;

use super::layout::{Layout, Rect};
use super::{Diagram, Format, Trail, draw};
use crate::testing::{load_files, seeded, trace};

const REVIEW: &str = "
state: {draft: str, verdict: str}
nodes:
  triage: {kind: classify, input: draft, labels: [ok, spam, unsure]}
  write: {kind: reason, input: draft}
  judge: {kind: judge, input: draft, rubric: good}
routes:
  triage: {ok: write, spam: done}
  judge: {pass: done, fail: write}
";

const PARALLEL: &str = "
ir_version: 1.0.0
id: fan
nodes: [{id: plan, kind: echo}, {id: a, kind: echo}, {id: b, kind: echo}, {id: merge, kind: echo}]
rules:
  - id: out
    when: (node-id (id plan))
    then: [{kind: parallel, targets: [a, b], join: merge}]
  - id: stop
    when: (score (value ?s&:(> (float ?s) 0.8)))
    then: [{kind: goto, target: mrege}]
";

const WORKFLOW: &str = "
name: support
steps:
  - {id: ask, type: llm_call, prompt: hi, output: topic}
  - id: route
    type: router
    depends_on: [ask]
    conditions: [{expression: state.topic.strip().lower() == 'bill', target: bill}]
    default: other
  - {id: bill, type: llm_call, prompt: a, depends_on: [route]}
  - {id: other, type: subworkflow, workflow_path: child.yaml, depends_on: [route]}
  - {id: reply, type: llm_call, prompt: a, depends_on: [bill, other]}
--- child.yaml
name: child
steps: [{id: think, type: llm_call, prompt: a}]
";

fn picture(text: &str, format: Format) -> String {
    Diagram::new(&load_files(text), |_| false).draw(format, &Trail::default()).unwrap()
}

fn path(text: &str, fixtures: &str, format: Format) -> String {
    let graph = load_files(text);
    let diagram = Diagram::new(&graph, |_| false);
    diagram.draw(format, &diagram.follow(&trace(text, fixtures).steps)).unwrap()
}

#[test]
fn only_a_verdict_without_a_route_falls_through() {
    insta::assert_snapshot!(picture(REVIEW, Format::Text));
}

#[test]
fn a_run_marks_the_edges_that_it_took() {
    insta::assert_snapshot!(path(REVIEW, "judge: [{verdict: fail}, {verdict: pass}]", Format::Text));
}

#[test]
fn branches_rules_for_any_node_and_missing_targets_are_drawn() {
    insta::assert_snapshot!(path(PARALLEL, "", Format::Text));
}

#[test]
fn a_subgraph_is_drawn_inside_its_node() {
    let pictures = [Format::Text, Format::Mermaid, Format::Dot].map(|format| path(WORKFLOW, "", format));
    insta::assert_snapshot!(pictures.join("\n"));
}

#[test]
fn edges_that_need_not_cross_do_not() {
    let step =
        |id: &str, after: &str| format!("{{id: {id}, type: llm_call, prompt: x, depends_on: [{after}]}}");
    let steps = [step("a", ""), step("b", ""), step("c", "a, b"), step("d", "a"), step("e", "c")];
    insta::assert_snapshot!(picture(&format!("{{name: x, steps: [{}]}}", steps.join(", ")), Format::Text));
}

#[test]
fn a_chain_of_branches_is_no_wider_than_one() {
    let width = |count: usize| {
        let (mut nodes, mut routes) = (String::new(), String::new());
        for (n, next) in (10..10 + count).map(|n| (n, n + 1)) {
            nodes += &format!("q{n}: {{kind: judge}}, a{n}: {{kind: echo}}, b{n}: {{kind: echo}}, ");
            let other = if n % 3 == 0 { "done".to_owned() } else { format!("q{next}") };
            routes += &format!("q{n}: {{pass: a{n}, fail: b{n}}}, a{n}: q{next}, b{n}: {other}, ");
        }
        let graph = load_files(&format!("nodes: {{{nodes}}}\nroutes: {{{routes}}}"));
        Layout::new(&Diagram::new(&graph, |_| false), &draw::ALL_METRICS[1]).unwrap().size.width
    };
    assert_eq!(width(30), width(1));
}

#[test]
fn text_from_the_file_stays_text() {
    let graph = r#"{nodes: {"<b>\"&\e[0m\n]": {kind: echo}, end: {kind: echo}}}"#;
    let svg = picture(graph, Format::Svg);
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert!(document.descendants().any(|node| node.text() == Some("<b>\"& [0m ]")));
    assert!(picture(graph, Format::Mermaid).contains(r##"N1["#60;b#62;#34;#38; [0m ]<br/>"##));
    assert!(picture(graph, Format::Mermaid).contains(r#"N2["end"#));
    assert!(picture(graph, Format::Dot).contains(r#"label="<b>\"&amp; [0m ]\necho""#));
    assert!(!picture(graph, Format::Text).contains('\x1b'));
}

#[test]
fn subgraphs_that_multiply_stay_folded() {
    let level = |n: usize| format!("{{kind: subgraph, spec: {n}.yaml}}");
    let file = |n: usize| format!("nodes: {{a: {0}, b: {0}, c: {0}}}\n--- {n}.yaml\n", level(n));
    let graph = load_files(&((0..25).map(file).collect::<String>() + "nodes: {a: {kind: echo}}"));
    assert!(Diagram::new(&graph, |_| false).vertices.len() < 2 * crate::limits::UNFOLDED_NODES);
}

fn run_together(a: Rect, b: Rect) -> bool {
    let thicken = |line: Rect| Rect { width: line.width.max(1), height: line.height.max(1), ..line };
    (a.width + b.width == 0 || a.height + b.height == 0) && thicken(a).overlaps(thicken(b))
}

/// Each node has these targets, of which 12 is the end, and is a subgraph if its flag is set.
fn tangle(nodes: &[(Vec<usize>, bool)]) -> String {
    let (mut declared, mut routes) = (String::new(), String::new());
    for (node, (targets, is_subgraph)) in nodes.iter().enumerate() {
        let kind = if *is_subgraph { "subgraph, spec: child.yaml" } else { "judge" };
        let arms =
            ["pass", "fail", "長い言葉"].iter().zip(targets).map(|(arm, to)| format!("{arm}: n{to}, "));
        declared += &format!("  n{node}: {{kind: {kind}}}\n");
        routes += &format!("  n{node}: {{{}}}\n", arms.collect::<String>().replace("n12", "done"));
    }
    format!("nodes:\n{declared}routes:\n{routes}--- child.yaml\n{REVIEW}")
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn nothing_hides_anything(nodes in vec((vec(0..13usize, 0..4), prop::bool::weighted(0.15)), 1..12)) {
        let graph = load_files(&tangle(&nodes));
        let diagram = Diagram::new(&graph, |_| false);
        diagram.draw(Format::Text, &Trail::default()).unwrap();
        for metrics in draw::ALL_METRICS {
            let (layout, top) = (Layout::new(&diagram, &metrics).unwrap(), &diagram.levels[0]);
            let routes = &layout.edges[top.edges.clone()];
            let lines = routes.iter().enumerate().flat_map(|(edge, it)| it.lines().map(move |it| (edge, it)));
            let lines: Vec<_> = lines.collect();
            let labels = routes.iter().map(|route| route.label);
            let boxes: Vec<_> = labels.chain(layout.vertices[top.vertices.clone()].iter().copied()).collect();
            for (at, rect) in boxes.iter().enumerate().filter(|(_, rect)| rect.width > 0) {
                prop_assert!(!boxes[..at].iter().any(|other| other.width > 0 && rect.overlaps(*other)));
                prop_assert!(!lines.iter().any(|(edge, line)| *edge != at && line.overlaps(*rect)));
            }
            for ((a, first), (b, second)) in lines.iter().flat_map(|a| lines.iter().map(move |b| (a, b))) {
                let (a, b) = (&diagram.edges[*a], &diagram.edges[*b]);
                prop_assert!(first.width == 0 || first.height == 0);
                prop_assert!(a.from == b.from || a.to == b.to || !run_together(*first, *second));
            }
        }
    }
}
