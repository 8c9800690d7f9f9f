use crate::diagnostic::{Code, Diagnostic, Span};
use crate::sources::Source;

/// How the keys of well-known services begin.
const PREFIXES: [&str; 17] = [
    "sk-",
    "sk_live_",
    "rk_live_",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "AIza",
    "hf_",
    "gsk_",
    "xai-",
    "lsk_",
    "tvly-",
];
/// How the names end that secrets are given under.
const LABELS: [&str; 10] = [
    "apikey",
    "api_key",
    "api-key",
    "access_key",
    "secret_key",
    "secret",
    "token",
    "password",
    "authorization",
    "bearer",
];
const SHORTEST: usize = 16;

/// Finds keys, tokens and passwords anywhere in a file: a comment is as public as the rest.
pub(in crate::check) fn lint(source: &Source, out: &mut Vec<Diagnostic>) {
    let text = &*source.text;
    let secrets =
        long_words(text).filter(|word| is_secret(&text[word.range()], &text[..word.start as usize]));
    out.extend(secrets.chain(url_passwords(text)).chain(private_keys(text)).map(|span| {
        Diagnostic::new(Code::InlineSecret, span, "this looks like a secret")
            .with_help("revoke it, and pass the new one in an environment variable or as a redacted input")
    }));
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn long_words(text: &str) -> impl Iterator<Item = Span> {
    let mut start = 0;
    text.as_bytes().split(|byte| !is_in_word(char::from(*byte))).filter_map(move |word| {
        let span = Span::new(start, start + word.len());
        start += word.len() + 1;
        (word.len() >= SHORTEST).then_some(span)
    })
}

fn is_secret(word: &str, before: &str) -> bool {
    // Words with dashes between them are a name, and `xxxx` or `YOUR_KEY_HERE` is no key.
    let is_random = |part: &str| {
        let classes = [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase];
        part.len() >= 12
            && part.contains(char::is_numeric)
            && classes.iter().filter(|is| part.chars().any(|c| is(&c))).count() > 1
    };
    let is_labelled = || {
        let before = before.trim_end_matches([' ', ':', '=', '"', '\'']);
        let label = before[before.trim_end_matches(is_in_word).len()..].to_ascii_lowercase();
        LABELS.iter().any(|known| label.trim_end_matches("_env").ends_with(known))
    };
    match PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix)) {
        Some(rest) => {
            rest.split(['-', '_']).any(is_random)
                || (rest.len() >= 32
                    && rest.contains(char::is_uppercase)
                    && rest.contains(char::is_lowercase))
        }
        None => word.split(['-', '_']).any(is_random) && is_labelled(),
    }
}

/// `scheme://user:PASSWORD@host`
fn url_passwords(text: &str) -> impl Iterator<Item = Span> {
    text.match_indices("://").filter_map(|(at, mark)| {
        let start = at + mark.len();
        let authority = text[start..].split(|c: char| c.is_whitespace() || "/?#\"'".contains(c)).next()?;
        let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        let is_stand_in = password.contains(['{', '$', '<', '*'])
            || ["", "password", "pass", "secret"].contains(&password.to_lowercase().as_str());
        let start = start + user.len() + 1;
        (!is_stand_in).then(|| Span::new(start, start + password.len()))
    })
}

fn private_keys(text: &str) -> impl Iterator<Item = Span> {
    let mut marks = text.match_indices("PRIVATE KEY-----").map(|(at, mark)| at + mark.len());
    std::iter::from_fn(move || Some(Span::new(marks.next()?, marks.next()?)))
}

#[test]
fn tells_secrets_from_names() {
    let random = "a1B2c3D4e5F6g7H8i9J0";
    let found = |line: String| {
        let (source, mut out) = (Source::new("/graph.yaml", line), Vec::new());
        lint(&source, &mut out);
        out.iter().map(|it| source.slice(it.span).replace(random, "…")).collect::<String>()
    };
    assert_eq!(found(format!("api_key_env: sk-proj-{random}")), "sk-proj-…");
    assert_eq!(found(format!("# old: ghp_{random}")), "ghp_…");
    assert_eq!(found(format!("headers: {{Authorization: \"Bearer {random}\"}}")), "…");
    assert_eq!(found(format!("url: https://example.com/?api_key={random}&q=1")), "…");
    assert_eq!(found("database: postgres://app:hunter2@db/app".into()), "hunter2");
    for harmless in [
        "api_key_env: OPENAI_API_KEY_2",
        "id: sk-learn-pipeline-v2-classifier",
        "token: sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "tokenizer: cl100k_base_version2024ab",
        "secret_name: prod-db-credentials2024",
        "url: https://example.com:8080?to=ada@example.com",
        "expected_sha256: 9f86d081884c7d659a2feaa0c55ad015",
        "url: https://app:{state.password}@example.com:8443/a@b",
    ] {
        assert_eq!(found(harmless.into()), "", "{harmless}");
    }
}
