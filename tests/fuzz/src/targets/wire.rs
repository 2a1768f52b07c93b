//! The core's decoders. An input is a payload, which gets a sound frame so that it is read at all.

use std::time::Duration;

use crc::{CRC_32_ISO_HDLC, Crc};
use sentinel_nostd::{
    Capacity, Key, Medium, MockClock, Owner, Rule, Sentinel, Small,
    rule::KeyRule,
    rules, secs,
    wire::{DecodedRule, decode_rules, decode_stats, encode_rules},
};
use sentinel_std::RuleSet;

use super::{Target, rule_file::JAVA_RULES};
use crate::support::{call_a_few_times, load_whole};

pub const RULES: Target = Target { name: "wire-rules", seeds: rule_seeds, check: check_rules };
pub const STATS: Target = Target { name: "wire-stats", seeds: stats_seeds, check: check_stats };
pub const SPENT: Target = Target { name: "wire-spent", seeds: spent_seeds, check: check_spent };

const BUFFER_LEN: usize = 1 << 14;

fn framed(kind: u8, payload: &[u8]) -> Vec<u8> {
    const CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
    let checked = [&[kind, 1], &payload.len().to_le_bytes()[..3], payload].concat();
    [&checked[..], &CHECKSUM.checksum(&checked).to_le_bytes()].concat()
}

fn payload_of(frame: &[u8]) -> Vec<u8> {
    frame[5..frame.len() - 4].to_vec()
}

/// Gives `then` the rules of a frame with their exceptions in place.
fn with_decoded<T>(frame: &[u8], then: impl FnOnce(&[Rule<'_>]) -> T) -> Option<T> {
    let decoded: Vec<DecodedRule<'_>> = decode_rules(frame).ok()?.collect();
    let lists: Vec<Vec<(Key<'_>, u64)>> =
        decoded.iter().map(|rule| rule.exceptions().collect()).collect();
    let mut rules: Vec<_> = decoded.iter().map(|decoded| decoded.rule).collect();
    for (rule, list) in rules.iter_mut().zip(&lists) {
        if let Rule::HotParam(KeyRule { exceptions, .. }) = rule {
            *exceptions = list;
        }
    }
    Some(then(&rules))
}

pub fn assert_round_trip(rules: &[Rule<'_>]) {
    let mut buffer = vec![0; BUFFER_LEN];
    // Only YAML's aliases can make rules that are longer than that.
    if let Ok(frame) = encode_rules(rules.iter().copied(), &mut buffer) {
        with_decoded(frame, |again| assert_eq!(again, rules)).expect("it reads what it wrote");
    }
}

fn rule_seeds() -> Vec<Vec<u8>> {
    let rules = RuleSet::from_json(JAVA_RULES).unwrap();
    let payload = |rule| payload_of(encode_rules([rule], &mut [0; 256]).unwrap());
    rules.iter().map(payload).collect()
}

fn check_rules(payload: &[u8]) -> bool {
    let _unframed = decode_rules(payload);
    let frame = framed(b'R', payload);
    loads_as_decoded::<Small>(&frame);
    loads_as_decoded::<Medium>(&frame);
    with_decoded(&frame, assert_round_trip).is_some()
}

fn loads_as_decoded<S: Capacity>(frame: &[u8]) {
    let [compiled, direct] = [(); 2].map(|()| {
        let sentinel = Sentinel::<_, S>::new(MockClock::new());
        sentinel.load_as(Owner::Source(0), rules![Rule::rate("old", 1)]).unwrap();
        sentinel
    });
    let is_loaded = load_whole(&compiled, || compiled.load_compiled(0, frame));
    let is_sound = with_decoded(frame, |rules| {
        for resource in rules.iter().filter_map(Rule::resource).take(4) {
            call_a_few_times(&compiled, resource);
        }
        direct.load_as(Owner::Source(0), rules.iter().copied()).is_ok()
    });
    assert_eq!(is_loaded, is_sound == Some(true));
}

const QUOTA: u64 = 10;
const QUOTA_PERIOD: Duration = secs(60);

fn with_quotas() -> Sentinel<MockClock, Medium> {
    let quota = |resource| Rule::rate(resource, QUOTA).per(QUOTA_PERIOD);
    let sentinel = Sentinel::new(MockClock::new());
    let rules = rules![
        quota("all"),
        quota("part").for_origin("o"),
        quota("part").for_other_origins(),
        quota("part").in_context("t"),
        Rule::error_count("all", 0).min_calls(1),
    ];
    sentinel.load(&rules).unwrap();
    sentinel
}

fn after_some_calls() -> Sentinel<MockClock, Medium> {
    let sentinel = with_quotas();
    sentinel.named("part").origin("other").check().unwrap();
    call_a_few_times(&sentinel, "part");
    call_a_few_times(&sentinel, "all");
    sentinel
}

fn stats_seeds() -> Vec<Vec<u8>> {
    vec![payload_of(after_some_calls().encode_stats(&mut [0; 256]).unwrap())]
}

fn check_stats(payload: &[u8]) -> bool {
    let _unframed = decode_stats(payload);
    let frame = framed(b'S', payload);
    let Ok(report) = decode_stats(&frame) else { return false };
    // Records stand alone: one more at the end leaves the others as they were.
    let longer = framed(b'S', &[payload, b"\x01z\x07\0\0\0\0\0\0\0\0\0"].concat());
    let mut resources: Vec<_> = decode_stats(&longer).unwrap().resources().collect();
    assert_eq!(resources.pop().map(|last| (last.name, last.stats.passed)), Some(("z", 7)));
    assert!(report.resources().eq(resources));
    assert!(decode_stats(&framed(b'S', &payload[..payload.len() - 1])).is_err());
    true
}

fn spent_seeds() -> Vec<Vec<u8>> {
    vec![payload_of(after_some_calls().save_spent(&mut [0; 256]).unwrap())]
}

fn saved(sentinel: &Sentinel<MockClock, Medium>) -> Vec<u8> {
    sentinel.save_spent(&mut vec![0; BUFFER_LEN]).unwrap().to_vec()
}

fn check_spent(payload: &[u8]) -> bool {
    let left =
        |sentinel: &Sentinel<MockClock, Medium>| sentinel.resource("all").unwrap().remaining();
    let (sentinel, frame) = (with_quotas(), framed(b'P', payload));
    if sentinel.restore_spent(&frame, Duration::ZERO).is_err() {
        assert!(payload_of(&saved(&sentinel)).is_empty(), "a refused frame charged something");
        return false;
    }
    let (once, left_once) = (saved(&sentinel), left(&sentinel));
    sentinel.restore_spent(&frame, Duration::ZERO).unwrap();
    assert_eq!(left(&sentinel), left_once, "restoring twice charged twice");

    let after_reset = with_quotas();
    after_reset.restore_spent(&once, Duration::ZERO).unwrap();
    assert_eq!(left(&after_reset), left_once);
    let passed = (0..=QUOTA).filter(|_| after_reset.named("all").check().is_ok()).count();
    assert_eq!(Some(passed as u64), left_once);
    call_a_few_times(&sentinel, "part");
    saved(&sentinel);
    true
}
