//! The real engine under loom, which tries the orders in which a few threads can take its locks and see its
//! atomics. `LOOM_MAX_PREEMPTIONS` sets how deep it searches.

/// Makes two tests of each model: one on a fixed capacity, and one on the heap.
macro_rules! on_both_storages {
    ($($model:ident),* $(,)?) => {$(
        mod $model {
            #[test]
            fn fixed() {
                crate::search::explore(super::$model::<crate::instance::Fixed>);
            }

            #[test]
            fn heap() {
                crate::search::explore(super::$model::<sentinel_std::Heap>);
            }
        }
    )*};
}

mod instance;
mod search;

mod admission;
mod keys;
mod loads;
mod names;
mod probes;
mod serial;
mod tokens;
mod turnover;
