//! Reads a test file, and holds each name in it against the graph.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Claim, Expectation, Property, Scenario, Suite};
use crate::diagnostic::{Code, Diagnostic, Name, Severity, closest};
use crate::graph::{Graph, Openness, Sink};
use crate::preview::fixtures::written_fields;
use crate::preview::place::{Place, prefix};
use crate::preview::{Fixtures, USAGE_KEY};
use crate::rules::Reference;
use crate::shape::{self, Member, Setting};
use crate::sources::Source;
use crate::syntax::{self, Document};
use crate::value::{FieldPath, Str, Value};

impl Suite {
    pub fn read(graph: &Graph, source: Arc<Source>, parsed: &Document) -> Self {
        let mut reader = Reader {
            graph,
            used: used_fields(graph),
            problems: parsed.problems.clone(),
            references: Vec::new(),
        };
        let document = match parsed.root.is_null() {
            true => Setting::default(),
            false => shape::read(&parsed.root, super::shape(), "a test file", &mut reader.problems),
        };
        let written = parsed.root.get("scenarios").map(syntax::Node::items).unwrap_or_default();
        let scenarios = document.get("scenarios").items().iter().zip(written);
        let scenarios: Vec<_> =
            scenarios.map(|(setting, written)| reader.scenario(setting, written)).collect();
        let always = document.get("always").items().iter().filter_map(|it| reader.property(it)).collect();
        let Reader { mut problems, references, .. } = reader;
        problems.extend(duplicates(&scenarios));
        if !graph.damaged.is_empty() {
            problems.retain(|problem| !matches!(problem.code, Code::UnknownNode | Code::UnknownField));
        }
        Self { source, document, scenarios, always, references, problems, damaged: parsed.damaged.clone() }
    }
}

struct Reader<'a> {
    graph: &'a Graph,
    used: BTreeSet<Str>,
    problems: Vec<Diagnostic>,
    references: Vec<Reference>,
}

impl Reader<'_> {
    fn scenario(&mut self, setting: &Setting, written: &syntax::Node) -> Scenario {
        let fixtures = written.get("fixtures").filter(|fixtures| fixtures.is_map());
        Scenario {
            name: setting.get("name").name().unwrap_or_else(|| Name::new("", setting.span)),
            span: setting.span,
            inputs: setting.get("inputs").members().iter().filter_map(|it| self.input(it)).collect(),
            fixtures: fixtures.map(|fixtures| self.fixtures(fixtures)).unwrap_or_default(),
            expect: self.expectation(setting.get("expect")),
        }
    }

    fn input(&mut self, Member { key, value, .. }: &Member) -> Option<(Str, Value)> {
        self.field(key);
        let (state, written) = (&self.graph.state, value.raw()?);
        let (ty, value) = (state.type_of(key), written.value_as(state.input_type(key)));
        if !ty.admits(&value) {
            let message = format!("the input `{key}` must be {ty}, not {}", written.describe());
            self.problems.push(Diagnostic::new(Code::WrongType, written.span, message));
        }
        Some((key.text.clone(), value))
    }

    fn fixtures(&mut self, written: &syntax::Node) -> Fixtures {
        for entry in written.entries() {
            self.refer_to_node(&entry.key);
            let Ok(place) = Place::of_fixture(self.graph, &entry.key) else { continue };
            for field in written_fields(&entry.value) {
                let is_field = match &place.node.sink {
                    Sink::Fields => true,
                    Sink::Step(path) => path.as_ref().is_some_and(|path| path.to_string() == field.key.text),
                };
                if is_field
                    && field.key.text != USAGE_KEY
                    && place.graphs.iter().any(|graph| std::ptr::eq(*graph, self.graph))
                {
                    self.references.push(Reference::Field(field.key.clone()));
                }
            }
        }
        // A scenario that rests on one proves nothing about real runs.
        self.problems.extend(Fixtures::impossible_outputs(self.graph, written));
        Fixtures::read(self.graph, written, &mut self.problems)
    }

    fn expectation(&mut self, expect: &Setting) -> Expectation {
        let (status, path) = (expect.get("status"), expect.get("path"));
        Expectation {
            status: status.as_str().and_then(|word| Some((word.parse().ok()?, status.span))),
            error: expect.get("error").name(),
            path: (!path.is_absent()).then(|| (self.nodes(path), path.span)),
            visits: self.nodes(expect.get("visits")),
            avoids: self.nodes(expect.get("avoids")),
            state: expect.get("state").members().iter().filter_map(|it| self.last_value(it)).collect(),
        }
    }

    fn last_value(&mut self, Member { key, value, .. }: &Member) -> Option<(FieldPath, syntax::Node)> {
        let path = FieldPath::parse(key).unwrap_or_else(|| FieldPath::field(key.text.clone()));
        self.field(&prefix(key, path.field.len()));
        Some((path, value.raw()?.clone()))
    }

    fn property(&mut self, setting: &Setting) -> Option<Property> {
        let [visit, before] = ["visit", "before"].map(|key| setting.get(key).name());
        visit.iter().chain(&before).for_each(|name| self.node(name));
        let has_own_finding =
            |it: &Diagnostic| it.code != Code::UnknownNode && setting.span.contains(it.span);
        let claim = match (visit, before, &self.nodes(setting.get("never_both"))[..]) {
            (Some(node), before, []) => Claim::Visit { node, before },
            (None, None, [one, other]) => Claim::NeverBoth(one.clone(), other.clone()),
            _ if self.problems.iter().any(has_own_finding) => return None,
            _ => {
                let problem = Diagnostic::new(Code::InvalidValue, setting.span, "this is not a property");
                let help = "write `{visit: A}`, `{visit: A, before: B}` or `{never_both: [A, B]}`";
                self.problems.push(problem.with_help(help));
                return None;
            }
        };
        Some(Property { span: setting.span, claim })
    }

    fn nodes(&mut self, list: &Setting) -> Vec<Name> {
        list.names().inspect(|name| self.node(name)).collect()
    }

    fn node(&mut self, path: &Name) {
        self.refer_to_node(path);
        self.problems.extend(Place::find(self.graph, path).err().map(|problem| *problem));
    }

    fn refer_to_node(&mut self, path: &Name) {
        let own = path.find(['/', '?']).filter(|_| self.graph.node(path).is_none());
        self.references.push(Reference::Node(prefix(path, own.unwrap_or(path.len()))));
    }

    fn field(&mut self, name: &Name) {
        self.references.push(Reference::Field(name.clone()));
        let state = &self.graph.state;
        if state.openness == Openness::Closed && !state.may_hold(name) {
            let problem =
                Diagnostic::new(Code::UnknownField, name.span, format!("the state has no field `{name}`"));
            self.problems.push(problem.suggest_among(name, state.names()));
        } else if state.openness == Openness::Open && !self.used.contains(name.as_str()) {
            // Any field may exist there, so only a slip is reported.
            let near = closest(name, self.used.iter().map(Str::as_str));
            let problem =
                Diagnostic::new(Code::UnknownField, name.span, format!("no step uses the field `{name}`"));
            self.problems.extend(near.map(|near| problem.with_severity(Severity::Warning).suggest(near)));
        }
    }
}

/// The fields that the graph or a subgraph declares, reads or writes.
fn used_fields(root: &Graph) -> BTreeSet<Str> {
    let mut used = BTreeSet::from([Str::new_static("steps")]);
    for graph in root.with_subgraphs() {
        let written = graph.nodes.iter().flat_map(|node| &node.ports.writes).map(|port| &port.field.text);
        used.extend(graph.state.fields.keys().chain(written).cloned());
        graph.references(&mut |reference| {
            if let Reference::Field(field) = reference {
                used.insert(field.text);
            }
        });
    }
    used
}

fn duplicates(scenarios: &[Scenario]) -> impl Iterator<Item = Diagnostic> {
    let mut firsts = FxHashMap::default();
    scenarios.iter().map(|it| &it.name).filter(|name| !name.is_empty()).filter_map(move |name| {
        let first = *firsts.entry(&name.text).or_insert(name.span);
        (first != name.span).then(|| {
            Diagnostic::new(Code::DuplicateId, name.span, format!("another scenario is named `{name}`"))
                .with_related(first, "the first one")
                .with_help("rename one of them")
        })
    })
}
