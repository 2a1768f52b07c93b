//! Paired timing and figure files, for every set of benchmarks.

mod figures;
mod names;
mod paired;
mod timing;
mod workload;

pub use figures::Figures;
pub use names::Names;
pub use paired::{Paired, median};
pub use timing::{mean_nanos, nanos_between_calls, p999_nanos};
pub use workload::Workload;
