//! Statistics, from an instance to bytes and back.

use sentinel_nostd::{
    BreakerState, MockClock, Outcome, Rule, Sentinel, Small, ms, rules,
    view::OVERFLOW_RESOURCE,
    wire::{DecodeError, EncodeError, decode_stats},
};

use crate::frame;

#[test]
fn a_report_says_what_the_instance_does() {
    let sentinel = Sentinel::<_, Small>::new(MockClock::new());
    sentinel
        .load(&rules![Rule::rate("radio", 3), Rule::error_count("modem", 0).min_calls(1)])
        .unwrap();
    let call = sentinel.named("modem").try_enter().unwrap();
    sentinel.clock().advance(ms(40));
    call.end(Outcome::Failure);
    drop(sentinel.named("radio").try_enter());
    let _running = [(); 4].map(|()| sentinel.named("radio").try_enter());
    sentinel.named("a name that is too long to keep").check().unwrap();

    let mut buffer = [0; 128];
    let report = decode_stats(sentinel.encode_stats(&mut buffer).unwrap()).unwrap();
    assert_eq!((report.overflow, report.overflow.resources), (sentinel.overflow_counts(), 1));
    let rows = report.resources().map(|row| (row.name, row.stats, row.abandoned, row.breaker));
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            ("radio", sentinel.stats("radio").unwrap(), 1, None),
            ("modem", sentinel.stats("modem").unwrap(), 0, Some(BreakerState::Open)),
            (OVERFLOW_RESOURCE, sentinel.overflow().stats(), 0, None),
        ]
    );
}

#[test]
fn a_buffer_that_is_too_small_learns_the_length() {
    let sentinel = Sentinel::<_, Small>::new(MockClock::new());
    sentinel.resource("radio").unwrap();
    assert_eq!(
        sentinel.encode_stats(&mut [0; 30]),
        Err(EncodeError::BufferTooSmall { needed: 31 })
    );
    assert_eq!(sentinel.encode_stats(&mut [0; 31]).map(<[u8]>::len), Ok(31));
}

#[test]
fn a_report_that_ends_within_a_record_is_refused() {
    for payload in [&[0; 5][..], &[0; 7]] {
        assert_eq!(decode_stats(&frame(b'S', 1, payload)).err(), Some(DecodeError::Malformed));
    }
}
