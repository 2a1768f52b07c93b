//! The number of each case of each choice. Stored files depend on them, so they never change.

pub(super) mod rule {
    pub const AUTHORITY: u32 = 0;
    pub const SYSTEM: u32 = 1;
    pub const HOT_PARAM: u32 = 2;
    pub const FLOW: u32 = 3;
    pub const BREAKER: u32 = 4;
}

/// Bits of the number that starts a rule.
pub(super) mod mark {
    pub const DRY_RUN: u32 = 1;
    pub const SHARED: u32 = 2;
}

pub(super) mod key_limit {
    pub const CONCURRENCY: u32 = 0;
    pub const TOKENS: u32 = 1;
    pub const PACED: u32 = 2;
}

pub(super) mod key {
    pub const ABSENT: u32 = 0;
    pub const UNSIGNED: u32 = 1;
    pub const SIGNED: u32 = 2;
    pub const BYTES: u32 = 3;
}

pub(super) mod callers {
    pub const ALL: u32 = 0;
    pub const ORIGIN: u32 = 1;
    pub const OTHERS: u32 = 2;
}

pub(super) mod scope {
    pub const DIRECT: u32 = 0;
    pub const RELATED: u32 = 1;
    pub const CONTEXT: u32 = 2;
}

pub(super) mod flow_limit {
    pub const CONCURRENCY: u32 = 0;
    pub const REJECT: u32 = 1;
    pub const WARM_UP: u32 = 2;
    pub const STRICT: u32 = 3;
    pub const PACED: u32 = 4;
    pub const WARM_UP_PACED: u32 = 5;
}

pub(super) mod trip {
    pub const ERROR_COUNT: u32 = 0;
    pub const ERROR_RATIO: u32 = 1;
    pub const SLOW_RATIO: u32 = 2;
}

pub(super) mod breaker_state {
    pub const NONE: u32 = 0;
    pub const CLOSED: u32 = 1;
    pub const HALF_OPEN: u32 = 2;
    pub const OPEN: u32 = 3;
}
