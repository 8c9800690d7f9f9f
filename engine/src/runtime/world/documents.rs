//! Stargraph's SQLite document store: searching one, and filling one.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension, params};
use rustc_hash::FxHashMap;

use super::Call;
use super::tools::{Grant, Need, Tools};
use crate::graph::Graph;
use crate::nodes::model::{Passage, SearchRequest};
use crate::value::Value;

/// The most characters of a document that a model is shown.
const SHOWN: usize = 8000;
/// The size of a piece of a file. Stargraph shows a model no more of a document than this.
const PIECE: usize = 1500;

pub(super) fn needs(graph: &Graph) -> Vec<Need> {
    let nodes = graph.with_subgraphs().into_iter().flat_map(|graph| &graph.nodes);
    let stores =
        nodes.flat_map(|node| node.config.get("stores").items().iter().map(move |store| (node, store)));
    let needs = stores.filter_map(|(node, store)| {
        let grant = Grant::Path(store.get("path").as_str()?.into());
        Some(Need { grant, reason: format!("`{}` searches the documents there", node.id) })
    });
    needs.collect()
}

pub(super) fn search(call: Call, tools: &Tools, request: &SearchRequest) -> Result<Value, String> {
    let (name, path) = (&request.path, tools.readable(call, &request.path)?);
    if !path.exists() {
        call.notice(&format!("{name} does not exist; fill it with `starpath index FOLDER --store {name}`"));
        return Ok(Vec::new().into());
    }
    let found = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).and_then(|store| {
        if request.is_by_id { passages(&store, [request.query.to_string()]) } else { best(&store, request) }
    });
    Ok(Value::from_serialize(&found.map_err(|error| format!("{name} is not a document store: {error}"))?))
}

/// Ranks by BM25, keeping of each document only how often it holds the query's words.
fn best(store: &Connection, request: &SearchRequest) -> rusqlite::Result<Vec<Passage>> {
    const SATURATION: f64 = 1.2;
    const LENGTH_WEIGHT: f64 = 0.75;
    let query = request.query.to_lowercase();
    let terms: FxHashMap<&str, usize> = words(&query).zip(0..).collect();
    let mut select = store.prepare("SELECT doc_id, content FROM documents WHERE is_text LIMIT ?")?;
    let mut rows = select.query([request.scan_limit.map_or(-1, |limit| limit as i64)])?;
    let (mut documents, mut all_words, mut matches) = (0.0, 0.0, Vec::new());
    let mut holders = FxHashMap::<usize, f64>::default();
    while let Some(row) = rows.next()? {
        let (mut counts, mut length) = (FxHashMap::<usize, f64>::default(), 0.0);
        for word in words(&text(row, 1)?.to_lowercase()) {
            length += 1.0;
            terms.get(word).into_iter().for_each(|term| *counts.entry(*term).or_default() += 1.0);
        }
        (documents, all_words) = (documents + 1.0, all_words + length);
        counts.keys().for_each(|term| *holders.entry(*term).or_default() += 1.0);
        if !counts.is_empty() {
            matches.push((row.get::<_, String>(0)?, counts, length));
        }
    }
    let scored = matches.into_iter().map(|(id, counts, length)| {
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length * documents / all_words);
        let rarity = |term| ((documents + 1.0) / (holders[term] + 0.5)).ln();
        (counts.iter().map(|(term, count)| rarity(term) * count / (count + damping)).sum::<f64>(), id)
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    passages(store, scored.into_iter().take(request.count).map(|(_, id)| id))
}

/// Those of `ids` that the store holds.
fn passages(store: &Connection, ids: impl IntoIterator<Item = String>) -> rusqlite::Result<Vec<Passage>> {
    let mut select = store.prepare("SELECT content FROM documents WHERE is_text AND doc_id = ?")?;
    let passage = |id: String| {
        let whole = select.query_row([&id], |row| text(row, 0)).optional().transpose()?;
        Some(whole.map(|whole| Passage { id: id.into(), text: whole.chars().take(SHOWN).collect() }))
    };
    ids.into_iter().filter_map(passage).collect()
}

fn text(row: &rusqlite::Row, column: usize) -> rusqlite::Result<String> {
    Ok(String::from_utf8_lossy(row.get_ref(column)?.as_bytes()?).into_owned())
}

/// Chinese and Japanese put no spaces between words, so there each character counts as one.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| matches!(c, '\u{3040}'..='\u{9fff}');
    text.split(|c: char| !c.is_alphanumeric()).flat_map(move |run| run.split_inclusive(is_word))
}

/// Stores each text in pieces, in place of what was stored under its name, or with `clears` in place of
/// everything. Gives the number of pieces.
pub fn index(
    path: &Path,
    texts: impl IntoIterator<Item = (String, String)>,
    clears: bool,
) -> rusqlite::Result<usize> {
    let (mut store, now, mut stored) = (Connection::open(path)?, jiff::Timestamp::now().to_string(), 0);
    let change = store.transaction()?;
    change.execute_batch(
        "CREATE TABLE IF NOT EXISTS documents (doc_id TEXT PRIMARY KEY, content BLOB NOT NULL,
         is_text INTEGER NOT NULL, metadata BLOB NOT NULL, created_at TEXT NOT NULL)",
    )?;
    change.execute("DELETE FROM documents WHERE ?", [clears])?;
    for (name, text) in texts {
        let forget =
            "DELETE FROM documents WHERE doc_id = ?1 OR (doc_id >= ?1 || '#' AND doc_id < ?1 || '$')";
        change.prepare_cached(forget)?.execute([&name])?;
        let (pieces, metadata) = (pieces(&text), Value::map([("source", name.as_str().into())]).to_json());
        for (at, piece) in pieces.iter().enumerate() {
            let id = if pieces.len() == 1 { name.clone() } else { format!("{name}#{}", at + 1) };
            let mut insert =
                change.prepare_cached("INSERT OR REPLACE INTO documents VALUES (?, ?, 1, ?, ?)")?;
            stored += insert.execute(params![id, piece.as_bytes(), metadata.as_bytes(), now])?;
        }
    }
    change.commit().map(|()| stored)
}

/// Cuts between paragraphs where it can, else between lines, sentences or words.
fn pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), text.trim());
    while let Some((limit, _)) = rest.char_indices().nth(PIECE) {
        let cut = |gap: &str| Some(rest[..limit].rfind(gap).filter(|at| *at > limit / 3)? + gap.len());
        let (piece, after) =
            rest.split_at(["\n\n", "\n", ". ", " "].into_iter().find_map(cut).unwrap_or(limit));
        pieces.push(piece.trim_end());
        rest = after.trim_start();
    }
    pieces.extend((!rest.is_empty()).then_some(rest));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(texts: &[(&str, &str)], query: &str) -> Vec<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        index(file.path(), texts.iter().map(|(name, text)| (name.to_string(), text.to_string())), false)
            .unwrap();
        let request = SearchRequest {
            path: "".into(),
            query: query.into(),
            count: 2,
            scan_limit: None,
            is_by_id: false,
        };
        best(&Connection::open(file.path()).unwrap(), &request)
            .unwrap()
            .iter()
            .map(|it| it.id.to_string())
            .collect()
    }

    #[test]
    fn a_rare_word_outweighs_common_ones() {
        let texts = [
            ("a", "what is the way"),
            ("b", "Refunds take a week"),
            ("c", "what is the time"),
            ("d", "what is the"),
        ];
        assert_eq!(found(&texts, "What is the rule on refunds?")[0], "b");
        assert!(found(&texts, "nothing here").is_empty());
    }

    #[test]
    fn text_without_spaces_is_found() {
        assert_eq!(found(&[("a", "退款需要七天"), ("b", "今日下雨")], "退款"), ["a"]);
    }

    #[test]
    fn a_text_that_shrinks_leaves_no_pieces_behind() {
        assert!(found(&[("a", &"old ".repeat(1000)), ("a", "new")], "old").is_empty());
    }

    #[test]
    fn pieces_are_small_and_lose_nothing() {
        let text = ["é".repeat(4000), "word ".repeat(700), "A line.\n".repeat(400)].join("\n\n");
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        assert!(pieces(&text).iter().all(|piece| piece.chars().count() <= PIECE));
        assert_eq!(squeezed(&pieces(&text).concat()), squeezed(&text));
    }
}
