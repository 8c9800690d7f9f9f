//! Anthropic's Messages.

use std::cmp::Ordering;

use reqwest::Url;
use serde_json::{Value as Json, json};

use super::{
    Ask, Draft, Protocol, arguments, below, count, is_closed, items, pruned, text, thinking_tokens, turns,
};
use crate::nodes::model::{Message, Thinking, ToolChoice};
use crate::runtime::world::models::attachments::{Content, Media};
use crate::runtime::world::models::undated;

const NAME: &str = "anthropic";
/// The protocol needs a limit, and every current model allows this one.
const REPLY_TOKENS: usize = 8192;
const LEAST_BUDGET: usize = 1024;

pub(super) struct Anthropic;

impl Protocol for Anthropic {
    fn url(&self, base: &Url, _: &Ask) -> Url {
        below(base, &["messages"])
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        [("anthropic-version", "2023-06-01".into())]
            .into_iter()
            .chain(key.map(|key| ("x-api-key", key.into())))
            .collect()
    }

    fn body(&self, ask: &Ask) -> Result<Json, String> {
        let request = ask.request;
        let tools = ask
            .functions
            .iter()
            .map(|it| json!({"name": it.name, "description": it.description, "input_schema": it.parameters}));
        let tool_choice = match &request.tool_choice {
            ToolChoice::Name(name) => json!({"type": "tool", "name": name}),
            ToolChoice::Required => json!({"type": "any"}),
            word => json!({"type": word}),
        };
        let (thinking, effort) = request.thinking.as_ref().map(|it| thinking(ask, it)).unwrap_or_default();
        let format = ask
            .schema
            .filter(|it| is_closed(it))
            .map(|schema| json!({"type": "json_schema", "schema": schema}));
        let room = REPLY_TOKENS.saturating_add(request.thinking.as_ref().map_or(0, thinking_tokens));
        let messages = ask.messages().skip(usize::from(ask.system().is_some())).map(blocks);
        Ok(pruned(json!({
            "model": ask.model,
            "system": ask.system(),
            "messages": turns(messages.collect::<Result<_, _>>()?, "content"),
            "max_tokens": request.max_tokens.unwrap_or(room),
            "temperature": ask.temperature,
            "thinking": thinking,
            "output_config": pruned(json!({"effort": effort, "format": format})),
            "tools": tools.collect::<Json>(),
            "tool_choice": (!ask.functions.is_empty()).then_some(tool_choice),
            "stream": ask.is_streamed.then_some(true),
        })))
    }

    fn read(&self, event: &Json, draft: &mut Draft) {
        for usage in [&event["usage"], &event["message"]["usage"]] {
            let (cached, tokens) = (count(&usage["cache_read_input_tokens"]), &mut draft.reply.usage);
            let prompt =
                count(&usage["input_tokens"]) + count(&usage["cache_creation_input_tokens"]) + cached;
            tokens.prompt_tokens = tokens.prompt_tokens.max(prompt);
            tokens.cached_tokens = tokens.cached_tokens.max(cached);
            tokens.completion_tokens = tokens.completion_tokens.max(count(&usage["output_tokens"]));
        }
        for block in
            items(&event["content"]).iter().chain([&event["content_block"]]).filter(|it| it.is_object())
        {
            draft.reply.content += text(&block["text"]);
            draft.reply.reasoning += text(&block["thinking"]);
            draft.parts.push(block.clone());
        }
        draft.reply.content += text(&event["delta"]["text"]);
        draft.reply.reasoning += text(&event["delta"]["thinking"]);
        for key in ["text", "thinking", "signature", "partial_json"] {
            if let (Some(piece), Some(block)) = (event["delta"][key].as_str(), draft.parts.last_mut()) {
                match &mut block[key] {
                    Json::String(so_far) => *so_far += piece,
                    nothing => *nothing = piece.into(),
                }
            }
        }
        for reason in [&event["stop_reason"], &event["delta"]["stop_reason"]] {
            draft.end(reason, ["end_turn", "max_tokens"]);
        }
        draft.withhold_if(|reason| reason == "refusal");
        if event["type"] == "message_stop" || event["content"].is_array() {
            conclude(draft);
        }
    }
}

fn conclude(draft: &mut Draft) {
    let blocks = std::mem::take(&mut draft.parts);
    for block in blocks.iter().filter(|block| block["type"] == "tool_use") {
        let streamed = block.get("partial_json").filter(|it| *it != "");
        draft.call(&block["id"], &block["name"], streamed.unwrap_or(&block["input"]));
    }
    draft.keep(NAME, blocks.into_iter().filter(|block| text(&block["type"]).ends_with("thinking")).collect());
    draft.is_complete = true;
}

/// The `thinking` and `effort` to send. Models up to 4.5 take only a budget, and those after 4.6 take none.
fn thinking<'a>(ask: &Ask, wanted: &'a Thinking) -> (Json, Option<&'a str>) {
    let version: Vec<u32> = undated(ask.model).split('-').filter_map(|part| part.parse().ok()).collect();
    let age = if version.is_empty() { Ordering::Equal } else { version[..].cmp(&[4, 6]) };
    let with_budget = |tokens: usize| (json!({"type": "enabled", "budget_tokens": tokens}), None);
    match (age, wanted.budget_tokens) {
        (Ordering::Less | Ordering::Equal, Some(tokens)) => with_budget(tokens),
        (Ordering::Less, None) => {
            // The budget is part of `max_tokens`, and must leave room for the reply.
            let room = ask.request.max_tokens.map_or(usize::MAX, |limit| limit / 2);
            with_budget(thinking_tokens(wanted).min(room).max(LEAST_BUDGET))
        }
        (_, tokens) => {
            let nearest = tokens.map(|tokens| match tokens {
                ..2048 => "low",
                2048..8192 => "medium",
                _ => "high",
            });
            let display = wanted.capture_reasoning.then_some("summarized");
            (pruned(json!({"type": "adaptive", "display": display})), wanted.level.as_deref().or(nearest))
        }
    }
}

fn blocks((message, media): (&Message, &[Media])) -> Result<(&'static str, Vec<Json>), String> {
    let words = |content: &str| (!content.is_empty()).then(|| json!({"type": "text", "text": content}));
    Ok(match message {
        Message::System { content } | Message::User { content } => {
            ("user", media.iter().map(block).chain(words(content).map(Ok)).collect::<Result<_, _>>()?)
        }
        Message::Assistant { content, tool_calls, native } => {
            let calls = tool_calls.iter().map(|call| {
                json!({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments(call)})
            });
            (
                "assistant",
                items(&json!(native.get(NAME))).iter().cloned().chain(words(content)).chain(calls).collect(),
            )
        }
        Message::Tool { call_id, content, is_error, .. } => (
            "user",
            vec![
                json!({"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}),
            ],
        ),
    })
}

fn block(media: &Media) -> Result<Json, String> {
    let source = match &media.content {
        Content::Base64(data) => json!({"type": "base64", "media_type": media.media_type, "data": data}),
        Content::Url(url) => json!({"type": "url", "url": url}),
    };
    match media.kind {
        "image" => Ok(json!({"type": "image", "source": source})),
        "pdf" => Ok(json!({"type": "document", "source": source})),
        _ => Err(media.refused_by("Anthropic")),
    }
}
