//! What a run held at a moment, and what came of the step there.

use super::Session;
use super::moments::{Moment, Phase};
use crate::diagnostic::Span;
use crate::ide::before_round;
use crate::machine::Step;
use crate::rules::expression::{Expression, Language};
use crate::rules::{Fact, NODE_FACT, Scope};
use crate::store::Memory;
use crate::syntax::Text;
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub text: String,
    /// What it can be opened to show.
    inner: Value,
}

impl Variable {
    fn new(name: impl ToString, value: Value) -> Self {
        let text = if value.as_str().is_some() { value.repr().to_string() } else { value.brief() };
        Self { name: name.to_string(), text, inner: value }
    }

    fn prose(name: impl ToString, text: impl ToString) -> Self {
        Self { name: name.to_string(), text: text.to_string(), inner: Value::Null }
    }

    pub fn children(&self) -> Vec<Self> {
        let fields = self.inner.as_map().into_iter().flatten().map(|(key, it)| Self::new(key, it.clone()));
        let items = self.inner.as_list().into_iter().flatten().enumerate();
        fields.chain(items.map(|(index, it)| Self::new(index, it.clone()))).collect()
    }
}

impl Session {
    /// The groups of variables that a frame has.
    pub fn scopes(&self, frame: usize) -> Vec<(&'static str, Vec<Variable>)> {
        let Some(moment) = self.moments.get(frame) else { return Vec::new() };
        let memory = self.memory(frame);
        let state = memory.state.iter().map(|(name, value)| Variable::new(name, value.clone()));
        let mut scopes = vec![("State", state.collect())];
        match moment.step.map(|step| &self.trace.steps[step]) {
            Some(step) => scopes.extend([("Rules", rules(step)), ("Step", outcome(step))]),
            None if moment.phase == Phase::End => scopes.push(("Result", self.result())),
            None => {}
        }
        scopes.push(("Facts", facts(moment, &memory)));
        scopes
    }

    /// The value of an expression in the language of routes, in a frame or else where the session is.
    pub fn evaluate(&self, frame: Option<usize>, source: &str) -> Result<Variable, String> {
        let frame = frame.unwrap_or(self.now);
        let Moment { graph, node, .. } = self.moments.get(frame).ok_or("there is no such frame")?;
        let text = Text::verbatim(source, Span::new(0, source.len()));
        let expression = Expression::parse(&text, Language::Route).map_err(|problem| problem.sentence())?;
        let Memory { state, facts } = self.memory(frame);
        let visits =
            |name: &str| self.passed(frame).filter(|it| it.node == graph.node_id(name)).count() as u32;
        let value = expression.evaluate(&Scope {
            node: &node.map(|node| graph.nodes[node].id.text.clone()).unwrap_or_default(),
            step: self.passed(frame).count(),
            state: &state,
            mirrors: graph.state.mirrors(),
            facts: &facts,
            visits: &visits,
        });
        Ok(Variable::new(source, value?))
    }

    /// The nodes that have run before a moment, in the same run of the same graph.
    fn passed(&self, at: usize) -> impl Iterator<Item = &Moment> {
        self.nodes_beside(at).take_while(move |(index, _)| *index < at).map(|(_, moment)| moment)
    }

    fn nodes_beside(&self, at: usize) -> impl Iterator<Item = (usize, &Moment)> {
        let caller = self.moments[at].caller;
        let moments = self.moments.iter().enumerate().skip(caller.unwrap_or_default());
        moments.filter(move |(_, moment)| moment.caller == caller && moment.phase == Phase::Node)
    }

    fn memory(&self, at: usize) -> Memory {
        let step = |moment: &Moment| Some(&self.trace.steps[moment.step?]);
        let state = match self.moments[at].caller {
            None => Some(&self.trace.initial),
            Some(_) => self.nodes_beside(at).find_map(|(_, moment)| step(moment)?.first_state.as_ref()),
        };
        let mut memory = Memory { state: state.cloned().unwrap_or_default(), ..Memory::default() };
        let passed: Vec<_> = self.passed(at).filter_map(|it| it.node.zip(step(it))).collect();
        let seen = match &self.moments[at] {
            Moment { phase: Phase::Node, node: Some(node), graph, .. } => before_round(graph, &passed, *node),
            _ => &passed,
        };
        // To its own graph, a nested step is an outermost one.
        seen.iter().for_each(|(_, step)| memory.apply(&Step { depth: 0, ..(*step).clone() }));
        memory
    }

    fn result(&self) -> Vec<Variable> {
        let ending = self.ending();
        let mut result = vec![Variable::prose("status", ending.status())];
        result.extend(ending.error().map(|why| Variable::prose("error", why)));
        result.extend(ending.pending().map(|pending| Variable::prose("question", &pending.question.prompt)));
        result.extend(numbered("remark", &self.remarks));
        result
    }
}

fn rules(step: &Step) -> Vec<Variable> {
    let judged = step
        .account
        .iter()
        .map(|it| Variable::prose(&it.rule, format!("{}: {}", Value::from_serialize(&it.ruling), it.reason)));
    judged
        .chain(step.violations.iter().map(|it| Variable::prose(format!("{}/{}", it.pack, it.rule), it)))
        .collect()
}

fn outcome(step: &Step) -> Vec<Variable> {
    let writes = Value::map(step.writes.iter().map(|(path, value)| (path.to_string(), value.clone())));
    let exit = format!("{} {}", step.transition, step.to.join(", "));
    let mut outcome = vec![Variable::new("writes", writes), Variable::prose("then", exit.trim_end())];
    outcome.extend(step.note.as_ref().map(|note| Variable::prose("reason", note)));
    outcome.extend(step.is_assumed.then(|| Variable::prose("assumed", "it has no fixture")));
    outcome.extend(numbered("tool", &step.tools));
    outcome.extend(numbered("asserts", &step.asserted));
    outcome.extend(numbered("retracts", &step.retracted));
    outcome.extend(
        step.skipped.iter().map(|skip| Variable::prose(format!("skips {}", skip.node), &skip.reason)),
    );
    outcome
}

/// Those that Stargraph would hold: the node, the mirrored fields, and what was asserted.
fn facts(moment: &Moment, memory: &Memory) -> Vec<Variable> {
    let graph = &moment.graph;
    let node = moment.node.filter(|_| matches!(moment.phase, Phase::Rule(_)));
    let node = node.map(|node| format!("({NODE_FACT} (id {}))", graph.nodes[node].id));
    let mirrored = graph.state.fields.values().filter_map(|field| {
        let slots = Value::map([("value", memory.state.get(&field.name.text)?.to_text().into())]);
        Some(Fact { name: field.mirror.clone()?, slots })
    });
    let facts = node.into_iter().chain(mirrored.chain(memory.facts.iter().cloned()).map(|it| it.to_string()));
    facts.enumerate().map(|(index, fact)| Variable::prose(format!("f-{}", index + 1), fact)).collect()
}

/// Editors tell variables apart by their names.
fn numbered<'a>(name: &'a str, items: &'a [impl ToString]) -> impl Iterator<Item = Variable> {
    items.iter().enumerate().map(move |(index, item)| match items.len() {
        1 => Variable::prose(name, item.to_string()),
        _ => Variable::prose(format!("{name} {}", index + 1), item.to_string()),
    })
}
