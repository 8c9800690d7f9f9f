//! Stargraph's IR: lists of nodes and rules.

mod shape;

use std::time::Duration;

pub(super) use shape::SHAPE;

use super::loader::{Loader, reject};
use super::{packs, patterns, python, stargraph};
use crate::diagnostic::{Code, Diagnostic, Name};
use crate::graph::{Action, Flow, Graph, Openness, Parallel, Rule, Strategy};
use crate::rules::expression::Language;
use crate::rules::{Condition, Pattern, clips};
use crate::shape::{Data, Member, Setting, is_python_class};
use crate::syntax::Text;
use crate::template::Template;
use crate::value::{Map, Str, Type, Value};

pub(super) fn lower(mut graph: Graph, document: &Setting, loader: &mut Loader) -> Graph {
    if let Some(version) =
        document.get("ir_version").text().filter(|version| version.split('.').next() != Some("1"))
    {
        let problem = Diagnostic::new(Code::InvalidValue, version.span, "only version 1 of the IR is known");
        graph.problems.push(problem.with_help("write `ir_version: \"1.0.0\"`"));
    }
    stargraph::lower_fields(&mut graph, document.get("state_schema"));
    if let Some(class) = document.get("state_class").name() {
        lower_state_class(&mut graph, loader, &class);
    }
    stargraph::lower_lm(&mut graph, document.get("lm"));
    for node in document.get("nodes").items() {
        let id = node.get("id").name().unwrap_or_else(|| Name::new("", node.span));
        stargraph::lower_node(&mut graph, loader, id, node.span, node.get("kind"), config(node));
    }
    graph.rules = document.get("rules").items().iter().map(|rule| lower_rule(&mut graph, rule)).collect();
    let blocks = document.get("parallel").items().iter().map(|block| parallel(&mut graph, &mut None, block));
    graph.flow = Flow::Rules { blocks: blocks.collect() };
    packs::lower(&mut graph, document.get("governance"), loader.sources);
    let mut graph = stargraph::finish(graph);
    patterns::resolve(&mut graph);
    graph
}

fn lower_state_class(graph: &mut Graph, loader: &mut Loader, class: &Name) {
    if !is_python_class(class) {
        graph.problems.push(Diagnostic::new(
            Code::InvalidValue,
            class.span,
            "`state_class` is written `module:Class`",
        ));
    }
    python::declare_fields(&mut graph.state, loader.sources, graph.source.folder(), class.clone());
    if graph.state.openness == Openness::Unknown {
        let slip = loader.slip_in_class(graph, Code::InvalidValue, class);
        graph.problems.extend(slip);
    }
}

/// A subgraph's `spec` stands beside its `config` here, and inside it in the model.
fn config(node: &Setting) -> Setting {
    let config = node.get("config");
    match node.member("spec").filter(|_| node.get("kind").as_str() == Some("subgraph")) {
        Some(spec) => Setting {
            span: node.span,
            data: Data::Record([spec].into_iter().chain(config.members()).cloned().collect()),
        },
        None => config.clone(),
    }
}

fn lower_rule(graph: &mut Graph, rule: &Setting) -> Rule {
    let (when, mut fault) = (rule.get("when"), rule.fault());
    let (condition, salience) = match when.text() {
        Some(text) => {
            let parsed = clips::parse(text);
            parsed.problem.into_iter().for_each(|problem| reject(graph, &mut fault, problem));
            (parsed.condition, parsed.salience)
        }
        None => (sugar(graph, &mut fault, when), 0),
    };
    let then = rule.get("then").items();
    let mut actions = Vec::with_capacity(then.len());
    actions.extend(then.iter().filter_map(|action| lower_action(graph, &mut fault, action)));
    let id = rule.get("id").name().unwrap_or_else(|| Name::new("", rule.span));
    let is_ordered = when.member("if").is_some();
    Rule { id, is_generated: false, span: rule.span, when: condition, salience, is_ordered, actions, fault }
}

/// `{node: a, verdict: pass, if: "score > 1"}`
fn sugar(graph: &mut Graph, fault: &mut Option<Str>, when: &Setting) -> Condition {
    let mut parts = Vec::with_capacity(when.members().len());
    parts.extend(when.get("node").name().iter().map(Condition::at_node));
    for Member { key, value, .. } in
        when.members().iter().filter(|member| !matches!(member.key.as_str(), "node" | "if"))
    {
        let fact = Name::new(
            if key.contains('.') { key.replace('.', "-").into() } else { key.text.clone() },
            key.span,
        );
        let field = graph
            .state
            .fields
            .get(&fact.text)
            .or_else(|| graph.state.fields.values().find(|it| *it.fact() == fact.text));
        if let Some((node, scalar)) = value.raw().and_then(|node| Some((node, node.scalar()?))) {
            parts.push(stargraph::has_value(
                fact,
                &node.value_as(field.map_or(Type::ANY, |it| it.ty)),
                scalar.text.span,
            ));
        }
    }
    let test = when.get("if").text().filter(|test| test.value != "True");
    parts.extend(test.and_then(|test| stargraph::expression(graph, fault, test, Language::Route)));
    Condition::All(parts)
}

fn lower_action(graph: &mut Graph, fault: &mut Option<Str>, action: &Setting) -> Option<Action> {
    Some(match action.get("kind").as_str()? {
        "goto" => Action::Goto(action.get("target").name()?),
        "halt" => Action::Halt { reason: action.get("reason").as_str().unwrap_or_default().into() },
        "retry" => {
            let backoff = Duration::from_millis(action.get("backoff_ms").count()? as u64);
            Action::Retry { target: action.get("target").name()?, backoff }
        }
        "parallel" => Action::Parallel(parallel(graph, fault, action)),
        "interrupt" => {
            stargraph::check_timeout(graph, fault, action);
            Action::Interrupt(action.only(|key| key != "kind"))
        }
        "assert" => {
            let slots = action.get("slots").template().filter(|slots| !slots.text.trim().is_empty());
            slots.into_iter().for_each(|slots| check_slots(graph, fault, slots));
            Action::Assert { fact: action.get("fact").name()?, slots: slots.cloned() }
        }
        "retract" => Action::Retract(pattern(graph, fault, action.get("pattern").text()?)?),
        other => {
            fault.get_or_insert_with(|| format!("there is no action `{other}`").into());
            return None;
        }
    })
}

fn parallel(graph: &mut Graph, fault: &mut Option<Str>, setting: &Setting) -> Parallel {
    let targets: Vec<_> = setting.get("targets").names().collect();
    let strategy = match setting.get("strategy").as_str().unwrap_or("all") {
        "all" => Strategy::All,
        "any" | "race" => Strategy::First(1),
        "quorum" => Strategy::First(targets.len() / 2 + 1),
        other => match other.strip_prefix("quorum:").and_then(|count| count.trim().parse().ok()) {
            Some(count) if (1..=targets.len()).contains(&count) => Strategy::First(count),
            _ => {
                let message = format!(
                    "`strategy` must be `all`, `any`, `race`, `quorum`, or `quorum:N` with N up to {}",
                    targets.len()
                );
                reject(
                    graph,
                    fault,
                    Diagnostic::new(Code::InvalidValue, setting.get("strategy").span, message),
                );
                Strategy::All
            }
        },
    };
    Parallel { targets, join: setting.get("join").name().filter(|join| !join.is_empty()), strategy }
}

/// Values cannot change the structure of the JSON, so any will do to try it.
fn check_slots(graph: &mut Graph, fault: &mut Option<Str>, slots: &Template) {
    let fields = slots.placeholders().filter_map(|placeholder| placeholder.field.as_ref());
    let message =
        match slots.render_json(&fields.map(|field| (field.text.clone(), Value::Null)).collect::<Map>()) {
            Ok(Value::Map(_)) => return,
            Ok(_) => "`slots` must be a JSON object".to_owned(),
            Err(why) => why,
        };
    reject(graph, fault, Diagnostic::new(Code::BadTemplate, slots.text.span, message));
}

/// One pattern, or just the name of a fact.
fn pattern(graph: &mut Graph, fault: &mut Option<Str>, text: &Text) -> Option<Pattern> {
    if !text.is_empty() && !text.contains(['(', ')', ' ']) {
        return Some(Pattern { span: text.span, fact: text.name(), slots: Vec::new() });
    }
    let parsed = clips::parse(text);
    let problem = match (parsed.problem, parsed.condition) {
        (None, Condition::Pattern(pattern)) => return Some(pattern),
        (problem, _) => problem
            .unwrap_or_else(|| Diagnostic::new(Code::BadCondition, text.span, "`retract` takes one pattern")),
    };
    reject(graph, fault, problem);
    None
}
