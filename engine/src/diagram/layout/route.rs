//! Vertical places: a track for each horizontal line, and from those the corners of each edge.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::grid::{Grid, Link};
use super::{Layout, Metrics, Point, Rect, Route, Size};

pub(super) fn draw(grid: &Grid, centres: &[i32], metrics: &Metrics) -> Layout {
    let left_edge = |slot: usize| centres[slot] - grid.slots[slot].size.width / 2;
    let left = (0..grid.slots.len()).map(left_edge).min().unwrap_or(0);
    let mut rects = vec![Rect::default(); grid.slots.len()];
    // The height at which the links of a hub cross a channel.
    let (mut crossings, mut y, mut height) = (FxHashMap::default(), 0, 0);
    for (index, row) in grid.rows.iter().enumerate() {
        let holds_vertices = index % 2 == 0;
        let lowest =
            row.iter().filter(|slot| grid.is_vertex(**slot)).map(|it| grid.slots[*it].size.height).min();
        for slot in row.iter().copied() {
            let Size { width, height } = grid.slots[slot].size;
            let inset = if grid.is_vertex(slot) { 0 } else { (lowest.unwrap_or(0) - height).max(0) / 2 };
            rects[slot] = Rect { x: left_edge(slot) - left, y: y + inset, width, height };
        }
        y = row.iter().map(|slot| rects[*slot].bottom()).max().unwrap_or(y);
        height = if row.is_empty() { height } else { y };
        y += if holds_vertices { metrics.stem } else { 0 };
        let tracks = tracks(grid, index, centres);
        for (hub, track) in &tracks {
            crossings.insert((index, *hub), y + track * metrics.track + metrics.track / 2);
            height = height.max(y + (track + 1) * metrics.track);
        }
        let count = tracks.iter().map(|(_, track)| track + 1).max().unwrap_or(holds_vertices.into());
        y += count * metrics.track + if holds_vertices { 0 } else { metrics.arrow };
    }
    let bends = next_bends(grid, centres);
    let route = |first: &usize| {
        let (mut link, mut points) = (&grid.links[*first], Vec::new());
        let label = rects[link.to];
        points.push(Point { x: centres[link.from] - left, y: rects[link.from].bottom() });
        loop {
            if centres[link.from] != centres[link.to] {
                let y = crossings[&(link.channel, link.hub)];
                points.extend([link.from, link.to].map(|slot| Point { x: centres[slot] - left, y }));
            }
            let Some(next) = grid.slots[link.to].onward else { break };
            link = &grid.links[bends[next]];
        }
        points.push(Point { x: centres[link.to] - left, y: rects[link.to].y });
        Route { points, label }
    };
    let edges = grid.first_links.iter().map(route).collect();
    let width = rects.iter().map(|rect| rect.x + rect.width.max(1)).max().unwrap_or(0);
    rects.truncate(grid.vertices);
    Layout { size: Size { width, height }, vertices: rects, edges }
}

/// For each link, the first from it on that bends or ends an edge. Many edges may share one long lane.
fn next_bends(grid: &Grid, centres: &[i32]) -> Vec<usize> {
    let mut bends: Vec<_> = (0..grid.links.len()).collect();
    let downward = grid.channels.iter().flatten();
    // One way settles the lanes of loops, and the other way the rest.
    for id in downward.clone().chain(downward.rev()).copied() {
        let Link { from, to, .. } = grid.links[id];
        if let Some(next) = grid.slots[to].onward.filter(|_| centres[from] == centres[to]) {
            bends[id] = bends[next];
        }
    }
    bends
}

/// The track of each hub that needs one in this channel, from the top.
fn tracks(grid: &Grid, channel: usize, centres: &[i32]) -> Vec<(usize, i32)> {
    let nets = grid.nets(channel);
    let mut lines: Vec<_> = nets.iter().map(|net| Line::new(grid, net, centres)).collect();
    lines.retain(|line| line.left < line.right);
    lines.sort_by_key(|line| line.precedence);
    let mut skyline = Skyline(BTreeMap::from([(i32::MIN, 0)]));
    lines.iter().map(|line| (line.hub, skyline.lay(line.left, line.right))).collect()
}

/// From each of these columns on, the first track that is free.
struct Skyline(BTreeMap<i32, i32>);

impl Skyline {
    /// Takes the first track under all lines that this one would touch.
    fn lay(&mut self, left: i32, right: i32) -> i32 {
        let free_at = |x: i32| self.0.range(..=x).next_back().map_or(0, |(_, track)| *track);
        let (before, after) = (free_at(left - 1), free_at(right + 1));
        let track =
            self.0.extract_if(left..=right, |_, _| true).fold(before.max(after), |a, (_, b)| a.max(b));
        self.0.extend([(left, track + 1), (right + 1, after)]);
        track
    }
}

struct Line {
    hub: usize,
    left: i32,
    right: i32,
    /// Of lines that run the same way, the one ahead turns first, so that they do not cross.
    precedence: (bool, i32),
}

impl Line {
    fn new(grid: &Grid, net: &[Link], centres: &[i32]) -> Self {
        let xs = net.iter().flat_map(|link| [centres[link.from], centres[link.to]]);
        let (left, right) = (xs.clone().min().unwrap_or(0), xs.max().unwrap_or(0));
        let ends = net.iter().filter_map(|link| grid.ends(link));
        let drift: i32 = ends.map(|(upper, lower)| (centres[lower] - centres[upper]).signum()).sum();
        let precedence = if drift > 0 { (true, -left) } else { (false, right) };
        Self { hub: net[0].hub, left, right, precedence }
    }
}
