//! Bytes that users have stored. They follow the documented format, and must never be regenerated.

use sentinel_nostd::{
    BreakerState, Decimal, Key, Ratio, Rule, Stats, ms, percent, rules,
    wire::{decode_stats, encode_rules},
};

use crate::{assert_decodes_to, encoded, frame};

const EXCEPTIONS: &[(Key<'_>, u64)] =
    &[(Key::Absent, 1), (Key::Unsigned(7), 2), (Key::Signed(-7), 3), (Key::text("v"), 4)];

/// Every case of every choice.
const RULES: &[Rule<'_>] = &rules![
    Rule::allow("a", "x,y"),
    Rule::deny("é", "z").dry_run(),
    Rule::system(),
    Rule::system()
        .max_rate(300)
        .max_concurrency(2)
        .max_response_time(ms(3))
        .max_load(Decimal::new(4, 5))
        .max_cpu(Ratio::from_billionths(6)),
    Rule::key_concurrency("k", 1),
    Rule::key_rate("k", 2).per(ms(3)).burst(4).argument(-1).max_keys(5).pass_when_full(),
    Rule::key_rate("k", 2).paced(ms(3)).argument(1).except(EXCEPTIONS),
    Rule::concurrency("r", 1),
    Rule::decimal_rate("r", Decimal::new(2, 3)).for_origin("o").related_to("s"),
    Rule::rate("r", 2).warm_up(ms(3)).for_other_origins().in_context("t"),
    Rule::rate("r", 2).per(ms(4)),
    Rule::rate("r", 2).per(ms(5)).paced(ms(6)),
    Rule::rate("r", 2).warm_up(ms(6)).paced(ms(7)),
    Rule::error_count("m", 1).window(ms(2)).min_calls(3).open_for(ms(4)),
    Rule::error_ratio("m", percent(50)),
    Rule::slow_ratio("m", ms(9), Ratio::from_billionths(8)),
];

/// The header, a line for each rule, and the checksum.
const RULES_V1: &[u8] = b"R\x01\xbe\x00\x00\
    \x00\x00\x01a\x00\x03x,y\
    \x01\x00\x02\xc3\xa9\x01\x01z\
    \x00\x01\x00\x00\x00\x00\x00\
    \x00\x01\x01\xac\x02\x01\x02\x01\x03\x01\x04\x05\x01\x06\
    \x00\x02\x01k\x00\x01\x00\x00\x00\x00\
    \x00\x02\x01k\x01\x02\x01\x03\x04\x01\x05\x01\x00\
    \x00\x02\x01k\x02\x02\x02\xe8\x07\x03\x00\x00\x0c\x00\x01\x01\x07\x02\x02\x0d\x03\x03\x01v\x04\
    \x00\x03\x01r\x00\x00\x01\x00\x00\
    \x00\x03\x01r\x01\x01o\x01\x01s\x02\x03\x01\
    \x00\x03\x01r\x02\x00\x00\x02\x01t\x02\x00\x02\x03\
    \x00\x03\x01r\x00\x00\x02\x00\x03\x04\
    \x00\x03\x01r\x00\x00\x02\x00\x04\x05\x06\
    \x00\x03\x01r\x00\x00\x02\x00\x05\x06\x07\
    \x00\x04\x01m\x00\x01\x02\x03\x04\
    \x00\x04\x01m\x01\x80\xca\xb5\xee\x01\xe8\x07\x05\x90\x4e\
    \x00\x04\x01m\x02\x08\x09\xe8\x07\x05\x90\x4e\
    \x17\x93\xfd\xf0";

pub const STATS_V1: &[u8] = b"S\x01\x1d\x00\x00\
    \x01\x00\x00\x00\x00\x00\
    \x05modem\x07\x01\x02\x01\x00\x80\x92\xf4\x01\x01\x00\xc0\x84\x3d\x01\x01\x03\
    \x68\xab\x50\xde";

#[test]
fn version_1_rules_are_read() {
    assert_decodes_to(RULES_V1, RULES);
}

#[test]
fn version_1_rules_are_written() {
    assert_eq!(encode_rules(RULES.iter().copied(), &mut [0; 512]), Ok(RULES_V1));
}

#[test]
fn version_1_statistics_are_read() {
    let report = decode_stats(STATS_V1).unwrap();
    assert_eq!((report.overflow.resources, report.overflow.nodes), (1, 0));
    let [modem] = report.resources().collect::<Vec<_>>()[..] else { panic!("{report:?}") };
    assert_eq!(
        (modem.name, modem.abandoned, modem.breaker),
        ("modem", 1, Some(BreakerState::Open))
    );
    let (response_time, fastest) = (ms(4), Some(ms(1)));
    assert_eq!(
        modem.stats,
        Stats { passed: 7, refused: 1, completed: 2, failed: 1, response_time, fastest, active: 1 }
    );
}

#[test]
fn the_payload_is_in_postcards_encoding() {
    let rule = Rule::key_rate("é", u64::MAX).burst(u32::MAX).argument(i16::MIN).max_keys(300);
    let (limit, room) = ((1u32, 1000u32, u32::MAX), (Some(300u32), false));
    let fields = (false, 2u32, "é", i16::MIN, u64::MAX, limit, room, &b""[..]);
    let mut buffer = [0; 64];
    let payload = postcard::to_slice(&fields, &mut buffer).unwrap();
    assert_eq!(encoded(&[rule.build()]), frame(b'R', 1, payload));
}
