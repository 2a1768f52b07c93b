//! Spent quotas that no instance would have written.

use sentinel_nostd::{MockClock, Rule, Sentinel, Small, ms, rules, wire::DecodeError};

use crate::frame;

#[test]
fn an_origins_count_for_a_rule_of_all_callers_is_refused_and_locks_nobody_out() {
    for (origin_hash, restored, passes) in [(0, Ok(()), 2), (4, Err(DecodeError::Malformed), 5)] {
        let sentinel = Sentinel::<_, Small>::new(MockClock::new());
        sentinel.load(&rules![Rule::rate("r", 5).per(ms(100))]).unwrap();
        let three_spent = [1, b'r', 100, 0, 0, 0, 0, origin_hash, 1, 50, 3];
        assert_eq!(sentinel.restore_spent(&frame(b'P', 1, &three_spent), ms(0)), restored);
        assert_eq!((0..9).filter(|_| sentinel.named("r").check().is_ok()).count(), passes);
    }
}
