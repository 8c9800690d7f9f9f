//! Applies the fixes of findings, as long as that makes the file better.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, Edit, Fix, Span, apply};

/// How many times fixes may uncover more fixes before the result is judged.
const DEPTH: usize = 8;

/// `text` with every fix that adds no error, and the number of those. `check` gives a text's findings.
pub fn fix(text: &str, check: impl Fn(&str) -> Vec<Diagnostic>) -> (String, usize) {
    let mut best = Version { text: text.to_owned(), findings: check(text), fixed: 0 };
    // Each round that changes anything leaves fewer findings, so this ends.
    loop {
        let before = best.fixed;
        let fixes = best.fixes();
        improve(&mut best, &fixes, &check);
        if best.fixed == before {
            return (best.text, best.fixed);
        }
    }
}

/// Takes all of `fixes` if that is better, and else looks for the good ones in each half.
fn improve(best: &mut Version, fixes: &[Fix], check: &impl Fn(&str) -> Vec<Diagnostic>) -> bool {
    if fixes.is_empty() {
        return false;
    }
    let first = best.with(fixes, check);
    let next = |version: &Version| {
        Some(version.fixes()).filter(|it| !it.is_empty()).map(|it| version.with(&it, check))
    };
    if let Some(better) =
        std::iter::successors(Some(first), next).take(DEPTH).find(|it| it.is_better_than(best))
    {
        *best = better;
        return true;
    }
    let (early, late) = fixes.split_at(fixes.len() / 2);
    !early.is_empty() && (improve(best, early, check) || improve(best, late, check))
}

struct Version {
    text: String,
    findings: Vec<Diagnostic>,
    fixed: usize,
}

impl Version {
    /// In the order of the text. Of two that touch, the later one waits.
    fn fixes(&self) -> Vec<Fix> {
        let reach =
            |fix: &Fix| fix.edits.iter().map(|edit| edit.span).reduce(Span::cover).unwrap_or_default();
        let mut fixes: Vec<Fix> = self.findings.iter().filter_map(|it| it.fix.clone()).collect();
        fixes.sort_by_key(reach);
        fixes.dedup_by(|later, earlier| reach(later).start <= reach(earlier).end);
        fixes
    }

    fn with(&self, fixes: &[Fix], check: &impl Fn(&str) -> Vec<Diagnostic>) -> Self {
        let edits: Vec<Edit> = fixes.iter().flat_map(|fix| fix.edits.clone()).collect();
        let text = apply(&self.text, &edits);
        Self { findings: check(&text), text, fixed: self.fixed + fixes.len() }
    }

    fn is_better_than(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.errors(), other.errors());
        let weight = |version: &Self| (version.errors().values().sum::<usize>(), version.findings.len());
        mine.iter().all(|(code, count)| theirs.get(code).is_some_and(|had| count <= had))
            && weight(self) < weight(other)
    }

    fn errors(&self) -> FxHashMap<Code, usize> {
        let mut counts = FxHashMap::default();
        self.findings
            .iter()
            .filter(|it| it.is_error())
            .for_each(|it| *counts.entry(it.code).or_default() += 1);
        counts
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;
    use crate::check::{Policy, check};
    use crate::testing::{load_files, seeded};

    fn findings(text: &str) -> Vec<Diagnostic> {
        check(&load_files(text), &Policy::default()).remove(0).diagnostics
    }

    #[test]
    fn a_fix_that_uncovers_another_is_followed() {
        let text = "\u{feff}state: {text: str}\r\nnodes: # mine\r\n  a: {kind: summarise, inptu: txet}\r\n";
        let mended = "\u{feff}state: {text: str}\r\nnodes: # mine\r\n  a: {kind: summarize, input: text}\r\n";
        assert_eq!(fix(text, findings), (mended.to_owned(), 3));
    }

    #[test]
    fn a_fix_that_adds_an_error_is_left_out() {
        let text = "state: {text: str, n: int}\nnodes: {a: {kind: template, template: '{txet}', out: nn}}";
        assert_eq!(fix(text, findings), (text.replace("txet", "text"), 1));
    }

    /// The mended examples of all findings.
    fn sound_graphs() -> Vec<&'static str> {
        let examples =
            Code::ALL.iter().filter_map(|code| code.doc().split("```yaml\n").nth(2)?.split("```").next());
        examples.filter(|example| !example.contains("\n--- ")).collect()
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn fixes_settle_and_never_add_an_error(
            graph in select(sound_graphs()),
            slips in prop::collection::vec((any::<Index>(), "[a-z]?"), 1..5),
        ) {
            let mut text = graph.to_owned();
            for (place, typed) in slips {
                let letters: Vec<_> = text.match_indices(|c: char| c.is_ascii_alphabetic()).map(|it| it.0).collect();
                let at = *place.get(&letters);
                text.replace_range(at..=at, &typed);
            }
            let (fixed, _) = fix(&text, findings);
            let errors = |text: &str| findings(text).iter().filter(|it| it.is_error()).count();
            prop_assert!(errors(&fixed) <= errors(&text));
            prop_assert_eq!(fix(&fixed, findings), (fixed.clone(), 0));
        }
    }
}
