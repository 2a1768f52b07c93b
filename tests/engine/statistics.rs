//! What a node counts, and for how long.

use sentinel_std::{Cause, Counts, Outcome, Rule, Stats, ms, rules, secs};

use crate::support::{NANO, TEN_YEARS, Timeline, cause, passes, wait, with_rules};

#[test]
fn the_window_is_the_current_half_second_and_the_one_before() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    sentinel.at(499);
    db.check().unwrap();
    sentinel.at(500);
    db.weight(10).check().unwrap();

    for (time, pass) in [(secs(1) - NANO, 11), (secs(1), 10), (ms(1500) - NANO, 10), (ms(1500), 0)]
    {
        sentinel.clock().set(time);
        assert_eq!(db.stats().passed, pass, "at {time:?}");
    }
}

#[test]
fn a_call_counts_its_weight_but_is_active_and_timed_once() {
    let sentinel = with_rules(&rules![Rule::rate("db", 8)]);
    let db = sentinel.resource("db").unwrap();
    let [good, bad] = [5, 3].map(|weight| db.weight(weight).try_enter().unwrap());
    db.weight(2).check().unwrap_err();
    assert_eq!(db.stats(), Stats { passed: 8, refused: 2, active: 2, ..Stats::default() });

    sentinel.at(30);
    bad.end(Outcome::Failure);
    sentinel.at(70);
    good.end(Outcome::Success);
    let (response_time, fastest) = (ms(100), Some(ms(30)));
    assert_eq!(
        db.stats(),
        Stats { passed: 8, refused: 2, completed: 8, failed: 3, response_time, fastest, active: 0 }
    );
}

#[test]
fn an_end_counts_in_the_bucket_in_which_it_happens() {
    let sentinel = with_rules(&[]);
    sentinel.serve(sentinel.named("db"), 2200, Outcome::Success);
    let (response_time, fastest) = (ms(2200), Some(ms(2200)));
    let ended = Stats { completed: 1, response_time, fastest, ..Stats::default() };
    assert_eq!(sentinel.stats("db"), Some(ended));
    sentinel.at(3000);
    assert_eq!(sentinel.stats("db"), Some(Stats::default()));
}

#[test]
fn an_ignored_call_and_a_check_count_only_as_passes() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    sentinel.serve(db.to_call(), 40, Outcome::Ignored);
    db.check().unwrap();
    assert_eq!(db.stats(), Stats { passed: 2, ..Stats::default() });
    assert_eq!(db.node().abandoned(), 0);
}

#[test]
fn a_dropped_guard_is_ignored_and_counted_as_abandoned() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    let entry = db.weight(4).try_enter().unwrap();
    sentinel.at(40);
    drop(entry);
    assert_eq!(db.stats(), Stats { passed: 4, ..Stats::default() });
    assert_eq!(db.node().abandoned(), 1);
}

#[test]
fn the_minute_window_is_sixty_whole_seconds() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    for second in 0..100 {
        sentinel.at(second * 1000 + 100);
        db.weight(second as u32).check().unwrap();
        sentinel.at(second * 1000 + 900);
        db.check().unwrap();
    }
    let node = db.node();
    for ago in 0..60 {
        assert_eq!(node.second(ago).unwrap().passed, u64::from(100 - ago));
    }
    assert_eq!(node.second(60), None);
    assert_eq!(node.minute().unwrap().passed, (41..=100).sum::<u64>());

    sentinel.at(158_999);
    assert_eq!(node.minute().unwrap().passed, 100);
    sentinel.at(159_000);
    assert_eq!(node.minute(), Some(Counts::default()));
    assert_eq!(node.totals().unwrap().passed, 5050);
}

#[test]
fn the_minute_window_and_the_totals_keep_every_figure() {
    let sentinel = with_rules(&rules![Rule::rate("db", 5)]);
    let db = sentinel.resource("db").unwrap().inbound();
    for round in 0..3 {
        sentinel.at(round * 40_000);
        sentinel.serve(db.weight(2), 10, Outcome::Success);
        sentinel.serve(db.weight(3), 20, Outcome::Failure);
        db.weight(4).check().unwrap_err();
    }
    let rounds = |n: u64| Counts {
        passed: 5 * n,
        refused: 4 * n,
        completed: 5 * n,
        failed: 3 * n,
        response_time: ms(30 * n),
    };
    for node in [sentinel.node("db").unwrap(), sentinel.inbound()] {
        assert_eq!(node.second(40), Some(rounds(1)));
        assert_eq!(node.minute(), Some(rounds(2)));
        assert_eq!(node.totals(), Some(rounds(3)));
    }
}

#[test]
fn a_borrowed_pass_reaches_the_minute_window_even_if_nothing_follows_it() {
    let sentinel = with_rules(&rules![Rule::rate("db", 2)]);
    let db = sentinel.resource("db").unwrap();
    db.weight(2).check().unwrap();
    sentinel.at(900);
    assert_eq!(wait(db.prioritized()), ms(100));

    sentinel.at(10_000);
    assert_eq!([10, 9].map(|ago| db.node().second(ago).unwrap().passed), [2, 1]);
    assert_eq!(db.node().totals().unwrap().passed, 3);
}

#[test]
fn loading_rules_never_resets_statistics() {
    let sentinel = with_rules(&[]);
    let call = sentinel.named("db").entrance("web").origin("app");
    assert_eq!(passes(call, 3), 3);
    sentinel.load(&rules![Rule::rate("db", 4).for_origin("app")]).unwrap();
    assert_eq!(passes(call, 3), 1);
    sentinel.load(&[]).unwrap();

    let node = sentinel.node("db").unwrap();
    let expected = Some(Stats { passed: 4, refused: 2, ..Stats::default() });
    assert_eq!([Some(node.stats()), node.in_context("web"), node.for_origin("app")], [expected; 3]);
}

#[test]
fn counters_hold_far_more_than_32_bits() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    for _ in 0..1000 {
        sentinel.serve(db.weight(u32::MAX), 0, Outcome::Failure);
    }
    let total = 1000 * u64::from(u32::MAX);
    assert_eq!((db.stats().passed, db.stats().failed), (total, total));
    sentinel.at(30_000);
    // The minute window rounds figures this large.
    assert!(db.node().minute().unwrap().passed.abs_diff(total) < total / 10_000_000);
    assert_eq!(db.node().totals().unwrap().completed, total);
}

#[test]
fn a_sum_of_response_times_saturates_rather_than_wraps() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    let entries: Vec<_> = (0..100).map(|_| db.try_enter().unwrap()).collect();
    sentinel.clock().advance(TEN_YEARS);
    // 64 bits of nanoseconds hold 58 of these calls.
    let mut before = secs(0);
    for entry in entries {
        entry.end(Outcome::Success);
        assert!(db.stats().response_time >= before);
        before = db.stats().response_time;
    }
    assert!(before >= 58 * TEN_YEARS);
    assert_eq!(db.stats().fastest, Some(TEN_YEARS));
    sentinel.clock().advance(secs(5));
    assert!(db.node().totals().unwrap().response_time >= 58 * TEN_YEARS);
}

#[test]
fn a_clock_that_steps_back_stands_still() {
    let sentinel = with_rules(&rules![Rule::rate("db", 2), Rule::rate("radio", 10).paced(secs(1))]);
    let [db, radio] = ["db", "radio"].map(|name| sentinel.named(name));
    sentinel.at(10_000);
    let entry = db.try_enter().unwrap();
    radio.check().unwrap();

    sentinel.at(3000);
    assert_eq!(passes(db, 3), 1);
    assert_eq!(wait(radio), ms(100));
    entry.end(Outcome::Success);
    let stats = sentinel.stats("db").unwrap();
    assert_eq!((stats.passed, stats.completed, stats.response_time), (2, 1, ms(0)));

    sentinel.at(10_999);
    assert_eq!(passes(db, 3), 0);
    sentinel.at(11_000);
    assert_eq!(passes(db, 3), 2);
}

#[test]
fn stepping_back_frees_no_token_and_closes_no_breaker() {
    let sentinel = with_rules(&rules![
        Rule::rate("quota", 1).per(secs(1)),
        Rule::key_rate("device", 1),
        Rule::error_count("modem", 0).min_calls(1),
        Rule::system().max_rate(1),
    ]);
    let limited =
        [sentinel.named("quota"), sentinel.named("device").key(7), sentinel.named("web").inbound()];
    sentinel.at(100_000);
    assert_eq!(limited.map(|call| passes(call, 2)), [1; 3]);
    sentinel.serve(sentinel.named("modem"), 0, Outcome::Failure);

    for time in [50_000, 0, 100_000] {
        sentinel.at(time);
        assert_eq!(limited.map(|call| passes(call, 2)), [0; 3]);
        assert_eq!(cause(sentinel.named("modem")), Cause::BreakerOpen);
    }
}

#[test]
fn nothing_wraps_however_long_a_node_was_idle() {
    let wrapping_points = (16..=28).map(|bits| secs(1 << bits)).chain([ms(1 << 31), ms(1 << 32)]);
    for idle in wrapping_points.chain([TEN_YEARS]) {
        let sentinel = with_rules(&rules![
            Rule::rate("reject", 3),
            Rule::rate("strict", 3).per(secs(60)),
            Rule::rate("warm", 9).warm_up(secs(10)),
            Rule::rate("paced", 1_000_000).paced(ms(0)),
            Rule::key_rate("keyed", 3),
            Rule::rate("origin", 3).for_other_origins(),
        ]);
        let calls = ["reject", "strict", "warm", "paced", "keyed", "origin"]
            .map(|name| sentinel.named(name).key(1).origin("app"));
        for _ in 0..2 {
            assert_eq!(calls.map(|call| passes(call, 5)), [3, 3, 3, 1, 3, 3], "{idle:?}");
            sentinel.clock().advance(idle);
        }
        let node = sentinel.node("reject").unwrap();
        assert_eq!((node.stats(), node.minute()), (Stats::default(), Some(Counts::default())));
        assert_eq!(node.totals(), Some(Counts { passed: 6, refused: 4, ..Counts::default() }));
    }
}
