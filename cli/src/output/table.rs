//! Rows of text in columns.

use super::{inert, style};

pub(crate) fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    painted(head, rows, |_, _, cell| cell)
}

/// `paint` is given each cell, padded, after the numbers of its row and its column.
pub(super) fn painted<const N: usize>(
    head: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    paint: impl Fn(usize, usize, String) -> String,
) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| inert(&cell).replace('\n', " ")));
    let rows: Vec<_> = [head.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or_default());
    let line = |(number, row): (usize, &[String; N])| {
        let padded = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        let join = |cells: Vec<String>| cells.join("  ").trim_end().to_owned();
        match number.checked_sub(1) {
            None => format!("{}\n", style::faint(join(padded.collect()))),
            Some(number) => {
                join(padded.enumerate().map(|(at, cell)| paint(number, at, cell)).collect()) + "\n"
            }
        }
    };
    rows.iter().enumerate().map(line).collect()
}
