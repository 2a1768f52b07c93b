//! What the engine uses of `portable-atomic`, on loom's atomics.
//!
//! The engine makes its atomics in constants, and loom's cannot be. Nor can one be made on first use: loom
//! takes that for a write which races with every other thread. So each takes one from a stock laid in before.

/// For `quanta`, whose clock no model reads. The engine has no 64-bit atomic.
pub use std::sync::atomic::AtomicU64;
use std::{cell::RefCell, sync::OnceLock};

use loom::sync::atomic::AtomicU64 as Modelled;
pub use loom::{
    hint,
    sync::atomic::{Ordering, fence},
};

/// Reclaiming a resource touches all 300 cells of its minute window.
const STOCK_SIZE: usize = 512;

thread_local! {
    /// All of a model's threads run on one real thread.
    static STOCK: RefCell<Vec<Modelled>> = const { RefCell::new(Vec::new()) };
}

/// Must come first in each run of a model.
pub fn restock() {
    STOCK.set((0..STOCK_SIZE).map(|_| Modelled::new(0)).collect());
}

struct Cell {
    /// Holds the bits that differ from `initial`, so that a zero from the stock suits any.
    changes: OnceLock<Modelled>,
    initial: u64,
}

impl Cell {
    fn changes(&self) -> &Modelled {
        self.changes.get_or_init(|| STOCK.with_borrow_mut(Vec::pop).expect("the stock ran out"))
    }
}

macro_rules! atomic {
    ($name:ident, $value:ty, $from_bits:expr) => {
        pub struct $name(Cell);

        impl $name {
            pub const fn new(value: $value) -> Self {
                Self(Cell { changes: OnceLock::new(), initial: value as u64 })
            }

            pub fn load(&self, order: Ordering) -> $value {
                $from_bits(self.0.changes().load(order) ^ self.0.initial)
            }

            pub fn store(&self, value: $value, order: Ordering) {
                self.0.changes().store(value as u64 ^ self.0.initial, order);
            }
        }
    };
}

atomic!(AtomicBool, bool, |bits| bits != 0);
atomic!(AtomicU16, u16, |bits| bits as u16);
atomic!(AtomicU32, u32, |bits| bits as u32);
atomic!(AtomicUsize, usize, |bits| bits as usize);
