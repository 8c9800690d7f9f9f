use crate::formats;
use crate::sources::Recorder;
use crate::testing::{load_files, snapshot};

const GRAPH: &str = "ir_version: 1.0.0\nid: g\nnodes: [{id: a, kind: echo}]\ngovernance:\n  - ";
const VERSIONS: &str = "
--- packs/old/manifest.yaml
{id: acme.p, version: 1.9}
--- packs/old/rules.clp
--- packs/p/new/manifest.yaml
{id: acme.p, version: 1.10}
--- packs/p/new/rules.clp
--- acme/p/manifest.yaml
{id: acme.p, version: 2.0}
--- acme/p/rules.clp
";

/// The version that a mount finds, or the marked text and what is said about it.
fn found(mount: &str) -> String {
    let graph = load_files(&format!("{GRAPH}{mount}{VERSIONS}"));
    match graph.problems.first() {
        Some(problem) => format!("{} | {}", graph.source.slice(problem.span), problem.sentence()),
        None => graph.packs.mounts[0].version.as_deref().unwrap().to_owned(),
    }
}

fn with_rules(rules: &str) -> String {
    format!("{GRAPH}id: p\n--- packs/p/manifest.yaml\nid: p\n--- packs/p/rules.clp\n{rules}")
}

#[test]
fn a_mount_finds_its_pinned_version_or_the_projects_highest() {
    for (mount, expected) in [
        ("{id: acme.p}", "1.10"),
        ("{id: acme.p, version: 1.9}", "1.9"),
        ("{id: acme.p, version: '2.0'}", "2.0"),
        (
            "{id: acme.p, version: 3}",
            "3 | there is no version `3` of the pack `acme.p`; found `1.10`, `1.9` and `2.0`",
        ),
        ("{id: acme.q}", "acme.q | there is no pack `acme.q`; did you mean `acme.p`?"),
        (
            "{id: acme.p, requires: {api_version: 2}}",
            "acme.p | the pack `acme.p` cannot be loaded: it needs `api_version` 2, and starpath has 1",
        ),
    ] {
        assert_eq!(found(mount), expected);
    }
}

#[test]
fn what_a_run_stores_finds_the_same_pack() {
    let files = snapshot(&format!("{GRAPH}id: acme.p{VERSIONS}"));
    let (recorder, path) = (Recorder::new(&files), "/graph.yaml".as_ref());
    let first = formats::load(&recorder, path).unwrap();
    assert_eq!(formats::load(&recorder.finish(), path).unwrap().hash(), first.hash());
}

#[test]
fn what_is_outside_the_subset_is_refused_by_name() {
    for (rules, marked, message) in [
        ("\u{feff}(deffunction f () 1)", "deffunction", "`deffunction` is not supported"),
        ("; old line ends\r(defclass c)", "defclass", "`defclass` is not supported"),
        ("(deftemplate t (multislot m))", "multislot", "`multislot` is not supported"),
        ("(deftemplate t (slot s (range 1 2)))", "range", "`range` is not supported"),
        ("(defrule r ?f <- (a) =>\r\n (retract ?f))", "retract", "`retract` is not supported"),
        ("(defrule r => (assert (a (b (random)))))", "random", "`random` is refused"),
        ("(defrule r => (assert (a (b ?x))))", "?x", "`?x` is not bound"),
        ("(defrule r => (assert (a 1)))", "1", "expected a slot"),
        ("(defrule r (a))", "(defrule r (a))", "the rule `r` has no `=>`"),
        (
            "(defrule r => (assert (bosun.violation (severty halt))))",
            "severty",
            "`bosun.violation` has no slot",
        ),
        ("(defrule r (t (z 1)) =>) (deftemplate t (slot s))", "z", "`t` has no slot `z`"),
    ] {
        let graph = load_files(&with_rules(rules));
        let (source, problems) = &graph.packs.mounts[0].files[1];
        assert_eq!(source.slice(problems[0].span), marked);
        assert!(problems[0].message.starts_with(message), "{}", problems[0].message);
        assert!(graph.problems[0].message.starts_with("the pack `p` cannot be loaded: rules.clp:"));
    }
}

#[test]
fn a_name_that_the_graph_nearly_has_is_a_warning() {
    let rules =
        "(defrule r (stargraph.toolcall) (state (amont 1) (elsewhere 1)) (amount) (node-id (id a)) =>)";
    let graph = load_files(&format!("state_schema: {{amount: int}}\n{}", with_rules(rules)));
    let warnings: Vec<_> = graph.packs.mounts[0].files[1].1.iter().map(|it| it.sentence()).collect();
    assert_eq!(
        warnings,
        [
            "there is no `stargraph.toolcall` in a run of `g`; did you mean `stargraph.tool_call`?",
            "there is no `amont` in a run of `g`; did you mean `amount`?",
        ]
    );
    assert_eq!(graph.packs.fault(), None);
}

#[test]
fn the_hash_follows_a_packs_rules_and_not_their_layout() {
    let hash = |rules| load_files(&with_rules(rules)).hash();
    let plain = hash("(defrule r (a) => (assert (b (c 1))))");
    assert_eq!(hash("; why\n(defrule r \"what\"\n  (a)\n  =>\n  (assert (b (c 1))))"), plain);
    assert_ne!(hash("(defrule r (a) => (assert (b (c 2))))"), plain);
}
