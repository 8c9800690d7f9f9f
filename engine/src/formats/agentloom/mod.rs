//! AgentLoom's workflows: steps that depend on each other. A router's conditions become rules.

mod shape;

use std::time::Duration;

pub(super) use shape::SHAPE;

use super::loader::{Loader, reject};
use super::stargraph::expression;
use crate::catalog::{Family, KindId, Origin, find_kind, find_tool};
use crate::diagnostic::{Code, Diagnostic, Name, Severity, Span};
use crate::graph::{Action, Field, Flow, Graph, Layers, Node, Openness, Options, Retry, Rule, Sink};
use crate::rules::Condition;
use crate::rules::expression::Language;
use crate::shape::{Member, Setting};
use crate::value::{FieldPath, STEPS, Str, Type, Value};

const DEFAULT_CONCURRENCY: usize = 10;

pub(super) fn lower(mut graph: Graph, document: &Setting, loader: &mut Loader) -> Graph {
    let config = document.get("config");
    graph.options = options(config);
    // Only a warning, since a run may be given another provider or recording.
    let is_mock = config.get("provider").as_str() == Some("mock");
    let responses = config.get("responses_file").name().filter(|_| is_mock);
    let missing = responses.and_then(|file| loader.absence_of(&graph, &file));
    graph.problems.extend(missing.map(|problem| problem.with_severity(Severity::Warning)));
    graph.state.openness = Openness::Open;
    for member in document.get("state").members() {
        let value = member.value.value();
        if member.key.text == STEPS && value.as_map().is_none() && value != Value::Null {
            graph.problems.push(taken_by_records(member.key.span));
        }
        graph.state.declare(Field::new(member.key.clone(), Type::of(&value), value));
    }
    let redacted = document
        .get("state_schema")
        .members()
        .iter()
        .filter(|it| it.value.get("redact").flag() == Some(true));
    graph.state.redacted = redacted.map(|member| member.key.text.clone()).collect();
    for step in document.get("steps").items() {
        let node = lower_step(&mut graph, loader, step, config);
        graph.nodes.push(node);
    }
    let mut graph = graph.indexed();
    let layers = Layers::of(&graph, config.get("on_step_failure").as_str() == Some("continue"));
    graph.problems.extend(layers.cycle().map(|cycle| cycle_problem(&graph, &cycle)));
    graph.flow = Flow::Layers(layers);
    graph
}

fn options(config: &Setting) -> Options {
    let text = |key| config.get(key).as_str().map(Str::from);
    let (sandbox, mock) =
        (config.get("sandbox"), config.only(|key| key == "responses_file" || key.starts_with("latency_")));
    // A list of what is allowed is meant to hold, also when `enabled` was forgotten.
    let is_meant = |member: &Member| member.is_written && member.key.text != "allow_internal_webhook_targets";
    let is_enabled = match sandbox.member("enabled").filter(|enabled| enabled.is_written) {
        Some(enabled) => enabled.value.flag() != Some(false),
        None => sandbox.members().iter().any(is_meant),
    };
    Options {
        provider: text("provider"),
        model: text("model"),
        base_url: None,
        stream: config.get("stream").flag(),
        budget_usd: config.get("budget_usd").number(),
        timeout: timeout(config),
        concurrency: config.get("max_concurrent_steps").count().or(Some(DEFAULT_CONCURRENCY)),
        sandbox: is_enabled.then(|| sandbox.value()),
        mock: (!mock.members().is_empty()).then(|| mock.value()),
    }
}

/// As in AgentLoom, 0 is no limit.
fn timeout(owner: &Setting) -> Option<Duration> {
    owner.get("timeout").duration().filter(|limit| !limit.is_zero())
}

fn lower_step(graph: &mut Graph, loader: &mut Loader, step: &Setting, config: &Setting) -> Node {
    let id = step.get("id").name().unwrap_or_else(|| Name::new("", step.span));
    let kind_name = step.get("type").name().unwrap_or_else(|| Name::new("", id.span));
    let kind = find_kind(Family::AgentLoom, &kind_name);
    let mut node = Node::new(id, step.span, kind, kind_name, step.only(|key| kind.config.key(key).is_some()));
    node.fault = step.fault();
    node.depends_on = step.get("depends_on").names().collect();
    node.timeout = timeout(step);
    node.retry = retry(step.get("retry"), config);
    node.sink = Sink::Step(output(graph, &mut node, step.get("output")));
    match kind.id {
        KindId::Unknown => {
            _ = node.fault.get_or_insert(format!("there is no step type `{}`", node.kind_name).into())
        }
        KindId::Router => lower_router(graph, &mut node),
        KindId::Subworkflow => match (step.get("workflow_inline").raw(), step.get("workflow_path").name()) {
            (Some(inline), None) => loader.attach_inline(graph, &mut node, inline),
            (None, Some(path)) => loader.attach_file(graph, &mut node, &path),
            (None, None) if node.fault.is_some() => {}
            (inline, _) => {
                let code = if inline.is_some() { Code::InvalidValue } else { Code::MissingKey };
                let message = format!("`{}` needs one of `workflow_path` and `workflow_inline`", node.id);
                reject(graph, &mut node.fault, Diagnostic::new(code, node.id.span, message));
            }
        },
        _ => {}
    }
    node
}

fn retry(retry: &Setting, config: &Setting) -> Retry {
    let (default, statuses) = (Retry::default(), retry.member("retryable_status_codes"));
    Retry {
        is_written: !retry.is_absent(),
        max_retries: retry
            .get("max_retries")
            .count()
            .or(config.get("max_retries").count())
            .unwrap_or(default.max_retries),
        backoff_base: retry.get("backoff_base").number().unwrap_or(default.backoff_base),
        backoff_max: retry.get("backoff_max").number().unwrap_or(default.backoff_max),
        jitter: retry.get("jitter").flag().unwrap_or(default.jitter),
        statuses: statuses
            .map(|it| it.value.items().iter().filter_map(|status| Some(status.count()? as u16)).collect()),
    }
}

fn output(graph: &mut Graph, node: &mut Node, output: &Setting) -> Option<FieldPath> {
    let text = output.text()?;
    let invalid = |message: &str| Diagnostic::new(Code::InvalidValue, text.span, message);
    let problem = match FieldPath::parse(text) {
        None => invalid("`output` must be a path such as `answer` or `rows[1].sku`"),
        Some(path) if path.field == STEPS => taken_by_records(text.span),
        Some(path) if let Some(rest) = text.strip_prefix("state.") => {
            let problem =
                invalid(&format!("this writes `state.{path}`: `output` starts inside the state already"));
            problem.suggest(rest)
        }
        Some(path) => {
            let tool = node.ports.tools.first().and_then(|tool| find_tool(Family::AgentLoom, tool));
            let ty = match node.kind.id {
                _ if !path.hops.is_empty() => Type::ANY,
                KindId::LlmCall | KindId::Router | KindId::ApprovalGate => Type::TEXT,
                KindId::Subworkflow => Type::MAP,
                _ => tool.map_or(Type::ANY, |tool| Type::of(&tool.blank_result())),
            };
            node.ports.write(text.name_at(0..path.field.len()), ty, Origin::Written);
            return Some(path);
        }
    };
    reject(graph, &mut node.fault, problem);
    None
}

fn taken_by_records(span: Span) -> Diagnostic {
    Diagnostic::new(Code::InvalidValue, span, format!("`{STEPS}` is where every step's own record goes"))
        .with_help("choose another name")
}

fn lower_router(graph: &mut Graph, node: &mut Node) {
    let rule =
        |suffix: &dyn std::fmt::Display, head: &Setting, span, test: Option<Condition>, target: Name| {
            let id = Name::new(format!("r-{}-{suffix}", node.id), head.span);
            let when = [Condition::at_node(&node.id)].into_iter().chain(test).collect();
            Rule { is_ordered: true, ..Rule::generated(id, span, when, Action::Goto(target)) }
        };
    let conditions = node.config.get("conditions").items();
    for (index, condition) in conditions.iter().enumerate() {
        let (written, mut fault) = (condition.get("expression"), condition.fault());
        let test = written.text().and_then(|text| expression(graph, &mut fault, text, Language::Router));
        if let Some(target) = condition.get("target").name() {
            graph.rules.push(Rule { fault, ..rule(&(index + 1), written, condition.span, test, target) });
        }
    }
    match node.config.member("default") {
        Some(default) => graph.rules.extend(
            default.value.name().map(|it| rule(&"default", &default.value, default.span(), None, it)),
        ),
        None if conditions.is_empty() && node.fault.is_none() => {
            let message = format!("`{}` needs `conditions` or a `default`", node.id);
            reject(graph, &mut node.fault, Diagnostic::new(Code::MissingKey, node.id.span, message));
        }
        None => {}
    }
}

fn cycle_problem(graph: &Graph, cycle: &[usize]) -> Diagnostic {
    let names: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|node| graph.nodes[*node].id.as_str()).collect();
    let first = &graph.nodes[cycle[0]];
    let link = first.depends_on.iter().find(|name| name.text == names[1]).unwrap_or(&first.id);
    Diagnostic::new(
        Code::DependencyCycle,
        link.span,
        format!("these steps wait for each other: {}", names.join(" → ")),
    )
    .with_help("remove one of the dependencies")
}
