//! Pieces of messages that many findings share.

const LISTED: usize = 12;

/// The one candidate that `written` is most likely a slip for.
pub fn closest<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    let allowed = (written.len() / 3).clamp(1, 3);
    let words = |name: &str| {
        let mut words: Vec<String> = name.split(['_', '-', ' ']).map(str::to_owned).collect();
        words.sort();
        words
    };
    let near = candidates.into_iter().filter(|name| name.len().abs_diff(written.len()) <= allowed);
    near.filter_map(|name| {
        let distance = strsim::osa_distance(&written, &name.to_lowercase());
        let is_slip = distance <= allowed && distance < written.len().max(name.len());
        let is_reordered = || name.len() == written.len() && words(name) == words(&written);
        (is_slip || is_reordered()).then_some((distance, name))
    })
    .min_by_key(|(distance, _)| *distance)
    .map(|(_, name)| name)
}

/// "; did you mean `a`?", for the end of a message about `written`, or nothing.
pub fn suggestion<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(written, candidates).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

/// "`a`, `b` or `c`", cut short when there are many.
pub fn listing(names: impl IntoIterator<Item = impl std::fmt::Display>, conjunction: &str) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(LISTED).map(|name| format!("`{name}`")).collect();
    let last = match names.count() {
        0 => shown.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    if shown.is_empty() { last } else { format!("{} {conjunction} {last}", shown.join(", ")) }
}

/// `a → b → … → y → z`, with no more than `most` parts.
pub fn trail<'a>(names: impl IntoIterator<Item = &'a str>, most: usize) -> String {
    let mut names = Vec::from_iter(names);
    if names.len() > most {
        let first = most / 4;
        names.splice(first..names.len() + first + 1 - most, ["…"]);
    }
    names.join(" → ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_slips_and_nothing_else() {
        let names = ["review", "file_write", "a", "draft"];
        assert_eq!(closest("reveiw", names), Some("review"));
        assert_eq!(closest("Draft", names), Some("draft"));
        assert_eq!(closest("write_file", names), Some("file_write"));
        assert_eq!(closest("b", names), None);
        assert_eq!(closest("publish", names), None);
    }

    #[test]
    fn lists_names() {
        assert_eq!(listing(["a"], "or"), "`a`");
        assert_eq!(listing(["a", "b", "c"], "and"), "`a`, `b` and `c`");
        assert!(listing(0..20, "or").ends_with("`11` or 8 more"));
    }

    #[test]
    fn leaves_out_the_middle_of_a_long_path() {
        assert_eq!(trail("a b c d".split(' '), 4), "a → b → c → d");
        assert_eq!(trail("a b c d e".split(' '), 4), "a → … → d → e");
    }
}
