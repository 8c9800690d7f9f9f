//! Calls to models.

use super::tools::Tools;
use super::{Call, Performed};
use crate::machine::Stop;
use crate::nodes::model::ModelRequest;

#[derive(Default)]
pub struct Models {}

impl Models {
    pub(super) async fn complete(&self, _: Call<'_>, _: &ModelRequest, _: &Tools) -> Result<Performed, Stop> {
        Err("models cannot be called yet".to_owned().into())
    }
}
