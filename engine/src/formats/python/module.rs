//! The little of a Python file that bears on a state class.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use ruff_python_ast::{self as py, Expr, Stmt};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Name, Span};
use crate::limits;
use crate::value::{Map, Str, Value};

pub(super) struct Module {
    pub(super) path: PathBuf,
    pub(super) bindings: FxHashMap<Str, Binding>,
    /// The modules of its `from ... import *` lines.
    pub(super) stars: Vec<Import>,
}

pub(super) enum Binding {
    Class(Rc<Class>),
    Value(Rc<Term>),
    Import(Import),
}

pub(super) struct Import {
    /// The number of leading dots.
    pub(super) level: usize,
    pub(super) path: Vec<Str>,
}

pub(super) struct Class {
    pub(super) name: Name,
    pub(super) bases: Vec<Term>,
    pub(super) attributes: Vec<Attribute>,
    /// What it assigns without an annotation, such as an enum's members, and the keywords among its bases.
    pub(super) constants: Vec<(Str, Term)>,
}

pub(super) struct Attribute {
    pub(super) name: Name,
    pub(super) annotation: Term,
    pub(super) default: Option<Term>,
}

pub(super) enum Term {
    /// `a.b.c`
    Name(Vec<Str>),
    Literal(Value),
    Ellipsis,
    Subscript(Box<Term>, Vec<Term>),
    Call {
        function: Box<Term>,
        positional: Vec<Term>,
        keywords: Vec<(Str, Term)>,
    },
    /// `a | b`
    Union(Vec<Term>),
    Lambda(Box<Term>),
    Other,
}

impl Module {
    /// `None` for a file with a syntax error, in which a class may only seem to lack a field.
    pub(super) fn parse(path: PathBuf, text: &str) -> Option<Self> {
        let mut module = Self { path, bindings: FxHashMap::default(), stars: Vec::new() };
        module.bind_all(&ruff_python_parser::parse_module(text).ok()?.syntax().body);
        Some(module)
    }

    fn bind_all(&mut self, statements: &[Stmt]) {
        for statement in statements {
            match statement {
                Stmt::ClassDef(class) => self.bind(&class.name, Binding::Class(Class::new(class).into())),
                Stmt::FunctionDef(function) => self.bind(&function.name, Binding::Value(Term::Other.into())),
                Stmt::Assign(assign) => {
                    assign.targets.iter().for_each(|target| self.assign(target, &assign.value))
                }
                Stmt::AnnAssign(py::StmtAnnAssign { target, value: Some(value), .. }) => {
                    self.assign(target, value)
                }
                Stmt::TypeAlias(alias) => self.assign(&alias.name, &alias.value),
                Stmt::Import(import) => {
                    for alias in &import.names {
                        let mut path = dotted(&alias.name);
                        path.truncate(if alias.asname.is_some() { path.len() } else { 1 });
                        let name = alias
                            .asname
                            .as_ref()
                            .map_or_else(|| path[0].clone(), |name| name.as_str().into());
                        self.bind(&name, Binding::Import(Import { level: 0, path }));
                    }
                }
                Stmt::ImportFrom(from) => {
                    for alias in &from.names {
                        let mut import = Import {
                            level: from.level as usize,
                            path: from.module.iter().flat_map(|it| dotted(it)).collect(),
                        };
                        if alias.name.as_str() == "*" {
                            self.stars.push(import);
                        } else {
                            import.path.push(alias.name.as_str().into());
                            self.bind(alias.asname.as_ref().unwrap_or(&alias.name), Binding::Import(import));
                        }
                    }
                }
                Stmt::If(py::StmtIf { body, .. }) | Stmt::Try(py::StmtTry { body, .. }) => {
                    self.bind_all(body)
                }
                _ => {}
            }
        }
    }

    fn assign(&mut self, target: &Expr, value: &Expr) {
        if let Expr::Name(name) = target {
            self.bind(&name.id, Binding::Value(Term::new(value, 0).into()));
        }
    }

    fn bind(&mut self, name: &str, binding: Binding) {
        self.bindings.insert(name.into(), binding);
    }
}

impl Class {
    fn new(class: &py::StmtClassDef) -> Self {
        let name = |text: &str, range: ruff_text_size::TextRange| {
            let range = Range::<usize>::from(range);
            Name::new(text, Span::new(range.start, range.end))
        };
        let attributes = class.body.iter().filter_map(Stmt::as_ann_assign_stmt).filter_map(|line| {
            let (target, default) =
                (line.target.as_name_expr()?, line.value.as_ref().map(|value| Term::new(value, 0)));
            Some(Attribute {
                name: name(&target.id, target.range),
                annotation: Term::new(&line.annotation, 0),
                default,
            })
        });
        let assigned = class.body.iter().filter_map(Stmt::as_assign_stmt).filter_map(|line| {
            Some((line.targets.first()?.as_name_expr()?.id.as_str().into(), Term::new(&line.value, 0)))
        });
        Self {
            name: name(&class.name, class.name.range),
            bases: class.bases().iter().map(|base| Term::new(base, 0)).collect(),
            attributes: attributes.collect(),
            constants: keywords(class.keywords(), 0).into_iter().chain(assigned).collect(),
        }
    }

    /// Whether Pydantic keeps the fields that it does not declare.
    pub(super) fn allows_extra(&self) -> bool {
        let is_allow = |value: &Value| value.as_str() == Some("allow");
        self.constants.iter().any(|(name, term)| {
            match (name.as_str(), term.argument(usize::MAX, "extra").unwrap_or(term)) {
                ("model_config" | "extra", Term::Literal(value)) => {
                    is_allow(value.get("extra").unwrap_or(value))
                }
                _ => false,
            }
        })
    }
}

impl Term {
    /// An annotation that was written in quotes.
    pub(super) fn parse(text: &str) -> Self {
        ruff_python_parser::parse_expression(text.trim())
            .map_or(Self::Other, |parsed| Self::new(parsed.expr(), 0))
    }

    fn new(expr: &Expr, depth: usize) -> Self {
        let inner = |expr: &Expr| Self::new(expr, depth + 1);
        match expr {
            _ if depth > limits::NESTING => Self::Other,
            Expr::Name(name) => Self::Name(vec![name.id.as_str().into()]),
            Expr::Attribute(access) => match inner(&access.value) {
                Self::Name(path) => Self::Name([path, vec![access.attr.as_str().into()]].concat()),
                _ => Self::Other,
            },
            Expr::Subscript(access) => {
                let arguments =
                    access.slice.as_tuple_expr().map_or(std::slice::from_ref(&*access.slice), |it| &it.elts);
                Self::Subscript(inner(&access.value).into(), arguments.iter().map(inner).collect())
            }
            Expr::Call(call) => {
                let keywords = keywords(&call.arguments.keywords, depth + 1);
                let positional = call.arguments.args.iter().map(inner).collect();
                Self::Call { function: inner(&call.func).into(), positional, keywords }
            }
            Expr::BinOp(union) if union.op == py::Operator::BitOr => {
                Self::Union(vec![inner(&union.left), inner(&union.right)])
            }
            Expr::Lambda(lambda) => Self::Lambda(inner(&lambda.body).into()),
            Expr::EllipsisLiteral(_) => Self::Ellipsis,
            other => literal(other, depth).map_or(Self::Other, Self::Literal),
        }
    }

    /// What is called or subscripted, or else the term itself.
    pub(super) fn subject(&self) -> &Self {
        match self {
            Self::Subscript(subject, _) | Self::Call { function: subject, .. } => subject,
            other => other,
        }
    }

    /// The argument of a call that has this keyword or this position.
    pub(super) fn argument(&self, position: usize, keyword: &str) -> Option<&Self> {
        let Self::Call { positional, keywords, .. } = self else { return None };
        keywords.iter().find(|(name, _)| name == keyword).map(|(_, term)| term).or(positional.get(position))
    }
}

fn keywords(keywords: &[py::Keyword], depth: usize) -> Vec<(Str, Term)> {
    keywords.iter().filter_map(|it| Some((it.arg.as_deref()?.into(), Term::new(&it.value, depth)))).collect()
}

fn literal(expr: &Expr, depth: usize) -> Option<Value> {
    let inner = |expr: &Expr| (depth < limits::NESTING).then(|| literal(expr, depth + 1))?;
    Some(match expr {
        Expr::NoneLiteral(_) => Value::Null,
        Expr::BooleanLiteral(flag) => flag.value.into(),
        Expr::StringLiteral(text) => text.value.to_str().into(),
        Expr::BytesLiteral(bytes) => String::from_utf8(bytes.value.bytes().collect()).ok()?.into(),
        Expr::NumberLiteral(number) => match &number.value {
            py::Number::Int(number) => number.as_i64()?.into(),
            py::Number::Float(number) if number.is_finite() => (*number).into(),
            _ => return None,
        },
        Expr::UnaryOp(unary) if unary.op == py::UnaryOp::USub => match inner(&unary.operand)? {
            Value::Int(number) => (-number).into(),
            other => (-other.as_float()?).into(),
        },
        Expr::List(py::ExprList { elts, .. }) | Expr::Tuple(py::ExprTuple { elts, .. }) => {
            elts.iter().map(inner).collect::<Option<Vec<_>>>()?.into()
        }
        Expr::Dict(dict) => {
            let entries = dict
                .items
                .iter()
                .map(|item| Some((inner(item.key.as_ref()?)?.to_text(), inner(&item.value)?)));
            entries.collect::<Option<Map>>()?.into()
        }
        _ => return None,
    })
}

fn dotted(name: &str) -> Vec<Str> {
    name.split('.').map(Str::from).collect()
}
