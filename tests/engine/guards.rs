//! Guards and handles: any order, any thread, and the forms that borrow nothing.

use std::thread;

use sentinel_std::{
    Cause, Context, Entry, Outcome, OwnedEntry, OwnedResource, Reservation, Resource, Rule,
    Sentinel, ms, rules,
};

use crate::support::{Timeline, cause, with_rules};

const _: () = {
    const fn is_send<T: Send>() {}
    const fn is_shareable<T: Send + Sync + 'static>() {}
    is_send::<(Entry<'_>, Reservation<'_>, Resource<'_>)>();
    is_shareable::<(Sentinel, OwnedEntry, OwnedResource, Context)>();
};

#[test]
fn guards_end_in_any_order() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let sentinel = with_rules(&rules![Rule::key_concurrency("db", 1)]);
        let call = |key: usize| sentinel.named("db").key(key);
        let mut entries = [0, 1, 2].map(|key| call(key).try_enter().ok());
        for key in order {
            assert_eq!(cause(call(key)), Cause::Concurrency);
            entries[key].take().unwrap().end(Outcome::Success);
            call(key).check().unwrap();
        }
        let stats = sentinel.stats("db").unwrap();
        assert_eq!((stats.completed, stats.active), (3, 0));
    }
}

#[test]
fn a_guard_ends_on_its_own_nodes_from_any_thread_and_context() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    let entry = Context::new("web").origin("ann").run(|| db.try_enter()).unwrap();
    assert_eq!(Context::current(), Context::default());
    sentinel.at(15);
    thread::scope(|threads| {
        threads.spawn(|| Context::new("cron").origin("bob").run(|| entry.end(Outcome::Failure)));
    });

    assert_eq!((db.stats().failed, db.stats().response_time, db.stats().active), (1, ms(15), 0));
    assert_eq!(db.node().in_context("web"), Some(db.stats()));
    assert_eq!(db.node().for_origin("ann"), Some(db.stats()));
    assert_eq!(db.node().for_origin("bob"), None);
}

#[test]
fn an_owned_guard_ends_once_and_outlives_the_instance_it_came_from() {
    let sentinel = with_rules(&rules![Rule::concurrency("db", 1)]);
    let db = sentinel.owned_resource("db").unwrap();
    let entry = sentinel.own(db.get().try_enter().unwrap());
    drop(sentinel);
    assert_eq!(cause(db.get().to_call()), Cause::Concurrency);

    thread::spawn(move || entry.end(Outcome::Success)).join().unwrap();
    let node = db.get().node();
    assert_eq!((node.stats().completed, node.stats().active, node.abandoned()), (1, 0, 0));
}

#[test]
fn a_guard_cannot_move_to_another_instance() {
    let [ours, theirs] = [(); 2].map(|()| with_rules(&[]));
    let entry = ours.named("db").try_enter().unwrap();
    entry.held_by(theirs).unwrap_err().end(Outcome::Success);
    assert_eq!(ours.stats("db").unwrap().completed, 1);
}

#[test]
fn a_handle_follows_rules_that_are_loaded_after_it() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    sentinel.load(&rules![Rule::allow("db", "ann")]).unwrap();
    assert_eq!(cause(db.to_call()), Cause::Origin);
    sentinel.load(&[]).unwrap();
    db.check().unwrap();
}

#[test]
fn response_time_ends_where_timing_stops_while_the_call_stays_open() {
    let slow = Rule::slow_ratio("stream", ms(100), sentinel_std::percent(0)).min_calls(1);
    let sentinel = with_rules(&rules![slow]);
    let mut entry = sentinel.named("stream").try_enter().unwrap();
    sentinel.clock().advance(ms(30));
    entry.stop_timing();
    sentinel.clock().advance(ms(60_000));
    entry.stop_timing();
    assert_eq!(sentinel.stats("stream").unwrap().active, 1);

    entry.end(Outcome::Failure);
    let stats = sentinel.stats("stream").unwrap();
    assert_eq!((stats.response_time, stats.failed, stats.active), (ms(30), 1, 0));
    assert!(sentinel.named("stream").check().is_ok());
}
