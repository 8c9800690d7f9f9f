use std::path::PathBuf;

use anyhow::Result;
use starpath_engine::diagnostic::{closest, listing};
use starpath_engine::preview::scenario::tests_path;

use crate::exit::{Exit, Failure};
use crate::output;
use crate::scaffold::{self, quoted, template};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The template's name. Without one, all are listed
    template: Option<String>,

    /// The folder to make, or for `research-bot` the file
    #[arg(long, value_name = "PATH", requires = "template")]
    dest: Option<PathBuf>,
}

struct Template {
    name: &'static str,
    about: &'static str,
    /// What a first run is given, besides a model.
    arguments: &'static str,
    graph: &'static str,
    tests: &'static str,
    /// A bundle has one, and gets a folder of its own.
    skill: Option<&'static str>,
}

macro_rules! entry {
    ($name:literal, $about:literal, $arguments:literal) => {
        entry!($name, $about, $arguments, Some(template!($name, "SKILL.md")))
    };
    ($name:literal, $about:literal, $arguments:literal, $skill:expr) => {
        Template {
            name: $name,
            about: $about,
            arguments: $arguments,
            graph: template!($name, "graph.yaml"),
            tests: template!($name, "graph.test.yaml"),
            skill: $skill,
        }
    };
}

const TEMPLATES: [Template; 8] = [
    entry!("research-bot", "Looks a question up until a judge is satisfied", "-i question=TEXT", None),
    entry!("coding-agent", "Writes, runs and revises Python", "-i task=TEXT --allow exec"),
    entry!("deep-research", "Researches each part of a broad question", "-i question=TEXT"),
    entry!("evaluator-optimizer", "Improves a draft against a rubric", "-i task=TEXT"),
    entry!("hitl-approval", "Waits for a person's yes before it acts", "-i request=TEXT"),
    entry!("orchestrator-workers", "Divides a task among workers and merges the results", "-i task=TEXT"),
    entry!(
        "rag-qa",
        "Answers from your documents, once `starpath index` has stored them",
        "-i question=TEXT"
    ),
    entry!("triage-router", "Labels an item and branches on the label", "-i item=TEXT"),
];

pub(super) fn execute(args: Args) -> Result<Exit> {
    let Some(name) = args.template else {
        output::print(TEMPLATES.map(|it| format!("{:21} {}\n", it.name, it.about)).concat())?;
        return Ok(Exit::Done);
    };
    let template = find(&name)?;
    let (graph, skill) = match template.skill {
        Some(skill) => {
            let folder = args.dest.unwrap_or_else(|| name.into());
            scaffold::require_absent(&folder)?;
            (folder.join("graph.yaml"), Some((folder.join("SKILL.md"), skill)))
        }
        None => (args.dest.unwrap_or_else(|| format!("{name}.yaml").into()), None),
    };
    let files =
        [(graph.clone(), template.graph), (tests_path(&crate::args::disk()?, &graph), template.tests)];
    scaffold::write(&files.into_iter().chain(skill).collect::<Vec<_>>())?;
    let (graph, arguments) = (quoted(&graph), template.arguments);
    output::print_line(format_args!("next: starpath run {graph} --model MODEL {arguments}"))?;
    output::print_line(format_args!("or, with no model: starpath test {graph}"))?;
    Ok(Exit::Done)
}

fn find(name: &str) -> Result<&'static Template, Failure> {
    let names = TEMPLATES.map(|it| it.name);
    TEMPLATES.iter().find(|it| it.name == name).ok_or_else(|| {
        Failure(match closest(name, names) {
            Some(near) => format!("unknown template `{name}`; did you mean `{near}`?"),
            None => format!("unknown template `{name}`; expected {}", listing(names, "or")),
        })
    })
}
