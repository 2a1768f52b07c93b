//! Readings on macOS, FreeBSD and Windows, from `sysinfo`.

use std::{io, time::Instant};

use sentinel_nostd::rule::Reading;
use sysinfo::System;

use super::Meter;

pub(crate) fn open_meter(reading: Reading) -> io::Result<Box<dyn Meter>> {
    match reading {
        // Windows keeps none, and what `sysinfo` offers in its place falls back to zero unannounced.
        Reading::Load if cfg!(windows) => {
            Err(io::Error::new(io::ErrorKind::Unsupported, "Windows has no load average"))
        }
        Reading::Load => Ok(Box::new(LoadMeter)),
        Reading::Cpu => {
            let mut system = System::new().map_err(io::Error::other)?;
            // Use is measured from one refresh to the next.
            system.refresh_cpu_usage();
            if system.cpus().is_empty() {
                return Err(io::Error::other("the system lists no processors"));
            }
            Ok(Box::new(CpuMeter(system)))
        }
    }
}

struct LoadMeter;

impl Meter for LoadMeter {
    fn measure(&mut self, _: Instant) -> io::Result<Option<f64>> {
        Ok(Some(System::load_average().map_err(io::Error::other)?.one))
    }
}

struct CpuMeter(System);

impl Meter for CpuMeter {
    fn measure(&mut self, _: Instant) -> io::Result<Option<f64>> {
        self.0.refresh_cpu_usage();
        Ok(Some(f64::from(self.0.global_cpu_usage()) / 100.0))
    }
}
