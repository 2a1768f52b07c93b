//! Reading an instance: its nodes, its call tree and its rules. Each step holds a lock only briefly.

mod nodes;
mod rules;
mod tree;

pub use crate::{
    chain::{DryRunCounts, OVERFLOW_RESOURCE},
    node::OverflowCounts,
};
pub use nodes::NodeView;
pub use rules::LoadedRule;
pub use tree::{OriginNode, TreeNode};
