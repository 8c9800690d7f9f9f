//! The things that some condition reads. The explorer keeps track of nothing else.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use crate::value::STEPS;
use crate::value::{FieldPath, Hop, Str};

/// A place in [`Variables`].
pub(crate) type Var = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Variable {
    /// A field, or a part of one.
    Value(FieldPath),
    /// How often this node has run.
    Visits(Str),
    /// The asserted facts of this name.
    Facts(Str),
}

#[derive(Default)]
pub(crate) struct Variables {
    all: IndexSet<Variable, FxBuildHasher>,
    by_root: FxHashMap<(Str, Option<Hop>), Vec<Var>>,
    /// For a count of visits, the number from which all counts route alike.
    ceilings: FxHashMap<Var, i64>,
}

impl Variables {
    pub(crate) fn add(&mut self, variable: Variable) -> Var {
        let (var, is_new) = self.all.insert_full(variable);
        if is_new && let Variable::Value(path) = &self.all[var] {
            self.by_root.entry(root(path)).or_default().push(var);
        }
        var
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn find(&self, variable: &Variable) -> Option<Var> {
        self.all.get_index_of(variable)
    }

    pub(crate) fn get(&self, var: Var) -> &Variable {
        &self.all[var]
    }

    pub(crate) fn path(&self, var: Var) -> Option<&FieldPath> {
        if let Variable::Value(path) = &self.all[var] { Some(path) } else { None }
    }

    /// The variables that a write to `written` changes, each with whether it is exactly that place.
    pub(crate) fn changed_by(&self, written: FieldPath) -> impl Iterator<Item = (Var, bool)> {
        self.by_root.get(&root(&written)).into_iter().flatten().filter_map(move |var| {
            let path = self.path(*var)?;
            path.overlaps(&written).then_some((*var, *path == written))
        })
    }

    /// The variables of which another is a part.
    pub(crate) fn containers(&self) -> impl Iterator<Item = Var> {
        (0..self.len()).filter_map(|var| self.path(var)).flat_map(move |path| {
            (0..path.hops.len()).filter_map(move |length| {
                let outer = FieldPath { field: path.field.clone(), hops: path.hops[..length].to_vec() };
                self.find(&Variable::Value(outer))
            })
        })
    }

    pub(crate) fn count_up_to(&mut self, var: Var, ceiling: i64) {
        let known = self.ceilings.entry(var).or_default();
        *known = ceiling.max(*known);
    }

    pub(crate) fn ceiling(&self, var: Var) -> i64 {
        self.ceilings.get(&var).copied().unwrap_or_default()
    }
}

/// Each step's record counts as a field of its own.
fn root(path: &FieldPath) -> (Str, Option<Hop>) {
    (path.field.clone(), path.hops.first().filter(|_| path.field == STEPS).cloned())
}
