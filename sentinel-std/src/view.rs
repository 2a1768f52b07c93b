//! Reading an instance: its nodes, its call tree and its rules.

pub use sentinel_nostd::view::{
    DryRunCounts, LoadedRule, OVERFLOW_RESOURCE, OriginNode, OverflowCounts, TreeNode,
};

pub use crate::heap::Name;
use crate::{Heap, SystemClock};

/// Reads a node's statistics. See [`sentinel_nostd::view::NodeView`].
pub type NodeView<'s, C = SystemClock, H = ()> = sentinel_nostd::view::NodeView<'s, C, Heap, H>;
