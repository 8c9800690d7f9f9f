//! Stargraph's authoring format: `state`, `nodes` and `routes`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::loader::Loader;
use super::stargraph::{self, ROUTE_TEST, has_value};
use crate::catalog::VERDICT;
use crate::diagnostic::{Name, Span};
use crate::graph::{Action, Graph, Rule};
use crate::rules::Condition;
use crate::rules::expression::Language;
use crate::shape::{Data, Key, Member, Record, Role, Setting, Shape};

/// The target that ends the run, even if a node has this name.
pub const DONE: &str = "done";

pub(super) static SHAPE: LazyLock<Shape> = LazyLock::new(|| {
    let target = Shape::Text(Role::RouteTarget);
    let branch = Shape::record([
        Key::optional("if", ROUTE_TEST, "A Python-like test, such as `score >= 0.8 or visits.draft > 2`."),
        Key::required("to", target.clone(), "The next node, or `done`."),
    ]);
    let route = Shape::Either(vec![target.clone(), Shape::map(Role::Label, target), Shape::list(branch)]);
    let node = stargraph::node_shape(|kind| kind.config.clone().after([stargraph::kind_key()]));
    let nodes = Record::default().with_rest(Role::NodeId, node).non_empty();
    Shape::record([
        Key::optional("id", Shape::TEXT, "The graph's name. Without it, the file's name."),
        Key::optional(
            "state",
            stargraph::fields_shape(),
            "The fields that nodes read and write, as `name: type`.",
        ),
        Key::required(
            "nodes",
            Shape::Record(nodes),
            "The nodes. A run starts at the first, and goes down unless a route says otherwise.",
        ),
        Key::optional(
            "routes",
            Shape::map(Role::Node, route),
            "Where the run goes after a node: a target, `verdict: target` pairs, or a list of `if` and `to`.",
        ),
        stargraph::lm_key(),
    ])
});

pub(super) fn lower(mut graph: Graph, document: &Setting, loader: &mut Loader) -> Graph {
    stargraph::lower_fields(&mut graph, document.get("state"));
    stargraph::lower_lm(&mut graph, document.get("lm"));
    for member in document.get("nodes").members() {
        let (kind, config) = (member.value.get("kind"), member.value.only(|key| key != "kind"));
        stargraph::lower_node(&mut graph, loader, member.key.clone(), member.span(), kind, config);
    }
    document.get("routes").members().iter().for_each(|route| lower_route(&mut graph, route));
    // The node `a-b`, and the verdict `b` of the node `a`, would share an id.
    let mut taken = FxHashSet::default();
    for rule in &mut graph.rules {
        while !taken.insert(rule.id.text.clone()) {
            rule.id.text = format!("{}-2", rule.id).into();
        }
    }
    stargraph::finish(graph)
}

fn lower_route(graph: &mut Graph, route: &Member) {
    let source = &route.key;
    let rule = |suffix: &str, at: Span, span: Span, test: Option<Condition>, target: &Setting| {
        let action = match target.name().filter(|target| target.text != DONE) {
            Some(target) => Action::Goto(target),
            None => Action::Halt { reason: format!("{source} complete").into() },
        };
        let when = [Condition::at_node(source)].into_iter().chain(test).collect();
        Rule {
            fault: target.fault(),
            ..Rule::generated(Name::new(format!("r-{source}{suffix}"), at), span, when, action)
        }
    };
    match &route.value.data {
        Data::Record(arms) => {
            for arm in arms.iter() {
                let value = arm.key_as(graph.state.type_of(VERDICT));
                let test = has_value(Name::new(VERDICT, source.span), &value, arm.key.span);
                graph.rules.push(rule(
                    &format!("-{value}"),
                    arm.key.span,
                    arm.span(),
                    Some(test),
                    &arm.value,
                ));
            }
        }
        Data::List(branches) => {
            for (index, branch) in branches.iter().enumerate() {
                let mut fault = branch.fault();
                let test = branch
                    .get("if")
                    .text()
                    .and_then(|text| stargraph::expression(graph, &mut fault, text, Language::Route));
                let head = branch.members().first().map_or(branch.span, |member| member.value.span);
                let rule = rule(&format!("-{}", index + 1), head, branch.span, test, branch.get("to"));
                graph.rules.push(Rule { is_ordered: true, fault, ..rule });
            }
        }
        _ => graph.rules.push(rule("", source.span, route.span(), None, &route.value)),
    }
}
