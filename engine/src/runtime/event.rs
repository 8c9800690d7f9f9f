use crate::machine::Step;
use crate::store::Usage;
use crate::value::Value;

/// What happens in a live run, as it happens. What an earlier execution has told of is not told again.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Step {
        number: usize,
        step: &'a Step,
    },
    /// A tool is being called. `path` is as in [`Step::node`].
    ToolCall {
        path: &'a str,
        tool: &'a str,
        arguments: &'a Value,
    },
    ToolResult {
        path: &'a str,
        tool: &'a str,
        result: Result<&'a Value, &'a str>,
    },
    /// A piece of a model's reply.
    Text {
        path: &'a str,
        text: &'a str,
    },
    /// A model has replied.
    Reply {
        path: &'a str,
        usage: Usage,
    },
    /// Something worth a line of its own, such as a retry.
    Notice {
        path: &'a str,
        message: &'a str,
    },
}

pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);
