use std::sync::Arc;

use anyhow::{Context, Error, Result, bail};
use serde_json::json;
use starpath_engine::machine::Status;
use starpath_engine::runtime::world::WorldOptions;
use starpath_engine::runtime::{self, Execution, Reply};
use starpath_engine::store::{self, Run, Store};
use starpath_engine::value::Str;

use super::block_on;
use crate::args::PlaceArgs;
use crate::args::answer::AnswerArgs;
use crate::args::inputs::{LiteralInputs, convert};
use crate::args::place::refuse_on_server;
use crate::args::world::WorldArgs;
use crate::client::Client;
use crate::exit::{Exit, Failure};
use crate::follow::{Local, Remote, View, ViewArgs, follow, prompt};
use crate::output::{self, runs::Transcript};
use crate::place::Place;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or the start of it
    run_id: String,

    #[command(flatten)]
    changes: Changes,

    #[command(flatten)]
    place: PlaceArgs,

    #[command(flatten)]
    answer: AnswerArgs,

    #[command(flatten)]
    world: WorldArgs,

    #[command(flatten)]
    view: ViewArgs,
}

#[derive(clap::Args, Default)]
pub(super) struct Changes {
    #[command(flatten)]
    inputs: LiteralInputs,

    /// Make a call with side effects again, though it was cut off and may have taken effect
    #[arg(long)]
    repeat: bool,

    /// Raise the limit on how often a node is visited
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_visits: Option<u32>,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    carry_on(args, false)
}

pub(super) fn carry_on(args: Args, needs_answer: bool) -> Result<Exit> {
    let (place, reply, mut view) = (args.place.resolve()?, args.answer.reply()?, args.view.clone().open()?);
    view.permissions = args.world.permission_flags();
    match place {
        Place::Local(store) => {
            let (store, run) = store.find(&args.run_id).map_err(|error| match error.downcast_ref() {
                Some(store::Error::UnknownRun(_)) => {
                    Failure(format!("{error:#}; if a server has it, pass --server URL")).into()
                }
                _ => error,
            })?;
            args.check(&run, needs_answer, reply.is_some(), &view)?;
            take_up(
                store,
                run,
                &args.changes,
                reply.map(|reply| (reply, args.answer.actor())),
                &args.world,
                &view,
            )
        }
        Place::Server(mut client) => {
            client.actor = args.answer.actor();
            block_on(args.on_server(&client, needs_answer, reply, &view))
        }
    }
}

/// Executes a stored run in this process, after giving it the answer, if there is one, with who gives it.
pub(super) fn take_up(
    store: Arc<Store>,
    run: Run,
    changes: &Changes,
    answer: Option<(Reply, Option<Str>)>,
    world: &WorldArgs,
    view: &View,
) -> Result<Exit> {
    let reopened = Execution::reopen(store, run)?;
    let (graph, folder) = (reopened.program().graph.clone(), &reopened.program().sources.working_dir);
    // Its relative paths, and what it may touch, stay what they were.
    if folder.is_dir() {
        output::enter(folder).with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    let mut inputs = convert(&graph.state, changes.inputs.unread()).map_err(Error::msg)?;
    for name in &reopened.missing {
        if view.can_ask() && !inputs.contains_key(name) {
            let typed =
                prompt::secret(&format!("`{name}` is redacted, so it was not stored. Give it again"))?;
            inputs.insert(name.clone(), graph.state.parse_input(name, &typed).map_err(Error::msg)?);
        }
    }
    let mut execution = reopened.with(inputs)?;
    let world = world.asking(view.can_ask()).resumed(&graph, WorldOptions::stored(&execution.setup.world))?;
    world.describe(&graph, &mut execution.setup);
    (execution.repeats_cut_off, execution.setup.is_served) = (changes.repeat, false);
    execution.setup.max_visits = execution.setup.max_visits.max(changes.max_visits.unwrap_or_default());
    if let Some((reply, actor)) = answer {
        execution.answer(reply, actor)?;
    }
    Ok(block_on(follow(Local::new(execution, &world), view))?.run.status.into())
}

impl Args {
    /// Fails unless the run is in a state for what is asked.
    fn check(&self, run: &Run, needs_answer: bool, has_answer: bool, view: &View) -> Result<()> {
        match (run.status, &run.pending, &self.answer.node) {
            (status, None, _) if needs_answer || has_answer => bail!(runtime::Error::NotWaiting(status)),
            (Status::Done, ..) => {
                bail!(Failure(format!("the run `{}` is done, so there is nothing to resume", run.run_id)))
            }
            (Status::Running, ..) => bail!(store::Error::Taken(run.run_id.clone())),
            (_, Some(pending), Some(node)) if pending.node != node => {
                bail!("the run waits at `{}`, not at `{node}`", pending.node)
            }
            (_, Some(pending), _) if needs_answer && !has_answer && !view.can_ask() => {
                bail!("give the answer to `{}` with{}", pending.node, prompt::flags(&pending.question))
            }
            _ => Ok(()),
        }
    }

    async fn on_server(
        &self,
        client: &Client,
        needs_answer: bool,
        reply: Option<Reply>,
        view: &View,
    ) -> Result<Exit> {
        let Changes { inputs, repeat, max_visits } = &self.changes;
        self.world.refuse_on_server()?;
        refuse_on_server(&[
            ("--max-visits", max_visits.is_some()),
            ("--repeat with an answer", *repeat && reply.is_some()),
        ])?;
        let params = inputs.unread();
        let answer = |reply, question: Option<&str>| match reply {
            Reply::Json(response) => json!({"response": response, "question": question, "params": params}),
            reply => json!({"reply": reply, "question": question, "params": params}),
        };
        if let Some(reply) = reply.clone().filter(|_| self.place.server.is_some() && !view.is_json()) {
            let taken = client.act(&self.run_id, "respond", answer(reply, self.answer.node.as_deref())).await;
            output::print_json(&taken.map_err(|error| match error.is::<Failure>() {
                true => error.context(format!("run `{}` not found or not awaiting input", self.run_id)),
                false => error,
            })?)?;
            return Ok(Exit::Done);
        }
        let Transcript { run, steps, .. } = client.transcript(&self.run_id).await?;
        self.check(&run, needs_answer, reply.is_some(), view)?;
        let mut remote = match (reply, &run.pending) {
            (None, Some(_)) => Remote::new(client, run),
            (reply, pending) => {
                let (action, body) = match reply.zip(pending.as_ref()) {
                    Some((reply, pending)) => ("respond", answer(reply, Some(&pending.key))),
                    None => ("resume", json!({"params": params, "repeat": repeat})),
                };
                client.act(&run.run_id, action, body).await?;
                Remote::after(client, run, &steps)
            }
        };
        remote.params = params;
        Ok(follow(remote, view).await?.run.status.into())
    }
}
