//! An answer given on the command line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use starpath_engine::runtime::Reply;
use starpath_engine::value::{Str, Value};

use super::inputs::{expand, pair, read_value};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Answer")]
pub(crate) struct AnswerArgs {
    /// Answer yes
    #[arg(long, group = "reply")]
    approve: bool,

    /// Answer no
    #[arg(long, group = "reply")]
    reject: bool,

    /// One key of the answer, or `answer=VALUE` for all of it; `@FILE` and `@-` read the value
    #[arg(long = "arg", value_name = "KEY=VALUE", value_parser = pair, group = "reply")]
    fields: Vec<(String, String)>,

    /// The answer as JSON, `@FILE` or `@-`
    #[arg(long, value_name = "JSON", group = "reply")]
    payload: Option<String>,

    /// A JSON or YAML file that holds the answer
    #[arg(long, value_name = "FILE", group = "reply")]
    response: Option<PathBuf>,

    /// Who answers [default: $USER]
    #[arg(long, value_name = "NAME")]
    actor: Option<Str>,

    /// Answer only if this is the node that asks
    #[arg(long, alias = "transition", value_name = "NODE", requires = "reply")]
    pub(crate) node: Option<String>,
}

impl AnswerArgs {
    pub(crate) fn reply(&self) -> Result<Option<Reply>> {
        Ok(Some(match self {
            Self { approve: true, .. } => Reply::Approve,
            Self { reject: true, .. } => Reply::Reject,
            Self { payload: Some(json), .. } => {
                Reply::Json(Value::from_json(&expand(json)?).context("--payload is not JSON")?)
            }
            Self { response: Some(path), .. } => Reply::Json(read_value(path)?),
            Self { fields, .. } if fields.is_empty() => return Ok(None),
            Self { fields, .. } => Reply::Fields(
                fields
                    .iter()
                    .map(|(key, text)| Ok((key.into(), expand(text)?.into())))
                    .collect::<Result<_>>()?,
            ),
        }))
    }

    pub(crate) fn actor(&self) -> Option<Str> {
        self.actor.clone().or_else(crate::follow::user)
    }
}
