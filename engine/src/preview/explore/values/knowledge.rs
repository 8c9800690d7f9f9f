//! What a path has established about one variable.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::candidates::{candidates, number_in};
use super::probe::Answer;
use super::theory::Theory;
use super::{ProbeId, Probes};
use crate::value::{Type, Value};

/// How many values are tried for a variable that is compared with another.
const SAMPLES: usize = 4;

/// A place in a [`Solver`].
pub(crate) type KnowledgeId = usize;

/// The values that an input or an output can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Domain {
    pub(crate) ty: Type,
    pub(crate) source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// Any value of the type.
    Free,
    /// A number from 0 to 1.
    Score,
    /// Some values of the type, and it is not known which.
    Template,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Knowledge {
    /// A value that gives all the `answers`.
    pub(crate) example: Value,
    /// `None` if it can only be the example.
    pub(crate) domain: Option<Domain>,
    answers: Vec<(ProbeId, Answer)>,
}

/// The ways in which a probe can come out.
pub(crate) struct Split {
    pub(crate) cases: Vec<KnowledgeId>,
    /// Whether it may also come out in a way for which no example was found.
    pub(crate) is_in_doubt: bool,
}

pub(crate) struct Solver<'a> {
    probes: &'a Probes<'a>,
    known: IndexSet<Knowledge, FxBuildHasher>,
    splits: FxHashMap<(KnowledgeId, ProbeId), Rc<Split>>,
    /// Probes evaluated since this was last taken.
    pub(crate) work: usize,
}

impl Domain {
    pub(crate) fn free(ty: Type) -> Self {
        Self { ty, source: Source::Free }
    }
}

impl<'a> Solver<'a> {
    pub(crate) fn new(probes: &'a Probes<'a>) -> Self {
        Self { probes, known: IndexSet::default(), splits: FxHashMap::default(), work: 0 }
    }

    pub(crate) fn get(&self, id: KnowledgeId) -> &Knowledge {
        &self.known[id]
    }

    pub(crate) fn exactly(&mut self, value: Value) -> KnowledgeId {
        self.intern(Knowledge { example: value, domain: None, answers: Vec::new() })
    }

    pub(crate) fn anything(&mut self, domain: Domain, example: Option<Value>) -> KnowledgeId {
        let example = example.unwrap_or_else(|| domain.example());
        self.intern(Knowledge { example, domain: Some(domain), answers: Vec::new() })
    }

    /// The same knowledge, of a value that may be tied to another in ways that are not followed.
    pub(crate) fn blurred(&mut self, id: KnowledgeId) -> KnowledgeId {
        let known = self.known[id].clone();
        let domain = known.domain.map(|domain| Domain { source: Source::Template, ..domain });
        self.intern(Knowledge { domain, ..known })
    }

    pub(crate) fn split(&mut self, id: KnowledgeId, probe: ProbeId) -> Rc<Split> {
        if let Some(split) = self.splits.get(&(id, probe)) {
            return split.clone();
        }
        let known = self.known[id].clone();
        let split = Rc::new(match known.domain {
            Some(domain) if known.answers.iter().all(|(asked, _)| *asked != probe) => {
                self.solve(id, &known, domain, probe)
            }
            _ => Split { cases: vec![id], is_in_doubt: false },
        });
        self.splits.insert((id, probe), split.clone());
        split
    }

    /// A few of the values that it can be, for a probe that also reads other variables.
    pub(crate) fn samples(&mut self, id: KnowledgeId, probe: ProbeId) -> Vec<Value> {
        let known = self.known[id].clone();
        let Some(domain) = known.domain else { return vec![known.example] };
        let mut values = self.candidates(&known, domain, &self.theories(&known, probe));
        let theory = self.probes[probe].theory();
        if theory.orders && !theory.measures() {
            values.sort_by_key(|value| number_in(value).is_none());
        }
        let distinct: IndexSet<_> = [known.example.clone()].into_iter().chain(values).collect();
        distinct.into_iter().filter(|value| self.fits(&known, value)).take(SAMPLES).collect()
    }

    fn solve(&mut self, id: KnowledgeId, known: &Knowledge, domain: Domain, probe: ProbeId) -> Split {
        let (probes, theories) = (self.probes, self.theories(known, probe));
        let theory = probes[probe].theory();
        let mut found = vec![(probes[probe].answer(&known.example), known.example.clone())];
        // The answers that it can give when nothing else is asked.
        let mut possible = Vec::new();
        for value in self.candidates(known, domain, &theories) {
            self.work += 1;
            let answer = probes[probe].answer(&value);
            possible.push(answer);
            if found.iter().all(|(given, _)| *given != answer) && self.fits(known, &value) {
                found.push((answer, value));
            }
            if found.len() == if theory.is_equality() { 2 } else { 3 } {
                break;
            }
        }
        let is_ruled_out = |answer: Answer| {
            Theory::are_decidable(&theories, domain)
                || (Theory::are_decidable(&[theory], domain) && !possible.contains(&answer))
        };
        let is_in_doubt = [Some(true), Some(false)]
            .into_iter()
            .any(|answer| found.iter().all(|(given, _)| *given != answer) && !is_ruled_out(answer));
        if found.len() == 1 && !is_in_doubt {
            return Split { cases: vec![id], is_in_doubt };
        }
        found.sort_by_key(|(answer, _)| std::cmp::Reverse(*answer));
        let cases = found.into_iter().map(|(answer, example)| {
            if theory.singles_out(&example, domain) && domain.source != Source::Template {
                return self.exactly(example);
            }
            let mut answers = known.answers.clone();
            answers.insert(answers.partition_point(|(asked, _)| *asked < probe), (probe, answer));
            self.intern(Knowledge { example, domain: Some(domain), answers })
        });
        Split { cases: cases.collect(), is_in_doubt }
    }

    fn theories(&self, known: &Knowledge, probe: ProbeId) -> Vec<&'a Theory> {
        let probes = self.probes;
        known.answers.iter().map(|(asked, _)| *asked).chain([probe]).map(|id| probes[id].theory()).collect()
    }

    /// Those of the example's own type first, since they make the likelier witnesses.
    fn candidates(&mut self, known: &Knowledge, domain: Domain, theories: &[&Theory]) -> Vec<Value> {
        let wanted = known.answers.iter().filter_map(|(asked, answer)| {
            let (probe, theory) = (&self.probes[*asked], self.probes[*asked].theory());
            let part = theory.constants.first().filter(|_| theory.part.is_some())?.clone();
            let holder = if part.as_str().is_some() { part } else { Value::list([part]) };
            (probe.answer(&holder) == *answer).then_some(theory)
        });
        let mut values = candidates(domain, theories, &wanted.collect::<Vec<_>>());
        values.sort_by_key(|value| *value == Value::Null || !Type::of(&known.example).admits(value));
        self.work += theories.len();
        values
    }

    fn fits(&mut self, known: &Knowledge, value: &Value) -> bool {
        known.answers.iter().all(|(asked, answer)| {
            self.work += 1;
            self.probes[*asked].answer(value) == *answer
        })
    }

    fn intern(&mut self, knowledge: Knowledge) -> KnowledgeId {
        self.known.insert_full(knowledge).0
    }
}
