//! How busy the processors are that this process may run on.

use std::{io, ops::RangeInclusive, path::Path};

use super::{malformed, read};

/// Their time since boot, in the kernel's ticks. Each of its counters can fill 64 bits.
pub(super) struct Processors {
    pub count: usize,
    busy: u128,
    idle: u128,
}

impl Processors {
    pub fn read(root: &Path) -> io::Result<Self> {
        let path = root.join("proc/stat");
        let stat = read(&path)?;
        let allowed = allowed_processors(root).unwrap_or_default();
        // A sandbox may number the processors differently in the two files.
        Self::sum(&stat, |number| allowed.iter().any(|range| range.contains(&number)))
            .or_else(|| Self::sum(&stat, |_| true))
            // Others show only zeros.
            .filter(|sum| sum.busy > 0 || sum.idle > 0)
            .ok_or_else(|| malformed(&path))
    }

    fn sum(stat: &str, is_wanted: impl Fn(u32) -> bool) -> Option<Self> {
        let lines = stat.lines().filter_map(|line| line.strip_prefix("cpu")?.split_once(' '));
        let mut sum = Self { count: 0, busy: 0, idle: 0 };
        for (_, times) in lines.filter(|(number, _)| number.parse().is_ok_and(&is_wanted)) {
            let times: Vec<u128> = times
                .split_whitespace()
                .map_while(|time| time.parse::<u64>().ok())
                .map(u128::from)
                .collect();
            // Guests' time, which follows, is already part of `user` and `nice`.
            let [user, nice, system, idle, iowait, irq, softirq, steal, ..] = times[..] else {
                return None;
            };
            sum.count += 1;
            sum.busy += user + nice + system + irq + softirq + steal;
            sum.idle += idle + iowait;
        }
        (sum.count > 0).then_some(sum)
    }

    pub fn busy_share_since(&self, earlier: &Self) -> Option<f64> {
        let busy = self.busy.checked_sub(earlier.busy)?;
        // The kernel's `iowait` can step back.
        let total = busy + self.idle.saturating_sub(earlier.idle);
        (self.count == earlier.count && total > 0).then(|| busy as f64 / total as f64)
    }
}

/// The affinity of the main thread, which a cpuset or `taskset` narrows. It is written `0-3,8`.
fn allowed_processors(root: &Path) -> Option<Vec<RangeInclusive<u32>>> {
    let status = read(&root.join("proc/self/status")).ok()?;
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"))?;
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.trim().split(',').map(range).collect()
}
