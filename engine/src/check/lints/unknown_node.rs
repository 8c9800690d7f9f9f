use super::{SUGGESTIONS, Subject};
use crate::diagnostic::{Code, Diagnostic, Name};
use crate::graph::{Action, Dialect, Rule};
use crate::rules::Reference;

/// Finds a name of a node that the graph does not have.
pub(super) fn lint(subject @ Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let (mut unknown, noun) = (Vec::new(), if graph.dialect == Dialect::AgentLoom { "step" } else { "node" });
    graph.references(&mut |reference| match reference {
        Reference::Node(name) if graph.node_id(&name).is_none() => unknown.push(name),
        _ => {}
    });
    // A copy of the state brings the records of the steps around it.
    let is_edge = |name: &Name| {
        let is_target = |rule: &Rule| matches!(rule.route(), Some(Action::Goto(target)) if target == name);
        graph.nodes.iter().any(|node| node.depends_on.contains(name)) || graph.rules.iter().any(is_target)
    };
    unknown.retain(|name| {
        subject.around.iter().all(|outer| outer.node_id(name).is_none())
            || graph.dialect != Dialect::AgentLoom
            || is_edge(name)
    });
    let done = (graph.dialect == Dialect::Authoring).then_some("done");
    for (index, name) in unknown.iter().enumerate() {
        let problem = Diagnostic::new(Code::UnknownNode, name.span, format!("there is no {noun} `{name}`"));
        let means_the_end =
            ["done", "end", "stop", "halt", "exit"].contains(&name.to_lowercase().trim_matches('_'));
        out.push(if means_the_end && graph.dialect == Dialect::Ir {
            problem.with_help("to end the run, use `{kind: halt}`")
        } else if let Some(done) = done.filter(|done| means_the_end && name.text != *done) {
            problem.suggest(done)
        } else if index < SUGGESTIONS {
            problem.suggest_among(name, graph.node_names().chain(done))
        } else {
            problem
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn in_routes() {
        check(
            "
nodes: {draft: {kind: echo}, review: {kind: echo}}
routes:
  draft: reveiw
#        ^^^^^^ unknown-node: there is no node `reveiw` (fix: review)
  review: [{if: visits.drafts > 2, to: done}]
#                      ^^^^^^ unknown-node: there is no node `drafts` (fix: draft)
",
        );
    }

    #[test]
    fn inside_clips() {
        check(
            "
ir_version: 1.0.0
id: g
nodes: [{id: assess, kind: echo}]
rules:
  - id: r
    when: |
      (node-id (id assess|asses))
#                         ^^^^^ unknown-node: there is no node `asses` (fix: assess)
    then: [{kind: halt}]
",
        );
    }

    #[test]
    fn a_node_in_a_broken_part_is_not_missed() {
        check(
            "
nodes:
  draft: {kind: echo}
  review: {kind: echo
#         ^^^^^^^^^^^ yaml-syntax: this `{` is never closed
routes: {draft: review, review: nowhere}
#                               ^^^^^^^ unknown-node: there is no node `nowhere`
",
        );
    }
}
