//! Readings on Linux, from `/proc` and the cgroup files. `sysinfo` knows no CPU quotas.

mod cgroup;
mod processors;
#[cfg(test)]
mod tests;

use std::{
    fs, io,
    path::{Path, PathBuf},
    str::FromStr,
    time::Instant,
};

use cgroup::{Cgroups, Quota};
use processors::Processors;
use sentinel_nostd::rule::Reading;

use super::Meter;

pub(crate) fn open_meter(reading: Reading) -> io::Result<Box<dyn Meter>> {
    open_meter_under(Path::new("/"), reading)
}

/// A meter on the kernel's files, or on a copy of them, under `root`.
pub(super) fn open_meter_under(root: &Path, reading: Reading) -> io::Result<Box<dyn Meter>> {
    Ok(match reading {
        Reading::Load => Box::new(LoadMeter::open(root)?),
        Reading::Cpu => Box::new(CpuMeter::open(root, Instant::now())?),
    })
}

/// The kernel's files hold paths and process names, which need not be UTF-8.
fn read(path: &Path) -> io::Result<String> {
    match fs::read(path) {
        Ok(bytes) => Ok(String::from_utf8_lossy_owned(bytes)),
        Err(error) => Err(io::Error::new(error.kind(), format!("{path:?}: {error}"))),
    }
}

/// The number that `find` picks out of a file.
fn read_number<T: FromStr>(path: &Path, find: fn(&str) -> Option<&str>) -> io::Result<T> {
    find(&read(path)?).and_then(|word| word.parse().ok()).ok_or_else(|| malformed(path))
}

fn first_word(text: &str) -> Option<&str> {
    text.split_whitespace().next()
}

fn malformed(path: &Path) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{path:?}: unexpected content"))
}

/// The load average of the last minute.
struct LoadMeter(PathBuf);

impl LoadMeter {
    fn open(root: &Path) -> io::Result<Self> {
        let mut meter = Self(root.join("proc/loadavg"));
        meter.measure(Instant::now())?;
        Ok(meter)
    }
}

impl Meter for LoadMeter {
    fn measure(&mut self, _: Instant) -> io::Result<Option<f64>> {
        read_number(&self.0, first_word).map(Some)
    }
}

/// The used share of whichever limit is nearest: a quota, or the processors that may be used.
struct CpuMeter {
    root: PathBuf,
    cgroups: Cgroups,
    last: Counters,
}

struct Counters {
    taken: Instant,
    quotas: Vec<Quota>,
    /// Absent under a quota of fewer cores, where the neighbours' work is none of our business.
    processors: Option<Processors>,
}

impl Counters {
    fn read(root: &Path, cgroups: &Cgroups, taken: Instant) -> io::Result<Self> {
        let quotas = cgroups.quotas()?;
        let processors = match Processors::read(root) {
            Ok(all) if quotas.iter().any(|quota| quota.cores < all.count as f64) => None,
            Ok(all) => Some(all),
            Err(error) if quotas.is_empty() => return Err(error),
            Err(_) => None,
        };
        Ok(Self { taken, quotas, processors })
    }

    fn use_since(&self, earlier: &Self) -> Option<f64> {
        let elapsed = self.taken.duration_since(earlier.taken);
        let of_quotas = self.quotas.iter().filter_map(|quota| {
            let before = earlier.quotas.iter().find(|before| before.group == quota.group)?;
            Some(quota.used.checked_sub(before.used)?.div_duration_f64(elapsed) / quota.cores)
        });
        let processors = self.processors.as_ref().zip(earlier.processors.as_ref());
        let of_processors = processors.and_then(|(now, before)| now.busy_share_since(before));
        of_quotas.chain(of_processors).reduce(f64::max)
    }
}

impl CpuMeter {
    fn open(root: &Path, now: Instant) -> io::Result<Self> {
        let cgroups = Cgroups::find(root);
        Ok(Self { last: Counters::read(root, &cgroups, now)?, root: root.into(), cgroups })
    }
}

impl Meter for CpuMeter {
    fn measure(&mut self, now: Instant) -> io::Result<Option<f64>> {
        // Within one period, a throttled group is either all busy or all idle.
        let elapsed = now.duration_since(self.last.taken);
        if self.last.quotas.iter().any(|quota| elapsed < quota.period) {
            return Ok(None);
        }
        let counters = Counters::read(&self.root, &self.cgroups, now)?;
        let used = counters.use_since(&self.last);
        self.last = counters;
        Ok(used)
    }
}
