//! Stored runs: as a table, and one by one.

use std::fmt::Write;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use starpath_engine::machine::{Status, Step};
use starpath_engine::nodes::Answer;
use starpath_engine::runtime::{Report, stored_answers};
use starpath_engine::store::{self, Run, Store};
use starpath_engine::value::{Map, Value};

use super::{count, dollars, duration, inert, progress, style, summary, trace};

/// The most characters of a question or an error that a table shows.
const REMARK: usize = 60;

/// All that the journal says about one run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Transcript {
    pub(crate) run: Run,
    pub(crate) steps: Vec<Step>,
    pub(crate) answers: Vec<(String, Answer)>,
    pub(crate) state: Map,
}

impl Transcript {
    pub(crate) fn read(store: &Store, run: Run) -> store::Result<Self> {
        let (steps, state) = (store.steps(&run, 0..run.steps)?, store.memory(&run, run.steps)?.state);
        Ok(Self { answers: stored_answers(store, &run)?, run, steps, state })
    }

    pub(crate) fn json(&self) -> Json {
        let mut json = json!(self.run);
        let answer = |(node, answer): &(String, Answer)| json!({"node": node, "value": answer.value, "rejected": answer.is_rejection, "timed_out": answer.timed_out, "actor": answer.actor});
        (json["steps"], json["state"]) = (trace::steps_json(&self.steps), json!(self.state));
        json["answers"] = self.answers.iter().map(answer).collect();
        if let Some(pending) = &self.run.pending {
            let question = &pending.question;
            json["pendingPrompt"] = json!({"description": question.prompt, "schema": question.schema, "widget": question.form, "transition": pending.node});
        }
        json
    }

    pub(crate) fn text(&self) -> String {
        let Self { run, steps, answers, state } = self;
        let mut out =
            format!("{} {}  {}\n", style::strong(inert(&run.graph)), run.run_id, style::faint(started(run)));
        run.parent_run_id.iter().for_each(|parent| _ = writeln!(out, "forked from {parent}"));
        out.extend(steps.iter().enumerate().map(|(number, step)| progress::step_lines(number, step, true)));
        for (node, answer) in answers {
            let who = answer.actor.as_deref().unwrap_or("somebody");
            let line = match &answer.value {
                _ if answer.timed_out => format!("nobody answered `{node}` in time"),
                _ if answer.is_rejection => format!("{who} rejected `{node}`"),
                Value::Null | Value::Bool(true) => format!("{who} approved `{node}`"),
                value => format!("{who} answered `{node}`: {}", value.to_json()),
            };
            _ = writeln!(out, "{}", inert(&line));
        }
        let totals = format!(
            "({}, {}, {})",
            count(run.steps, "step"),
            count(run.usage.tokens as usize, "token"),
            dollars(run.usage.cost_usd)
        );
        let remark = remark(run).map(|remark| format!(": {}", inert(remark))).unwrap_or_default();
        _ = writeln!(out, "{}{remark}  {}", style::status(run.status, run.status), style::faint(totals));
        out + &summary::fields(state)
    }
}

impl From<Transcript> for Report {
    fn from(Transcript { run, state, .. }: Transcript) -> Self {
        Self { duration: run.duration(), run, state }
    }
}

pub(crate) fn table(runs: &[Run]) -> String {
    let row = |run: &Run| {
        let remark = inert(remark(run).and_then(|it| it.lines().next()).unwrap_or_default());
        let took = if run.status == Status::Waiting { "-".to_owned() } else { duration(run.duration()) };
        let remark = remark
            .char_indices()
            .nth(REMARK)
            .map_or(remark.clone(), |(end, _)| format!("{}…", &remark[..end]));
        [
            run.run_id.clone(),
            run.status.to_string(),
            inert(&run.graph),
            started(run),
            run.steps.to_string(),
            took,
            dollars(run.usage.cost_usd),
            remark,
        ]
    };
    let head = ["RUN", "STATUS", "GRAPH", "STARTED", "STEPS", "TOOK", "COST", ""];
    let paint = |run: usize, column, cell| {
        if column == 1 { style::status(runs[run].status, cell).to_string() } else { cell }
    };
    super::table::painted(head, runs.iter().map(row), paint)
}

fn remark(run: &Run) -> Option<&str> {
    run.pending.as_ref().map(|pending| &*pending.question.prompt).or(run.error.as_deref())
}

fn started(run: &Run) -> String {
    run.started_at.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string()
}
