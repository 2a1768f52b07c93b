//! The workloads of the `host` set, shared by the timing and the allocation-counting programs.

pub mod comparisons;
pub mod ours;
pub mod peers;
pub mod setting;
