//! The three ways to meet a queue: never joining it, waiting in it, and taking a reservation.

use sentinel_std::{CallError, Cause, Outcome, Rule, Stats, ms, rules, secs};

use crate::support::{Mocked, NANO, Task, Timeline, cause, wait, with_rules};

/// The next turn on "radio" is at 100 ms.
pub fn with_a_queue() -> Mocked {
    let sentinel = with_rules(&rules![Rule::rate("radio", 10).paced(secs(1))]);
    sentinel.named("radio").check().unwrap();
    sentinel
}

#[test]
fn the_forms_that_never_queue_are_refused_and_take_no_turn() {
    let sentinel = with_a_queue();
    let radio = sentinel.named("radio");
    let refusal = radio.check().unwrap_err();
    assert_eq!((refusal.cause(), refusal.retry_after()), (Cause::Queue, Some(ms(100))));
    assert_eq!(radio.try_enter().unwrap_err(), refusal);
    assert_eq!(radio.try_call(|| Ok::<(), ()>(())), Err(CallError::Refused(refusal)));
    assert_eq!(wait(radio), ms(100));
}

#[test]
fn a_blocking_call_starts_at_its_turn() {
    let sentinel = with_a_queue();
    let (radio, clock) = (sentinel.named("radio"), sentinel.clock());
    radio.enter().unwrap().end(Outcome::Success);
    assert_eq!(clock.elapsed(), ms(100));
    assert_eq!(radio.call(|| Ok::<_, ()>(clock.elapsed())), Ok(ms(200)));
    assert_eq!(sentinel.stats("radio").unwrap().response_time, ms(0));
}

#[test]
fn a_reservation_is_active_while_it_waits_and_is_timed_from_its_turn() {
    let sentinel = with_a_queue();
    sentinel.at(30);
    let reservation = sentinel.named("radio").reserve().unwrap();
    assert_eq!((reservation.wait(), reservation.turn()), (ms(70), Some(100_000_000)));
    assert_eq!(sentinel.clock().elapsed(), ms(30));
    assert_eq!(sentinel.stats("radio"), Some(Stats { passed: 2, active: 1, ..Stats::default() }));

    sentinel.at(125);
    reservation.start().end(Outcome::Success);
    assert_eq!(sentinel.stats("radio").unwrap().response_time, ms(25));
}

#[test]
fn an_async_call_is_woken_at_its_turn() {
    let sentinel = with_a_queue();
    let mut task = Task::new(sentinel.named("radio").enter_async());
    assert!(task.poll().is_none());
    sentinel.clock().set(ms(100) - NANO);
    assert!(task.poll().is_none() && !task.is_woken());

    sentinel.at(100);
    assert!(task.is_woken());
    task.poll().unwrap().unwrap().end(Outcome::Success);
    assert_eq!(sentinel.stats("radio").unwrap().completed, 1);
}

#[test]
fn oversleeping_is_not_response_time() {
    let sentinel = with_a_queue();
    let mut task = Task::new(sentinel.named("radio").enter_async());
    assert!(task.poll().is_none());
    sentinel.at(400);
    let entry = task.poll().unwrap().unwrap();
    sentinel.at(410);
    entry.end(Outcome::Success);
    assert_eq!(sentinel.stats("radio").unwrap().response_time, ms(10));
}

#[test]
fn with_several_waits_a_call_waits_for_the_longest() {
    let sentinel = with_rules(&rules![
        Rule::key_rate("radio", 4).paced(secs(1)),
        Rule::rate("radio", 5).paced(secs(1)),
        Rule::rate("radio", 10).paced(secs(1)),
    ]);
    let waits = [1, 1, 2].map(|key| wait(sentinel.named("radio").key(key)));
    assert_eq!(waits, [ms(0), ms(250), ms(400)]);
}

#[test]
fn a_cancelled_wait_gives_back_its_key_place_but_not_its_tokens_or_turn() {
    let sentinel = with_rules(&rules![
        Rule::key_concurrency("radio", 1),
        Rule::key_rate("radio", 3),
        Rule::rate("radio", 10).paced(secs(1)),
    ]);
    let radio = sentinel.named("radio").key("node-1");
    radio.check().unwrap();
    let mut task = Task::new(radio.enter_async());
    assert!(task.poll().is_none());
    assert_eq!(cause(radio), Cause::Concurrency);

    drop(task);
    assert_eq!(sentinel.stats("radio"), Some(Stats { passed: 2, refused: 1, ..Stats::default() }));
    assert_eq!(sentinel.node("radio").unwrap().abandoned(), 1);
    assert_eq!(wait(radio), ms(200));
    assert_eq!(cause(radio), Cause::Rate);
}
