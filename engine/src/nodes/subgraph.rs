//! A graph as one step of another.

use std::sync::Arc;

use super::drive::drive_child;
use super::{Finish, Site};
use crate::graph::Graph;
use crate::machine::{Ending, Failure, Outcome, Stop};
use crate::value::{Map, STEPS, Str, Value};

/// A `subgraph` node: fields go in and come out by name.
pub(super) async fn node(site: &Site<'_>) -> Outcome {
    let (child, shares_state) = (child(site)?, site.node.shares_state());
    let first = if shares_state {
        child.state.initial(&Map::default())?.into_iter().chain(site.state.clone()).collect()
    } else {
        child.state.initial(&offered(site, child)?)?
    };
    let max_steps = site
        .config("max_steps")
        .count()
        .filter(|_| !child.rules.is_empty() && child.options.concurrency.is_none());
    let Finish { ending, state } = drive_child(site, child, first, max_steps).await;
    require_done(ending, None)?;
    let given =
        |name: &str| state.get(name).cloned().ok_or_else(|| format!("the subgraph has no field `{name}`"));
    let is_changed = |(name, value): &(Str, Value)| {
        site.state.get(name).is_none_or(|own| own != value && child.state.convert(name, own) != *value)
    };
    let fields = match site.config("outputs").members() {
        [] => state.clone().into_iter().filter(is_changed).collect(),
        outputs => outputs
            .iter()
            .map(|it| Ok((it.key.text.clone(), given(it.value.as_str().unwrap_or_default())?)))
            .collect::<Result<Map, String>>()?,
    };
    Ok(Value::from(fields).into())
}

/// What `inputs` maps, and for the subgraph's other fields those of the same name.
fn offered(site: &Site, child: &Graph) -> Result<Map, String> {
    let mut offered = same_named(site.state, child);
    for input in site.config("inputs").members() {
        offered.insert(input.key.text.clone(), site.read(&input.value)?.clone());
    }
    offered.iter_mut().for_each(|(name, value)| *value = child.state.convert(name, value));
    Ok(offered)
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
    // Each record of a subworkflow holds a whole state, so handing them on would triple it at every one.
    if let Some(Value::Map(records)) = state.get_mut(STEPS) {
        let is_sibling = |id: &Str| site.graph.node(id).is_some_and(|node| node.child.is_some());
        Arc::make_mut(records).retain(|id, _| child.node(id).is_some() || !is_sibling(id));
    }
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
