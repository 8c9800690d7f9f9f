use super::Subject;
use crate::diagnostic::{Code, Diagnostic, Severity, closest};
use crate::graph::{Graph, Rule};
use crate::shape::Setting;
use crate::syntax::{Entry, Node};
use crate::value::{Type, Value};

/// Finds a question's `schema` that no answer can meet, or whose answer the state cannot take.
pub(super) fn lint(Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let questions =
        graph.nodes.iter().map(|node| &node.config).chain(graph.rules.iter().filter_map(Rule::interrupt));
    for schema in questions.map(|question| question.get("schema")) {
        let properties = schema.get("properties").raw().map(Node::entries).unwrap_or_default();
        out.extend(schema.get("type").raw().and_then(|word| type_named(word).err()).map(|problem| *problem));
        out.extend(properties.iter().filter_map(|it| property(graph, it)));
        out.extend(required(schema, properties));
    }
}

/// `null`, and a list of types, count as any.
fn type_named(word: &Node) -> Result<Type, Box<Diagnostic>> {
    let Some(word) = word.scalar().map(|scalar| &scalar.text).filter(|it| it.value != "null") else {
        return Ok(Type::ANY);
    };
    if let Some(ty) = Type::of_schema(&Value::map([("type", word.value.clone().into())])) {
        return Ok(ty);
    }
    let problem =
        Diagnostic::new(Code::InvalidValue, word.span, format!("JSON Schema has no type `{}`", word.value));
    let names: Vec<_> = Type::DECLARABLE.into_iter().filter_map(Type::json_name).collect();
    Err(Box::new(match Type::named(word).and_then(Type::json_name) {
        Some(name) => problem.suggest(name),
        None => problem.suggest_among(word, names),
    }))
}

fn property(graph: &Graph, Entry { key, value, .. }: &Entry) -> Option<Diagnostic> {
    // An answer may have keys that are no fields, so only a slip is reported.
    if let Some(near) = closest(key, graph.state.names()).filter(|_| !graph.state.may_hold(key)) {
        let message = format!("the state has no field `{key}` to take this part of the answer");
        return Some(
            Diagnostic::new(Code::UnknownField, key.span, message)
                .with_severity(Severity::Warning)
                .suggest(near),
        );
    }
    let (word, declared) = (value.get("type")?, graph.state.type_of(key));
    match type_named(word) {
        // Some numbers are whole.
        Ok(ty) if declared.accepts(ty) || (declared.is_number() && ty.is_number()) => None,
        Ok(ty) => {
            let message = format!("this answer is {ty}, and `{key}` holds {declared}");
            Some(Diagnostic::new(Code::TypeMismatch, word.span, message).with_help("declare them alike"))
        }
        Err(problem) => Some(*problem),
    }
}

fn required(schema: &Setting, properties: &[Entry]) -> impl Iterator<Item = Diagnostic> {
    let names =
        schema.get("required").raw().map(Node::items).unwrap_or_default().iter().filter_map(Node::scalar);
    names.map(|scalar| &scalar.text).filter_map(|name| {
        let near =
            closest(name, properties.iter().map(|it| it.key.as_str())).filter(|near| name.value != *near)?;
        let problem =
            Diagnostic::new(Code::InvalidValue, name.span, format!("there is no property `{}`", name.value));
        Some(problem.with_severity(Severity::Warning).suggest(near))
    })
}

#[test]
fn against_itself_and_the_state() {
    crate::check::testing::check(
        "
state: {amount: int, note: str, urgent: bool}
nodes:
  ask:
    kind: interrupt
    prompt: How much
    schema:
      type: object
      properties:
        amount: {type: string}
#                      ^^^^^^ type-mismatch: this answer is str, and `amount` holds int
        ntoe: {type: string}
#       ^^^^ unknown-field: the state has no field `ntoe` to take this part of the answer (fix: note)
        urgent: {type: bool}
#                      ^^^^ invalid-value: JSON Schema has no type `bool` (fix: boolean)
        comment: {type: [string, 'null']}
      required: [amuont, urgent]
#                ^^^^^^ invalid-value: there is no property `amuont` (fix: amount)
",
    );
}
