//! Rules that conclude facts from facts, as a governance pack holds them.

use std::cmp::Reverse;
use std::fmt;

use rustc_hash::FxHashMap;

use super::clips::{Bindings, Term};
use super::matcher::{Match, Matcher};
use super::{Condition, Fact, Pattern, Scope};
use crate::diagnostic::Name;
use crate::limits;
use crate::value::{Map, Str, Value};

/// The size of concluded facts that counts as much as looking at one fact.
const BYTES_PER_WORK: usize = limits::STATE_BYTES / limits::MATCH_WORK;

#[derive(Clone, Debug, Default)]
pub struct Ruleset {
    pub templates: Vec<FactTemplate>,
    /// The facts that a run starts with.
    pub facts: Vec<Fact>,
    pub rules: Vec<Inference>,
    /// By a fact's name, the places of the rules that look for it.
    readers: FxHashMap<Str, Vec<usize>>,
}

/// A `deftemplate`.
#[derive(Clone, Debug)]
pub struct FactTemplate {
    pub name: Name,
    /// Every slot, with its default.
    pub slots: Map,
}

/// A `defrule`.
#[derive(Clone, Debug)]
pub struct Inference {
    pub pack: Str,
    pub name: Name,
    pub salience: i32,
    pub when: Condition,
    pub asserts: Vec<Assertion>,
}

/// `(fact (slot term) ...)`
#[derive(Clone, Debug)]
pub struct Assertion {
    pub fact: Name,
    pub slots: Vec<(Name, Term)>,
}

impl Ruleset {
    /// Takes in another pack, and keeps the rules in the order in which they are tried.
    pub fn merge(&mut self, other: Self) {
        self.templates.extend(other.templates);
        self.facts.extend(other.facts);
        self.rules.extend(other.rules);
        // Whether a fact is absent can be told only when the other rules have had their say.
        self.rules.sort_by_cached_key(|rule| (Reverse(rule.salience), rule.tests_absence()));
        self.readers.clear();
        for (at, rule) in self.rules.iter().enumerate() {
            for pattern in rule.patterns() {
                self.readers.entry(pattern.fact.text.clone()).or_default().push(at);
            }
        }
    }

    /// The places in `rules` of those that look for facts of this name.
    pub fn readers(&self, fact: &str) -> &[usize] {
        self.readers.get(fact).map_or(&[], Vec::as_slice)
    }

    /// Whether a fact of this name can come from here.
    pub fn asserts(&self, fact: &str) -> bool {
        self.asserted().any(|name| name == fact)
    }

    pub fn asserted(&self) -> impl Iterator<Item = &str> {
        let concluded = self.rules.iter().flat_map(|rule| &rule.asserts).map(|it| it.fact.as_str());
        self.facts.iter().map(|fact| fact.name.as_str()).chain(concluded)
    }

    /// `fact` with defaults in the slots that it leaves out.
    pub fn complete(&self, mut fact: Fact) -> Fact {
        for template in self.templates.iter().filter(|template| template.name.text == fact.name) {
            let given = fact.slots.as_map().into_iter().flatten();
            fact.slots = Value::map(template.slots.iter().chain(given).map(|(k, v)| (k.clone(), v.clone())));
        }
        fact
    }

    /// The facts that firing `rule` adds to `scope`. `work` adds up over a step, to end rules that
    /// feed each other for ever.
    pub fn fire(&self, rule: &Inference, scope: &Scope, work: &mut usize) -> Result<Vec<Fact>, String> {
        let (mut matcher, mut added) = (Matcher::new(scope), Vec::new());
        let matches = matcher.narrow(&rule.when, vec![Match::EMPTY])?;
        *work += matcher.work;
        for found in matches {
            for assertion in &rule.asserts {
                let fact = self.complete(assertion.evaluate(&found.bindings)?);
                *work += 1 + fact.slots.size().unwrap_or(limits::STATE_BYTES) / BYTES_PER_WORK;
                if *work > limits::MATCH_WORK {
                    return Err("the facts that it asserts never come to an end".into());
                }
                added.extend((!scope.facts.contains(&fact)).then_some(fact));
            }
            // What it has just asserted may be the very fact that its other matches need absent.
            if !added.is_empty() && rule.tests_absence() {
                break;
            }
        }
        Ok(added)
    }
}

impl Inference {
    pub fn patterns(&self) -> Vec<&Pattern> {
        let mut patterns = Vec::new();
        self.when.walk(&mut |part| {
            if let Condition::Pattern(pattern) = part {
                patterns.push(pattern);
            }
        });
        patterns
    }

    fn tests_absence(&self) -> bool {
        let mut found = false;
        self.when.walk(&mut |part| found |= matches!(part, Condition::Not(..)));
        found
    }
}

impl Assertion {
    pub(super) fn evaluate(&self, bindings: &Bindings) -> Result<Fact, String> {
        let slots =
            self.slots.iter().map(|(slot, term)| Ok((slot.text.clone(), term.evaluate(bindings)?.into())));
        Ok(Fact { name: self.fact.text.clone(), slots: slots.collect::<Result<Map, String>>()?.into() })
    }
}

/// All that affects behaviour, and nothing of comments or layout.
impl fmt::Display for Ruleset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for FactTemplate { name, slots } in &self.templates {
            writeln!(f, "template {}", Fact { name: name.text.clone(), slots: slots.clone().into() })?;
        }
        self.facts.iter().try_for_each(|fact| writeln!(f, "fact {fact}"))?;
        for rule in &self.rules {
            writeln!(f, "rule {} {} {}", rule.name, rule.salience, rule.when)?;
            for Assertion { fact, slots } in &rule.asserts {
                writeln!(f, "assert {fact}")?;
                slots.iter().try_for_each(|(slot, term)| writeln!(f, "({slot} {term})"))?;
            }
        }
        Ok(())
    }
}
