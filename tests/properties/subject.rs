//! Instances of several capacities and tick rates, behind one interface.

use std::{cell::Cell, rc::Rc};

use sentinel_nostd::{Capacity, Features, Instance, Medium, Sentinel, Small, capacity};
use sentinel_std::{
    Clock, Counts, Decimal, LoadError, Outcome, Owner, Ratio, Refusal, Rule, RuleSet, Sizes, Stats,
    view::OverflowCounts,
};

use crate::{
    rules::RESOURCES,
    steps::{Forcing, Mode, Request},
};

const TINY: Sizes = Sizes {
    resources: 5,
    traffic_resources: 1,
    name_bytes: 8,
    rules: 6,
    nodes: 5,
    traffic_nodes: 2,
    keys: 6,
    keys_per_rule: 2,
    lanes: 5,
    origins_per_rule: 2,
    listed: 3,
    holds: 4,
};

capacity! {
    struct Tiny(TINY, Features::ALL);
}

type Make = fn() -> Box<dyn Subject>;

pub const SUBJECTS: [(&str, Make); 9] = [
    ("tiny, at 1 Hz", fixed::<Tiny, 1>),
    ("tiny, at 1 kHz", fixed::<Tiny, 1000>),
    ("tiny, at 999,999,937 Hz", fixed::<Tiny, 999_999_937>),
    ("Small, at 1,023 Hz", fixed::<Small, 1023>),
    ("Medium, at 32,768 Hz", fixed::<Medium, 32_768>),
    ("a tiny heap, at 7 Hz", || heap::<7>(TINY)),
    ("a tiny heap, at 1 GHz", || heap::<1_000_000_000>(TINY)),
    ("a server, at 7 Hz", || heap::<7>(Sizes::SERVER)),
    ("a server, at 1 GHz", || heap::<1_000_000_000>(Sizes::SERVER)),
];

/// Ends a call with an outcome, or abandons it.
pub type Ending = Box<dyn FnOnce(Option<Outcome>)>;

pub trait Subject {
    fn hz(&self) -> u64;
    fn set_clock(&self, tick: u64);
    fn load(&self, owner: Owner, rules: &[Rule<'_>]) -> Result<(), LoadError>;
    /// Whether they were loaded. A fixed capacity takes none.
    fn load_patterns(&self, patterns: &RuleSet) -> bool;
    /// The tick at which a wait ends, if there is one, and the way to end the call, unless it is a check.
    fn call(&self, request: &Request) -> Result<(Option<u64>, Option<Ending>), Refusal>;
    fn remaining(&self, request: &Request) -> Option<u64>;
    fn set_readings(&self, load: Option<Decimal>, cpu: Option<Ratio>);
    fn force(&self, resource: &str, forcing: Forcing);
    /// Reads all that can be read, and gives every node's window.
    fn nodes(&self) -> Vec<(String, Stats)>;
    fn node(&self, resource: &str) -> (Stats, Option<Counts>);
    fn overflow_counts(&self) -> OverflowCounts;
}

/// A clock that reads whatever it is set to.
#[derive(Clone, Default)]
struct Dial<const HZ: u32>(Rc<Cell<u64>>);

impl<const HZ: u32> Clock for Dial<HZ> {
    const TICKS_PER_SECOND: u32 = HZ;
    const IS_MOCK: bool = true;

    fn now(&self) -> u64 {
        self.0.get()
    }
}

struct Rig<P> {
    sentinel: P,
    load_patterns: fn(&P, &RuleSet) -> bool,
}

fn fixed<S: Capacity, const HZ: u32>() -> Box<dyn Subject> {
    let sentinel = Rc::new(Sentinel::<_, S>::new(Dial::<HZ>::default()));
    Rig { sentinel, load_patterns: |_, _| false }.pinned()
}

fn heap<const HZ: u32>(sizes: Sizes) -> Box<dyn Subject> {
    let builder = sentinel_std::Sentinel::builder().clock(Dial::<HZ>::default());
    Rig {
        sentinel: builder.sizes(sizes).build(),
        load_patterns: |sentinel, patterns| sentinel.load_set(Owner::Watched(0), patterns).is_ok(),
    }
    .pinned()
}

impl<P: Instance<Clock = Dial<HZ>> + Clone + 'static, const HZ: u32> Rig<P> {
    /// The resources that get rules keep their statistics while they have none.
    fn pinned(self) -> Box<dyn Subject> {
        for name in RESOURCES {
            self.sentinel.resource(name).unwrap();
        }
        Box::new(self)
    }

    fn describe<'a>(
        &self,
        request: &'a Request,
    ) -> sentinel_nostd::Call<'_, 'a, P::Clock, P::Storage, P::Hooks> {
        let call = self.sentinel.named(request.resource).weight(request.weight);
        let call = call.entrance(request.entrance).origin(request.origin).args(&request.args);
        let call = if request.is_inbound { call.inbound() } else { call };
        if request.is_prioritized { call.prioritized() } else { call }
    }
}

impl<P: Instance<Clock = Dial<HZ>> + Clone + 'static, const HZ: u32> Subject for Rig<P> {
    fn hz(&self) -> u64 {
        HZ.into()
    }

    fn set_clock(&self, tick: u64) {
        self.sentinel.clock().0.set(tick);
    }

    fn load(&self, owner: Owner, rules: &[Rule<'_>]) -> Result<(), LoadError> {
        self.sentinel.load_as(owner, rules.iter().copied())
    }

    fn load_patterns(&self, patterns: &RuleSet) -> bool {
        (self.load_patterns)(&self.sentinel, patterns)
    }

    fn call(&self, request: &Request) -> Result<(Option<u64>, Option<Ending>), Refusal> {
        let call = self.describe(request);
        let (turn, entry) = match request.mode {
            Mode::Check => return call.check().map(|()| (None, None)),
            Mode::Enter => (None, call.try_enter()?),
            Mode::Queue => call.reserve().map(|reserved| (reserved.turn(), reserved.start()))?,
        };
        let guard = entry.held_by(self.sentinel.clone()).unwrap();
        let end = |outcome: Option<Outcome>| outcome.map_or((), |outcome| guard.end(outcome));
        Ok((turn, Some(Box::new(end))))
    }

    fn remaining(&self, request: &Request) -> Option<u64> {
        self.describe(request).remaining()
    }

    fn set_readings(&self, load: Option<Decimal>, cpu: Option<Ratio>) {
        self.sentinel.set_load_average(load);
        self.sentinel.set_cpu_use(cpu);
    }

    fn force(&self, resource: &str, forcing: Forcing) {
        let resource = self.sentinel.resource(resource).unwrap();
        match forcing {
            Forcing::Open => resource.force_open(),
            Forcing::Closed => resource.force_closed(),
            Forcing::Released => resource.release_breaker(),
        }
    }

    fn nodes(&self) -> Vec<(String, Stats)> {
        let sentinel = &*self.sentinel;
        sentinel.rules().for_each(|rule| drop(rule.rule().to_string()));
        let resources = sentinel.resources().map(|(name, node)| (name.to_string(), node));
        let shared = [("inbound", sentinel.inbound()), ("overflow", sentinel.overflow())];
        let mut nodes = vec![("root".to_owned(), sentinel.root())];
        for (name, node) in resources.chain(shared.map(|(name, node)| (name.to_owned(), node))) {
            node.minute();
            nodes.extend(
                node.contexts().map(|of| (format!("{name} in {}", of.context()), of.stats)),
            );
            nodes
                .extend(node.origins().map(|of| (format!("{name} for {}", &*of.origin), of.stats)));
            nodes.push((name, node.stats()));
        }
        nodes
    }

    fn node(&self, resource: &str) -> (Stats, Option<Counts>) {
        let node = self.sentinel.node(resource).unwrap();
        (node.stats(), node.totals())
    }

    fn overflow_counts(&self) -> OverflowCounts {
        self.sentinel.overflow_counts()
    }
}
