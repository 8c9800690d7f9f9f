//! One file for each command.

mod attach;
mod check;
mod compile;
mod completions;
mod counterfactual;
mod create;
mod daemon;
mod dap;
mod diff;
mod env;
mod explain;
mod history;
mod index;
mod info;
mod inspect;
mod list;
mod login;
mod lsp;
mod model;
mod new;
mod pack;
mod preview;
mod prune;
mod replay;
mod respond;
mod resume;
mod run;
mod runs;
mod serve;
mod simulate;
mod stop;
mod test;
mod token;
mod tools;
mod trust;
mod validate;
mod verify_determinism;
mod visualize;
mod watch;

use anyhow::Result;

use crate::exit::Exit;

// `--help` lists them in this order: writing, running, looking back, serving, setting up.
#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process parses only one")]
pub(crate) enum Command {
    /// Start a graph from a template
    New(new::Args),
    /// Start a project with an example, settings and a CI workflow
    Create(create::Args),
    /// Find mistakes in graphs without running them
    Check(check::Args),
    /// Check graphs, and sum up each one that is valid
    Validate(check::Args),
    /// Say what a finding means and how to mend it
    Explain(explain::Args),
    /// Run the scenarios and prove the properties in NAME.test.yaml files
    Test(test::Args),
    /// Show the path that a graph takes, with fixtures in place of models and tools
    Simulate(simulate::Args),
    /// Show what an edit does to a graph's behaviour
    Diff(diff::Args),
    /// Draw a graph
    Visualize(visualize::Args),
    /// Show a graph in a browser, redrawn as it changes
    Preview(preview::Args),
    /// Print a graph as strict IR
    Compile(compile::Args),
    /// Run a graph, keeping each step in the journal
    Run(run::Args),
    /// Carry on a run that waits, failed or was cut off
    Resume(resume::Args),
    /// Answer a waiting run's question, and carry the run on
    Respond(respond::Args),
    /// The same as `respond`, but with exit code 2 if nothing waits
    #[command(hide = true)]
    Answer(respond::Args),
    /// Cancel or pause a run
    Stop(stop::Args),
    /// Follow a run from its start, and answer its questions
    Attach(attach::Args),
    /// Print the events of all runs as they happen
    Watch(watch::Args),
    /// Look after the runs that were started with `run --detach`
    Daemon(daemon::Args),
    /// List the graphs that can be run, or show one's inputs
    List(list::Args),
    /// List stored runs, the waiting ones first, or show one run's transcript
    Runs(runs::Args),
    /// List past runs by graph, provider, date or cost
    History(history::Args),
    /// Show a stored run's steps, its state at a step, or the facts that changed
    Inspect(inspect::Args),
    /// Execute a stored run again from its journal, as it was or with changes
    Replay(replay::Args),
    /// Check a mutation, and print the hash that a fork with it will have
    Counterfactual(counterfactual::Args),
    /// Replay a recording several times and compare the results
    VerifyDeterminism(verify_determinism::Args),
    /// Delete old runs from the journal
    Prune(prune::Args),
    /// Start, follow and answer runs over HTTP
    Serve(serve::Args),
    /// The same as `serve`, on the port of AgentLoom's callback server
    CallbackServer(serve::Args),
    /// Make and revoke the tokens that `serve` accepts
    Token(token::Args),
    /// Save a server and a token, for commands to use in place of the local journal
    Login(login::Args),
    /// List the saved servers, or choose among them
    Env(env::Args),
    /// Let this project's starpath.toml grant permissions and name servers
    Trust(trust::Args),
    /// List the tools that graphs can call, and save those of MCP servers for the editor
    Tools(tools::Args),
    /// Fill a document store for `rag` nodes from a folder
    Index(index::Args),
    /// Pin a governance pack's version in a graph, or remove the pin
    Pack(pack::Args),
    /// Roll back an alias in Stargraph's model registry
    Model(model::Args),
    /// Show the version, the journal and the configured providers
    Info(info::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Run the language server on stdin and stdout
    Lsp(lsp::Args),
    /// Run the debug adapter on stdin and stdout
    Dap(dap::Args),
}

impl Command {
    pub(crate) fn execute(self) -> Result<Exit> {
        match self {
            Self::New(args) => new::execute(args),
            Self::Create(args) => create::execute(args),
            Self::Check(args) => check::execute(args),
            Self::Validate(args) => validate::execute(args),
            Self::Explain(args) => explain::execute(args),
            Self::Test(args) => test::execute(args),
            Self::Simulate(args) => simulate::execute(args),
            Self::Diff(args) => diff::execute(args),
            Self::Visualize(args) => visualize::execute(args),
            Self::Preview(args) => preview::execute(args),
            Self::Compile(args) => compile::execute(args),
            Self::Run(args) => run::execute(args),
            Self::Resume(args) => resume::execute(args),
            Self::Respond(args) => respond::execute(args),
            Self::Answer(args) => respond::execute_as_answer(args),
            Self::Stop(args) => stop::execute(args),
            Self::Attach(args) => attach::execute(args),
            Self::Watch(args) => watch::execute(args),
            Self::Daemon(args) => daemon::execute(args),
            Self::List(args) => list::execute(args),
            Self::Runs(args) => runs::execute(args),
            Self::History(args) => history::execute(args),
            Self::Inspect(args) => inspect::execute(args),
            Self::Replay(args) => replay::execute(args),
            Self::Counterfactual(args) => counterfactual::execute(args),
            Self::VerifyDeterminism(args) => verify_determinism::execute(args),
            Self::Prune(args) => prune::execute(args),
            Self::Serve(args) => serve::execute(args, serve::PORT),
            Self::CallbackServer(args) => serve::execute(args, serve::CALLBACK_PORT),
            Self::Token(args) => token::execute(args),
            Self::Login(args) => login::execute(args),
            Self::Env(args) => env::execute(args),
            Self::Trust(args) => trust::execute(args),
            Self::Tools(args) => tools::execute(args),
            Self::Index(args) => index::execute(args),
            Self::Pack(args) => pack::execute(args),
            Self::Model(args) => model::execute(args),
            Self::Info(args) => info::execute(args),
            Self::Completions(args) => completions::execute(args),
            Self::Lsp(args) => lsp::execute(args),
            Self::Dap(args) => dap::execute(args),
        }
    }
}

/// Runs a future on this thread. A run's nodes wait side by side, and need no more threads for that.
fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(future);
    // A thread that still waits for a line on stdin must not keep the process alive.
    runtime.shutdown_background();
    result
}
