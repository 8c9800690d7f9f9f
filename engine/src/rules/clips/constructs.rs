//! A `.clp` file to a [`Ruleset`]: `deftemplate`, `deffacts`, and `defrule` with `assert`.

use super::parse::{Parser, head, without_comment};
use super::read::{Form, FormKind, read};
use crate::diagnostic::{Code, Diagnostic, Name, Span, closest};
use crate::rules::{Assertion, FactTemplate, Inference, Ruleset};
use crate::syntax::Text;
use crate::value::{Str, Value};

const CONSTRUCTS: [&str; 3] = ["defrule", "deftemplate", "deffacts"];

/// The constructs that could be read, and the first fault in each of the others.
pub fn parse_pack(pack: &Str, source: &str) -> (Ruleset, Vec<Diagnostic>) {
    let content = source.trim_start_matches('\u{feff}');
    let text = Text::verbatim(content, Span::new(source.len() - content.len(), source.len()));
    let (forms, unbalanced) = read(&text);
    let (mut ruleset, mut problems) = (Ruleset::default(), Vec::new());
    if let Some((range, message)) = unbalanced {
        return (ruleset, vec![Diagnostic::new(Code::BadCondition, text.locate(range), message)]);
    }
    for form in &forms {
        let mut parser = Parser::new(&text);
        parser.construct(pack, form, &mut ruleset);
        problems.extend(parser.problem);
    }
    (ruleset, problems)
}

impl Parser<'_> {
    fn construct(&mut self, pack: &Str, form: &Form, into: &mut Ruleset) -> Option<()> {
        let (keyword, rest) = self.named(form, "a construct, such as `(defrule NAME ...)`")?;
        if !CONSTRUCTS.contains(&keyword.as_str()) {
            return self.refuse(
                &keyword,
                "a pack holds `defrule`, `deftemplate` and `deffacts`",
                &CONSTRUCTS,
            );
        }
        let Some((name, body)) = rest.split_first().and_then(|(name, body)| Some((self.name(name)?, body)))
        else {
            return self.fail(form, format!("`{keyword}` needs a name"));
        };
        let body = without_comment(body);
        match keyword.as_str() {
            "defrule" => into.rules.push(self.rule(pack, name, form, body)?),
            "deftemplate" => {
                let slots = body.iter().map(|slot| self.slot_declaration(slot)).collect::<Option<_>>()?;
                into.templates.push(FactTemplate { name, slots });
            }
            _ => {
                for form in body {
                    let fact = self.assertion(form)?.evaluate(&Vec::new());
                    into.facts.push(fact.map_or_else(|why| self.fail(form, why), Some)?);
                }
            }
        }
        Some(())
    }

    fn rule(&mut self, pack: &Str, name: Name, form: &Form, body: &[Form]) -> Option<Inference> {
        let Some(arrow) = body.iter().position(|part| part.symbol() == Some("=>")) else {
            return self.fail(form, format!("the rule `{name}` has no `=>`"));
        };
        let (when, salience) = self.left_hand_side(&body[..arrow]);
        let mut asserts = Vec::new();
        for action in &body[arrow + 1..] {
            let (verb, facts) = self.named(action, "an action, such as `(assert (FACT ...))`")?;
            if verb.text != "assert" {
                return self.refuse(&verb, "a pack's rules can only `assert`", &["assert"]);
            }
            for fact in facts {
                asserts.push(self.assertion(fact)?);
            }
        }
        Some(Inference { pack: pack.clone(), name, salience, when, asserts })
    }

    fn assertion(&mut self, form: &Form) -> Option<Assertion> {
        let (fact, slots) = self.named(form, "a fact, such as `(seen (node \"a\"))`")?;
        let slots = slots.iter().map(|slot| match self.named(slot, "a slot, as in `(SLOT VALUE)`")? {
            (name, [value]) => Some((name, self.term(value)?)),
            (name, _) => self.fail(slot, format!("the slot `{name}` takes exactly one value")),
        });
        Some(Assertion { fact, slots: slots.collect::<Option<_>>()? })
    }

    /// `(slot NAME ATTRIBUTE...)` to its name and default. As in CLIPS, types only choose that default.
    fn slot_declaration(&mut self, form: &Form) -> Option<(Str, Value)> {
        let (keyword, rest) = self.named(form, "`(slot NAME)`")?;
        if keyword.text != "slot" {
            return self.refuse(&keyword, "a template holds `(slot NAME)`", &["slot"]);
        }
        let Some(name) = rest.first().and_then(Form::symbol) else {
            return self.fail(form, "`slot` needs a name");
        };
        let (mut given, mut allowed, mut zero) = (None, None, None);
        for attribute in &rest[1..] {
            let (word, values) = self.named(attribute, "an attribute, such as `(default 0)`")?;
            match (word.as_str(), values) {
                ("default", [Form { kind: FormKind::Variable(_), .. }]) => {}
                ("default", [value]) => given = Some(self.constant(value)?),
                ("default", _) => return self.fail(attribute, "`default` takes exactly one value"),
                ("allowed-values" | "allowed-symbols" | "allowed-strings", [first, ..]) => {
                    allowed = Some(self.constant(first)?);
                }
                ("type", [first, ..]) => {
                    zero = match first.symbol() {
                        Some("STRING") => Some("".into()),
                        Some("INTEGER" | "NUMBER") => Some(0_i64.into()),
                        Some("FLOAT") => Some(0.0.into()),
                        _ => None,
                    };
                }
                _ => return self.refuse(&word, "a slot takes `default`, `type` and `allowed-values`", &[]),
            }
        }
        Some((name.into(), given.or(allowed).or(zero).into()))
    }

    fn constant(&mut self, form: &Form) -> Option<Value> {
        let atom = self.term(form)?.evaluate(&Vec::new());
        atom.map_or_else(|why| self.fail(form, why), |atom| Some(atom.into()))
    }

    /// The word that a list starts with, and the rest of it.
    fn named<'f>(&mut self, form: &'f Form, expected: &str) -> Option<(Name, &'f [Form])> {
        match head(form).and(form.split()) {
            Some((first, rest)) => Some((self.name(first)?, rest)),
            None => self.fail(form, format!("expected {expected}")),
        }
    }

    fn name(&self, form: &Form) -> Option<Name> {
        Some(Name::new(form.symbol()?, self.span(form)))
    }

    fn refuse<T>(&mut self, word: &Name, help: &str, supported: &[&str]) -> Option<T> {
        let problem = Diagnostic::new(Code::BadCondition, word.span, format!("`{word}` is not supported"));
        self.problem.get_or_insert(match closest(word, supported.iter().copied()) {
            Some(near) => problem.suggest(near),
            None => problem.with_help(help),
        });
        None
    }
}
