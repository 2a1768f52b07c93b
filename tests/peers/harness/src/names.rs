//! Resource names or keys, and a random order of calling them that is the same for everyone.

const SEED: u64 = 0x5EED;
/// Too long for a branch predictor to learn.
const SHORTEST_CYCLE: usize = 1 << 16;

/// `prefix-0`, `prefix-1` and so on.
#[derive(Debug)]
pub struct Names {
    all: Vec<String>,
    /// Its length is a power of two, so that picking needs no division.
    order: Vec<u32>,
}

impl Names {
    pub fn new(prefix: &str, count: u32) -> Self {
        let all: Vec<_> = (0..count).map(|number| format!("{prefix}-{number}")).collect();
        let cycle = (8 * all.len()).next_power_of_two().max(SHORTEST_CYCLE);
        let mut order: Vec<_> = (0..count).cycle().take(cycle).collect();
        fastrand::Rng::with_seed(SEED).shuffle(&mut order);
        Self { all, order }
    }

    pub fn all(&self) -> &[String] {
        &self.all
    }

    /// The number of calls after which the order repeats. Every name comes up in it.
    pub(crate) fn cycle(&self) -> usize {
        self.order.len()
    }

    #[inline]
    pub(crate) fn pick(&self, call: usize) -> (usize, &String) {
        let index = self.order[call & (self.order.len() - 1)] as usize;
        (index, &self.all[index])
    }
}
