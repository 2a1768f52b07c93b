//! Context, origin, entrance and inbound nodes, and the call tree.

use sentinel_std::{CallContext, Context, DEFAULT_CONTEXT, Outcome, Rule, Stats, ms, rules};

use crate::support::{Mocked, Timeline, passes, with_rules};

/// Each node as `context: parent > resource`, sorted.
pub fn tree(sentinel: &Mocked) -> Vec<String> {
    let lines = sentinel.call_tree().map(|node| {
        let context = node.context().replace(DEFAULT_CONTEXT, "default");
        match &node.parent {
            Some(parent) => format!("{context}: {parent} > {}", node.resource),
            None => format!("{context}: {}", node.resource),
        }
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

fn nest(sentinel: &Mocked, names: &[&str]) {
    if let [outer, inner @ ..] = names {
        sentinel.named(outer).call_judged(|| nest(sentinel, inner), |()| Outcome::Success).unwrap();
    }
}

#[test]
fn a_call_counts_alike_on_each_of_its_nodes() {
    let sentinel = with_rules(&rules![Rule::rate("db", 4)]);
    let call = sentinel.named("db").entrance("web").origin("app").inbound();
    sentinel.serve(call.weight(3), 25, Outcome::Failure);
    let _running = call.try_enter().unwrap();
    call.weight(2).check().unwrap_err();

    let (response_time, fastest) = (ms(25), Some(ms(25)));
    let expected =
        Stats { passed: 4, refused: 2, completed: 3, failed: 3, response_time, fastest, active: 1 };
    let db = sentinel.node("db").unwrap();
    assert_eq!(db.stats(), expected);
    assert_eq!(db.in_context("web"), Some(expected));
    assert_eq!(db.for_origin("app"), Some(expected));
    assert_eq!(sentinel.entrance("web"), expected);
    assert_eq!(sentinel.root(), expected);
    assert_eq!(sentinel.inbound().stats(), expected);
    assert_eq!(sentinel.overflow().stats(), Stats::default());
}

#[test]
fn contexts_and_origins_each_divide_a_resource() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    db.weight(1).check().unwrap();
    db.weight(2).entrance("web").origin("ann").check().unwrap();
    db.weight(4).entrance("web").origin("bob").check().unwrap();
    db.weight(8).entrance("cron").origin("ann").check().unwrap();
    db.weight(16).origin("web").check().unwrap();

    let node = db.node();
    assert_eq!(node.stats().passed, 31);
    let contexts = [DEFAULT_CONTEXT, "web", "cron", "ann"];
    let origins = ["ann", "bob", "web", "cron"];
    let pass = |stats: Option<Stats>| stats.map(|stats| stats.passed);
    assert_eq!(
        contexts.map(|name| pass(node.in_context(name))),
        [Some(17), Some(6), Some(8), None]
    );
    assert_eq!(
        origins.map(|name| pass(node.for_origin(name))),
        [Some(10), Some(4), Some(16), None]
    );
    assert_eq!((node.contexts().count(), node.origins().count()), (3, 3));
}

#[test]
fn naming_the_default_context_is_the_same_as_naming_none() {
    let sentinel = with_rules(&rules![Rule::rate("db", 2).in_context(DEFAULT_CONTEXT)]);
    let db = sentinel.named("db");
    db.check().unwrap();
    assert_eq!(passes(db.entrance(DEFAULT_CONTEXT), 3), 1);
    assert_eq!(tree(&sentinel), ["default: db"]);
    assert_eq!(passes(db.entrance("web"), 3), 3);
}

#[test]
fn a_running_call_ends_in_its_own_context_when_another_appears() {
    let sentinel = with_rules(&[]);
    let db = sentinel.resource("db").unwrap();
    let plain = db.try_enter().unwrap();
    let _named = db.entrance("web").try_enter().unwrap();
    plain.end(Outcome::Success);
    let figures = |name| db.node().in_context(name).map(|stats| (stats.completed, stats.active));
    assert_eq!([DEFAULT_CONTEXT, "web"].map(figures), [Some((1, 0)), Some((0, 1))]);
}

#[test]
fn only_inbound_calls_reach_the_inbound_node() {
    let sentinel = with_rules(&[]);
    sentinel.named("a").inbound().weight(1).check().unwrap();
    sentinel.named("b").inbound().weight(2).check().unwrap();
    sentinel.named("b").weight(4).check().unwrap();
    assert_eq!(sentinel.inbound().stats().passed, 3);
}

#[test]
fn a_call_inside_another_is_its_child() {
    let sentinel = with_rules(&[]);
    nest(&sentinel, &["page", "cart", "db"]);
    nest(&sentinel, &["health"]);
    assert_eq!(
        tree(&sentinel),
        ["default: cart > db", "default: health", "default: page", "default: page > cart"]
    );
}

#[test]
fn a_node_keeps_its_first_parent_in_each_context() {
    let sentinel = with_rules(&[]);
    Context::new("web").run(|| {
        nest(&sentinel, &["cart", "db"]);
        nest(&sentinel, &["search", "db"]);
        nest(&sentinel, &["db", "cart"]);
    });
    Context::new("cron").run(|| nest(&sentinel, &["db", "db"]));
    assert_eq!(tree(&sentinel), ["cron: db", "web: cart", "web: cart > db", "web: search"]);
}

#[test]
fn an_entrance_sums_the_nodes_that_hang_from_it_and_the_root_sums_entrances() {
    let sentinel = with_rules(&[]);
    Context::new("web").run(|| {
        nest(&sentinel, &["cart", "db"]);
        nest(&sentinel, &["search", "db"]);
    });
    nest(&sentinel, &["db"]);
    let entrances = ["web", DEFAULT_CONTEXT, "unused"];
    assert_eq!(entrances.map(|name| sentinel.entrance(name).completed), [2, 1, 0]);
    assert_eq!(sentinel.root().completed, 3);
}

#[test]
fn a_guard_is_a_parent_only_when_it_is_named_as_one() {
    let sentinel = with_rules(&[]);
    let page = sentinel.named("page").try_enter().unwrap();
    sentinel.named("unrelated").check().unwrap();
    sentinel.named("cart").context(CallContext::NONE.inside(page.as_parent())).check().unwrap();
    Context::current().inside(page.as_parent()).run(|| nest(&sentinel, &["db"]));
    assert_eq!(
        tree(&sentinel),
        ["default: page", "default: page > cart", "default: page > db", "default: unrelated"]
    );
}

#[test]
fn every_resource_is_listed_once_and_reading_makes_none() {
    let sentinel = with_rules(&rules![Rule::rate("ruled", 1)]);
    sentinel.resource("held").unwrap();
    assert_eq!(passes(sentinel.named("called"), 2), 2);
    assert_eq!(sentinel.stats("unknown"), None);

    let mut listed: Vec<_> = sentinel
        .resources()
        .map(|(name, node)| format!("{name} {}", node.stats().passed))
        .collect();
    listed.sort();
    assert_eq!(listed, ["called 2", "held 0", "ruled 0"]);
}
