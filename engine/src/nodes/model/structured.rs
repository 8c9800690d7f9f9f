//! A reply made of named, typed fields: asked for with a schema, checked, and asked for again if wrong.

use std::sync::LazyLock;

use regex::Regex;

use super::slot::Slot;
use super::{Message, ModelRequest, Reply, ask, instructed, request};
use crate::diagnostic::listing;
use crate::machine::Stop;
use crate::nodes::{Site, misfits};
use crate::value::{Map, Str, Type, Value};

/// How often a model is asked before the node fails.
const ATTEMPTS: usize = 3;

/// Has the model fill `slots` from `inputs`.
pub(super) async fn fill(
    site: &Site<'_>,
    task: &str,
    inputs: &[(&str, &Value)],
    slots: &[(&str, Slot)],
) -> Result<Map, Stop> {
    let form: Vec<_> = slots.iter().map(|(name, slot)| format!("- \"{name}\": {}", slot.wording())).collect();
    let system = format!(
        "{}\n\nReply with one JSON object and nothing else. Its keys are:\n{}",
        instructed(site, task),
        form.join("\n")
    );
    let prompt = match inputs {
        [(_, only)] if only.is_truthy() => only.to_string(),
        _ => inputs.iter().map(|(name, value)| format!("<{name}>\n{value}\n</{name}>\n")).collect(),
    };
    let mut request = ModelRequest { schema: Some(schema(slots)), ..request(site, system, prompt) };
    let is_kept = |name: &str| site.graph.state.may_hold(name) || site.state.contains_key(name);
    let needed: Vec<_> = slots
        .iter()
        .filter(|(name, slot)| !matches!(slot, Slot::Reasoning) || is_kept(name))
        .cloned()
        .collect();
    let fields = |reply: &Reply| {
        read(&reply.content, &needed).map_err(|complaint| match reply.finish_reason.as_deref() {
            Some("length") => "it is too long and was cut off".into(),
            _ => complaint,
        })
    };
    for _ in 1..ATTEMPTS {
        let reply = ask(site, &request, Ok).await?;
        let content = match fields(&reply) {
            Ok(fields) => return Ok(fields),
            Err(why) => format!("That reply cannot be used: {why}. Send the corrected JSON object alone."),
        };
        // Providers refuse an empty message.
        request.messages.extend((!reply.content.trim().is_empty()).then(|| reply.into()));
        request.messages.push(Message::User { content });
    }
    let last = |reply: Reply| {
        fields(&reply).map_err(|why| {
            let shown = Value::from(reply.content.as_str()).brief();
            format!("the model gave no usable reply in {ATTEMPTS} attempts: {why}; the reply was {shown}")
        })
    };
    ask(site, &request, last).await
}

fn schema(slots: &[(&str, Slot)]) -> Value {
    Value::map([
        ("type", "object".into()),
        ("properties", Value::map(slots.iter().map(|(name, slot)| (*name, slot.schema())))),
        ("required", Value::list(slots.iter().map(|(name, _)| *name))),
        ("additionalProperties", false.into()),
    ])
}

fn read(reply: &str, slots: &[(&str, Slot)]) -> Result<Map, String> {
    // Servers that do not part a model's thinking from its reply leave it in front.
    let reply = reply
        .trim()
        .strip_prefix("<think>")
        .and_then(|rest| rest.split_once("</think>"))
        .map_or(reply, |it| it.1);
    let given = match (marked(reply).or_else(|| object(reply)), slots) {
        (Some(given), _) => given,
        (None, [(name, Slot::Of(Type::TEXT))]) if is_prose(reply) => {
            Map::from_iter([((*name).into(), reply.trim().into())])
        }
        (None, _) => {
            let names = listing(slots.iter().map(|(name, _)| name), "and");
            return Err(format!("it holds no JSON object with {names}"));
        }
    };
    let tidied =
        slots.iter().filter_map(|(name, slot)| Some((Str::from(*name), slot.tidy(given.get(*name)?))));
    let mut fields: Map = tidied.collect();
    if let Some(complaint) = misfits(&schema(slots), &fields.clone().into()) {
        return Err(complaint);
    }
    for ((_, slot), value) in slots.iter().zip(fields.values_mut()) {
        if let (Slot::Score, Some(score)) = (slot, value.as_float()) {
            *value = Value::from(score.clamp(0.0, 1.0)).to_text().into();
        }
    }
    Ok(fields)
}

fn is_prose(reply: &str) -> bool {
    !reply.trim().is_empty() && !reply.contains('{')
}

/// The first JSON object in `reply`, whatever fence or remark is around it.
fn object(reply: &str) -> Option<Map> {
    reply.match_indices('{').take(16).find_map(|(at, _)| {
        let value: Value = serde_json::Deserializer::from_str(&reply[at..]).into_iter().next()?.ok()?;
        value.as_map().cloned()
    })
}

/// The fields of a reply in DSPy's form, which models tuned with it keep to: `[[ ## name ## ]] value`.
fn marked(reply: &str) -> Option<Map> {
    static MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[\[ *## *([^\s#]+) *## *\]\]").expect("the pattern is valid"));
    if !reply.contains("[[") || reply.trim_start().starts_with('{') {
        return None;
    }
    let fields = MARKER.captures_iter(reply).zip(MARKER.split(reply).skip(1));
    let fields: Map = fields.map(|(marker, text)| (marker[1].into(), text.trim().into())).collect();
    (!fields.is_empty()).then_some(fields)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(reply: &str) -> Result<String, String> {
        let slots = [("verdict", Slot::OneOf(vec!["pass".into(), "fail".into()])), ("score", Slot::Score)];
        read(reply, &slots).map(|fields| Value::from(fields).to_json())
    }

    #[test]
    fn slips_of_form_are_mended() {
        for reply in [
            r#"{"verdict": "pass", "score": 1, "more": 2}"#,
            "Here {it} is:\n```json\n{\"score\": \"1.0\", \"verdict\": \" Pass.\"}\n```",
            r#"<think>{"verdict": "fail"}?</think>{"verdict": "pass", "score": 7}"#,
            "[[ ## verdict ## ]] pass [[ ## score ## ]] 1 [[ ## completed ## ]]",
        ] {
            assert_eq!(judged(reply).as_deref(), Ok(r#"{"verdict":"pass","score":"1.0"}"#), "{reply}");
        }
    }

    #[test]
    fn a_complaint_names_the_field() {
        for (reply, field) in [
            (r#"{"verdict": "maybe", "score": 1}"#, "`verdict`"),
            (r#"{"verdict": "pass", "score": "high"}"#, "`score`"),
            ("[[ ## verdict ## ]] pass [[ ## completed ## ]]", "\"score\""),
            (r#"{"verdict": "pass", "sco"#, "`score`"),
        ] {
            assert!(judged(reply).unwrap_err().contains(field), "{reply}");
        }
    }

    #[test]
    fn prose_fills_a_lone_text_field_but_broken_json_does_not() {
        let slots = [("summary", Slot::Of(Type::TEXT))];
        assert_eq!(read("In short.\n", &slots).unwrap()["summary"], "In short.".into());
        assert!(read(r#"{"summary": "In sh"#, &slots).is_err());
    }
}
