//! A graph as one step of another.

use super::drive::drive_child;
use super::{Finish, Site};
use crate::graph::Graph;
use crate::machine::{Ending, Failure, Outcome, Stop};
use crate::value::{Map, Value};

/// A `subgraph` node: fields go in and come out by name.
pub(super) async fn node(site: &Site<'_>) -> Outcome {
    let (child, shares_state) = (child(site)?, site.node.shares_state());
    let offered = match site.config("inputs").members() {
        [] => same_named(site.state, child),
        inputs => inputs
            .iter()
            .map(|it| Ok((it.key.text.clone(), site.read(&it.value)?.clone())))
            .collect::<Result<_, String>>()?,
    };
    let mut first = child.state.initial(&offered)?;
    if shares_state {
        first.extend(site.state.clone());
    }
    let max_steps = site
        .config("max_steps")
        .count()
        .filter(|_| !child.rules.is_empty() && child.options.concurrency.is_none());
    let Finish { ending, state } = drive_child(site, child, first, max_steps).await;
    require_done(ending, None)?;
    let given =
        |name: &str| state.get(name).cloned().ok_or_else(|| format!("the subgraph has no field `{name}`"));
    let fields = match site.config("outputs").members() {
        [] => state
            .iter()
            .filter(|(name, value)| site.state.get(*name) != Some(value))
            .map(|(k, v)| (k.clone(), v.clone()))
            .collect(),
        outputs => outputs
            .iter()
            .map(|it| Ok((it.key.text.clone(), given(it.value.as_str().unwrap_or_default())?)))
            .collect::<Result<Map, String>>()?,
    };
    Ok(Value::from(fields).into())
}

/// A `subworkflow` step: its output is the child's final state, even when that failed.
pub(super) async fn step(site: &Site<'_>) -> Outcome {
    let child = child(site)?;
    let mut offered = if site.config("isolated_state").flag() == Some(true) {
        Map::default()
    } else {
        same_named(site.state, child)
    };
    offered.extend(site.config("input").resolve(site.state)?.as_map().cloned().unwrap_or_default());
    let Finish { ending, mut state } = drive_child(site, child, child.state.initial(&offered)?, None).await;
    if let Some(returned) = site.node.config.member("return_keys") {
        state.retain(|name, _| returned.value.names().any(|kept| kept.text == *name));
    }
    let state = Value::from(state);
    require_done(ending, Some(state.clone()))?;
    Ok(state.into())
}

fn child<'a>(site: &Site<'a>) -> Result<&'a Graph, String> {
    let child = site.node.child.as_deref().ok_or("it has no graph")?;
    child
        .fatal_problem()
        .map_or(Ok(child), |problem| Err(format!("its graph cannot be loaded: {}", problem.message)))
}

fn same_named(state: &Map, child: &Graph) -> Map {
    state
        .iter()
        .filter(|(name, _)| child.state.may_hold(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

pub(super) fn require_done(ending: Ending, partial: Option<Value>) -> Result<(), Stop> {
    match ending {
        Ending::Done => Ok(()),
        Ending::Failed(message) => Err(Stop::Failed(Failure { message, partial, ..Failure::default() })),
        Ending::Cancelled(reason) => Err(Stop::Cancelled(reason)),
        Ending::Waiting(pending) => Err(Stop::Waiting(pending)),
    }
}
