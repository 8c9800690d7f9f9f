use proptest::prelude::*;

use super::expression::{Expression, Language, calculate};
use super::*;
use crate::diagnostic::Span;
use crate::syntax::Text;
use crate::testing::seeded;
use crate::value::{Map, Value};

fn text(source: &str) -> Text {
    Text::verbatim(source, Span::new(0, source.len()))
}

/// How a condition fares after the node `judge`: its rank, why it does not hold, or its error.
fn verdict(condition: &Condition) -> String {
    let state: Map =
        serde_json::from_str(r#"{"verdict": "pass", "score": "0.75", "n": 3, "tags": ["a"]}"#).unwrap();
    let mut mirrors = Mirrors::default();
    state.keys().for_each(|field| mirrors.add(field.clone(), field.clone()));
    let facts = Facts::from_iter([Fact { name: "seen".into(), slots: Value::map([("who", "ada".into())]) }]);
    let scope = Scope {
        node: &"judge".into(),
        step: 2,
        state: &state,
        mirrors: &mirrors,
        facts: &facts,
        visits: &|_| 4,
    };
    match condition.evaluate(&scope) {
        Ok(Some(rank)) => format!("{rank:?}"),
        Ok(None) => condition.mismatch(&scope).unwrap().reason,
        Err(error) => format!("! {error}"),
    }
}

fn clips(source: &str) -> String {
    let parsed = clips::parse(&text(source));
    match parsed.problem {
        Some(problem) => format!("{} | {}", &source[problem.span.range()], problem.sentence()),
        None => verdict(&parsed.condition),
    }
}

fn expression(source: &str, language: Language) -> String {
    match Expression::parse(&text(source), language) {
        Ok(expression) => verdict(&Condition::Expression(expression)),
        Err(problem) => format!("{} | {}", &source[problem.span.range()], problem.sentence()),
    }
}

#[test]
fn a_match_has_the_rank_of_its_latest_fact() {
    for (source, rank) in [
        ("", "NoFact"),
        ("(seen (who ada))", "Asserted"),
        ("?n <- (node-id (id draft|judge))", "Node"),
        (r#"(node-id (id judge)) (not (n (value "4")))"#, "Node"),
        (r#"(exists (score)) (verdict (value ?v&~"fail"))"#, "Field(1)"),
        (r#"(or (verdict (value "pass")) (n (value "3")) (tags (value "x")))"#, "Field(2)"),
        ("(state (verdict pass) (n ?n&:(> ?n 2)))", "Field(2)"),
        ("(score (value ?s)) (test (> (string-to-field ?s) 0.7))", "Field(1)"),
    ] {
        assert_eq!(clips(source), rank, "{source}");
    }
}

#[test]
fn a_miss_names_the_first_failed_comparison() {
    assert_eq!(clips(r#"(node-id (id judge)) (verdict (value "fail"))"#), "`verdict` is 'pass', not 'fail'");
    assert_eq!(clips("(initial-fact)"), "there is no `initial-fact` fact");
    assert_eq!(clips(r#"(n (value ?n)) (test (eq ?n "4"))"#), r#"`(eq ?n "4")` is false: ?n is '3'"#);
    assert_eq!(
        expression("n > 1 and score >= 0.8", Language::Route),
        "`score >= 0.8` is false: score is '0.75'"
    );
}

#[test]
fn a_word_compared_with_a_number_is_an_error_only_at_the_rules_own_node() {
    let compares = "(verdict (value ?v&:(> (string-to-field ?v) 1)))";
    assert_eq!(clips(compares), "! in `(> (string-to-field ?v) 1)`, `pass` is not a number");
    assert_eq!(
        clips(&format!("{compares} (node-id (id ~judge))")),
        "the node is `judge`, which fails `~judge`"
    );
}

#[test]
fn faults_in_clips_are_marked() {
    for (source, expected) in [
        ("(a (value 1)", "(a (value 1) | this `(` is never closed"),
        ("(a (value ?v&:(neqq ?v 1)))", "neqq | unknown function `neqq`; did you mean `neq`?"),
        (
            "(test (if TRUE 1 2))",
            "(if TRUE 1 2) | expected `(if TEST then A else B)`, with or without the `else`",
        ),
        (
            r#"(test (fathom-matches a "(a)\\1"))"#,
            r#""(a)\\1" | the regular expression '(a)\\1' cannot be used: backreferences are not supported"#,
        ),
        ("(not (a (value ?v))) (test (eq ?v 1))", "?v | `?v` is not bound by a pattern before this"),
        (
            r#"(test (system "ls"))"#,
            "system | `system` is refused: a rule may not reach the OS, the clock or chance",
        ),
    ] {
        assert_eq!(clips(source), expected);
    }
}

#[test]
fn functions_give_what_clips_gives() {
    for (call, result) in [
        ("(if (> 2 1) then a else (/ 1 0))", "a"),
        ("(if FALSE then a)", "FALSE"),
        ("(str-cat (+ 0.1 0.2) / 2.0 / 1e15)", r#""0.3/2.0/1e+15""#),
        (r#"(str-replace "abab" "a" "c")"#, r#""cbcb""#),
        (r#"(implode$ (explode$ "a \"b c\" (1) ;d"))"#, r#""a \"b c\" \"(\" 1 \")\"""#),
        ("(subsetp (rest$ (create$ a b)) (subseq$ (create$ a b c) 2 9))", "TRUE"),
        (r#"(type (string-to-field " 3.50 x"))"#, "FLOAT"),
        ("(fathom-matches \"yes\n\" \"^yes$\")", "TRUE"),
        (r#"(fathom-matches 12 "2\\Z")"#, "TRUE"),
    ] {
        assert_eq!(clips(&format!("\"A comment.\" (test (eq {call} {result}))")), "NoFact", "{call}");
    }
}

#[test]
fn expressions_give_what_python_gives() {
    for source in [
        "' a  b c '.split(None, 1) == ['a', 'b c ']",
        "' a  b c '.rsplit(None, 1) == [' a  b', 'c']",
        "' a  b '.split() == ' a  b '.rsplit() == ['a', 'b']",
        "'a,,b'.rsplit(',', 1) == ['a,', 'b']",
        "'k: v: w'.partition(': ')[2] == 'v: w' and 'k'.rpartition(':')[2] == 'k'",
        "{'pass': 1}.get(state.verdict) == 1 and state.tags != {}",
    ] {
        assert_eq!(expression(source, Language::Router), "NoFact", "{source}");
    }
}

#[test]
fn a_condition_cannot_build_without_bound() {
    let large = format!("'x'{}", format!(".replace('x', '{}')", "x".repeat(100)).repeat(3));
    let large = format!("({large}).replace('x', '{}')", "x".repeat(60));
    let refusal = expression(&format!("max({})", [large.as_str(); 5].join(", ")), Language::Router);
    assert!(refusal.ends_with("builds more than 256 MiB of values"), "{refusal}");

    let grow = |inner: String, _| format!(r#"(str-replace {inner} "x" "{}")"#, "x".repeat(300));
    let large = (0..3).fold("x".to_owned(), grow);
    let refusal = clips(&format!("(test (eq {}))", large.repeat(10)));
    assert!(refusal.ends_with("builds more than 256 MiB of values"), "{refusal}");
}

#[test]
fn only_routes_take_numeric_text_for_a_number() {
    assert_eq!(
        expression("score > 0.5 and visits.judge == 4 and score in [0.75]", Language::Route),
        "NoFact"
    );
    assert_eq!(
        expression("state.score > 0.5", Language::Router),
        "! in `state.score > 0.5`, '0.75' and 0.5 have no order"
    );
}

#[test]
fn faults_in_expressions_are_marked() {
    for (source, expected) in [
        ("state.n = 1", "= | `=` assigns, and a condition compares; did you mean `==`?"),
        ("state.n == true", "true | `true` is not a Python constant; did you mean `True`?"),
        ("state.n * 2", "state.n * 2 | the operator `*` is not available here"),
        ("state.verdict.lowr()", "lowr | unknown method `lowr`; did you mean `lower`?"),
    ] {
        assert_eq!(expression(source, Language::Router), expected);
    }
}

#[test]
fn the_calculator_follows_python() {
    for (source, expected) in
        [("-7 // 2", "-4"), ("-7 % 2.5", "0.5"), ("2 ** -1", "0.5"), ("round(2.675, 2)", "2.67")]
    {
        assert_eq!(calculate(source).unwrap().to_string(), expected, "{source}");
    }
    for source in ["1 / 0", "9 ** 9 ** 9", "sqrt(-1)", "'a'", "__import__('os')", &"-".repeat(4000)] {
        assert!(calculate(source).is_err(), "{source}");
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn printed_clips_means_the_same(source in r#"(\((not|or|and|exists|test|eq|n|value|verdict) |\)|\?v|"3"|"é\\"|[&|~:] ?){0,14}"#) {
        let parsed = clips::parse(&text(&source));
        if parsed.problem.is_none() {
            prop_assert_eq!(clips(&parsed.condition.to_clips()), verdict(&parsed.condition));
        }
    }
}
