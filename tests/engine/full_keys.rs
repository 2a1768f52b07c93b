//! Hot-parameter rules with more keys than room.

use std::future::{Ready, ready};

use sentinel_std::{
    Cause, Cluster, MockClock, Rule, RuleKind, Sentinel,
    cluster::{TokenAnswer, TokenRequest, TokenSource},
    ms,
    rule::KeyRoom,
    rules, secs,
};

use crate::support::{Mocked, Timeline, cause, passes, refusal, wait, with_rules};

fn spend(sentinel: &Mocked, key: u32, weight: u32) {
    sentinel.named("api").key(key).weight(weight).check().unwrap();
}

fn drain(sentinel: &Mocked, key: u32) -> usize {
    passes(sentinel.named("api").key(key), 20)
}

/// Keys replaced, refused and passed uncounted.
fn counters(sentinel: &Mocked) -> [usize; 3] {
    let counts = sentinel.overflow_counts();
    [counts.keys_replaced, counts.keys_refused, counts.keys_uncounted]
}

#[test]
fn limits_are_exact_while_the_live_keys_fit() {
    let sentinel = with_rules(&rules![Rule::key_rate("api", 3).max_keys(500)]);
    for round in 0..3 {
        sentinel.at(round as u64 * 2000);
        let keys = round * 500..(round + 1) * 500;
        keys.clone().for_each(|key| spend(&sentinel, key, 1));
        keys.for_each(|key| assert_eq!(drain(&sentinel, key), 2));
    }
    assert_eq!(counters(&sentinel), [0; 3]);
}

#[test]
fn a_newcomer_replaces_an_idle_key_before_one_that_has_spent() {
    let sentinel = with_rules(&rules![Rule::key_rate("api", 10).max_keys(3)]);
    spend(&sentinel, 1, 9);
    sentinel.at(900);
    spend(&sentinel, 2, 1);
    spend(&sentinel, 3, 1);
    sentinel.at(1100);
    spend(&sentinel, 4, 1);
    assert_eq!([2, 3, 4].map(|key| drain(&sentinel, key)), [9; 3]);
    assert_eq!(counters(&sentinel), [0; 3]);
}

#[test]
fn otherwise_it_replaces_the_key_that_has_spent_least() {
    for spent in [[2, 5, 7], [5, 2, 7], [7, 5, 2]] {
        let sentinel = with_rules(&rules![Rule::key_rate("api", 10).max_keys(3)]);
        (0..).zip(spent).for_each(|(key, weight)| spend(&sentinel, key, weight));
        spend(&sentinel, 9, 1);
        for (key, weight) in (0..).zip(spent).filter(|(_, weight)| *weight != 2) {
            assert_eq!(drain(&sentinel, key), 10 - weight as usize);
        }
        assert_eq!(counters(&sentinel), [1, 0, 0]);
    }
}

#[test]
fn a_blocked_newcomer_replaces_nobody() {
    let shut = Rule::rate("api", 0).for_origin("eve");
    let sentinel = with_rules(&rules![Rule::key_rate("api", 10).max_keys(1), shut]);
    spend(&sentinel, 1, 4);
    assert_eq!(refusal(sentinel.named("api").key(2).origin("eve")).kind(), Some(RuleKind::Flow));
    assert_eq!(cause(sentinel.named("api").key(2).weight(11)), Cause::TooHeavy);
    assert_eq!((drain(&sentinel, 1), counters(&sentinel)), (6, [0; 3]));
}

#[test]
fn a_flood_cannot_free_a_key_at_its_limit() {
    let sentinel = with_rules(&rules![Rule::key_rate("api", 2).per(secs(60)).max_keys(4)]);
    spend(&sentinel, 0, 2);
    for key in 1..5000 {
        sentinel.at(u64::from(key) * 10);
        spend(&sentinel, key, 1);
    }
    assert_eq!(cause(sentinel.named("api").key(0)), Cause::Rate);
    assert_eq!(counters(&sentinel), [4996, 0, 0]);
}

#[test]
fn a_running_key_is_never_replaced() {
    let sentinel = with_rules(&rules![Rule::key_concurrency("api", 2).max_keys(2)]);
    let call = |key: u32| sentinel.named("api").key(key);
    let _first = call(0).try_enter().unwrap();
    (1..1000).for_each(|key| drop(call(key).try_enter().unwrap()));
    let _second = call(0).try_enter().unwrap();
    assert_eq!(cause(call(0)), Cause::Concurrency);

    let _other = call(1).try_enter().unwrap();
    assert_eq!(cause(call(2)), Cause::Full);
}

#[test]
fn a_key_whose_queue_is_full_is_never_replaced() {
    let sentinel = with_rules(&rules![Rule::key_rate("api", 10).paced(ms(100)).max_keys(1)]);
    let call = |key: u32| sentinel.named("api").key(key);
    assert_eq!([wait(call(1)), wait(call(1))], [ms(0), ms(100)]);
    assert_eq!([cause(call(2)), cause(call(1))], [Cause::Full, Cause::Queue]);
    sentinel.at(200);
    assert_eq!(wait(call(2)), ms(0));
}

#[test]
fn with_no_place_a_newcomer_gets_a_refusal_of_its_own() {
    let sentinel = with_rules(&rules![Rule::key_rate("api", 1).max_keys(2)]);
    assert_eq!([1, 2, 3].map(|key| drain(&sentinel, key)), [1, 1, 0]);
    let refusal = refusal(sentinel.named("api").key(3));
    assert_eq!((refusal.kind(), refusal.cause()), (Some(RuleKind::HotParam), Cause::Full));
    assert_eq!(counters(&sentinel), [0, 21, 0]);
    sentinel.at(1001);
    assert_eq!(drain(&sentinel, 3), 1);
}

#[test]
fn with_no_place_a_newcomer_passes_uncounted_if_the_rule_says_so() {
    let sentinel = with_rules(&rules![Rule::key_rate("api", 1).max_keys(2).pass_when_full()]);
    assert_eq!([1, 2, 3, 1, 2].map(|key| drain(&sentinel, key)), [1, 1, 20, 0, 0]);
    assert_eq!(counters(&sentinel), [0, 0, 20]);
}

#[test]
fn a_call_that_passed_uncounted_frees_no_place_when_it_ends() {
    let rule = Rule::key_concurrency("api", 1).max_keys(1).pass_when_full();
    let sentinel = with_rules(&rules![rule]);
    let call = |key: u32| sentinel.named("api").key(key);
    let [holder, uncounted] = [1, 2].map(|key| call(key).try_enter().unwrap());
    drop(holder);
    let _counted = call(2).try_enter().unwrap();
    drop(uncounted);
    assert_eq!(cause(call(2)), Cause::Concurrency);
}

#[test]
fn no_rule_can_take_anothers_key_capacity() {
    let sentinel = with_rules(&rules![
        Rule::key_rate("api", 1).max_keys(3),
        Rule::key_rate("api", 1).argument(1).max_keys(2),
    ]);
    let second_argument = |key: u32| {
        sentinel.named("api").args(&[sentinel_std::Key::Absent, key.into()]).check().is_ok()
    };
    assert_eq!((0..100).filter(|key| second_argument(*key)).count(), 2);
    assert_eq!((0..100).map(|key| drain(&sentinel, key)).sum::<usize>(), 3);
}

#[test]
fn a_lower_capacity_drops_idle_keys_first_and_then_the_least_spent() {
    let keeping = |keys| rules![Rule::key_rate("api", 3).max_keys(keys)];
    let sentinel = with_rules(&keeping(9));
    spend(&sentinel, 0, 1);
    sentinel.at(900);
    [(1, 3), (2, 1), (3, 2)].into_iter().for_each(|(key, weight)| spend(&sentinel, key, weight));
    sentinel.at(1100);
    sentinel.load(&keeping(3)).unwrap();
    assert_eq!(counters(&sentinel), [0; 3]);

    sentinel.load(&keeping(2)).unwrap();
    assert_eq!(counters(&sentinel), [1, 0, 0]);
    assert_eq!([1, 3].map(|key| drain(&sentinel, key)), [0, 1]);
}

#[test]
fn a_lower_capacity_keeps_the_origin_that_is_at_its_limit() {
    let keeping = |origins| {
        let room = KeyRoom { max_keys: Some(origins), pass_when_full: false };
        rules![Rule::rate("api", 2).per(secs(60)).for_other_origins_in(room)]
    };
    for limited in ["a", "b", "c"] {
        let sentinel = with_rules(&keeping(3));
        let from = |origin| sentinel.named("api").origin(origin);
        assert_eq!(["a", "b", "c", limited].map(|origin| passes(from(origin), 1)), [1; 4]);
        sentinel.load(&keeping(1)).unwrap();
        assert_eq!(cause(from(limited)), Cause::Rate);
    }
}

/// A token server that is down, so that each key's pool keeps its own count.
struct Away;

impl TokenSource for Away {
    type Asking = Ready<TokenAnswer>;

    fn ask(&self, request: &TokenRequest<'_>) -> Self::Asking {
        ready(self.ask_blocking(request))
    }

    fn ask_blocking(&self, _: &TokenRequest<'_>) -> TokenAnswer {
        TokenAnswer::Unavailable { clients: 1, ask_after: secs(60) }
    }
}

#[test]
fn a_lower_capacity_drops_the_least_spent_pools_of_a_shared_rule() {
    let keeping = |keys| rules![Rule::key_rate("api", 3).max_keys(keys).shared(Cluster::global(1))];
    let sentinel = Sentinel::builder().clock(MockClock::new()).token_source(Away).build();
    sentinel.load(&keeping(3)).unwrap();
    [(1, 1), (2, 2), (3, 1)].into_iter().for_each(|(key, weight)| spend(&sentinel, key, weight));
    sentinel.load(&keeping(1)).unwrap();
    assert_eq!((counters(&sentinel), drain(&sentinel, 2)), ([2, 0, 0], 1));
}
