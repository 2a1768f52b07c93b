//! Rules that count and report what they would do, and do none of it.

use std::{sync::Mutex, time::Duration};

use sentinel_std::{
    BreakerChange, BreakerState, CallInfo, Cause, Decimal, Hooks, Observer, Outcome, Owner,
    Refusal, Rule, RuleId, ms, percent, rules, secs,
};

use crate::{
    random::Random,
    support::{
        Mocked, Timeline, cause, dry_run_counts, observed, passes, program_rule, wait, with_rules,
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    WouldRefuse(Refusal),
    WouldDelay(RuleId, Duration),
    Breaker(BreakerState, bool),
}

#[derive(Default)]
struct Events(Mutex<Vec<Event>>);

impl Events {
    fn take(&self) -> Vec<Event> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Observer for Events {
    fn would_refuse(&self, _: &CallInfo<'_>, refusal: &Refusal) {
        self.0.lock().unwrap().push(Event::WouldRefuse(*refusal));
    }

    fn would_delay(&self, _: &CallInfo<'_>, rule: RuleId, wait: Duration) {
        self.0.lock().unwrap().push(Event::WouldDelay(rule, wait));
    }

    fn breaker_changed(&self, _: &str, change: &BreakerChange) {
        self.0.lock().unwrap().push(Event::Breaker(change.to, change.is_dry_run));
    }
}

const EVERY_KIND: &[Rule] = &rules![
    Rule::rate("db", 8),
    Rule::rate("db", 3).for_origin("app"),
    Rule::rate("db", 3).for_other_origins(),
    Rule::rate("db", 4).in_context("web"),
    Rule::rate("db", 4).related_to("cache"),
    Rule::decimal_rate("db", Decimal::thousandths(500)),
    Rule::rate("db", 12).warm_up(secs(3)),
    Rule::rate("db", 12).warm_up(secs(3)).paced(ms(300)),
    Rule::rate("db", 10).paced(ms(300)),
    Rule::rate("db", 30).per(secs(5)),
    Rule::rate("db", 10).per(secs(5)).for_other_origins(),
    Rule::concurrency("db", 2),
    Rule::concurrency("db", 2).for_other_origins(),
    Rule::key_rate("db", 2).burst(1),
    Rule::key_rate("db", 4).paced(ms(300)),
    Rule::key_concurrency("db", 1),
    Rule::allow("db", "app"),
    Rule::deny("db", "app"),
    Rule::error_count("db", 2).open_for(secs(1)),
    Rule::error_ratio("db", percent(30)).open_for(secs(1)),
    Rule::slow_ratio("db", ms(10), percent(30)).open_for(secs(1)),
    Rule::system().max_rate(8),
    Rule::system().max_concurrency(2),
    Rule::system().max_response_time(ms(60)),
    Rule::system().max_load(Decimal::whole(1)),
    Rule::system().max_cpu(percent(50)),
];

/// Plays seeded traffic, and gives each call's wait or refusal. Calls overlap only if they `may_overlap`.
fn play<H: Hooks>(
    sentinel: &Mocked<H>,
    seed: u64,
    may_overlap: bool,
) -> Vec<Result<Duration, Refusal>> {
    sentinel.set_load_average(Some(Decimal::whole(4)));
    sentinel.set_cpu_use(Some(percent(90)));
    let (mut random, mut running) = (Random(seed), Vec::new());
    let answers = (0..600).map(|_| {
        if random.one_in(4) {
            sentinel.named("cache").check().unwrap();
        }
        let call = sentinel.named("db").inbound().key(random.below(3));
        let call = call.origin(random.pick(&["", "app", "bot", "cron"]));
        let call = call.entrance(random.pick(&["", "web"])).weight(random.pick(&[1, 1, 2]));
        let answer = call.reserve().map(|reserved| (reserved.wait(), reserved.start()));
        let (wait, entry) = match answer {
            Ok((wait, entry)) => (Ok(wait), Some(entry)),
            Err(refusal) => (Err(refusal), None),
        };
        running.push((entry, random.pick(&[Outcome::Success, Outcome::Failure])));
        sentinel.clock().advance(ms(random.below(90)));
        if !may_overlap || random.one_in(3) {
            for (entry, outcome) in running.drain(..) {
                entry.into_iter().for_each(|entry| entry.end(outcome));
            }
        }
        wait
    });
    answers.collect()
}

#[test]
fn a_dry_run_reports_exactly_what_the_rule_in_force_does() {
    for (seed, &rule) in (0..).zip(EVERY_KIND) {
        let may_overlap = !matches!(rule, Rule::Degrade(_));
        let real = play(&with_rules(&[rule]), seed, may_overlap);
        let expected: Vec<_> = real
            .iter()
            .filter_map(|answer| match *answer {
                Ok(Duration::ZERO) => None,
                Ok(wait) => Some(Event::WouldDelay(program_rule(0), wait)),
                Err(refusal) => Some(Event::WouldRefuse(refusal)),
            })
            .collect();
        let refused = real.iter().filter(|answer| answer.is_err()).count();
        assert!((10..590).contains(&refused), "{rule:?} refused {refused}");

        let events = Events::default();
        let dry = observed(&events, &[rule.dry_run()]);
        let answers = play(&dry, seed, may_overlap);
        assert!(answers.iter().all(|answer| *answer == Ok(Duration::ZERO)), "{rule:?}");
        let mut reported = events.take();
        reported.retain(|event| !matches!(event, Event::Breaker(..)));
        assert_eq!(reported, expected, "{rule:?}");

        let counts = [(refused as u64, (expected.len() - refused) as u64)];
        assert_eq!(dry_run_counts(&dry), counts, "{rule:?}");
        let unobserved = with_rules(&[rule.dry_run()]);
        play(&unobserved, seed, may_overlap);
        assert_eq!(dry_run_counts(&unobserved), counts, "{rule:?}");
    }
}

#[test]
fn dry_runs_change_no_answer_of_a_rule_in_force() {
    for (seed, &rule) in (100..).zip(EVERY_KIND) {
        let (alone, beside) = (with_rules(&[rule]), with_rules(&[rule]));
        beside.load_as(Owner::Source(0), EVERY_KIND.iter().map(|rule| rule.dry_run())).unwrap();
        assert_eq!(play(&beside, seed, true), play(&alone, seed, true), "{rule:?}");
        assert_eq!(beside.stats("db"), alone.stats("db"), "{rule:?}");
    }
}

#[test]
fn an_origin_that_only_a_dry_run_names_is_still_one_of_the_others() {
    let sentinel = with_rules(&rules![
        Rule::rate("db", 1).for_origin("app").build().dry_run(),
        Rule::rate("db", 3).for_other_origins(),
    ]);
    assert_eq!(passes(sentinel.named("db").origin("app"), 10), 3);
    assert_eq!(dry_run_counts(&sentinel), [(2, 0)]);
}

#[test]
fn a_dry_run_sees_only_the_calls_that_passed() {
    let sentinel = with_rules(&rules![
        Rule::system().max_rate(3).build().dry_run(),
        Rule::deny("db", "app").dry_run(),
        Rule::rate("db", 2).build().dry_run(),
        Rule::rate("db", 5),
    ]);
    assert_eq!(passes(sentinel.named("db").origin("app").inbound(), 20), 5);
    assert_eq!(dry_run_counts(&sentinel), [(2, 0), (5, 0), (3, 0)]);
}

#[test]
fn a_dry_system_rule_leaves_outbound_calls_alone() {
    let sentinel = with_rules(&[Rule::system().max_rate(0).build().dry_run()]);
    assert_eq!(passes(sentinel.named("db"), 4), 4);
    assert_eq!(passes(sentinel.named("db").inbound(), 3), 3);
    assert_eq!(dry_run_counts(&sentinel), [(3, 0)]);
    assert_eq!((sentinel.inbound().stats().passed, sentinel.inbound().stats().refused), (3, 0));
}

#[test]
fn a_delay_is_reported_only_if_it_is_longer_than_the_real_one() {
    let events = Events::default();
    let paced = |count| Rule::rate("db", count).paced(secs(5)).build();
    let sentinel = observed(&events, &[paced(10), paced(20).dry_run(), paced(4).dry_run()]);
    assert_eq!([(); 3].map(|()| wait(sentinel.named("db"))), [ms(0), ms(100), ms(200)]);
    let delay = |millis| Event::WouldDelay(program_rule(2), ms(millis));
    assert_eq!(events.take(), [delay(250), delay(500)]);
    assert_eq!(dry_run_counts(&sentinel), [(0, 0), (0, 2)]);
}

#[test]
fn a_dry_rate_lends_the_next_bucket_to_nobody() {
    let sentinel = with_rules(&[Rule::rate("db", 2).build().dry_run()]);
    assert_eq!(passes(sentinel.named("db"), 2), 2);
    sentinel.at(600);
    assert_eq!(wait(sentinel.named("db").prioritized()), ms(0));
    assert_eq!(dry_run_counts(&sentinel), [(0, 1)]);
    assert_eq!(sentinel.stats("db").unwrap().passed, 3);
}

#[test]
fn a_dry_breaker_goes_through_its_states_and_is_not_the_resources() {
    let events = Events::default();
    let breaker = Rule::error_count("db", 0).min_calls(1).open_for(secs(5)).build();
    let sentinel = observed(&events, &[breaker.dry_run()]);
    let db = sentinel.resource("db").unwrap();
    sentinel.serve(db.to_call(), 0, Outcome::Failure);
    assert_eq!(sentinel.rules().next().unwrap().breaker_state(), Some(BreakerState::Open));
    assert_eq!(db.breaker_state(), None);

    sentinel.at(5000);
    sentinel.serve(db.to_call(), 0, Outcome::Success);
    let states = [BreakerState::Open, BreakerState::HalfOpen, BreakerState::Closed];
    assert_eq!(events.take(), states.map(|state| Event::Breaker(state, true)));
}

#[test]
fn a_dry_strict_rule_is_not_what_remains() {
    let strict = |count| Rule::rate("db", count).per(secs(60)).build();
    let sentinel = with_rules(&[strict(1).dry_run(), strict(5)]);
    assert_eq!(passes(sentinel.named("db"), 3), 3);
    assert_eq!(sentinel.named("db").remaining(), Some(2));
}

#[test]
fn counts_outlive_loads_and_start_again_at_an_edit() {
    let dry = |count| {
        [Rule::system().max_rate(count).build(), Rule::rate("db", count).build()].map(Rule::dry_run)
    };
    let sentinel = with_rules(&dry(1));
    let call = sentinel.named("db").inbound();
    assert_eq!(passes(call, 4), 4);
    sentinel.load(&dry(1)).unwrap();
    sentinel.load_as(Owner::Source(0), rules![Rule::rate("db", 100)]).unwrap();
    assert_eq!(passes(call, 1), 1);
    assert_eq!(dry_run_counts(&sentinel), [(4, 0); 2]);

    sentinel.load(&dry(2)).unwrap();
    assert_eq!(dry_run_counts(&sentinel), [(0, 0); 2]);
    assert_eq!(passes(call, 3), 3);
    assert_eq!(dry_run_counts(&sentinel), [(2, 0); 2]);
}

#[test]
fn a_rule_and_its_dry_run_are_two_rules() {
    let rule = Rule::rate("db", 2).per(secs(60)).build();
    let sentinel = with_rules(&[rule.dry_run()]);
    assert_eq!(passes(sentinel.named("db"), 5), 5);
    sentinel.load(&[rule.dry_run(), rule]).unwrap();
    assert_eq!(passes(sentinel.named("db"), 5), 2);
    assert_eq!(cause(sentinel.named("db")), Cause::Rate);
    assert_eq!(dry_run_counts(&sentinel), [(5, 0)]);
}

#[test]
fn every_dry_run_counts_though_only_eight_are_reported_for_a_call() {
    let events = Events::default();
    let rules: Vec<_> = (0..12).map(|count| Rule::rate("db", count).build().dry_run()).collect();
    let sentinel = observed(&events, &rules);
    sentinel.named("db").weight(50).check().unwrap();
    assert_eq!((events.take().len(), dry_run_counts(&sentinel)), (8, vec![(1, 0); 12]));
}

#[test]
fn a_dry_run_takes_no_hold_from_a_rule_in_force() {
    use sentinel_nostd::{Features, MockClock, Sentinel, Sizes, capacity};
    capacity! { struct TwoHolds(Sizes { holds: 2, ..Sizes::MEDIUM }, Features::ALL); }
    let sentinel = Sentinel::<_, TwoHolds>::new(MockClock::new());
    let dry = Rule::concurrency("a", 9).build().dry_run();
    sentinel.load(&rules![dry, Rule::key_concurrency("b", 1)]).unwrap();
    let _running = [(); 2].map(|()| sentinel.named("a").try_enter().unwrap());
    assert_eq!(sentinel.named("b").key(7).try_enter().map(drop), Ok(()));
}

#[test]
fn to_a_dry_run_an_origin_that_a_dry_run_names_is_not_one_of_the_others() {
    let rules =
        rules![Rule::rate("db", 9).for_origin("app"), Rule::rate("db", 1).for_other_origins()];
    let sentinel = with_rules(&rules.map(Rule::dry_run));
    assert_eq!(passes(sentinel.named("db").origin("app"), 5), 5);
    assert_eq!(dry_run_counts(&sentinel), [(0, 0), (0, 0)]);
}
