//! What the engine and its adapter use of `spin`, on loom's mutex and scheduler.

use std::sync::OnceLock;

pub mod mutex {
    use std::{
        ops::{Deref, DerefMut},
        sync::{Mutex, MutexGuard, OnceLock, PoisonError},
    };

    /// Loom's mutex cannot be made in a constant, so it stands beside the value and is made on first use.
    #[derive(Debug)]
    pub struct SpinMutex<T> {
        turn: OnceLock<loom::sync::Mutex<()>>,
        value: Mutex<T>,
    }

    pub struct SpinMutexGuard<'a, T> {
        value: MutexGuard<'a, T>,
        _turn: loom::sync::MutexGuard<'a, ()>,
    }

    impl<T> SpinMutex<T> {
        pub const fn new(value: T) -> Self {
            Self { turn: OnceLock::new(), value: Mutex::new(value) }
        }

        pub fn lock(&self) -> SpinMutexGuard<'_, T> {
            let turn = self.turn.get_or_init(Default::default).lock().unwrap();
            let value = self.value.lock().unwrap_or_else(PoisonError::into_inner);
            SpinMutexGuard { value, _turn: turn }
        }

        /// It waits, as its one caller would only try again.
        pub fn try_lock(&self) -> Option<SpinMutexGuard<'_, T>> {
            Some(self.lock())
        }
    }

    impl<T> Deref for SpinMutexGuard<'_, T> {
        type Target = T;

        fn deref(&self) -> &T {
            &self.value
        }
    }

    impl<T> DerefMut for SpinMutexGuard<'_, T> {
        fn deref_mut(&mut self) -> &mut T {
            &mut self.value
        }
    }
}

/// Loom does not see it, so the models cannot lean on the order that it gives.
#[derive(Debug, Default)]
pub struct Once<T>(OnceLock<T>);

impl<T> Once<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    pub fn call_once(&self, make: impl FnOnce() -> T) -> &T {
        self.0.get_or_init(make)
    }
}

pub trait RelaxStrategy {
    fn relax();
}

pub struct Yield;

impl RelaxStrategy for Yield {
    fn relax() {
        loom::thread::yield_now();
    }
}
