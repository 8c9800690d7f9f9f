//! Limits on what a run spends. A price is known only after a call, so the call that passes one is kept.

use crate::graph::Graph;
use crate::machine::Stop;
use crate::nodes::{Request, Site};
use crate::runtime::world::Call;

/// The flag, which stands in for the outermost file's budget. A subgraph's own holds as well.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget(pub(crate) Option<f64>);

/// One budget that a call is under.
struct Account<'a> {
    /// The subgraph node that it is for, unless it is the run's.
    holder: Option<&'a Site<'a>>,
    limit: f64,
    spent: f64,
}

impl Budget {
    /// Whether calls inside these graphs are under any limit.
    pub(super) fn limits<'a>(self, graphs: impl IntoIterator<Item = &'a Graph>) -> bool {
        self.0.is_some() || graphs.into_iter().any(|graph| graph.options.budget_usd.is_some())
    }

    /// Refuses a model once a budget is used up, and every effect once it is passed. `wasted` is what
    /// earlier attempts at this one have cost.
    pub(crate) fn admit(self, call: Call, request: &Request, wasted: f64) -> Result<(), Stop> {
        let is_out = |it: &Account| {
            it.spent > it.limit || (it.spent == it.limit && matches!(request, Request::Model(_)))
        };
        let Some(Account { holder, limit, spent }) = self.accounts(call, wasted).find(is_out) else {
            return Ok(());
        };
        let message = format!("the budget of ${limit} is used up: ${spent:.6} is spent");
        Err(match holder {
            None => Stop::fatal(format!("{message}; to go on, resume with a higher --budget")),
            Some(holder) => format!("in `{}`, {message}", holder.path()).into(),
        })
    }

    /// Says so if `cost` passes a budget, since no later effect may come to say it.
    pub(crate) fn note(self, call: Call, cost: f64) {
        if let Some(Account { limit, .. }) =
            self.accounts(call, cost).find(|it| cost > 0.0 && it.spent > it.limit)
        {
            call.notice(&format!("this call took the spending past the budget of ${limit}"));
        }
    }

    /// As they stand with `more` spent.
    fn accounts(self, call: Call<'_>, more: f64) -> impl Iterator<Item = Account<'_>> {
        let mut inside = call.site.used().cost_usd;
        call.site.lineage().filter_map(move |site| {
            let (holder, own) = (site.parent(), site.graph.options.budget_usd);
            inside += holder.map_or(0.0, |holder| holder.used().cost_usd);
            let (limit, spent) =
                if holder.is_some() { (own?, inside) } else { (self.0.or(own)?, call.spent.cost_usd) };
            Some(Account { holder, limit, spent: spent + more })
        })
    }
}
