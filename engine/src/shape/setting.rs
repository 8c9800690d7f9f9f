//! A part of a file after it was read against its shape: typed, with defaults and spans.

use std::sync::Arc;
use std::time::Duration;

use super::Role;
use crate::diagnostic::{Name, Span};
use crate::syntax::{Entry, Node, Style, Text};
use crate::template::Template;
use crate::value::{FieldPath, Map, Str, Type, Value};

#[derive(Clone, Debug, Default)]
pub struct Setting {
    pub span: Span,
    pub data: Data,
}

#[derive(Clone, Debug, Default)]
pub enum Data {
    #[default]
    Absent,
    /// It was missing or wrong, which has been reported with this message.
    Invalid(Str),
    Value(Value),
    Text(Text, Role),
    Template(Arc<Template>),
    /// An argument written `state.PATH`, with the name of its field.
    StateValue(Arc<FieldPath>, Name),
    /// YAML whose type depends on where it goes.
    Raw(Node),
    List(Arc<[Setting]>),
    Record(Arc<[Member]>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub key: Name,
    pub key_style: Style,
    pub key_role: Role,
    /// False for a default, which has the span of what stands nearest.
    pub is_written: bool,
    pub value: Setting,
}

static ABSENT: Setting = Setting { span: Span { start: 0, end: 0 }, data: Data::Absent };

impl Setting {
    pub fn is_absent(&self) -> bool {
        matches!(self.data, Data::Absent)
    }

    pub fn members(&self) -> &[Member] {
        if let Data::Record(members) = &self.data { members } else { &[] }
    }

    pub fn items(&self) -> &[Setting] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    pub fn member(&self, key: &str) -> Option<&Member> {
        self.members().iter().find(|member| member.key.text == key)
    }

    /// The setting under `key`, which is absent if there is none; so look-ups chain.
    pub fn get(&self, key: &str) -> &Self {
        self.member(key).map_or(&ABSENT, |member| &member.value)
    }

    /// This record with only the members that `keeps` accepts.
    pub fn only(&self, keeps: impl Fn(&str) -> bool) -> Self {
        let members = self.members().iter().filter(|member| keeps(&member.key)).cloned();
        Self { span: self.span, data: Data::Record(members.collect()) }
    }

    pub fn text(&self) -> Option<&Text> {
        if let Data::Text(text, _) = &self.data { Some(text) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.text().map(|text| text.value.as_str())
    }

    pub fn name(&self) -> Option<Name> {
        self.text().map(Text::name)
    }

    /// The names in a list.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.items().iter().filter_map(Self::name)
    }

    pub fn template(&self) -> Option<&Template> {
        if let Data::Template(template) = &self.data { Some(template) } else { None }
    }

    pub fn raw(&self) -> Option<&Node> {
        if let Data::Raw(node) = &self.data { Some(node) } else { None }
    }

    pub fn flag(&self) -> Option<bool> {
        if let Data::Value(value) = &self.data { value.as_bool() } else { None }
    }

    pub fn number(&self) -> Option<f64> {
        if let Data::Value(value) = &self.data { value.as_float() } else { None }
    }

    pub fn count(&self) -> Option<usize> {
        self.number().map(|number| number as usize)
    }

    pub fn duration(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.number()?).ok()
    }

    /// Calls `visit` on this setting and on every one inside it, each with the member that holds it.
    pub fn walk<'a>(
        &'a self,
        holder: Option<&'a Member>,
        visit: &mut impl FnMut(&'a Self, Option<&'a Member>),
    ) {
        visit(self, holder);
        self.items().iter().for_each(|item| item.walk(holder, visit));
        self.members().iter().for_each(|member| member.value.walk(Some(member), visit));
    }

    /// The message of the first part that is missing or wrong.
    pub fn fault(&self) -> Option<Str> {
        let mut fault = None;
        self.walk(None, &mut |setting, _| {
            if let (None, Data::Invalid(message)) = (&fault, &setting.data) {
                fault = Some(message.clone());
            }
        });
        fault
    }

    /// What the author wrote, without defaults.
    pub fn written(&self) -> Value {
        match &self.data {
            Data::List(items) => Value::list(items.iter().map(Self::written)),
            Data::Record(members) => {
                let written = members.iter().filter(|member| member.is_written);
                Value::map(written.map(|member| (member.key.text.clone(), member.value.written())))
            }
            _ => self.value(),
        }
    }

    /// What it amounts to, defaults included. Templates stay as text.
    pub fn value(&self) -> Value {
        match &self.data {
            Data::Absent | Data::Invalid(_) => Value::Null,
            Data::Value(value) => value.clone(),
            Data::Text(text, _) => text.value.clone().into(),
            Data::Template(template) => template.text.value.clone().into(),
            Data::StateValue(path, _) => format!("state.{path}").into(),
            Data::Raw(node) => node.value(),
            Data::List(items) => Value::list(items.iter().map(Self::value)),
            Data::Record(members) => {
                Value::map(members.iter().map(|member| (member.key.text.clone(), member.value.value())))
            }
        }
    }

    /// Its value in a state: templates rendered and state values filled in.
    pub fn resolve(&self, state: &Map) -> Result<Value, String> {
        Ok(match &self.data {
            Data::Invalid(message) => return Err(message.to_string()),
            Data::Template(template) => template.render(state)?.into(),
            Data::StateValue(path, _) => path.get(state).cloned().unwrap_or_default(),
            Data::List(items) => {
                items.iter().map(|item| item.resolve(state)).collect::<Result<Vec<_>, _>>()?.into()
            }
            Data::Record(members) => {
                let resolved =
                    members.iter().map(|member| Ok((member.key.text.clone(), member.value.resolve(state)?)));
                resolved.collect::<Result<Map, String>>()?.into()
            }
            _ => self.value(),
        })
    }
}

impl Member {
    /// The key as a value for a field of type `ty`.
    pub fn key_as(&self, ty: Type) -> Value {
        self.key_style.read(&self.key.text, ty)
    }

    /// From the key to the end of the value, unless the value is an alias of something earlier.
    pub fn span(&self) -> Span {
        Span { start: self.key.span.start, end: self.key.span.end.max(self.value.span.end) }
    }

    pub(super) fn written(entry: &Entry, key_role: Role, value: Setting) -> Self {
        Self { key: entry.key.clone(), key_style: entry.key_style, key_role, is_written: true, value }
    }
}
