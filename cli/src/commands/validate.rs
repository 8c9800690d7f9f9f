use std::fmt::Write;

use anyhow::Result;
use starpath_engine::check::as_graph;
use starpath_engine::graph::{Flow, Graph};
use starpath_engine::preview::scenario;

use super::check;
use crate::args;
use crate::exit::Exit;
use crate::output::{self, findings, inert};

pub(super) fn execute(args: check::Args) -> Result<Exit> {
    if !args.has_room_for_summary() {
        return check::execute(args);
    }
    let found = args.find()?;
    if found.reports.iter().any(|report| !report.diagnostics.is_empty()) {
        output::note(findings::human(&found.reports).trim_end());
    }
    if found.reports.iter().any(|report| args.fails(report)) {
        return Ok(Exit::Failed);
    }
    let disk = args::disk()?;
    let sources = found.reports.iter().map(|report| &report.source);
    let sources = sources.filter(|it| scenario::graph_path(&disk, &it.path).is_none());
    let graphs = sources.filter_map(|source| as_graph(&disk, source.clone(), false));
    output::print(inert(&graphs.map(|graph| summary(&graph)).collect::<Vec<_>>().join("\n")))?;
    Ok(Exit::Done)
}

fn summary(graph: &Graph) -> String {
    let options = &graph.options;
    let (unset, layers) =
        ("(not set)", if let Flow::Layers(it) = &graph.flow { &it.layers[..] } else { &[] });
    let counts = match &graph.flow {
        Flow::Layers(_) => [("Steps:", graph.nodes.len()), ("Layers:", layers.len())],
        Flow::Rules { .. } => [("Nodes:", graph.nodes.len()), ("Rules:", graph.rules.len())],
    };
    let mut rows = Vec::from(counts.map(|(label, count)| (label, count.to_string())));
    rows.push(("Provider:", options.provider.as_deref().unwrap_or(unset).to_owned()));
    rows.push(("Model:", options.model.as_deref().unwrap_or(unset).to_owned()));
    rows.extend(options.budget_usd.map(|budget| ("Budget:", format!("${budget}"))));
    let mut out = format!("`{}` is valid.\n", graph.name);
    rows.iter().for_each(|(label, value)| _ = writeln!(out, "  {label:9} {value}"));
    for (number, layer) in layers.iter().enumerate() {
        let names: Vec<_> = layer.iter().map(|node| graph.nodes[*node].id.as_str()).collect();
        let together = if layer.len() > 1 { " (parallel)" } else { "" };
        _ = writeln!(out, "  Layer {number}: {}{together}", names.join(", "));
    }
    out
}
