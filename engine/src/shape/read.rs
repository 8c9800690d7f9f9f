//! Reads YAML against a shape, reporting each way in which it does not fit.

use std::sync::Arc;

use super::{Data, Key, Member, Record, Role, Setting, Shape, Tagged, is_python_class};
use crate::diagnostic::{Code, Diagnostic, Name, Span, closest, listing};
use crate::syntax::{Entry, Kind, Node, Style, Text};
use crate::template::{Syntax, Template};
use crate::value::{FieldPath, Str, Type, Value};

/// `subject` is what messages call the whole, such as "the graph".
pub fn read(node: &Node, shape: &Shape, subject: &str, problems: &mut Vec<Diagnostic>) -> Setting {
    Reader { problems, members: Vec::new() }.read(
        node,
        shape,
        Owner { name: subject, is_key: false, span: None },
    )
}

struct Reader<'a> {
    problems: &'a mut Vec<Diagnostic>,
    /// The finished members of all the records that are being read.
    members: Vec<Member>,
}

/// What holds the value being read: messages name it, and what is missing is marked on it.
#[derive(Clone, Copy)]
struct Owner<'a> {
    name: &'a str,
    is_key: bool,
    span: Option<Span>,
}

impl<'a> Owner<'a> {
    /// An item of a list goes by its `id`, if it has one.
    fn of_item(item: &'a Node) -> Self {
        match item.get("id").and_then(Node::scalar).filter(|id| !id.text.is_empty()) {
            Some(id) => Self { name: &id.text, is_key: true, span: Some(id.text.span) },
            None => Self { name: "this item", is_key: false, span: None },
        }
    }
}

impl std::fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.is_key { write!(f, "`{}`", self.name) } else { f.write_str(self.name) }
    }
}

impl Reader<'_> {
    fn read(&mut self, node: &Node, shape: &Shape, owner: Owner) -> Setting {
        let data = match shape.has_outline_of(node) {
            true => self.data(node, shape, owner),
            false => self.misfit(Code::WrongType, node, shape, owner),
        };
        Setting { span: node.span, data }
    }

    fn data(&mut self, node: &Node, shape: &Shape, owner: Owner) -> Data {
        match (shape, &node.kind) {
            (Shape::Any | Shape::Scalar | Shape::Document(_), _) => Data::Raw(node.clone()),
            (Shape::Argument, _) => self.argument(node),
            (Shape::Either(options), _) => {
                let option = options.iter().find(|option| option.has_outline_of(node));
                option.map_or(Data::Absent, |option| self.data(node, option, owner))
            }
            (Shape::Record(record), _) => self.record(node, record, owner),
            (Shape::Tagged(tagged), _) => self.tagged(node, tagged, owner),
            (Shape::List { item, min }, _) => {
                let items =
                    node.items().iter().map(|node| self.read(node, item, Owner::of_item(node))).collect();
                self.too_few(node, node.items().len(), *min, owner).unwrap_or(Data::List(items))
            }
            (Shape::Text(role), Kind::Scalar(scalar)) => Data::Text(scalar.text.clone(), *role),
            (Shape::Template(syntax), Kind::Scalar(scalar)) => self.template(&scalar.text, *syntax),
            (Shape::Word(words), Kind::Scalar(scalar)) if words.contains(&&*scalar.text) => {
                Data::Text(scalar.text.clone(), Role::Plain)
            }
            (Shape::Word(words), Kind::Scalar(scalar)) => {
                let (word, span) = (&*scalar.text, scalar.text.span);
                let problem =
                    Diagnostic::new(Code::InvalidValue, span, format!("{owner} cannot be `{word}`"));
                let longer = words.iter().find(|short| word.to_lowercase().starts_with(**short));
                self.invalid(match longer {
                    Some(short) => problem.suggest(short),
                    None => problem.suggest_among(word, words.iter().copied()),
                })
            }
            _ => match quantity(node, shape) {
                Ok(value) => Data::Value(value),
                Err(code) => self.misfit(code, node, shape, owner),
            },
        }
    }

    fn tagged(&mut self, node: &Node, tagged: &Tagged, owner: Owner) -> Data {
        let misspelt = || node.entries().iter().find(|entry| closest(&entry.key, [tagged.tag]).is_some());
        let entry = node.entry(tagged.tag).or_else(misspelt);
        let tag = entry
            .and_then(|entry| entry.value.scalar())
            .map(|scalar| &scalar.text)
            .filter(|tag| !tag.is_empty());
        if let Some(variant) = tag.and_then(|tag| tagged.variant(tag)) {
            return self.record(
                &without_unused_defaults(node, tagged, &variant.record),
                &variant.record,
                owner,
            );
        }
        let data = self.record(node, &tagged.other, owner);
        let Some(tag) = tag.filter(|tag| !(tagged.takes_python_class && is_python_class(tag))) else {
            return data;
        };
        let problem =
            Diagnostic::new(Code::UnknownKind, tag.span, format!("there is no {} `{}`", tagged.noun, &**tag));
        self.problems.push(problem.suggest_among(tag, tagged.variants.iter().map(|variant| variant.name)));
        data
    }

    fn record(&mut self, node: &Node, record: &Record, owner: Owner) -> Data {
        let own = self.members.len();
        // What is missing is marked on the mapping's key, or else on its first entry's.
        let first = node.entries().first().map_or(node.span, |entry| entry.key.span);
        let head = owner.span.unwrap_or(first);
        for entry in node.entries() {
            let inner = Owner { name: &entry.key, is_key: true, span: Some(entry.key.span) };
            match (record.key(&entry.key).or_else(|| self.intended_key(node, entry, record)), &record.rest) {
                (Some(key), _) if !key.is_required && entry.value.is_null() => {}
                (Some(key), _) => {
                    let mut member =
                        Member::written(entry, Role::Plain, self.read(&entry.value, &key.shape, inner));
                    member.key.text = Str::new_static(key.name);
                    self.members.push(member);
                }
                (None, Some((role, shape))) => {
                    let value = self.read(&entry.value, shape, inner);
                    self.members.push(Member::written(entry, *role, value));
                }
                (None, None) => {}
            }
        }
        for key in record.keys.iter().filter(|key| key.is_required || key.default.is_some()) {
            if !self.members[own..].iter().any(|member| member.key.text == key.name) {
                let value = Setting { span: head, data: self.left_out(key, head, owner) };
                let key = Name::new(Str::new_static(key.name), head);
                self.members.push(Member {
                    key,
                    key_style: Style::Plain,
                    key_role: Role::Plain,
                    is_written: false,
                    value,
                });
            }
        }
        let members: Arc<[Member]> = self.members.drain(own..).collect();
        self.too_few(node, members.len(), record.min, owner).unwrap_or(Data::Record(members))
    }

    /// Reports a key that the record does not have. A slip for one that is absent is read as that one.
    fn intended_key<'r>(&mut self, node: &Node, entry: &Entry, record: &'r Record) -> Option<&'r Key> {
        let is_open = record.rest.is_some();
        let absent =
            record.keys.iter().filter(|key| (key.is_required || !is_open) && node.entry(key.name).is_none());
        let absent = absent.map(|key| key.name);
        // `budget` for `budget_usd`
        let mut longer =
            absent.clone().filter(|name| !is_open && name.split('_').any(|word| entry.key.text == word));
        let near = closest(&entry.key, absent).or_else(|| longer.next().filter(|_| longer.next().is_none()));
        if near.is_some() || !is_open {
            let problem =
                Diagnostic::new(Code::UnknownKey, entry.key.span, format!("unknown key `{}`", entry.key));
            self.problems.push(match near {
                Some(near) => problem.suggest(near),
                None => problem
                    .with_help(format!("expected {}", listing(record.keys.iter().map(|key| key.name), "or"))),
            });
        }
        record.key(near?)
    }

    fn left_out(&mut self, key: &Key, head: Span, owner: Owner) -> Data {
        match (&key.default, &key.shape) {
            (Some(Value::Text(text)), shape) => {
                let role = if let Shape::Text(role) = shape { *role } else { Role::Plain };
                Data::Text(Text::verbatim(text.clone(), head), role)
            }
            (Some(_), Shape::Record(record)) => self.record(&Node::empty(head), record, owner),
            (Some(value), _) => Data::Value(value.clone()),
            (None, _) => {
                let problem =
                    Diagnostic::new(Code::MissingKey, head, format!("{owner} needs `{}`", key.name));
                let doc = key.doc.trim_end_matches('.');
                self.invalid(problem.with_help(format!("add it: {}{}", doc[..1].to_lowercase(), &doc[1..])))
            }
        }
    }

    fn argument(&mut self, node: &Node) -> Data {
        let inner = |reader: &mut Self, node: &Node| Setting { span: node.span, data: reader.argument(node) };
        let text = match &node.kind {
            Kind::List(items) => return Data::List(items.iter().map(|item| inner(self, item)).collect()),
            Kind::Map(entries) => {
                let members = entries
                    .iter()
                    .map(|entry| Member::written(entry, Role::Plain, inner(self, &entry.value)));
                return Data::Record(members.collect());
            }
            Kind::Scalar(scalar) if node.value().as_str().is_some() => &scalar.text,
            Kind::Scalar(_) => return Data::Raw(node.clone()),
        };
        if let Some(path) = text.strip_prefix("state.").and_then(FieldPath::parse) {
            let name = text.name_at("state.".len().."state.".len() + path.field.len());
            return Data::StateValue(path.into(), name);
        }
        // Literal JSON and shell braces are at home in an argument, unless it plainly means to be a template.
        let reported = self.problems.len();
        match self.template(text, Syntax::Paths) {
            Data::Invalid(_) if !text.contains("{state") => {
                self.problems.truncate(reported);
                Data::Template(Template::literal(text).into())
            }
            data => data,
        }
    }

    fn template(&mut self, text: &Text, syntax: Syntax) -> Data {
        let reported = self.problems.len();
        let template = Template::parse(text, syntax, self.problems);
        match self.problems.get(reported) {
            Some(problem) => Data::Invalid(problem.message.as_str().into()),
            None => Data::Template(Arc::new(template)),
        }
    }

    fn too_few(&mut self, node: &Node, count: usize, min: usize, owner: Owner) -> Option<Data> {
        let message =
            || format!("{owner} needs at least {min} {}", if min == 1 { "entry" } else { "entries" });
        (count < min).then(|| self.invalid(Diagnostic::new(Code::InvalidValue, node.span, message())))
    }

    fn misfit(&mut self, code: Code, node: &Node, shape: &Shape, owner: Owner) -> Data {
        let span = owner.span.filter(|_| node.span.is_empty()).unwrap_or(node.span);
        let problem = Diagnostic::new(
            code,
            span,
            format!("{owner} must be {}, not {}", shape.describe(), node.describe()),
        );
        self.invalid(match (shape, &node.kind) {
            (Shape::List { .. }, Kind::Scalar(scalar)) if !node.is_empty() && !scalar.text.contains('\n') => {
                problem.with_help(format!("write it as `[{}]`", &*scalar.text))
            }
            (Shape::Template(_) | Shape::Text(_), Kind::Map(_)) => {
                problem.with_help("text that starts with `{` or holds `: ` needs quotes")
            }
            _ => problem,
        })
    }

    fn invalid(&mut self, problem: Diagnostic) -> Data {
        let data = Data::Invalid(problem.message.as_str().into());
        self.problems.push(problem);
        data
    }
}

fn without_unused_defaults(node: &Node, tagged: &Tagged, record: &Record) -> Node {
    let is_unused = |entry: &Entry| {
        !node.span.contains(entry.key.span)
            && record.key(&entry.key).is_none()
            && tagged.variants.iter().any(|other| other.record.key(&entry.key).is_some())
    };
    if !tagged.shares_defaults || !node.entries().iter().any(is_unused) {
        return node.clone();
    }
    let kept = node.entries().iter().filter(|entry| !is_unused(entry)).cloned();
    Node { span: node.span, kind: Kind::Map(kept.collect()) }
}

/// A flag, a number or a duration. As in the Python tools, quotes around one are harmless,
/// `1` is a flag and `100.0` a whole number.
fn quantity(node: &Node, shape: &Shape) -> Result<Value, Code> {
    let read = |ty: Type| {
        let value = match node.value() {
            Value::Float(number) if ty == Type::INT && number.fract() == 0.0 => Value::Int(number as i64),
            other => other,
        };
        let parsed = if ty.admits(&value) { Some(value) } else { ty.parse(&value.to_text()) };
        parsed.ok_or(Code::WrongType)
    };
    let within = |value: Value, min: f64, max: f64| {
        value
            .as_float()
            .is_some_and(|number| (min..=max).contains(&number))
            .then_some(value)
            .ok_or(Code::InvalidValue)
    };
    match *shape {
        Shape::Int { min, max } => within(read(Type::INT)?, min as f64, max as f64),
        Shape::Number { min, max } => within(read(Type::FLOAT)?, min, max),
        Shape::Duration => {
            let spelt = || node.scalar()?.text.parse::<jiff::Span>().ok();
            let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
            let seconds =
                || spelt()?.to_duration(days_are_24_hours).ok().map(|duration| duration.as_secs_f64().into());
            within(read(Type::FLOAT).or_else(|code| seconds().ok_or(code))?, 0.0, u32::MAX.into())
        }
        _ => read(Type::BOOL),
    }
}
