//! Rounds that rules pick: one node at a time, except under `parallel`.

use std::time::Duration;

use super::{Command, Ending, Machine, Outcome, Round, Step, Stop, Transition};
use crate::graph::{Action, NodeId, Parallel, RuleId, Strategy};
use crate::rules::Fact;
use crate::value::Type;

impl<'g> Machine<'g> {
    /// Takes what came of the question that [`Command::Ask`] asked for, and gives the step that waited.
    pub fn answer(&mut self, outcome: Outcome) -> Option<Step> {
        let Command::Ask { node, rule } = self.command else { return None };
        let mut step = *self.paused.take()?;
        let next = outcome.and_then(|output| {
            step.is_assumed |= output.is_assumed;
            self.memory.write_fields(self.graph, &self.graph.nodes[node], &output.value, &mut step)?;
            Ok(match output.jump {
                Some(target) => self.go_to(&target, Transition::Goto, Duration::ZERO, &mut step)?,
                None => {
                    self.change_facts(node, rule, &mut step)?;
                    self.follow(node, Some(rule), &mut step)?
                }
            })
        });
        self.command = self.leave(node, Some(rule), next, &mut step);
        self.govern_exits(std::slice::from_mut(&mut step));
        self.steps += 1;
        self.enforce_visit_limit();
        Some(step)
    }

    pub(super) fn finish_routed(
        &mut self,
        mut outcomes: Vec<(NodeId, Outcome)>,
        steps: &mut Vec<Step>,
    ) -> Command {
        if let Some(parallel) = self.branches.take() {
            return self.finish_branches(parallel, outcomes, steps);
        }
        let (node, outcome) = match outcomes.pop() {
            Some((_, Err(Stop::Waiting(pending)))) => return Command::End(Ending::Waiting(pending)),
            Some(finished) => finished,
            None => return Command::End(Ending::Failed("the round gave no outcome".into())),
        };
        let (mut step, mut winner) = (Step::new(&self.graph.nodes[node].id.text), None);
        let next = outcome.and_then(|mut output| {
            let jump = output.jump.take();
            self.memory.absorb(self.graph, &self.graph.nodes[node], output, &mut step)?;
            if let Some(target) = jump {
                return Ok(self.go_to(&target, Transition::Goto, Duration::ZERO, &mut step)?);
            }
            winner = self.act(node, true, &mut step)?;
            match winner.filter(|rule| self.graph.rules[*rule].interrupt().is_some()) {
                Some(rule) => Ok(Command::Ask { node, rule }),
                None => Ok(self.follow(node, winner, &mut step)?),
            }
        });
        if let Ok(ask @ Command::Ask { .. }) = next {
            self.paused = Some(step.into());
            return ask;
        }
        let command = self.leave(node, winner, next, &mut step);
        steps.push(step);
        command
    }

    fn finish_branches(
        &mut self,
        parallel: &'g Parallel,
        outcomes: Vec<(NodeId, Outcome)>,
        steps: &mut Vec<Step>,
    ) -> Command {
        let needed = if let Strategy::First(count) = parallel.strategy { count } else { outcomes.len() };
        let (mut succeeded, mut unanswered) = (Vec::new(), 0);
        let (mut waiting, mut setback, mut stop) = (None, None, None);
        for (node, outcome) in outcomes {
            let mut step = Step::new(&self.graph.nodes[node].id.text);
            match outcome.and_then(|output| {
                Ok(self.memory.absorb(self.graph, &self.graph.nodes[node], output, &mut step)?)
            }) {
                Ok(()) => succeeded.push((node, steps.len())),
                Err(Stop::Waiting(pending)) => {
                    waiting.get_or_insert(Ending::Waiting(pending));
                    unanswered += 1;
                    continue;
                }
                Err(Stop::Failed(failure)) if !failure.is_fatal => {
                    let ending = step.stop(Stop::Failed(failure));
                    setback.get_or_insert(ending);
                }
                Err(other) => {
                    let ending = step.stop(other);
                    stop.get_or_insert(ending);
                }
            }
            steps.push(step);
        }
        let shortfall = waiting.filter(|_| succeeded.len() + unanswered >= needed).or(setback);
        if let Some(ending) = stop.or(shortfall.filter(|_| succeeded.len() < needed)) {
            return Command::End(ending);
        }
        for (node, at) in &succeeded {
            if let Err(why) = self.act(*node, false, &mut steps[*at]) {
                return Command::End(steps[*at].stop(why.into()));
            }
        }

        let next = match &parallel.join {
            Some(join) => self.resolve(join).map(|join| self.enter(join, Duration::ZERO)),
            None => Ok(Command::End(Ending::Done)),
        };
        let command = next.unwrap_or_else(|why| Command::End(Ending::Failed(why)));
        succeeded.into_iter().for_each(|(node, at)| self.note_exit(node, None, &command, &mut steps[at]));
        command
    }

    /// Lets the matching rules change the facts, and gives the one that routes.
    fn act(&mut self, node: NodeId, may_route: bool, step: &mut Step) -> Result<Option<RuleId>, String> {
        self.govern_work(node, step)?;
        let (matching, winner) = self.select(node, may_route, step)?;
        for id in matching.iter().map(|standing| standing.rule.0) {
            let rule = &self.graph.rules[id];
            let only_changes_facts = rule.precedence().is_none() && !rule.actions.is_empty();
            if only_changes_facts || (Some(id) == winner && rule.interrupt().is_none()) {
                self.change_facts(node, id, step)?;
            }
            step.acted.extend(only_changes_facts.then(|| rule.id.text.clone()));
        }
        Ok(winner)
    }

    fn change_facts(&mut self, node: NodeId, rule: RuleId, step: &mut Step) -> Result<(), String> {
        let rule = &self.graph.rules[rule];
        let in_rule = |why: String| format!("the rule `{}` failed: {why}", rule.id);
        for action in &rule.actions {
            match action {
                Action::Assert { fact, slots } => {
                    let slots =
                        slots.as_ref().map_or(Ok(Type::MAP.zero()), |slots| slots.render_json(self.state()));
                    let fact = Fact { name: fact.text.clone(), slots: slots.map_err(in_rule)? };
                    self.memory.assert(self.graph.packs.rules.complete(fact), step)?;
                }
                Action::Retract(pattern) => {
                    let fitting = self.with_scope(node, |scope| pattern.asserted_matches(scope));
                    fitting.map_err(in_rule)?.into_iter().for_each(|fact| self.memory.retract(fact, step));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Goes where the winning rule says, or else to the next declared node.
    fn follow(&mut self, node: NodeId, winner: Option<RuleId>, step: &mut Step) -> Result<Command, String> {
        match winner.and_then(|rule| self.graph.rules[rule].route()) {
            Some(Action::Goto(target)) => self.go_to(target, Transition::Goto, Duration::ZERO, step),
            Some(Action::Retry { target, backoff }) => self.go_to(target, Transition::Retry, *backoff, step),
            Some(Action::Parallel(parallel)) => {
                step.transition = Transition::Parallel;
                Ok(self.branch_out(parallel, Duration::ZERO))
            }
            Some(Action::Halt { reason }) => {
                (step.transition, step.note) =
                    (Transition::Halt, (!reason.is_empty()).then(|| reason.to_string()));
                Ok(Command::End(Ending::Done))
            }
            _ => Ok(self.enter(node + 1, Duration::ZERO)),
        }
    }

    fn go_to(
        &mut self,
        target: &str,
        transition: Transition,
        delay: Duration,
        step: &mut Step,
    ) -> Result<Command, String> {
        step.transition = transition;
        Ok(self.enter(self.resolve(target)?, delay))
    }

    pub(super) fn enter(&mut self, node: NodeId, delay: Duration) -> Command {
        match self.graph.block_at(node) {
            Some(block) => self.branch_out(block, delay),
            None if node < self.graph.nodes.len() => {
                Command::Run(Round { nodes: vec![node], strategy: Strategy::All, delay })
            }
            None => Command::End(Ending::Done),
        }
    }

    fn branch_out(&mut self, parallel: &'g Parallel, delay: Duration) -> Command {
        match parallel.targets.iter().map(|target| self.resolve(target)).collect::<Result<Vec<_>, _>>() {
            Ok(mut nodes) => {
                nodes.sort_unstable();
                nodes.dedup();
                self.branches = Some(parallel);
                Command::Run(Round { nodes, strategy: parallel.strategy, delay })
            }
            Err(why) => Command::End(Ending::Failed(why)),
        }
    }

    pub(super) fn resolve(&self, name: &str) -> Result<NodeId, String> {
        self.graph.node_id(name).ok_or_else(|| format!("there is no node `{name}` to go to"))
    }

    fn leave(
        &mut self,
        node: NodeId,
        rule: Option<RuleId>,
        next: Result<Command, Stop>,
        step: &mut Step,
    ) -> Command {
        let command = next.unwrap_or_else(|stop| Command::End(step.stop(stop)));
        self.note_exit(node, rule, &command, step);
        command
    }

    fn note_exit(&mut self, node: NodeId, rule: Option<RuleId>, command: &Command, step: &mut Step) {
        if let Command::Run(round) = command {
            step.to = round.nodes.iter().map(|next| self.graph.nodes[*next].id.text.clone()).collect();
            self.visits.entry(node).or_default().exit = round.nodes.first().map(|next| (rule, *next));
        }
    }
}
