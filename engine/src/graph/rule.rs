use std::time::Duration;

use crate::diagnostic::{Name, Span};
use crate::rules::{Condition, Pattern};
use crate::shape::Setting;
use crate::template::Template;
use crate::value::Str;

#[derive(Debug)]
pub struct Rule {
    /// For a route or a router's condition: made up, and marked on what tells it from its siblings.
    pub id: Name,
    pub is_generated: bool,
    /// Its whole declaration.
    pub span: Span,
    pub when: Condition,
    pub salience: i32,
    /// Of the ordered rules at a node, only the first that matches counts.
    pub is_ordered: bool,
    pub actions: Vec<Action>,
    /// Why the run fails when this is evaluated, if it could not be read.
    pub fault: Option<Str>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Goto(Name),
    Halt {
        reason: Str,
    },
    Retry {
        target: Name,
        backoff: Duration,
    },
    Parallel(Parallel),
    /// With the keys of an `interrupt` node.
    Interrupt(Setting),
    Assert {
        fact: Name,
        slots: Option<Template>,
    },
    Retract(Pattern),
}

#[derive(Clone, Debug)]
pub struct Parallel {
    pub targets: Vec<Name>,
    /// Without one, the run ends after the targets.
    pub join: Option<Name>,
    pub strategy: Strategy,
}

/// How many branches must succeed. The others are then abandoned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    All,
    First(usize),
}

/// Which kind of action beats which, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Parallel,
    Goto,
    Halt,
    Interrupt,
}

impl Rule {
    /// A rule that stands for a route or a router's condition.
    pub(crate) fn generated(id: Name, span: Span, when: Vec<Condition>, action: Action) -> Self {
        let when = Condition::All(when);
        Self {
            id,
            is_generated: true,
            span,
            when,
            salience: 0,
            is_ordered: false,
            actions: vec![action],
            fault: None,
        }
    }

    /// `None` if it does not route.
    pub fn precedence(&self) -> Option<Precedence> {
        self.actions.iter().filter_map(Action::precedence).max()
    }

    /// `PATTERNS => ACTIONS`
    pub fn to_clips(&self) -> String {
        let salience = if self.salience == 0 {
            String::new()
        } else {
            format!("(declare (salience {})) ", self.salience)
        };
        let actions: Vec<_> = self.actions.iter().map(Action::to_string).collect();
        format!("{salience}{} => {}", self.when.to_clips(), actions.join(", "))
    }

    pub fn interrupt(&self) -> Option<&Setting> {
        self.actions
            .iter()
            .find_map(|action| if let Action::Interrupt(config) = action { Some(config) } else { None })
    }

    /// The action that says where the run goes, after any interrupt: the first of the strongest.
    pub fn route(&self) -> Option<&Action> {
        let routes = self
            .actions
            .iter()
            .filter(|action| action.precedence().is_some_and(|it| it != Precedence::Interrupt));
        routes.rev().max_by_key(|action| action.precedence())
    }
}

impl Action {
    pub fn precedence(&self) -> Option<Precedence> {
        match self {
            Self::Interrupt(_) => Some(Precedence::Interrupt),
            Self::Halt { .. } => Some(Precedence::Halt),
            Self::Goto(_) | Self::Retry { .. } => Some(Precedence::Goto),
            Self::Parallel(_) => Some(Precedence::Parallel),
            Self::Assert { .. } | Self::Retract(_) => None,
        }
    }

    /// Its `kind` in the IR.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Goto(_) => "goto",
            Self::Halt { .. } => "halt",
            Self::Retry { .. } => "retry",
            Self::Parallel(_) => "parallel",
            Self::Interrupt(_) => "interrupt",
            Self::Assert { .. } => "assert",
            Self::Retract(_) => "retract",
        }
    }
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.kind())?;
        match self {
            Self::Goto(target) | Self::Retry { target, .. } | Self::Assert { fact: target, .. } => {
                write!(f, " {target}")
            }
            Self::Halt { reason } if !reason.is_empty() => write!(f, " ({reason})"),
            Self::Parallel(parallel) => parallel.targets.iter().try_for_each(|target| write!(f, " {target}")),
            Self::Retract(pattern) => write!(f, " {pattern}"),
            Self::Halt { .. } | Self::Interrupt(_) => Ok(()),
        }
    }
}
