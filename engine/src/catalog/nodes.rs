//! Stargraph's node kinds.

use super::KindId::*;
use super::{Effect, Kind, Origin, Ports, Signature, VERDICT};
use crate::diagnostic::Name;
use crate::shape::{Key, Record, Role, Setting, Shape};
use crate::template::Syntax;
use crate::value::Type;

const READS: Shape = Shape::Text(Role::Reads);

pub(super) fn kinds() -> Vec<Kind> {
    let mut kinds = plain_kinds();
    kinds.extend(model_kinds().into_iter().map(|mut kind| {
        kind.config.keys.extend([
            Key::optional("instructions", Shape::TEXT, "Guidance that is added to the prompt."),
            Key::optional("model", Shape::TEXT, "The model for this node, as `name` or `provider/name`."),
            Key::optional(
                "api_base",
                Shape::TEXT,
                "The address of an OpenAI-compatible server for this node.",
            ),
            Key::optional(
                "api_key_env",
                Shape::Text(Role::EnvironmentVariable),
                "The environment variable that holds the key.",
            ),
        ]);
        kind.needs(Effect::Model)
    }));
    kinds.extend(python_kinds().map(|kind| kind.needs(Effect::Python)));
    kinds
}

/// The keys of an `interrupt`, as a node and as an action.
pub fn interrupt_keys() -> Vec<Key> {
    vec![
        Key::required(
            "prompt",
            Shape::Template(Syntax::Prose),
            "The question, with `{field}` for a field's value.",
        ),
        Key::optional(
            "choices",
            Shape::list_of_at_least(1, Shape::Text(Role::Label)),
            "The possible answers. The one given goes to `verdict`.",
        ),
        Key::optional("schema", Shape::any_map(), "A JSON Schema that the answer must fit."),
        Key::optional("out", writes(Type::ANY), "The field that gets the whole answer."),
        Key::optional("interrupt_payload", Shape::any_map(), "Data that is shown with the question."),
        Key::optional(
            "requested_capability",
            Shape::TEXT,
            "What the person who answers must be allowed to do.",
        ),
        Key::optional("timeout", Shape::Duration, "How long to wait for the answer."),
        Key::optional(
            "on_timeout",
            Shape::Text(Role::OnTimeout),
            "`halt` fails the run; `goto:NODE` carries on there.",
        )
        .or("halt"),
    ]
}

fn plain_kinds() -> Vec<Kind> {
    vec![
        Kind::new(Nothing, "echo", "Does nothing. A place for rules to branch from.", []).open(),
        Kind::new(Nothing, "passthrough", "Does nothing. A place for rules to branch from.", []).open(),
        Kind::new(
            Nothing,
            "halt",
            "Marks an end, but does not stop the run: a rule or a `done` route must.",
            [],
        )
        .open(),
        Kind::new(
            Template,
            "template",
            "Renders text from the state.",
            [
                Key::required(
                    "template",
                    Shape::Template(Syntax::Fields),
                    "The text, with `{field}` placeholders as in Python's `str.format`.",
                ),
                Key::required("out", writes(Type::TEXT), "The field that gets the text."),
            ],
        ),
        Kind::new(
            Tool,
            "tool",
            "Calls a tool.",
            [
                Key::required("tool", Shape::Text(Role::Tool), "The tool to call, such as `std.calculator`."),
                Key::optional(
                    "inputs",
                    Shape::map(Role::ToolArgument, READS),
                    "Arguments taken from the state, as `argument: field`.",
                ),
                Key::optional(
                    "static",
                    Shape::map(Role::ToolArgument, Shape::Any),
                    "Arguments with fixed values.",
                ),
                Key::optional("out", writes(Type::MAP), "The field that gets the result.").or("tool_result"),
            ],
        )
        .needs(Effect::Tool),
        Kind::new(
            Subgraph,
            "subgraph",
            "Runs another graph as one step.",
            [
                Key::required(
                    "spec",
                    Shape::Text(Role::GraphFile),
                    "The graph's file, beside this one or in the working directory.",
                ),
                Key::optional(
                    "inputs",
                    Shape::map(Role::ChildField, READS),
                    "What goes in, as `child field: parent field`. Its other fields take those of the same name.",
                ),
                Key::optional(
                    "outputs",
                    Shape::map(Role::Writes(Type::ANY), Shape::Text(Role::ChildField)),
                    "What comes out, as `parent field: child field`. Without it, fields of the same name do.",
                ),
                Key::optional(
                    "max_steps",
                    Shape::Int { min: 1, max: 10_000 },
                    "The most steps that a graph with rules may take.",
                )
                .or(50_i64),
            ],
        )
        .needs(Effect::Subgraph),
        Kind::new(Interrupt, "interrupt", "Waits for a person's answer.", interrupt_keys())
            .needs(Effect::Person)
            .refined(answer_ports),
        Kind::new(
            WriteArtifact,
            "write_artifact",
            "Saves a field's content as a file that belongs to the run.",
            [
                Key::required("content_field", READS, "The field to save."),
                Key::required("name", Shape::TEXT, "The artifact's file name."),
                Key::required("content_type", Shape::TEXT, "The artifact's media type."),
                Key::optional("metadata", Shape::any_map(), "Data that is kept with the artifact."),
                Key::optional(
                    "output_field",
                    writes(Type::MAP),
                    "The field that gets a reference to the artifact.",
                )
                .or("artifact_ref"),
                Key::optional(
                    "replay_policy",
                    Shape::Word(&["must_stub", "fail_loud"]),
                    "Changes nothing, as in Stargraph: a replay reuses the recorded artifact, and fails without one.",
                )
                .or("must_stub"),
            ],
        )
        .needs(Effect::Files),
    ]
}

fn model_kinds() -> Vec<Kind> {
    const TEXT: Type = Type::TEXT;
    let input = |default: &str| Key::optional("input", READS, "The field to read.").or(default);
    let field_types =
        Record::default().with_rest(Role::Plain, Shape::Word(&["str", "int", "float", "bool", "list"]));
    let store = Shape::record([
        Key::required("provider", Shape::Word(&["sqlite_doc", "lancedb"]), "The kind of store."),
        Key::required("path", Shape::TEXT, "Where the store is."),
        Key::optional("table_name", Shape::TEXT, "The table, for `lancedb`.").or("vectors"),
    ]);
    vec![
        Kind::new(Reason, "reason", "Has a model answer a question and say why.", [input("question")])
            .gives(&[("answer", TEXT), ("rationale", TEXT)]),
        Kind::new(Summarize, "summarize", "Has a model summarize a text.", [input("text")])
            .gives(&[("summary", TEXT)]),
        Kind::new(Plan, "plan", "Has a model break a goal into tasks.", [input("goal")])
            .gives(&[("tasks", Type::LIST)]),
        Kind::new(
            Classify,
            "classify",
            "Has a model pick one label for a text.",
            [
                Key::required(
                    "labels",
                    Shape::list_of_at_least(2, Shape::Text(Role::Label)),
                    "The possible verdicts.",
                ),
                input("text"),
            ],
        )
        .gives(&[(VERDICT, TEXT), ("confidence", TEXT)]),
        Kind::new(
            Judge,
            "judge",
            "Has a model pass or fail a text.",
            [Key::required("rubric", Shape::TEXT, "What a text must do to pass."), input("content")],
        )
        .gives(&[(VERDICT, TEXT), ("score", TEXT), ("rationale", TEXT)])
        .passes_or_fails(),
        Kind::new(
            Extract,
            "extract",
            "Has a model pull typed fields out of a text.",
            [
                Key::required(
                    "fields",
                    Shape::Record(field_types.non_empty()),
                    "The fields to fill, as `name: type`.",
                ),
                input("text"),
            ],
        )
        .refined(extracted_ports),
        Kind::new(
            React,
            "react",
            "Has a model answer a question, calling tools as it sees fit.",
            [
                Key::required(
                    "tools",
                    Shape::list_of_at_least(1, Shape::Text(Role::Tool)),
                    "The tools that the model may call.",
                ),
                input("question"),
                Key::optional("max_iters", Shape::Int { min: 1, max: 64 }, "The most rounds of tool calls.")
                    .or(8_i64),
            ],
        )
        .gives(&[("answer", TEXT), ("tool_trace", Type::LIST)]),
        Kind::new(
            Code,
            "code",
            "Has a model write Python for a task, and runs it.",
            [
                input("task"),
                Key::optional(
                    "timeout_s",
                    Shape::Number { min: 0.001, max: 600.0 },
                    "Seconds that the code may run.",
                )
                .or(30_i64),
            ],
        )
        .gives(&[("code", TEXT), ("run_result", Type::MAP), (VERDICT, TEXT)])
        .passes_or_fails(),
        Kind::new(
            Rag,
            "rag",
            "Has a model answer from the documents that best match a query.",
            [
                Key::required("stores", Shape::list_of_at_least(1, store), "Where the documents are."),
                Key::optional("query", READS, "The field that holds the query.").or("query"),
                Key::optional("k", Shape::Int { min: 1, max: 50 }, "How many documents the model sees.")
                    .or(5_i64),
                Key::optional(
                    "scan_limit",
                    Shape::Int { min: 1, max: 10_000 },
                    "How many documents of a store are ranked; all of them by default.",
                ),
            ],
        )
        .gives(&[("answer", TEXT), ("citations", Type::LIST)]),
        Kind::new(
            Dspy,
            "dspy",
            "Has a model fill in the outputs of a signature.",
            [
                Key::optional(
                    "signature",
                    Shape::Text(Role::Signature),
                    "The fields to read and write, as `a, b -> c, d: int`.",
                ),
                Key::optional(
                    "module",
                    Shape::Word(&["predict", "cot"]),
                    "`cot` has the model reason first.",
                )
                .or("predict"),
                Key::optional(
                    "signature_map",
                    Shape::map(Role::Reads, Shape::TEXT),
                    "Inputs under other names, as `state field: signature input`.",
                ),
                Key::optional("stub", Shape::Bool, "Writes a fixed `answer` and calls no model.").or(false),
            ],
        )
        .refined(signature_ports),
    ]
}

fn python_kinds() -> [Kind; 2] {
    [
        Kind::new(
            Ml,
            "ml",
            "Runs a trained model through your installed Stargraph.",
            [
                Key::required("model_id", Shape::TEXT, "The model's name in the registry."),
                Key::required("version", Shape::TEXT, "The model's version."),
                Key::required(
                    "runtime",
                    Shape::Word(&["sklearn", "xgboost", "onnx"]),
                    "What runs the model.",
                ),
                Key::optional("file_uri", Shape::TEXT, "Where the model's file is."),
                Key::optional(
                    "allow_unsafe_pickle",
                    Shape::Bool,
                    "Lets `sklearn` load a pickle, which can run any code.",
                )
                .or(false),
                Key::optional("expected_sha256", Shape::TEXT, "The hash that the model's file must have."),
                Key::optional("input_field", READS, "The field that holds the features.").or("x"),
                Key::optional("output_field", writes(Type::ANY), "The field that gets the prediction.")
                    .or("y"),
            ],
        ),
        Kind::new(
            Broker,
            "broker",
            "Asks a Nautilus broker through your installed Stargraph.",
            [
                Key::required("agent_id_field", READS, "The field that names who asks."),
                Key::required("intent_field", READS, "The field that holds the request."),
                Key::required("output_field", writes(Type::ANY), "The field that gets the response."),
            ],
        ),
    ]
}

fn writes(ty: Type) -> Shape {
    Shape::Text(Role::Writes(ty))
}

fn extracted_ports(config: &Setting, ports: &mut Ports) {
    for member in config.get("fields").members() {
        let ty = member.value.as_str().and_then(Type::named).unwrap_or(Type::ANY);
        ports.write(member.key.clone(), ty, Origin::Written);
    }
}

fn answer_ports(config: &Setting, ports: &mut Ports) {
    if let Some(choices) = config.member("choices") {
        ports.write(Name::new(VERDICT, choices.key.span), Type::TEXT, Origin::Fixed);
    }
    for property in config.get("schema").get("properties").raw().into_iter().flat_map(|node| node.entries()) {
        ports.write(property.key.clone(), Type::ANY, Origin::Fixed);
    }
}

fn signature_ports(config: &Setting, ports: &mut Ports) {
    if config.get("stub").flag() == Some(true) {
        return ports.write(Name::new("answer", config.get("stub").span), Type::TEXT, Origin::Fixed);
    }
    let Some(signature) = config.get("signature").text().and_then(Signature::parse) else {
        return ports.is_opaque = true;
    };
    let renamed: Vec<_> =
        config.get("signature_map").members().iter().filter_map(|member| member.value.as_str()).collect();
    for (input, _) in signature.inputs.into_iter().filter(|(input, _)| !renamed.contains(&input.as_str())) {
        ports.read(input, Origin::Written);
    }
    for (output, ty) in signature.outputs {
        ports.write(output, ty, Origin::Written);
    }
}
