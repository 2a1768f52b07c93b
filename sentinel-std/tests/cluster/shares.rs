//! What an instance admits by itself while its server is away.

use sentinel_std::{
    Cause, Cluster, Rule,
    cluster::{Lot, TokenAnswer},
    ms, rules, secs,
};

use crate::{
    answers, passes,
    script::{Script, away, grant},
};

const FLEET: Cluster = Cluster::global(7);
const HUNDRED: Rule = Rule::rate("r", 100).shared(FLEET).build();

#[test]
fn the_share_counts_what_was_already_admitted() {
    let (sentinel, script) = Script::instance(&[HUNDRED]);
    script.answer([grant(10, 1), away(4, secs(60))]);
    assert_eq!(passes(&sentinel, 100), 25);
    let retry = sentinel.named("r").check().unwrap_err().retry_after().unwrap();
    sentinel.clock().advance(retry);
    assert_eq!(passes(&sentinel, 100), 25);
    assert_eq!(script.asked().len(), 2);
}

#[test]
fn a_share_is_the_whole_count_for_each_client_and_never_nothing() {
    let share = |rule: Rule<'_>| {
        let (sentinel, script) = Script::instance(&[rule]);
        script.answer([away(8, secs(60))]);
        passes(&sentinel, 200)
    };
    assert_eq!(share(HUNDRED), 12);
    assert_eq!(share(Rule::rate("r", 100).shared(Cluster::per_client(7)).build()), 100);
    assert_eq!(share(Rule::rate("r", 3).shared(FLEET).build()), 1);
    assert_eq!(share(Rule::rate("r", 0).shared(FLEET).build()), 0);
    assert_eq!(share(Rule::rate("r", 3).shared(FLEET.pass_when_down()).build()), 200);
}

#[test]
fn a_window_that_others_have_spent_is_not_shared_out_again() {
    let (sentinel, script) = Script::instance(&[HUNDRED]);
    let nearly_spent =
        TokenAnswer::Granted { lot: Lot { tokens: 2, receipt: 1 }, lasts: ms(100), left: Some(12) };
    script.answer([nearly_spent, away(4, secs(60))]);
    assert_eq!(passes(&sentinel, 100), 2 + 12 / 4);
    sentinel.clock().advance(secs(2));
    assert_eq!(passes(&sentinel, 100), 25);
}

#[test]
fn a_call_that_outweighs_only_the_share_is_not_too_heavy() {
    let (sentinel, script) = Script::instance(&[HUNDRED]);
    script.answer([away(4, secs(60))]);
    let cause = |weight| sentinel.named("r").weight(weight).check().unwrap_err().cause();
    assert_eq!([26, 101].map(cause), [Cause::Rate, Cause::TooHeavy]);
}

#[test]
fn what_was_admitted_alone_is_told_until_the_server_has_heard() {
    let (sentinel, script) = Script::instance(&[HUNDRED]);
    script.answer([away(4, ms(50)), away(4, ms(50)), grant(1, 1), grant(1, 1)]);
    for calls in [7, 2, 1, 1] {
        assert_eq!(passes(&sentinel, calls), calls);
        sentinel.clock().advance(ms(51));
    }
    assert_eq!(
        script.asked().iter().map(|asked| asked.unreported).collect::<Vec<_>>(),
        [0, 7, 9, 0]
    );
}

#[test]
fn a_flood_of_keys_does_not_free_one_that_is_at_its_share() {
    let rule = Rule::key_rate("r", 4).per(secs(60)).max_keys(8).shared(FLEET);
    let (sentinel, script) = Script::instance(&rules![rule]);
    script.answer([away(2, secs(60)); 1001]);
    let passes = |key: u32| sentinel.named("r").key(key).check().is_ok();
    assert_eq!([0, 0, 0].map(passes), [true, true, false]);
    assert!((1..=1000).all(passes));
    assert!(!passes(0));
    assert_eq!(answers(&sentinel, 1), "+");
}
