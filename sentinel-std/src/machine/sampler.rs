//! A thread that hands one meter's readings to an instance.

use std::{
    io,
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use sentinel_nostd::{Clock, Decimal, Ratio, rule::Reading};

use super::{Meter, name_of};
use crate::{Engine, sync::lock, worker::Worker};

/// A whole number of the scheduler's usual 100 ms quota periods, so that a throttled group reads level.
const PERIOD: Duration = Duration::from_millis(500);
const LIFETIME: Duration = PERIOD.saturating_mul(5);

/// An instance, whatever its clock and hooks.
pub(crate) trait Recipient: Send + Sync {
    /// Sets a reading that becomes unknown after `lifetime`.
    fn receive(&self, reading: Reading, value: Option<f64>, lifetime: Duration);
}

impl<C: Clock, H> Recipient for Engine<C, H>
where
    Self: Send + Sync,
{
    fn receive(&self, reading: Reading, value: Option<f64>, lifetime: Duration) {
        let ticks = lifetime.as_secs_f64() * f64::from(C::TICKS_PER_SECOND);
        let expiry = self.clock().now().saturating_add(ticks as u64);
        let billionths = |fraction: f64| (fraction.clamp(0.0, 1.0) * 1e9).round() as u32;
        match reading {
            Reading::Load => {
                let load = value.map(|load| Decimal::new(load as u64, billionths(load.fract())));
                self.set_load_average_until(load, expiry);
            }
            Reading::Cpu => {
                self.set_cpu_use_until(value.map(billionths).map(Ratio::from_billionths), expiry);
            }
        }
    }
}

/// The way from a meter to its instance, which it does not keep alive.
struct Outlet {
    reading: Reading,
    recipient: Weak<dyn Recipient>,
    /// Locked for each delivery, so that none can land after the withdrawal.
    is_open: Mutex<bool>,
}

impl Outlet {
    fn deliver(&self, value: f64, taken: Instant) {
        let Some(recipient) = self.recipient.upgrade() else { return };
        let is_open = lock(&self.is_open);
        if *is_open {
            recipient.receive(self.reading, Some(value), LIFETIME.saturating_sub(taken.elapsed()));
        }
    }

    fn close(&self) {
        let Some(recipient) = self.recipient.upgrade() else { return };
        *lock(&self.is_open) = false;
        recipient.receive(self.reading, None, Duration::ZERO);
    }
}

/// What the thread does at each period.
struct Routine {
    meter: Box<dyn Meter>,
    outlet: Arc<Outlet>,
    is_failing: bool,
}

impl Routine {
    fn step(&mut self, now: Instant) {
        let measured = self.meter.measure(now);
        match &measured {
            Ok(Some(value)) if value.is_finite() => self.outlet.deliver(*value, now),
            Err(error) if !self.is_failing => {
                let name = name_of(self.outlet.reading);
                log::warn!("cannot read {name}, so its rules will refuse nothing: {error}");
            }
            _ => {}
        }
        self.is_failing = measured.is_err();
    }
}

/// Dropping it stops the thread and withdraws the reading.
pub(super) struct Sampler {
    outlet: Arc<Outlet>,
    _worker: Worker,
}

impl Sampler {
    pub fn start(
        reading: Reading,
        meter: Box<dyn Meter>,
        recipient: Weak<dyn Recipient>,
    ) -> io::Result<Self> {
        let outlet = Arc::new(Outlet { reading, recipient, is_open: Mutex::new(true) });
        let mut routine = Routine { meter, outlet: Arc::clone(&outlet), is_failing: false };
        let name = match reading {
            Reading::Load => "sentinel-load",
            Reading::Cpu => "sentinel-cpu",
        };
        let worker = Worker::spawn(name, PERIOD, move || routine.step(Instant::now()))?;
        Ok(Self { outlet, _worker: worker })
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.outlet.close();
    }
}

#[cfg(test)]
mod tests {
    use sentinel_nostd::{MockClock, ms, percent, secs};

    use super::*;
    use crate::Sentinel;

    struct Script(Vec<io::Result<Option<f64>>>);

    impl Meter for Script {
        fn measure(&mut self, _: Instant) -> io::Result<Option<f64>> {
            self.0.remove(0)
        }
    }

    fn scripted(
        reading: Reading,
        script: Vec<io::Result<Option<f64>>>,
    ) -> (Sentinel<MockClock>, Routine) {
        let sentinel = Sentinel::with_clock(MockClock::new());
        let recipient = sentinel.as_recipient();
        let outlet = Arc::new(Outlet { reading, recipient, is_open: Mutex::new(true) });
        (sentinel, Routine { meter: Box::new(Script(script)), outlet, is_failing: false })
    }

    /// A moment that stays in the future, so that a reading has its whole lifetime on a slow machine.
    fn fresh() -> Instant {
        Instant::now() + secs(3600)
    }

    #[test]
    fn a_reading_lasts_five_periods_if_the_meter_fails_or_the_thread_stalls() {
        let script = vec![Ok(Some(3.25)), Err(io::Error::other("gone")), Ok(Some(f64::NAN))];
        let (sentinel, mut routine) = scripted(Reading::Load, script);
        (0..3).for_each(|_| routine.step(fresh()));
        sentinel.clock().advance(ms(2499));
        assert_eq!(sentinel.load_average(), Some(Decimal::thousandths(3250)));
        sentinel.clock().advance(ms(1));
        assert_eq!(sentinel.load_average(), None);
    }

    #[test]
    fn a_reading_that_aged_on_its_way_is_not_taken_for_fresh() {
        let (sentinel, mut routine) = scripted(Reading::Cpu, vec![Ok(Some(0.9))]);
        routine.step(Instant::now() - LIFETIME);
        assert_eq!(sentinel.cpu_use(), None);
    }

    #[test]
    fn a_burst_above_the_quota_reads_as_full() {
        let (sentinel, mut routine) = scripted(Reading::Cpu, vec![Ok(Some(1.2))]);
        routine.step(fresh());
        assert_eq!(sentinel.cpu_use(), Some(Ratio::ONE));
    }

    #[test]
    fn no_reading_lands_after_the_withdrawal() {
        let (sentinel, mut routine) = scripted(Reading::Cpu, vec![Ok(Some(0.7)), Ok(Some(0.8))]);
        routine.step(fresh());
        assert_eq!(sentinel.cpu_use(), Some(percent(70)));
        routine.outlet.close();
        routine.step(fresh());
        assert_eq!(sentinel.cpu_use(), None);
    }
}
