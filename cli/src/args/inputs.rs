use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, anyhow};
use starpath_engine::graph::StateSchema;
use starpath_engine::value::{Map, Type, Value};

#[derive(clap::Args, Clone, Default)]
pub(crate) struct Inputs {
    /// Give a state field its first value, converted to the field's type
    #[arg(short = 'i', long = "inputs", short_alias = 's', aliases = ["input", "state"], value_name = "KEY=VALUE", value_parser = pair)]
    literal: Vec<(String, String)>,

    /// The same, but `@FILE` reads a file, `@-` reads stdin, and JSON suits a field with no type
    #[arg(long = "arg", value_name = "KEY=VALUE", value_parser = pair)]
    loose: Vec<(String, String)>,
}

impl Inputs {
    /// Only `-i`, for commands whose `--arg` is part of an answer.
    pub(crate) fn literal(literal: Vec<(String, String)>) -> Self {
        Self { literal, loose: Vec::new() }
    }

    pub(crate) fn read(&self, schema: &StateSchema) -> Result<Map> {
        let convert = |name: &str, text: &str| schema.parse_input(name, text).map_err(|why| anyhow!(why));
        let mut inputs = Map::default();
        for (name, text) in &self.literal {
            inputs.insert(name.into(), convert(name, text)?);
        }
        for (name, written) in &self.loose {
            let text = expand(written)?;
            let json = Value::from_json(&text)
                .ok()
                .filter(|_| schema.may_hold(name) && schema.input_type(name) == Type::ANY);
            inputs.insert(name.into(), json.map_or_else(|| convert(name, &text), Ok)?);
        }
        Ok(inputs)
    }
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

pub(crate) fn pair(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}
