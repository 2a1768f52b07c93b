//! The shared instance.

#[cfg(feature = "json")]
use std::sync::OnceLock;
use std::{
    fmt,
    ops::Deref,
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::Duration,
};

use sentinel_nostd::{
    Clock, LoadError, Owner, Rule,
    rule::{KeyRule, Reading},
    wire,
};

#[cfg(feature = "gateway")]
use crate::gateway::{Definitions, Gateway};
#[cfg(feature = "json")]
use crate::source::Watch;
use crate::{
    Builder, Heap, SystemClock,
    machine::{self, Recipient, Sampling},
    patterns::PatternSet,
    sync::lock,
};

/// The engine on a server's storage. A [`Sentinel`] derefs to it.
pub type Engine<C = SystemClock, H = ()> = sentinel_nostd::Sentinel<C, Heap, H>;

/// A traffic guard. Clones share one instance, and instances share nothing.
///
/// It derefs to the [`Engine`], whose methods make calls and read statistics:
/// [`resource`](sentinel_nostd::Sentinel::resource), [`named`](sentinel_nostd::Sentinel::named),
/// [`call`](sentinel_nostd::Sentinel::call), [`stats`](sentinel_nostd::Sentinel::stats) and the rest.
///
/// Any threads that it started end when the last clone is dropped.
pub struct Sentinel<C = SystemClock, H = ()>(Arc<Shared<C, H>>);

/// Aligned so that clones, which write the count before it, do not disturb calls, which read the engine.
#[repr(align(128))]
struct Shared<C, H> {
    engine: Engine<C, H>,
    /// Threads can wait, so loads take turns where the engine would refuse the second as busy.
    loading: Mutex<Loading>,
    #[cfg(feature = "json")]
    watches: OnceLock<Vec<Watch>>,
    #[cfg(feature = "gateway")]
    gateway: Gateway,
    #[cfg(feature = "http")]
    fault_counts: crate::http::FaultCounts,
    #[cfg(feature = "dashboard")]
    unsaved_rules: crate::dashboard::UnsavedRules,
}

/// What a load can hold beside exact rules.
#[derive(Default)]
pub(crate) struct Extras {
    pub patterns: Option<Arc<dyn PatternSet>>,
    #[cfg(feature = "gateway")]
    pub gateway: Definitions,
}

#[derive(Default)]
struct Loading {
    /// Absent on an injected clock.
    sampling: Option<Sampling>,
    /// The loads that have taken effect.
    count: u64,
}

impl Sentinel {
    /// An instance on the machine's clock, with no rules.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Sets up an instance with watched rule files, other sizes, another clock, or slots and
    /// observers of your own.
    pub fn builder() -> Builder {
        Builder::new(SystemClock::new())
    }
}

impl<C: Clock> Sentinel<C> {
    /// An instance on `clock`, such as a `&MockClock`, with no rules. It never samples the machine.
    pub fn with_clock(clock: C) -> Self {
        Builder::<C, (), crate::mode::Injected>::new(clock).build()
    }
}

impl<C: Clock, H> Sentinel<C, H> {
    pub(crate) fn of(engine: Engine<C, H>) -> Self {
        Self(Arc::new(Shared {
            engine,
            loading: Mutex::default(),
            #[cfg(feature = "json")]
            watches: OnceLock::new(),
            #[cfg(feature = "gateway")]
            gateway: Gateway::default(),
            #[cfg(feature = "http")]
            fault_counts: crate::http::FaultCounts::default(),
            #[cfg(feature = "dashboard")]
            unsaved_rules: Mutex::default(),
        }))
    }

    /// Replaces the program's own rules. See [`load_as`](Self::load_as).
    pub fn load(&self, rules: &[Rule<'_>]) -> Result<(), LoadError> {
        self.load_as(Owner::Program, rules.iter().copied())
    }

    /// Replaces the rules of `owner`, all or nothing, after any load that is under way.
    /// See [`Engine::load_as`](sentinel_nostd::Sentinel::load_as).
    ///
    /// On the machine's clock, the load average and CPU use are sampled while a rule needs them.
    /// If the platform cannot give the reading, the load fails with [`LoadError::NoReading`].
    pub fn load_as<'a>(
        &self,
        owner: Owner,
        rules: impl IntoIterator<Item = Rule<'a>>,
    ) -> Result<(), LoadError> {
        self.load_with(owner, (0..).zip(rules), Extras::default())
    }

    /// Replaces the rules of `Owner::Source(source)` with compiled ones, after any load that is under way.
    /// See [`Engine::load_compiled`](sentinel_nostd::Sentinel::load_compiled).
    pub fn load_compiled(&self, source: u8, bytes: &[u8]) -> Result<(), wire::UpdateError> {
        let decoded: Vec<_> = wire::decode_rules(bytes)?.collect();
        let exceptions: Vec<Vec<_>> =
            decoded.iter().map(|rule| rule.exceptions().collect()).collect();
        let rules =
            decoded.iter().zip(&exceptions).map(|(decoded, exceptions)| match decoded.rule {
                Rule::HotParam(rule) => Rule::HotParam(KeyRule { exceptions, ..rule }),
                rule => rule,
            });
        Ok(self.load_as(Owner::Source(source), rules)?)
    }

    /// Replaces the rules of `owner` with exact ones, each with its position, and `extras`.
    pub(crate) fn load_with<'a>(
        &self,
        owner: Owner,
        exact: impl Iterator<Item = (u32, Rule<'a>)>,
        extras: Extras,
    ) -> Result<(), LoadError> {
        let exact: Vec<_> = exact.collect();
        self.load_in_turn(owner, exact.iter().copied(), |engine| {
            crate::cluster::warn_of_local_runs(engine, owner, exact.iter().map(|(_, rule)| rule));
            let load = |more: &[(u32, Rule<'_>)]| {
                let rules = exact.iter().chain(more).copied();
                engine.load_with_patterns(owner, rules, extras.patterns)
            };
            #[cfg(feature = "gateway")]
            return self.0.gateway.around_load(owner, &extras.gateway, load);
            #[cfg(not(feature = "gateway"))]
            load(&[])
        })
    }

    /// Every load passes through here. `load` must replace the rules of `owner` with `rules`, which
    /// are looked at first for the readings that they need.
    pub(crate) fn load_in_turn<'a>(
        &self,
        owner: Owner,
        rules: impl Iterator<Item = (u32, Rule<'a>)>,
        load: impl FnOnce(&Engine<C, H>) -> Result<(), LoadError>,
    ) -> Result<(), LoadError> {
        let mut loading = self.loading();
        match &mut loading.sampling {
            Some(sampling) => sampling.around_load(owner, rules, || load(self))?,
            None => load(self)?,
        }
        loading.count += 1;
        Ok(())
    }

    /// Runs `read` while no load is under way.
    #[cfg(feature = "prometheus")]
    pub(crate) fn between_loads<R>(&self, read: impl FnOnce() -> R) -> R {
        let _turn = self.loading();
        read()
    }

    #[cfg(feature = "gateway")]
    #[inline]
    pub(crate) fn gateway(&self) -> &Gateway {
        &self.0.gateway
    }

    fn loading(&self) -> MutexGuard<'_, Loading> {
        lock(&self.0.loading)
    }
}

impl<C: Clock + Send + Sync + 'static, H: Send + Sync + 'static> Sentinel<C, H> {
    /// Lets later loads start sampling the machine.
    pub(crate) fn allow_sampling(&self) {
        self.loading().sampling = Some(Sampling::new(self.as_recipient(), machine::open_meter));
    }

    pub(crate) fn as_recipient(&self) -> Weak<dyn Recipient> {
        Arc::<Shared<C, H>>::downgrade(&self.0)
    }
}

impl<C: Clock + Send + Sync, H: Send + Sync> Recipient for Shared<C, H> {
    fn receive(&self, reading: Reading, value: Option<f64>, lifetime: Duration) {
        self.engine.receive(reading, value, lifetime);
    }
}

/// How a watching thread holds its instance, so that it can be dropped.
#[cfg(feature = "json")]
pub(crate) struct WeakSentinel<C, H>(Weak<Shared<C, H>>);

#[cfg(feature = "json")]
impl<C, H> WeakSentinel<C, H> {
    pub fn upgrade(&self) -> Option<Sentinel<C, H>> {
        self.0.upgrade().map(Sentinel)
    }
}

#[cfg(feature = "json")]
impl<C: Clock, H> Sentinel<C, H> {
    pub(crate) fn downgrade(&self) -> WeakSentinel<C, H> {
        WeakSentinel(Arc::downgrade(&self.0))
    }

    pub(crate) fn load_count(&self) -> u64 {
        self.loading().count
    }

    pub(crate) fn watches(&self) -> &[Watch] {
        self.0.watches.get().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn keep_watches(&self, watches: Vec<Watch>) {
        self.0.watches.get_or_init(|| watches);
    }
}

#[cfg(feature = "http")]
impl<C, H> Sentinel<C, H> {
    pub(crate) fn fault_counts(&self) -> &crate::http::FaultCounts {
        &self.0.fault_counts
    }
}

#[cfg(feature = "dashboard")]
impl<C, H> Sentinel<C, H> {
    pub(crate) fn unsaved_rules(&self) -> &crate::dashboard::UnsavedRules {
        &self.0.unsaved_rules
    }
}

impl Default for Sentinel {
    fn default() -> Self {
        Self::new()
    }
}

impl<C, H> Clone for Sentinel<C, H> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<C, H> Deref for Sentinel<C, H> {
    type Target = Engine<C, H>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0.engine
    }
}

impl<C, H> fmt::Debug for Sentinel<C, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.engine.fmt(f)
    }
}
