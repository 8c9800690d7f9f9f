#![no_main]

use starpath_engine::value::{FormatSpec, Value};

libfuzzer_sys::fuzz_target!(|input: (i64, f64, &str, &str)| {
    let (integer, float, text, spec) = input;
    if let Ok(spec) = FormatSpec::parse(spec) {
        for value in [integer.into(), float.into(), text.into(), true.into(), Value::Null] {
            spec.apply(&value);
        }
    }
});
