#![no_main]

use starpath_fuzz::{AGENTLOOM_STATE, STATE, exercise, quoted};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = quoted(text);
    exercise(&format!("{STATE}\nnodes: {{a: {{kind: template, out: s, template: {text}}}}}"));
    let child = "workflow_inline: {name: c, steps: []}";
    exercise(&format!(
        "{AGENTLOOM_STATE}\nsteps: [{{id: a, type: subworkflow, {child}, input: {{k: {text}}}}}]"
    ));
});
