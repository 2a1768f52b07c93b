//! The targets, each with the properties that it asserts.

mod dashboard;
mod forwarding;
mod gateway;
mod grpc;
mod kernel;
mod pattern;
mod rule_file;
mod scenario;
mod token_server;
mod top;
mod wire;

pub use token_server::cluster;

pub struct Target {
    pub name: &'static str,
    /// Sound inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Panics if a property fails. Otherwise it says whether the parser accepted the input.
    pub check: fn(&[u8]) -> bool,
}

pub const TARGETS: &[Target] = &[
    rule_file::JSON,
    rule_file::YAML,
    rule_file::TOML,
    pattern::PATTERN,
    scenario::SCENARIO,
    wire::RULES,
    wire::SPENT,
    wire::STATS,
    gateway::GATEWAY,
    forwarding::FORWARDING,
    grpc::GRPC,
    kernel::KERNEL,
    dashboard::DASHBOARD,
    top::TOP,
    token_server::TOKEN_SERVER,
];
