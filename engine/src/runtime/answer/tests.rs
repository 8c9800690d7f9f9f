use super::*;
use crate::testing::load_files;

/// The answer's value, after `no ` if it is a rejection; or the complaint.
fn check(form: Form, schema: &str, reply: Reply) -> String {
    let schema = Value::from_json(schema).unwrap();
    let choices =
        schema.get("enum").and_then(Value::as_list).unwrap_or_default().iter().map(Value::to_text).collect();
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
    assert_eq!(check(fields(&[("answer", "revise"), ("amount", "3")])), r#"{"amount":3,"verdict":"revise"}"#);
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
    assert!(check(json(r#"{"zip": 150}"#)).contains("in `zip`, 150 is not of type"));
    assert!(check(fields(&[("zpi", "1")])).ends_with("did you mean `zip`?"));
    assert!(check(Reply::Approve).contains("\"zip\" is a required property"));
}
