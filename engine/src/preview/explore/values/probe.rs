//! The smallest parts of conditions, each about one variable.

use std::borrow::Cow;
use std::cell::OnceCell;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smol_str::ToSmolStr;

use super::Var;
use super::theory::Theory;
use crate::graph::Graph;
use crate::rules::clips::Atom;
use crate::rules::expression::{Expr, Expression};
use crate::rules::{Condition, Constraint, Facts, STATE_FACT, Scope};
use crate::value::{FieldPath, Map, Str, Value};

/// A place in [`Probes`].
pub(crate) type ProbeId = usize;

/// `None` if the probe cannot be evaluated.
pub(super) type Answer = Option<bool>;

pub(crate) struct Probe<'g> {
    pub(crate) var: Var,
    path: FieldPath,
    graph: &'g Graph,
    check: Check<'g>,
    theory: OnceCell<Theory>,
}

#[derive(Clone)]
pub(crate) enum Check<'g> {
    Expression(&'g Expression, &'g Expr),
    Clips(Cow<'g, Condition>),
}

/// Probes that are spelt alike are one, so that what one has settled holds for the other.
#[derive(Default)]
pub(crate) struct Probes<'g>(IndexMap<(Var, Spelling<'g>), Probe<'g>, FxBuildHasher>);

#[derive(PartialEq, Eq, Hash)]
enum Spelling<'g> {
    Expression(&'g str),
    /// `(field (value "TEXT"))`, which is most of them.
    HasText(Str),
    Clips(Str),
}

impl<'g> Probes<'g> {
    pub(crate) fn add(&mut self, graph: &'g Graph, var: Var, path: &FieldPath, check: Check<'g>) -> ProbeId {
        let entry = self.0.entry((var, check.spelling()));
        let id = entry.index();
        entry.or_insert_with(|| Probe { var, path: path.clone(), graph, check, theory: OnceCell::new() });
        id
    }
}

impl<'g> std::ops::Index<ProbeId> for Probes<'g> {
    type Output = Probe<'g>;

    fn index(&self, id: ProbeId) -> &Probe<'g> {
        &self.0[id]
    }
}

impl Probe<'_> {
    pub(super) fn theory(&self) -> &Theory {
        self.theory.get_or_init(|| match &self.check {
            Check::Expression(expression, part) => Theory::of_expression(expression, part),
            Check::Clips(condition) => Theory::of_clips(condition),
        })
    }

    /// What the real evaluator makes of it when its variable holds `value`.
    pub(super) fn answer(&self, value: &Value) -> Answer {
        let mut state = Map::default();
        self.path.set(&mut state, value.clone()).ok()?;
        let (mirrors, facts) = (self.graph.state.mirrors(), &Facts::default());
        let scope = Scope { node: &"".into(), step: 0, state: &state, mirrors, facts, visits: &|_| 0 };
        match &self.check {
            Check::Expression(expression, part) => Some(expression.value_of(part, &scope).ok()?.is_truthy()),
            Check::Clips(condition) => Some(condition.evaluate(&scope).ok()?.is_some()),
        }
    }
}

impl<'g> Check<'g> {
    fn spelling(&self) -> Spelling<'g> {
        match self {
            Self::Expression(expression, part) => Spelling::Expression(expression.source(part)),
            Self::Clips(condition) => match &**condition {
                Condition::Pattern(pattern)
                    if pattern.fact.text != STATE_FACT
                        && let [slot] = &pattern.slots[..]
                        && slot.name.text == "value"
                        && let Constraint::Is(Atom::Text(text), _) = &slot.constraint =>
                {
                    Spelling::HasText(text.clone())
                }
                other => Spelling::Clips(other.to_smolstr()),
            },
        }
    }
}
