//! Takes each rule's condition apart into probes.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::graph::{Action, Graph, Openness, Rule};
use crate::preview::explore::values::{Check, ProbeId, Probes, STEPS, Var, Variable, Variables, path_of};
use crate::rules::clips::Term;
use crate::rules::expression::{Expr, ExprKind, Expression};
use crate::rules::{Condition, Constraint, NODE_FACT, Pattern, STATE_FACT, TOOL_CALL_FACT, TOOL_RESULT_FACT};
use crate::value::{FieldPath, Str};

/// Visits are counted no further than this.
const MOST_VISITS: i64 = 128;
/// How far they are counted for a test that is not understood.
const SOME_VISITS: i64 = 4;

/// What decides whether a rule matches.
#[derive(Default)]
pub(crate) struct Reading {
    /// The parts that look at one variable each.
    pub(crate) probes: Vec<ProbeId>,
    /// For the parts that relate several variables, a probe of each.
    pub(crate) entangled: Vec<ProbeId>,
    /// All that the rule reads, in its actions too.
    pub(crate) vars: Vec<Var>,
    /// Whether it depends on something that is not kept track of.
    pub(crate) is_obscure: bool,
}

struct Reader<'a, 'g> {
    graph: &'g Graph,
    variables: &'a mut Variables,
    probes: &'a mut Probes<'g>,
    /// The facts that rules assert with values from the state.
    computed_facts: FxHashSet<&'g str>,
    asserted_facts: FxHashSet<&'g str>,
    reading: Reading,
}

pub(super) fn of_rules<'g>(
    graph: &'g Graph,
    variables: &mut Variables,
    probes: &mut Probes<'g>,
) -> Vec<Reading> {
    let (mut computed_facts, mut asserted_facts) = (FxHashSet::default(), FxHashSet::default());
    for action in graph.rules.iter().flat_map(|rule| &rule.actions) {
        if let Action::Assert { fact, slots } = action {
            asserted_facts.insert(fact.as_str());
            computed_facts.extend(slots.iter().flat_map(|it| it.placeholders()).map(|_| fact.as_str()));
        }
    }
    let mut reader =
        Reader { graph, variables, probes, computed_facts, asserted_facts, reading: Reading::default() };
    let mut readings: Vec<_> = graph.rules.iter().map(|rule| reader.rule(rule)).collect();
    if graph.state.openness == Openness::Unknown {
        doubt_ranks(graph, &mut readings, variables);
    }
    readings
}

/// Of rules on different fields, the later field wins, and an unread class does not tell which that is.
fn doubt_ranks(graph: &Graph, readings: &mut [Reading], variables: &Variables) {
    let is_undeclared =
        |var: &&Var| variables.path(**var).is_some_and(|path| !graph.state.fields.contains_key(&path.field));
    for node in 0..graph.nodes.len() {
        let rivals = || graph.rules_at(node).filter(|rule| !graph.rules[*rule].is_ordered);
        let fields: FxHashSet<Var> =
            rivals().flat_map(|rule| readings[rule].vars.iter().filter(is_undeclared)).copied().collect();
        if fields.len() > 1 && rivals().count() > 1 {
            rivals().for_each(|rule| readings[rule].is_obscure |= !readings[rule].vars.is_empty());
        }
    }
}

impl Reading {
    /// A whole mapping cannot be chosen apart from the parts of it that other rules read.
    pub(super) fn give_up_on(&mut self, containers: &FxHashSet<Var>, probes: &Probes) {
        if self.vars.iter().any(|var| containers.contains(var)) {
            self.is_obscure = true;
            self.vars.retain(|var| !containers.contains(var));
            self.probes.retain(|probe| !containers.contains(&probes[*probe].var));
            self.entangled.retain(|probe| !containers.contains(&probes[*probe].var));
        }
    }
}

impl<'g> Reader<'_, 'g> {
    fn rule(&mut self, rule: &'g Rule) -> Reading {
        self.reading.is_obscure = rule.fault.is_some();
        self.condition(&rule.when);
        for action in &rule.actions {
            let Action::Assert { slots: Some(slots), .. } = action else { continue };
            for field in slots.placeholders().filter_map(|placeholder| placeholder.field.as_ref()) {
                self.read(Variable::Value(FieldPath::field(field.text.clone())));
            }
        }
        std::mem::take(&mut self.reading)
    }

    fn read(&mut self, variable: Variable) -> Var {
        let var = self.variables.add(variable);
        if !self.reading.vars.contains(&var) {
            self.reading.vars.push(var);
        }
        var
    }

    /// `is_alone` says that `check` reads nothing but these paths.
    fn probe(&mut self, paths: Vec<FieldPath>, is_alone: bool, check: Check<'g>) {
        let is_alone = is_alone && paths.iter().all(|path| *path == paths[0]);
        for path in &paths[..if is_alone { paths.len().min(1) } else { paths.len() }] {
            let var = self.read(Variable::Value(path.clone()));
            let probe = self.probes.add(self.graph, var, path, check.clone());
            if is_alone { self.reading.probes.push(probe) } else { self.reading.entangled.push(probe) }
        }
    }

    fn condition(&mut self, condition: &'g Condition) {
        match condition {
            Condition::All(parts) => self.conjunction(parts),
            Condition::Any(parts) => parts.iter().for_each(|part| self.condition(part)),
            Condition::Not(inner, _) | Condition::Exists(inner) => self.condition(inner),
            Condition::Expression(expression) => self.expression(expression, &expression.root),
            Condition::Pattern(pattern)
                if pattern.fact.text == STATE_FACT
                    && pattern.slots.len() > 1
                    && bound_in(condition).is_empty() =>
            {
                for slot in &pattern.slots {
                    let single = Pattern { slots: vec![slot.clone()], ..pattern.clone() };
                    self.clips(Cow::Owned(Condition::Pattern(single)));
                }
            }
            Condition::Pattern(_) | Condition::Test(_) => self.clips(Cow::Borrowed(condition)),
        }
    }

    /// Parts that share a CLIPS variable stay together.
    fn conjunction(&mut self, parts: &'g [Condition]) {
        let mut groups: Vec<(Vec<usize>, Vec<&Str>)> = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let mut names = bound_in(part);
            if names.is_empty() {
                self.condition(part);
                continue;
            }
            let mut members = vec![index];
            let joined: Vec<_> =
                groups.extract_if(.., |(_, shared)| shared.iter().any(|name| names.contains(name))).collect();
            for (earlier, shared) in joined {
                members.extend(earlier);
                names.extend(shared);
            }
            members.sort_unstable();
            groups.push((members, names));
        }
        for (members, _) in groups {
            match members[..] {
                [only] => self.condition(&parts[only]),
                _ => self
                    .clips(Cow::Owned(Condition::All(members.iter().map(|at| parts[*at].clone()).collect()))),
            }
        }
    }

    fn clips(&mut self, condition: Cow<'g, Condition>) {
        let (mut paths, mut is_alone) = (Vec::new(), true);
        condition.walk(&mut |part| {
            if let Condition::Pattern(pattern) = part {
                is_alone &= self.pattern(pattern, &mut paths);
            }
        });
        self.probe(paths, is_alone, Check::Clips(condition));
    }

    /// Adds the fields that `pattern` reads, and tells whether it reads nothing else.
    fn pattern(&mut self, pattern: &Pattern, paths: &mut Vec<FieldPath>) -> bool {
        let (state, name) = (&self.graph.state, &pattern.fact.text);
        let has_slot = |wanted: &str| pattern.slots.iter().any(|slot| slot.name.text == wanted);
        if name == NODE_FACT {
            return false;
        }
        if name == STATE_FACT && (!has_slot("value") || state.fields.contains_key("value")) {
            paths.extend(pattern.slots.iter().map(|slot| FieldPath::field(slot.name.text.clone())));
            return true;
        }
        let known = paths.len();
        paths.extend(state.mirrors().fields(name).cloned().map(FieldPath::field));
        let packs = &self.graph.packs;
        let may_be_a_packs = paths.len() == known && packs.mounts.iter().any(|mount| mount.fault.is_some());
        let is_from_outside =
            name == TOOL_CALL_FACT || name == TOOL_RESULT_FACT || packs.rules.asserts(name) || may_be_a_packs;
        let is_asserted = is_from_outside || self.asserted_facts.contains(name.as_str());
        if paths.len() == known && state.openness != Openness::Closed && name != "initial-fact" {
            // It may be a field that could not be found, and one that is not there at all is not tried.
            paths.extend(has_slot("value").then(|| FieldPath::field(name.clone())));
            self.reading.is_obscure |= !has_slot("value") && !is_asserted;
        }
        if is_asserted {
            self.read(Variable::Facts(name.clone()));
        }
        self.reading.is_obscure |=
            is_from_outside || has_slot("_step") || self.computed_facts.contains(name.as_str());
        !is_asserted
    }

    fn expression(&mut self, expression: &'g Expression, expr: &'g Expr) {
        match &expr.kind {
            ExprKind::And(parts) | ExprKind::Or(parts) => {
                parts.iter().for_each(|part| self.expression(expression, part))
            }
            ExprKind::If(parts) => parts.iter().for_each(|part| self.expression(expression, part)),
            ExprKind::Not(inner) => self.expression(expression, inner),
            _ => self.comparison(expression, expr),
        }
    }

    fn comparison(&mut self, expression: &'g Expression, expr: &'g Expr) {
        let (mut paths, mut counted, mut covered) = (Vec::new(), Vec::new(), 0..0);
        expr.walk(&mut |part| match (&part.kind, path_of(part)) {
            _ if covered.contains(&part.range.start) => {}
            (ExprKind::Visits(node), _) => counted.push(node.text.clone()),
            (_, Some(path)) => {
                covered = part.range.clone();
                paths.push(path);
            }
            _ => {}
        });
        let is_record = |path: &FieldPath| path.field == STEPS && path.hops.len() < 2;
        self.reading.is_obscure |= paths.extract_if(.., |path| is_record(path)).count() > 0;
        for node in &counted {
            let (var, ceiling) = (self.read(Variable::Visits(node.clone())), ceiling(expr));
            self.variables.count_up_to(var, ceiling.unwrap_or(SOME_VISITS));
            self.reading.is_obscure |= ceiling.is_none() || counted.len() > 1;
        }
        self.probe(paths, counted.is_empty(), Check::Expression(expression, expr));
    }
}

/// The first count past every number in a comparison of visits with numbers.
fn ceiling(comparison: &Expr) -> Option<i64> {
    let mut ceiling = Some(1);
    comparison.walk(&mut |part| {
        ceiling = match &part.kind {
            ExprKind::Compare(..) | ExprKind::List(_) | ExprKind::Visits(_) => ceiling,
            ExprKind::Literal(value) => {
                ceiling.zip(value.as_float()).map(|(most, number)| most.max((number + 1.0) as i64))
            }
            _ => None,
        }
    });
    ceiling.filter(|ceiling| *ceiling <= MOST_VISITS)
}

/// The CLIPS variables that `condition` binds or uses.
fn bound_in<'a>(condition: &'a Condition) -> Vec<&'a Str> {
    let mut names = Vec::new();
    let in_term = |term: &'a Term, names: &mut Vec<&'a Str>| term.walk(&mut |it| names.extend(it.variable()));
    condition.walk(&mut |part| match part {
        Condition::Test(term) => in_term(term, &mut names),
        Condition::Pattern(pattern) => pattern.slots.iter().for_each(|slot| {
            slot.constraint.walk(&mut |constraint| match constraint {
                Constraint::Variable(name) => names.push(&name.text),
                Constraint::Holds(term) | Constraint::Equals(term) => in_term(term, &mut names),
                _ => {}
            })
        }),
        _ => {}
    });
    names
}
