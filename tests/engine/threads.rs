//! Sixteen threads against one limit, while another reloads the rules.

use std::{
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    thread,
};

use sentinel_std::{Outcome, Owner, Rule, RuleKind, Sizes, ms, rules, secs};

use crate::support::{ALL_CALLS, Mocked, THREADS, Timeline, race, refusal, sized, with_rules};

/// Loads `rule` again and again, in changing company and as changing owners' neighbour.
fn reloading<'a>(sentinel: &'a Mocked, rule: Rule<'a>) -> impl Fn(usize) + Sync + 'a {
    move |round| {
        let company = Rule::rate("db", 1_000_000 + round as u64).build();
        sentinel.load(&[company, rule][round % 2..]).unwrap();
        if round % 3 == 0 {
            sentinel.load_as(Owner::Source(0), [company]).unwrap();
        }
    }
}

fn count(passed: Vec<bool>) -> usize {
    passed.into_iter().filter(|passed| *passed).count()
}

#[test]
fn exactly_a_rate_limit_passes() {
    for rule in rules![
        Rule::rate("db", 3000),
        Rule::rate("db", 3000).for_origin("app"),
        Rule::rate("db", 3000).for_other_origins(),
        Rule::rate("db", 3000).in_context("web"),
        Rule::rate("db", 9000).warm_up(secs(10)),
        Rule::rate("db", 3000).per(secs(60)),
        Rule::key_rate("db", 300),
    ] {
        let sentinel = with_rules(&[rule]);
        let db = sentinel.named("db").entrance("web").origin("app");
        let passed = race(reloading(&sentinel, rule), |n| db.key(n % 10).check().is_ok());
        assert_eq!(count(passed), 3000, "{rule}");
        let stats = sentinel.stats("db").unwrap();
        assert_eq!((stats.passed, stats.refused), (3000, ALL_CALLS - 3000), "{rule}");
    }
}

#[test]
fn exactly_the_system_rate_passes_across_resources() {
    let rule = Rule::system().max_rate(3000).build();
    let sentinel = with_rules(&[rule]);
    let call = |n: usize| sentinel.named(["db", "a", "b", "c"][n % 4]).inbound().check().is_ok();
    assert_eq!(count(race(reloading(&sentinel, rule), call)), 3000);
    assert_eq!(sentinel.inbound().stats().refused, ALL_CALLS - 3000);
}

#[test]
fn edits_never_hand_back_what_was_spent() {
    let strict = |count| Rule::rate("db", count).per(secs(60)).build();
    let keyed = |count| Rule::key_rate("db", count).build();
    for rule in [strict, keyed] {
        let sentinel = with_rules(&[rule(3000)]);
        let edit = |round| sentinel.load(&[rule(3000 - round as u64 % 2)]).unwrap();
        let passed = count(race(edit, |_| sentinel.named("db").key(1).check().is_ok()));
        assert!((2999..=3000).contains(&passed), "{passed} under {}", rule(3000));
    }
}

#[test]
fn no_more_than_a_concurrency_limit_run_and_every_place_comes_back() {
    for rule in rules![
        Rule::concurrency("db", 3),
        Rule::concurrency("db", 3).for_other_origins(),
        Rule::key_concurrency("db", 3),
        Rule::system().max_concurrency(3),
    ] {
        let sentinel = with_rules(&[rule]);
        let db = sentinel.named("db").origin("app").key(1).inbound();
        let running = AtomicU64::new(0);
        let seen = race(reloading(&sentinel, rule), |_| {
            let entry = db.try_enter().ok()?;
            let together = running.fetch_add(1, SeqCst) + 1;
            thread::yield_now();
            running.fetch_sub(1, SeqCst);
            entry.end(Outcome::Success);
            Some(together)
        });
        assert!(seen.into_iter().flatten().max().unwrap() <= 3, "{rule}");

        let held = race(reloading(&sentinel, rule), |_| db.try_enter().ok());
        assert_eq!(held.iter().flatten().count(), 3, "{rule}");
    }
}

#[test]
fn no_two_calls_get_the_same_turn() {
    let rule = Rule::rate("db", 1000).paced(ms(2999)).build();
    let sentinel = with_rules(&[rule]);
    let reserve = |_| sentinel.named("db").reserve().ok().map(|turn| turn.wait());
    let mut waits: Vec<_> =
        race(reloading(&sentinel, rule), reserve).into_iter().flatten().collect();
    waits.sort();
    assert!(waits.into_iter().eq((0..3000).map(ms)));
}

#[test]
fn exactly_one_call_is_the_probe() {
    let rule = Rule::error_count("db", 0).min_calls(1).build();
    let sentinel = with_rules(&[rule]);
    sentinel.serve(sentinel.named("db"), 0, Outcome::Failure);
    sentinel.at(10_000);
    let entries = race(reloading(&sentinel, rule), |_| sentinel.named("db").try_enter().ok());
    assert_eq!(entries.iter().flatten().count(), 1);
}

#[test]
fn no_window_holds_more_than_the_limit_while_buckets_turn() {
    let sentinel = with_rules(&rules![Rule::rate("db", 40)]);
    let db = sentinel.resource("db").unwrap();
    let watch = |_| assert!(db.stats().passed <= 40);
    let passed = race(watch, |_| {
        sentinel.clock().advance(ms(5));
        db.check().is_ok()
    });
    let by_second: Vec<_> = (0..60).map(|ago| db.node().second(ago).unwrap().passed).collect();
    assert!(by_second.iter().all(|pass| *pass <= 40), "{by_second:?}");
    assert_eq!(by_second.iter().sum::<u64>(), count(passed) as u64);
}

#[test]
fn no_count_is_lost_while_buckets_turn() {
    let rule = Rule::rate("db", 1_000_000).build();
    let sentinel = with_rules(&[rule]);
    race(reloading(&sentinel, rule), |n| {
        let call = sentinel.named(["db", "web"][n % 2]).inbound().weight(2);
        sentinel.serve(call, 3, [Outcome::Success, Outcome::Failure][n / 2 % 2]);
    });
    let [db, web] = ["db", "web"].map(|name| sentinel.node(name).unwrap());
    for (node, weight) in [(db, ALL_CALLS), (web, ALL_CALLS), (sentinel.inbound(), 2 * ALL_CALLS)] {
        for counts in [node.totals().unwrap(), node.minute().unwrap()] {
            assert_eq!(
                (counts.passed, counts.completed, counts.failed),
                (weight, weight, weight / 2)
            );
        }
        assert_eq!(node.stats().active, 0);
    }
}

#[test]
fn no_call_sees_half_a_load() {
    // Each set refuses the call by its first rule; the permissive halves together would admit it.
    let sets = [
        rules![Rule::system().max_rate(0), Rule::rate("db", 1_000_000)],
        rules![Rule::rate("db", 0), Rule::system().max_rate(1_000_000)],
        rules![Rule::deny("db", "app"), Rule::rate("db", 0)],
    ];
    let sentinel = with_rules(&sets[0]);
    let db = sentinel.named("db").origin("app").inbound();
    let refusals = race(|round| sentinel.load(&sets[round % 3]).unwrap(), |_| refusal(db));
    assert!(refusals.iter().all(|refusal| refusal.rule().unwrap().position == 0));
}

#[test]
fn a_load_takes_effect_on_all_resources_at_once() {
    // A refusal's position tells which load it came from, and that must never go backwards.
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let sentinel = with_rules(&[]);
    let load = |round: usize| {
        let padding = std::iter::repeat_n(Rule::system().build(), round);
        let rules = padding.chain(NAMES.map(|name| Rule::rate(name, 0).build()));
        sentinel.load_as(Owner::Program, rules).unwrap();
    };
    load(0);
    let latest = AtomicU64::new(0);
    race(load, |n| {
        let before = latest.load(SeqCst);
        let refusal = refusal(sentinel.named(NAMES[n % 4]));
        let round = u64::from(refusal.rule().unwrap().position) - n as u64 % 4;
        assert!(round >= before && refusal.kind() == Some(RuleKind::Flow));
        latest.fetch_max(round, SeqCst);
    });
}

#[test]
fn names_that_race_for_few_places_leave_nothing_active_and_no_rule_lapses() {
    let sizes = Sizes { resources: 8, traffic_resources: 4, traffic_nodes: 4, ..Sizes::SERVER };
    let rule = Rule::rate("db", 1000).per(secs(31 * 86_400)).for_origin("app").build();
    let sentinel = sized(sizes, &[rule]);
    let passed = race(reloading(&sentinel, rule), |n| {
        let name = (n % 23).to_string();
        sentinel.serve(sentinel.named(&name).origin(&name).inbound(), 700, Outcome::Success);
        sentinel.named("db").origin("app").check().is_ok()
    });
    assert_eq!(count(passed), 1000);
    assert_eq!(sentinel.inbound().totals().unwrap().completed, ALL_CALLS);
    assert!(sentinel.overflow_counts().names_reclaimed > 0);
    assert!(sentinel.resources().all(|(_, node)| node.stats().active == 0));
    assert_eq!(sentinel.overflow().stats().active, 0);
}

#[test]
fn loads_from_many_threads_take_turns() {
    let sentinel = with_rules(&[]);
    thread::scope(|threads| {
        for source in 0..THREADS as u8 {
            let load = move |count| (Owner::Source(source), rules![Rule::rate("db", count)]);
            let sentinel = &sentinel;
            threads.spawn(move || {
                (0..20)
                    .map(load)
                    .for_each(|(owner, rules)| sentinel.load_as(owner, rules).unwrap());
            });
        }
    });
    let last = Rule::rate("db", 19).build();
    assert_eq!(sentinel.rules().filter(|listed| listed.rule() == last).count(), THREADS);
}
