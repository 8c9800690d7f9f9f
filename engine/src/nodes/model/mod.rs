//! The kinds that ask a model.

use serde::{Deserialize, Serialize};

use super::Site;
use crate::machine::Outcome;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelRequest {}

pub(super) async fn execute(site: &Site<'_>) -> Outcome {
    Err(format!("a `{}` node cannot run yet", site.node.kind_name).into())
}
