use super::{MOST, Survey};
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::graph::{Dialect, Graph, NodeId};
use crate::syntax::{self, add_entries, add_items, inline_yaml};

/// Finds a `halt` node after which the run goes on.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let finding = |node: NodeId| {
        let (id, _) = survey.certain_visits(node).find(|(id, visit)| survey.falls_on(*id, visit))?;
        let (graph, name) = (survey.graph, survey.name(node));
        let message = format!(
            "a `halt` node stops nothing: after `{name}` the run goes on to `{}`",
            survey.name(node + 1)
        );
        let help = match graph.dialect {
            Dialect::Authoring => format!("add the route `{name}: done`"),
            _ => format!("add a rule that halts when `{name}` has run"),
        };
        let finding =
            Diagnostic::new(Code::HaltContinues, graph.nodes[node].kind_name.span, message).with_help(help);
        survey.through(id, node + 1, Diagnostic { fix: fix(graph, node), ..finding })
    };
    suspects(survey.graph).filter_map(finding).take(MOST).collect()
}

/// The `halt` nodes that have a node after them.
pub(super) fn suspects(graph: &Graph) -> impl Iterator<Item = NodeId> {
    (0..graph.nodes.len().saturating_sub(1)).filter(|node| graph.nodes[*node].kind.name == "halt")
}

/// Only where the node has no rules of its own, which a halt would override.
fn fix(graph: &Graph, node: NodeId) -> Option<Fix> {
    graph.rules_at(node).next().is_none().then_some(())?;
    let (root, name) = (syntax::parse(&graph.source.text).root, &graph.nodes[node].id.text);
    let quoted = |text: &str| inline_yaml(&text.into());
    let edit = match graph.dialect {
        Dialect::Authoring => {
            add_entries(&graph.source, &root, &["routes"], &[format!("{}: done", quoted(name))])
        }
        _ => {
            let id = Some(format!("r-{name}-halt")).filter(|id| graph.rule_id(id).is_none())?;
            let rule =
                format!("{{id: {}, when: {{node: {}}}, then: [{{kind: halt}}]}}", quoted(&id), quoted(name));
            add_items(&graph.source, &root, "rules", &[rule])
        }
    };
    Some(Fix { title: format!("End the run after `{name}`"), edits: vec![edit?] })
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn only_where_no_rule_ends_the_run() {
        check(
            r#"
ir_version: 1.0.0
id: g
state_schema: {text: str, x: str, y: str, verdict: str}
nodes:
- {id: a, kind: echo}
- {id: stop, kind: halt}
#                  ^^^^ halt-continues: a `halt` node stops nothing: after `stop` the run goes on to `end` (path: a → stop → end) (fix: - {id: r-stop-halt, when: {node: stop}, then: [{kind: halt}]})
- {id: end, kind: halt}
- {id: b, kind: echo}
rules:
- {id: r, when: {node: a, x: go}, then: [{kind: goto, target: b}]}
- {id: s, when: {node: end}, then: [{kind: halt}]}
"#,
        );
    }
}
