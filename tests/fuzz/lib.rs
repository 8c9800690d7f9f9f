//! What must hold for any text at all.

use starpath_engine::check::{Policy, check};
use starpath_engine::formats;
use starpath_engine::preview::{Simulation, simulate};
use starpath_engine::sources::Snapshot;
use starpath_engine::value::Value;

/// Fields of every type, for conditions and templates to read.
pub const STATE: &str = "state: {s: {type: str, default: 'héllo 7'}, n: {type: int, default: 7}, f: float, b: bool, l: list, m: dict, verdict: str}";
pub const AGENTLOOM_STATE: &str =
    "name: w\nstate: {s: 'héllo 7', n: 7, f: 1.5, b: true, l: [1, [x]], m: {k: v}}";

/// `text` as a YAML string.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_json()
}

/// Loads, checks, compiles and simulates a graph. Nothing may panic, and every span must be on its characters.
pub fn exercise(text: &str) {
    let files = [("/g.yaml".into(), text.into())].into();
    let sources = Snapshot { working_dir: "/".into(), files, ..Snapshot::default() };
    let graph = formats::load(&sources, "/g.yaml".as_ref()).unwrap();
    for report in check(&graph, &Policy::default()) {
        for finding in &report.diagnostics {
            assert!(text.get(finding.span.range()).is_some(), "{finding:?}");
        }
    }
    if graph.fatal_problem().is_none() {
        formats::compile_to_text(&graph, true);
        _ = simulate(&graph, &Simulation { max_steps: 200, ..Simulation::default() });
    }
}
