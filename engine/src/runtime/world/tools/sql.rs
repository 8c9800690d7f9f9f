//! `std.sql_query` on SQLite.

use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, InterruptHandle, OpenFlags, params_from_iter};

use super::arguments::Arguments;
use super::files::existing_file;
use super::permissions::Guard;
use super::{MOST_BYTES, PATIENCE, in_background};
use crate::value::Value;

const MOST_ROWS: usize = 10_000;

/// Ends the query when nobody waits for it any more.
struct Interrupter(InterruptHandle);

impl Drop for Interrupter {
    fn drop(&mut self) {
        self.0.interrupt();
    }
}

pub(super) async fn query(guard: &Guard, arguments: Arguments<'_>) -> Result<Value, String> {
    let (database, engine) = (arguments.text("database"), arguments.text("engine"));
    if engine != "sqlite" {
        return Err(format!("`engine` must be `sqlite` or `duckdb`, not `{engine}`"));
    }
    let connection =
        Connection::open_with_flags(existing_file(guard, database)?, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .map_err(|error| format!("cannot open {database}: {error}"))?;
    let _interrupter = Interrupter(connection.get_interrupt_handle());
    let parameters = arguments.get("params").and_then(Value::as_list).unwrap_or_default();
    let parameters: Vec<_> = parameters.iter().map(to_sql).collect();
    let (sql, most) = (arguments.text("query").to_owned(), arguments.count("max_rows", MOST_ROWS));
    let rows = in_background(move || match select(&connection, &sql, parameters, most) {
        Ok(Some(rows)) => Ok(rows),
        Ok(None) => Err("the query must be one statement that reads rows and changes nothing".to_owned()),
        Err(error) => Err(format!("the query failed: {error}")),
    });
    let late = |_| Err(format!("the query took more than {PATIENCE:?}"));
    tokio::time::timeout(PATIENCE, rows).await.unwrap_or_else(late)
}

/// Gives nothing for a statement that does more than read.
fn select(
    connection: &Connection,
    sql: &str,
    parameters: Vec<Sql>,
    most: usize,
) -> rusqlite::Result<Option<Value>> {
    let mut statement = connection.prepare(sql)?;
    let columns: Vec<String> = statement.column_names().map(Into::into).collect();
    // A read-only connection would still let `ATTACH` and `VACUUM INTO` reach other files.
    if !statement.readonly() || columns.is_empty() {
        return Ok(None);
    }
    let (mut cursor, mut rows, mut bytes) = (statement.query(params_from_iter(parameters))?, Vec::new(), 0);
    let is_truncated = loop {
        let Some(row) = cursor.next()? else { break false };
        let cells: Vec<_> = (0..columns.len()).map(|at| row.get_ref(at)).collect::<Result<_, _>>()?;
        bytes += cells.iter().map(|cell| cell.as_bytes().map_or(8, <[u8]>::len)).sum::<usize>();
        if rows.len() == most || bytes > MOST_BYTES {
            break true;
        }
        rows.push(Value::map(columns.iter().zip(cells.into_iter().map(from_sql))));
    };
    let count = rows.len();
    Ok(Some(Value::map([
        ("columns", Value::list(columns)),
        ("rows", rows.into()),
        ("row_count", count.into()),
        ("truncated", is_truncated.into()),
    ])))
}

fn to_sql(value: &Value) -> Sql {
    match value {
        Value::Null => Sql::Null,
        Value::Bool(flag) => Sql::Integer((*flag).into()),
        Value::Int(number) => Sql::Integer(*number),
        Value::Float(number) => Sql::Real(*number),
        Value::Text(text) => Sql::Text(text.to_string()),
        Value::List(_) | Value::Map(_) => Sql::Text(value.to_json()),
    }
}

fn from_sql(cell: ValueRef) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.is_finite().then_some(number).into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).as_ref().into(),
        ValueRef::Blob(bytes) => format!("b'{}'", bytes.escape_ascii()).into(),
    }
}
