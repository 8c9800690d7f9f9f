use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Error, Result};
use starpath_engine::graph::StateSchema;
use starpath_engine::value::{Map, Type, Value};

#[derive(clap::Args, Clone, Default)]
pub(crate) struct Inputs {
    #[command(flatten)]
    literal: LiteralInputs,

    /// The same, but `@FILE` reads a file, `@-` reads stdin, and JSON suits a field with no type
    #[arg(long = "arg", value_name = "KEY=VALUE", value_parser = pair)]
    loose: Vec<(String, String)>,
}

/// Only `-i`, for commands whose `--arg` is part of an answer.
#[derive(clap::Args, Clone, Default)]
pub(crate) struct LiteralInputs {
    /// Give a state field its first value, converted to the field's type. A stored run takes only redacted ones
    #[arg(short = 'i', long, short_alias = 's', aliases = ["input", "state"], value_name = "KEY=VALUE", value_parser = pair)]
    inputs: Vec<(String, String)>,
}

impl LiteralInputs {
    /// With text not yet read as its field's type.
    pub(crate) fn unread(&self) -> Map {
        self.inputs.iter().map(|(name, text)| (name.into(), text.as_str().into())).collect()
    }
}

impl Inputs {
    /// With text not yet read as its field's type. `is_untyped` tells the fields that have none.
    pub(crate) fn unread(&self, is_untyped: impl Fn(&str) -> bool) -> Result<Map> {
        let mut inputs = self.literal.unread();
        for (name, written) in &self.loose {
            let text = expand(written)?;
            let json = Value::from_json(&text).ok().filter(|_| is_untyped(name));
            inputs.insert(name.into(), json.unwrap_or_else(|| text.into()));
        }
        Ok(inputs)
    }

    pub(crate) fn read(&self, schema: &StateSchema) -> Result<Map> {
        let inputs = self.unread(|name| schema.may_hold(name) && schema.input_type(name) == Type::ANY)?;
        convert(schema, inputs).map_err(Error::msg)
    }
}

/// Reads each text as its field's type.
pub(crate) fn convert(schema: &StateSchema, inputs: Map) -> Result<Map, String> {
    let converted = inputs.into_iter().map(|(name, value)| match value {
        Value::Text(text) => schema.parse_input(&name, &text).map(|value| (name, value)),
        value => Ok((name, value)),
    });
    converted.collect()
}

/// What a JSON or YAML file holds.
pub(super) fn read_value(path: &Path) -> Result<Value> {
    super::read_yaml(path, |root, _| root.value())
}

/// The text itself, or for `@FILE` and `@-` what they hold.
pub(crate) fn expand(written: &str) -> Result<String> {
    let text = match written.strip_prefix('@') {
        Some("-") => io::read_to_string(io::stdin()).context("cannot read stdin")?,
        Some(path) => fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?,
        None => return Ok(written.to_owned()),
    };
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub(super) fn pair(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}
