//! Rules for `other` origins: each origin has a state of its own.

use sentinel_std::{Cause, Owner, Rule, ms, rule::KeyRoom, rules, secs};

use crate::support::{Mocked, Timeline, cause, passes, wait, with_rules};

fn admitted<const N: usize>(sentinel: &Mocked, origins: [&str; N]) -> [usize; N] {
    origins.map(|origin| passes(sentinel.named("db").origin(origin), 50))
}

fn two_a_minute_for_two_origins(pass_when_full: bool) -> Mocked {
    let room = KeyRoom { max_keys: Some(2), pass_when_full };
    with_rules(&rules![Rule::rate("db", 2).per(secs(60)).for_other_origins_in(room)])
}

#[test]
fn other_means_an_origin_that_no_flow_rule_of_the_resource_names() {
    let sentinel = with_rules(&rules![
        Rule::rate("db", 2).for_other_origins(),
        Rule::concurrency("db", 9).for_origin("ann").in_context("unused"),
        Rule::rate("web", 9).for_origin("bob"),
        Rule::deny("db", "eve"),
    ]);
    sentinel.load_as(Owner::Source(0), rules![Rule::rate("db", 7).for_origin("cat")]).unwrap();
    assert_eq!(admitted(&sentinel, ["ann", "bob", "cat", "dan"]), [50, 2, 7, 2]);
    assert_eq!(passes(sentinel.named("db"), 50), 50);

    sentinel.load_as(Owner::Source(0), []).unwrap();
    sentinel.at(1000);
    assert_eq!(admitted(&sentinel, ["cat"]), [2]);
}

#[test]
fn each_origin_has_its_own_queue() {
    let sentinel = with_rules(&rules![Rule::rate("db", 10).paced(secs(1)).for_other_origins()]);
    let waits =
        ["ann", "ann", "bob", "ann", "bob"].map(|origin| wait(sentinel.named("db").origin(origin)));
    assert_eq!(waits, [0, 100, 0, 200, 100].map(ms));
}

#[test]
fn each_origin_has_its_own_warmth() {
    let sentinel = with_rules(&rules![Rule::rate("db", 30).warm_up(secs(2)).for_other_origins()]);
    for (second, expected) in (0..).zip([10, 12, 19]) {
        sentinel.at(second * 1000);
        assert_eq!(admitted(&sentinel, ["ann"]), [expected]);
    }
    sentinel.at(3000);
    assert_eq!(admitted(&sentinel, ["bob", "ann"]), [10, 30]);
}

#[test]
fn each_origin_has_its_own_strict_count() {
    let sentinel = with_rules(&rules![Rule::rate("db", 5).per(secs(60)).for_other_origins()]);
    let db = sentinel.named("db");
    db.origin("ann").weight(3).check().unwrap();
    let left = [db.origin("ann"), db.origin("bob"), db].map(|call| call.remaining());
    assert_eq!(left, [Some(2), Some(5), None]);
    sentinel.at(30_000);
    assert_eq!(admitted(&sentinel, ["ann", "bob"]), [2, 5]);
}

#[test]
fn an_origin_past_max_keys_is_refused_until_another_is_idle() {
    let sentinel = two_a_minute_for_two_origins(false);
    assert_eq!(admitted(&sentinel, ["ann", "bob"]), [2, 2]);
    assert_eq!(cause(sentinel.named("db").origin("cat")), Cause::Full);
    assert_eq!(sentinel.overflow_counts().keys_refused, 1);
    sentinel.at(67_500);
    assert_eq!(admitted(&sentinel, ["cat", "dan", "ann"]), [2, 2, 0]);
}

#[test]
fn an_origin_past_max_keys_passes_uncounted_if_the_rule_says_so() {
    let sentinel = two_a_minute_for_two_origins(true);
    assert_eq!(admitted(&sentinel, ["ann", "bob", "cat", "ann"]), [2, 2, 50, 0]);
    assert_eq!(sentinel.overflow_counts().keys_uncounted, 50);
}

#[test]
fn a_flood_of_origins_cannot_free_one_at_its_limit() {
    let sentinel = two_a_minute_for_two_origins(false);
    assert_eq!(admitted(&sentinel, ["ann"]), [2]);
    for number in 0..500 {
        sentinel.at(number * 100);
        sentinel.named("db").origin(&format!("flood-{number}")).check().unwrap();
    }
    assert_eq!(cause(sentinel.named("db").origin("ann")), Cause::Rate);
    assert_eq!(sentinel.overflow_counts().keys_replaced, 499);
}

#[test]
fn an_origin_with_no_place_is_given_no_retry_time() {
    let room = KeyRoom { max_keys: Some(1), pass_when_full: false };
    let sentinel = with_rules(&[]);
    let from = |origin| sentinel.named("db").origin(origin);
    from("early").check().unwrap();
    sentinel.load(&rules![Rule::rate("db", 1).for_other_origins_in(room)]).unwrap();
    sentinel.at(500);
    from("holder").check().unwrap();

    // Its own pass leaves the window at 1 s, but the place is held until 1.5 s.
    let refusal = from("early").check().unwrap_err();
    assert_eq!((refusal.cause(), refusal.retry_after()), (Cause::Full, None));
}
