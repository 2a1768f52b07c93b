//! An operator forces a resource's breakers open or closed, and releases them.

use sentinel_std::{
    BreakerState::{Closed, HalfOpen, Open},
    Cause, Outcome, Owner, Rule, RuleKind, ms, rules, secs,
};

use crate::support::{Changes, Timeline, cause, observed, passes, refusal, wait, with_rules};

const BREAKER: Rule = Rule::error_count("db", 1).min_calls(1).open_for(secs(10)).build();

#[test]
fn a_resource_forced_open_refuses_every_call_even_with_no_rule() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    db.check().unwrap();
    db.force_open();
    for call in [db.to_call(), sentinel.named("db"), db.origin("app").inbound(), db.weight(0)] {
        let refusal = refusal(call);
        assert_eq!(
            (refusal.cause(), refusal.kind()),
            (Cause::BreakerOpen, Some(RuleKind::Degrade))
        );
        assert_eq!((refusal.rule(), refusal.retry_after()), (None, None));
    }
    assert_eq!((db.breaker_state(), db.stats().passed, db.stats().refused), (Some(Open), 1, 3));
    assert_eq!(passes(sentinel.named("cache"), 1), 1);

    sentinel.clock().advance(secs(86_400));
    assert_eq!(passes(db.to_call(), 1), 0);
    db.release_breaker();
    assert_eq!((passes(db.to_call(), 1), db.breaker_state()), (1, None));
}

#[test]
fn calls_refused_by_force_spend_nothing() {
    let sentinel = with_rules(&rules![
        Rule::rate("db", 2).per(secs(60)),
        Rule::key_rate("db", 2),
        Rule::rate("db", 10).paced(secs(1)),
    ]);
    let db = sentinel.resource("db").unwrap();
    db.force_open();
    assert_eq!([(); 5].map(|()| cause(db.key(7))), [Cause::BreakerOpen; 5]);
    db.release_breaker();
    assert_eq!([(); 2].map(|()| wait(db.key(7))), [ms(0), ms(100)]);
}

#[test]
fn forcing_closed_closes_an_open_breaker_and_no_failure_counts_until_release() {
    let sentinel = with_rules(&[BREAKER]);
    let db = sentinel.resource("db").unwrap();
    let fail = |times| (0..times).for_each(|_| sentinel.serve(db.to_call(), 0, Outcome::Failure));
    fail(2);
    assert_eq!(db.breaker_state(), Some(Open));
    db.force_closed();
    fail(20);
    assert_eq!((db.breaker_state(), db.stats().failed), (Some(Closed), 22));

    db.release_breaker();
    fail(1);
    assert_eq!(db.breaker_state(), Some(Closed));
    fail(1);
    assert_eq!(db.breaker_state(), Some(Open));
}

#[test]
fn forcing_closed_lifts_no_other_rule() {
    let sentinel = with_rules(&rules![BREAKER, Rule::rate("db", 3)]);
    let db = sentinel.resource("db").unwrap();
    db.force_open();
    db.force_closed();
    assert_eq!(passes(db.to_call(), 5), 3);
}

#[test]
fn a_breaker_that_was_open_keeps_its_time_and_its_probe_through_a_forcing() {
    let sentinel = with_rules(&[BREAKER]);
    let db = sentinel.resource("db").unwrap();
    (0..2).for_each(|_| sentinel.serve(db.to_call(), 0, Outcome::Failure));
    db.force_open();
    sentinel.at(4000);
    db.release_breaker();
    assert_eq!(refusal(db.to_call()).retry_after(), Some(secs(6)));

    db.force_open();
    sentinel.at(10_000);
    assert_eq!(cause(db.to_call()), Cause::BreakerOpen);
    db.release_breaker();
    let probe = db.try_enter().unwrap();
    assert_eq!(db.breaker_state(), Some(HalfOpen));
    probe.end(Outcome::Success);
    assert_eq!(db.breaker_state(), Some(Closed));
}

#[test]
fn a_probe_that_fails_after_the_breaker_was_forced_closed_does_not_reopen_it() {
    let sentinel = with_rules(&[BREAKER]);
    let db = sentinel.resource("db").unwrap();
    (0..2).for_each(|_| sentinel.serve(db.to_call(), 0, Outcome::Failure));
    sentinel.at(10_000);
    let probe = db.try_enter().unwrap();
    db.force_closed();
    db.release_breaker();
    probe.end(Outcome::Failure);
    assert_eq!((db.breaker_state(), db.stats().active), (Some(Closed), 0));
}

#[test]
fn no_load_releases_a_forced_resource() {
    let edited = Rule::error_count("db", 0).min_calls(1).build();
    let loads: [&[Rule]; 5] =
        [&[BREAKER], &[edited], &[], &rules![Rule::rate("db", 99)], &[edited]];
    let (open, closed) = (with_rules(&[BREAKER]), with_rules(&[BREAKER]));
    open.resource("db").unwrap().force_open();
    closed.resource("db").unwrap().force_closed();
    for rules in loads {
        for sentinel in [&open, &closed] {
            sentinel.load(rules).unwrap();
            sentinel.load_as(Owner::Source(1), rules![Rule::rate("", 1)]).unwrap_err();
        }
        assert_eq!(cause(open.named("db")), Cause::BreakerOpen);
        (0..5).for_each(|_| closed.serve(closed.named("db"), 0, Outcome::Failure));
    }
}

#[test]
fn observers_hear_of_each_change_that_callers_can_see() {
    let changes = Changes::default();
    let sentinel = observed(&changes, &[BREAKER]);
    let db = sentinel.resource("db").unwrap();
    db.force_open();
    db.force_open();
    assert_eq!(changes.take(), [(Closed, Open)]);
    db.release_breaker();
    db.release_breaker();
    db.force_closed();
    db.release_breaker();
    assert_eq!(changes.take(), [(Open, Closed)]);

    (0..2).for_each(|_| sentinel.serve(db.to_call(), 0, Outcome::Failure));
    db.force_open();
    db.release_breaker();
    assert_eq!(changes.take(), [(Closed, Open)]);
    db.force_closed();
    assert_eq!(changes.take(), [(Open, Closed)]);
}
