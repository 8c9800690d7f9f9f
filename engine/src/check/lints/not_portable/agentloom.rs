//! Only what fails both in the release and in the later versions whose keys starpath reads too.

use super::Causes;
use crate::catalog::KindId;
use crate::check::Subject;
use crate::check::lints::invalid_value::PROVIDERS;
use crate::graph::{Dialect, Field, Graph, Initial, Node, NodeId, Retry};
use crate::rules::Condition;
use crate::rules::expression::ExprKind;
use crate::shape::{Data, Member, Setting};

const RUN_HERE: &str = "run this workflow here";

pub(super) fn find(subject @ Subject { graph, .. }: &Subject, causes: &mut Causes) {
    config(graph, causes);
    own_state(subject, causes);
    graph.nodes.iter().enumerate().for_each(|(id, node)| step(graph, id, node, causes));
    graph.rules.iter().for_each(|rule| rule.when.walk(&mut |it| condition(it, causes)));
    graph.document.walk(None, &mut |setting, holder| {
        let is_duration = holder.is_some_and(|it| it.is_written && it.key.starts_with("timeout"));
        if is_duration
            && setting.number().is_some()
            && graph.source.slice(setting.span).contains(['P', 'h', 'm', 's'])
        {
            causes.add(setting.span, "takes a time only in seconds", "write a number");
        }
    });
}

fn written<'a>(setting: &'a Setting, key: &str) -> Option<&'a Member> {
    setting.member(key).filter(|member| member.is_written)
}

fn config(graph: &Graph, causes: &mut Causes) {
    let config = graph.document.get("config");
    if let Some(timeout) = written(config, "timeout") {
        causes.add(timeout.key.span, "ignores a workflow's `timeout`", "give each step one");
    }
    if config.get("max_retries").count().is_some_and(|count| count != Retry::default().max_retries) {
        causes.add(
            config.get("max_retries").span,
            "ignores a workflow's `max_retries`",
            "give each step a `retry`",
        );
    }
    if let Some(sandbox) = written(config, "sandbox").filter(|it| written(&it.value, "enabled").is_none())
        && graph.options.sandbox.is_some()
    {
        causes.add(sandbox.key.span, "ignores a sandbox that is not enabled", "add `enabled: true`");
    }
    if config.get("provider").as_str().is_some_and(|name| !PROVIDERS.contains(&name)) {
        causes.add(config.get("provider").span, "does not know this provider", "name a built-in one");
    }
}

fn own_state(subject @ Subject { graph, around, .. }: &Subject, causes: &mut Causes) {
    // A field that is missing there reads as empty text.
    let has_value = |field: &Field| matches!(&field.initial, Initial::Value(value) if value.is_truthy());
    let own =
        graph.state.fields.values().find(|field| has_value(field) && !subject.may_be_handed(&field.name));
    if let Some(field) = own.filter(|_| !around.is_empty()) {
        causes.add(field.name.span, "ignores a subworkflow's own `state`", "give the parent this field");
    }
}

fn step(graph: &Graph, id: NodeId, node: &Node, causes: &mut Causes) {
    let config = &node.config;
    if node.kind.id == KindId::ApprovalGate && !graph.reads_answer(id, &node.ports) {
        let help = "put a router on the gate's output behind it";
        causes.add(node.kind_name.span, "runs the steps behind a gate even after a rejection", help);
    }
    if let Some(timeout) = written(config, "timeout_seconds") {
        causes.add(timeout.key.span, "never times a gate out", RUN_HERE);
    }
    if let Some(timeout) = written(config.get("tool_args"), "timeout")
        && config.get("tool_name").as_str() == Some("shell_command")
    {
        causes.add(timeout.key.span, "ignores the `timeout` of `shell_command`", "give the step a `timeout`");
    }
    if let Some(tools) = written(config, "tools")
        && config.get("stream").flag().or(graph.options.stream) == Some(true)
    {
        causes.add(tools.key.span, "offers no tools to a step that streams", "add `stream: false`");
    }
    if node.child.as_ref().is_some_and(|child| child.dialect != Dialect::AgentLoom) {
        causes.add(config.get("workflow_path").span, "runs only its own format as a subworkflow", RUN_HERE);
    }
    config.get("input").walk(None, &mut |setting, _| {
        let has_placeholder = setting.template().is_some_and(|it| it.placeholders().next().is_some());
        if has_placeholder || matches!(setting.data, Data::StateValue(..)) {
            causes.add(
                setting.span,
                "passes `input` on as it is written",
                "let the subworkflow read the field",
            );
        }
    });
}

fn condition(condition: &Condition, causes: &mut Causes) {
    let Condition::Expression(expression) = condition else { return };
    expression.root.walk(&mut |expr| match &expr.kind {
        ExprKind::Index(_, index) if matches!(index.kind, ExprKind::Negate(_)) => {
            causes.add(expression.span(index), "refuses a negative index in a condition", "use `endswith`");
        }
        _ => {}
    });
}
