//! Loads that race with calls, and with each other.

use sentinel_nostd::{LoadError, Owner, Rule, ms, rules, secs};

use crate::instance::{Modelled, count, with_rules};

on_both_storages![
    no_call_slips_between_the_old_rules_and_the_new,
    no_call_meets_the_new_system_rules_with_the_old_flow_rules,
    a_load_takes_effect_on_all_resources_at_once,
    an_edit_keeps_what_is_spent_while_it_loads,
    no_call_meets_the_rules_of_a_load_that_fails,
    of_two_loads_each_is_whole_or_busy,
];

/// The old rule refuses an inbound call with a key, and so does the new.
fn expect_refusals_throughout<S: Modelled>(old: Rule<'_>, new: Rule<'_>) {
    let sentinel = with_rules::<S>(&[old]);
    sentinel.resource("db").unwrap();
    let caller = sentinel.spawn(|sentinel| {
        [(); 2].map(|()| sentinel.named("db").key(1_u64).inbound().check().is_ok())
    });
    sentinel.load(&[new]).unwrap();
    assert_eq!(caller.join().unwrap(), [false; 2]);
}

fn no_call_slips_between_the_old_rules_and_the_new<S: Modelled>() {
    expect_refusals_throughout::<S>(Rule::rate("db", 0).build(), Rule::key_rate("db", 0).build());
}

fn no_call_meets_the_new_system_rules_with_the_old_flow_rules<S: Modelled>() {
    expect_refusals_throughout::<S>(
        Rule::system().max_rate(0).build(),
        Rule::rate("db", 0).build(),
    );
}

fn a_load_takes_effect_on_all_resources_at_once<S: Modelled>() {
    let limits = |count| rules![Rule::rate("a", count), Rule::rate("b", count)];
    let sentinel = with_rules::<S>(&limits(9));
    assert!(sentinel.passes("a") && sentinel.passes("b"));
    let caller = sentinel.spawn(|sentinel| ["a", "b", "a"].map(|name| sentinel.passes(name)));
    sentinel.load(&limits(0)).unwrap();
    let passed = caller.join().unwrap();
    assert!(passed.is_sorted_by(|earlier, later| earlier >= later), "{passed:?}");
}

fn an_edit_keeps_what_is_spent_while_it_loads<S: Modelled>() {
    let quota = |count| rules![Rule::rate("db", count).per(secs(60))];
    let sentinel = with_rules::<S>(&quota(1));
    let caller = sentinel.spawn(|sentinel| [(); 2].map(|()| sentinel.passes("db")));
    sentinel.load(&quota(3)).unwrap();
    let spent = count(caller.join().unwrap()) as u64;
    assert_eq!(sentinel.named("db").remaining(), Some(3 - spent));
}

fn no_call_meets_the_rules_of_a_load_that_fails<S: Modelled>() {
    let sentinel = with_rules::<S>(&rules![Rule::rate("db", 10).paced(secs(1))]);
    let caller = sentinel.spawn(|sentinel| {
        [(); 2].map(|()| sentinel.named("db").reserve().ok().map(|reserved| reserved.wait()))
    });
    let loaded = sentinel.load(&rules![Rule::rate("db", 0), Rule::rate("", 1)]);
    assert_eq!(caller.join().unwrap(), [Some(ms(0)), Some(ms(100))]);
    assert!(matches!(loaded, Err(LoadError::Invalid { position: 1, .. })));
}

fn of_two_loads_each_is_whole_or_busy<S: Modelled>() {
    let sentinel = with_rules::<S>(&[]);
    let loaded = sentinel.race([(0, "a"), (1, "b")], |sentinel, (source, name)| {
        sentinel.load_as(Owner::Source(source), rules![Rule::rate(name, 0)])
    });
    let expected = ["a", "b"].map(|name| match sentinel.passes(name) {
        true => Err(LoadError::Busy),
        false => Ok(()),
    });
    assert!(loaded == expected && loaded.contains(&Ok(())), "{loaded:?}, {expected:?}");
}
