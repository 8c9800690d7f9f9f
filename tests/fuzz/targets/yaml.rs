#![no_main]

use starpath_engine::syntax::{Cache, parse, reparse, to_yaml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (whole, mut cache) = (parse(text), Cache::default());
    reparse(text.rsplit_once(char::is_whitespace).map_or("", |(start, _)| start), &mut cache);
    let cached = reparse(text, &mut cache);
    assert_eq!((cached.root.value(), &cached.problems), (whole.root.value(), &whole.problems));
    if whole.problems.is_empty() {
        assert_eq!(parse(&to_yaml(&whole.root.value())).root.value().to_json(), whole.root.value().to_json());
    }
    starpath_fuzz::exercise(text);
});
