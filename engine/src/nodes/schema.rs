//! Checks what a model or a person gave against a JSON Schema.

use serde_json::json;

use crate::machine::Question;
use crate::value::Value;

const MOST_COMPLAINTS: usize = 8;

/// Why `value` does not fit, if it does not. Where the schema asks for a secret, no value is quoted.
pub(crate) fn misfits(schema: &Value, value: &Value) -> Option<String> {
    let validator = match jsonschema::validator_for(&json!(schema)) {
        Ok(validator) => validator,
        Err(error) => return Some(format!("the schema is not valid: {error}")),
    };
    let parts = schema.get("properties").and_then(Value::as_map).into_iter().flat_map(|it| it.values());
    let has_secret = parts.chain([schema]).any(Question::is_secret);
    let complain = |error: jsonschema::ValidationError| {
        let complaint = if has_secret { error.masked().to_string() } else { error.to_string() };
        match error.instance_path().as_str().trim_start_matches('/') {
            "" => complaint,
            place => format!("in `{place}`, {complaint}"),
        }
    };
    let complaints: Vec<_> =
        validator.iter_errors(&json!(value)).take(MOST_COMPLAINTS).map(complain).collect();
    (!complaints.is_empty()).then(|| complaints.join("; "))
}
