//! Rows of slots, and the links that carry each edge from slot to slot.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::rank::ranks;
use super::{Arrow, Size, TooLarge};
use crate::limits;

pub(super) struct Grid {
    /// The vertices come first.
    pub(super) slots: Vec<Slot>,
    pub(super) vertices: usize,
    /// Slots from left to right. Vertices are in the even rows.
    pub(super) rows: Vec<Vec<usize>>,
    pub(super) links: Vec<Link>,
    /// The links in the channel under each row.
    pub(super) channels: Vec<Vec<usize>>,
    /// For each edge, the link from its source to its label.
    pub(super) first_links: Vec<usize>,
}

/// By target, row and, for a lane that is not shared with other sources, source.
type Lanes = FxHashMap<(usize, usize, Option<usize>), usize>;

/// Room in a row for a vertex, a label or a lane.
#[derive(Default)]
pub(super) struct Slot {
    pub(super) row: usize,
    /// Its place in that row.
    pub(super) place: usize,
    pub(super) size: Size,
    /// The one link that leaves a label or a lane.
    pub(super) onward: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) channel: usize,
    /// The end at which links fan out or in. Those with one hub in one channel share a line.
    pub(super) hub: usize,
    /// Of the links at a hub, the one with the most is drawn straight.
    pub(super) weight: usize,
}

impl Grid {
    pub(super) fn new(sizes: &[Size], arrows: &[Arrow]) -> Result<Self, TooLarge> {
        let ranks = ranks(sizes.len(), arrows);
        let rows = vec![Vec::new(); 2 * ranks.depth.iter().max().unwrap_or(&0) + 2];
        let (channels, first_links) = (rows.clone(), vec![0; arrows.len()]);
        let mut grid =
            Self { slots: Vec::new(), vertices: sizes.len(), rows, links: Vec::new(), channels, first_links };
        sizes.iter().zip(&ranks.depth).for_each(|(size, depth)| _ = grid.add_slot(2 * depth, *size));
        let mut longest_first: Vec<_> = arrows.iter().enumerate().collect();
        longest_first.sort_by_key(|(_, arrow)| Reverse(ranks.height[arrow.to]));
        let mut lanes = FxHashMap::default();
        for (id, arrow) in longest_first {
            grid.first_links[id] = grid.links.len();
            grid.add_arrow(arrow, ranks.height[arrow.to], &mut lanes);
            if grid.slots.len() > limits::DIAGRAM_SLOTS {
                return Err(TooLarge);
            }
        }
        // A slot stays on the side of its vertex where it begins, and loops belong on the left.
        for row in 0..grid.rows.len() {
            grid.rows[row].sort_by_key(|slot| *slot < sizes.len());
            grid.renumber(row);
        }
        Ok(grid)
    }

    fn add_arrow(&mut self, arrow: &Arrow, height: usize, lanes: &mut Lanes) {
        let (source_row, target_row) = (self.slots[arrow.from].row, self.slots[arrow.to].row);
        let is_loop = target_row <= source_row;
        let (mut row, last_row) =
            if is_loop { (source_row, target_row) } else { (source_row + 1, target_row - 1) };
        let label = self.add_slot(row, arrow.label);
        self.add_link(Link {
            from: arrow.from,
            to: label,
            channel: source_row,
            hub: arrow.from,
            weight: height,
        });
        // A short edge is spared the detour to a shared lane.
        let owner = (row.abs_diff(last_row) <= 2).then_some(arrow.from);
        let mut from = label;
        while row != last_row {
            let next_row = if is_loop { row - 1 } else { row + 1 };
            let known = lanes.get(&(arrow.to, next_row, owner)).copied();
            let to = known.unwrap_or_else(|| self.add_slot(next_row, Size::default()));
            self.add_link(Link {
                from,
                to,
                channel: row.min(next_row),
                hub: to,
                weight: (from != label).into(),
            });
            if lanes.insert((arrow.to, next_row, owner), to).is_some() {
                return;
            }
            (from, row) = (to, next_row);
        }
        let to = arrow.to;
        self.add_link(Link { from, to, channel: target_row - 1, hub: to, weight: (from == label).into() });
    }

    fn add_slot(&mut self, row: usize, size: Size) -> usize {
        self.rows[row].push(self.slots.len());
        self.slots.push(Slot { row, size, ..Slot::default() });
        self.slots.len() - 1
    }

    fn add_link(&mut self, link: Link) {
        if !self.is_vertex(link.from) {
            self.slots[link.from].onward = Some(self.links.len());
        }
        self.channels[link.channel].push(self.links.len());
        self.links.push(link);
    }

    pub(super) fn is_vertex(&self, slot: usize) -> bool {
        slot < self.vertices
    }

    pub(super) fn renumber(&mut self, row: usize) {
        self.rows[row].iter().enumerate().for_each(|(place, slot)| self.slots[*slot].place = place);
    }

    pub(super) fn links_in(&self, channel: usize) -> impl Iterator<Item = &Link> {
        self.channels[channel].iter().map(|link| &self.links[*link])
    }

    /// The upper and the lower end of a link, or `None` where a loop turns and both are in one row.
    pub(super) fn ends(&self, link: &Link) -> Option<(usize, usize)> {
        let (from, to) = (self.slots[link.from].row, self.slots[link.to].row);
        (from != to).then_some(if from < to { (link.from, link.to) } else { (link.to, link.from) })
    }

    /// The links of a channel, grouped by their hubs from left to right.
    pub(super) fn nets(&self, channel: usize) -> Vec<Vec<Link>> {
        let mut links: Vec<_> = self.links_in(channel).copied().collect();
        links.sort_by_key(|link| (self.slots[link.hub].place, link.hub, self.slots[link.spoke()].place));
        links.chunk_by(|a, b| a.hub == b.hub).map(<[Link]>::to_vec).collect()
    }
}

impl Link {
    /// The end that is not the hub.
    pub(super) fn spoke(&self) -> usize {
        if self.hub == self.from { self.to } else { self.from }
    }
}
