//! Checks what a person gave against the question that was asked.

use crate::catalog::VERDICT;
use crate::diagnostic::{closest, listing};
use crate::graph::StateSchema;
use crate::machine::{Form, Question};
use crate::nodes::Answer;
use crate::value::{Map, Str, Type, Value};

/// What a person gave. Typed text is read as whatever the question wants.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Approve,
    Reject,
    Text(String),
    /// Typed text for each key.
    Fields(Map),
    Json(Value),
}

/// The keys under which other tools send a whole answer.
const ANSWER_KEYS: [&str; 7] = ["answer", "approved", "approve", "decision", "verdict", "choice", "response"];

/// How words start that are not a plain no, but that nobody would send with a yes.
const MISGIVINGS: [&str; 11] =
    ["abort", "block", "cancel", "declin", "disapprov", "never", "nope", "refus", "reject", "stop", "veto"];

impl Reply {
    /// `state` is that of the graph which asks.
    pub(super) fn check(self, question: &Question, state: &StateSchema) -> Result<Answer, String> {
        let is_typed = matches!(self, Self::Fields(_));
        let value = match self {
            Self::Approve => return decide(question, true),
            Self::Reject => return decide(question, false),
            Self::Text(text) => typed(question, &text),
            Self::Fields(fields) => typed_fields(question, state, fields),
            Self::Json(value) => value,
        };
        for (name, value) in value.as_map().into_iter().flatten() {
            if !state.type_of(name).admits(value) {
                return Err(format!("`{name}` must be {}, not {}", state.type_of(name), value.brief()));
            }
        }
        match question.form {
            Form::YesOrNo => {
                // A typed key that means nothing here is more likely a slip than a yes.
                let is_yes = consent(&value, |key| !is_typed || state.may_hold(key)).ok_or_else(|| {
                    let help = if value.as_map().is_some() { "; say which under `answer`" } else { "" };
                    format!("the answer must be yes or no, not {}{help}", value.brief())
                })?;
                let value = if value.as_map().is_some() { value } else { is_yes.into() };
                Ok(Answer { value, is_rejection: !is_yes, ..Answer::default() })
            }
            Form::Choice => {
                let (key, core) = cores(&value).next().unwrap_or(("", &value));
                let (choice, mut fields) =
                    (choice(question, core)?, value.as_map().cloned().unwrap_or_default());
                fields.retain(|name, _| name != key && state.may_hold(name));
                let value = match fields.is_empty() {
                    true => choice,
                    false => Value::map(fields.into_iter().chain([(VERDICT.into(), choice)])),
                };
                Ok(Answer { value, ..Answer::default() })
            }
            Form::Text | Form::Schema => valid(question, value),
        }
    }
}

impl Question {
    /// The keys of an answer that is a form, each with its schema.
    pub fn properties(&self) -> impl Iterator<Item = (&str, &Value)> {
        let properties = self.schema.get("properties").and_then(Value::as_map);
        properties.into_iter().flatten().map(|(name, schema)| (name.as_str(), schema))
    }

    /// Whether the part of an answer that `schema` describes is neither shown nor stored.
    pub fn is_secret(schema: &Value) -> bool {
        schema.get("format").and_then(Value::as_str) == Some("password")
            || schema.get("writeOnly").is_some_and(Value::is_truthy)
    }

    fn sole_property(&self) -> Option<(&str, &Value)> {
        self.properties().next().filter(|_| self.properties().count() == 1)
    }
}

/// A bare yes or no, said in the question's own terms where it has such.
fn decide(question: &Question, is_yes: bool) -> Result<Answer, String> {
    let among = |schema: &Value| match schema.get("enum").and_then(Value::as_list) {
        Some(options) => options.iter().find(|option| yes_or_no(option) == Some(is_yes)).cloned(),
        None => (type_of(schema) == Some(Type::BOOL)).then(|| is_yes.into()),
    };
    let in_form =
        || question.sole_property().and_then(|(name, schema)| Some(Value::map([(name, among(schema)?)])));
    let value = among(&question.schema).or_else(in_form);
    match (value, question.form) {
        (value, _) if !is_yes => Ok(Answer { value: value.into(), is_rejection: true, ..Answer::default() }),
        (Some(value), _) => valid(question, value),
        (None, Form::Choice) => Err(format!("the answer must be {}", choices(question))),
        (None, Form::Schema) => valid(question, Type::MAP.zero()),
        (None, _) if question.properties().next().is_some() => Err(format!(
            "the rules read {}, so the answer must give a value",
            listing(question.properties().map(|(name, _)| name), "and")
        )),
        (None, _) => Ok(Answer::default()),
    }
}

fn typed(question: &Question, text: &str) -> Value {
    let whole = convert(text, type_of(&question.schema));
    match question.sole_property() {
        Some((name, schema)) if whole.as_map().is_none() => {
            Value::map([(name, convert(text, type_of(schema)))])
        }
        _ => whole,
    }
}

fn typed_fields(question: &Question, state: &StateSchema, fields: Map) -> Value {
    let property = |name: &str| question.properties().find(|(it, _)| *it == name).map(|(_, schema)| schema);
    let is_form = question.schema.get("type").and_then(Value::as_str) == Some("object");
    let is_whole =
        fields.len() == 1 && property("answer").is_none() && (!is_form || question.sole_property().is_some());
    if let Some(text) = fields.get("answer").filter(|_| is_whole) {
        return typed(question, &text.to_text());
    }
    Value::map(fields.into_iter().map(|(name, text)| {
        let declared = Some(state.type_of(&name)).filter(|ty| *ty != Type::ANY);
        let value = match property(&name).and_then(type_of).or(declared) {
            None => Value::from_json(&text.to_text()).unwrap_or(text),
            ty => convert(&text.to_text(), ty),
        };
        (name, value)
    }))
}

/// Text that is not of the type stays text, for the schema to complain about.
fn convert(text: &str, ty: Option<Type>) -> Value {
    ty.and_then(|ty| ty.parse(text)).unwrap_or_else(|| text.into())
}

fn type_of(schema: &Value) -> Option<Type> {
    let first_option = || schema.get("enum")?.as_list()?.first().map(Type::of);
    match schema.get("type").and_then(Value::as_str) {
        Some("string") => Some(Type::TEXT),
        Some("integer") => Some(Type::INT),
        Some("number") => Some(Type::FLOAT),
        Some("boolean") => Some(Type::BOOL),
        Some("array") => Some(Type::LIST),
        Some("object") => Some(Type::MAP),
        _ => first_option(),
    }
}

/// What `value` holds under [`ANSWER_KEYS`], in their order.
fn cores(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    ANSWER_KEYS.iter().filter_map(|key| {
        value
            .as_map()?
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .map(|(name, core)| (name.as_str(), core))
    })
}

/// Whether `value` says yes or no, unless that is in doubt.
fn consent(value: &Value, is_expected: impl Fn(&str) -> bool) -> Option<bool> {
    let mut said = cores(value).map(|(_, core)| yes_or_no(core));
    match (said.next(), value.as_map()) {
        (Some(first), _) => first.filter(|first| said.all(|other| other != Some(!first))),
        (None, None) => yes_or_no(value),
        // Stargraph's clients approve with any payload at all.
        (None, Some(map)) => {
            let is_meant = map.iter().all(|(key, part)| is_expected(key) || yes_or_no(part) == Some(true));
            (is_meant && !has_misgiving(value)).then_some(true)
        }
    }
}

fn has_misgiving(value: &Value) -> bool {
    match value {
        Value::Map(map) => {
            // A lone letter is a common key.
            let is_against = |key: &Str| key.len() > 1 && has_misgiving(&key.clone().into());
            map.iter().any(|(key, part)| is_against(key) || has_misgiving(part))
        }
        Value::List(items) => items.iter().any(has_misgiving),
        _ => {
            let text = value.to_text().trim().to_lowercase();
            let word = text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
            let is_no = yes_or_no(&word.into()) == Some(false);
            is_no || MISGIVINGS.iter().any(|start| word.starts_with(start))
        }
    }
}

fn yes_or_no(value: &Value) -> Option<bool> {
    match value.to_text().trim().to_lowercase().as_str() {
        "yes" | "y" | "true" | "ok" | "approve" | "approved" | "accept" | "allow" => Some(true),
        "no" | "n" | "false" | "reject" | "rejected" | "deny" | "denied" | "decline" => Some(false),
        _ => None,
    }
}

fn choice(question: &Question, given: &Value) -> Result<Value, String> {
    // YAML reads a bare `no` as false.
    let meant = if let Value::Bool(is_yes) = given { Some(*is_yes) } else { None };
    let (given, all) = (given.to_text(), || question.choices.iter());
    let found =
        all().find(|it| **it == given).or_else(|| all().find(|it| it.eq_ignore_ascii_case(given.trim())));
    let found =
        found.or_else(|| all().find(|it| meant.is_some() && yes_or_no(&(*it).clone().into()) == meant));
    found.map(|choice| choice.clone().into()).ok_or_else(|| {
        let near =
            closest(&given, all().map(|it| it.as_str())).map(|near| format!("; did you mean `{near}`?"));
        format!("the answer must be {}, not `{given}`{}", choices(question), near.unwrap_or_default())
    })
}

fn choices(question: &Question) -> String {
    listing(question.choices.iter().map(|choice| choice.as_str()), "or")
}

fn valid(question: &Question, value: Value) -> Result<Answer, String> {
    let validator = jsonschema::validator_for(&serde_json::json!(question.schema));
    let validator = validator.map_err(|error| format!("the question's schema is not valid: {error}"))?;
    let has_secret =
        Question::is_secret(&question.schema) || question.properties().any(|(_, it)| Question::is_secret(it));
    let json = serde_json::json!(value);
    let complain = |error: jsonschema::ValidationError| {
        let complaint = if has_secret { error.masked().to_string() } else { error.to_string() };
        match error.instance_path().as_str().trim_start_matches('/') {
            "" => complaint,
            place => format!("`{place}`: {complaint}"),
        }
    };
    match validator.iter_errors(&json).map(complain).collect::<Vec<_>>() {
        complaints if complaints.is_empty() => Ok(Answer { value, ..Answer::default() }),
        complaints => Err(format!("the answer does not fit the question: {}", complaints.join("; "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::load_files;

    /// The answer's value, after `no ` if it is a rejection; or the complaint.
    fn check(form: Form, schema: &str, reply: Reply) -> String {
        let schema = Value::from_json(schema).unwrap();
        let choices = schema
            .get("enum")
            .and_then(Value::as_list)
            .unwrap_or_default()
            .iter()
            .map(Value::to_text)
            .collect();
        let graph = load_files("state: {amount: int, note: str}\nnodes: {a: {kind: echo}}");
        match reply.check(&Question { form, schema, choices, ..Question::default() }, &graph.state) {
            Ok(answer) => {
                format!("{}{}", if answer.is_rejection { "no " } else { "" }, answer.value.to_json())
            }
            Err(complaint) => complaint,
        }
    }

    fn json(text: &str) -> Reply {
        Reply::Json(Value::from_json(text).unwrap())
    }

    fn fields(pairs: &[(&str, &str)]) -> Reply {
        Reply::Fields(pairs.iter().map(|(key, text)| ((*key).into(), (*text).into())).collect())
    }

    #[test]
    fn a_no_is_a_rejection_however_it_is_said() {
        let check = |reply| check(Form::YesOrNo, r#"{"type": "boolean"}"#, reply);
        assert_eq!(check(Reply::Text("No".into())), "no false");
        assert_eq!(check(fields(&[("answer", "no")])), "no false");
        assert_eq!(check(json(r#"{"decision": "reject"}"#)), r#"no {"decision":"reject"}"#);
        assert_eq!(check(json(r#"{"note": "fine"}"#)), r#"{"note":"fine"}"#);
        assert!(check(json(r#"{"ship": false}"#)).starts_with("the answer must be yes or no"));
        assert!(check(Reply::Text("maybe".into())).starts_with("the answer must be yes or no"));
    }

    #[test]
    fn what_may_mean_no_is_never_taken_for_a_yes() {
        let check = |reply| check(Form::YesOrNo, r#"{"type": "boolean"}"#, reply);
        for reply in [
            json(r#"{"rejected": true}"#),
            json(r#"{"action": "Cancel"}"#),
            json(r#"{"note": "No, not yet"}"#),
            json(r#"{"Decision": "later"}"#),
            json(r#"{"data": [{"approved": false}]}"#),
            json(r#"{"answer": "yes", "approved": false}"#),
            fields(&[("aprove", "later")]),
        ] {
            assert!(check(reply.clone()).starts_with("the answer must be yes or no"), "{reply:?}");
        }
        assert_eq!(check(json(r#"{"answer": "yes", "note": "no"}"#)), r#"{"answer":"yes","note":"no"}"#);
        assert_eq!(check(fields(&[("amount", "7")])), r#"{"amount":7}"#);
    }

    #[test]
    fn a_choice_must_be_on_offer() {
        let check = |reply| check(Form::Choice, r#"{"enum": ["approve", "revise"]}"#, reply);
        assert_eq!(check(Reply::Approve), r#""approve""#);
        assert_eq!(check(Reply::Reject), "no null");
        assert_eq!(check(json(r#"{"verdict": "Revise"}"#)), r#""revise""#);
        assert_eq!(check(json(r#"{"approved": true, "by": "me"}"#)), r#""approve""#);
        assert_eq!(
            check(fields(&[("answer", "revise"), ("amount", "3")])),
            r#"{"amount":3,"verdict":"revise"}"#
        );
        assert_eq!(
            check(Reply::Text("revize".into())),
            "the answer must be `approve` or `revise`, not `revize`; did you mean `revise`?"
        );
    }

    #[test]
    fn typed_text_takes_the_type_that_is_wanted() {
        let schema = r#"{"type": "object", "properties": {"zip": {"type": "string"}}, "required": ["zip"]}"#;
        let check = |reply| check(Form::Schema, schema, reply);
        assert_eq!(check(fields(&[("zip", "0150"), ("amount", "7")])), r#"{"zip":"0150","amount":7}"#);
        assert_eq!(check(Reply::Text("0150".into())), r#"{"zip":"0150"}"#);
        assert_eq!(check(fields(&[("zip", "1"), ("amount", "lots")])), "`amount` must be int, not 'lots'");
        assert!(check(json(r#"{"zip": 150}"#)).contains("`zip`: 150 is not of type"));
        assert!(check(Reply::Approve).contains("\"zip\" is a required property"));
    }
}
