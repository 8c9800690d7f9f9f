use std::sync::LazyLock;

use crate::catalog::{Family, Kind, KindId, UNKNOWN};
use crate::formats::loader::kind_variants;
use crate::shape::{Key, Record, Role, Shape, Tagged};

pub(in crate::formats) static SHAPE: LazyLock<Shape> = LazyLock::new(|| {
    let variants = kind_variants(Family::AgentLoom, step);
    let step = Tagged {
        tag: "type",
        noun: "step type",
        variants,
        other: step(&UNKNOWN),
        takes_python_class: false,
        shares_defaults: true,
    };
    let redaction = Shape::record([Key::optional(
        "redact",
        Shape::Bool,
        "Keeps the value out of everything that is stored.",
    )]);
    Shape::record([
        Key::required("name", Shape::TEXT, "The workflow's name."),
        Key::optional("version", Shape::TEXT, "Your own version label."),
        Key::optional("description", Shape::TEXT, "What it does."),
        Key::optional("config", config(), "Settings for all steps."),
        Key::optional("state", Shape::map(Role::FieldId, Shape::Any), "The first values of the state."),
        Key::optional(
            "state_schema",
            Shape::map(Role::Reads, redaction),
            "Settings for fields, by name or by glob.",
        ),
        Key::required(
            "steps",
            Shape::list_of_at_least(1, Shape::Tagged(step)),
            "The steps. Each runs after those it depends on.",
        ),
    ])
});

fn step(kind: &Kind) -> Record {
    let retry = Shape::record([
        Key::optional(
            "max_retries",
            Shape::COUNT,
            "How often to try again; 3 unless `config` says otherwise.",
        ),
        Key::optional("backoff_base", Shape::AMOUNT, "The factor by which each wait grows; 2 by default."),
        Key::optional("backoff_max", Shape::AMOUNT, "The longest wait in seconds; 60 by default."),
        Key::optional("jitter", Shape::Bool, "Varies each wait by up to a quarter; on by default."),
        Key::optional(
            "retryable_status_codes",
            Shape::list(Shape::Int { min: 100, max: 599 }),
            "The HTTP statuses to try again after.",
        ),
    ]);
    let mut record = kind.config.clone().after([
        Key::required("id", Shape::Text(Role::NodeId), "The step's name."),
        Key::required("type", Shape::Text(Role::Kind), "What the step does."),
        Key::optional(
            "depends_on",
            Shape::list(Shape::Text(Role::Node)),
            "The steps that must finish first.",
        ),
    ]);
    if kind.id == KindId::Subworkflow {
        record.keys.push(Key::optional(
            "workflow_inline",
            Shape::Document(|| &SHAPE),
            "The workflow itself.",
        ));
    }
    record.keys.extend([
        Key::optional(
            "output",
            Shape::Text(Role::OutputPath),
            "Where the result goes, such as `answer` or `rows[1].sku`.",
        ),
        Key::optional("timeout", Shape::Duration, "Seconds after which the step fails; 0 is no limit."),
        Key::optional("retry", retry, "How a call that fails for a passing reason is tried again."),
    ]);
    record
}

fn config() -> Shape {
    let texts = |name, doc| Key::optional(name, Shape::list(Shape::TEXT), doc);
    let sandbox = Shape::record([
        Key::optional("enabled", Shape::Bool, "Turns these limits on.").or(false),
        texts("allowed_commands", "The programs that a shell command may start."),
        texts("allowed_paths", "Folders that tools may read and write."),
        texts("readable_paths", "Folders that tools may read."),
        texts("writable_paths", "Folders that tools may write."),
        Key::optional("allow_network", Shape::Bool, "Lets tools use the network.").or(true),
        texts("allowed_domains", "The only hosts that tools may reach."),
        texts("allowed_schemes", "The only schemes that tools may use."),
        Key::optional("max_write_bytes", Shape::COUNT, "The largest file that a tool may write."),
        texts("danger_opt_in", "Shells and interpreters that are allowed although they can run anything."),
        Key::optional(
            "allow_internal_webhook_targets",
            Shape::Bool,
            "For AgentLoom. Here a private host needs `--allow host=HOST`.",
        ),
    ]);
    Shape::record([
        Key::optional(
            "provider",
            Shape::TEXT,
            "`openai`, `anthropic`, `google`, `ollama`, `mock`, or one from `starpath.toml`.",
        ),
        Key::optional("model", Shape::TEXT, "The model for steps that name none."),
        Key::optional("budget_usd", Shape::AMOUNT, "The most that a run may spend."),
        Key::optional(
            "max_concurrent_steps",
            Shape::Int { min: 1, max: 1024 },
            "The most steps that run at once; 10 by default.",
        ),
        Key::optional("stream", Shape::Bool, "Shows replies as they arrive."),
        Key::optional("timeout", Shape::Duration, "Seconds after which the run fails; 0 is no limit."),
        Key::optional("max_retries", Shape::COUNT, "How often steps try again, unless they say otherwise."),
        Key::optional(
            "on_step_failure",
            Shape::Word(&["skip_downstream", "continue"]),
            "What happens to the steps behind a failure.",
        ),
        Key::optional("sandbox", sandbox, "Limits on tools. They narrow what the person running it allows."),
        Key::optional("strict_outputs", Shape::Bool, "Makes a `write-conflict` an error."),
        Key::optional(
            "capture_prompts",
            Shape::Bool,
            "For AgentLoom's traces. The journal always keeps prompts.",
        ),
        Key::optional("responses_file", Shape::TEXT, "For `provider: mock`: the recording that answers."),
        Key::optional(
            "latency_model",
            Shape::Word(&["constant", "normal", "replay"]),
            "For `provider: mock`: how long an answer takes.",
        ),
        Key::optional(
            "latency_ms",
            Shape::AMOUNT,
            "For `provider: mock`: the usual milliseconds that an answer takes.",
        ),
    ])
}
