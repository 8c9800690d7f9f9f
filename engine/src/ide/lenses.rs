//! Commands that stand above a graph and above each scenario.

use super::File;
use crate::diagnostic::Span;
use crate::graph::Dialect;
use crate::value::Str;

#[derive(Debug)]
pub struct Lens {
    pub span: Span,
    pub title: String,
    pub command: LensCommand,
    pub scenario: Option<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LensCommand {
    Simulate,
    ChooseScenario,
    ShowIr,
    Test,
}

pub fn lenses(file: &File) -> Vec<Lens> {
    use LensCommand::*;
    let top = file.syntax.root.entries().first().map_or(Span::default(), |entry| entry.key.span);
    let chosen = file.chosen_scenario().map(|scenario| &scenario.name.text);
    let lens = |title: &str, command| Lens { span: top, title: title.to_owned(), command, scenario: None };
    let mut lenses = Vec::new();
    if file.is_graph() {
        lenses.push(lens("Simulate", Simulate));
        lenses.push(lens(&format!("Scenario: {}", chosen.map_or("none", Str::as_str)), ChooseScenario));
        lenses.extend((file.graph.dialect != Dialect::AgentLoom).then(|| lens("Show compiled IR", ShowIr)));
    }
    if let Some(suite) = file.suite_if_own() {
        lenses.push(lens("Run all tests", Test));
        for name in suite.scenarios.iter().map(|scenario| &scenario.name) {
            let choose = if chosen == Some(&name.text) { "✓ Previewed" } else { "Preview" };
            let own = |(title, command)| Lens {
                span: name.span,
                scenario: Some(name.text.clone()),
                ..lens(title, command)
            };
            lenses.extend([("Run test", Test), ("Simulate", Simulate), (choose, ChooseScenario)].map(own));
        }
    }
    lenses
}
