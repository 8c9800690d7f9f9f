//! The stated limits. Past one, starpath refuses quickly; below them, cost follows the job.

/// The size of a graph, fixture or Python file.
pub const FILE_BYTES: usize = 16 << 20;
/// Levels of nesting in a YAML file, a condition or a value.
pub const NESTING: usize = 128;
/// Values in a YAML file once its aliases are expanded.
pub const VALUES: usize = 1_000_000;
/// Levels of subgraphs.
pub const SUBGRAPH_DEPTH: usize = 32;
/// The size of a run's state, and of any text that is built for it.
pub const STATE_BYTES: usize = 64 << 20;
/// The size of all the values that a condition builds while it is evaluated.
pub const BUILT_BYTES: usize = 4 * STATE_BYTES;
/// The size of one expression.
pub const EXPRESSION_BYTES: usize = 4096;
/// The width or precision in a format spec.
pub const FORMAT_WIDTH: usize = 10_000;
/// Facts that one rule may look at in one step.
pub const MATCH_WORK: usize = 1_000_000;
/// Visits to one node, unless the user says otherwise.
pub const DEFAULT_MAX_VISITS: u32 = 100;
/// Nodes in a diagram, beyond which subgraphs stay folded.
pub const UNFOLDED_NODES: usize = 2_000;
/// Places for nodes, labels and passing edges in the rows of a laid-out graph.
pub const DIAGRAM_SLOTS: usize = 200_000;
/// Characters in a diagram for the terminal.
pub const DIAGRAM_CELLS: usize = 32 << 20;
/// Steps that the preview page shows.
pub const PREVIEW_STEPS: usize = 5_000;
