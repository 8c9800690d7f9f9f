//! Puts a run's question to the person at the terminal.

use std::fmt::Write;
use std::io;

use anyhow::{Context, Result};
use jiff::Timestamp;
use starpath_engine::machine::{Form, Pending, Question};
use starpath_engine::runtime::Reply;
use starpath_engine::value::{Map, Value};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::output::{self, inert, style};

/// Reads whole lines in the terminal's own mode, so that a prompt can be left at any moment.
#[derive(Default)]
pub(crate) struct Terminal {
    /// A read cannot be taken back, so that of a prompt which was left serves the next.
    reading: Option<JoinHandle<io::Result<Option<String>>>>,
}

pub(crate) fn heading(Pending { node, question, .. }: &Pending, deadline: Option<Timestamp>) -> String {
    let until = deadline.map(|deadline| format!(" until {deadline:.0}")).unwrap_or_default();
    let mut out =
        format!("{} {}\n", style::notable("⏸"), style::faint(inert(&format!("{node} waits{until}"))));
    _ = writeln!(out, "{}", style::strong(inert(question.prompt.trim_end())));
    question.payload.iter().for_each(|payload| _ = writeln!(out, "{}", inert(&payload.to_json())));
    question
        .choices
        .iter()
        .zip(1..)
        .for_each(|(choice, number)| _ = writeln!(out, "  {number}. {}", inert(choice)));
    out
}

/// How to give an answer to `respond`.
pub(crate) fn flags(question: &Question) -> String {
    let fields: String =
        question.properties().map(|(name, _)| format!(" --arg {}=VALUE", inert(name))).collect();
    match question.form {
        Form::YesOrNo => " --approve | --reject".to_owned(),
        _ if fields.is_empty() => " --arg answer=VALUE".to_owned(),
        _ => fields,
    }
}

impl Terminal {
    /// `None` if the input ends.
    pub(crate) async fn ask(&mut self, question: &Question) -> Result<Option<Reply>> {
        if question.properties().next().is_some() {
            return self.form(question).await;
        }
        let label = if question.form == Form::YesOrNo { "yes or no" } else { "answer" };
        let numbered = |text: &str| question.choices.get(text.trim().parse::<usize>().ok()?.checked_sub(1)?);
        Ok(self.field(label, &question.schema).await?.map(|text| match numbered(&text) {
            Some(choice) if !question.choices.iter().any(|it| it == text.trim()) => {
                Reply::Text(choice.to_string())
            }
            _ => Reply::Text(text),
        }))
    }

    async fn form(&mut self, question: &Question) -> Result<Option<Reply>> {
        let has_secret = question.properties().any(|(_, schema)| Question::is_secret(schema));
        if !has_secret {
            output::note(style::faint(format!(
                "Leave a field empty to skip it, or type {EDIT} to write the answer in $EDITOR."
            )));
        }
        let mut fields = Map::default();
        for (name, schema) in question.properties() {
            let default = schema
                .get("default")
                .map(|it| if it.as_str().is_some() { it.to_string() } else { it.to_json() });
            let is_fixed = schema.get("readOnly").is_some_and(Value::is_truthy);
            let text =
                if is_fixed { Some(String::new()) } else { self.field(&label(name, schema), schema).await? };
            match text {
                None => return Ok(None),
                Some(text) if text == EDIT && !has_secret => return edit(question).map(Some),
                Some(text) if text.is_empty() => {
                    fields.extend(default.map(|default| (name.into(), default.into())))
                }
                Some(text) => _ = fields.insert(name.into(), text.into()),
            }
        }
        Ok(Some(Reply::Fields(fields)))
    }

    async fn field(&mut self, label: &str, schema: &Value) -> Result<Option<String>> {
        if Question::is_secret(schema) {
            return secret(label).map(Some);
        }
        output::note_part(format_args!("{} > ", inert(label)));
        let reading =
            self.reading.get_or_insert_with(|| spawn_blocking(|| io::stdin().lines().next().transpose()));
        let line = reading.await?;
        self.reading = None;
        Ok(line?)
    }
}

const EDIT: &str = ":e";

/// Reads a line without showing it.
pub(crate) fn secret(label: &str) -> Result<String> {
    Ok(dialoguer::Password::new()
        .with_prompt(inert(label))
        .allow_empty_password(true)
        .report(false)
        .interact()?)
}

fn label(name: &str, schema: &Value) -> String {
    let options = schema
        .get("enum")
        .and_then(Value::as_list)
        .map(|it| it.iter().map(Value::to_string).collect::<Vec<_>>().join("/"));
    let kind = options.or_else(|| schema.get("type").map(Value::to_string).filter(|it| it != "string"));
    let default = schema.get("default").map(|default| format!("default {default}"));
    let notes: Vec<_> =
        [schema.get("description").map(Value::to_string), kind, default].into_iter().flatten().collect();
    if notes.is_empty() { name.to_owned() } else { format!("{name} ({})", notes.join("; ")) }
}

fn edit(question: &Question) -> Result<Reply> {
    let blank =
        Value::map(question.properties().map(|(name, schema)| (name, schema.get("default").cloned().into())));
    let edited = dialoguer::Editor::default()
        .extension(".json")
        .require_save(false)
        .edit(&serde_json::to_string_pretty(&blank)?);
    let text = edited.context("cannot start $EDITOR")?.unwrap_or_default();
    // What is not JSON goes on as text, to be refused and asked for again.
    let Ok(Value::Map(fields)) = Value::from_json(&text) else { return Ok(Reply::Text(text)) };
    let filled = fields.iter().filter(|(_, value)| **value != Value::Null);
    Ok(Reply::Json(Value::map(filled.map(|(name, value)| (name.clone(), value.clone())))))
}
