//! The order within each row, for few crossings: each slot moves to the mean of its neighbours.

use super::grid::Grid;

const SWEEPS: usize = 11;

pub(super) fn untangle(grid: &mut Grid) {
    let (mut fewest, mut best) = (usize::MAX, Vec::new());
    let mut keys = vec![None; grid.slots.len()];
    for sweep in 0..SWEEPS {
        // Slots that tie change places now and then, which gets the search unstuck.
        let (channels, flips_ties) = (0..grid.rows.len() - 1, sweep % 4 == 3);
        if sweep % 2 == 0 {
            channels.for_each(|channel| sort_row(grid, channel + 1, channel, flips_ties, &mut keys));
        } else {
            channels.rev().for_each(|channel| sort_row(grid, channel, channel, flips_ties, &mut keys));
        }
        let count = (0..grid.rows.len()).map(|channel| crossings(grid, channel)).sum();
        if count < fewest {
            (fewest, best) = (count, grid.rows.clone());
        }
        if count == 0 {
            break;
        }
    }
    grid.rows = best;
    (0..grid.rows.len()).for_each(|row| grid.renumber(row));
}

/// Sorts `row` by its links through `channel`.
fn sort_row(grid: &mut Grid, row: usize, channel: usize, flips_ties: bool, keys: &mut [Option<f64>]) {
    let mut sums = vec![(0, 0); grid.rows[row].len()];
    for (upper, lower) in grid.links_in(channel).filter_map(|link| grid.ends(link)) {
        let (own, other) = if row == channel { (upper, lower) } else { (lower, upper) };
        let (sum, count) = &mut sums[grid.slots[own].place];
        (*sum, *count) = (*sum + grid.slots[other].place, *count + 1);
    }
    for (slot, (sum, count)) in grid.rows[row].iter().zip(sums) {
        keys[*slot] = (count > 0).then(|| sum as f64 / f64::from(count));
    }
    // Where a loop turns, its two ends keep together.
    for turn in grid.links_in(channel).filter(|link| grid.ends(link).is_none()) {
        keys[turn.spoke()] = keys[turn.hub];
    }
    let mut before = None;
    for slot in &grid.rows[row] {
        keys[*slot] = keys[*slot].or(before);
        before = keys[*slot];
    }
    if flips_ties {
        grid.rows[row].reverse();
    }
    grid.rows[row].sort_by(|a, b| keys[*a].unwrap_or(-1.0).total_cmp(&keys[*b].unwrap_or(-1.0)));
    grid.renumber(row);
}

fn crossings(grid: &Grid, channel: usize) -> usize {
    let place = |slot: usize| grid.slots[slot].place;
    let (mut count, mut pairs) = (0, Vec::new());
    for link in grid.links_in(channel) {
        match grid.ends(link) {
            Some((upper, lower)) => pairs.push((place(upper), place(lower))),
            None => count += place(link.from).abs_diff(place(link.to)) - 1,
        }
    }
    pairs.sort_unstable();
    count + inversions(&mut Vec::from_iter(pairs.into_iter().map(|(_, lower)| lower)))
}

/// Sorts `places`, and counts the pairs of them that were out of order.
fn inversions(places: &mut [usize]) -> usize {
    if places.is_sorted() {
        return 0;
    }
    let (left, right) = places.split_at_mut(places.len() / 2);
    let within = inversions(left) + inversions(right);
    let across: usize = right.iter().map(|place| left.len() - left.partition_point(|it| it <= place)).sum();
    places.sort();
    within + across
}
