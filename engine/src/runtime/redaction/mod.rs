//! Keeps keys and redacted fields out of all that a run stores or shows.

mod keys;
pub(super) mod marker;
mod secrets;
mod sources;

use std::borrow::Cow;

use globset::{Glob, GlobMatcher};

pub(super) use keys::is_key_variable;
pub(super) use marker::{has_marker, marker};
use secrets::Secrets;
pub(super) use sources::has_lost_secrets;

use crate::graph::{Graph, Node, Sink, sha256_hex};
use crate::machine::{Ending, Step};
use crate::value::{FieldPath, Hop, Map, Str, Value};

#[derive(Clone, Default)]
pub(super) struct Redaction {
    fields: Vec<GlobMatcher>,
    secrets: Secrets,
    /// Those that no step has taught it, once the run has been executed.
    before_steps: Option<Secrets>,
    /// The markers of secret answers, which are hidden as whole values too, however short they are.
    answers: Vec<(Value, Value)>,
}

/// The first values of a graph's fields, with markers in place of secrets.
pub fn shown_defaults(graph: &Graph) -> Map {
    Redaction::new(graph).state(&graph.state.initial(&Map::default()).unwrap_or_default())
}

impl Redaction {
    /// Hides the graph's redacted fields, and the keys in the environment.
    pub(super) fn new(graph: &Graph) -> Self {
        let graphs = graph.with_subgraphs();
        let globs = graphs.iter().flat_map(|graph| &graph.state.redacted);
        let glob = |text: &Str| Glob::new(text).or_else(|_| Glob::new(&globset::escape(text))).ok();
        let mut redaction = Self {
            fields: globs.filter_map(glob).map(|it| it.compile_matcher()).collect(),
            ..Self::default()
        };
        redaction.hide_keys(keys::in_environment());
        if redaction.has_fields() {
            for defaults in graphs.iter().filter_map(|graph| graph.state.initial(&Map::default()).ok()) {
                redaction.learn("", &defaults.into());
            }
        }
        redaction
    }

    pub(super) fn has_fields(&self) -> bool {
        !self.fields.is_empty()
    }

    /// Takes names and keys.
    pub(super) fn hide_keys(&mut self, keys: impl IntoIterator<Item = (String, String)>) {
        for (name, key) in keys {
            if !keys::is_stand_in(key.trim()) {
                self.secrets.add_key(&name, key.trim());
            }
        }
    }

    pub(super) fn hide_answer(&mut self, name: &str, answer: &Value) {
        for secrets in self.before_steps.iter_mut().chain([&mut self.secrets]) {
            secrets.add(name, answer);
        }
        self.answers.extend(answer.is_truthy().then(|| (marker(name).into(), answer.clone())));
    }

    /// Comes before each execution, which learns again what its steps write. A request is known by its
    /// markers, so they must be the same each time.
    pub(super) fn rewind(&mut self) {
        self.secrets = self.before_steps.get_or_insert_with(|| self.secrets.clone()).clone();
    }

    fn is_idle(&self) -> bool {
        self.secrets.is_empty() && self.answers.is_empty()
    }

    /// Hides what the redacted fields hold within `value`, which stands at the dotted `path`.
    pub(super) fn learn(&mut self, path: &str, value: &Value) {
        match value {
            _ if !self.has_fields() => {}
            _ if self.covers(path) => self.secrets.add(path, value),
            Value::Map(map) => map.iter().for_each(|(key, part)| self.learn(&join(path, key), part)),
            Value::List(items) => items.iter().for_each(|part| self.learn(path, part)),
            _ => {}
        }
    }

    /// The same for what a node gives. Its step may be held back while later nodes already use that.
    pub(super) fn learn_output(&mut self, node: &Node, output: &Value) {
        if let (true, Sink::Step(Some(path))) = (self.has_fields(), &node.sink) {
            self.learn(&dotted(path), output);
        }
    }

    /// Whether a glob names the dotted `path`, one of its keys, or a path that it is under.
    fn covers(&self, path: &str) -> bool {
        let above = path.match_indices('.').map(|(at, _)| &path[..at]);
        let mut names = path.split('.').chain(above).chain([path]).filter(|name| !name.is_empty());
        self.has_fields() && names.any(|name| self.fields.iter().any(|glob| glob.is_match(name)))
    }

    /// The redacted field that all of this node's output goes to, if one does.
    pub(super) fn field_of(&self, node: &Node) -> Option<String> {
        let Sink::Step(Some(path)) = &node.sink else { return None };
        Some(dotted(path)).filter(|path| self.covers(path))
    }

    pub(super) fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.secrets.mask(text, 0)
    }

    /// Whether the end of `text` is the start of a secret, which more text may complete.
    pub(super) fn may_end_in_secret(&self, text: &str) -> bool {
        self.secrets.may_be_completed(text)
    }

    /// `value` with markers for the secrets in its text.
    pub(super) fn value(&self, value: &Value) -> Value {
        if self.is_idle() {
            return value.clone();
        }
        let whole = |part: &Value| {
            self.answers.iter().find(|(_, answer)| answer == part).map(|(marker, _)| marker.clone())
        };
        rewrite(value, &whole, &|text| self.text(text).as_ref().into())
    }

    /// As [`value`](Self::value), for the part of a state at the dotted `path`.
    pub(super) fn part(&self, path: &str, value: &Value) -> Value {
        match value {
            _ if !self.has_fields() => self.value(value),
            Value::Null => Value::Null,
            _ if self.covers(path) && value.as_str() != Some("") => marker(path).into(),
            Value::Map(map) => {
                Value::map(map.iter().map(|(key, part)| (key.clone(), self.part(&join(path, key), part))))
            }
            Value::List(items) => Value::list(items.iter().map(|part| self.part(path, part))),
            _ => self.value(value),
        }
    }

    pub(super) fn state(&self, state: &Map) -> Map {
        state.iter().map(|(name, value)| (name.clone(), self.part(name, value))).collect()
    }

    /// Learns the secrets that `step` writes, and hides them.
    pub(super) fn step(&mut self, step: &mut Step) {
        if !self.has_fields() && self.is_idle() {
            return;
        }
        // An AgentLoom step writes its result twice: to its output, then to its record under `steps`.
        let mut hidden = None;
        for (path, value) in &mut step.writes {
            let path = dotted(path);
            self.learn(&path, value);
            if let (Some(marker), Some(record)) = (hidden.take(), value.as_map()) {
                let mut record = record.clone();
                record.entry("output".into()).and_modify(|output| *output = marker);
                *value = record.into();
            }
            *value = self.part(&path, value);
            hidden = self.covers(&path).then(|| value.clone());
        }
        for fact in step.asserted.iter_mut().chain(&mut step.retracted).chain(&mut step.audit) {
            fact.slots = self.value(&fact.slots);
        }
        for violation in &mut step.violations {
            violation.reason = self.text(&violation.reason).as_ref().into();
        }
        step.note.iter_mut().for_each(|note| *note = self.text(note).into_owned());
    }

    pub(super) fn ending(&self, mut ending: Ending) -> Ending {
        match &mut ending {
            Ending::Done => {}
            Ending::Failed(text) | Ending::Cancelled(text) => *text = self.text(text).into_owned(),
            Ending::Waiting(pending) => {
                let question = &mut pending.question;
                question.prompt = self.text(&question.prompt).into_owned();
                question.payload = question.payload.as_ref().map(|payload| self.value(payload));
            }
        }
        ending
    }

    /// A request as the journal keeps it: as a hash, if it may hold a secret. What is hashed has markers for
    /// the secrets, so a run can go on with a key that has been replaced.
    pub(super) fn request(&self, request: Value) -> Value {
        let json = self.value(&request).to_json();
        let masked = marker::plain(&json);
        if !self.has_fields() && !masked.contains(marker::OPENING) {
            return request;
        }
        let kept = ["kind", "name"].into_iter().filter_map(|key| Some((key, self.value(request.get(key)?))));
        Value::map(kept.chain([("sha256", sha256_hex(&*masked).into())]))
    }

    /// `value` with the secrets that are known in place of their markers.
    pub(super) fn restore(&self, value: &Value) -> Value {
        let whole = |part: &Value| {
            self.answers.iter().find(|(marker, _)| marker == part).map(|(_, answer)| answer.clone())
        };
        marker::unmasked(&rewrite(value, &whole, &Str::clone), |name| self.secrets.named(name))
    }
}

/// `value` with the parts that `whole` replaces, and each other text changed.
fn rewrite(value: &Value, whole: &impl Fn(&Value) -> Option<Value>, change: &impl Fn(&Str) -> Str) -> Value {
    whole(value).unwrap_or_else(|| match value {
        Value::Text(text) => change(text).into(),
        Value::List(items) => Value::list(items.iter().map(|item| rewrite(item, whole, change))),
        Value::Map(map) => {
            Value::map(map.iter().map(|(key, item)| (change(key), rewrite(item, whole, change))))
        }
        other => other.clone(),
    })
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

fn dotted(path: &FieldPath) -> String {
    let keys = path.hops.iter().filter_map(|hop| if let Hop::Key(key) = hop { Some(key) } else { None });
    keys.fold(path.field.to_string(), |path, key| join(&path, key))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::load_files;

    #[test]
    fn each_execution_stores_the_same_requests() {
        let graph =
            load_files("name: w\nstate_schema: {pin: {redact: true}}\nsteps: [{id: a, type: approval_gate}]");
        let mut redaction = Redaction::new(&graph);
        let mut execute = || {
            redaction.rewind();
            ["1111", "2222"].map(|pin| {
                redaction.learn("pin", &pin.into());
                redaction.request("1111 2222".into())
            })
        };
        assert_eq!(execute(), execute());
    }
}
