use proptest::prelude::*;

use crate::check::{Policy, check};
use crate::diagnostic::Code;
use crate::machine::Status;
use crate::preview::explore::tests::random;
use crate::preview::{Simulation, simulate};
use crate::testing::{load_files, seeded};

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
