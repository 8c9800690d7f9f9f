use super::Subject;
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::{Precedence, Rule};

/// Finds a rule that does nothing, and one that names two ways to go.
pub(super) fn lint(Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    out.extend(graph.rules.iter().filter(|rule| rule.fault.is_none()).filter_map(idle));
}

fn idle(rule: &Rule) -> Option<Diagnostic> {
    let problem = |message: String| Diagnostic::new(Code::DeadRule, rule.id.span, message);
    if rule.actions.is_empty() {
        return Some(problem(format!("`{}` has no actions", rule.id)).with_help("add `then`"));
    }
    let taken = rule.route()?;
    let mut routes =
        rule.actions.iter().filter(|it| it.precedence().is_some_and(|it| it != Precedence::Interrupt));
    let lost = routes.find(|action| !std::ptr::eq(*action, taken))?;
    let problem = problem(format!("`{}` does `{taken}`, and so never `{lost}`", rule.id));
    Some(problem.with_help("a rule goes one way; to run several nodes, use `parallel`"))
}

#[test]
fn no_way_or_two() {
    crate::check::testing::check(
        "
ir_version: 1.0.0
id: g
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
rules:
  - {id: none, when: {node: c}}
#        ^^^^ dead-rule: `none` has no actions
  - {id: two, when: {node: a}, then: [{kind: goto, target: b}, {kind: goto, target: c}]}
#        ^^^ dead-rule: `two` does `goto b`, and so never `goto c`
",
    );
}
