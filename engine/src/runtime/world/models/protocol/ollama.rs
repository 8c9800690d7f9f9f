//! Ollama's own chat protocol.

use reqwest::Url;
use serde_json::{Value as Json, json};

use super::{Ask, Draft, Protocol, arguments, below, count, items, pruned, text};
use crate::nodes::model::{Message, ToolChoice};
use crate::runtime::world::models::attachments::{Content, Media};

const NAME: &str = "ollama";

pub(super) struct Ollama;

impl Protocol for Ollama {
    fn url(&self, base: &Url, _: &Ask) -> Url {
        below(base, &["api", "chat"])
    }

    fn body(&self, ask: &Ask) -> Result<Json, String> {
        let request = ask.request;
        // Ollama cannot be made to call a tool, so the nearest is to offer no other.
        let is_offered = |tool: &&Json| match &request.tool_choice {
            ToolChoice::None => false,
            ToolChoice::Name(name) => tool["function"]["name"] == name.as_str(),
            ToolChoice::Auto | ToolChoice::Required => true,
        };
        Ok(pruned(json!({
            "model": ask.model,
            "messages": ask.messages().map(message).collect::<Result<Json, _>>()?,
            "options": pruned(json!({"temperature": ask.temperature, "num_predict": request.max_tokens})),
            "think": request.thinking.as_ref().map(|it| it.level.as_ref().map_or(json!(true), |level| json!(level))),
            "tools": items(&ask.openai_tools()).iter().filter(is_offered).collect::<Vec<_>>(),
            "format": ask.schema,
            "stream": ask.is_streamed,
        })))
    }

    fn read(&self, event: &Json, draft: &mut Draft) {
        let message = &event["message"];
        draft.reply.content += text(&message["content"]);
        draft.reply.reasoning += text(&message["thinking"]);
        for call in items(&message["tool_calls"]) {
            draft.call(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
        }
        if event["done"] == true {
            draft.reply.usage.prompt_tokens = count(&event["prompt_eval_count"]);
            draft.reply.usage.completion_tokens = count(&event["eval_count"]);
            draft.end(&event["done_reason"], ["stop", "length"]);
            draft.is_complete = true;
            if !draft.reply.reasoning.is_empty() {
                draft.keep(NAME, json!(draft.reply.reasoning));
            }
        }
    }
}

fn message((message, media): (&Message, &[Media])) -> Result<Json, String> {
    Ok(pruned(match message {
        Message::System { .. } => json!(message),
        Message::User { content } => {
            json!({"role": "user", "content": content, "images": media.iter().map(image).collect::<Result<Json, _>>()?})
        }
        Message::Assistant { content, tool_calls, native } => {
            let calls = tool_calls
                .iter()
                .map(|it| json!({"function": {"name": it.name, "arguments": arguments(it)}}));
            let (calls, thinking) = (calls.collect::<Json>(), native.get(NAME));
            json!({"role": "assistant", "content": content, "thinking": thinking, "tool_calls": calls})
        }
        Message::Tool { name, content, .. } => json!({"role": "tool", "tool_name": name, "content": content}),
    }))
}

fn image(media: &Media) -> Result<Json, String> {
    match (media.kind, &media.content) {
        ("image", Content::Base64(data)) => Ok(json!(data)),
        _ => Err(media.refused_by("Ollama")),
    }
}
