//! Google's `generateContent`.

use reqwest::Url;
use serde_json::{Value as Json, json};

use super::{Ask, Draft, Protocol, arguments, below, count, items, pruned, text, thinking_tokens, turns};
use crate::nodes::model::{Message, Tokens, ToolChoice};
use crate::runtime::world::models::attachments::{Content, Media};

const NAME: &str = "gemini";

pub(super) struct Gemini;

impl Protocol for Gemini {
    fn url(&self, base: &Url, ask: &Ask) -> Url {
        let method = if ask.is_streamed { "streamGenerateContent" } else { "generateContent" };
        let mut url =
            below(base, &["models", &format!("{}:{method}", ask.model.trim_start_matches("models/"))]);
        if ask.is_streamed {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        url
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("x-goog-api-key", key.into())))
    }

    fn body(&self, ask: &Ask) -> Result<Json, String> {
        let (request, has_tools) = (ask.request, !ask.functions.is_empty());
        let declarations = ask.functions.iter().map(|it| {
            json!({"name": it.name, "description": it.description, "parametersJsonSchema": it.parameters})
        });
        let calling = match &request.tool_choice {
            ToolChoice::Auto => json!({"mode": "AUTO"}),
            ToolChoice::Required => json!({"mode": "ANY"}),
            ToolChoice::None => json!({"mode": "NONE"}),
            ToolChoice::Name(name) => json!({"mode": "ANY", "allowedFunctionNames": [name]}),
        };
        let thinking = request.thinking.as_ref().map(|thinking| {
            // Levels came with Gemini 3, and cannot be given together with a budget.
            let is_budget = thinking.budget_tokens.is_some() || ask.model.starts_with("gemini-2");
            pruned(json!({
                "includeThoughts": thinking.capture_reasoning,
                "thinkingBudget": is_budget.then(|| thinking_tokens(thinking)),
                "thinkingLevel": thinking.level.as_ref().filter(|_| !is_budget),
            }))
        });
        let contents = ask.messages().skip(usize::from(ask.system().is_some())).map(parts);
        Ok(pruned(json!({
            "systemInstruction": ask.system().map(|system| json!({"parts": [{"text": system}]})),
            "contents": turns(contents.collect(), "parts"),
            "tools": has_tools.then(|| json!([{"functionDeclarations": declarations.collect::<Json>()}])),
            "toolConfig": has_tools.then(|| json!({"functionCallingConfig": calling})),
            "generationConfig": pruned(json!({
                "temperature": ask.temperature,
                "maxOutputTokens": request.max_tokens,
                "thinkingConfig": thinking,
                "responseMimeType": ask.schema.map(|_| "application/json"),
                "responseJsonSchema": ask.schema,
            })),
        })))
    }

    fn read(&self, event: &Json, draft: &mut Draft) {
        let (candidate, usage) = (&event["candidates"][0], &event["usageMetadata"]);
        for part in items(&candidate["content"]["parts"]) {
            match &part["functionCall"] {
                Json::Null if part["thought"] == true => draft.reply.reasoning += text(&part["text"]),
                Json::Null => draft.reply.content += text(&part["text"]),
                call => {
                    draft.call(&call["id"], &call["name"], &call["args"]);
                    // The part carries the signature of the thoughts behind it.
                    draft.parts.push(part.clone());
                }
            }
        }
        if usage.is_object() {
            draft.reply.usage = Tokens {
                prompt_tokens: count(&usage["promptTokenCount"]),
                cached_tokens: count(&usage["cachedContentTokenCount"]),
                completion_tokens: count(&usage["candidatesTokenCount"])
                    + count(&usage["thoughtsTokenCount"]),
            };
        }
        for reason in [&candidate["finishReason"], &event["promptFeedback"]["blockReason"]] {
            draft.end(reason, ["STOP", "MAX_TOKENS"]);
        }
        draft.withhold_if(|reason| !matches!(reason, "stop" | "tool_calls" | "length"));
        draft.is_complete = draft.reply.finish_reason.is_some();
        draft.keep(NAME, json!(draft.parts));
    }
}

fn parts((message, media): (&Message, &[Media])) -> (&'static str, Vec<Json>) {
    match message {
        Message::System { content } | Message::User { content } => {
            ("user", media.iter().map(part).chain([json!({"text": content})]).collect())
        }
        Message::Assistant { content, tool_calls, native } => {
            let rebuilt =
                tool_calls.iter().map(|it| json!({"functionCall": {"name": it.name, "args": arguments(it)}}));
            let calls = native.get(NAME).map_or_else(|| rebuilt.collect(), |parts| json!(parts));
            let words = (!content.is_empty()).then(|| json!({"text": content}));
            ("model", words.into_iter().chain(items(&calls).iter().cloned()).collect())
        }
        Message::Tool { call_id, name, content, is_error } => {
            // Older models give their calls no id, and refuse one that was made up here.
            let id = Some(call_id)
                .filter(|id| id.strip_prefix("call_").is_none_or(|at| at.parse::<u8>().is_err()));
            let response = json!({if *is_error { "error" } else { "output" }: content});
            (
                "user",
                vec![
                    json!({"functionResponse": pruned(json!({"id": id, "name": name, "response": response}))}),
                ],
            )
        }
    }
}

fn part(media: &Media) -> Json {
    match &media.content {
        Content::Base64(data) => json!({"inlineData": {"mimeType": media.media_type, "data": data}}),
        Content::Url(url) => json!({"fileData": {"mimeType": media.media_type, "fileUri": url}}),
    }
}
