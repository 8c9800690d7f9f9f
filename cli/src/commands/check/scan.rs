//! Checks many files side by side, each once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use starpath_engine::check::{self, Policy, Report, Target, check_file};
use starpath_engine::diagnostic::Code;
use starpath_engine::sources::Disk;
use starpath_engine::{formats, limits, syntax};

use crate::args::{self, Edited};
use crate::output;

pub(super) struct Scan<'a> {
    sources: Edited<'a>,
    /// Each file, and whether it was named itself.
    files: BTreeMap<PathBuf, bool>,
    /// By folder.
    policies: BTreeMap<PathBuf, Policy>,
}

pub(in crate::commands) struct Findings {
    /// One for each file, in the order of their paths.
    pub(in crate::commands) reports: Vec<Report>,
    /// For each file, one that was checked and led to it.
    roots: BTreeMap<PathBuf, PathBuf>,
}

impl<'a> Scan<'a> {
    pub(super) fn of_files(
        disk: &'a Disk,
        files: BTreeMap<PathBuf, bool>,
        target: Option<Target>,
    ) -> Result<Self> {
        let folders: BTreeSet<_> = files.keys().filter_map(|path| path.parent()).collect();
        let policies = folders.into_iter().map(|folder| {
            let policy = args::policy(folder)?;
            Ok((folder.to_owned(), Policy { target: target.or(policy.target), ..policy }))
        });
        let policies = policies.collect::<Result<_>>()?;
        Ok(Self { sources: Edited { disk, texts: BTreeMap::new() }, files, policies })
    }

    pub(super) fn of_text(
        disk: &'a Disk,
        path: PathBuf,
        text: String,
        target: Option<Target>,
    ) -> Result<Self> {
        let mut scan = Self::of_files(disk, [(path.clone(), true)].into(), target)?;
        scan.sources.texts.insert(path, text.into());
        Ok(scan)
    }

    /// The text that it was made of, with any fixes.
    pub(super) fn text(&self) -> &str {
        self.sources.texts.values().next().map_or("", |text| text)
    }

    pub(super) fn run(&self) -> Result<Findings> {
        let checked: Vec<_> =
            self.files.par_iter().map(|(path, _)| self.check(&self.sources, path)).collect();
        let mut all = Vec::new();
        for ((path, is_named), reports) in self.files.iter().zip(checked) {
            match reports.with_context(|| format!("cannot read {}", output::relative(path))) {
                Ok(reports) => all.push((path, reports)),
                Err(error) if *is_named || may_be_graph(path) => return Err(error),
                Err(error) => output::warn(format_args!("{error:#}")),
            }
        }
        // A subgraph may use its parent's fields, so it is judged there and not alone.
        let has_cycle = |reports: &[Report]| {
            reports.iter().flat_map(|it| &it.diagnostics).any(|it| it.code == Code::IncludeCycle)
        };
        let parents = all.iter().filter(|(_, reports)| !has_cycle(reports));
        let included: BTreeSet<_> = parents
            .flat_map(|(_, reports)| reports.iter().skip(1))
            .map(|it| it.source.path.clone())
            .collect();
        let (mut merged, mut roots) = (BTreeMap::<PathBuf, Report>::new(), BTreeMap::new());
        for (root, reports) in all.into_iter().filter(|(path, _)| !included.contains(*path)) {
            for report in reports {
                roots.entry(report.source.path.clone()).or_insert_with(|| root.clone());
                match merged.get_mut(&report.source.path) {
                    Some(known) => known.merge(report),
                    None => _ = merged.insert(report.source.path.clone(), report),
                }
            }
        }
        Ok(Findings { reports: merged.into_values().collect(), roots })
    }

    /// Fixes the files in memory, and gives each one that changed with its text and its number of fixes.
    pub(super) fn fix(&mut self, found: &Findings) -> Vec<(PathBuf, Arc<str>, usize)> {
        let has_fix = |report: &&Report| report.diagnostics.iter().any(|it| it.fix.is_some());
        let fixable = found.reports.par_iter().filter(has_fix).map(|report| &report.source);
        let fixed = fixable.filter(|source| self.files.contains_key(&source.path)).map(|source| {
            let (text, fixes) = check::fix(&source.text, |text| {
                let texts = [(source.path.clone(), text.into())].into();
                let reports = self.check(&Edited { texts, ..self.sources }, &found.roots[&source.path]);
                let own = reports.into_iter().flatten().find(|report| report.source.path == source.path);
                own.map(|report| report.diagnostics).unwrap_or_default()
            });
            (source.path.clone(), Arc::<str>::from(text), fixes)
        });
        let fixed: Vec<_> = fixed.filter(|(.., fixes)| *fixes > 0).collect();
        self.sources.texts.extend(fixed.iter().map(|(path, text, _)| (path.clone(), text.clone())));
        fixed
    }

    fn check(&self, sources: &Edited, path: &Path) -> io::Result<Vec<Report>> {
        check_file(sources, path, self.files[path], &self.policies[path.parent().unwrap_or(path)])
    }
}

/// Whether the ASCII in a file that cannot be read as text makes a graph. CI must not pass over such a file.
fn may_be_graph(path: &Path) -> bool {
    let mut bytes = Vec::new();
    _ = File::open(path).and_then(|file| file.take(limits::FILE_BYTES as u64).read_to_end(&mut bytes));
    bytes.retain(|byte| byte.is_ascii() && *byte != 0);
    formats::detect(&syntax::parse(&String::from_utf8_lossy(&bytes)).root).is_some()
}
