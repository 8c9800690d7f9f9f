use super::*;
use crate::graph::{Initial, Openness};
use crate::testing::{load_files, trace};

const AUTHORED: &str = "id: desk
state: {ticket: str, score: {default: '010'}, verdict: {route: true}, tool_result: dict}
nodes:
  sort: {kind: classify, input: ticket, labels: [yes, Needs review]}
  sum: {kind: tool, tool: std.calculator, static: {expression: 1 + 1}}
  sort-yes: {kind: echo}
routes:
  sort: {yes: sum, Needs review: done}
  sum: [{if: score > 1, to: sort}, {to: done}]
  sort-yes: done
";

/// Each field of the class `State` in `state.py`.
fn fields(python: &str) -> (Vec<String>, Openness) {
    let graph = load_files(&format!(
        "ir_version: 1.0.0\nid: g\nstate_class: state:State\nnodes: [{{id: a, kind: echo}}]\n--- state.py\n{python}"
    ));
    let fields = graph.state.fields.values().map(|field| {
        let initial = if let Initial::Value(value) = &field.initial {
            value.brief()
        } else {
            format!("{:?}", field.initial)
        };
        format!(
            "{}: {} = {initial}{}",
            field.name,
            field.ty,
            field.mirror.iter().map(|fact| format!(" as {fact}")).collect::<String>()
        )
    });
    (fields.collect(), graph.state.openness)
}

fn problems(text: &str) -> Vec<String> {
    let graph = load_files(text);
    graph
        .problems
        .iter()
        .map(|problem| format!("{} | {}", graph.source.slice(problem.span), problem.sentence()))
        .collect()
}

/// The errors that `check` finds, which would keep the graph from being run.
fn errors(text: &str) -> Vec<String> {
    let reports = crate::check::check(&load_files(text), &Default::default());
    let findings = reports.iter().flat_map(|report| &report.diagnostics);
    findings.filter(|finding| finding.is_error()).map(|finding| finding.message.clone()).collect()
}

#[test]
fn compiled_output_is_the_same_graph() {
    let authored = load_files(AUTHORED);
    let compiled = load_files(&compile_to_text(&authored, false));
    assert_eq!(compiled.dialect, Dialect::Ir);
    assert_eq!(errors(&compile_to_text(&authored, false)), [""; 0]);
    assert_eq!(compiled.hash(), authored.hash());
}

#[test]
fn compiling_keeps_what_was_typed_where_text_is_expected() {
    let authored = "state: {tool_result: dict}
nodes: {a: {kind: tool, tool: std.file_write, static: {path: p, content: 1.50, append: yes}}}";
    let ir = "ir_version: 1.0.0
id: g
state_schema: {zip: {default: 010}}
nodes: [{id: a, kind: echo}]
rules: [{id: r, when: {zip: yes}, then: [{kind: halt}]}]";
    let workflow = "name: w
steps: [{id: a, type: subworkflow, workflow_inline: {name: c, steps: [{id: b, type: llm_call, prompt: no}]}}]";
    for (text, lines) in [
        (authored, ["content: \"1.50\"\n", "append: true\n"]),
        (ir, ["default: 010\n", "zip: yes\n"]),
        (workflow, ["prompt: no\n", "name: c\n"]),
    ] {
        let compiled = compile_to_text(&load_files(text), false);
        assert!(lines.iter().all(|line| compiled.contains(line)), "{compiled}");
    }
}

#[test]
fn the_hash_follows_behaviour_and_not_layout() {
    let hash = |old: &str, new: &str| load_files(&AUTHORED.replace(old, new)).hash();
    let original = load_files(AUTHORED).hash();
    assert_eq!(
        hash("{kind: classify, input: ticket,", "{input: 'ticket', # Sorts.\n    kind: classify,"),
        original
    );
    for (old, new) in
        [("score > 1", "score > 2"), ("1 + 1", "1 + 2"), ("{kind: echo}", "{kind: halt}"), ("'010'", "'8'")]
    {
        assert_ne!(hash(old, new), original, "{new}");
    }
    let parent = |child: &str| {
        load_files(&format!(
            "nodes: {{a: {{kind: subgraph, spec: c.yaml}}}}\n--- c.yaml\nnodes: {{{child}: {{kind: echo}}}}"
        ))
        .hash()
    };
    assert_ne!(parent("x"), parent("y"));
}

#[test]
fn a_state_class_is_read_through_bases_and_aliases() {
    let (fields, openness) = fields(
        r#"import typing as t
from pydantic import Field
from stargraph.ir import Mirror as M
from lib.base import Base as Parent, Routed

class State(Parent):
    count: int = -1
    verdict: Routed = "new"
    tag: "t.Annotated[str | None, M(template='my.tag')]" = None
    rows: list[dict] = Field(default_factory=list)
    made: str = Field(default_factory=now)
    limit: t.ClassVar[int] = 3
--- lib/base/__init__.py
from .models import *
--- lib/base/models.py
from typing import Annotated, Literal
import pydantic, stargraph.ir
Routed = Annotated[Literal["new", "old"], stargraph.ir.Mirror()]
class Base(pydantic.BaseModel):
    name: str
    count: float = 0.5
"#,
    );
    assert_eq!(
        fields,
        [
            "name: str = Required",
            "count: int = -1",
            "verdict: str = 'new' as verdict",
            "tag: str | None = None as my-tag",
            "rows: list = []",
            "made: str = Computed",
        ]
    );
    assert_eq!(openness, Openness::Closed);
}

const ENUMS: &str = r#"import enum
from typing import Annotated, Literal
from stargraph.ir import Mirror
from levels import Level
class Mode(enum.StrEnum):
    FAST = enum.auto()
class Status(str, enum.Enum):
    NEW = "new"
    DONE = "done"
class State(BaseModel):
    status: Annotated[Status, Mirror()] = Status.NEW
    mode: Mode | None = Mode.FAST.value
    level: Level = Field(default=Level.HIGH)
    size: Literal["small", "large", None] = None
    open: Literal["any"] | str = "any"
    tries: PositiveInt = 1
    seen: set[str] = set()
--- levels.py
from enum import IntEnum, auto
class Level(IntEnum):
    LOW = 4
    HIGH = auto()
"#;

#[test]
fn an_enum_member_is_held_as_its_value() {
    let expected = [
        "status: str = 'new' as status",
        "mode: str | None = 'fast'",
        "level: int = 5",
        "size: str | None = None",
        "open: str = 'any'",
        "tries: int = 1",
        "seen: list = []",
    ];
    assert_eq!(fields(ENUMS), (expected.map(String::from).into(), Openness::Closed));
}

#[test]
fn rules_and_inputs_are_held_against_the_values_that_a_type_lists() {
    let graph = |when: &str| {
        let rules = format!("rules: [{{id: r, when: {when}, then: [{{kind: halt}}]}}]");
        let nodes = "nodes: [{id: a, kind: echo}, {id: b, kind: echo}]";
        format!("ir_version: 1.0.0\nid: g\nstate_class: state:State\n{nodes}\n{rules}\n--- state.py\n{ENUMS}")
    };
    for when in ["{status: Status.NEW}", "{status: new, size: None, level: 5}", r#"'(open (value ~"x"))'"#] {
        assert_eq!(trace(&graph(when), "").steps.len(), 1, "{when}");
    }
    assert_eq!(
        problems(&graph("{size: smal}")),
        ["smal | the type of `size` does not list `smal`; did you mean `small`?"]
    );
    let inputs = [("status".into(), "old".into())].into_iter().collect();
    assert_eq!(
        load_files(&graph("{node: a}")).state.check_choices(&inputs).unwrap_err(),
        "the input `status` must be `new` or `done`, not 'old'"
    );
}

#[test]
fn subgraphs_that_were_loaded_before_count_toward_the_depth() {
    let link = |to: usize| format!("n{to}: {{kind: subgraph, spec: {to}.yaml}}");
    let files: String = (0..40).map(|at| format!("\n--- {at}.yaml\nnodes: {{{}}}", link(at + 1))).collect();
    let graph = load_files(&format!(
        "nodes: {{{}, {}}}{files}\n--- 40.yaml\nnodes: {{a: {{kind: echo}}}}",
        link(20),
        link(0)
    ));
    let problems = graph.with_subgraphs().into_iter().flat_map(|graph| &graph.problems);
    assert_eq!(
        Vec::from_iter(problems.map(|it| &it.message)),
        ["subgraphs are nested more than 32 levels deep"]
    );
}

#[test]
fn a_workflows_state_leaves_steps_to_the_records() {
    assert_eq!(
        problems("name: w\nstate: {steps: [plan]}\nsteps: [{id: a, type: approval_gate}]"),
        ["steps | `steps` is where every step's own record goes; choose another name"]
    );
}

#[test]
fn steps_of_any_type_may_merge_the_same_defaults() {
    let steps = "name: w
steps:
- &ask {id: a, type: llm_call, prompt: Hi, model: m}
- {<<: *ask, id: b, type: approval_gate}
- {id: c, type: approval_gate, temperature: 0}";
    assert!(matches!(&problems(steps)[..], [only] if only.starts_with("temperature | unknown key")));
}

#[test]
fn a_mapping_finds_a_field_named_state_and_a_fact_with_a_dot() {
    let graph = r#"ir_version: 1.0.0
id: g
state_schema: {state: {default: open, route: true}}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
rules:
- {id: note, when: {node: a}, then: [{kind: assert, fact: my.flag, slots: '{"value": "up"}'}]}
- {id: stop, when: {state: open, my.flag: up}, then: [{kind: halt}]}"#;
    assert_eq!(trace(graph, "").steps.len(), 2);
    assert_eq!(errors(graph), [""; 0]);
}

#[test]
fn text_may_go_into_a_subgraphs_number() {
    let graph = "state: {score: {default: '0.5'}}
nodes: {sub: {kind: subgraph, spec: child.yaml, inputs: {level: score}}}
--- child.yaml
state: {level: float}
nodes: {a: {kind: echo}}
routes: {a: done}";
    assert_eq!(trace(graph, "").ending.error(), None);
    assert_eq!(errors(graph), [""; 0]);
}

#[test]
fn flags_and_counts_are_read_as_pydantic_reads_them() {
    let graph = load_files(
        "name: w\nconfig: {stream: 1, max_concurrent_steps: 2.0}\nsteps: [{id: a, type: approval_gate}]",
    );
    assert_eq!((graph.options.stream, graph.options.concurrency), (Some(true), Some(2)));
}

#[test]
fn a_class_that_cannot_be_read_whole_is_unknown() {
    for python in [
        "from elsewhere import Base\nclass State(Base):\n    a: int = 1",
        "class State(BaseModel:\n",
        "class State(State): pass",
        "class State(BaseModel):\n    model_config = ConfigDict(extra='allow')",
        "class State(BaseModel, extra='allow'): pass",
    ] {
        assert_eq!(fields(python).1, Openness::Unknown, "{python}");
    }
}

#[test]
fn a_slip_for_a_class_of_a_module_that_is_found() {
    let text = "ir_version: 1.0.0
id: g
state_class: app:Stat
nodes: [{id: a, kind: 'app:Wroker'}, {id: b, kind: 'app:worker'}, {id: c, kind: 'elsewhere:Wroker'}]
--- app.py
class State: ...
class Worker: ...
def worker(): ...
";
    let expected = [
        "app:Stat | `app` has no class `Stat`; did you mean `app:State`?",
        "app:Wroker | `app` has no class `Wroker`; did you mean `app:Worker`?",
    ];
    assert_eq!(problems(text), expected);
}

#[test]
fn the_responses_of_a_mock_must_exist() {
    let text = "name: w
config: {provider: mock, responses_file: replys.json}
steps: [{id: a, type: llm_call, prompt: Hi}]
--- replies.json
{}";
    assert_eq!(
        problems(text),
        ["replys.json | there is no file `replys.json`; did you mean `replies.json`?"]
    );
    assert!(problems(&text.replace("replys", "replies")).is_empty());
}

#[test]
fn a_timeout_of_zero_is_no_limit() {
    let graph =
        load_files("name: w\nconfig: {timeout: 0}\nsteps: [{id: a, type: llm_call, prompt: Hi, timeout: 0}]");
    assert_eq!((graph.options.timeout, graph.nodes[0].timeout), (None, None));
}

#[test]
fn a_key_is_known_by_one_word_and_an_item_by_its_id() {
    let found = problems("name: w\nconfig: {budget: 1}\nsteps: [{id: ask, type: llm_call}]");
    assert_eq!(found[0], "budget | unknown key `budget`; did you mean `budget_usd`?");
    assert!(found[1].starts_with("ask | `ask` needs `prompt`"), "{found:?}");
}

#[test]
fn a_misspelt_key_is_one_problem() {
    assert_eq!(
        problems("nodes: {a: {kind: judge, rubrik: Good}}"),
        ["rubrik | unknown key `rubrik`; did you mean `rubric`?"]
    );
    assert_eq!(
        problems("nodes: {a: {knid: judge, rubric: Good}}"),
        ["knid | unknown key `knid`; did you mean `kind`?"]
    );
    assert_eq!(
        problems("nodes: {a: {kind: judge}}"),
        ["a | `a` needs `rubric`; add it: what a text must do to pass"]
    );
}

#[test]
fn cycles_are_named_from_a_fixed_start() {
    assert_eq!(
        problems("nodes: {a: {kind: subgraph, spec: ./graph.yaml}}"),
        ["./graph.yaml | this graph includes itself: graph.yaml → graph.yaml"]
    );
    let step =
        |id: &str, after: &str| format!("- {{id: {id}, type: approval_gate, depends_on: [{after}]}}\n");
    assert_eq!(
        problems(&format!("name: w\nsteps:\n{}{}{}", step("z", "b"), step("a", "b"), step("b", "a"))),
        ["b | these steps wait for each other: a → b → a; remove one of the dependencies"]
    );
}

#[test]
fn other_tools_yaml_is_not_a_graph() {
    let dialect = |text: &str| detect(&crate::syntax::parse(text).root);
    assert_eq!(dialect(AUTHORED), Some(Dialect::Authoring));
    assert_eq!(dialect("name: ci\nsteps: [{name: build, image: rust, depends_on: [clone]}]"), None);
    assert_eq!(dialect("kind: Cluster\nnodes: [{role: worker}]"), None);
}
