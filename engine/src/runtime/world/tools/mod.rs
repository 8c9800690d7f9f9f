//! Calls to tools and to Python, under the run's permissions.

use super::Call;
use crate::graph::Graph;
use crate::machine::{Pending, Stop};
use crate::nodes::python::PythonRequest;
use crate::value::{Map, Value};

#[derive(Default)]
pub struct Tools {}

impl Tools {
    pub(super) async fn call(&self, _: Call<'_>, name: &str, _: &Map) -> Result<Value, Stop> {
        Err(format!("`{name}` cannot be called yet").into())
    }

    pub(super) async fn python(&self, _: Call<'_>, _: &PythonRequest) -> Result<Value, Stop> {
        Err("Python cannot be called yet".to_owned().into())
    }

    pub(super) async fn notify(&self, _: Call<'_>, _: &Pending) -> Result<(), String> {
        Ok(())
    }

    /// The first state of a run, with the defaults that only Python can work out.
    pub async fn first_state(&self, graph: &Graph, inputs: &Map) -> Result<Map, String> {
        graph.state.initial(inputs)
    }
}
