//! `/proc` and the cgroup files. An input is the content of each of [`FILES`], with a `|` between two.

#[allow(dead_code)]
#[path = "../../../../sentinel-std/src/machine/linux/mod.rs"]
mod linux;

use std::{
    fs, io,
    time::{Duration, Instant},
};

use sentinel_std::rule::Reading;

use super::Target;
use crate::support::{parts, scratch, seeds};

pub const KERNEL: Target = Target { name: "kernel", seeds: || seeds(&[V1, V2]), check };

/// What `linux` expects of its parent module.
pub trait Meter {
    fn measure(&mut self, now: Instant) -> io::Result<Option<f64>>;
}

/// The counters come twice: before and after the first reading.
const FILES: [&[&str]; 12] = [
    &["proc/self/mountinfo"],
    &["proc/self/cgroup"],
    &["proc/self/status"],
    &["proc/loadavg"],
    &["cg/a/cpu.max", "cg/a/cpu.cfs_quota_us"],
    &["cg/a/cpu.cfs_period_us"],
    &["proc/stat"],
    &["proc/self/stat"],
    &["cg/a/cpu.stat", "cg/a/cpuacct.usage"],
    &["proc/stat"],
    &["proc/self/stat"],
    &["cg/a/cpu.stat", "cg/a/cpuacct.usage"],
];
const LATER: usize = 9;

const V1: &str = "3 2 0:1 / /cg rw - cgroup cgroup rw,cpu,cpuacct\n|\
    4:cpu:/a\n5:cpuacct:/b\n|Cpus_allowed_list:\t0-1,3\n|\
    0.52 0.4 0.3 1/80 9\n|150000\n|100000\n|\
    cpu0 1 2 3 4 5 6 7 8\n|7 (a) b) S 1 1 1 0 -1 0 0 0 0 0 20 10 0\n|5000\n|\
    cpu0 2 3 4 5 6 7 8 9\n|7 (a) b) S 1 1 1 0 -1 0 0 0 0 0 50 30 0\n|9000\n";
const V2: &str = "3 2 0:1 /x\\040y /cg rw shared:4 - cgroup2 cgroup2 rw\n|\
    0::/x y/a\n||1.5\n|50000 100000\n||\
    cpu 9\ncpu0 1 2 3 4 5 6 7 8 0 0\ncpu1 1 0 0 1 0 0 0 0\n||usage_usec 7000\n|\
    cpu0 9 2 3 4 5 6 7 8 0 0\ncpu1 1 0 0 9 0 0 0 0\n||usage_usec 90000\n";

fn check(input: &[u8]) -> bool {
    let (root, contents) = (scratch(), parts::<{ FILES.len() }>(input, b'|'));
    // A mount with a `..`, or with no top, would lead out of the scratch folder.
    if contents[0].windows(2).any(|pair| pair == b".." || pair == b"  ") {
        return false;
    }
    let write = |files: &[&[&str]], contents: &[&[u8]]| {
        for (names, content) in files.iter().zip(contents) {
            names.iter().for_each(|name| fs::write(root.join(name), content).unwrap());
        }
    };
    for folder in ["proc/self", "cg/a"] {
        fs::create_dir_all(root.join(folder)).unwrap();
    }
    write(&FILES[..LATER], &contents);
    let [load, cpu] = [Reading::Load, Reading::Cpu].map(|it| linux::open_meter_under(root, it));
    let after = |seconds| Instant::now() + Duration::from_secs(seconds);
    let has_load = load.and_then(|mut meter| meter.measure(after(0))).is_ok();
    let Ok(mut cpu) = cpu else { return false };

    let while_still = cpu.measure(after(1)).expect("the same files were read before");
    assert!(matches!(while_still, None | Some(0.0)), "{while_still:?} of nothing is in use");
    write(&FILES[LATER..], &contents[LATER..]);
    let Ok(Some(used)) = cpu.measure(after(2)) else { return false };
    assert!(used.is_finite() && used >= 0.0, "{used}");
    has_load
}
