//! An `llm_call` step: the file's own prompt, and the reply as text.

use super::{ModelRequest, ToolChoice, ToolSpec, decode, request, tool_loop};
use crate::machine::{Outcome, Output, Stop};
use crate::nodes::Site;
use crate::shape::Setting;
use crate::value::Value;

pub(super) async fn execute(site: &Site<'_>) -> Outcome {
    let text = |key| match site.config(key).resolve(site.state)? {
        Value::Null => Ok::<_, String>(String::new()),
        text => Ok(text.to_string()),
    };
    let (tools, thinking) = (list::<ToolSpec>(site, "tools")?, site.config("thinking"));
    let is_thinking = thinking.get("enabled").flag() == Some(true);
    let request = ModelRequest {
        attachments: list(site, "attachments")?,
        temperature: site.config("temperature").number(),
        max_tokens: site.config("max_tokens").count(),
        thinking: is_thinking.then(|| decode(&thinking.value())).transpose()?,
        tool_choice: tool_choice(site.config("tool_choice"), &tools)?,
        tools,
        ..request(site, text("system_prompt")?, text("prompt")?)
    };
    let limit = site.config("max_tool_iterations").count().unwrap_or(1);
    let mut conversation = tool_loop::Conversation::new(site, request);
    let spent = format!(
        "the model still wants tools after {limit} calls; if that is meant, raise `max_tool_iterations`"
    );
    let answer = conversation.answer_within(limit - 1, ToolChoice::Auto, &spent).await?;
    Ok(Output { tools: conversation.called, ..Value::from(answer).into() })
}

fn list<T: serde::de::DeserializeOwned>(site: &Site, key: &str) -> Result<Vec<T>, Stop> {
    site.config(key).items().iter().map(|item| decode(&item.resolve(site.state)?)).collect()
}

fn tool_choice(choice: &Setting, tools: &[ToolSpec]) -> Result<ToolChoice, String> {
    Ok(match (choice.as_str(), choice.get("name").as_str()) {
        (_, Some(name)) => match tools.iter().find(|tool| tool.answers_to(name)) {
            Some(tool) => ToolChoice::Name(tool.alias()),
            None => return Err(format!("`tool_choice` names `{name}`, which is not among `tools`")),
        },
        (Some("required"), _) => ToolChoice::Required,
        (Some("none"), _) => ToolChoice::None,
        _ => ToolChoice::Auto,
    })
}
