//! Random graphs of all three formats, and random runs of them.

use std::fmt::Write;

use fastrand::Rng;

use crate::catalog::{KindId, VERDICT};
use crate::diagnostic::Witness;
use crate::graph::{Graph, Node, Sink};
use crate::preview::ERROR_KEY;
use crate::value::{BaseType, Type, Value};

const STATE: &str =
    "{text: str, note: str, n: int, x: float, flag: bool, tags: list, score: str, verdict: str}";
const TEXTS: [&str; 14] =
    ["", "a", "b", "A", " a ", "ab", "ba", "a b", "abc", "pass", "3", "0.5", "zzzz", "b a c"];

/// `$` stands for a text and `#` for a number.
const TESTS: [&str; 24] = [
    "$ == 'a'",
    "$ != 'b'",
    "$ in ['a', 'ab']",
    "$.lower() == 'a'",
    "$.strip().lower() == 'A'",
    "'a' in $",
    "'b' not in $",
    "'a b' in $.lower()",
    "$.startswith('a')",
    "$.endswith('ab')",
    "len($) > 2",
    "$",
    "$ is None",
    "$.count('a') == 1",
    "$ == $",
    "# > 2",
    "# <= 0.5",
    "1 < # < 3",
    "# == 3",
    "# + 1 > #",
    "not #",
    "state.flag",
    "'a' in state.tags",
    "len(state.tags) == 1",
];
const PATTERNS: [&str; 16] = [
    r#"(verdict (value "a"))"#,
    r#"(verdict (value "pass"|"b"))"#,
    r#"(not (verdict (value "fail")))"#,
    r#"(text (value ~""))"#,
    r#"(note (value "a"))"#,
    r#"(text (value ?t&:(str-index "a" ?t)))"#,
    r#"(note (value ?u&:(fathom-matches ?u "^z+$")))"#,
    r#"(text (value ?s)) (note (value ?s))"#,
    r#"(n (value ?n)) (test (> (string-to-field ?n) 2))"#,
    r#"(n (value "3"))"#,
    r#"(x (value ?x&:(< (string-to-field ?x) 0.5)))"#,
    r#"(flag (value "True"))"#,
    r#"(state (text ab) (n 1))"#,
    r#"(or (flag (value "False")) (text (value "b")))"#,
    r#"(seen)"#,
    r#"(not (noted (what "a")))"#,
];
const NODES: [(&str, &str); 10] = [
    ("echo", ""),
    ("echo", ""),
    ("classify", "input: text, labels: [a, b, c]"),
    ("judge", "input: text, rubric: Good"),
    ("extract", "input: text, fields: {n: int, note: str, tags: list}"),
    ("template", "template: a, out: note"),
    ("template", "template: '{verdict}', out: note"),
    ("template", "template: '{note}b', out: text"),
    ("interrupt", "prompt: Which, choices: [a, b]"),
    ("mine:Node", ""),
];

/// A graph that depends on nothing but `seed`.
pub(crate) fn graph(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    match seed % 3 {
        0 => authoring(rng),
        1 => ir(rng),
        _ => workflow(rng),
    }
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn test(rng: &mut Rng, texts: &[&str], numbers: &[&str]) -> String {
    let joint = pick(rng, &["", "", " and ", " or ", " and not "]);
    let mut part = || {
        let letters = pick(rng, &TESTS).chars().map(|letter| match letter {
            '$' => pick(rng, texts).to_owned(),
            '#' => pick(rng, numbers).to_owned(),
            other => other.to_string(),
        });
        format!("({})", letters.collect::<String>())
    };
    if joint.is_empty() { part() } else { part() + joint + &part() }
}

fn authoring(rng: &mut Rng) -> String {
    let (count, mut nodes, mut routes) = (rng.usize(2..7), String::new(), String::new());
    let target =
        |rng: &mut Rng| if rng.usize(..5) == 0 { "done".into() } else { format!("n{}", rng.usize(..count)) };
    for node in 0..count {
        let (kind, config) = pick(rng, &NODES);
        _ = writeln!(nodes, "  n{node}: {{kind: '{kind}', {config}}}");
        let case = |rng: &mut Rng| {
            let test = test(rng, &["text", "note", "verdict"], &["n", "x", "score", "visits.n0"]);
            format!("{{if: \"{test}\", to: {}}}", target(rng))
        };
        let labels = if kind == "judge" { ["pass", "fail"] } else { ["a", "b"] };
        _ = match rng.usize(..5) {
            0 => Ok(()),
            1 => writeln!(routes, "  n{node}: {}", target(rng)),
            2 => writeln!(
                routes,
                "  n{node}: {{{}: {}, {}: {}}}",
                labels[0],
                target(rng),
                labels[1],
                target(rng)
            ),
            _ => writeln!(routes, "  n{node}: [{}, {}, {}]", case(rng), case(rng), case(rng)),
        };
    }
    format!("state: {STATE}\nnodes:\n{nodes}routes:\n{routes}")
}

fn ir(rng: &mut Rng) -> String {
    let count = rng.usize(3..7);
    let mut text = format!("ir_version: 1.0.0\nid: g\nstate_schema: {STATE}\nnodes:\n");
    for node in 0..count {
        let (kind, config) = pick(rng, &NODES);
        _ = writeln!(text, "- {{id: n{node}, kind: '{kind}', config: {{{config}}}}}");
    }
    text += "rules:\n- {id: see, when: {node: n1}, then: [{kind: assert, fact: seen}]}\n";
    text += "- {id: note, when: {node: n2}, then: [{kind: assert, fact: noted, slots: '{\"what\": \"{note}\"}'}]}\n";
    for rule in 0..rng.usize(1..8) {
        let [at, to, other] = [(); 3].map(|()| rng.usize(..count));
        let anchor = if rng.usize(..8) == 0 { String::new() } else { format!("(node-id (id n{at}))") };
        let patterns: Vec<_> = (0..rng.usize(..3)).map(|_| pick(rng, &PATTERNS)).collect();
        let action = match rng.usize(..9) {
            0 => "{kind: halt}".to_owned(),
            1 => format!(
                "{{kind: parallel, targets: [n{to}, n{other}], strategy: {}}}",
                pick(rng, &["all", "race"])
            ),
            2 => "{kind: retract, pattern: seen}".to_owned(),
            3 => "{kind: interrupt, prompt: Which, choices: [a, b]}".to_owned(),
            _ => format!("{{kind: goto, target: n{to}}}"),
        };
        _ = writeln!(text, "- {{id: r{rule}, when: '{anchor} {}', then: [{action}]}}", patterns.join(" "));
    }
    text
}

fn workflow(rng: &mut Rng) -> String {
    let mode = pick(rng, &["continue", "skip_downstream", "skip_downstream"]);
    let mut text = format!(
        "name: w\nconfig: {{on_step_failure: {mode}}}\nstate: {{n: 0, flag: false, tags: []}}\nsteps:\n"
    );
    // A wide one is surveyed, and then searched in slices.
    let (count, width) = if rng.usize(..4) == 0 { (18, 7) } else { (rng.usize(3..9), 1) };
    for step in 0..count {
        let earlier =
            (0..rng.usize(1..3)).filter(|_| step >= width).map(|_| format!("s{}", rng.usize(..step)));
        let mut after: Vec<_> = earlier.collect();
        after.extend((step >= width && rng.bool()).then(|| format!("s{}", step - width)));
        after.sort();
        after.dedup();
        let target = |rng: &mut Rng| format!("s{}", (step + width * rng.usize(1..3)).min(count - 1));
        let case = |rng: &mut Rng| {
            let test =
                test(rng, &["state.text", "state.note", "steps.s0.output"], &["state.n", "state.user.age"]);
            format!("{{expression: \"{test}\", target: {}}}", target(rng))
        };
        let body = match rng.usize(..if step < width { 9 } else { 6 }) {
            0 => "approval_gate, output: note".to_owned(),
            1 | 2 => format!("llm_call, prompt: Hi, output: {}", pick(rng, &["text", "note", "reply"])),
            3 => "tool, tool_name: mine, output: user".to_owned(),
            _ => format!("router, conditions: [{}, {}], default: {}", case(rng), case(rng), target(rng)),
        };
        _ = writeln!(text, "- {{id: s{step}, depends_on: [{}], type: {body}}}", after.join(", "));
    }
    text
}

/// Inputs, and results that the nodes can give.
pub(crate) fn run(graph: &Graph, rng: &mut Rng) -> Witness {
    let mut witness = Witness::default();
    for (name, field) in &graph.state.fields {
        witness.inputs.insert(name.clone(), value(rng, field.ty));
    }
    if graph.state.may_hold("user") {
        witness.inputs.extend(["text", "note"].map(|name| (name.into(), value(rng, Type::TEXT))));
        witness.inputs.insert("user".into(), user(rng));
    }
    for node in &graph.nodes {
        let visits: Option<Vec<_>> = (0..4).map(|_| output(graph, node, rng)).collect();
        witness.fixtures.extend(visits.map(|visits| (node.id.text.clone(), visits.into())));
        let answers = Value::list([(); 3].map(|()| pick(rng, &["a", "b"])));
        witness.fixtures.insert(format!("{}?", node.id).into(), answers);
    }
    witness
}

fn output(graph: &Graph, node: &Node, rng: &mut Rng) -> Option<Value> {
    let mut field = |name: &str| match name {
        VERDICT if !node.ports.verdicts.is_empty() => {
            node.ports.verdicts[rng.usize(..node.ports.verdicts.len())].text.clone().into()
        }
        "score" if node.kind.id == KindId::Judge => pick(rng, &["0.0", "0.5", "0.75", "1.0"]).into(),
        _ => value(rng, graph.state.type_of(name)),
    };
    Some(match (node.kind.id, &node.sink) {
        (KindId::Nothing | KindId::Template | KindId::Router, _) => return None,
        (KindId::Python, _) => Value::map(graph.state.names().map(|name| (name, field(name)))),
        (_, Sink::Fields) => {
            Value::map(node.ports.writes.iter().map(|it| (it.field.as_str(), field(&it.field))))
        }
        _ if rng.usize(..8) == 0 => Value::map([(ERROR_KEY, "down".into())]),
        (KindId::ApprovalGate, _) => pick(rng, &["approved", "rejected"]).into(),
        (KindId::ToolStep, _) => user(rng),
        _ => value(rng, Type::TEXT),
    })
}

fn user(rng: &mut Rng) -> Value {
    Value::map([("age", value(rng, Type::FLOAT))])
}

fn value(rng: &mut Rng, ty: Type) -> Value {
    match ty.base {
        BaseType::Int => rng.i64(-1..5).into(),
        BaseType::Float => (f64::from(rng.i8(-1..14)) / 4.0).into(),
        BaseType::Bool => rng.bool().into(),
        BaseType::List => Value::list((0..rng.usize(..3)).map(|_| pick(rng, &["a", "b"]))),
        _ => pick(rng, &TEXTS).into(),
    }
}
