//! How far down each vertex lies.

use super::Arrow;

pub(super) struct Ranks {
    /// The longest way to a vertex from the start. An arrow that does not lead further down closes a loop.
    pub(super) depth: Vec<usize>,
    /// The longest way on from it.
    pub(super) height: Vec<usize>,
}

pub(super) fn ranks(count: usize, arrows: &[Arrow]) -> Ranks {
    let mut successors = vec![Vec::new(); count];
    arrows.iter().for_each(|arrow| successors[arrow.from].push(arrow.to));
    let finished = finishing_order(&successors);
    let mut place = vec![0; count];
    finished.iter().enumerate().for_each(|(at, vertex)| place[*vertex] = at);
    for (vertex, next) in successors.iter_mut().enumerate() {
        next.retain(|next| place[*next] < place[vertex]);
    }
    let (mut depth, mut height) = (vec![1; count], vec![0; count]);
    depth[0] = 0;
    for vertex in finished.iter().copied().rev() {
        successors[vertex].iter().for_each(|next| depth[*next] = depth[*next].max(depth[vertex] + 1));
    }
    for vertex in finished.iter().copied() {
        height[vertex] = successors[vertex].iter().map(|next| height[*next] + 1).max().unwrap_or(0);
        // What the start does not reach sinks until it meets the rest.
        let is_unreachable = place[vertex] > place[0];
        if let Some(below) =
            successors[vertex].iter().map(|next| depth[*next]).min().filter(|_| is_unreachable)
        {
            depth[vertex] = below - 1;
        }
    }
    Ranks { depth, height }
}

/// The order in which a depth-first search leaves the vertices, first those that the start reaches.
fn finishing_order(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut finished, mut is_seen) = (Vec::new(), vec![false; successors.len()]);
    let mut stack = Vec::new();
    for root in 0..successors.len() {
        if !std::mem::replace(&mut is_seen[root], true) {
            stack.push((root, successors[root].iter()));
        }
        while let Some((vertex, rest)) = stack.last_mut() {
            match rest.find(|next| !std::mem::replace(&mut is_seen[**next], true)) {
                Some(next) => stack.push((*next, successors[*next].iter())),
                None => {
                    finished.push(*vertex);
                    stack.pop();
                }
            }
        }
    }
    finished
}
