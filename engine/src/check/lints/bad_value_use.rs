use super::Subject;
use super::outline::{Found, Outline, Outlines, writes_a_part};
use crate::diagnostic::{Code, Diagnostic, Name, Severity, Span};
use crate::graph::NodeId;
use crate::rules::Condition;
use crate::rules::expression::{CmpOp, Expr, ExprKind, Expression, Language};
use crate::shape::{Data, Setting};
use crate::template::Placeholder;
use crate::value::{BaseType, Hop, Type, Value};

/// Finds a key that a value cannot have, and a comparison of types that never meet.
pub(super) fn lint(subject @ Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let outlines = std::cell::LazyCell::new(|| Outlines::of(subject));
    for (reader, node) in graph.nodes.iter().enumerate() {
        if writes_a_part(node) {
            out.extend(outlines.refusal(reader));
        }
        node.config.walk(None, &mut |setting, _| {
            let placeholders = setting.template().into_iter().flat_map(|template| template.placeholders());
            let asks_for_more = |it: &&Placeholder| !it.accesses.is_empty() || it.field_spec().is_some();
            let paths = placeholders.filter(asks_for_more).map(|it| placeholder(&outlines, reader, it));
            let argument =
                matches!(setting.data, Data::StateValue(..)).then(|| argument(&outlines, reader, setting));
            out.extend(paths.chain(argument).filter_map(Result::err).map(|problem| *problem));
        });
    }
    for rule in &graph.rules {
        rule.when.walk(&mut |condition| {
            let Condition::Expression(expression) = condition else { return };
            let anchor = rule.when.anchors().and_then(|nodes| graph.node_id(nodes.first()?));
            let reader = Reader { outlines: &outlines, node: anchor.unwrap_or_default(), expression };
            // A condition that asks for a type may never get to what would not suit it.
            let mut is_guarded = false;
            expression.root.walk(&mut |expr| is_guarded |= matches!(expr.kind, ExprKind::IsInstance(..)));
            if !is_guarded && (anchor.is_some() || expression.language == Language::Route) {
                expression.root.walk(&mut |expr| out.extend(reader.fault(expr)));
            }
        });
    }
}

fn placeholder<'a>(outlines: &Outlines<'a>, reader: NodeId, placeholder: &Placeholder) -> Found<'a> {
    let outline = outlines.of_placeholder(reader, placeholder)?;
    match placeholder.field.as_ref().zip(placeholder.field_spec()) {
        Some((field, spec)) if !spec.suits(outline.ty) => {
            let message = format!("this format spec does not suit `{field}`, which holds {}", outline.ty);
            Err(Diagnostic::new(Code::TypeMismatch, placeholder.span, message).into())
        }
        _ => Ok(outline),
    }
}

/// An argument such as `state.result.stdout`.
fn argument<'a>(outlines: &Outlines<'a>, reader: NodeId, setting: &Setting) -> Found<'a> {
    let Data::StateValue(path, field) = &setting.data else { return Ok(Outline::default()) };
    let mut end = field.span.end as usize;
    path.hops.iter().try_fold(outlines.of_field(reader, field), |outline, hop| {
        end += hop.to_string().len();
        match hop {
            Hop::Key(key) => {
                outlines.of_part(outline, &Name::new(key.clone(), Span::new(end - key.len(), end)))
            }
            Hop::Index(_) => Ok(Outline::default()),
        }
    })
}

struct Reader<'a> {
    outlines: &'a Outlines<'a>,
    node: NodeId,
    expression: &'a Expression,
}

impl<'a> Reader<'a> {
    fn fault(&self, expr: &Expr) -> Option<Diagnostic> {
        match &expr.kind {
            ExprKind::Compare(first, rest) => {
                let lefts = [&**first].into_iter().chain(rest.iter().map(|(_, part)| part));
                lefts.zip(rest).find_map(|(left, (operator, right))| self.comparison(left, *operator, right))
            }
            ExprKind::Method(name, parts) | ExprKind::Call(name @ "len", parts) => {
                let subject = parts.first().filter(|subject| self.is_number(subject))?;
                let (written, ty) = (self.expression.source(subject), self.ty(subject));
                let message = format!("`{name}` does not work on the {ty} `{written}`");
                Some(Diagnostic::new(Code::TypeMismatch, self.expression.span(expr), message))
            }
            // `label == 'a' or 'b'`
            ExprKind::Or(parts) if parts.iter().any(|part| matches!(part.kind, ExprKind::Compare(..))) => {
                let word = parts.iter().find(|it| matches!(it.kind, ExprKind::Literal(Value::Text(_))))?;
                let message = format!("{} stands alone, and is not compared", self.expression.source(word));
                let problem = Diagnostic::new(Code::BadCondition, self.expression.span(word), message);
                Some(problem.with_severity(Severity::Warning).with_help("write `x in ('a', 'b')`"))
            }
            _ => self.outline(expr).err().map(|problem| *problem),
        }
    }

    fn is_number(&self, expr: &Expr) -> bool {
        self.ty(expr).is_number() || self.ty(expr).base == BaseType::Bool
    }

    fn comparison(&self, left: &Expr, operator: CmpOp, right: &Expr) -> Option<Diagnostic> {
        let is_no_number = |expr| !self.is_number(expr) && self.ty(expr).base != BaseType::Any;
        let pairs = [(left, right), (right, left)];
        let (text, number) = pairs.into_iter().find(|(a, b)| is_no_number(a) && self.is_number(b))?;
        // In a route, text that spells a number is one.
        let is_word =
            matches!(&text.kind, ExprKind::Literal(it) if Value::parse_number(&it.to_text()).is_none());
        let is_text = self.ty(text).is_text();
        let outcome = match operator {
            _ if self.expression.language == Language::Route && is_text && !is_word => return None,
            CmpOp::Eq | CmpOp::NotEq => "never equals",
            CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE => "cannot be compared with",
            _ => return None,
        };
        let (written, other, ty) =
            (self.expression.source(text), self.expression.source(number), self.ty(number));
        let help = match text.is_constant() {
            true => "compare it with a value of that type".to_owned(),
            false if !is_text => format!("write `len({written})` for its size"),
            false if ty == Type::BOOL => format!("compare it with text, as in `{written} == 'yes'`"),
            false => format!("write `float({written})`"),
        };
        let span = self.expression.span(left).cover(self.expression.span(right));
        let message = format!("`{written}` is a {}, which {outcome} the {ty} `{other}`", self.ty(text));
        Some(Diagnostic::new(Code::TypeMismatch, span, message).with_help(help))
    }

    fn ty(&self, expr: &Expr) -> Type {
        self.outline(expr).unwrap_or_default().ty
    }

    /// An error is for this very part: what is wrong further in counts as unknown.
    fn outline(&self, expr: &Expr) -> Found<'a> {
        let part =
            |whole: &Expr, key: &Name| self.outlines.of_part(self.outline(whole).unwrap_or_default(), key);
        let last = |len: usize, after: usize| {
            let end = expr.range.end - after;
            self.expression.text.locate(end.saturating_sub(len)..end)
        };
        Ok(match &expr.kind {
            ExprKind::Literal(value) => Type::of(value).into(),
            ExprKind::Field { name, .. } => self.outlines.of_field(self.node, name),
            ExprKind::Step(id) => self.outlines.of_part(self.outlines.of_field(self.node, "steps"), id)?,
            ExprKind::Attribute(whole, key) => part(whole, &Name::new(key.clone(), last(key.len(), 0)))?,
            ExprKind::Index(whole, index) if let ExprKind::Literal(Value::Text(key)) = &index.kind => {
                part(whole, &Name::new(key.clone(), last(key.len(), "']".len())))?
            }
            ExprKind::Method("lower" | "upper" | "strip" | "lstrip" | "rstrip", _)
            | ExprKind::Call("str", _) => Type::TEXT.into(),
            ExprKind::Visits(_) | ExprKind::Call("len" | "int", _) => Type::INT.into(),
            ExprKind::Call("float", _) => Type::FLOAT.into(),
            ExprKind::Negate(inner) if self.ty(inner).is_number() => self.ty(inner).into(),
            _ => Outline::default(),
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn a_reply_is_text_and_a_result_has_its_keys() {
        check(
            "
name: w
state: {score: 0, limit: 3}
steps:
  - {id: rate, type: llm_call, prompt: p, output: score}
  - {id: get, type: tool, tool_name: http_request, tool_args: {url: u}, output: page}
  - id: pick
    type: router
    depends_on: [rate, get]
    conditions:
      - {expression: state.score > state.limit, target: say}
#                    ^^^^^^^^^^^^^^^^^^^^^^^^^ type-mismatch: `state.score` is a str, which cannot be compared with the int `state.limit`
      - {expression: steps.get.output.status == 200, target: say}
#                                     ^^^^^^ unknown-field: this result has no `status`
      - {expression: float(state.score) > 1, target: say}
    default: say
  - id: say
    type: llm_call
    depends_on: [pick]
    prompt: '{state.score.value} {state.page.bdoy} {state.steps.rate.output[0]}'
#                         ^^^^^ type-mismatch: a str has no `value`
#                                            ^^^^ unknown-field: this result has no `bdoy` (fix: body)
",
        );
    }

    #[test]
    fn in_a_route_numeric_text_is_a_number() {
        check(
            "
state: {score: str, tries: int}
nodes: {a: {kind: echo}}
routes:
  a:
    - {if: score > 0.5, to: done}
    - {if: tries == 'few', to: done}
#          ^^^^^^^^^^^^^^ type-mismatch: `'few'` is a str, which never equals the int `tries`
    - {if: len(tries) > 1 or 'x', to: done}
#          ^^^^^^^^^^ type-mismatch: `len` does not work on the int `tries`
#                            ^^^ bad-condition: 'x' stands alone, and is not compared
",
        );
    }

    #[test]
    fn a_first_value_shows_the_parts_of_its_field() {
        check(
            "
name: w
state: {user: {home: {city: Oslo}}, result: ''}
steps:
  - id: ask
    type: llm_call
    prompt: '{state.user.home.ctiy} {state.user.nickname}'
#                             ^^^^ unknown-field: the first value has no `ctiy` here (fix: city)
    output: result.text
#           ^^^^^^ type-mismatch: `result` starts as a str, which has no parts to write to
",
        );
    }

    #[test]
    fn a_test_of_the_type_guards_a_comparison() {
        check(
            "
state: {size: list}
nodes: {a: {kind: echo}}
routes: {a: [{if: 'isinstance(size, list) or size > 3', to: done}]}
",
        );
    }

    #[test]
    fn a_subworkflow_gives_its_fields_or_those_that_it_lists() {
        check(
            "
name: w
steps:
  - {id: a, type: subworkflow, workflow_path: c.yaml, output: all}
  - {id: b, type: subworkflow, workflow_path: c.yaml, output: some, return_keys: [draft, finl]}
#                                                                                        ^^^^ unknown-field: nothing gives the field `finl` (fix: final)
  - {id: c, type: llm_call, depends_on: [a, b], prompt: '{state.all.drfat} {state.all.extra} {state.some.steps}'}
#                                                                   ^^^^^ unknown-field: the result of `a` has no `drfat` (fix: draft)
#                                                                                                        ^^^^^ unknown-field: the result of `b` has no `steps`
--- c.yaml
name: c
steps: [{id: a, type: llm_call, prompt: p, output: draft}, {id: b, type: llm_call, prompt: p, output: final}]
",
        );
    }
}
