//! AgentLoom's step types.

use super::KindId::*;
use super::{Effect, Kind};
use crate::rules::expression::Language;
use crate::shape::{Key, Role, Shape};
use crate::template::Syntax;

const TEMPLATE: Shape = Shape::Template(Syntax::Paths);

pub(super) fn kinds() -> Vec<Kind> {
    let condition = Shape::record([
        Key::required(
            "expression",
            Shape::Text(Role::Expression(Language::Router)),
            "A Python-like test, such as `state.label == 'spam'`.",
        ),
        Key::required("target", Shape::Text(Role::Node), "The step to choose when the test holds."),
    ]);
    let notify = Shape::record([
        Key::required("url", TEMPLATE, "Where to post."),
        Key::optional("headers", Shape::map(Role::Plain, Shape::TEXT), "Headers for the request."),
        Key::optional(
            "body_template",
            Shape::TEXT,
            "The body, with placeholders for the state, `run_id`, `step_id` and `workflow_name`.",
        ),
        Key::optional("timeout", Shape::Duration, "Seconds to wait for the receiver.").or(30_i64),
    ]);
    vec![
        Kind::new(
            LlmCall,
            "llm_call",
            "Sends a prompt to a model. Its output is the reply.",
            llm_call_keys(),
        )
        .needs(Effect::Model),
        Kind::new(
            Router,
            "router",
            "Chooses which of the steps that depend on it runs. Its output is that step's id.",
            [
                Key::optional(
                    "conditions",
                    Shape::list(condition),
                    "Tests, of which the first that holds chooses.",
                ),
                Key::optional("default", Shape::Text(Role::Node), "The step to choose when no test holds."),
            ],
        ),
        Kind::new(
            ToolStep,
            "tool",
            "Calls a tool. Its output is the result.",
            [
                Key::required("tool_name", Shape::Text(Role::Tool), "The tool to call."),
                Key::optional(
                    "tool_args",
                    Shape::map(Role::ToolArgument, Shape::Argument),
                    "The arguments. `state.PATH` stands for that value; other text is a template.",
                ),
            ],
        )
        .needs(Effect::Tool),
        Kind::new(
            Subworkflow,
            "subworkflow",
            "Runs another graph. Its output is that graph's final state.",
            [
                Key::optional(
                    "workflow_path",
                    Shape::Text(Role::GraphFile),
                    "The graph's file, beside this one or in the working directory.",
                ),
                Key::optional(
                    "isolated_state",
                    Shape::Bool,
                    "Starts from its own `state` and `input` only, not from a copy of this state.",
                )
                .or(false),
                Key::optional(
                    "input",
                    Shape::map(Role::ChildField, Shape::Argument),
                    "Values that it starts with.",
                ),
                Key::optional(
                    "return_keys",
                    Shape::list(Shape::Text(Role::ChildField)),
                    "The only fields that its output holds.",
                ),
            ],
        )
        .needs(Effect::Subgraph),
        Kind::new(
            ApprovalGate,
            "approval_gate",
            "Waits for a person. Its output is `approved` or `rejected`.",
            [
                Key::optional("notify", notify, "A webhook to call when the wait begins."),
                Key::optional("timeout_seconds", Shape::Duration, "How long to wait for the decision."),
                Key::optional(
                    "on_timeout",
                    Shape::Word(&["approve", "reject"]),
                    "The decision when nobody makes one in time.",
                ),
            ],
        )
        .needs(Effect::Person),
    ]
}

fn llm_call_keys() -> Vec<Key> {
    let attachment = Shape::record([
        Key::required("source", TEMPLATE, "An address, a file, or base64 data."),
        Key::optional("type", Shape::Word(&["image", "pdf", "audio"]), "What it is.").or("image"),
        Key::optional("media_type", Shape::TEXT, "Its media type, where the source does not tell."),
        Key::optional("fetch", Shape::Word(&["local", "provider"]), "Who downloads an address.").or("local"),
    ]);
    let thinking = Shape::record([
        Key::optional("enabled", Shape::Bool, "Lets the model reason before it replies.").or(false),
        Key::optional("budget_tokens", Shape::COUNT, "The most tokens of reasoning."),
        Key::optional("level", Shape::Word(&["low", "medium", "high"]), "How hard to reason."),
        Key::optional("capture_reasoning", Shape::Bool, "Keeps the reasoning with the reply.").or(true),
    ]);
    let tool = Shape::record([
        Key::required("name", Shape::Text(Role::Tool), "The tool."),
        Key::optional("description", Shape::TEXT, "What the model is told about it."),
        Key::optional("parameters", Shape::any_map(), "A JSON Schema of its arguments."),
    ]);
    let tool_choice = Shape::Either(vec![
        Shape::Word(&["auto", "required", "none"]),
        Shape::record([Key::required("name", Shape::TEXT, "The tool that the model must call.")]),
    ]);
    vec![
        Key::required("prompt", TEMPLATE, "What to ask, with placeholders such as `{state.topic}`."),
        Key::optional("system_prompt", TEMPLATE, "The system message."),
        Key::optional("model", Shape::TEXT, "The model for this step."),
        Key::optional("temperature", Shape::Number { min: 0.0, max: 2.0 }, "How freely the model samples."),
        Key::optional("max_tokens", Shape::POSITIVE, "The longest reply."),
        Key::optional("stream", Shape::Bool, "Shows the reply as it arrives."),
        Key::optional(
            "attachments",
            Shape::list(attachment),
            "Images, documents or sound that go with the prompt.",
        ),
        Key::optional("thinking", thinking, "Reasoning, for models that offer it."),
        Key::optional("tools", Shape::list(tool), "Tools that the model may call."),
        Key::optional("tool_choice", tool_choice, "Whether the model must call a tool first.").or("auto"),
        Key::optional("max_tool_iterations", Shape::POSITIVE, "The most model calls in a tool loop.")
            .or(5_i64),
    ]
}
