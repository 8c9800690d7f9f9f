//! Types files a character at a time, and holds every answer against a fresh open's.

use std::path::Path;

use crate::diagnostic::Span;
use crate::ide::testing::{DESK, DESK_TESTS, IR, STEPS};
use crate::ide::*;
use crate::testing::snapshot;

const ANCHORED: &str = "id: é\r
state:\r
  topic: str # 😀\r
nodes:\r
  one: &base\r
    kind: template\r
    template: |\r
      Привет {topic}\r
    out: topic\r
  two:\r
    <<: *base\r
";

/// What every feature says with the cursor at `offset`.
fn answers(workspace: &Workspace, file: &File, offset: u32) -> String {
    let text = &file.source.text;
    let completions = complete(workspace, file, offset);
    assert!(completions.items.is_empty() || completions.span.touches(offset), "{text}");
    let (tokens, highlights) = (tokens(file), highlights(file, offset));
    let spans = tokens.iter().map(|token| token.span).chain(highlights.iter().map(|(span, _)| *span));
    assert!(spans.chain([completions.span]).all(|span| text.get(span.range()).is_some()), "{text}");
    let places = |places: Vec<Location>| {
        Vec::from_iter(places.into_iter().map(|it| (it.source.path.clone(), it.span)))
    };
    let edits = |changes: Vec<Change>| Vec::from_iter(changes.into_iter().map(|change| change.edits));
    let actions = actions(workspace, file, Span { start: offset, end: offset });
    let at_cursor = (
        completions,
        hover(file, offset),
        highlights,
        places(definition(workspace, file, offset)),
        places(references(workspace, file, offset).into_iter().map(|(place, _)| place).collect()),
        rename(workspace, file, offset, "other").map(edits),
        edits(actions.into_iter().map(|action| action.change).collect()),
    );
    let (findings, hints) = (&file.findings()[0].diagnostics, hints(file, Span::new(0, text.len())));
    let links = links(workspace, file).len();
    format!("{at_cursor:?}\n{:?}", (findings, hints, tokens, outline(file), folds(file), lenses(file), links))
}

/// Types `whole[range]` into the rest of `whole`.
fn type_in(workspace: &mut Workspace, path: &Path, whole: &str, range: std::ops::Range<usize>) {
    let mut fresh = workspace.clone();
    for (at, typed) in whole[range.clone()].char_indices() {
        let offset = range.start + at + typed.len_utf8();
        let text = [&whole[..offset], &whole[range.end..]].concat();
        workspace.edit(path, &*text);
        fresh.close(path);
        fresh.edit(path, &*text);
        let [typed, opened] =
            [&*workspace, &fresh].map(|it| it.file(path).map(|file| answers(it, &file, offset as u32)));
        // A fresh open cannot know that broken text was a graph before.
        assert!(opened.is_none() || typed == opened, "{text}\n{typed:?}\n{opened:?}");
    }
}

/// From nothing, and then some lines again in the middle of the rest.
fn type_file(name: &str, whole: &str, seed: u64) {
    let (path, mut random) = (Path::new(name), fastrand::Rng::with_seed(seed));
    let mut workspace = Workspace::new(snapshot(DESK), Vec::new());
    type_in(&mut workspace, path, whole, 0..whole.len());
    let starts: Vec<_> = whole.match_indices('\n').map(|(end, _)| end + 1).collect();
    for _ in 0..3 {
        let line = random.usize(..starts.len() - 1);
        type_in(&mut workspace, path, whole, starts[line]..starts[line + 1] - 1);
    }
    assert!(workspace.file(path).is_some());
}

#[test]
fn the_authoring_format() {
    type_file("/graph.yaml", DESK, 1);
}

#[test]
fn anchors_wide_characters_and_crlf() {
    type_file("/graph.yaml", ANCHORED, 2);
}

#[test]
fn the_ir() {
    type_file("/graph.yaml", IR, 3);
}

#[test]
fn an_agentloom_workflow() {
    type_file("/graph.yaml", STEPS, 4);
}

#[test]
fn a_test_file() {
    type_file("/graph.test.yaml", DESK_TESTS.split_once(".yaml\n").unwrap().1, 5);
}
