//! Evaluates a condition by carrying every way of binding its variables from left to right.

use super::clips::{Atom, Bindings};
use super::{Condition, Constraint, Fact, NODE_FACT, Pattern, Rank, STATE_FACT, Scope};
use crate::limits;
use crate::value::Value;

/// One way in which the conditions so far hold.
#[derive(Clone)]
pub(super) struct Match {
    pub(super) bindings: Bindings,
    rank: Rank,
}

/// A fact that a pattern might match.
#[derive(Clone, Copy)]
pub(super) enum Candidate<'a> {
    Node,
    State,
    Field(Rank, &'a Value),
    Asserted(&'a Fact),
}

pub(super) struct Matcher<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) work: usize,
}

impl Condition {
    /// The rank of the latest fact needed if this holds, `None` if not, or why it cannot be told.
    pub fn evaluate(&self, scope: &Scope) -> Result<Option<Rank>, String> {
        let matches = Matcher::new(scope).narrow(self, vec![Match::EMPTY])?;
        Ok(matches.iter().map(|found| found.rank).max())
    }
}

impl Pattern {
    /// The asserted facts that fit this pattern.
    pub fn asserted_matches(&self, scope: &Scope) -> Result<Vec<Fact>, String> {
        let (matcher, mut fitting) = (Matcher::new(scope), Vec::new());
        for fact in scope.facts.named(&self.fact) {
            if matcher.unify(self, Candidate::Asserted(fact), &Match::EMPTY)?.is_ok() {
                fitting.push(fact.clone());
            }
        }
        Ok(fitting)
    }
}

impl Match {
    pub(super) const EMPTY: Self = Self { bindings: Vec::new(), rank: Rank::NoFact };
}

impl<'a> Matcher<'a> {
    pub(super) fn new(scope: &'a Scope<'a>) -> Self {
        Self { scope, work: 0 }
    }

    /// The extensions of `matches` under which `condition` holds too.
    pub(super) fn narrow(
        &mut self,
        condition: &Condition,
        matches: Vec<Match>,
    ) -> Result<Vec<Match>, String> {
        if let Condition::All(parts) = condition {
            return parts.iter().try_fold(matches, |matches, part| self.narrow(part, matches));
        }
        let mut kept = Vec::new();
        for found in matches {
            self.extend(condition, found, &mut kept)?;
        }
        Ok(kept)
    }

    fn extend(&mut self, condition: &Condition, found: Match, kept: &mut Vec<Match>) -> Result<(), String> {
        self.spend()?;
        let holds = match condition {
            Condition::All(_) => unreachable!("`narrow` takes these apart"),
            Condition::Test(term) => term.evaluate(&found.bindings)?.is_true(),
            Condition::Expression(expression) => expression.evaluate(self.scope)?.is_truthy(),
            Condition::Not(inner, _) => self.narrow(inner, vec![found.clone()])?.is_empty(),
            Condition::Exists(inner) => {
                // It became true with the earliest fact that satisfies it.
                let rank = self.narrow(inner, vec![found.clone()])?.iter().map(|inner| inner.rank).min();
                kept.extend(rank.map(|rank| Match { rank, ..found }));
                return Ok(());
            }
            Condition::Any(branches) => {
                let first = kept.len();
                for branch in branches {
                    for next in self.narrow(branch, vec![found.clone()])? {
                        // Branches that bind alike count once, or a row of `or`s would double at each.
                        match kept[first..].last_mut().filter(|last| last.bindings == next.bindings) {
                            Some(last) => last.rank = last.rank.max(next.rank),
                            None => kept.push(next),
                        }
                    }
                }
                return Ok(());
            }
            Condition::Pattern(pattern) => {
                for candidate in candidates(self.scope, pattern) {
                    self.spend()?;
                    kept.extend(self.unify(pattern, candidate, &found)?.ok());
                }
                return Ok(());
            }
        };
        kept.extend(holds.then_some(found));
        Ok(())
    }

    /// The extended match, or the index of the first slot that does not fit.
    pub(super) fn unify(
        &self,
        pattern: &Pattern,
        fact: Candidate,
        found: &Match,
    ) -> Result<Result<Match, usize>, String> {
        let mut next = found.clone();
        next.rank = next.rank.max(match fact {
            Candidate::Node | Candidate::State => Rank::Node,
            Candidate::Field(rank, _) => rank,
            Candidate::Asserted(_) => Rank::Asserted,
        });
        // Only the slots of a mirrored field have a CLIPS type that the author can know.
        let by_spelling = !matches!(fact, Candidate::Field(..));
        for (index, slot) in pattern.slots.iter().enumerate() {
            match self.slot(fact, &slot.name) {
                Some(atom) if satisfies(&slot.constraint, &atom, by_spelling, &mut next.bindings)? => {}
                _ => return Ok(Err(index)),
            }
            if let (Candidate::State, Some((rank, _))) = (fact, self.scope.field(&slot.name)) {
                next.rank = next.rank.max(rank);
            }
        }
        Ok(Ok(next))
    }

    pub(super) fn slot(&self, fact: Candidate, name: &str) -> Option<Atom> {
        match fact {
            Candidate::Node => (name == "id").then(|| Atom::Symbol(self.scope.node.clone())),
            Candidate::State => self.scope.state.get(name).map(Atom::from),
            Candidate::Field(_, value) => self.scope.field_slot(value, name),
            Candidate::Asserted(fact) => fact.slots.get(name).map(Atom::from),
        }
    }

    fn spend(&mut self) -> Result<(), String> {
        self.work += 1;
        match self.work > limits::MATCH_WORK {
            true => Err(format!("its patterns combine in more than {} ways", limits::MATCH_WORK)),
            false => Ok(()),
        }
    }
}

pub(super) fn candidates<'a>(
    scope: &'a Scope<'a>,
    pattern: &'a Pattern,
) -> impl Iterator<Item = Candidate<'a>> {
    let name = pattern.fact.as_str();
    // A state class that could not be read may have a field named `state`.
    let is_whole_state =
        || pattern.slots.iter().all(|slot| slot.name.text != "value") || scope.state.contains_key("value");
    let built_in = match name {
        NODE_FACT => Some(Candidate::Node),
        STATE_FACT if is_whole_state() => Some(Candidate::State),
        _ => None,
    };
    let others = built_in.is_none().then(|| {
        let fields = scope.mirrored(name).map(|(rank, value)| Candidate::Field(rank, value));
        fields.chain(scope.facts.named(name).map(Candidate::Asserted))
    });
    built_in.into_iter().chain(others.into_iter().flatten())
}

fn satisfies(
    constraint: &Constraint,
    atom: &Atom,
    by_spelling: bool,
    bindings: &mut Bindings,
) -> Result<bool, String> {
    let mut any_gives = |wanted: bool, parts: &[Constraint]| -> Result<bool, String> {
        for part in parts {
            if satisfies(part, atom, by_spelling, bindings)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    };
    Ok(match constraint {
        Constraint::Anything => true,
        Constraint::Is(literal, _) => literal == atom || (by_spelling && literal.spells(atom)),
        Constraint::All(parts) => !any_gives(false, parts)?,
        Constraint::Any(parts) => any_gives(true, parts)?,
        Constraint::Not(inner) => !satisfies(inner, atom, by_spelling, bindings)?,
        Constraint::Holds(term) => term.evaluate(bindings)?.is_true(),
        Constraint::Equals(term) => term.evaluate(bindings)? == *atom,
        Constraint::Variable(name) => match bindings.iter().find(|(bound, _)| *bound == name.text) {
            Some((_, value)) => value == atom,
            None => {
                bindings.push((name.text.clone(), atom.clone()));
                true
            }
        },
    })
}
