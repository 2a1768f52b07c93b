//! The machine's load average and CPU use, sampled for as long as a system rule needs them.

mod sampler;
mod sampling;

use std::{io, time::Instant};

pub(crate) use sampler::Recipient;
pub(crate) use sampling::Sampling;
use sentinel_nostd::rule::Reading;

/// Takes one kind of reading: a load average, or CPU use from 0 to 1.
pub(crate) trait Meter: Send {
    /// The reading at `now`, or `None` if too little time has gone by to tell.
    fn measure(&mut self, now: Instant) -> io::Result<Option<f64>>;
}

/// Makes a meter, or says why the platform has none.
pub(crate) type OpenMeter = fn(Reading) -> io::Result<Box<dyn Meter>>;

cfg_select! {
    any(target_os = "linux", target_os = "android") => {
        mod linux;
        pub(crate) use linux::open_meter;
    }
    any(windows, target_os = "macos", target_os = "freebsd") => {
        mod portable;
        pub(crate) use portable::open_meter;
    }
    _ => {
        pub(crate) fn open_meter(_: Reading) -> io::Result<Box<dyn Meter>> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}

fn name_of(reading: Reading) -> &'static str {
    match reading {
        Reading::Load => "the load average",
        Reading::Cpu => "CPU use",
    }
}
