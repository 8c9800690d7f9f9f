use super::Subject;
use crate::diagnostic::{Code, Diagnostic, Name};

/// Finds a node or a rule whose id an earlier one has.
pub(super) fn lint(Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let mut report = |noun: &str, id: &Name, first: &Name| {
        let problem = Diagnostic::new(Code::DuplicateId, id.span, format!("another {noun} is named `{id}`"));
        out.extend(
            (!id.is_empty())
                .then(|| problem.with_related(first.span, "the first one").with_help("rename one of them")),
        );
    };
    for (at, node) in graph.nodes.iter().enumerate() {
        if let Some(first) = graph.node_id(&node.id).filter(|first| *first != at) {
            report("node", &node.id, &graph.nodes[first].id);
        }
    }
    for (at, rule) in graph.rules.iter().enumerate().filter(|(_, rule)| !rule.is_generated) {
        if let Some(first) = graph.rule_id(&rule.id).filter(|first| *first != at) {
            report("rule", &rule.id, &graph.rules[first].id);
        }
    }
}

#[test]
fn marks_the_second() {
    crate::check::testing::check(
        "
name: w
steps:
  - {id: a, type: llm_call, prompt: one}
  - {id: a, type: llm_call, prompt: two}
#        ^ duplicate-id: another node is named `a`
",
    );
}
