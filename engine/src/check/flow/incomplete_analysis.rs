use super::Survey;
use crate::diagnostic::{Code, Diagnostic};

/// Tells that the explorer gave up, so that silence is not taken for a proof.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    if survey.exploration.is_complete() {
        return Vec::new();
    }
    let first = survey.graph.nodes.first().map_or(survey.graph.name.span, |node| node.id.span);
    let message = "this graph has too many paths to explore them all, so dead rules, unreachable nodes and \
        endless loops may go unreported";
    let help = "move a part of it into a subgraph, which is explored on its own";
    vec![Diagnostic::new(Code::IncompleteAnalysis, first, message).with_help(help)]
}

#[test]
fn a_graph_with_very_many_paths_gets_no_other_finding() {
    use crate::check::{Policy, check};

    // Every flag is tested twice, so all their combinations must be remembered in between.
    let (flags, nodes) = (0..30, 0..60);
    let state: String = flags.map(|flag| format!("  f{flag}: bool\n")).collect();
    let names: String = nodes.clone().map(|node| format!("  n{node}: {{kind: echo}}\n")).collect();
    let routes: String =
        nodes.map(|node| format!("  n{node}: [{{if: f{}, to: n{}}}]\n", node % 30, node + 1)).collect();
    let text = format!(
        "state:\n{state}nodes:\n{names}  n60: {{kind: echo}}\n  lost: {{kind: echo}}\nroutes:\n{routes}  n60: done"
    );
    let findings = check(&crate::testing::load_files(&text), &Policy::default()).remove(0).diagnostics;
    let codes: Vec<_> = findings.iter().map(|it| it.code).filter(|code| *code != Code::NotPortable).collect();
    assert_eq!(codes, [Code::IncompleteAnalysis]);
}
