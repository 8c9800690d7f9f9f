//! The hashes by which AgentLoom finds a reply: SHA-256 of Python's `json.dumps(sort_keys=True)`.

use std::fmt::Write;

use crate::graph::sha256_hex;
use crate::nodes::model::ModelRequest;
use crate::runtime::world::models::DEFAULT_MODEL;
use crate::value::Value;

/// Covers all that the file says about a request, and `model` in place of the file's.
pub(crate) fn request_hash(request: &ModelRequest, model: Option<&str>) -> String {
    let whole = Value::from_serialize(request);
    let part = |key: &'static str| Some((key, whole.get(key)?.clone()));
    let extra = ["attachments", "thinking", "tools", "tool_choice", "schema"].into_iter().filter_map(part);
    let own = ["messages", "temperature", "max_tokens"].map(|key| part(key).unwrap_or((key, Value::Null)));
    let model = model.or(request.wanted.name()).unwrap_or(DEFAULT_MODEL);
    hash(&Value::map(own.into_iter().chain([("model", model.into()), ("extra", Value::map(extra))])))
}

pub(super) fn messages_hash(request: &ModelRequest) -> String {
    hash(&Value::from_serialize(&request.messages))
}

pub(super) fn hash(value: &Value) -> String {
    let mut json = String::new();
    dump(value, &mut json);
    sha256_hex(json)
}

fn dump(value: &Value, json: &mut String) {
    match value {
        Value::Float(_) => *json += &value.to_text(),
        Value::List(items) => {
            json.push('[');
            for (at, item) in items.iter().enumerate() {
                *json += if at == 0 { "" } else { ", " };
                dump(item, json);
            }
            json.push(']');
        }
        Value::Map(map) => {
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_by_key(|(key, _)| *key);
            json.push('{');
            for (at, (key, item)) in entries.into_iter().enumerate() {
                *json += if at == 0 { "" } else { ", " };
                dump(&key.clone().into(), json);
                *json += ": ";
                dump(item, json);
            }
            json.push('}');
        }
        scalar => {
            for unit in scalar.to_json().encode_utf16() {
                match u8::try_from(unit) {
                    Ok(ascii @ ..0x7f) => json.push(ascii.into()),
                    _ => _ = write!(json, "\\u{unit:04x}"),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hashes are Python's.
    #[test]
    fn requests_hash_as_in_agentloom() {
        let request =
            r#"{"messages": [{"role": "user", "content": "é \"🙁\"\n\u007f"}], "temperature": 1e-5}"#;
        let request = serde_json::from_str(request).unwrap();
        assert_eq!(
            messages_hash(&request),
            "60b04dc8c6fa8ff08cdf3e1a66e842760db39428e987ad3739ac7c713060b0b7"
        );
        assert_eq!(
            request_hash(&request, None),
            "51514aba3760481bb5522918d9804b8f22436484fc3d2b5d32ace62d121addf2"
        );
    }
}
