#![no_main]

use starpath_fuzz::{exercise, quoted};

const GRAPH: &str = "ir_version: 1.0.0
id: g
state_schema: {s: str, n: int}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}]
rules:
  - {id: fact, when: {node: a}, then: [{kind: assert, fact: f, slots: '{\"k\": 1}'}]}
  - id: r
    then: [{kind: halt}]
    when: ";

libfuzzer_sys::fuzz_target!(|text: &str| exercise(&format!("{GRAPH}{}", quoted(text))));
