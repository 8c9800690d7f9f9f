//! `run --prompt`: a task in words, which a shipped graph or one of the user's carries out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use starpath_engine::catalog::VERDICT;
use starpath_engine::graph::StateSchema;
use starpath_engine::machine::Status;
use starpath_engine::runtime::{Program, Report};
use starpath_engine::sources::{Snapshot, Sources};
use starpath_engine::value::{Map, Value};

use crate::args::graph::{disk, load};
use crate::args::inputs::expand;
use crate::args::world::WorldArgs;
use crate::exit::{Exit, Failure};
use crate::output;

const AGENT: &str = include_str!("agent.yaml");
const UNTIL_PASS: &str = include_str!("until-pass.yaml");

#[derive(clap::Args)]
#[command(next_help_heading = "Prompts")]
pub(super) struct TaskArgs {
    /// In place of a graph: have a model do this in the working directory. `@FILE` and `@-` read it
    #[arg(long, value_name = "TEXT", conflicts_with = "inspect")]
    prompt: Option<String>,

    /// Run the prompt through this graph: a file, or `until-pass`
    #[arg(long, value_name = "GRAPH", requires = "prompt")]
    pipeline: Option<String>,

    /// The command with which the pipeline tests the work
    #[arg(long, value_name = "CMD")]
    test_command: Option<String>,

    /// Fail unless the pipeline's verdict is `pass`
    #[arg(long)]
    require_verdict: bool,

    #[arg(long, hide = true)]
    keep_witness: bool,

    #[arg(long, hide = true)]
    require_verified: bool,
}

impl TaskArgs {
    /// The graph to run, unless a prompt takes its place. Fails for flags that cannot be honoured.
    pub(super) fn graph(&self, named: Option<PathBuf>) -> Result<Option<PathBuf>> {
        ensure!(
            !self.keep_witness,
            "there is no --keep-witness: every run's journal is kept; see `starpath inspect ID`"
        );
        ensure!(
            !self.require_verified,
            "there is no --require-verified; use --pipeline with --require-verdict"
        );
        for (flag, is_given) in
            [("--test-command", self.test_command.is_some()), ("--require-verdict", self.require_verdict)]
        {
            ensure!(
                !is_given || self.pipeline.is_some(),
                "{flag} needs a --pipeline, such as `--pipeline until-pass`"
            );
        }
        match (named, &self.prompt) {
            (None, None) => bail!("name the graph to run, as in `starpath run graph.yaml`, or pass --prompt"),
            (Some(_), Some(_)) => bail!("to run a prompt through a graph, name that with --pipeline"),
            (Some(words), None) if words.to_string_lossy().contains(' ') && !words.exists() => {
                bail!(
                    "there is no file `{}`; to run that as a prompt, pass it with --prompt",
                    words.display()
                )
            }
            (named, _) => Ok(named),
        }
    }

    /// The graph that does the task.
    pub(super) fn program(&self, flags: &WorldArgs) -> Result<Program> {
        match self.pipeline.as_deref() {
            None if flags.allows_exec()? => shipped(AGENT),
            None => shipped(&AGENT.replace(", std.shell]", "]")),
            Some("until-pass") if self.test_command.is_none() => bail!("`until-pass` needs a --test-command"),
            Some("until-pass") => shipped(UNTIL_PASS),
            Some(name) => {
                let files = [name.to_owned(), format!("{name}.yaml")];
                let file = files.iter().map(Path::new).find(|file| file.is_file());
                load(file.with_context(|| {
                    format!("there is no pipeline `{name}`; name a graph's file, or `until-pass`")
                })?)
            }
        }
    }

    pub(super) fn inputs(&self, state: &StateSchema) -> Result<Map> {
        ensure!(
            !self.require_verdict || state.may_hold(VERDICT),
            "the pipeline has no field `{VERDICT}` to require"
        );
        let prompt = self.prompt.as_deref().map(expand).transpose()?;
        ensure!(prompt.as_ref().is_none_or(|text| !text.trim().is_empty()), "the prompt is empty");
        let mut inputs = Map::default();
        for (field, text) in [("prompt", prompt), ("test_command", self.test_command.clone())] {
            ensure!(
                text.is_none() || state.may_hold(field),
                "the pipeline needs a field `{field}` to take it"
            );
            inputs.extend(text.map(|text| (field.into(), text.into())));
        }
        Ok(inputs)
    }

    /// Without `--require-verdict`, work that the pipeline does not pass is only warned of.
    pub(super) fn exit(&self, report: &Report) -> Result<Exit> {
        let verdict = report.state.get(VERDICT).filter(|verdict| verdict.is_truthy()).map(Value::to_text);
        let why = match verdict.as_deref() {
            _ if self.pipeline.is_none() || report.run.status != Status::Done => None,
            Some("pass") => None,
            Some(other) => Some(format!("the pipeline's verdict is `{other}`")),
            None => self.require_verdict.then(|| "the pipeline reached no verdict".to_owned()),
        };
        match why {
            Some(why) if self.require_verdict => return Err(Failure(why).into()),
            Some(why) => output::warn(why),
            None => {}
        }
        Ok(report.run.status.into())
    }
}

/// A graph that is loaded as if it were in the working directory, so that the settings there apply.
fn shipped(text: &str) -> Result<Program> {
    let working_dir = disk()?.working_dir().to_owned();
    let path = working_dir.join("<prompt>");
    let sources =
        Snapshot { working_dir, files: [(path.clone(), text.into())].into(), ..Snapshot::default() };
    Ok(Program::load(&sources, &path)?)
}
