use std::sync::LazyLock;

use crate::shape::{Key, Role, Shape};
use crate::value::Type;

const NODE: Shape = Shape::Text(Role::Node);

/// What a test file looks like.
pub fn shape() -> &'static Shape {
    static SHAPE: LazyLock<Shape> = LazyLock::new(|| {
        Shape::record([
            Key::optional(
                "scenarios",
                Shape::list(scenario()),
                "Runs to simulate, and what must come of them.",
            ),
            Key::optional(
                "always",
                Shape::list(property()),
                "What must hold on every path through the graph.",
            ),
        ])
    });
    &SHAPE
}

fn scenario() -> Shape {
    let output = Shape::Either(vec![Shape::map(Role::Writes(Type::ANY), Shape::Any), Shape::Any]);
    let fixture = Shape::Either(vec![Shape::list_of_at_least(1, output.clone()), output]);
    Shape::record([
        Key::required("name", Shape::TEXT, "What this scenario shows."),
        Key::optional("inputs", Shape::map(Role::Reads, Shape::Any), "The first values of fields."),
        Key::optional(
            "fixtures",
            Shape::map(Role::Node, fixture),
            "What nodes give: an output, or a list with one for each visit.",
        ),
        Key::optional(
            "expect",
            expectation(),
            "What must come of it. Without a `status`, the run must not fail.",
        ),
    ])
}

fn expectation() -> Shape {
    Shape::record([
        Key::optional("status", Shape::Word(&["done", "failed", "cancelled"]), "How the run ends."),
        Key::optional("error", Shape::TEXT, "Part of the message with which the run fails or is cancelled."),
        Key::optional("path", Shape::list(NODE), "All the nodes that run, in order."),
        Key::optional("visits", Shape::list(NODE), "Nodes that run, in any order."),
        Key::optional("avoids", Shape::list(NODE), "Nodes that do not run."),
        Key::optional(
            "state",
            Shape::map(Role::Reads, Shape::Any),
            "The last values of fields, or of parts such as `order.total`.",
        ),
    ])
}

fn property() -> Shape {
    Shape::record([
        Key::optional("visit", NODE, "A node that runs before the run is done, or before `before`."),
        Key::optional("before", NODE, "A node that never starts until `visit` has run."),
        Key::optional("never_both", Shape::list(NODE), "Two nodes of which at most one runs."),
    ])
}
