use insta::assert_snapshot;

use crate::ide::testing::{DESK, DESK_TESTS, Editor, IR, STEPS, show};
use crate::ide::*;

fn tree(items: &[Item]) -> String {
    let item = |it: &Item| match &it.children[..] {
        [] => it.name.to_string(),
        children => format!("{}({})", it.name, tree(children)),
    };
    items.iter().map(item).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_outline_follows_the_file() {
    let of = |text: &str| tree(&outline(&Editor::new(text).file));
    assert_snapshot!(of(DESK), @"state(ticket, reply, score, verdict), nodes(triage, reply, review), routes(r-triage-question, r-triage-spam, r-review-1, r-review-2)");
    assert_snapshot!(of(STEPS), @"name, state(topic), steps(ask, route(r-route-1, r-route-default), go, stop)");
    assert_snapshot!(of(&format!("{DESK}{DESK_TESTS}$0")), @"scenarios(one redraft, junk)");
}

#[test]
fn a_search_finds_declarations_in_files_that_are_not_open() {
    let found = search(&Editor::new(&format!("{DESK}\n--- other.yaml\n{IR}")).workspace, "sv");
    assert_eq!(
        Vec::from_iter(found.iter().map(|(_, it, _)| show(it))),
        ["other.yaml: - {id: ‹save›, kind: echo}"]
    );
}

#[test]
fn values_and_comments_fold() {
    let file = Editor::new(
        "# a\n# b\nnodes:\n  a:\n    kind: template\n    template: |\n      x\n\n  b: {kind: echo}",
    )
    .file;
    let line = |offset| file.source.position(offset).line;
    let lines: Vec<_> =
        folds(&file).iter().map(|fold| (line(fold.span.start), line(fold.span.end))).collect();
    assert_eq!(lines, [(1, 2), (3, 9), (4, 7), (6, 7)]);
}

#[test]
fn names_inside_strings_are_coloured() {
    let file = Editor::new(&IR.replace("\\\"keep\\\"", "?v&:(eq ?v \\\"keep\\\")")).file;
    let in_clips = tokens(&file).into_iter().filter(|token| file.source.position(token.span.start).line == 9);
    let shown: Vec<_> =
        in_clips.map(|it| format!("{}={:?}", file.source.slice(it.span), it.category)).collect();
    assert_snapshot!(shown.join(" "), @"node-id=Keyword id=Key sort=Node verdict=Field value=Key ?v=Variable eq=Function ?v=Variable keep=Label");
}

#[test]
fn lenses_stand_above_graphs_and_scenarios() {
    let titles = |text: &str| {
        Vec::from_iter(lenses(&Editor::new(text).file).into_iter().map(|it| it.title)).join(", ")
    };
    assert_snapshot!(titles(&format!("{DESK}{DESK_TESTS}")), @"Simulate, Scenario: one redraft, Show compiled IR");
    assert_snapshot!(titles(&format!("{DESK}{DESK_TESTS}$0")), @"Run all tests, Run test, Simulate, ✓ Previewed, Run test, Simulate, Preview");
}
