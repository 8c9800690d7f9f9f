use std::fs;

use anyhow::{Context, Error, Result};
use starpath_engine::catalog::{self, Family, LISTING_FILE, Reach, Tool};
use starpath_engine::diagnostic::suggestion;
use starpath_engine::sources::Sources;

use super::block_on;
use crate::args::graph::disk;
use crate::args::permissions::TrustArgs;
use crate::exit::Exit;
use crate::output::{self, inert, style};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show this tool with its arguments
    name: Option<String>,

    /// Print a JSON list, with each tool's schema
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    trust: TrustArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let builtin = [Family::Stargraph, Family::AgentLoom].into_iter().flat_map(catalog::tools);
    let mut tools: Vec<Tool> = builtin.cloned().collect();
    let mut definitions: Vec<_> = tools.iter().map(Tool::definition).collect();
    if args.name.as_deref().and_then(catalog::builtin_tool).is_none() {
        let served = list_and_save(args.trust)?;
        tools.extend(served.iter().map(Tool::from));
        definitions.extend(served);
    }
    if let Some(name) = &args.name {
        let tool = tools.iter().find(|tool| tool.answers_to(name)).with_context(|| {
            format!(
                "there is no tool `{name}`{}",
                suggestion(name, tools.iter().map(|tool| tool.name.as_str()))
            )
        })?;
        definitions.retain(|it| it.name == tool.name);
        if !args.json {
            output::print(in_full(tool))?;
            return Ok(Exit::Done);
        }
    }
    if args.json { output::print_json(&definitions) } else { output::print(table(&tools)) }?;
    Ok(Exit::Done)
}

/// Asks the project's MCP servers for their tools, and keeps the answer for `check` and the editor.
fn list_and_save(trust: TrustArgs) -> Result<Vec<catalog::Definition>> {
    let disk = disk()?;
    let tools = trust.tools(&disk, disk.working_dir(), Vec::new())?;
    let served = block_on(async { tools.served().await.map_err(Error::msg) })?;
    if !served.is_empty() {
        let path = tools.project().root().join(LISTING_FILE);
        let text = serde_json::to_string_pretty(&served)? + "\n";
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        let saved = output::count(served.len(), "MCP tool");
        output::note(style::faint(format!("saved {saved} in {}", output::relative(&path))));
    }
    Ok(served)
}

fn table(tools: &[Tool]) -> String {
    let width = tools.iter().map(|tool| tool.name.chars().count()).max().unwrap_or_default();
    let row = |tool: &Tool| {
        let needs = if tool.reach == Reach::Exec { " Needs --allow exec." } else { "" };
        let row =
            format!("{:width$}  {}{needs}", tool.name, tool.doc.trim().lines().next().unwrap_or_default());
        inert(row.trim_end()) + "\n"
    };
    tools.iter().map(row).collect()
}

fn in_full(tool: &Tool) -> String {
    let mut text = format!("{}\n{}\n\n", tool.name, tool.doc.trim());
    for parameter in &tool.parameters {
        let note = match &parameter.default {
            Some(default) => format!(", default {}", default.to_json()),
            None if parameter.is_required => ", required".to_owned(),
            None => String::new(),
        };
        text += format!("  {} ({}{note})  {}", parameter.name, parameter.ty, parameter.doc).trim_end();
        text += "\n";
    }
    if !tool.result.is_empty() {
        let keys: Vec<_> = tool.result.iter().map(|(key, _)| *key).collect();
        text += &format!("\nIt gives {}.\n", keys.join(", "));
    }
    inert(&text)
}
