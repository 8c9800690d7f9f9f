//! The explorer against random simulations.

use fastrand::Rng;
use proptest::prelude::*;

use super::{never_both, random, visit};
use crate::graph::Graph;
use crate::machine::Controls;
use crate::preview::explore::prove::is_broken_by;
use crate::preview::explore::{Effort, Proof, Reach, explore};
use crate::preview::{Simulation, Trace, simulate};
use crate::testing::{load_files, seeded};

fn random_runs(graph: &Graph, seed: u64) -> Vec<Trace> {
    let (mut rng, controls) = (Rng::with_seed(seed), Controls { max_visits: 5, explain: false });
    let mut run =
        || simulate(graph, &Simulation { controls, ..Simulation::from(&random::run(graph, &mut rng)) });
    (0..25).map(|_| run().unwrap()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(40) })]

    #[test]
    fn what_a_run_reaches_is_never_ruled_out(seed: u64) {
        let text = random::graph(seed);
        let graph = load_files(&text);
        prop_assert_eq!(&graph.problems, &[], "{}", text);
        let exploration = explore(&graph, Effort::Quick);
        for step in random_runs(&graph, seed).iter().flat_map(|trace| &trace.steps) {
            prop_assert!(exploration.can_run(graph.node_id(&step.node).unwrap()), "{} in\n{text}", step.node);
            for rule in step.rule.iter().chain(&step.acted) {
                prop_assert!(exploration.can_fire(graph.rule_id(rule).unwrap()), "{rule} in\n{text}");
            }
        }
    }

    #[test]
    fn no_run_breaks_a_proved_claim(seed: u64) {
        let text = random::graph(seed);
        let (graph, mut rng) = (load_files(&text), Rng::with_seed(seed));
        let (exploration, runs) = (explore(&graph, Effort::Quick), random_runs(&graph, seed));
        let [one, other] = [(); 2].map(|()| graph.nodes[rng.usize(..graph.nodes.len())].id.as_str());
        for claim in [visit(one, Some(other)), visit(one, None), never_both(one, other)] {
            if let Proof::Holds = exploration.prove(&claim) {
                prop_assert!(!runs.iter().any(|run| is_broken_by(&claim, &graph, run)), "{claim:?} in\n{text}");
            }
        }
    }

    #[test]
    fn the_cover_fires_every_rule_that_needs_no_guess(seed: u64) {
        let text = random::graph(seed);
        let graph = load_files(&text);
        let exploration = explore(&graph, Effort::Quick);
        let steps: Vec<_> = exploration.cover().into_iter().flat_map(|example| example.trace.steps).collect();
        for (rule, reach) in graph.rules.iter().zip(&exploration.found.fires) {
            if matches!(*reach, Reach::At(search, id) if exploration.found.searches[search].is_certain(id)) {
                let is_fired = steps.iter().flat_map(|it| it.rule.iter().chain(&it.acted)).any(|it| *it == rule.id.text);
                prop_assert!(is_fired, "{} in\n{text}", rule.id);
            }
        }
    }
}
