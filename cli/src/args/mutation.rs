//! A file that says what a counterfactual changes.

use std::path::Path;

use anyhow::{Context, Error, Result};
use starpath_engine::runtime::Mutation;

use super::inputs::read_value;

pub(crate) fn read(path: &Path) -> Result<Mutation> {
    Mutation::read(&read_value(path)?).map_err(Error::msg).with_context(|| path.display().to_string())
}
