//! What can happen to an instance, and random calls and times.

use sentinel_std::{Decimal, Key, Outcome, Owner, Ratio, Rule};

use crate::rules::{Dice, RESOURCES};

/// The last tick that a clock may read.
pub const LAST_TICK: u64 = (1 << 62) - 1;
const YEAR: u64 = 365 * 86_400;
const TOO_LONG: &str = "such a name is too long for any fixed capacity here";

#[derive(Clone, Debug)]
pub enum Step {
    Clock(u64),
    Call(Request),
    /// Ends the call with this number.
    End(usize, Option<Outcome>),
    Load(Owner, Vec<Rule<'static>>),
    Patterns(usize),
    Readings(Option<Decimal>, Option<Ratio>),
    Force(&'static str, Forcing),
    Read,
}

#[derive(Clone, Copy, Debug)]
pub enum Forcing {
    Open,
    Closed,
    Released,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Check,
    Enter,
    Queue,
}

/// An empty entrance or origin is none.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub resource: &'static str,
    pub entrance: &'static str,
    pub origin: &'static str,
    pub args: [Key<'static>; 2],
    pub weight: u32,
    pub is_inbound: bool,
    pub is_prioritized: bool,
    pub mode: Mode,
}

impl Request {
    /// Whether its name is one that only traffic brings.
    pub fn is_stranger(&self) -> bool {
        !RESOURCES.contains(&self.resource)
    }
}

impl Dice {
    /// A plain call has no context and is not inbound, so that it can take the shortcut past the chain.
    pub fn request(&mut self, is_plain: bool) -> Request {
        let stranger = self.random.pick(&["s1", "s2", "s3", TOO_LONG]);
        let origins = ["", "", "app", "app", "bot", "o1", "o1", "o2", "o3", TOO_LONG];
        let entrances = ["", "", "", "web", "web", "e1", "e2", TOO_LONG];
        Request {
            resource: if self.random.one_in(7) { stranger } else { self.resource() },
            entrance: if is_plain { "" } else { self.random.pick(&entrances) },
            origin: if is_plain { "" } else { self.random.pick(&origins) },
            args: [self.key(), self.key()],
            weight: self.pick(&[1, 1, 1, 1, 2, 3], &[0, 0, 1000, u32::MAX / 2, u32::MAX]),
            is_inbound: !is_plain && self.random.one_in(2),
            is_prioritized: self.random.one_in(5),
            mode: self.random.pick(&[Mode::Check, Mode::Enter, Mode::Queue, Mode::Queue]),
        }
    }

    fn key(&mut self) -> Key<'static> {
        let key = self.random.pick(&[0, 0, 0, 1, 1, 2, 3, 4]);
        if self.random.one_in(8) { Key::Absent } else { Key::Unsigned(key) }
    }

    pub fn first_tick(&mut self, hz: u64) -> u64 {
        let before_wrap = (1_u64 << 32).saturating_sub(3 * hz);
        let seconds_wrap = ((1 << 32) - 3) * hz;
        self.pick(&[0, 0, before_wrap, 10 * YEAR * hz], &[seconds_wrap, LAST_TICK - 20 * hz])
    }

    /// A time from `now` on: often beside a bucket's edge, and seldom far off.
    pub fn later(&mut self, now: u64, hz: u64) -> u64 {
        let later = match self.random.below(20) {
            0..=2 => now + self.random.below(2),
            3 | 4 => (now / hz + 1) * hz + self.random.below(3) - 1,
            5 | 6 => now / hz * hz + hz / 2 + self.random.below(3),
            7 => now + hz * self.pick(&[2, 4, 61], &[86_400, 32 * 86_400, 10 * YEAR]),
            _ => now + (hz * self.random.pick(&[1, 10, 50, 100, 125, 400, 999])).div_ceil(1000),
        };
        later.clamp(now, LAST_TICK)
    }

    pub fn earlier(&mut self, now: u64, hz: u64) -> u64 {
        now.saturating_sub(self.pick(&[1, hz / 2, hz, 3 * hz], &[100 * hz, u64::MAX]))
    }
}
