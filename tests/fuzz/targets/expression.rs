#![no_main]

use starpath_engine::rules::expression::calculate;
use starpath_fuzz::{AGENTLOOM_STATE, STATE, exercise, quoted};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = calculate(text);
    let text = quoted(text);
    exercise(&format!("{STATE}\nnodes: {{a: {{kind: echo}}}}\nroutes: {{a: [{{if: {text}, to: done}}]}}"));
    exercise(&format!(
        "{AGENTLOOM_STATE}\nsteps: [{{id: r, type: router, conditions: [{{expression: {text}, target: r}}]}}]"
    ));
});
