//! Python's syntax tree to ours, refusing what the language does not have.

use std::f64::consts;
use std::ops::Range;

use ruff_python_ast::{self as py, Operator};
use ruff_python_parser::{Mode, ParseOptions};
use ruff_text_size::Ranged;

use super::{Expr, ExprKind, Expression, FUNCTIONS, Language, MATH_FUNCTIONS, METHODS};
use crate::diagnostic::{Code, Diagnostic, Name};
use crate::limits;
use crate::syntax::Text;
use crate::value::{Map, STEPS, Type, Value};

type Parsed<T> = Result<T, Box<Diagnostic>>;

impl Expression {
    pub fn parse(text: &Text, language: Language) -> Parsed<Self> {
        let parser = Parser { text, language };
        if text.len() > limits::EXPRESSION_BYTES {
            return parser
                .fail(0..text.len(), format!("an expression is at most {} bytes", limits::EXPRESSION_BYTES));
        }
        let options = ParseOptions::from(Mode::ParenthesizedExpression);
        let parsed = ruff_python_parser::parse(text, options).map_err(|error| parser.syntax_error(&error))?;
        let py::Mod::Expression(tree) = parsed.syntax() else { unreachable!("an expression was asked for") };
        Ok(Self { text: text.clone(), language, root: parser.expr(&tree.body, 0)?.into() })
    }
}

struct Parser<'a> {
    text: &'a Text,
    language: Language,
}

impl Parser<'_> {
    fn syntax_error(&self, error: &ruff_python_parser::ParseError) -> Box<Diagnostic> {
        let range = Range::<usize>::from(error.location);
        let range = if range.is_empty() { 0..self.text.len() } else { range };
        let (written, problem) =
            (&self.text[range.clone()], |message: String| self.problem(range.clone(), message));
        Box::new(match written {
            "=" => problem("`=` assigns, and a condition compares".into()).suggest("=="),
            "&" | "|" | "!" => problem("logic is written `and`, `or` and `not`".into()),
            _ => problem(format!("this is not an expression: {}", error.error)),
        })
    }

    fn expr(&self, expr: &py::Expr, depth: usize) -> Parsed<Expr> {
        if depth > 2 * limits::NESTING {
            return self.fail(range(expr), "this is nested too deeply");
        }
        let kind = match self.language {
            Language::Arithmetic => self.arithmetic(expr, depth + 1),
            _ => self.condition(expr, depth + 1),
        };
        Ok(Expr { range: range(expr), kind: kind? })
    }

    fn each(&self, exprs: &[py::Expr], depth: usize) -> Parsed<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr, depth)).collect()
    }

    /// What all the languages have.
    fn arithmetic(&self, expr: &py::Expr, depth: usize) -> Parsed<ExprKind> {
        let inner = |expr: &py::Expr| self.expr(expr, depth).map(Box::new);
        Ok(match expr {
            py::Expr::NumberLiteral(literal) => ExprKind::Literal(match &literal.value {
                py::Number::Int(number) if let Some(number) = number.as_i64() => number.into(),
                py::Number::Float(number) if number.is_finite() => (*number).into(),
                _ => return self.fail(range(expr), "this number does not fit in 64 bits"),
            }),
            py::Expr::Name(name) => ExprKind::Literal(Value::Float(match name.id.as_str() {
                "pi" => consts::PI,
                "e" => consts::E,
                "tau" => consts::TAU,
                other => return self.fail(range(expr), format!("unknown name `{other}`")),
            })),
            py::Expr::UnaryOp(unary) if unary.op == py::UnaryOp::UAdd => inner(&unary.operand)?.kind,
            py::Expr::UnaryOp(unary) if unary.op == py::UnaryOp::USub => {
                ExprKind::Negate(inner(&unary.operand)?)
            }
            py::Expr::BinOp(binary) if self.allows(binary.op) => {
                ExprKind::Binary(inner(&binary.left)?, binary.op, inner(&binary.right)?)
            }
            py::Expr::BinOp(binary) => {
                return self.fail(range(expr), format!("the operator `{}` is not available here", binary.op));
            }
            py::Expr::Call(call)
                if call.arguments.keywords.is_empty()
                    && let py::Expr::Name(name) = &*call.func =>
            {
                let known = if self.language == Language::Arithmetic { MATH_FUNCTIONS } else { FUNCTIONS };
                ExprKind::Call(
                    self.one_of(known, "function", range(name))?,
                    self.each(&call.arguments.args, depth)?,
                )
            }
            _ => {
                return self
                    .fail(range(expr), format!("`{}` is not available here", &self.text[range(expr)]));
            }
        })
    }

    fn condition(&self, expr: &py::Expr, depth: usize) -> Parsed<ExprKind> {
        let inner = |expr: &py::Expr| self.expr(expr, depth);
        if let Some(root) = self.root(expr) {
            return Ok(root);
        }
        Ok(match expr {
            py::Expr::StringLiteral(literal) => ExprKind::Literal(literal.value.to_str().into()),
            py::Expr::BooleanLiteral(literal) => ExprKind::Literal(literal.value.into()),
            py::Expr::NoneLiteral(_) => ExprKind::Literal(Value::Null),
            py::Expr::Name(_) => self.bare_name(range(expr))?,
            py::Expr::List(py::ExprList { elts, .. }) | py::Expr::Tuple(py::ExprTuple { elts, .. }) => {
                ExprKind::List(self.each(elts, depth)?)
            }
            py::Expr::Dict(dict) => ExprKind::Literal(self.mapping(dict, depth)?),
            py::Expr::Attribute(access) => {
                ExprKind::Attribute(inner(&access.value)?.into(), access.attr.as_str().into())
            }
            py::Expr::Subscript(access) => match &*access.slice {
                py::Expr::Slice(py::ExprSlice { lower, upper, step: None, .. }) => {
                    let absent = || Ok(Expr { range: range(expr), kind: ExprKind::Literal(Value::Null) });
                    let [lower, upper] =
                        [lower, upper].map(|bound| bound.as_deref().map_or_else(absent, inner));
                    ExprKind::Slice(Box::new([inner(&access.value)?, lower?, upper?]))
                }
                index => ExprKind::Index(inner(&access.value)?.into(), inner(index)?.into()),
            },
            py::Expr::UnaryOp(unary) if unary.op == py::UnaryOp::Not => {
                ExprKind::Not(inner(&unary.operand)?.into())
            }
            py::Expr::BoolOp(logic) if logic.op == py::BoolOp::And => {
                ExprKind::And(self.each(&logic.values, depth)?)
            }
            py::Expr::BoolOp(logic) => ExprKind::Or(self.each(&logic.values, depth)?),
            py::Expr::If(choice) => {
                ExprKind::If(Box::new([inner(&choice.test)?, inner(&choice.body)?, inner(&choice.orelse)?]))
            }
            py::Expr::Compare(chain) => {
                let rest = chain.ops.iter().copied().zip(self.each(&chain.comparators, depth)?).collect();
                ExprKind::Compare(inner(&chain.left)?.into(), rest)
            }
            py::Expr::Call(call) if call.arguments.keywords.is_empty() => {
                match (&*call.func, &*call.arguments.args) {
                    (py::Expr::Attribute(method), arguments) => {
                        let name = self.one_of(METHODS, "method", range(&method.attr))?;
                        ExprKind::Method(
                            name,
                            [vec![inner(&method.value)?], self.each(arguments, depth)?].concat(),
                        )
                    }
                    (py::Expr::Name(name), [subject, types]) if name.id == "isinstance" => {
                        ExprKind::IsInstance(inner(subject)?.into(), self.types(types)?)
                    }
                    _ => self.arithmetic(expr, depth)?,
                }
            }
            _ => self.arithmetic(expr, depth)?,
        })
    }

    /// `{'a': 1}`, with text for keys and plain constants for values.
    fn mapping(&self, dict: &py::ExprDict, depth: usize) -> Parsed<Value> {
        let entry = |item: &py::DictItem| {
            let key = item.key.as_ref().and_then(py::Expr::as_string_literal_expr);
            match (key, self.expr(&item.value, depth)?.kind) {
                (Some(key), ExprKind::Literal(value)) => Ok((key.value.to_str().into(), value)),
                _ => self.fail(range(item), "a dict here maps text to plain constants, as in `{'a': 1}`"),
            }
        };
        dict.items.iter().map(entry).collect::<Parsed<Map>>().map(Value::from)
    }

    /// `state.KEY`, `steps.ID` or `visits.NODE`, with a dot or with brackets.
    fn root(&self, expr: &py::Expr) -> Option<ExprKind> {
        let (subject, name) = self.member(expr)?;
        let is_named =
            |expr: &py::Expr, wanted: &str| expr.as_name_expr().is_some_and(|name| name.id == wanted);
        let is_state_steps =
            || self.member(subject).is_some_and(|(root, key)| is_named(root, "state") && key.text == STEPS);
        match self.language {
            _ if is_named(subject, "state") => Some(ExprKind::Field { name, is_bare: false }),
            Language::Router if is_named(subject, STEPS) || is_state_steps() => Some(ExprKind::Step(name)),
            Language::Route if is_named(subject, "visits") => Some(ExprKind::Visits(name)),
            _ => None,
        }
    }

    fn member<'e>(&self, expr: &'e py::Expr) -> Option<(&'e py::Expr, Name)> {
        match expr {
            py::Expr::Attribute(access) => Some((&access.value, self.text.name_at(range(&access.attr)))),
            py::Expr::Subscript(access) => {
                let key = access.slice.as_string_literal_expr()?;
                let quoted = range(key);
                Some((
                    &access.value,
                    Name::new(key.value.to_str(), self.text.locate(quoted.start + 1..quoted.end - 1)),
                ))
            }
            _ => None,
        }
    }

    fn bare_name(&self, range: Range<usize>) -> Parsed<ExprKind> {
        let name = self.text.name_at(range.clone());
        let python = match name.as_str() {
            "true" => "True",
            "false" => "False",
            "null" | "none" => "None",
            "state" => return self.fail(range, "name a field, as in `state.score`"),
            _ => return Ok(ExprKind::Field { name, is_bare: true }),
        };
        Err(self.problem(range, format!("`{name}` is not a Python constant")).suggest(python).into())
    }

    fn types(&self, expr: &py::Expr) -> Parsed<Vec<Type>> {
        let names = expr.as_tuple_expr().map_or(std::slice::from_ref(expr), |tuple| &tuple.elts);
        let named = |name| {
            Type::named(&self.text[range(name)]).map_or_else(|| self.fail(range(name), "expected a type"), Ok)
        };
        names.iter().map(named).collect()
    }

    fn allows(&self, operator: Operator) -> bool {
        use Operator::*;
        matches!(operator, Add | Sub)
            || (self.language == Language::Arithmetic
                && matches!(operator, Mult | Div | FloorDiv | Mod | Pow))
    }

    fn one_of(&self, known: &[&'static str], noun: &str, range: Range<usize>) -> Parsed<&'static str> {
        let written = &self.text[range.clone()];
        known.iter().copied().find(|name| *name == written).ok_or_else(|| {
            self.problem(range, format!("unknown {noun} `{written}`"))
                .suggest_among(written, known.iter().copied())
                .into()
        })
    }

    fn problem(&self, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::BadCondition, self.text.locate(range), message)
    }

    fn fail<T>(&self, range: Range<usize>, message: impl Into<String>) -> Parsed<T> {
        Err(self.problem(range, message).into())
    }
}

fn range(node: &impl Ranged) -> Range<usize> {
    node.range().into()
}
