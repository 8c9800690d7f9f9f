//! Helpers for the engine's own tests.

use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};

use crate::graph::Graph;
use crate::machine::Controls;
use crate::preview::{Fixtures, Simulation, Trace, simulate};
use crate::sources::Snapshot;
use crate::{formats, syntax};

/// A property test that tries the same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Loads `/graph.yaml` from `text`, in which further files follow a line `--- NAME`.
pub(crate) fn load_files(text: &str) -> Arc<Graph> {
    formats::load(&snapshot(text), "/graph.yaml".as_ref()).unwrap()
}

pub(crate) fn snapshot(text: &str) -> Snapshot {
    let text = format!("graph.yaml\n{text}");
    let files = text.split("\n--- ").map(|file| file.split_once('\n').unwrap_or((file, "")));
    let files = files.map(|(name, text)| (format!("/{name}").into(), text.into())).collect();
    Snapshot { working_dir: "/".into(), files, ..Snapshot::default() }
}

/// Simulates the graph in `text` with these fixtures, explaining each step.
pub(crate) fn trace(text: &str, fixtures: &str) -> Trace {
    let (graph, mut problems) = (load_files(text), Vec::new());
    let fixtures = Fixtures::read(&graph, &syntax::parse(fixtures).root, &mut problems);
    assert_eq!([&graph.problems[..], &problems].concat(), []);
    let controls = Controls { explain: true, ..Controls::default() };
    simulate(&graph, &Simulation { fixtures, controls, ..Simulation::default() }).unwrap()
}
