//! What a refusal says, and that it costs nothing.

use sentinel_std::{
    Cause, Decimal, MockClock, Outcome, Owner, Rule, RuleId, RuleKind, Sentinel, ms, rules, secs,
};

use crate::{
    random::Random,
    support::{Timeline, passes, program_rule, refusal, wait, with_rules},
};

#[test]
fn the_first_refusal_in_chain_order_is_the_answer() {
    let mut rules = Vec::from(rules![
        Rule::error_count("db", 0).min_calls(1),
        Rule::rate("db", 1),
        Rule::key_rate("db", 1),
        Rule::system().max_rate(1),
        Rule::deny("db", "bob"),
    ]);
    let sentinel = with_rules(&rules);
    let call = sentinel.named("db").key(1).inbound();
    sentinel.serve(call, 0, Outcome::Failure);

    for (kind, cause) in [
        (RuleKind::Authority, Cause::Origin),
        (RuleKind::System, Cause::Rate),
        (RuleKind::HotParam, Cause::Rate),
        (RuleKind::Flow, Cause::Rate),
        (RuleKind::Degrade, Cause::BreakerOpen),
    ] {
        let refusal = refusal(call.origin("bob"));
        rules.pop();
        assert_eq!((refusal.kind(), refusal.cause()), (Some(kind), cause));
        assert_eq!(refusal.rule(), Some(program_rule(rules.len() as u32)));
        sentinel.load(&rules).unwrap();
    }
    call.origin("bob").check().unwrap();
}

#[test]
fn a_refusal_names_the_owner_and_prints_all_that_it_knows() {
    let sentinel = with_rules(&rules![Rule::rate("db", 9)]);
    sentinel.load_as(Owner::Source(3), rules![Rule::rate("web", 1), Rule::rate("db", 1)]).unwrap();
    sentinel.at(250);
    sentinel.named("db").check().unwrap();

    let refusal = refusal(sentinel.named("db"));
    assert_eq!(refusal.rule(), Some(RuleId { owner: Owner::Source(3), position: 1 }));
    assert_eq!(
        refusal.to_string(),
        "refused by Sentinel: the rate is used up (flow, rule 1 of source 3); retry in 750 ms"
    );
}

#[test]
fn the_retry_time_is_when_enough_of_the_window_has_gone() {
    let sentinel = with_rules(&rules![Rule::rate("db", 5)]);
    let db = sentinel.named("db");
    db.weight(2).check().unwrap();
    sentinel.at(600);
    db.weight(3).check().unwrap();
    assert_eq!(refusal(db.weight(2)).retry_after(), Some(ms(400)));
    assert_eq!(refusal(db.weight(3)).retry_after(), Some(ms(900)));
}

#[test]
fn the_retry_time_of_a_queue_is_when_the_wait_would_be_allowed() {
    let sentinel = with_rules(&rules![Rule::rate("radio", 1).paced(ms(300))]);
    let radio = sentinel.named("radio");
    radio.check().unwrap();
    assert_eq!(refusal(radio).cause(), Cause::Queue);
    assert_eq!(refusal(radio).retry_after(), Some(ms(700)));
    assert_eq!(radio.check().unwrap_err().retry_after(), Some(secs(1)));
}

#[test]
fn there_is_no_retry_time_where_time_alone_will_not_do() {
    for (rule, cause) in [
        (Rule::concurrency("db", 1).build(), Cause::Concurrency),
        (Rule::key_concurrency("db", 1).build(), Cause::Concurrency),
        (Rule::system().max_concurrency(1).build(), Cause::Concurrency),
        (Rule::deny("db", "bob"), Cause::Origin),
    ] {
        let sentinel = with_rules(&[rule]);
        let call = sentinel.named("db").key(1).inbound();
        let _running = call.try_enter().unwrap();
        let refusal = refusal(call.origin("bob"));
        assert_eq!((refusal.cause(), refusal.retry_after()), (cause, None), "{rule}");
    }
}

#[test]
fn a_weight_that_can_never_fit_is_a_refusal_of_its_own() {
    for rule in rules![
        Rule::rate("db", 5),
        Rule::decimal_rate("db", Decimal::thousandths(5900)),
        Rule::rate("db", 5).warm_up(secs(10)),
        Rule::rate("db", 5).per(secs(60)),
        Rule::rate("db", 5).per(secs(60)).for_other_origins(),
        Rule::concurrency("db", 5),
        Rule::key_rate("db", 3).burst(2),
        Rule::system().max_rate(5),
    ] {
        let sentinel = with_rules(&[rule]);
        let call = sentinel.named("db").key(1).origin("app").inbound().prioritized();
        for weight in [6, u32::MAX] {
            let refusal = refusal(call.weight(weight));
            assert_eq!((refusal.cause(), refusal.retry_after()), (Cause::TooHeavy, None), "{rule}");
        }
        assert_eq!(call.weight(5).check(), Ok(()), "{rule}");
    }
}

#[test]
fn a_limit_of_zero_blocks_with_no_retry_time() {
    for rule in rules![
        Rule::rate("db", 0),
        Rule::rate("db", 0).paced(secs(10)),
        Rule::rate("db", 0).warm_up(secs(10)),
        Rule::rate("db", 0).warm_up(secs(10)).paced(secs(10)),
        Rule::concurrency("db", 0),
        Rule::key_rate("db", 0).burst(5),
        Rule::key_rate("db", 0).paced(secs(10)),
        Rule::key_concurrency("db", 0),
        Rule::system().max_rate(0),
        Rule::system().max_concurrency(0),
    ] {
        let sentinel = with_rules(&[rule]);
        assert_eq!(refusal(sentinel.named("db").key(1).inbound()).retry_after(), None, "{rule}");
    }
}

#[test]
fn a_blocked_call_uses_up_no_token_or_queue_place() {
    let sentinel = with_rules(&rules![
        Rule::system().max_rate(2).max_concurrency(2),
        Rule::key_rate("db", 2),
        Rule::key_rate("db", 10).paced(secs(1)),
        Rule::key_concurrency("db", 2),
        Rule::rate("db", 2).per(secs(60)),
        Rule::rate("db", 10).paced(secs(1)),
        Rule::concurrency("db", 0).in_context("closed"),
    ]);
    let call = sentinel.named("db").key(1).inbound();
    for _ in 0..5 {
        assert_eq!(refusal(call.entrance("closed")).rule(), Some(program_rule(6)));
    }
    assert_eq!(call.remaining(), Some(2));
    assert_eq!([wait(call), wait(call)], [ms(0), ms(100)]);
    assert_eq!(passes(call, 1), 0);
}

fn retrying_succeeds<const HZ: u32>(rule: Rule<'_>, seed: u64) {
    let sentinel = Sentinel::with_clock(MockClock::<HZ>::with_tick_rate());
    sentinel.load(&[rule]).unwrap();
    let (mut random, mut retries) = (Random(seed), 0);
    for step in 0..600 {
        if random.one_in(5) {
            let longest = random.pick(&[30, 300, 3000]);
            sentinel.clock().advance(ms(random.below(longest)));
        }
        let call = sentinel.named("db").key(1).origin("app").inbound();
        let call = call.weight(random.pick(&[1, 1, 2, 5]));
        let call = if random.one_in(4) { call.prioritized() } else { call };
        let may_queue = random.one_in(2);
        let attempt = || {
            let entry = if may_queue { call.reserve()?.start() } else { call.try_enter()? };
            entry.end(Outcome::Failure);
            Ok::<(), sentinel_std::Refusal>(())
        };
        let Err(refusal) = attempt() else { continue };
        let place = format!("{rule} at {HZ} Hz, seed {seed}, step {step}: {refusal}");
        sentinel.clock().advance(refusal.retry_after().expect(&place));
        assert_eq!(attempt(), Ok(()), "{place}");
        retries += 1;
    }
    assert!(retries >= 10, "{rule} refused only {retries} calls");
}

#[test]
fn a_call_retried_at_its_retry_time_is_admitted() {
    let rules = rules![
        Rule::rate("db", 7),
        Rule::rate("db", 7).for_other_origins(),
        Rule::decimal_rate("db", Decimal::thousandths(300)),
        Rule::rate("db", 7).paced(ms(333)),
        Rule::rate("db", 7).per(secs(60)).paced(secs(10)),
        Rule::rate("db", 7).warm_up(secs(3)),
        Rule::rate("db", 30).warm_up(secs(2)),
        Rule::rate("db", 7).warm_up(secs(3)).paced(ms(200)),
        Rule::rate("db", 30).warm_up(secs(2)).paced(ms(50)),
        Rule::rate("db", 7).per(ms(777)),
        Rule::rate("db", 7).per(secs(60)).for_other_origins(),
        Rule::key_rate("db", 5),
        Rule::key_rate("db", 2).per(secs(3)).burst(5),
        Rule::key_rate("db", 7).paced(ms(333)),
        Rule::system().max_rate(7),
        Rule::error_count("db", 0).min_calls(1).open_for(ms(1234)),
    ];
    for (rule, seed) in rules.into_iter().zip(0..) {
        retrying_succeeds::<1_000_000_000>(rule, seed);
        retrying_succeeds::<32_768>(rule, seed);
        retrying_succeeds::<100>(rule, seed);
        retrying_succeeds::<977>(rule, seed);
    }
}
