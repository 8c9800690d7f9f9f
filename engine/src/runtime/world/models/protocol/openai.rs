//! OpenAI's Chat Completions, which most other servers speak too.

use reqwest::Url;
use serde_json::{Value as Json, json};

use super::{Ask, Draft, DraftCall, Protocol, arguments, below, count, is_closed, items, pruned, text};
use crate::nodes::model::{Message, Tokens, ToolChoice};
use crate::runtime::world::models::attachments::{Content, Media};

/// Where servers of open models put the reasoning. Some want it back with the results of tools.
const REASONING: &str = "reasoning_content";

pub(super) struct OpenAi;

impl Protocol for OpenAi {
    fn url(&self, base: &Url, _: &Ask) -> Url {
        below(base, &["chat", "completions"])
    }

    fn body(&self, ask: &Ask) -> Result<Json, String> {
        let (request, messages) = (ask.request, ask.messages().map(message).collect::<Result<Json, _>>()?);
        let tool_choice = match &request.tool_choice {
            ToolChoice::Name(name) => json!({"type": "function", "function": {"name": name}}),
            word => json!(word),
        };
        let format = ask.schema.map(|schema| {
            json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": is_closed(schema), "schema": schema}})
        });
        let limit = if reasons(ask.model) { "max_completion_tokens" } else { "max_tokens" };
        Ok(pruned(json!({
            "model": ask.model,
            "messages": messages,
            "temperature": ask.temperature,
            limit: request.max_tokens,
            "reasoning_effort": request.thinking.as_ref().map(|thinking| &thinking.level),
            "tools": ask.openai_tools(),
            "tool_choice": (!ask.functions.is_empty()).then_some(tool_choice),
            "response_format": format,
            "stream": ask.is_streamed.then_some(true),
            "stream_options": ask.is_streamed.then(|| json!({"include_usage": true})),
        })))
    }

    fn read(&self, event: &Json, draft: &mut Draft) {
        let (choice, usage) = (&event["choices"][0], &event["usage"]);
        let is_whole = choice["message"].is_object() && choice["delta"].is_null();
        let part = &choice[if is_whole { "message" } else { "delta" }];
        let pieces = items(&part["content"]).iter().map(|piece| &piece["text"]);
        draft.reply.content.extend(pieces.chain([&part["content"], &part["refusal"]]).map(text));
        draft.reply.reasoning += part[REASONING].as_str().unwrap_or(text(&part["reasoning"]));
        for call in items(&part["tool_calls"]) {
            match is_whole {
                true => draft.call(&call["id"], &call["function"]["name"], &call["function"]["arguments"]),
                false => extend_call(&mut draft.calls, call),
            }
        }
        if usage.is_object() {
            draft.reply.usage = Tokens {
                prompt_tokens: count(&usage["prompt_tokens"]),
                cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
                completion_tokens: count(&usage["completion_tokens"]),
            };
        }
        draft.end(&choice["finish_reason"], ["stop", "length"]);
        draft.withhold_if(|it| matches!(it, "content_filter" | "error" | "insufficient_system_resource"));
        if !text(&part["refusal"]).is_empty() {
            draft.reply.withheld = Some("refusal".into());
        }
        draft.is_complete |= is_whole || draft.reply.finish_reason.is_some();
        if draft.is_complete && !draft.reply.reasoning.is_empty() {
            draft.keep(REASONING, json!(draft.reply.reasoning));
        }
    }
}

/// OpenAI's reasoning models refuse `max_tokens`, which is all that many other servers know.
fn reasons(model: &str) -> bool {
    let digit_after =
        |prefix| model.strip_prefix(prefix).and_then(|rest: &str| rest.chars().next()?.to_digit(10));
    digit_after("o").is_some() || digit_after("gpt-") >= Some(5)
}

/// Some servers give every call the same index, so a new id starts a new call.
fn extend_call(calls: &mut Vec<DraftCall>, piece: &Json) {
    let (index, id, function) = (piece["index"].as_u64(), text(&piece["id"]), &piece["function"]);
    let is_same = |call: &DraftCall| call.index == index && (id.is_empty() || call.id == id);
    let at = calls.iter().rposition(is_same).unwrap_or_else(|| {
        calls.push(DraftCall { index, id: id.into(), ..DraftCall::default() });
        calls.len() - 1
    });
    if calls[at].name.is_empty() {
        calls[at].name = text(&function["name"]).into();
    }
    match &function["arguments"] {
        whole @ Json::Object(_) => calls[at].arguments = whole.to_string(),
        piece => calls[at].arguments += text(piece),
    }
}

fn message((message, media): (&Message, &[Media])) -> Result<Json, String> {
    Ok(match message {
        Message::User { content } if !media.is_empty() => {
            let parts =
                [Ok(json!({"type": "text", "text": content}))].into_iter().chain(media.iter().map(part));
            json!({"role": "user", "content": parts.collect::<Result<Json, _>>()?})
        }
        Message::System { .. } | Message::User { .. } => json!(message),
        Message::Assistant { content, tool_calls, native } => {
            let calls = tool_calls.iter().map(|call| {
                let function = json!({"name": call.name, "arguments": arguments(call).to_string()});
                json!({"id": call.id, "type": "function", "function": function})
            });
            let calls: Json = calls.collect();
            pruned(
                json!({"role": "assistant", "content": content, "tool_calls": calls, REASONING: native.get(REASONING)}),
            )
        }
        Message::Tool { call_id, content, .. } => {
            json!({"role": "tool", "tool_call_id": call_id, "content": content})
        }
    })
}

fn part(media: &Media) -> Result<Json, String> {
    Ok(match (media.kind, &media.content) {
        ("image", _) => json!({"type": "image_url", "image_url": {"url": media.url()}}),
        ("pdf", Content::Base64(_)) => {
            json!({"type": "file", "file": {"filename": "attachment.pdf", "file_data": media.url()}})
        }
        ("audio", Content::Base64(data)) => {
            let format = if media.media_type.contains("wav") { "wav" } else { "mp3" };
            json!({"type": "input_audio", "input_audio": {"data": data, "format": format}})
        }
        _ => return Err(media.refused_by("OpenAI's protocol")),
    })
}
