//! What an instance holds without being sized.

use std::thread;

use sentinel_std::{Rule, Sentinel, rules, view::OverflowCounts};

use crate::support::{passes, with_rules};

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("GET /api/v1/things/{number}")).collect()
}

#[test]
fn it_holds_ten_thousand_rules_on_as_many_resources() {
    let names = names(10_000);
    let rules: Vec<_> = names.iter().map(|name| Rule::rate(name, 1).build()).collect();
    let sentinel = with_rules(&rules);
    assert!(names.iter().all(|name| passes(sentinel.named(name), 2) == 1));
    sentinel.load(&rules).unwrap();
    assert_eq!(sentinel.rules().count(), 10_000);
}

#[test]
fn it_holds_ten_thousand_resources_that_traffic_brings_each_with_a_context_and_an_origin() {
    let sentinel = with_rules(&[]);
    for name in names(10_000) {
        sentinel.named(&name).entrance("web").origin("app").check().unwrap();
    }
    assert_eq!(sentinel.resources().count(), 10_000);
    assert_eq!(sentinel.entrance("web").passed, 10_000);
    assert_eq!(sentinel.overflow_counts(), OverflowCounts::default());
}

#[test]
fn it_limits_a_hundred_thousand_keys_exactly() {
    let sentinel = with_rules(&rules![Rule::key_rate("api", 1)]);
    let api = sentinel.resource("api").unwrap();
    let round = || (0..100_000).filter(|key| api.key(*key).check().is_ok()).count();
    assert_eq!([round(), round()], [100_000, 0]);
    assert_eq!(sentinel.overflow_counts(), OverflowCounts::default());
}

#[test]
fn it_is_built_and_used_on_a_stack_of_two_mebibytes() {
    let build_and_use = || {
        let sentinel = Sentinel::new();
        sentinel.load(&rules![Rule::key_rate("api", 1), Rule::allow("api", "app")]).unwrap();
        sentinel.named("api").key(1).origin("app").inbound().check()
    };
    let thread = thread::Builder::new().stack_size(2 << 20).spawn(build_and_use).unwrap();
    assert_eq!(thread.join().unwrap(), Ok(()));
}
