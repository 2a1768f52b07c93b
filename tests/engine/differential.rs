//! Random rules and traffic, answered by the engine and by the model.

use std::collections::{BTreeMap, BTreeSet};

use sentinel_std::{
    DEFAULT_CONTEXT, Outcome, Rule, RuleKind, Stats, ms, percent,
    rule::{FlowBuilder, shape::Relatable},
    secs,
};

use crate::{
    model::{Model, Request},
    random::Random,
    support::{Mocked, Timeline, with_rules},
};

const RESOURCES: [&str; 2] = ["db", "cache"];
const CONTEXTS: [&str; 2] = [DEFAULT_CONTEXT, "web"];
const ORIGINS: [&str; 3] = ["ann", "bob", "cat"];

fn aim(random: &mut Random, rule: FlowBuilder<'static, impl Relatable>) -> Rule<'static> {
    let rule = match random.below(4) {
        0 => rule.for_origin(random.pick(&ORIGINS)),
        1 => rule.for_other_origins(),
        _ => rule,
    };
    match random.below(4) {
        0 => rule.related_to(random.pick(&RESOURCES)).build(),
        1 => rule.in_context(random.pick(&CONTEXTS)).build(),
        _ => rule.build(),
    }
}

fn random_rule(random: &mut Random) -> Rule<'static> {
    // Each count divides 1,000, so that every turn falls on a whole millisecond.
    let (resource, count) = (random.pick(&RESOURCES), random.pick(&[2, 4, 5, 10, 20]));
    let (time, ratio) = (ms(random.pick(&[100, 300, 700])), percent(random.pick(&[20, 50, 100])));
    let (rate, key_rate) = (Rule::rate(resource, count), Rule::key_rate(resource, count));
    let period = secs(1 + random.below(3));
    match random.below(14) {
        0..=2 => aim(random, rate),
        3 => aim(random, Rule::rate(resource, count).paced(time)),
        4 | 5 => aim(random, rate.warm_up(period)),
        6 => aim(random, Rule::concurrency(resource, count)),
        7 => key_rate.per(period).burst(random.pick(&[0, 3])).build(),
        8 => Rule::key_rate(resource, count).per(period).paced(time).build(),
        9 => Rule::key_concurrency(resource, count / 2).build(),
        10 => random.pick(&[Rule::allow(resource, "ann,bob"), Rule::deny(resource, "cat")]),
        11 => Rule::system().max_rate(count + 5).max_concurrency(4).max_response_time(time).build(),
        _ => {
            let breakers = [
                Rule::error_ratio(resource, ratio),
                Rule::error_count(resource, 2),
                Rule::slow_ratio(resource, ms(100), ratio),
            ];
            random.pick(&breakers).min_calls(3).window(period).open_for(time).build()
        }
    }
}

fn random_rules(random: &mut Random) -> Vec<Rule<'static>> {
    let mut rules: Vec<Rule> = Vec::new();
    for _ in 0..2 + random.below(5) {
        let rule = random_rule(random);
        let is_repeat =
            |other: &Rule| *other == rule || other.resource().or(rule.resource()).is_none();
        if !rules.iter().any(is_repeat) {
            rules.push(rule);
        }
    }
    rules
}

fn random_request(random: &mut Random) -> Request {
    Request {
        resource: random.pick(&RESOURCES),
        context: random.pick(&CONTEXTS),
        origin: (!random.one_in(4)).then(|| random.pick(&ORIGINS)),
        key: (!random.one_in(4)).then(|| random.below(3)),
        weight: random.pick(&[1, 1, 1, 2, 3]),
        inbound: random.one_in(2),
        prioritized: random.one_in(5),
    }
}

/// Compares every node that `call` counts in.
fn compare_nodes(sentinel: &Mocked, model: &Model, call: Request, place: &dyn Fn() -> String) {
    let compare = |stats: Option<Stats>, node: &dyn Fn(&Request) -> bool| {
        let stats = stats.unwrap_or_default();
        let time = stats.response_time.as_millis() as u64;
        let expected = (model.in_window(node), model.active(node), model.responses(node));
        assert_eq!((stats.passed, stats.active, (stats.completed, time)), expected, "{}", place());
    };
    let node = sentinel.node(call.resource).unwrap();
    let is_ours = |other: &Request| other.resource == call.resource;
    compare(Some(node.stats()), &is_ours);
    compare(node.in_context(call.context), &|other| {
        is_ours(other) && other.context == call.context
    });
    if let Some(origin) = call.origin {
        compare(node.for_origin(origin), &|other| is_ours(other) && other.origin == call.origin);
    }
    compare(Some(sentinel.inbound().stats()), &|other| other.inbound);
}

/// Gives the kinds of rule that blocked a call.
fn compare_run(seed: u64) -> BTreeSet<RuleKind> {
    let mut random = Random(seed);
    let rules = random_rules(&mut random);
    let (sentinel, mut model) = (with_rules(&rules), Model::new(&rules));
    let (mut running, mut kinds, mut now) = (BTreeMap::new(), BTreeSet::new(), 0);
    for step in 0..300 {
        now += if random.one_in(60) { 2000 } else { random.pick(&[0, 0, 1, 9, 20, 50, 100]) };
        while let Some(first) = running.first_entry().filter(|first| *first.key() < (now + 1, 0)) {
            let ((end, number), (entry, outcome)): (_, (sentinel_std::Entry<_>, _)) =
                first.remove_entry();
            sentinel.at(end);
            model.now = end;
            model.end(number, outcome);
            if let Some(outcome) = outcome {
                entry.end(outcome);
            }
        }
        sentinel.at(now);
        model.now = now;
        if random.one_in(25) {
            sentinel.load(&rules).unwrap();
        }

        let request = random_request(&mut random);
        let mut call = sentinel.named(request.resource).entrance(request.context);
        call = call.key(request.key).weight(request.weight as u32);
        call = request.origin.map_or(call, |origin| call.origin(origin));
        call = if request.inbound { call.inbound() } else { call };
        call = if request.prioritized { call.prioritized() } else { call };
        let place = || {
            let rules: Vec<_> = rules.iter().map(Rule::to_string).collect();
            format!("seed {seed}, step {step}, {now} ms: {request:?} under {rules:#?}")
        };
        match (call.reserve(), model.call(request)) {
            (Ok(reservation), Ok((number, wait))) if reservation.wait() == ms(wait) => {
                let (good, bad) = (Some(Outcome::Success), Some(Outcome::Failure));
                let outcome =
                    random.pick(&[good, good, good, bad, bad, Some(Outcome::Ignored), None]);
                let from = if outcome.is_some() { now + wait } else { now };
                let end = from + random.pick(&[0, 10, 100, 101, 400, 900]);
                running.insert((end, number), (reservation.start(), outcome));
            }
            (Err(refusal), Err((kind, position)))
                if refusal.rule().unwrap().position as usize == position =>
            {
                kinds.insert(kind);
            }
            (engine, model) => panic!("engine {engine:?}, model {model:?} at {}", place()),
        }
        if random.one_in(10) {
            compare_nodes(&sentinel, &model, request, &place);
        }
    }
    kinds
}

#[test]
fn the_engine_answers_random_traffic_as_the_model_does() {
    let kinds: BTreeSet<_> = (0..500).flat_map(compare_run).collect();
    assert_eq!(kinds.len(), 5);
}
