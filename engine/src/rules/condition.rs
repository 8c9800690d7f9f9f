use super::clips::{Atom, Term};
use super::expression::Expression;
use crate::diagnostic::{Name, Span};
use crate::value::Str;

/// The fact that names the node which just ran.
pub const NODE_FACT: &str = "node-id";
/// The fact whose slots are the state's fields.
pub const STATE_FACT: &str = "state";

#[derive(Clone, Debug)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>, Span),
    Exists(Box<Condition>),
    Pattern(Pattern),
    Test(Term),
    Expression(Expression),
}

/// `(fact (slot constraint) ...)`
#[derive(Clone, Debug)]
pub struct Pattern {
    pub span: Span,
    pub fact: Name,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub name: Name,
    pub constraint: Constraint,
}

#[derive(Clone, Debug)]
pub enum Constraint {
    /// `?`
    Anything,
    Is(Atom, Span),
    /// `?name`: binds it, or compares with it if it is bound.
    Variable(Name),
    /// `~a`
    Not(Box<Constraint>),
    /// `a&b`
    All(Vec<Constraint>),
    /// `a|b`
    Any(Vec<Constraint>),
    /// `:(call)`
    Holds(Term),
    /// `=(call)`
    Equals(Term),
}

/// A name that a condition uses.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    Node(Name),
    /// A fact: a field under the name that it is mirrored as, or one that a rule or tool asserts.
    Fact(Name),
    Field(Name),
}

impl Condition {
    pub fn at_node(node: &Name) -> Self {
        Self::Pattern(Pattern::simple(
            Name::new(NODE_FACT, node.span),
            "id",
            Atom::Symbol(node.text.clone()),
            node.span,
        ))
    }

    /// The conditions that must all hold, in the order they are tested.
    pub fn conjuncts(&self) -> &[Self] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// Calls `visit` on this condition and on every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Self::Not(inner, _) | Self::Exists(inner) => inner.walk(visit),
            Self::Pattern(_) | Self::Test(_) | Self::Expression(_) => {}
        }
    }

    pub fn visit_patterns_mut(&mut self, visit: &mut impl FnMut(&mut Pattern)) {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter_mut().for_each(|part| part.visit_patterns_mut(visit))
            }
            Self::Not(inner, _) | Self::Exists(inner) => inner.visit_patterns_mut(visit),
            Self::Pattern(pattern) => visit(pattern),
            Self::Test(_) | Self::Expression(_) => {}
        }
    }

    pub fn references(&self, visit: &mut impl FnMut(Reference)) {
        self.walk(&mut |condition| match condition {
            Self::Pattern(pattern) => pattern.references(visit),
            Self::Expression(expression) => expression.references(visit),
            _ => {}
        });
    }

    /// The only nodes after which this can hold, or `None` if it does not say.
    pub fn anchors(&self) -> Option<Vec<Name>> {
        match self {
            Self::All(parts) => parts.iter().find_map(Self::anchors),
            Self::Any(parts) => Some(parts.iter().map(Self::anchors).collect::<Option<Vec<_>>>()?.concat()),
            Self::Exists(inner) => inner.anchors(),
            Self::Pattern(pattern) if pattern.fact.text == NODE_FACT => {
                pattern.slots.first()?.constraint.choices()
            }
            _ => None,
        }
    }

    /// Whether this looks at nothing but which node ran.
    pub fn tests_only_the_node(&self) -> bool {
        let mut only = true;
        self.walk(&mut |condition| match condition {
            Self::Pattern(pattern) => {
                only &= pattern.fact.text == NODE_FACT
                    && pattern.slots.iter().all(|slot| slot.constraint.is_constant());
            }
            Self::Test(_) | Self::Expression(_) => only = false,
            _ => {}
        });
        only
    }
}

impl Pattern {
    /// `(fact (slot atom))`, for an atom that was written at `at`.
    pub fn simple(fact: Name, slot: &'static str, atom: Atom, at: Span) -> Self {
        let slots = vec![Slot { name: Name::new(slot, fact.span), constraint: Constraint::Is(atom, at) }];
        Self { span: fact.span.cover(at), fact, slots }
    }

    pub fn references(&self, visit: &mut impl FnMut(Reference)) {
        match self.fact.as_str() {
            NODE_FACT => self.slots.iter().for_each(|slot| {
                slot.constraint.walk(&mut |constraint| {
                    if let Constraint::Is(atom, span) = constraint {
                        visit(Reference::Node(Name::new(atom.text(), *span)));
                    }
                });
            }),
            STATE_FACT => self.slots.iter().for_each(|slot| visit(Reference::Field(slot.name.clone()))),
            _ => visit(Reference::Fact(self.fact.clone())),
        }
    }
}

impl Constraint {
    /// Calls `visit` on this constraint and on every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Not(inner) => inner.walk(visit),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.walk(visit)),
            _ => {}
        }
    }

    /// Calls `visit` on each string that this compares with, and its place.
    pub fn visit_strings_mut(&mut self, visit: &mut impl FnMut(&mut Str, Span)) {
        match self {
            Self::Is(Atom::Text(text), span) => visit(text, *span),
            Self::Not(inner) => inner.visit_strings_mut(visit),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter_mut().for_each(|part| part.visit_strings_mut(visit))
            }
            _ => {}
        }
    }

    fn is_constant(&self) -> bool {
        let mut constant = true;
        self.walk(&mut |part| {
            constant &= !matches!(part, Self::Variable(_) | Self::Holds(_) | Self::Equals(_))
        });
        constant
    }

    /// The only values that can satisfy this, or `None` if it does not say.
    fn choices(&self) -> Option<Vec<Name>> {
        match self {
            Self::Is(atom, span) => Some(vec![Name::new(atom.text(), *span)]),
            Self::All(parts) => parts.iter().find_map(Self::choices),
            Self::Any(parts) => Some(parts.iter().map(Self::choices).collect::<Option<Vec<_>>>()?.concat()),
            _ => None,
        }
    }
}
