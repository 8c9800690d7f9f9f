mod scan;

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use starpath_engine::check::{Report, Target};
use starpath_engine::diagnostic::Severity;
use starpath_engine::sources::{Sources, resolve};

pub(super) use scan::Findings;
use scan::Scan;

use crate::args;
use crate::exit::Exit;
use crate::output::{self, count, findings, style};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Graphs, test files or folders; `-` reads stdin
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Human, default_value_if("json", "true", "json"))]
    format: Format,

    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// Apply the fixes that add no error. With `-`, print the result
    #[arg(long)]
    fix: bool,

    /// Fail on whatever would not work in this tool too
    #[arg(long, value_name = "TOOL", value_parser = target())]
    target: Option<Target>,

    /// The file that stdin stands for, from which subgraphs and settings are found
    #[arg(long, value_name = "PATH", default_value = "stdin")]
    stdin_filename: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations in GitHub Actions
    Github,
}

fn target() -> impl TypedValueParser<Value = Target> {
    let names = PossibleValuesParser::new(["stargraph", "agentloom"]);
    names.map(|name| if name == "stargraph" { Target::Stargraph } else { Target::AgentLoom })
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let found = args.find()?;
    let shown = match args.format {
        Format::Human => findings::human(&found.reports),
        Format::Json => format!("{:#}\n", findings::json(&found.reports)),
        Format::Sarif => format!("{:#}\n", findings::sarif(&found.reports)),
        Format::Github => findings::github(&found.reports),
    };
    match args.format {
        // The fixed text has stdout to itself.
        _ if args.fix && args.reads_stdin() => output::note(shown.trim_end()),
        Format::Human => output::print(shown)?,
        _ => output::print_raw(&shown)?,
    }
    if matches!(args.format, Format::Human | Format::Github) {
        output::note(args.summary(&found));
    }
    Ok(if found.reports.iter().any(|report| args.fails(report)) { Exit::Failed } else { Exit::Done })
}

impl Args {
    /// What is left to report, after any fixes.
    pub(super) fn find(&self) -> Result<Findings> {
        let disk = args::disk()?;
        let mut scan = if self.reads_stdin() {
            ensure!(self.paths.len() == 1, "`-` cannot be checked together with other paths");
            let text = io::read_to_string(io::stdin()).context("cannot read stdin")?;
            Scan::of_text(&disk, resolve(disk.working_dir(), &self.stdin_filename), text, self.target)?
        } else {
            Scan::of_files(&disk, args::yaml_files(disk.working_dir(), &self.paths)?, self.target)?
        };
        let found = scan.run()?;
        let names: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        ensure!(!found.reports.is_empty(), "found no graph in {}", names.join(", "));
        if !self.fix {
            return Ok(found);
        }
        for (path, text, fixes) in scan.fix(&found) {
            if !self.reads_stdin() {
                output::replace_file(&path, &text)?;
            }
            output::note(format_args!("fixed {} in {}", count(fixes, "finding"), output::relative(&path)));
        }
        let found = scan.run()?;
        if self.reads_stdin() {
            output::print_raw(scan.text())?;
        }
        Ok(found)
    }

    pub(super) fn fails(&self, report: &Report) -> bool {
        let bar = if self.strict { Severity::Warning } else { Severity::Error };
        report.diagnostics.iter().any(|finding| finding.severity <= bar)
    }

    /// Whether stdout is for people, and not taken by data.
    pub(super) fn has_room_for_summary(&self) -> bool {
        self.format == Format::Human && !(self.fix && self.reads_stdin())
    }

    fn reads_stdin(&self) -> bool {
        self.paths.iter().any(|path| path.as_os_str() == "-")
    }

    fn summary(&self, Findings { reports, .. }: &Findings) -> String {
        let all = || reports.iter().flat_map(|report| &report.diagnostics);
        let counts = [Severity::Error, Severity::Warning, Severity::Hint]
            .map(|severity| (all().filter(|it| it.severity == severity).count(), severity));
        let counts: Vec<_> =
            counts.iter().filter(|it| it.0 > 0).map(|(number, it)| count(*number, &it.to_string())).collect();
        let files = count(reports.len(), "file");
        match all().filter(|it| it.fix.is_some() && !self.fix).count() {
            _ if counts.is_empty() => format!("{} in {files}", style::good("no findings")),
            0 => format!("{} in {files}", counts.join(", ")),
            fixable => format!("{} in {files}; `--fix` may mend {fixable}", counts.join(", ")),
        }
    }
}
