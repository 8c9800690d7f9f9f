//! Keeps keys and redacted fields out of all that a run stores or shows.
//!
//! A secret is replaced by a marker that names it, so whoever knows the secret again can put it back.

use std::borrow::Cow;
use std::cmp::Reverse;

use globset::{Glob, GlobMatcher};

use crate::graph::{Graph, Node, Sink, sha256_hex};
use crate::machine::{Ending, Step};
use crate::sources::Snapshot;
use crate::value::{FieldPath, Hop, Map, Str, Value};

const MARKER: &str = "<redacted:";
/// Shorter text is hidden only in the fields that hold it, since it may turn up anywhere by chance.
const SHORTEST_SECRET: usize = 4;
/// Shorter keys are stand-ins, which local servers take.
const SHORTEST_KEY: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Redaction {
    fields: Vec<GlobMatcher>,
    /// Each marker with its secret, the longest secret first.
    secrets: Vec<(String, Str)>,
    /// Secret answers, which are hidden as whole values too, however short they are and whatever their type.
    answers: Vec<(Value, Value)>,
}

pub(super) fn marker(name: &str) -> String {
    format!("{MARKER}{name}>")
}

/// A secret as it is, and as it stands inside JSON and inside a printed mapping, each with its marker's suffix.
pub(super) fn spellings(secret: &Value) -> [(&'static str, Str); 3] {
    let text = Value::from(secret.to_text());
    let unquoted = |quoted: String| Str::from(&quoted[1..quoted.len() - 1]);
    [
        ("", secret.to_text()),
        (":json", unquoted(text.to_json())),
        (":python", unquoted(text.repr().to_string())),
    ]
}

pub(super) fn has_marker(value: &Value) -> bool {
    value.to_json().contains(MARKER)
}

/// The first values of a graph's fields, with markers in place of secrets.
pub fn shown_defaults(graph: &Graph) -> Map {
    Redaction::new(graph).state(&graph.state.initial(&Map::default()).unwrap_or_default())
}

impl Redaction {
    /// Hides the graph's redacted fields, and every `*_API_KEY` of the environment.
    pub(super) fn new(graph: &Graph) -> Self {
        let graphs = graph.with_subgraphs();
        let globs = graphs.iter().flat_map(|graph| &graph.state.redacted);
        let glob = |text: &Str| Glob::new(text).or_else(|_| Glob::new(&globset::escape(text))).ok();
        let mut redaction = Self {
            fields: globs.filter_map(glob).map(|it| it.compile_matcher()).collect(),
            ..Self::default()
        };
        for (name, key) in std::env::vars_os() {
            if let Some((name, key)) =
                name.to_str().filter(|name| name.ends_with("_API_KEY")).zip(key.to_str())
            {
                redaction.hide_key(name, key);
            }
        }
        if redaction.has_fields() {
            graphs
                .iter()
                .filter_map(|graph| graph.state.initial(&Map::default()).ok())
                .for_each(|it| redaction.learn("", &it.into()));
        }
        redaction
    }

    pub(super) fn has_fields(&self) -> bool {
        !self.fields.is_empty()
    }

    pub(super) fn hide_key(&mut self, name: &str, key: &str) {
        if key.trim().len() >= SHORTEST_KEY {
            self.hide(name, &key.trim().into());
        }
    }

    pub(super) fn hide_answer(&mut self, name: &str, answer: &Value) {
        self.hide(name, answer);
        self.answers.extend(answer.is_truthy().then(|| (marker(name).into(), answer.clone())));
    }

    fn is_idle(&self) -> bool {
        self.secrets.is_empty() && self.answers.is_empty()
    }

    /// From now on, hides each text in `value` wherever it turns up.
    fn hide(&mut self, name: &str, value: &Value) {
        match value {
            Value::Map(map) => map.iter().for_each(|(key, part)| self.hide(&format!("{name}.{key}"), part)),
            Value::List(items) => {
                items.iter().zip(0..).for_each(|(part, at)| self.hide(&format!("{name}.{at}"), part))
            }
            Value::Null | Value::Bool(_) => {}
            _ if value.to_text().len() < SHORTEST_SECRET => {}
            _ => {
                for (suffix, secret) in spellings(value) {
                    self.hide_text(marker(&format!("{name}{suffix}")), secret);
                }
            }
        }
    }

    fn hide_text(&mut self, own: String, secret: Str) {
        if self.secrets.iter().all(|(_, known)| *known != secret) && !secret.contains(MARKER) {
            // A marker must stand for one secret, so a later one takes its name over from an earlier.
            self.secrets.iter_mut().filter(|(it, _)| *it == own).for_each(|(it, _)| *it = marker("earlier"));
            self.secrets.push((own, secret));
            self.secrets.sort_by_key(|(_, secret)| Reverse(secret.len()));
        }
    }

    /// Hides what the redacted fields hold within `value`, which stands at the dotted `path`.
    pub(super) fn learn(&mut self, path: &str, value: &Value) {
        match value {
            _ if !self.has_fields() => {}
            _ if self.covers(path) => self.hide(path, value),
            Value::Map(map) => map.iter().for_each(|(key, part)| self.learn(&join(path, key), part)),
            Value::List(items) => items.iter().for_each(|part| self.learn(path, part)),
            _ => {}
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
        self.secrets.iter().fold(text.into(), |text, (marker, secret)| match text.contains(&**secret) {
            true => text.replace(&**secret, marker).into(),
            false => text,
        })
    }

    /// Whether the end of `text` is the start of a secret, which more text may complete.
    pub(super) fn may_end_in_secret(&self, text: &str) -> bool {
        let mut ends = text.char_indices().map(|(at, _)| &text[at..]);
        ends.any(|end| {
            self.secrets.iter().any(|(_, secret)| secret.len() > end.len() && secret.starts_with(end))
        })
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
        step.asserted
            .iter_mut()
            .chain(&mut step.retracted)
            .for_each(|fact| fact.slots = self.value(&fact.slots));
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
        let masked = self.value(&request);
        if masked == request && !self.has_fields() && !has_marker(&request) {
            return request;
        }
        let kept = ["kind", "name"].into_iter().filter_map(|key| Some((key, masked.get(key)?.clone())));
        Value::map(kept.chain([("sha256", sha256_hex(masked.to_json()).into())]))
    }

    /// The graph's files without the keys in them and the defaults of redacted fields, if they hold any.
    pub(super) fn sources(&self, graph: &Graph, sources: &Snapshot) -> Option<Snapshot> {
        let mut defaults = Vec::new();
        for graph in graph.with_subgraphs().into_iter().filter(|_| self.has_fields()) {
            for member in graph.document.get("state").members() {
                let (written, span) = (member.value.value(), member.value.span);
                let masked = self.part(&member.key, &written);
                defaults.extend(
                    (masked != written).then(|| (&graph.source.path, span.range(), masked.to_json())),
                );
            }
        }
        defaults.sort_by_key(|(_, range, _)| Reverse(range.start));
        defaults.dedup();
        let mut masked = sources.clone();
        for (path, text) in &mut masked.files {
            let (mut edited, mut limit) = (text.to_string(), text.len());
            for (_, range, marker) in defaults.iter().filter(|(file, ..)| *file == path) {
                // Aliases let two defaults share their text.
                if let Some(written) = edited.get(range.clone()).filter(|_| range.end <= limit) {
                    edited.replace_range(range.start..range.start + written.trim_end().len(), marker);
                    limit = range.start;
                }
            }
            let long = self.secrets.iter().filter(|(_, secret)| secret.len() >= SHORTEST_KEY);
            *text = long.fold(edited, |text, (marker, secret)| text.replace(&**secret, marker)).into();
        }
        (masked.files != sources.files).then_some(masked)
    }

    /// `value` with the secrets that are known in place of their markers.
    pub(super) fn restore(&self, value: &Value) -> Value {
        let whole = |part: &Value| {
            self.answers.iter().find(|(marker, _)| marker == part).map(|(_, answer)| answer.clone())
        };
        rewrite(value, &whole, &|text| {
            self.secrets
                .iter()
                .fold(text.to_string(), |text, (marker, secret)| text.replace(marker, secret))
                .into()
        })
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
