use super::*;
use crate::runtime::world::models::attachments::Content;

/// Reads a stream, and gives its reply only if the last event, and no earlier one, completes it.
fn read(wire: Wire, events: Json) -> Reply {
    let mut draft = Draft::default();
    for event in items(&events) {
        assert!(!draft.is_complete, "complete before {event}");
        wire.protocol().read(event, &mut draft);
    }
    assert!(draft.is_complete);
    draft.finish()
}

/// Asserts that `reply` is what all the streams below say, and gives the request that answers its call.
fn follow_up(wire: Wire, model: &str, reply: Reply) -> String {
    let call = &reply.tool_calls[0];
    assert_eq!((&*reply.content, &*reply.reasoning), ("Looking.", "Hm"));
    assert_eq!((&*call.name, call.arguments.to_json()), ("read", r#"{"path":"a"}"#.into()));
    assert_eq!(reply.finish_reason.as_deref(), Some("tool_calls"));
    assert_eq!((reply.usage.prompt_tokens, reply.usage.completion_tokens), (7, 5));
    let result =
        json!({"role": "tool", "call_id": call.id, "name": "read", "content": "text", "is_error": false});
    let request = json!({
        "messages": [{"role": "system", "content": "S"}, {"role": "user", "content": "U"}, Message::from(reply), result],
        "max_tokens": 9000,
        "thinking": {"level": "low", "capture_reasoning": true},
        "tool_choice": {"name": "read"},
    });
    let schema = Value::from_json(r#"{"type": "object", "properties": {}}"#).unwrap();
    let ask = Ask {
        request: &serde_json::from_value(request).unwrap(),
        model,
        functions: &[Function { name: "read".into(), description: "D".into(), parameters: schema.clone() }],
        media: &[Media {
            kind: "image",
            media_type: "image/png".into(),
            content: Content::Base64("AAAA".into()),
        }],
        schema: Some(&schema),
        temperature: Some(0.5),
        is_streamed: true,
    };
    let (protocol, (_, base)) = (wire.protocol(), wire.at("http://host").unwrap());
    let body = protocol.body(&ask).unwrap();
    let members: String =
        body.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    format!("{}\n{:?}\n{members}", protocol.url(&base, &ask), protocol.headers(Some("KEY")))
}

#[test]
fn openai() {
    let delta = |delta| json!({"choices": [{"delta": delta}]});
    let events = json!([
        delta(json!({"reasoning_content": "Hm", "content": null})),
        delta(json!({"content": "Looking."})),
        delta(json!({"tool_calls": [{"index": 0, "id": "c1", "function": {"name": "read", "arguments": "{\"pa"}}]})),
        delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": "th\":\"a\"}"}}]})),
        {"choices": [{"delta": {}, "finish_reason": "tool_calls"}], "usage": {"prompt_tokens": 7, "completion_tokens": 5}},
    ]);
    insta::assert_snapshot!(follow_up(Wire::OpenAi, "gpt-5", read(Wire::OpenAi, events)));
}

#[test]
fn anthropic() {
    let start = |block| json!({"type": "content_block_start", "content_block": block});
    let delta = |delta| json!({"type": "content_block_delta", "delta": delta});
    let events = json!([
        {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 4, "cache_read_input_tokens": 3}}},
        start(json!({"type": "thinking", "thinking": ""})),
        delta(json!({"type": "thinking_delta", "thinking": "Hm"})),
        delta(json!({"type": "signature_delta", "signature": "SIG"})),
        start(json!({"type": "text", "text": ""})),
        delta(json!({"type": "text_delta", "text": "Looking."})),
        start(json!({"type": "tool_use", "id": "t1", "name": "read", "input": {}})),
        delta(json!({"type": "input_json_delta", "partial_json": "{\"path\":"})),
        delta(json!({"type": "input_json_delta", "partial_json": "\"a\"}"})),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]);
    insta::assert_snapshot!(follow_up(
        Wire::Anthropic,
        "claude-sonnet-4-5-20250929",
        read(Wire::Anthropic, events)
    ));
}

#[test]
fn each_claude_is_asked_to_think_in_the_form_that_it_takes() {
    let budget = |tokens| json!([{"type": "enabled", "budget_tokens": tokens}, null]);
    let adaptive = |effort| json!([{"type": "adaptive", "display": "summarized"}, effort]);
    for (model, level, tokens, expected) in [
        ("claude-haiku-4-5", Some("high"), None, budget(3000)),
        ("claude-opus-4-6", None, Some(5000), budget(5000)),
        ("claude-opus-4-6", Some("low"), None, adaptive("low")),
        ("claude-opus-4-7", None, Some(5000), adaptive("medium")),
        ("claude-sonnet-5", Some("high"), Some(5000), adaptive("high")),
    ] {
        let thinking =
            Thinking { budget_tokens: tokens, level: level.map(Str::from), capture_reasoning: true };
        let request =
            &ModelRequest { thinking: Some(thinking), max_tokens: Some(6000), ..Default::default() };
        let ask = Ask {
            request,
            model,
            functions: &[],
            media: &[],
            schema: None,
            temperature: None,
            is_streamed: false,
        };
        let body = Wire::Anthropic.protocol().body(&ask).unwrap();
        assert_eq!(json!([body["thinking"], body["output_config"]["effort"]]), expected, "{model}");
    }
}

#[test]
fn gemini() {
    let call = json!({"functionCall": {"name": "read", "args": {"path": "a"}}, "thoughtSignature": "SIG"});
    let events = json!([
        {"candidates": [{"content": {"parts": [{"text": "Hm", "thought": true}, {"text": "Looking."}]}}]},
        {
            "candidates": [{"content": {"parts": [call]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 3, "thoughtsTokenCount": 2},
        },
    ]);
    insta::assert_snapshot!(follow_up(Wire::Gemini, "gemini-3.5-flash", read(Wire::Gemini, events)));
}

#[test]
fn ollama() {
    let events = json!([
        {"message": {"content": "Looking.", "thinking": "Hm"}, "done": false},
        {"message": {"tool_calls": [{"function": {"name": "read", "arguments": {"path": "a"}}}]}, "done": false},
        {"done": true, "done_reason": "stop", "prompt_eval_count": 7, "eval_count": 5},
    ]);
    insta::assert_snapshot!(follow_up(Wire::Ollama, "qwen3", read(Wire::Ollama, events)));
}

#[test]
fn calls_under_one_index_are_told_apart_by_their_ids() {
    let piece = |id, arguments| {
        let call = json!({"index": 0, "id": id, "function": {"name": "read", "arguments": arguments}});
        json!({"choices": [{"delta": {"tool_calls": [call]}}]})
    };
    let end = json!({"choices": [{"finish_reason": "tool_calls"}]});
    let events =
        json!([piece("a", "{\"n\":"), piece("b", "{\"n\":"), piece("", "2}"), piece("a", "1}"), end]);
    let calls = read(Wire::OpenAi, events).tool_calls;
    let calls: Vec<_> =
        calls.iter().map(|call| format!("{} {}", call.id, call.arguments.to_json())).collect();
    assert_eq!(calls, [r#"a {"n":1}"#, r#"b {"n":2}"#]);
}

#[test]
fn a_refused_or_filtered_reply_is_withheld() {
    let openai = |message, reason| json!({"choices": [{"message": message, "finish_reason": reason}]});
    for (wire, event, expected) in [
        (Wire::OpenAi, openai(json!({"content": "Hal"}), "content_filter"), Some("content_filter")),
        (Wire::OpenAi, openai(json!({"refusal": "I cannot"}), "stop"), Some("refusal")),
        (Wire::OpenAi, openai(json!({"content": "", "refusal": null}), "eos"), None),
        (Wire::Anthropic, json!({"content": [], "stop_reason": "refusal"}), Some("refusal")),
        (Wire::Gemini, json!({"candidates": [{"finishReason": "RECITATION"}]}), Some("RECITATION")),
        (Wire::Gemini, json!({"promptFeedback": {"blockReason": "SAFETY"}}), Some("SAFETY")),
        (Wire::Gemini, json!({"candidates": [{"finishReason": "MAX_TOKENS"}]}), None),
    ] {
        assert_eq!(read(wire, json!([event])).withheld.as_deref(), expected, "{event}");
    }
}

#[test]
fn addresses_are_read_as_people_write_them() {
    for (wire, written, expected) in [
        (Wire::OpenAi, "http://h:1/", "OpenAi http://h:1/v1"),
        (Wire::OpenAi, "http://h/v1beta/openai", "OpenAi http://h/v1beta/openai"),
        (Wire::Anthropic, "http://h/proxy", "Anthropic http://h/proxy/v1"),
        (Wire::Ollama, "h", "Ollama http://h:11434/"),
        (Wire::Ollama, "h:1/v1", "OpenAi http://h:1/v1"),
    ] {
        assert_eq!(wire.at(written).map(|(wire, url)| format!("{wire:?} {url}")).as_deref(), Ok(expected));
    }
    assert!(Wire::OpenAi.at("localhost:8000").is_err());
}
