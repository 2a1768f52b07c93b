//! The thread's context.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use sentinel_std::{Context, DEFAULT_CONTEXT, Outcome, Rule, rules};

use crate::{call_tree::tree, support::with_rules};

fn assert_current(name: &str, origin: Option<&str>) {
    let context = Context::current();
    assert_eq!((context.name(), context.origin_name()), (name, origin));
}

fn succeeded<R>(_: &R) -> Outcome {
    Outcome::Success
}

#[test]
fn a_context_holds_only_while_it_runs() {
    let sentinel = with_rules(&rules![Rule::allow("db", "mobile")]);
    assert_current(DEFAULT_CONTEXT, None);
    Context::new("checkout").origin("mobile").run(|| {
        assert_current("checkout", Some("mobile"));
        sentinel.named("db").check().unwrap();
    });
    assert_current(DEFAULT_CONTEXT, None);
    sentinel.named("db").check().unwrap_err();
    assert_eq!(tree(&sentinel), ["checkout: db", "default: db"]);
}

#[test]
fn a_context_entered_inside_another_changes_nothing() {
    let sentinel = with_rules(&[]);
    Context::new("outer").run(|| {
        let inner = || {
            Context::new("inner").origin("bob").run(|| {
                assert_current("outer", None);
                sentinel.named("db").check().unwrap();
            });
        };
        sentinel.named("page").call_judged(inner, succeeded).unwrap();
        assert_current("outer", None);
    });
    assert_eq!(tree(&sentinel), ["outer: page", "outer: page > db"]);
}

#[test]
fn a_call_takes_from_the_thread_only_what_it_leaves_out() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    Context::new("web").origin("ann").run(|| {
        db.weight(1).origin("bob").check().unwrap();
        db.weight(2).entrance("cron").check().unwrap();
    });
    assert_eq!(["web", "cron"].map(|name| db.node().in_context(name).unwrap().passed), [1, 2]);
    assert_eq!(["bob", "ann"].map(|name| db.node().for_origin(name).unwrap().passed), [1, 2]);
}

#[test]
fn a_wrapped_call_hands_its_context_to_the_calls_inside_it() {
    let sentinel = with_rules(&rules![Rule::allow("db", "ann")]);
    let page = sentinel.named("page").entrance("web").origin("ann");
    assert_eq!(page.call(|| sentinel.named("db").check()), Ok(()));
    assert_eq!(tree(&sentinel), ["web: page", "web: page > db"]);
    assert_eq!(Context::current(), Context::default());
}

#[test]
fn another_thread_has_the_context_only_if_it_is_carried_there() {
    let sentinel = with_rules(&[]);
    let fan_out = || {
        let carried = Context::current();
        thread::scope(|threads| {
            threads.spawn(|| sentinel.named("stray").check().unwrap());
            threads.spawn(|| carried.run(|| sentinel.named("db").check().unwrap()));
        });
    };
    let page = sentinel.named("page");
    Context::new("web").origin("ann").run(|| page.call_judged(fan_out, succeeded)).unwrap();
    assert_eq!(tree(&sentinel), ["default: stray", "web: page", "web: page > db"]);
    assert_eq!(sentinel.node("db").unwrap().for_origin("ann").unwrap().passed, 1);
}

#[test]
fn a_panic_leaves_no_context_behind() {
    let sentinel = with_rules(&[]);
    let page = sentinel.named("page");
    let panicking = || Context::new("web").run(|| page.call_judged(|| panic!("oops"), succeeded));
    assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());

    assert_eq!(Context::current(), Context::default());
    sentinel.named("later").check().unwrap();
    assert_eq!(tree(&sentinel), ["default: later", "web: page"]);
}

#[test]
fn a_call_of_one_instance_is_no_parent_in_another() {
    let [first, second] = [(); 2].map(|()| with_rules(&[]));
    second.resource("bystander").unwrap();
    Context::new("web").run(|| first.call("page", || second.named("db").check())).unwrap();
    assert_eq!(tree(&first), ["web: page"]);
    assert_eq!(tree(&second), ["web: db"]);
}

#[test]
fn instances_share_nothing_and_clones_share_everything() {
    let [first, second] = [(); 2].map(|()| with_rules(&rules![Rule::rate("db", 1)]));
    let clone = first.clone();
    let passed = [&first, &second, &clone].map(|sentinel| sentinel.named("db").check().is_ok());
    assert_eq!(passed, [true, true, false]);
}
