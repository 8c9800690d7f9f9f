//! Horizontal places. Slots that a straight line joins form a stack, and stacks move as a whole.
//!
//! The longest path is one stack, the spine, and the others are packed against it, so nothing drifts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::grid::{Grid, Link};

/// In columns: between two slots, and between two lanes.
const GAP: i32 = 3;
const LANE_GAP: i32 = 2;
/// Stacks are numbered from the top, and this one holds the start.
const SPINE: usize = 0;

#[derive(Default)]
struct Stack {
    slots: Vec<usize>,
    /// The stacks that stand next to it in some row, and how far off they must stay.
    left: Vec<(usize, i32)>,
    right: Vec<(usize, i32)>,
    /// The stacks that it is drawn towards.
    linked: Vec<usize>,
}

/// The centre of each slot.
pub(super) fn centres(grid: &Grid, column: i32) -> Vec<i32> {
    let stacks = stacks(grid, column);
    let order = left_to_right(&stacks);
    let mut xs = pack(&stacks, &order);
    for id in order.iter().chain(order.iter().rev()).cycle().take(4 * order.len()).copied() {
        let has_vertex = stacks[id].slots.iter().any(|slot| grid.is_vertex(*slot));
        xs[id] = settle(&stacks[id], xs[id], has_vertex, &xs);
    }
    keep_lines_apart(grid, &stacks, &order, &mut xs);
    let mut centres = vec![0; grid.slots.len()];
    for (stack, x) in stacks.iter().zip(xs) {
        stack.slots.iter().for_each(|slot| centres[*slot] = x * column);
    }
    centres
}

fn stacks(grid: &Grid, column: i32) -> Vec<Stack> {
    let (mut stacks, mut stack_of) = (Vec::<Stack>::new(), vec![0; grid.slots.len()]);
    let mut above = vec![None; grid.slots.len()];
    for (row, slots) in grid.rows.iter().enumerate() {
        for slot in slots.iter().copied() {
            stack_of[slot] = above[slot].map_or(stacks.len(), |upper| stack_of[upper]);
            stacks.extend(above[slot].is_none().then(Stack::default));
            stacks[stack_of[slot]].slots.push(slot);
        }
        for (upper, lower) in straight_links(grid, row, &stack_of) {
            above[lower] = Some(upper);
        }
    }
    let half = |slot: usize| (grid.slots[slot].size.width / 2 + column - 1) / column;
    for pair in grid.rows.iter().flat_map(|row| row.windows(2)) {
        let (left, right, halves) = (stack_of[pair[0]], stack_of[pair[1]], half(pair[0]) + half(pair[1]));
        let distance = halves + if halves == 0 { LANE_GAP } else { GAP };
        stacks[left].right.push((right, distance));
        stacks[right].left.push((left, distance));
    }
    for net in (0..grid.rows.len()).flat_map(|channel| grid.nets(channel)) {
        let hub = stack_of[net[0].hub];
        let is_in_line = net.iter().any(|link| stack_of[link.spoke()] == hub);
        for link in net.iter().filter(|link| stack_of[link.spoke()] != hub) {
            let spoke = stack_of[link.spoke()];
            stacks[spoke].linked.push(hub);
            // Side branches and loops follow the main line, and do not drag it along.
            stacks[hub].linked.extend(grid.ends(link).filter(|_| !is_in_line).map(|_| spoke));
        }
    }
    stacks
}

/// The upper and lower ends of at most one link for each hub. None of them cross.
fn straight_links(grid: &Grid, channel: usize, stack_of: &[usize]) -> Vec<(usize, usize)> {
    let is_on_spine = |link: &Link| grid.ends(link).is_some_and(|(upper, _)| stack_of[upper] == SPINE);
    let nets = grid.nets(channel);
    let mut candidates: Vec<_> = nets.iter().filter_map(|net| main_link(grid, net, stack_of)).collect();
    candidates.sort_by_key(|link| (!is_on_spine(link), grid.is_vertex(link.hub)));
    let mut taken = BTreeMap::new();
    let is_free = |(upper, lower): &(usize, usize)| {
        let (top, bottom) = (grid.slots[*upper].place, grid.slots[*lower].place);
        let is_free = taken.range(..=top).next_back().is_none_or(|(_, other)| *other < bottom)
            && taken.range(top..).next().is_none_or(|(_, other)| *other > bottom);
        taken.extend(is_free.then_some((top, bottom)));
        is_free
    };
    candidates.iter().filter_map(|link| grid.ends(link)).filter(is_free).collect()
}

/// Of the heaviest links, the one under the oldest stack, so that branches join where they parted;
/// or else the middle one.
fn main_link(grid: &Grid, net: &[Link], stack_of: &[usize]) -> Option<Link> {
    let rank = |link: &Link| grid.ends(link).map(|(upper, _)| (link.weight, Reverse(stack_of[upper])));
    let best = net.iter().filter_map(rank).max()?;
    let links: Vec<_> = net.iter().filter(|link| rank(link) == Some(best)).collect();
    Some(*links[(links.len() - 1) / 2])
}

fn left_to_right(stacks: &[Stack]) -> Vec<usize> {
    let mut waits: Vec<_> = stacks.iter().map(|stack| stack.left.len()).collect();
    let mut order: Vec<_> = (0..stacks.len()).filter(|id| waits[*id] == 0).collect();
    for at in 0..stacks.len() {
        for (right, _) in &stacks[order[at]].right {
            waits[*right] -= 1;
            order.extend((waits[*right] == 0).then_some(*right));
        }
    }
    order
}

/// Puts each stack as near to the spine as those in between allow.
fn pack(stacks: &[Stack], order: &[usize]) -> Vec<i32> {
    let mut xs = vec![None; stacks.len()];
    xs[SPINE] = Some(0);
    for id in order.iter().copied() {
        xs[id] = xs[id].or(stacks[id].left.iter().filter_map(|(left, gap)| Some(xs[*left]? + gap)).max());
    }
    for id in order.iter().copied().rev() {
        let bounds = stacks[id].right.iter().filter_map(|(right, gap)| Some(xs[*right]? - gap));
        xs[id] = xs[id].or(bounds.min()).or(Some(0));
    }
    xs.into_iter().flatten().collect()
}

/// Where a stack's links are shortest and have no tiny bends, within the room that it has.
fn settle(stack: &Stack, x: i32, has_vertex: bool, xs: &[i32]) -> i32 {
    let mut others: Vec<_> = stack.linked.iter().map(|other| xs[*other]).collect();
    others.sort_unstable();
    let Some(upper) = others.get(others.len() / 2) else { return x };
    let rightmost = stack.right.iter().map(|(right, gap)| xs[*right] - gap).min().unwrap_or(i32::MAX);
    let (room, lower) = (leftmost(stack, xs)..=rightmost, others[(others.len() - 1) / 2]);
    let best = lower.midpoint(*upper).clamp(*room.start(), *room.end());
    let in_line = [lower, *upper].into_iter().filter(|other| room.contains(other));
    let nearest = in_line.min_by_key(|other| other.abs_diff(best));
    nearest.filter(|other| !has_vertex || (other - best).abs() < GAP).unwrap_or(best)
}

fn leftmost(stack: &Stack, xs: &[i32]) -> i32 {
    stack.left.iter().map(|(left, gap)| xs[*left] + gap).max().unwrap_or(i32::MIN)
}

/// Moves stacks to the right until no two hubs have a line in the same column of a channel.
fn keep_lines_apart(grid: &Grid, stacks: &[Stack], order: &[usize], xs: &mut [i32]) {
    let mut pins = vec![Vec::new(); grid.slots.len()];
    for link in &grid.links {
        [link.from, link.to].into_iter().for_each(|slot| pins[slot].push((link.channel, link.hub)));
    }
    let mut owners = FxHashMap::default();
    for id in order.iter().copied() {
        let pins = stacks[id].slots.iter().flat_map(|slot| pins[*slot].iter().copied());
        let mut x = xs[id].max(leftmost(&stacks[id], xs));
        while pins.clone().any(|(channel, hub)| owners.get(&(channel, x)).is_some_and(|it| *it != hub)) {
            x += 1;
        }
        owners.extend(pins.map(|(channel, hub)| ((channel, x), hub)));
        xs[id] = x;
    }
}
