use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use starpath_engine::store::Filter;

use super::runs;
use crate::args::StoreArgs;
use crate::args::filter::moment;
use crate::args::world::amount;
use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only runs of the graph with this name
    #[arg(long, alias = "graph", value_name = "NAME")]
    workflow: Option<String>,

    /// Only runs that use this provider
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,

    /// Only runs started on or after this date or time, which is local unless it has an offset
    #[arg(long, value_name = "DATE", value_parser = moment)]
    since: Option<Timestamp>,

    /// Only runs started up to the end of this date, or before this time
    #[arg(long, value_name = "DATE", value_parser = end)]
    until: Option<Timestamp>,

    /// Only runs that cost at least this
    #[arg(long, value_name = "USD", value_parser = amount)]
    min_cost: Option<f64>,

    /// Only runs that cost at most this
    #[arg(long, value_name = "USD", value_parser = amount)]
    max_cost: Option<f64>,

    /// The most runs to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,

    #[command(flatten)]
    store: StoreArgs,

    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let Args { workflow: graph, provider, since, until, min_cost, max_cost, .. } = args;
    let filter = Filter { graph, provider, since, until, min_cost, max_cost, ..Filter::default() };
    let found = args.store.open()?.map(|store| store.runs(&filter, args.limit)).transpose()?;
    runs::list(&found.unwrap_or_default(), args.json)
}

fn end(text: &str) -> Result<Timestamp, String> {
    let end_of = |date: Date| TimeZone::system().to_timestamp(date.tomorrow()?.into());
    Date::strptime("%F", text).and_then(end_of).or_else(|_| moment(text))
}
