//! New keys that race for the places of a full rule.

use sentinel_nostd::{Cause, Outcome, Rule, rules, secs};

use crate::instance::{Instance, Modelled, count, end_all, with_rules};

on_both_storages![
    newcomers_do_not_free_a_key_at_its_limit,
    a_newcomer_that_comes_twice_gets_one_allowance,
    a_running_key_keeps_its_place,
];

fn spends<S: Modelled>(sentinel: &Instance<S>, (key, weight): (u64, u32)) -> bool {
    sentinel.named("db").key(key).weight(weight).check().is_ok()
}

/// Key 0 has spent both of its tokens, key 1 has spent one, and there is no third place.
fn full<S: Modelled>() -> Instance<S> {
    let sentinel = with_rules::<S>(&rules![Rule::key_rate("db", 2).per(secs(60)).max_keys(2)]);
    assert!(spends(&sentinel, (0, 2)) && spends(&sentinel, (1, 1)));
    sentinel
}

fn newcomers_do_not_free_a_key_at_its_limit<S: Modelled>() {
    let sentinel = full::<S>();
    let [first, second, limited] = sentinel.race([(2, 2), (3, 2), (0, 1)], spends);
    let counts = sentinel.overflow_counts();
    assert_eq!((count([first, second]), counts.keys_replaced, counts.keys_refused), (1, 1, 1));
    assert!(!limited && !spends(&sentinel, (0, 1)));
}

fn a_newcomer_that_comes_twice_gets_one_allowance<S: Modelled>() {
    let sentinel = full::<S>();
    let passed = sentinel.race([(2, 1); 3], spends);
    assert_eq!((count(passed), sentinel.overflow_counts().keys_replaced), (2, 1));
}

fn a_running_key_keeps_its_place<S: Modelled>() {
    let sentinel = with_rules::<S>(&rules![Rule::key_concurrency("db", 1).max_keys(1)]);
    let inputs = [(sentinel.enter("db", Some(0)), 2), (None, 1), (None, 0)];
    let calls = sentinel.race(inputs, |sentinel, (running, key)| {
        running.into_iter().for_each(|call| call.end(Outcome::Success));
        sentinel.enter("db", Some(key))
    });
    let newcomer = || sentinel.named("db").key(9_u64).check().map_err(|refusal| refusal.cause());
    assert_eq!((newcomer(), end_all(calls), newcomer()), (Err(Cause::Full), 1, Ok(())));
}
