//! What each node can give to the variables that conditions read.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reading;
use crate::catalog::{Effect, KindId, Port, Ports, VERDICT};
use crate::graph::{Flow, Graph, Layers, Node, NodeId, Sink};
use crate::preview::assume::gives_score;
use crate::preview::explore::values::{Domain, STEPS, Source, Var, Variable, Variables};
use crate::shape::Setting;
use crate::value::{FieldPath, Hop, Map, Str, Type, Value};

/// How many of the steps that write a variable in one layer are asked whether its reader waits for them.
const WRITERS_ASKED: usize = 8;

#[derive(Default)]
pub(crate) struct Results {
    pub(crate) writes: Vec<Write>,
    /// Whether it may write any field.
    pub(crate) is_opaque: bool,
    /// Whether a rule can run after it has failed, and see the difference.
    pub(crate) may_fail: bool,
    /// The variable that counts its visits.
    pub(crate) counter: Option<Var>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Write {
    pub(crate) var: Var,
    pub(crate) gives: Gives,
    /// Whether it may also leave the variable as it was.
    pub(crate) is_optional: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Gives {
    OneOf(Vec<Value>),
    Any(Domain),
    /// The value of another variable.
    Copy(Var),
    /// The step that a router chose.
    Choice,
    /// Whether the step succeeded.
    Status,
}

/// A template such as `{topic}` passes a value on, so its field must be followed too.
pub(super) fn track_copied_fields(graphs: &[&Graph], variables: &mut Variables) {
    let mut sources: FxHashMap<&str, Vec<&Str>> = FxHashMap::default();
    for (graph, node) in graphs.iter().flat_map(|graph| graph.nodes.iter().map(move |node| (graph, node))) {
        if let Some((source, out)) = copied_field(graph, node).zip(node.ports.writes.first()) {
            sources.entry(&out.field).or_default().push(source);
        }
    }
    let mut var = 0;
    while var < variables.len() {
        let copied = variables.path(var).and_then(|path| sources.get(path.field.as_str()));
        for source in copied.into_iter().flatten() {
            variables.add(Variable::Value(FieldPath::field((*source).clone())));
        }
        var += 1;
    }
}

pub(super) fn of_nodes(graph: &Graph, readings: &[Reading], variables: &Variables) -> Vec<Results> {
    let of_node = |(id, node): (NodeId, &Node)| {
        let mut results = match &node.sink {
            Sink::Fields => of_fields(graph, node, &node.ports, &node.config, variables),
            Sink::Step(output) => of_step(node, output.as_ref(), variables),
        };
        if node.kind.id == KindId::Interrupt && node.ports.verdicts.is_empty() {
            // An answer's keys may name any field, and the rules at the question say which are meant.
            let own_rules = graph.rules_at(id).filter(|rule| graph.is_anchored(*rule));
            for var in own_rules.flat_map(|rule| &readings[rule].vars).copied() {
                if let Some(path) =
                    variables.path(var).filter(|_| results.writes.iter().all(|it| it.var != var))
                {
                    let ty = if path.hops.is_empty() { graph.state.type_of(&path.field) } else { Type::ANY };
                    results.writes.push(Write {
                        var,
                        gives: Gives::Any(Domain::free(ty)),
                        is_optional: false,
                    });
                }
            }
        }
        Results { counter: variables.find(&Variable::Visits(node.id.text.clone())), ..results }
    };
    let mut results: Vec<_> = graph.nodes.iter().enumerate().map(of_node).collect();
    if let Flow::Layers(layers) = &graph.flow {
        note_visible_failures(graph, layers, readings, &mut results);
    }
    results
}

pub(super) fn of_answers(graph: &Graph, variables: &Variables) -> FxHashMap<usize, Results> {
    let answers = graph.rules.iter().enumerate().filter_map(|(id, rule)| {
        let (config, ports) = (rule.interrupt()?, rule.answer_ports()?);
        let writes = writes(&ports, variables, |port| (of_answer(graph, &ports, config, port), false));
        Some((id, Results { writes, ..Results::default() }))
    });
    answers.collect()
}

fn of_fields(graph: &Graph, node: &Node, ports: &Ports, config: &Setting, variables: &Variables) -> Results {
    let writes = writes(ports, variables, |port| match node.kind.id {
        KindId::Interrupt => (of_answer(graph, ports, config, port), false),
        KindId::Template => match copied_field(graph, node) {
            Some(source)
                if let Some(var) = variables.find(&Variable::Value(FieldPath::field(source.clone()))) =>
            {
                (Gives::Copy(var), false)
            }
            _ => (of_port(graph, node, port), false),
        },
        KindId::Subgraph => (of_port(graph, node, port), !is_sure_to_write(node, &port.field)),
        _ => (of_port(graph, node, port), false),
    });
    let lacks_graph = node.kind.id == KindId::Subgraph && node.child.is_none();
    Results { writes, is_opaque: ports.is_opaque || lacks_graph, ..Results::default() }
}

/// `give` tells what goes to a port, and whether that is optional.
fn writes(ports: &Ports, variables: &Variables, give: impl Fn(&Port) -> (Gives, bool)) -> Vec<Write> {
    let changes = ports.writes.iter().flat_map(|port| {
        variables.changed_by(FieldPath::field(port.field.text.clone())).map(move |changed| (port, changed))
    });
    let writes = changes.map(|(port, (var, is_whole))| {
        let (gives, is_optional) = if is_whole { give(port) } else { (anything(), false) };
        Write { var, gives, is_optional }
    });
    writes.collect()
}

fn anything() -> Gives {
    Gives::Any(Domain::free(Type::ANY))
}

fn of_port(graph: &Graph, node: &Node, port: &Port) -> Gives {
    let declared = graph.state.type_of(&port.field);
    let ty = if declared == Type::ANY { port.ty } else { declared };
    let source = match node.kind.id {
        _ if let Some(values) = listed_values(graph, node, &port.field) => return Gives::OneOf(values),
        KindId::Template => Source::Template,
        _ if gives_score(node, &port.field) => Source::Score,
        _ => Source::Free,
    };
    Gives::Any(Domain { ty, source })
}

fn of_answer(graph: &Graph, ports: &Ports, question: &Setting, port: &Port) -> Gives {
    let is_the_choice = port.field.text == VERDICT || question.get("out").as_str() == Some(&port.field);
    match ports.verdicts_as(graph.state.type_of(&port.field)) {
        choices if is_the_choice && !choices.is_empty() => Gives::OneOf(choices),
        _ => Gives::Any(Domain::free(graph.state.type_of(&port.field))),
    }
}

/// All that `node` can write to `field`, where that is a short list.
fn listed_values(graph: &Graph, node: &Node, field: &str) -> Option<Vec<Value>> {
    let (mut values, mut seen) = (IndexSet::new(), FxHashSet::default());
    let mut pending = vec![(graph, node, field)];
    while let Some((graph, node, field)) = pending.pop() {
        let Some(child) = node.child.as_deref() else {
            values.extend(own_values(graph, node, field).filter(|values| !values.is_empty())?);
            continue;
        };
        let is_mapped = ["inputs", "outputs"].iter().any(|key| !node.config.get(key).members().is_empty());
        let asks = child.rules.iter().any(|rule| rule.interrupt().is_some());
        let inner = inner_name(node, field);
        let mut writers = child.nodes.iter().filter(|writer| writer.ports.writes_field(inner)).peekable();
        if node.ports.is_opaque
            || asks
            || (is_mapped && !is_sure_to_write(node, field))
            || writers.peek().is_none()
        {
            return None;
        }
        // A subgraph that is used twice at each level would double the work each time.
        if seen.insert((std::ptr::from_ref(child), inner)) {
            pending.extend(writers.rev().map(|writer| (child, writer, inner)));
        }
    }
    Some(values.into_iter().collect())
}

fn own_values(graph: &Graph, node: &Node, field: &str) -> Option<Vec<Value>> {
    match node.config.get("template").template().filter(|_| node.kind.id == KindId::Template) {
        Some(template) if template.placeholders().next().is_some() => None,
        Some(template) => Some(vec![template.render(&Map::default()).ok()?.into()]),
        None => (field == VERDICT).then(|| node.ports.verdicts_as(graph.state.type_of(VERDICT))),
    }
}

/// The subgraph's field that comes out as `field`.
fn inner_name<'a>(node: &'a Node, field: &'a str) -> &'a str {
    node.config.get("outputs").get(field).as_str().unwrap_or(field)
}

/// Whether a node of the subgraph writes `field` before any rule can turn the run aside.
fn is_sure_to_write(node: &Node, field: &str) -> bool {
    let Some(child) = node.child.as_ref().filter(|child| matches!(child.flow, Flow::Rules { .. })) else {
        return false;
    };
    let is_fork = |id: &NodeId| child.rules_at(*id).next().is_some();
    let straight = (0..child.nodes.len()).find(is_fork).map_or(child.nodes.len(), |fork| fork + 1);
    child.blocks().is_empty()
        && child.nodes[..straight]
            .iter()
            .any(|it| it.child.is_none() && it.ports.writes_field(inner_name(node, field)))
}

fn copied_field<'a>(graph: &Graph, node: &'a Node) -> Option<&'a Str> {
    let template = node.config.get("template").template().filter(|_| node.kind.id == KindId::Template)?;
    let field = &template.placeholders().next()?.field.as_ref()?.text;
    let is_bare = template.text.strip_prefix('{')?.strip_suffix('}') == Some(field.as_str());
    (is_bare && graph.state.type_of(field) == Type::TEXT).then_some(field)
}

fn of_step(node: &Node, output: Option<&FieldPath>, variables: &Variables) -> Results {
    let gives = || match node.kind.id {
        KindId::Router => Gives::Choice,
        KindId::ApprovalGate => Gives::OneOf(vec!["approved".into(), "rejected".into()]),
        _ if node.kind.effect == Effect::Model => Gives::Any(Domain::free(Type::TEXT)),
        _ => anything(),
    };
    let record = |key: &str| FieldPath {
        field: STEPS.into(),
        hops: vec![Hop::Key(node.id.text.clone()), Hop::Key(key.into())],
    };
    let outputs =
        output.cloned().into_iter().chain([record("output")]).flat_map(|it| variables.changed_by(it));
    let outputs = outputs.map(|(var, is_whole)| (var, if is_whole { gives() } else { anything() }));
    let statuses = variables.changed_by(record("status")).map(|(var, _)| (var, Gives::Status));
    let writes = outputs.chain(statuses).map(|(var, gives)| Write { var, gives, is_optional: false });
    Results { writes: writes.collect(), ..Results::default() }
}

/// A failure mostly just skips what depends on it. It counts where a router runs all the same.
fn note_visible_failures(graph: &Graph, layers: &Layers, readings: &[Reading], results: &mut [Results]) {
    // By variable, the steps that write it in the latest layer that does.
    let mut writers: FxHashMap<Var, Vec<NodeId>> = FxHashMap::default();
    for layer in &layers.layers {
        for &router in layer {
            for var in graph.rules_at(router).flat_map(|rule| &readings[rule].vars) {
                for &writer in writers.get(var).into_iter().flatten().take(WRITERS_ASKED) {
                    let is_awaited =
                        layers.dependencies[router].contains(&writer) || layers.descends(router, writer);
                    results[writer].may_fail |= layers.continues_after_failure || !is_awaited;
                }
            }
        }
        for (node, write) in
            layer.iter().flat_map(|node| results[*node].writes.iter().map(move |it| (*node, it)))
        {
            let latest = writers.entry(write.var).or_default();
            if latest.first().is_some_and(|other| layers.depth[*other] < layers.depth[node]) {
                latest.clear();
            }
            latest.push(node);
        }
    }
}

impl Gives {
    pub(crate) fn is_listed(&self) -> bool {
        matches!(self, Self::OneOf(_))
    }
}
