//! What is certain about a value before any run: its type, and the keys of a tool's result.

use rustc_hash::FxHashMap;

use super::Subject;
use crate::catalog::{Effect, KindId, find_tool};
use crate::diagnostic::{Code, Diagnostic, Name};
use crate::graph::{Flow, Graph, NodeId, Openness, Sink};
use crate::template::{Access, Placeholder};
use crate::value::{BaseType, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Outline {
    pub(super) ty: Type,
    parts: Parts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Parts {
    Unknown,
    Keys(&'static [(&'static str, Type)]),
    /// `steps`
    Records,
    /// `steps.ID`
    Record(NodeId),
}

pub(super) struct Outlines<'a> {
    graph: &'a Graph,
    writers: FxHashMap<&'a str, Vec<NodeId>>,
    /// What all writers of a field agree on, and the first layer in which one of them runs.
    written: FxHashMap<&'a str, (Outline, usize)>,
    /// A parent may pass in anything.
    has_parent: bool,
}

impl Default for Outline {
    fn default() -> Self {
        Type::ANY.into()
    }
}

impl From<Type> for Outline {
    fn from(ty: Type) -> Self {
        Self { ty, parts: Parts::Unknown }
    }
}

impl<'a> Outlines<'a> {
    pub(super) fn of(Subject { graph, around, given, .. }: &Subject<'a>) -> Self {
        let has_parent = !around.is_empty() || !given.is_empty();
        let mut outlines =
            Self { graph, writers: FxHashMap::default(), written: FxHashMap::default(), has_parent };
        for (id, node) in graph.nodes.iter().enumerate() {
            let is_partial = matches!(&node.sink, Sink::Step(Some(path)) if !path.hops.is_empty());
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
    pub(super) fn of_field(&self, reader: NodeId, field: &str) -> Outline {
        let state = &self.graph.state;
        match (self.written.get(field), state.openness == Openness::Open) {
            (_, true) if field == "steps" => Outline { ty: Type::MAP, parts: Parts::Records },
            (Some((outline, layer)), true) if *layer < self.layer(reader) => *outline,
            (None, true) if !self.has_parent => state.input_type(field).into(),
            (Some((outline, _)), false) => Outline { ty: state.type_of(field), ..*outline },
            _ => state.type_of(field).into(),
        }
    }

    pub(super) fn of_placeholder(&self, reader: NodeId, placeholder: &Placeholder) -> Found {
        let field = placeholder.field.as_ref().map(|field| self.of_field(reader, field));
        placeholder.accesses.iter().try_fold(field.unwrap_or_default(), |outline, access| match access {
            Access::Item(index) if index.parse::<i64>().is_ok() => Ok(Outline::default()),
            _ => self.of_part(outline, access.name()),
        })
    }

    /// What `whole` holds under `key`, or why it cannot hold that.
    pub(super) fn of_part(&self, whole: Outline, key: &Name) -> Found {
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

    fn output(&self, node: NodeId) -> Outline {
        let node = &self.graph.nodes[node];
        let tool = node.ports.tools.first().filter(|_| node.kind.effect == Effect::Tool);
        match (node.kind.id, tool.and_then(|name| find_tool(self.graph.dialect.family(), name))) {
            (KindId::LlmCall | KindId::Router | KindId::ApprovalGate, _) => Type::TEXT.into(),
            (_, Some(tool)) if tool.result.is_empty() => Type::TEXT.into(),
            (_, Some(tool)) => Outline { ty: Type::MAP, parts: Parts::Keys(tool.result) },
            _ => Outline::default(),
        }
    }

    fn layer(&self, node: NodeId) -> usize {
        if let Flow::Layers(layers) = &self.graph.flow { layers.depth[node] } else { 0 }
    }
}

pub(super) type Found = Result<Outline, Box<Diagnostic>>;
