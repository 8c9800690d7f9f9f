use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use starpath_engine::sources::SETTINGS_FILE;

use crate::exit::Exit;
use crate::output;
use crate::scaffold::{self, quoted, template};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The project's folder. It may exist, as long as none of the new files does
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Do not start a Git repository
    #[arg(long)]
    no_git: bool,

    /// Loopstack's flag. A project here has nothing to install
    #[arg(long, hide = true)]
    skip_install: bool,
}

const FILES: [(&str, &str); 5] = [
    ("hello.yaml", template!("project/hello.yaml")),
    ("hello.test.yaml", template!("project/hello.test.yaml")),
    (SETTINGS_FILE, template!("project/settings.toml")),
    (".gitignore", template!("project/gitignore")),
    (".github/workflows/graphs.yml", template!("project/workflow.yml")),
];

pub(super) fn execute(args: Args) -> Result<Exit> {
    scaffold::write(&FILES.map(|(name, text)| (args.folder.join(name), text)))?;
    if !args.no_git && !is_in_repository(&args.folder) {
        let git = Command::new("git").args(["init", "--quiet"]).current_dir(&args.folder).status();
        if !git.is_ok_and(|status| status.success()) {
            output::warn("`git init` failed, so the project is not in a repository");
        }
    }
    let folder = quoted(&args.folder);
    output::print_line(format_args!("next: cd {folder} && starpath run hello.yaml -i name=Ada"))?;
    Ok(Exit::Done)
}

fn is_in_repository(folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|folder| folder.ancestors().any(|parent| parent.join(".git").exists()))
}
