//! A static instance, its seed, its hooks, and contexts as values.

use std::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    thread,
};

use sentinel_nostd::{
    BreakerChange, CallError, CallInfo, Cause, Context, Medium, MockClock, Observer, Outcome,
    Refusal, Rule, Sentinel, Slot, Small, rules, secs,
};

use crate::{passes, with_rules};

#[test]
fn a_static_instance_with_const_rules_is_exact_across_threads() {
    static SENTINEL: Sentinel<MockClock, Small> = Sentinel::new(MockClock::new());
    const RULES: &[Rule] = &rules![Rule::rate("uplink", 500).per(secs(3600))];
    SENTINEL.load(RULES).unwrap();
    let uplink = SENTINEL.resource("uplink").unwrap();

    let senders = [(); 4].map(|()| thread::spawn(move || passes(uplink.to_call(), 400)));
    (0..50).for_each(|_| SENTINEL.load(RULES).unwrap());
    assert_eq!(senders.map(|sender| sender.join().unwrap()).iter().sum::<usize>(), 500);
    assert_eq!((uplink.stats().refused, uplink.remaining()), (1100, Some(0)));
}

#[test]
fn a_seed_is_taken_only_before_anything_is_hashed() {
    let sentinel = Sentinel::<_, Medium>::new(MockClock::new());
    assert!(sentinel.set_seed(0x5eed));
    sentinel.load(&rules![Rule::key_rate("rx", 1), Rule::allow("rx", "hub")]).unwrap();
    let rx = sentinel.named("rx").origin("hub");
    rx.key(7).check().unwrap();

    assert!(!sentinel.set_seed(1));
    assert_eq!(rx.key("7").check().unwrap_err().cause(), Cause::Rate);
    rx.key(8).check().unwrap();
}

#[test]
fn a_context_is_a_value_that_nested_calls_must_be_given() {
    let sentinel = with_rules::<Medium>(&[]);
    let context = Context::new("uart").origin("hub");
    let frame = sentinel.named("frame").context(context).try_enter().unwrap();
    sentinel.named("flash").context(context.inside(frame.as_parent())).check().unwrap();
    sentinel.named("outer").context(context).call(|| sentinel.named("plain").check()).unwrap();

    let place = |name| {
        let node = sentinel.node(name).unwrap().contexts().next().unwrap();
        (node.context() == "uart", node.parent.map(|parent| parent.to_string()))
    };
    assert_eq!([place("flash"), place("plain")], [(true, Some("frame".into())), (false, None)]);
}

#[test]
fn a_nested_refusal_is_no_failure_but_an_error_after_a_handled_one_is() {
    let sentinel = with_rules::<Small>(&rules![Rule::rate("radio", 0)]);
    let report = sentinel.resource("report").unwrap();
    let send = || sentinel.named("radio").try_call(|| Ok::<(), u8>(()));
    assert!(matches!(report.try_call(send), Err(CallError::Failed(CallError::Refused(_)))));
    assert_eq!(report.stats().completed, 0);

    report.try_call(|| send().or(Err(CallError::Failed(5)))).unwrap_err();
    report.try_call(|| send().or(Err(5))).unwrap_err();
    assert_eq!((report.stats().failed, report.stats().active), (2, 0));
}

struct LowBattery;

impl Slot for LowBattery {
    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
        if call.resource == "camera" { Err(Refusal::from_slot(9)) } else { Ok(()) }
    }
}

struct Tally {
    refusals: AtomicU32,
    changes: AtomicU32,
}

static HOOKED: Sentinel<MockClock, Small, (LowBattery, Tally)> = Sentinel::with_hooks(
    MockClock::new(),
    (LowBattery, Tally { refusals: AtomicU32::new(0), changes: AtomicU32::new(0) }),
);

impl Observer for Tally {
    fn refused(&self, _: &CallInfo<'_>, _: &Refusal) {
        self.refusals.fetch_add(1, Relaxed);
    }

    fn breaker_changed(&self, resource: &str, _: &BreakerChange) {
        assert_eq!(HOOKED.stats(resource).unwrap().failed, 1);
        self.changes.fetch_add(1, Relaxed);
    }
}

#[test]
fn a_static_instance_takes_hooks_that_may_read_it() {
    HOOKED.load(&rules![Rule::error_count("modem", 0).min_calls(1)]).unwrap();
    let [camera, modem] = ["camera", "modem"].map(|name| HOOKED.resource(name).unwrap());
    modem.try_enter().unwrap().end(Outcome::Failure);
    let causes = [camera, modem].map(|resource| resource.check().unwrap_err().cause());
    assert_eq!(causes, [Cause::Slot(9), Cause::BreakerOpen]);
    let (_, tally) = HOOKED.hooks();
    assert_eq!([&tally.refusals, &tally.changes].map(|count| count.load(Relaxed)), [2, 1]);
}
