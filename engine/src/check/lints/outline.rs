//! What is certain about a value before any run: its type, and the keys of a tool's result.

use rustc_hash::FxHashMap;

use super::Subject;
use crate::catalog::{Effect, KindId, find_tool};
use crate::check::subject::fields_of;
use crate::diagnostic::{Code, Diagnostic, Name, Severity, closest};
use crate::graph::{Field, Flow, Graph, Initial, Node, NodeId, Openness, Sink};
use crate::shape::Setting;
use crate::template::{Access, Placeholder};
use crate::value::{BaseType, Map, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Outline<'a> {
    pub(super) ty: Type,
    parts: Parts<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Parts<'a> {
    Unknown,
    /// Those of a first value. An input may have others.
    Like(&'a Map),
    Keys(&'static [(&'static str, Type)]),
    /// `steps`
    Records,
    /// `steps.ID`
    Record(NodeId),
    /// The final state of this step's subworkflow.
    FinalState(NodeId),
}

pub(super) struct Outlines<'a> {
    graph: &'a Graph,
    writers: FxHashMap<&'a str, Vec<NodeId>>,
    /// What all writers of a field agree on, and the first layer in which one of them runs.
    written: FxHashMap<&'a str, (Outline<'a>, usize)>,
    /// A parent may pass in anything.
    has_parent: bool,
}

impl Default for Outline<'_> {
    fn default() -> Self {
        Type::ANY.into()
    }
}

impl<'a> Outline<'a> {
    fn like(ty: Type, value: &'a Value) -> Self {
        Self { ty, parts: value.as_map().map_or(Parts::Unknown, Parts::Like) }
    }
}

impl From<Type> for Outline<'_> {
    fn from(ty: Type) -> Self {
        Self { ty, parts: Parts::Unknown }
    }
}

impl<'a> Outlines<'a> {
    pub(super) fn of(&Subject { graph, has_parent, .. }: &Subject<'a>) -> Self {
        let mut outlines =
            Self { graph, writers: FxHashMap::default(), written: FxHashMap::default(), has_parent };
        for (id, node) in graph.nodes.iter().enumerate() {
            let is_partial = writes_a_part(node);
            let (output, layer) =
                (if is_partial { Outline::default() } else { outlines.output(id) }, outlines.layer(id));
            for field in node.ports.writes.iter().map(|port| port.field.as_str()) {
                outlines.writers.entry(field).or_default().push(id);
                let (agreed, first) = outlines.written.entry(field).or_insert((output, layer));
                (*agreed, *first) =
                    (if *agreed == output { output } else { Outline::default() }, layer.min(*first));
            }
        }
        outlines
    }

    pub(super) fn writers(&self, field: &str) -> &[NodeId] {
        self.writers.get(field).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_known(&self, field: &str) -> bool {
        field == "steps" || self.graph.state.fields.contains_key(field) || self.writers.contains_key(field)
    }

    /// A field, as the node `reader` finds it.
    pub(super) fn of_field(&self, reader: NodeId, field: &str) -> Outline<'a> {
        let graph = self.graph;
        let state = &graph.state;
        match (self.written.get(field), state.openness == Openness::Open) {
            (_, true) if field == "steps" => Outline { ty: Type::MAP, parts: Parts::Records },
            (Some((outline, layer)), true) if *layer < self.layer(reader) => *outline,
            (None, true) if !self.has_parent => match state.fields.get(field) {
                Some(Field { ty, initial: Initial::Value(value), .. }) => Outline::like(*ty, value),
                _ => Outline::default(),
            },
            (Some((outline, _)), false) => Outline { ty: state.type_of(field), ..*outline },
            _ => state.type_of(field).into(),
        }
    }

    pub(super) fn of_placeholder(&self, reader: NodeId, placeholder: &Placeholder) -> Found<'a> {
        let field = placeholder.field.as_ref().map(|field| self.of_field(reader, field));
        placeholder.accesses.iter().try_fold(field.unwrap_or_default(), |outline, access| match access {
            Access::Item(index) if index.parse::<i64>().is_ok() => Ok(Outline::default()),
            _ => self.of_part(outline, access.name()),
        })
    }

    /// What `whole` holds under `key`, or why it cannot hold that.
    pub(super) fn of_part(&self, whole: Outline<'a>, key: &Name) -> Found<'a> {
        let unknown = |keys: Vec<&str>| {
            let problem =
                Diagnostic::new(Code::UnknownField, key.span, format!("this result has no `{key}`"));
            Box::new(problem.suggest_among(key, keys))
        };
        match whole.parts {
            Parts::Records => Ok(match self.graph.node_id(key) {
                Some(step) => Outline { ty: Type::MAP, parts: Parts::Record(step) },
                None => Outline::default(),
            }),
            Parts::Record(step) if key.text == "output" => Ok(self.output(step)),
            Parts::Record(_) if key.text == "status" => Ok(Type::TEXT.into()),
            Parts::Record(_) => Err(unknown(vec!["output", "status"])),
            Parts::Keys(keys) => match keys.iter().find(|(name, _)| key.text == *name) {
                Some((_, ty)) => Ok((*ty).into()),
                None => Err(unknown(keys.iter().map(|(name, _)| *name).collect())),
            },
            Parts::FinalState(step) => {
                self.slip_in_final_state(step, key).map_or(Ok(Outline::default()), Err)
            }
            Parts::Like(map) => match (map.get(&key.text), closest(key, map.keys().map(|it| it.as_str()))) {
                (Some(value), _) => Ok(Outline::like(Type::ANY, value)),
                (None, Some(near)) => {
                    let message = format!("the first value has no `{key}` here");
                    let problem = Diagnostic::new(Code::UnknownField, key.span, message);
                    Err(problem.with_severity(Severity::Warning).suggest(near).into())
                }
                (None, None) => Ok(Outline::default()),
            },
            Parts::Unknown if matches!(whole.ty.base, BaseType::Any | BaseType::Map) => {
                Ok(Outline::default())
            }
            Parts::Unknown => {
                let problem =
                    Diagnostic::new(Code::TypeMismatch, key.span, format!("a {} has no `{key}`", whole.ty));
                let help = "only a mapping has keys, and a model's reply stays text even if it is JSON";
                Err(problem.with_help(help).into())
            }
        }
    }

    /// A subworkflow may be handed any field, so unless it lists its keys only a slip is reported.
    fn slip_in_final_state(&self, step: NodeId, key: &Name) -> Option<Box<Diagnostic>> {
        let node = &self.graph.nodes[step];
        let child = node.child.as_deref().filter(|child| child.state.openness != Openness::Unknown)?;
        let message = format!("the result of `{}` has no `{key}`", node.id);
        let problem = Diagnostic::new(Code::UnknownField, key.span, message).with_severity(Severity::Warning);
        let returned: Vec<_> =
            node.config.get("return_keys").items().iter().filter_map(Setting::as_str).collect();
        if !returned.is_empty() {
            return (!returned.contains(&key.as_str())).then(|| problem.suggest_among(key, returned).into());
        }
        let is_handed = self.is_known(key) || node.config.get("input").member(key).is_some();
        let near = closest(key, fields_of(child)).filter(|near| key.text != *near && !is_handed)?;
        Some(problem.suggest(near).into())
    }

    /// Why an `output` such as `result.text` can never be written: its field holds a plain value throughout.
    pub(super) fn refusal(&self, writer: NodeId) -> Option<Diagnostic> {
        let is_partial = |id: &NodeId| writes_a_part(&self.graph.nodes[*id]);
        let field = &self.graph.nodes[writer].ports.writes.first()?.field;
        let ty = self.graph.state.input_type(field);
        let is_plain = !matches!(ty.base, BaseType::Any | BaseType::Map | BaseType::List);
        (is_plain && !self.has_parent && self.writers(field).iter().all(is_partial)).then(|| {
            let message = format!("`{field}` starts as a {ty}, which has no parts to write to");
            Diagnostic::new(Code::TypeMismatch, field.span, message)
                .with_help("give it `{}` as its first value")
        })
    }

    fn output(&self, id: NodeId) -> Outline<'a> {
        let node = &self.graph.nodes[id];
        let tool = node.ports.tools.first().filter(|_| node.kind.effect == Effect::Tool);
        match (node.kind.id, tool.and_then(|name| find_tool(self.graph.dialect.family(), name))) {
            (KindId::LlmCall | KindId::Router | KindId::ApprovalGate, _) => Type::TEXT.into(),
            (KindId::Subworkflow, _) => Outline { ty: Type::MAP, parts: Parts::FinalState(id) },
            (_, Some(tool)) if tool.result.is_empty() => Type::TEXT.into(),
            (_, Some(tool)) => Outline { ty: Type::MAP, parts: Parts::Keys(tool.result) },
            _ => Outline::default(),
        }
    }

    fn layer(&self, node: NodeId) -> usize {
        if let Flow::Layers(layers) = &self.graph.flow { layers.depth[node] } else { 0 }
    }
}

pub(super) fn writes_a_part(node: &Node) -> bool {
    matches!(&node.sink, Sink::Step(Some(path)) if !path.hops.is_empty())
}

pub(super) type Found<'a> = Result<Outline<'a>, Box<Diagnostic>>;
