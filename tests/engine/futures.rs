//! Calls around a future.

use std::{
    future::{pending, ready},
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use sentinel_std::{AsyncClock, CallError, Context, Refusal, Rule, Stats, ms, rules};

use crate::{
    call_tree::tree,
    support::{Mocked, NANO, Task, Timeline, wait, with_rules},
    waiting::with_a_queue,
};

async fn until(sentinel: &Mocked, millis: u64) -> Result<u64, Refusal> {
    sentinel.clock().sleep_until(millis * 1_000_000).await;
    Ok(millis)
}

/// Complete, error and active.
fn endings(sentinel: &Mocked, name: &str) -> (u64, u64, u64) {
    let stats = sentinel.stats(name).unwrap();
    (stats.completed, stats.failed, stats.active)
}

#[test]
fn a_future_is_no_call_until_it_is_polled() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    drop(db.run(ready(Ok::<(), ()>(()))));
    assert_eq!((db.stats(), db.node().abandoned()), (Stats::default(), 0));
}

#[test]
fn ok_is_a_success_and_err_is_a_failure() {
    let sentinel = with_rules(&[]);
    let run = |result: Result<u8, &'static str>| {
        Task::new(sentinel.named("db").run(ready(result))).poll()
    };
    assert_eq!(run(Ok(7)), Some(Ok(7)));
    assert_eq!(run(Err("down")), Some(Err(CallError::Failed("down"))));
    assert_eq!(endings(&sentinel, "db"), (2, 1, 0));
}

#[test]
fn refused_work_is_never_polled() {
    let sentinel = with_rules(&rules![Rule::rate("db", 0)]);
    let work = async { sentinel.named("inner").check() };
    let result = Task::new(sentinel.named("db").run(work)).poll();
    assert!(matches!(result, Some(Err(CallError::Refused(_)))));
    assert_eq!(sentinel.stats("inner"), None);
}

#[test]
fn a_timeout_is_a_failure_and_does_not_count_the_wait() {
    let sentinel = with_a_queue();
    let mut task = Task::new(sentinel.named("radio").run(until(&sentinel, 999)).timeout(ms(50)));
    for time in [ms(0), ms(99), ms(100), ms(150) - NANO] {
        sentinel.clock().set(time);
        assert_eq!(task.poll(), None);
    }
    sentinel.at(150);
    assert!(task.is_woken());
    assert_eq!(task.poll(), Some(Err(CallError::TimedOut)));
    assert_eq!(endings(&sentinel, "radio"), (1, 1, 0));
    assert_eq!(sentinel.stats("radio").unwrap().response_time, ms(50));
}

#[test]
fn work_that_ends_in_time_is_not_timed_out() {
    for limit in [ms(50), std::time::Duration::MAX] {
        let sentinel = with_rules(&[]);
        sentinel.at(1);
        let mut task = Task::new(sentinel.named("db").run(until(&sentinel, 51)).timeout(limit));
        assert_eq!(task.poll(), None);
        sentinel.at(51);
        assert_eq!(task.poll(), Some(Ok(51)));
    }
}

#[test]
fn a_timeout_cancels_the_calls_inside_at_once() {
    let sentinel = with_rules(&[]);
    let inner = sentinel.named("db").run(pending::<Result<(), ()>>());
    let mut task = Task::new(sentinel.named("page").run(inner).timeout(ms(10)));
    assert_eq!(task.poll(), None);
    sentinel.at(10);
    assert_eq!(task.poll(), Some(Err(CallError::TimedOut)));
    assert_eq!([endings(&sentinel, "page"), endings(&sentinel, "db")], [(1, 1, 0), (0, 0, 0)]);
}

#[test]
fn dropping_the_future_cancels_the_call_whether_it_waits_or_runs() {
    for cancelled_at in [50, 150] {
        let sentinel = with_a_queue();
        let mut task = Task::new(sentinel.named("radio").run(until(&sentinel, 999)));
        assert_eq!(task.poll(), None);
        sentinel.at(cancelled_at);
        assert_eq!(task.poll(), None);
        assert_eq!(endings(&sentinel, "radio"), (0, 0, 1));

        drop(task);
        assert_eq!(endings(&sentinel, "radio"), (0, 0, 0));
        assert_eq!(sentinel.node("radio").unwrap().abandoned(), 1);
        assert_eq!(wait(sentinel.named("radio")), ms(200 - cancelled_at));
    }
}

#[test]
fn a_panic_in_a_future_is_a_failure() {
    async fn panicking() -> Result<(), ()> {
        panic!("oops")
    }
    let sentinel = with_rules(&[]);
    let mut task = Task::new(sentinel.named("db").run(panicking()));
    assert!(catch_unwind(AssertUnwindSafe(|| task.poll())).is_err());
    assert_eq!(endings(&sentinel, "db"), (1, 1, 0));
    assert_eq!(Context::current(), Context::default());
}

#[test]
fn a_refusal_passed_up_on_a_later_poll_is_no_failure() {
    let sentinel = with_rules(&rules![Rule::rate("db", 0)]);
    let mut task = Task::new(sentinel.named("page").run(async {
        let refused = sentinel.named("db").check();
        until(&sentinel, 10).await?;
        refused
    }));
    assert_eq!(task.poll(), None);
    sentinel.at(10);
    assert!(matches!(task.poll(), Some(Err(CallError::Failed(_)))));
    assert_eq!(endings(&sentinel, "page"), (0, 0, 0));
}

#[test]
fn a_future_has_its_context_on_each_poll_and_on_any_thread() {
    let sentinel = with_rules(&[]);
    let mut task = Task::new(sentinel.named("page").entrance("web").run(async {
        sentinel.named("before").check()?;
        until(&sentinel, 10).await?;
        sentinel.named("after").check()
    }));
    assert_eq!(task.poll(), None);
    sentinel.named("between").check().unwrap();
    sentinel.at(10);
    let result = thread::scope(|threads| threads.spawn(|| task.poll()).join().unwrap());

    assert_eq!(result, Some(Ok(())));
    assert_eq!(
        tree(&sentinel),
        ["default: between", "web: page", "web: page > after", "web: page > before"]
    );
}

#[test]
fn a_future_keeps_the_threads_context_that_it_was_admitted_in() {
    let sentinel = with_rules(&rules![Rule::allow("db", "ann")]);
    let mut task = Task::new(sentinel.named("page").run(async {
        until(&sentinel, 10).await?;
        sentinel.named("db").check()
    }));
    assert_eq!(Context::new("web").origin("ann").run(|| task.poll()), None);
    sentinel.at(10);
    assert_eq!(task.poll(), Some(Ok(())));
    assert_eq!(tree(&sentinel), ["web: page", "web: page > db"]);
}
