use proptest::prelude::*;

use super::MOST;
use crate::check::{Policy, check};
use crate::diagnostic::Code;
use crate::machine::Status;
use crate::preview::explore::tests::random;
use crate::preview::{Simulation, simulate};
use crate::testing::{load_files, seeded};

#[test]
fn the_last_of_very_many_findings_says_so() {
    let nodes: String = (0..2 * MOST).map(|n| format!("  n{n}: {{kind: echo}}\n")).collect();
    let routes: String = (0..2 * MOST).map(|n| format!("  n{n}: done\n")).collect();
    let graph = load_files(&format!("state: {{message: str}}\nnodes:\n{nodes}routes:\n{routes}"));
    let findings = check(&graph, &Policy::default()).remove(0).diagnostics;
    assert_eq!(findings.len(), MOST);
    assert_eq!(findings[MOST - 1].message, "no run reaches `n25` (only the first 25 of this kind are shown)");
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(30) })]

    #[test]
    fn every_witness_takes_the_path_in_its_message(seed: u64) {
        let text = random::graph(seed);
        let graph = load_files(&text);
        for finding in check(&graph, &Policy::default()).remove(0).diagnostics {
            let Some(witness) = finding.witness else { continue };
            let trace = simulate(&graph, &Simulation::from(&*witness)).unwrap();
            let path = finding.message.rsplit_once("(path: ").unwrap().1.trim_end_matches(')');
            let mut steps = trace.steps.iter();
            let is_taken = path.split(" → ").all(|node| node == "…" || steps.any(|step| step.node == node));
            prop_assert!(is_taken, "{} in\n{text}", finding.message);
            prop_assert!(finding.code != Code::EndlessLoop || trace.ending.status() == Status::Failed, "{text}");
        }
    }
}
