use std::sync::LazyLock;

use crate::catalog::{Kind, interrupt_keys};
use crate::formats::packs;
use crate::formats::stargraph::{self, ROUTE_TEST};
use crate::shape::{Key, Record, Role, Shape, Tagged, Variant};
use crate::template::Syntax;
use crate::value::Type;

const NODE: Shape = Shape::Text(Role::Node);
const UNUSED: &str = "For Stargraph's own use. It has no effect on a run.";

pub(in crate::formats) static SHAPE: LazyLock<Shape> = LazyLock::new(|| {
    let text = |name, doc| Key::required(name, Shape::TEXT, doc);
    let version = || Key::optional("version", Shape::TEXT, "The version to use.");
    let references = || Shape::list(Shape::record([text("id", "Its name."), version()]));
    let store = [text("name", "The store's name."), text("provider", "What backs it.")];
    let migration = [text("from_hash", "The old graph's hash."), text("to_hash", "The new graph's hash.")];
    let checkpoints = [
        Key::optional("every", Shape::Word(&["node-exit", "never"]), UNUSED),
        Key::optional("store", Shape::TEXT, UNUSED),
    ];
    Shape::record([
        text("ir_version", "The version of the format: `1.0.0`."),
        text("id", "The graph's name."),
        Key::optional(
            "state_schema",
            stargraph::fields_shape(),
            "The fields that nodes read and write, as `name: type`.",
        ),
        Key::optional(
            "state_class",
            Shape::Text(Role::PythonClass),
            "The Pydantic model that declares the state, as `module:Class`.",
        ),
        Key::required(
            "nodes",
            Shape::list_of_at_least(1, stargraph::node_shape(node)),
            "The nodes. A run starts at the first, and goes down unless a rule says otherwise.",
        ),
        Key::optional("rules", Shape::list(rule()), "What happens after each step."),
        Key::optional(
            "parallel",
            Shape::list(Shape::record(parallel_keys())),
            "Nodes that run together when the first of them is entered.",
        ),
        Key::optional(
            "governance",
            Shape::list(packs::mount_shape()),
            "The rule packs that watch every step.",
        ),
        stargraph::lm_key(),
        Key::optional("tools", references(), UNUSED),
        Key::optional("skills", references(), UNUSED),
        Key::optional("stores", Shape::list(Shape::record(store)), UNUSED),
        Key::optional("migrate", Shape::list(Shape::record(migration)), UNUSED),
        Key::optional("checkpoints", Shape::record(checkpoints), UNUSED),
    ])
});

fn node(kind: &Kind) -> Record {
    let mut config = kind.config.clone();
    let spec = config.keys.extract_if(.., |key| key.name == "spec").next();
    Record::closed([
        Key::required("id", Shape::Text(Role::NodeId), "The node's name."),
        stargraph::kind_key(),
        spec.unwrap_or_else(|| Key::optional("spec", Shape::TEXT, "Used by `subgraph` only.")),
        Key::optional("config", Shape::Record(config), "The settings of this kind.").or(Type::MAP.zero()),
    ])
}

fn rule() -> Shape {
    let sugar = Record::closed([
        Key::optional("node", NODE, "The node that has just run."),
        Key::optional(
            "if",
            ROUTE_TEST,
            "A Python-like test. Of a node's rules that have one, only the first that holds counts.",
        ),
    ]);
    let when = Shape::Either(vec![
        Shape::Text(Role::Clips),
        Shape::Record(sugar.with_rest(Role::Fact, Shape::Scalar).non_empty()),
    ]);
    Shape::record([
        Key::required("id", Shape::Text(Role::RuleId), "The rule's name."),
        Key::optional(
            "when",
            when,
            "CLIPS patterns, or `node: NODE` with `field: value` pairs. Without it, always.",
        ),
        Key::optional("then", Shape::list(action()), "What to do."),
        Key::optional("node_id", Shape::TEXT, UNUSED),
    ])
}

fn action() -> Shape {
    let kind = || [Key::required("kind", Shape::Text(Role::Kind), "What the action does.")];
    let variant =
        |name, doc, keys: Vec<Key>| Variant { name, doc, record: Record::closed(keys).after(kind()) };
    let target = || Key::required("target", NODE, "The next node.");
    let variants = vec![
        variant("goto", "Goes to a node.", vec![target()]),
        variant("halt", "Ends the run.", vec![Key::optional("reason", Shape::TEXT, "Why it ends.")]),
        variant(
            "retry",
            "Waits, then goes to a node.",
            vec![
                target(),
                Key::optional(
                    "backoff_ms",
                    Shape::Int { min: 0, max: u32::MAX.into() },
                    "Milliseconds to wait first.",
                )
                .or(0_i64),
            ],
        ),
        variant("parallel", "Runs several nodes at once on the same state.", parallel_keys()),
        variant(
            "interrupt",
            "Waits for a person's answer, then does the rule's other actions.",
            interrupt_keys(),
        ),
        variant(
            "assert",
            "Adds a fact, which rules see from the next step on.",
            vec![
                Key::required("fact", Shape::Text(Role::Fact), "The fact's name."),
                Key::optional(
                    "slots",
                    Shape::Template(Syntax::Prose),
                    "Its slots as JSON text, with `{field}` for a field's value.",
                ),
            ],
        ),
        variant(
            "retract",
            "Removes the asserted facts that fit a pattern.",
            vec![Key::required("pattern", Shape::Text(Role::Clips), "One CLIPS pattern, or a fact's name.")],
        ),
    ];
    let other = Record::closed(kind()).with_rest(Role::Plain, Shape::Any);
    Shape::Tagged(Tagged {
        tag: "kind",
        noun: "action",
        variants,
        other,
        takes_python_class: false,
        shares_defaults: false,
    })
}

fn parallel_keys() -> Vec<Key> {
    vec![
        Key::required("targets", Shape::list_of_at_least(1, NODE), "The nodes that run together."),
        Key::optional("join", NODE, "The node after them. Without it, the run ends there."),
        Key::optional(
            "strategy",
            Shape::TEXT,
            "Who must succeed: `all`, the first (`any` or `race`), most (`quorum`), or `quorum:N`.",
        )
        .or("all"),
    ]
}
