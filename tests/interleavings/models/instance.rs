//! A small instance that a model's threads share, on either storage.

use std::{cell::Cell, ops::Deref, sync::Arc};

use loom::thread::JoinHandle;
use sentinel_nostd::{Clock, Features, Guard, Rule, Sentinel, Sizes, capacity, storage::Storage};
use sentinel_std::{Builder, Heap, mode};

use crate::search;

const SIZES: Sizes = Sizes {
    resources: 3,
    traffic_resources: 1,
    rules: 4,
    nodes: 4,
    traffic_nodes: 3,
    keys: 4,
    keys_per_rule: 2,
    lanes: 2,
    origins_per_rule: 1,
    listed: 1,
    holds: 4,
    ..Sizes::SMALL
};

capacity! {
    pub struct Fixed(SIZES, Features::ALL);
}

loom::thread_local! {
    static MILLIS: Cell<u64> = Cell::new(0);
}

/// Each thread has a time of its own, as if it had read the clock and then been held up. That puts no order
/// on the threads, as a shared clock would.
pub struct ThreadClock;

impl Clock for ThreadClock {
    const TICKS_PER_SECOND: u32 = 1000;
    const IS_MOCK: bool = true;

    fn now(&self) -> u64 {
        MILLIS.with(Cell::get)
    }
}

/// Sets this thread's time. A thread starts with that of the one that spawned it.
pub fn set_time(millis: u64) {
    MILLIS.with(|time| time.set(millis));
}

type Engine<S> = Sentinel<ThreadClock, S>;

pub struct Instance<S: Storage>(Arc<dyn Deref<Target = Engine<S>> + Send + Sync>);

pub trait Modelled: Storage {
    fn instance() -> Instance<Self>;
}

impl Modelled for Fixed {
    fn instance() -> Instance<Self> {
        Instance(Arc::new(Box::new(Engine::new(ThreadClock))))
    }
}

impl Modelled for Heap {
    fn instance() -> Instance<Self> {
        Instance::from(adapter().build())
    }
}

pub fn adapter() -> Builder<ThreadClock, (), mode::Injected> {
    sentinel_std::Sentinel::builder().clock(ThreadClock).sizes(SIZES)
}

impl From<sentinel_std::Sentinel<ThreadClock>> for Instance<Heap> {
    fn from(adapter: sentinel_std::Sentinel<ThreadClock>) -> Self {
        Self(Arc::new(adapter))
    }
}

pub fn with_rules<S: Modelled>(rules: &[Rule<'_>]) -> Instance<S> {
    let instance = S::instance();
    instance.load(rules).unwrap();
    instance
}

impl<S: Storage> Instance<S> {
    /// Runs `work` on a thread of its own.
    pub fn spawn<R: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> R + Send + 'static,
    ) -> JoinHandle<R> {
        let (instance, now) = (self.clone(), ThreadClock.now());
        search::spawn(move || {
            set_time(now);
            work(&instance)
        })
    }

    /// Runs `work` on each input at once.
    pub fn race<T: Send + 'static, R: Send + 'static, const N: usize>(
        &self,
        inputs: [T; N],
        work: fn(&Self, T) -> R,
    ) -> [R; N] {
        let threads = inputs.map(|input| self.spawn(move |instance| work(instance, input)));
        threads.map(|thread| thread.join().unwrap())
    }

    pub fn passes(&self, name: &str) -> bool {
        self.named(name).check().is_ok()
    }

    /// A running call that can leave its thread.
    pub fn enter(&self, name: &str, key: Option<u64>) -> Option<Guard<Self>> {
        self.named(name).key(key).try_enter().ok()?.held_by(self.clone()).ok()
    }
}

impl<S: Storage> Clone for Instance<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: Storage> Deref for Instance<S> {
    type Target = Engine<S>;

    fn deref(&self) -> &Engine<S> {
        &self.0
    }
}

pub fn count(passed: impl IntoIterator<Item = bool>) -> usize {
    passed.into_iter().filter(|passed| *passed).count()
}

/// Ends the calls, and says how many there were. One that a failed assertion dropped would abort the tests.
pub fn end_all<S: Storage>(calls: impl IntoIterator<Item = Option<Guard<Instance<S>>>>) -> usize {
    calls.into_iter().flatten().count()
}
