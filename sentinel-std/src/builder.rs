//! Setting up an instance.

use std::{fmt, marker::PhantomData};

use mode::{Injected, Machine, Mode};
use sentinel_nostd::{Clock, Observer, Sizes, Slot};

#[cfg(feature = "json")]
use crate::{RuleFile, RuleSource, SourceError, source::FileSource};
use crate::{
    Sentinel, SystemClock,
    cluster::{AnySource, TokenSource},
    heap::{Directory, Hasher, Heap},
    instance::Engine,
};

/// The states of a [`Builder`], which decide what its `build` asks for and returns.
pub mod mode {
    /// On the machine's clock. A sampling thread may share the instance, so hooks cannot borrow.
    #[derive(Debug)]
    pub enum Machine {}

    /// On a clock that was given. No thread shares the instance, so the clock and hooks may borrow.
    #[derive(Debug)]
    pub enum Injected {}

    /// With sources to watch. Their threads share the instance, and building can fail.
    #[derive(Debug)]
    pub enum Watching {}

    /// One of the three states.
    pub trait Mode {
        /// The state after [`Builder::clock`](super::Builder::clock).
        type WithClock;
    }

    impl Mode for Machine {
        type WithClock = Injected;
    }

    impl Mode for Injected {
        type WithClock = Injected;
    }

    impl Mode for Watching {
        type WithClock = Watching;
    }
}

/// Sets up a [`Sentinel`]. Its methods can be called in any order.
///
/// ```
/// use sentinel_std::{Sentinel, Sizes};
///
/// let sentinel = Sentinel::builder().sizes(Sizes { keys_per_rule: 1_000_000, ..Sizes::SERVER }).build();
/// assert_eq!(sentinel.sizes().keys_per_rule, 1_000_000);
/// ```
#[must_use]
pub struct Builder<C = SystemClock, H = (), M = Machine> {
    clock: C,
    hooks: H,
    settings: Settings,
    mode: PhantomData<M>,
}

struct Settings {
    sizes: Sizes,
    seed: Option<u64>,
    is_clock_injected: bool,
    tokens: Option<AnySource>,
    #[cfg(feature = "json")]
    sources: Vec<Box<dyn RuleSource>>,
}

impl<C: Clock, M> Builder<C, (), M> {
    pub(crate) fn new(clock: C) -> Self {
        let settings = Settings {
            sizes: Sizes::SERVER,
            seed: None,
            is_clock_injected: false,
            tokens: None,
            #[cfg(feature = "json")]
            sources: Vec::new(),
        };
        Self { clock, hooks: (), settings, mode: PhantomData }
    }

    /// Adds a check of your own to the end of the chain.
    pub fn slot<S: Slot>(self, slot: S) -> Builder<C, (S, ()), M> {
        self.map_hooks(|()| (slot, ()))
    }

    /// Adds an observer.
    pub fn observer<O: Observer>(self, observer: O) -> Builder<C, ((), O), M> {
        self.map_hooks(|()| ((), observer))
    }
}

impl<C: Clock, S: Slot, O: Observer, M> Builder<C, (S, O), M> {
    /// Adds another check of your own.
    pub fn slot<Next: Slot>(self, next: Next) -> Builder<C, ((S, Next), O), M> {
        self.map_hooks(|(slot, observer)| ((slot, next), observer))
    }

    /// Adds another observer.
    pub fn observer<Next: Observer>(self, next: Next) -> Builder<C, (S, (O, Next)), M> {
        self.map_hooks(|(slot, observer)| (slot, (observer, next)))
    }
}

impl<C: Clock, H, M> Builder<C, H, M> {
    fn map_hooks<Next, NextMode>(
        self,
        change: impl FnOnce(H) -> Next,
    ) -> Builder<C, Next, NextMode> {
        let Self { clock, hooks, settings, .. } = self;
        Builder { clock, hooks: change(hooks), settings, mode: PhantomData }
    }

    /// Runs the instance on `clock`, such as a `&MockClock`. It then never samples the machine:
    /// hand it readings with [`set_load_average`](Engine::set_load_average) and [`set_cpu_use`](Engine::set_cpu_use).
    pub fn clock<Other: Clock>(self, clock: Other) -> Builder<Other, H, M::WithClock>
    where
        M: Mode,
    {
        let settings = Settings { is_clock_injected: true, ..self.settings };
        Builder { clock, hooks: self.hooks, settings, mode: PhantomData }
    }

    /// Sets how much the instance may hold, in place of [`Sizes::SERVER`].
    pub fn sizes(mut self, sizes: Sizes) -> Self {
        self.settings.sizes = sizes;
        self
    }

    /// Fixes the seed of the hash that stands for keys. It is random by default, and fixed on a mock clock.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = Some(seed);
        self
    }

    /// Says where rules that a fleet [shares](crate::Cluster) get their tokens. Without it they run locally.
    pub fn token_source(
        mut self,
        source: impl TokenSource<Asking: Send + 'static> + Send + Sync + 'static,
    ) -> Self {
        self.settings.tokens = Some(AnySource::new(source));
        self
    }

    /// Loads a rule file, and loads it again within a second of each change.
    ///
    /// A relative path is taken from the present working directory.
    ///
    /// ```no_run
    /// use sentinel_std::{RuleFile, RuleKind, Sentinel};
    ///
    /// let sentinel = Sentinel::builder()
    ///     .watch("rules.json")
    ///     .watch(RuleFile::of_kind(RuleKind::Flow, "flow-rule.json"))
    ///     .build()?;
    /// # Ok::<(), sentinel_std::SourceError>(())
    /// ```
    #[cfg(feature = "json")]
    pub fn watch(self, file: impl Into<RuleFile>) -> Builder<C, H, mode::Watching> {
        self.source(FileSource::new(file.into()))
    }

    /// Follows a store of rules. The first source or file that is added owns its rules as
    /// [`Owner::Watched(0)`](crate::Owner::Watched), the next as 1, and so on.
    #[cfg(feature = "json")]
    pub fn source(mut self, source: impl RuleSource) -> Builder<C, H, mode::Watching> {
        self.settings.sources.push(Box::new(source));
        self.map_hooks(|hooks| hooks)
    }

    /// Watches any number of files, such as those named on a command line.
    #[cfg(feature = "json")]
    pub fn watch_all(
        self,
        files: impl IntoIterator<Item: Into<RuleFile>>,
    ) -> Builder<C, H, mode::Watching> {
        files.into_iter().fold(self.map_hooks(|hooks| hooks), Builder::watch)
    }

    fn assemble(self) -> Sentinel<C, H> {
        let Settings { sizes, seed, tokens, .. } = self.settings;
        let seed = seed.unwrap_or_else(|| if C::IS_MOCK { 0 } else { Hasher::random_seed() });
        let hasher = Hasher::new(seed);
        let resources = sizes.resources.min(Sizes::MOST_RESOURCES) as usize;
        let names = Directory::new(hasher.clone(), resources);
        Sentinel::of(Engine::on_storage(
            self.clock,
            self.hooks,
            Heap { sizes, tokens },
            names,
            hasher,
        ))
    }

    fn assemble_for_threads(self) -> Sentinel<C, H>
    where
        C: Send + Sync + 'static,
        H: Send + Sync + 'static,
    {
        let is_clock_injected = self.settings.is_clock_injected;
        let sentinel = self.assemble();
        if !is_clock_injected {
            sentinel.allow_sampling();
        }
        sentinel
    }
}

impl<H: Send + Sync + 'static> Builder<SystemClock, H, Machine> {
    /// The instance, with no rules.
    ///
    /// For hooks that borrow, give up sampling with `.clock(SystemClock::new())`.
    pub fn build(self) -> Sentinel<SystemClock, H> {
        self.assemble_for_threads()
    }
}

impl<C: Clock, H> Builder<C, H, Injected> {
    /// The instance, with no rules.
    pub fn build(self) -> Sentinel<C, H> {
        self.assemble()
    }
}

#[cfg(feature = "json")]
impl<C: Clock + Send + Sync + 'static, H: Send + Sync + 'static> Builder<C, H, mode::Watching> {
    /// The instance, with the rules of every source in force.
    ///
    /// # Errors
    ///
    /// The first source that cannot be read, or whose rules are refused.
    pub fn build(mut self) -> Result<Sentinel<C, H>, SourceError> {
        let sources = std::mem::take(&mut self.settings.sources);
        let sentinel = self.assemble_for_threads();
        sentinel.keep_watches(sentinel.follow(sources)?);
        Ok(sentinel)
    }
}

impl<C: fmt::Debug, H, M> fmt::Debug for Builder<C, H, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("clock", &self.clock)
            .field("sizes", &self.settings.sizes)
            .finish_non_exhaustive()
    }
}
