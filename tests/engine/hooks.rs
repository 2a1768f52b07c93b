//! The user's own slots and observers.

use std::{
    cell::{OnceCell, RefCell},
    panic::{AssertUnwindSafe, catch_unwind},
    rc::{Rc, Weak},
    time::Duration,
};

use sentinel_std::{
    BreakerChange, CallInfo, Cause, Context, MockClock, Observer, Outcome, Refusal, Rule, RuleKind,
    Sentinel, Slot, ms, rules, secs,
};

use crate::support::{Mocked, Timeline, cause, observed, refusal, wait, with_rules};

/// Refuses calls heavier than its number, with that number as the code.
struct AtMost(u8);

impl Slot for AtMost {
    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
        assert_ne!(call.resource, "cursed");
        let refusal = Refusal::from_slot(self.0).with_retry_after(secs(3));
        if call.weight > self.0.into() { Err(refusal) } else { Ok(()) }
    }
}

/// Writes each event after its tag.
struct Diary<'a>(&'static str, &'a RefCell<Vec<String>>);

impl Diary<'_> {
    fn write(&self, line: String) {
        self.1.borrow_mut().push(format!("{}{line}", self.0));
    }
}

impl Slot for Diary<'_> {
    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
        let CallInfo { resource, context, args, weight, inbound, prioritized, .. } = call;
        let (entrance, origin) = (context.entrance, context.origin);
        self.write(format!(
            "{resource} {entrance:?} {origin:?} {args:?} {weight} {inbound} {prioritized}"
        ));
        Ok(())
    }
}

impl Observer for Diary<'_> {
    fn passed(&self, call: &CallInfo<'_>, wait: Duration) {
        self.write(format!("{} passed after {wait:?}", call.resource));
    }

    fn refused(&self, call: &CallInfo<'_>, refusal: &Refusal) {
        self.write(format!("{} refused: {:?}", call.resource, refusal.cause()));
    }

    fn ended(&self, resource: &str, outcome: Option<Outcome>, response_time: Duration) {
        self.write(format!("{resource} ended: {outcome:?} in {response_time:?}"));
    }

    fn breaker_changed(&self, resource: &str, change: &BreakerChange) {
        self.write(format!("{resource} {:?} by {}", change.to, change.rule));
    }
}

fn with_slot<S: Slot>(slot: S, rules: &[Rule<'_>]) -> Mocked<(S, ())> {
    let sentinel = Sentinel::builder().clock(MockClock::new()).slot(slot).build();
    sentinel.load(rules).unwrap();
    sentinel
}

#[test]
fn a_slots_refusal_is_the_answer_and_counts_as_a_block() {
    let sentinel = with_slot(AtMost(2), &[]);
    let refusal = refusal(sentinel.named("db").weight(3));
    assert_eq!((refusal.cause(), refusal.retry_after()), (Cause::Slot(2), Some(secs(3))));
    assert_eq!((refusal.kind(), refusal.rule()), (None, None));
    let stats = sentinel.stats("db").unwrap();
    assert_eq!((stats.passed, stats.refused, stats.active), (0, 3, 0));
}

/// Refuses what another instance refuses.
struct Upstream(Mocked);

impl Slot for Upstream {
    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
        self.0.named(call.resource).inbound().check()
    }
}

#[test]
fn a_refusal_that_a_slot_passes_up_is_not_put_down_to_a_rule() {
    let limits = |count| rules![Rule::rate("db", count), Rule::system().max_rate(count)];
    for (upstream, own) in limits(1).into_iter().zip(limits(100)) {
        let sentinel = with_slot(Upstream(with_rules(&[upstream])), &[own]);
        let db = sentinel.named("db").inbound();
        db.check().unwrap();
        let refusal = refusal(db);
        assert_eq!((refusal.cause(), refusal.retry_after()), (Cause::Rate, Some(secs(1))));
        assert_eq!((refusal.kind(), refusal.rule()), (None, None));
        assert_eq!(sentinel.rules().map(|rule| rule.refusals()).collect::<Vec<_>>(), [0]);
    }
}

#[test]
fn rules_answer_before_slots_and_slots_in_the_order_given() {
    let builder = Sentinel::builder().clock(MockClock::new());
    let sentinel = builder.slot(AtMost(5)).slot(AtMost(2)).build();
    sentinel.load(&rules![Rule::rate("db", 8)]).unwrap();
    let causes = [9, 6, 3].map(|weight| cause(sentinel.named("db").weight(weight)));
    assert_eq!(causes, [Cause::TooHeavy, Cause::Slot(5), Cause::Slot(2)]);
}

#[test]
fn a_call_that_a_slot_refuses_uses_up_no_token_turn_or_probe() {
    let rules = rules![
        Rule::rate("db", 9).per(secs(600)),
        Rule::rate("db", 1).paced(secs(9)),
        Rule::error_count("db", 0).min_calls(1),
    ];
    let sentinel = with_slot(AtMost(1), &rules);
    let db = sentinel.named("db");
    sentinel.serve(db, 0, Outcome::Failure);
    assert_eq!(refusal(db.weight(2)).kind(), Some(RuleKind::Degrade));
    sentinel.at(10_000);
    assert_eq!(cause(db.weight(2)), Cause::Slot(1));
    assert_eq!((db.remaining(), wait(db)), (Some(8), ms(0)));
}

#[test]
fn a_slot_sees_the_whole_call_with_the_threads_context() {
    let lines = RefCell::default();
    let sentinel = with_slot(Diary("", &lines), &[]);
    let db = sentinel.resource("db").unwrap();
    db.check().unwrap();
    let call = db.key(7u8).weight(3).inbound().prioritized();
    Context::new("web").origin("ann").run(|| call.check()).unwrap();
    assert_eq!(
        lines.take(),
        [
            "db None None [] 1 false false",
            r#"db Some("web") Some("ann") [Unsigned(7)] 3 true true"#
        ]
    );
}

#[test]
fn a_slot_that_panics_leaves_the_instance_usable() {
    let sentinel = with_slot(AtMost(9), &[]);
    assert!(catch_unwind(AssertUnwindSafe(|| sentinel.named("cursed").try_enter())).is_err());
    assert_eq!(sentinel.root().active, 0);
    sentinel.named("db").check().unwrap();
}

#[test]
fn an_observer_hears_of_every_pass_refusal_end_and_change() {
    let lines = RefCell::default();
    let rules =
        rules![Rule::rate("db", 10).paced(secs(1)), Rule::error_count("db", 0).min_calls(1)];
    let sentinel = observed(Diary("", &lines), &rules);
    let db = sentinel.named("db");
    db.check().unwrap();
    db.check().unwrap_err();
    drop(db.enter().unwrap());
    let entry = db.enter().unwrap();
    sentinel.at(230);
    assert_eq!(
        lines.take(),
        [
            "db passed after 0ns",
            "db refused: Queue",
            "db passed after 100ms",
            "db ended: None in 0ns",
            "db passed after 100ms",
        ]
    );
    entry.end(Outcome::Failure);
    lines.borrow_mut().sort();
    assert_eq!(
        lines.take(),
        ["db Open by rule 1 of the program", "db ended: Some(Failure) in 30ms"]
    );
}

#[test]
fn observers_are_told_in_the_order_given_and_of_a_slots_refusal_too() {
    let lines = RefCell::default();
    let builder = Sentinel::builder().clock(MockClock::new()).observer(Diary("1 ", &lines));
    let sentinel = builder.slot(AtMost(0)).observer(Diary("2 ", &lines)).build();
    sentinel.named("db").check().unwrap_err();
    assert_eq!(lines.take(), ["1 db refused: Slot(0)", "2 db refused: Slot(0)"]);
}

type Meddled = Mocked<(Meddler, ((), Meddler))>;

/// At each event of "db" it reads that resource, calls another and loads rules.
#[derive(Default)]
struct Meddler(OnceCell<Weak<Meddled>>);

impl Meddler {
    fn meddle(&self, resource: &str) {
        let sentinel = self.0.get().and_then(Weak::upgrade).unwrap();
        if resource == "db" {
            sentinel.stats("db");
            Context::new("audit").run(|| sentinel.named("log").inbound().check()).unwrap();
            sentinel.load_as(sentinel_std::Owner::Source(0), []).unwrap();
        }
    }
}

impl Slot for Meddler {
    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
        self.meddle(call.resource);
        Ok(())
    }
}

impl Observer for Meddler {
    fn passed(&self, call: &CallInfo<'_>, _: Duration) {
        self.meddle(call.resource);
    }

    fn refused(&self, call: &CallInfo<'_>, _: &Refusal) {
        self.meddle(call.resource);
    }

    fn ended(&self, resource: &str, _: Option<Outcome>, _: Duration) {
        self.meddle(resource);
    }

    fn breaker_changed(&self, resource: &str, _: &BreakerChange) {
        self.meddle(resource);
    }
}

#[test]
fn slots_and_observers_may_use_the_instance() {
    let builder = Sentinel::builder().clock(MockClock::new());
    let sentinel = Rc::new(builder.slot(Meddler::default()).observer(Meddler::default()).build());
    let (slot, observer) = sentinel.hooks();
    slot.0.set(Rc::downgrade(&sentinel)).unwrap();
    observer.1.0.set(Rc::downgrade(&sentinel)).unwrap();
    sentinel.load(&rules![Rule::error_count("db", 0).min_calls(1)]).unwrap();

    let db = sentinel.named("db").inbound();
    sentinel.serve(db, 0, Outcome::Failure);
    assert_eq!(cause(db), Cause::BreakerOpen);
    // Two slot checks, a pass, an end, a change and a refusal.
    assert_eq!(sentinel.stats("log").unwrap().passed, 6);
}

struct PanicsOnPass;

impl Observer for PanicsOnPass {
    fn passed(&self, _: &CallInfo<'_>, _: Duration) {
        panic!("oops");
    }
}

#[test]
fn an_observer_that_panics_leaves_no_call_active() {
    let sentinel = observed(PanicsOnPass, &rules![Rule::concurrency("db", 1)]);
    assert!(catch_unwind(AssertUnwindSafe(|| sentinel.named("db").try_enter())).is_err());
    assert_eq!(sentinel.stats("db").unwrap().active, 0);
}
