//! When an instance asks for tokens, and how it spends them.

use std::{pin::pin, thread, time::Duration};

use futures_util::FutureExt;
use sentinel_std::{
    Cause, Cluster, Decimal, Key, LoadError, MockClock, Outcome, Owner, Rule, RuleKind, Sentinel,
    cluster::{Lot, TokenAnswer},
    ms, percent,
    rule::{Field, Millis, Table},
    rules, secs,
};

use crate::{
    answers, passes,
    script::{Script, deny, grant},
};

const FLEET: Cluster = Cluster::global(7);
const SHARED: Rule = Rule::rate("r", 1000).shared(FLEET).build();

#[test]
fn a_lease_serves_calls_until_it_is_spent_and_a_refusal_stands_for_a_while() {
    let (sentinel, script) = Script::instance(&[SHARED]);
    script.answer([grant(3, 1), deny(ms(400))]);
    assert_eq!(answers(&sentinel, 6), "+++---");
    assert_eq!(script.asked().len(), 2);
    let refusal = sentinel.named("r").check().unwrap_err();
    assert_eq!((refusal.cause(), refusal.kind()), (Cause::Rate, Some(RuleKind::Flow)));
    assert_eq!(refusal.retry_after().unwrap().as_millis(), 400);
    let stats = sentinel.stats("r").unwrap();
    assert_eq!((stats.passed, stats.refused), (3, 4), "a call that asks is counted once");

    sentinel.clock().advance(ms(51));
    script.answer([grant(1, 2)]);
    assert_eq!(answers(&sentinel, 1), "+");
}

#[test]
fn the_server_is_asked_only_once_every_local_rule_would_pass() {
    let others = rules![
        Rule::deny("r", "bot"),
        Rule::concurrency("r", 1),
        Rule::error_ratio("r", percent(50)).min_calls(1).open_for(secs(9)),
    ];
    let (sentinel, script) = Script::instance(&[&[SHARED][..], &others].concat());
    assert_eq!(sentinel.named("r").origin("bot").check().unwrap_err().cause(), Cause::Origin);
    script.answer([grant(1, 1)]);
    let running = sentinel.named("r").enter().unwrap();
    assert_eq!(sentinel.named("r").check().unwrap_err().cause(), Cause::Concurrency);
    running.end(Outcome::Failure);
    assert_eq!(sentinel.named("r").check().unwrap_err().cause(), Cause::BreakerOpen);
    assert_eq!(script.asked().len(), 1);
}

#[test]
fn a_call_that_one_rule_refuses_spends_under_none() {
    let local = Rule::rate("r", 2).per(secs(60)).build();
    let second = Rule::rate("r", 1000).shared(Cluster::global(8)).build();
    let (sentinel, script) = Script::instance(&[local, SHARED, second]);
    script.answer([grant(1, 1), deny(ms(10))]);
    assert_eq!(answers(&sentinel, 3), "---");
    assert_eq!(sentinel.named("r").remaining(), Some(2));

    sentinel.clock().advance(ms(60));
    script.answer([grant(1, 1)]);
    assert_eq!(answers(&sentinel, 1), "+");
    assert_eq!(script.asked().iter().map(|asked| asked.quota.id).collect::<Vec<_>>(), [7, 8, 8]);
}

#[test]
fn leases_follow_demand_and_what_expires_is_handed_back_once() {
    let (sentinel, script) = Script::instance(&[SHARED]);
    script.answer([1, 1, 2, 4, 8, 16].map(|tokens| grant(tokens, 1)));
    assert_eq!(passes(&sentinel, 20), 20);
    assert_eq!(
        script.asked().iter().map(|asked| asked.wanted).collect::<Vec<_>>(),
        [1, 1, 2, 4, 8, 16]
    );

    let after = |time| {
        sentinel.clock().advance(time);
        script.answer([grant(1, 2)]);
        assert_eq!(passes(&sentinel, 1), 1);
        let asked = script.asked().remove(0);
        (asked.wanted, asked.unspent)
    };
    assert_eq!(after(ms(100)), (25, Lot { tokens: 12, receipt: 1 }));
    assert_eq!(after(secs(5)).1.tokens, 0);
}

#[test]
fn a_grant_that_comes_too_late_is_not_spent() {
    let (sentinel, script) = Script::instance(&[SHARED]);
    let mut call = pin!(sentinel.named("r").enter_async());
    assert!(call.as_mut().now_or_never().is_none());
    sentinel.clock().advance(ms(100));
    script.answer([grant(5, 1), deny(ms(10))]);
    assert_eq!(call.now_or_never().unwrap().unwrap_err().cause(), Cause::Rate);
    assert_eq!(script.asked()[1].unspent, Lot { tokens: 5, receipt: 1 });
}

#[test]
fn async_calls_await_and_a_cancelled_one_leaves_nothing() {
    let (sentinel, script) = Script::instance(&[SHARED]);
    let work = || sentinel.named("r").run(async { std::io::Result::Ok(5) });
    assert!(work().now_or_never().is_none());
    let mut second = pin!(work());
    assert!(second.as_mut().now_or_never().is_none());
    assert_eq!(sentinel.stats("r").unwrap().active, 0);
    script.answer([grant(1, 1)]);
    assert_eq!(second.now_or_never().unwrap().unwrap(), 5);
    assert!(script.asked().iter().all(|asked| !asked.is_blocking));
    let stats = sentinel.stats("r").unwrap();
    assert_eq!((stats.passed, stats.refused, stats.active), (1, 0, 0));
}

#[test]
fn threads_never_spend_more_than_was_granted() {
    let (sentinel, script) = Script::instance(&[SHARED]);
    script.answer((0..300).map(|number| grant(1 + number % 3, 1)));
    script.answer([deny(secs(1)); 64]);
    let passed: usize = thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|_| scope.spawn(|| passes(&sentinel, 500))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    // A grant may still lie in the pool, if it came after the others had finished.
    assert!((590..=600).contains(&passed), "{passed}");
}

#[test]
fn a_source_that_only_grants_too_little_cannot_hold_a_call() {
    let (sentinel, script) = Script::instance(&[SHARED]);
    script.answer([grant(0, 1); 64]);
    assert_eq!(sentinel.named("r").check().unwrap_err().cause(), Cause::Rate);
}

#[test]
fn each_key_has_its_pool_and_its_own_count() {
    let rule = Rule::key_rate("r", 5).per(secs(60)).argument(-1).shared(FLEET);
    let (sentinel, script) = Script::instance(&rules![rule.except(&[(Key::Unsigned(2), 50)])]);
    script.answer([grant(2, 1), deny(secs(1))]);
    let passes =
        |id: u32| sentinel.named("r").args(&[Key::text("first"), id.into()]).check().is_ok();
    assert_eq!([1, 2, 1, 2].map(passes), [true, false, true, false]);
    assert!(sentinel.named("r").check().is_ok(), "a call without the argument passes");
    let asked = script
        .asked()
        .into_iter()
        .map(|asked| (asked.key, asked.quota.count, asked.quota.window.0));
    assert_eq!(
        asked.collect::<Vec<_>>(),
        [("Unsigned(1)".into(), 5, 60_000), ("Unsigned(2)".into(), 50, 60_000)]
    );
}

#[test]
fn a_rule_for_an_origin_asks_only_for_its_calls() {
    let (sentinel, script) =
        Script::instance(&rules![Rule::rate("r", 9).for_origin("app").shared(FLEET)]);
    assert_eq!(answers(&sentinel, 2), "++");
    script.answer([deny(secs(1))]);
    assert!(sentinel.named("r").origin("app").check().is_err());
}

#[test]
fn a_quota_is_in_whole_tokens_for_its_window() {
    let quota = |rule: Rule<'_>| {
        let (sentinel, script) = Script::instance(&[rule]);
        script.answer([grant(1, 1)]);
        assert_eq!(answers(&sentinel, 1), "+");
        let quota = script.asked()[0].quota;
        (quota.count, quota.window, quota.buckets)
    };
    let wide = FLEET.window(secs(10), 5);
    let rate = |thousandths| Rule::decimal_rate("r", Decimal::thousandths(thousandths));
    assert_eq!(quota(SHARED), (1000, Millis(1000), Some(10)));
    assert_eq!(quota(rate(2500).shared(wide).build()), (25, Millis(10_000), Some(5)));
    assert_eq!(quota(rate(250).shared(FLEET).build()), (1, Millis(4000), Some(10)));
    assert_eq!(
        quota(Rule::rate("r", 36).per(secs(3600)).shared(wide).build()),
        (36, Millis(3_600_000), None)
    );
}

#[test]
fn a_prioritized_call_waits_as_the_server_says() {
    let (sentinel, script) = Script::instance(&[SHARED]);
    script.answer([TokenAnswer::Later(ms(80))]);
    let wait = sentinel.named("r").prioritized().reserve().unwrap().wait();
    assert!(wait >= ms(80) && wait <= ms(81), "{wait:?}");
    script.answer([deny(Duration::ZERO)]);
    assert!(sentinel.named("r").prioritized().reserve().is_err(), "the turn is used once");
}

#[test]
fn a_reload_keeps_the_lease_unless_the_id_changes() {
    let (sentinel, script) = Script::instance(&[SHARED]);
    script.answer([grant(3, 1)]);
    assert_eq!(answers(&sentinel, 1), "+");
    sentinel.load(&rules![Rule::rate("other", 1), Rule::rate("r", 999).shared(FLEET)]).unwrap();
    assert_eq!(answers(&sentinel, 1), "+");
    sentinel.load(&rules![Rule::rate("r", 999).shared(Cluster::global(8))]).unwrap();
    script.answer([deny(secs(1))]);
    assert_eq!(answers(&sentinel, 1), "-");
    let listed: Vec<_> = sentinel.rules().map(|loaded| loaded.rule().cluster()).collect();
    assert_eq!(listed, [Some(Cluster::global(8))]);
}

#[test]
fn without_a_source_or_as_a_dry_run_the_rule_is_local() {
    let rule = Rule::rate("r", 2).shared(FLEET).build();
    let alone = Sentinel::with_clock(MockClock::new());
    alone.load(&[rule]).unwrap();
    assert_eq!(answers(&alone, 3), "++-");
    assert_eq!(alone.rules().next().unwrap().rule().cluster(), None);

    let (trying, _) = Script::instance(&[rule.dry_run()]);
    assert_eq!(answers(&trying, 3), "+++");
    assert_eq!(trying.rules().next().unwrap().refusals(), 1);
}

#[test]
fn what_cannot_be_shared_is_refused_by_its_field() {
    let (sentinel, _) = Script::instance(&[]);
    for (rule, field) in [
        (Rule::concurrency("r", 1).shared(FLEET).build(), Field::Cluster),
        (Rule::key_concurrency("r", 1).shared(FLEET).build(), Field::Cluster),
        (Rule::rate("r", 1).related_to("s").shared(FLEET).build(), Field::Cluster),
        (Rule::rate("r", 1).for_other_origins().shared(FLEET).build(), Field::Cluster),
        (Rule::rate("r", 1).shared(Cluster::global(0)).build(), Field::ClusterId),
        (Rule::rate("r", 1).shared(FLEET.window(secs(1), 0)).build(), Field::ClusterWindow),
    ] {
        assert_eq!(sentinel.load(&[rule]), Err(LoadError::Invalid { position: 0, field }));
    }
}

#[test]
fn two_rules_that_would_count_a_call_twice_are_refused_whoever_owns_them() {
    let (sentinel, _) = Script::instance(&[SHARED]);
    let load = |rule: Rule<'_>| sentinel.load_as(Owner::Source(0), [rule]);
    let clash = Err(LoadError::NoRoom { position: 0, table: Table::ClusterIds });
    assert_eq!(load(SHARED), clash);
    assert_eq!(load(Rule::rate("r", 5).per(secs(1)).shared(FLEET).build()), clash);
    for apart in [
        Rule::rate("r", 5).per(secs(60)).shared(FLEET).build(),
        Rule::rate("other", 5).shared(FLEET).build(),
        Rule::key_rate("r", 5).shared(FLEET).build(),
        SHARED.dry_run(),
    ] {
        assert_eq!(load(apart), Ok(()));
    }
    assert_eq!(sentinel.load(&[SHARED, SHARED]), Ok(()), "a repeated rule counts as one");
}
