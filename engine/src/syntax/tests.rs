use proptest::prelude::*;

use super::*;
use crate::testing::seeded;
use crate::value::{Type, Value};

const SAMPLE: &str = r#"# A comment.
id: desk
state:
  ticket: str
  verdict: {type: str, route: true}
nodes:
  first: &base
    kind: template
    template: |
      Héllo {ticket}
        and more
  second:
    <<: *base
    out: "a \"b\"
      c"
rules:
- id: r
  when: '(a ''b'')'
  then:
    - {kind: goto, target: first}
-
  id: s
"#;

fn json(text: &str) -> String {
    let document = parse(text);
    assert_eq!(document.problems, []);
    document.root.value().to_json()
}

/// Each problem as its marked text and its message.
fn problems(text: &str) -> Vec<String> {
    let problems = parse(text).problems;
    problems.iter().map(|problem| format!("{} | {}", &text[problem.span.range()], problem.message)).collect()
}

#[test]
fn plain_scalars_follow_yaml_1_1() {
    assert_eq!(
        json("[yes, 'yes', Off, ~, 010, 0x10, 1_000, 1:30, 1.50, 1e3, 1.0e+3, y, 09, 2027-01-02, !!str 1]"),
        r#"[true,"yes",false,null,8,16,1000,90,1.5,"1e3",1000.0,"y","09","2027-01-02","1"]"#
    );
}

#[test]
fn declared_text_stays_as_typed() {
    for typed in ["yes", "010", "1.50", "null"] {
        assert_eq!(parse(typed).root.value_as(Type::TEXT), typed.into());
    }
}

#[test]
fn a_local_key_wins_over_a_merged_one() {
    assert_eq!(json("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}"), r#"{"a":{"x":1,"y":2},"b":{"x":1,"y":3}}"#);
}

#[test]
fn the_first_of_a_list_of_merges_wins_and_the_last_of_several_merge_keys() {
    assert_eq!(json("<<: [{x: 1}, {x: 2}]"), r#"{"x":1}"#);
    assert_eq!(json("<<: {x: 1}\n<<: {x: 2}"), r#"{"x":2}"#);
}

#[test]
fn files_read_the_same_however_they_are_saved() {
    for saved in [
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.replace('\n', "\r\n"),
        format!("---\n{SAMPLE}...\n"),
        format!("{SAMPLE}---\n"),
    ] {
        assert_eq!(json(&saved), json(SAMPLE));
    }
}

#[test]
fn spans_reach_inside_strings() {
    for text in [
        "k: a word b",
        "k: 'it''s a word'",
        "k: \"\\u00e9\\n\\\"\\\n   \\ud83d\\ude00 word\\\"\"",
        "k: | # note\n  one\n\n   two word\n",
        "\u{feff}k: >-\r\n  one\r\n  word\r\n  three\r\n",
    ] {
        let document = parse(text);
        let value = &document.root.get("k").unwrap().scalar().unwrap().text;
        let at = value.find("word").unwrap();
        assert_eq!(&text[value.locate(at..at + 4).range()], "word", "{text}");
    }
}

#[test]
fn a_slip_is_blamed_on_its_own_line() {
    for (line, expected) in [
        ("    b: \"open", "\"open | this `\"` is never closed"),
        ("    b: [x, y", "[x, y | this `[` is never closed"),
        ("    bee", "bee | expected `:` after `bee`"),
        ("\t\tb: 1", "\t\t | YAML is indented with spaces, not tabs"),
        ("      b: 1", "b: 1 | this line's indentation matches none of the lines above it"),
        ("   b: 1", "b: 1 | this line's indentation matches none of the lines above it"),
        ("    b: Note: this", "b: Note: this | a value that holds `: ` needs quotes"),
        ("    b: {x} and", "b: {x} and | a value that starts with `{` needs quotes"),
    ] {
        let text = format!("nodes:\n  one:\n    a: 1\n{line}\n    c: 3\n  two: {{d: \"4\"}}\nlast: 5\n");
        assert_eq!(problems(&text), [expected]);
        let root = parse(&text).root.value();
        assert_eq!(root.get("nodes").unwrap().get("one").unwrap().get("c"), Some(&Value::Int(3)), "{line}");
        assert_eq!(root.get("last"), Some(&Value::Int(5)));
    }
}

#[test]
fn a_no_break_space_is_named() {
    let found = problems("a: 1\nb:\u{a0}2\nc: 3\n");
    assert!(found[0].contains("no-break space"), "{found:?}");
}

#[test]
fn repeated_keys_and_second_documents_are_reported() {
    assert_eq!(problems("a: 1\nb: 2\na: 3"), ["a | `a` is given twice"]);
    assert_eq!(problems("a: 1\n---\nb: 2\n").len(), 1);
}

#[test]
fn stacked_aliases_stop_at_the_alias() {
    let levels = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let text = format!("a0: &a0 x\n{}", levels.collect::<String>());
    assert_eq!(
        problems(&text),
        ["*a11 | the file holds more than 1000000 values once its aliases are expanded"]
    );
    assert_eq!(problems(&format!("a: &a [1, 2]\nb: [{}]", "*a, ".repeat(5000))), [""; 0]);
}

#[test]
fn deep_nesting_is_refused() {
    for depth in [129, 100_000] {
        let problems = parse(&format!("{}{}", "[".repeat(depth), "]".repeat(depth))).problems;
        assert_eq!(problems.iter().map(|problem| problem.code).collect::<Vec<_>>(), [Code::TooLarge]);
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = prop_oneof![
        any::<String>(),
        "(yes|null|010|1:30|1\\.0\\.0|2027-01-02|<<|=|a: b|a #b|[a-z :@(-]{0,5})"
    ];
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(|number| Value::Int(number.into())),
        (prop::num::f64::NORMAL).prop_map(Value::from),
        text.clone().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text.clone(), inner), 0..4).prop_map(Value::map),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(2048))]

    #[test]
    fn written_values_read_back(value in any_value()) {
        prop_assert_eq!(parse(&to_yaml(&value)).root.value(), value.clone());
        prop_assert_eq!(parse(&inline_yaml(&value)).root.value(), value);
    }

    #[test]
    fn reparsing_equals_parsing(edits in prop::collection::vec((0..SAMPLE.len(), 0..4_usize, "[-a: \n\t\"'\\[\\]{}#|&*?é]{0,3}"), 1..4)) {
        let (mut text, mut cache) = (SAMPLE.to_owned(), Cache::default());
        for (at, removed, inserted) in edits {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + removed), &inserted);
            let document = parse(&text);
            prop_assert!(document.problems.iter().all(|problem| text.get(problem.span.range()).is_some()));
            let (again, fresh) = (format!("{:?}", reparse(&text, &mut cache)), format!("{document:?}"));
            let difference = again.split("Node").zip(fresh.split("Node")).find(|(a, b)| a != b);
            prop_assert_eq!(difference, None, "{}", text);
        }
    }
}
