//! Calls and contexts in tokio tasks, on the machine's clock.

use std::{
    future::{pending, ready},
    time::Instant,
};

use sentinel_std::{CallError, Context, DEFAULT_CONTEXT, Rule, Sentinel, ms, rules, secs};
use tokio::task::yield_now;

fn names() -> (String, Option<String>) {
    let context = Context::current();
    (context.name().to_owned(), context.origin_name().map(str::to_owned))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn each_task_keeps_its_own_context() {
    let spawn = |number: u32| {
        let name = number.to_string();
        tokio::spawn(Context::new(&name).origin("mobile").scope(async move {
            for _ in 0..50 {
                yield_now().await;
                assert_eq!(names(), (name.clone(), Some("mobile".into())));
            }
            let bare = tokio::spawn(async { names() });
            let handed = tokio::spawn(Context::current().scope(async { names() }));
            assert_eq!(bare.await.unwrap(), (DEFAULT_CONTEXT.into(), None));
            assert_eq!(handed.await.unwrap(), names());
        }))
    };
    for task in (0..100).map(spawn).collect::<Vec<_>>() {
        task.await.unwrap();
    }
}

#[tokio::test]
async fn a_scope_inside_another_changes_nothing() {
    let inner = async { Context::new("inner").origin("web").scope(async { names() }).await };
    assert_eq!(Context::new("outer").scope(inner).await, ("outer".into(), None));
}

#[tokio::test]
async fn a_panic_leaves_no_context_on_the_worker() {
    let task = tokio::spawn(Context::new("checkout").scope(async { panic!("on purpose") }));
    assert!(task.await.unwrap_err().is_panic());
    assert_eq!(Context::current(), Context::default());
}

#[tokio::test]
async fn a_queued_call_starts_no_sooner_than_its_turn() {
    let sentinel = Sentinel::new();
    sentinel.load(&rules![Rule::rate("db", 50).paced(secs(5))]).unwrap();
    let start = Instant::now();
    for _ in 0..4 {
        sentinel.named("db").run(ready(Ok::<_, !>(()))).await.unwrap();
    }
    assert!(start.elapsed() >= ms(59), "{:?}", start.elapsed());
}

#[tokio::test]
async fn a_wait_frees_the_only_worker_and_can_be_cancelled() {
    let sentinel = Sentinel::new();
    sentinel.load(&rules![Rule::rate("db", 1).per(secs(600)).paced(secs(600))]).unwrap();
    sentinel.named("db").check().unwrap();
    let shared = sentinel.clone();
    let waiting = tokio::spawn(async move { shared.named("db").enter_async().await.is_ok() });
    yield_now().await;
    assert_eq!(sentinel.stats("db").unwrap().active, 1);

    waiting.abort();
    assert!(waiting.await.unwrap_err().is_cancelled());
    assert_eq!(sentinel.stats("db").unwrap().active, 0);
}

#[tokio::test]
async fn work_that_outlasts_its_timeout_ends() {
    let sentinel = Sentinel::new();
    let call = sentinel.named("db").run(pending::<Result<(), !>>()).timeout(ms(5));
    assert_eq!(call.await, Err(CallError::TimedOut));
    assert_eq!(sentinel.stats("db").unwrap().active, 0);
}
