//! What each kind of limit does, and that other rules are left alone.

use std::{
    pin::pin,
    sync::OnceLock,
    task::{Context, Waker},
    time::Duration,
};

use sentinel_std::{
    CallInfo, Key, MockClock, Observer, Owner, RuleKind, RuleSet, Sentinel, ms, secs,
};

use crate::{Gateway, Request, WHOLE_ROUTE, get};

#[test]
fn a_rate_has_its_period_and_burst_and_only_its_route() {
    let gateway = Gateway::with_rule(r#""count": 2, "intervalSec": 60, "burst": 1"#);
    assert_eq!(gateway.repeat(get("/r"), 4), "+++-");
    assert_eq!(gateway.repeat(Request { route: "/other", ..get("/r") }, 4), "++++");
    let refusal = gateway.reserve(&get("/r")).unwrap_err();
    assert_eq!(refusal.kind(), Some(RuleKind::HotParam));
    assert_eq!(refusal.retry_after().unwrap().as_secs(), 60);
    let stats = gateway.0.stats(WHOLE_ROUTE).unwrap();
    assert_eq!((stats.passed, stats.refused, stats.active), (3, 2, 0));
    gateway.0.clock().advance(secs(61));
    assert_eq!(gateway.repeat(get("/r"), 3), "++-");
}

#[test]
fn a_paced_request_waits_for_its_turn() {
    let gateway = Gateway::with_rule(r#""count": 4, "controlBehavior": "pacing""#);
    let passes = [(); 3].map(|()| gateway.reserve(&get("/r")).unwrap());
    assert_eq!(passes.each_ref().map(|pass| pass.wait()), [ms(0), ms(250), ms(500)]);
    assert_eq!(gateway.repeat(get("/r"), 1), "-");

    let mut turn = pin!(passes[1].wait_for_turn());
    let mut is_over_after = |time| {
        gateway.0.clock().advance(time);
        turn.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready()
    };
    assert_eq!([ms(249), ms(1)].map(&mut is_over_after), [false, true]);
}

#[test]
fn a_pass_holds_its_place_until_it_is_dropped() {
    let gateway = Gateway::with_rule(r#""count": 1, "grade": "concurrency", "paramItem": {}"#);
    let (ann, bob) = (get("/r").sent_by("192.0.2.1"), get("/r").sent_by("192.0.2.2"));
    let pass = gateway.reserve(&ann).unwrap();
    assert_eq!(gateway.answers([ann.clone(), bob]), "-+");
    drop(pass);
    assert_eq!(gateway.repeat(ann, 2), "++");
    let stats = gateway.0.stats(r#"sentinel_gateway: route "/r", each client address"#);
    assert_eq!(stats.unwrap().active, 0);
}

#[test]
fn a_dry_run_only_counts() {
    let gateway = Gateway::with_rule(r#""count": 1, "dryRun": true"#);
    assert_eq!(gateway.repeat(get("/r"), 3), "+++");
    let counts = gateway.0.rules().next().unwrap().dry_run_counts().unwrap();
    assert_eq!(counts.refused, 2);
}

#[test]
fn the_routes_own_parameter_rules_are_undisturbed() {
    let gateway = Gateway::new(
        r#"{"gatewayFlow": [{"resource": "/r", "count": 1, "paramItem": {}}],
            "paramFlow": [
                {"resource": "/r", "paramIdx": 0, "count": 2},
                {"resource": "/r", "paramIdx": -1, "count": 3}
            ]}"#,
    );
    let passes = |first: u32, last: u32| {
        gateway.0.named("/r").args(&[Key::from(first), Key::from(last)]).check().is_ok()
    };
    assert_eq!(gateway.repeat(get("/r"), 2), "+-");
    assert_eq!([1, 1, 1, 2, 3].map(|first| passes(first, 9)), [true, true, false, true, false]);
}

#[test]
fn a_pattern_for_every_resource_does_not_limit_all_routes_together() {
    let gateway = Gateway::new(
        r#"{"gatewayFlow": [{"resource": "/r", "count": 3}],
            "flow": [{"resource": ".*", "regex": true, "count": 1}]}"#,
    );
    assert_eq!(gateway.repeat(get("/r"), 4), "+++-");
}

#[test]
fn a_refunded_request_leaves_its_token_and_its_turn_to_the_next() {
    let tokens = Gateway::with_rule(r#""count": 2, "intervalSec": 3600"#);
    (0..5).for_each(|_| tokens.reserve(&get("/r")).unwrap().refund());
    assert_eq!(tokens.repeat(get("/r"), 3), "++-");

    let paced = Gateway::with_rule(r#""count": 4, "controlBehavior": "pacing""#);
    let waits = [(); 3].map(|()| {
        paced.reserve(&get("/r")).unwrap().refund();
        paced.reserve(&get("/r")).unwrap().wait()
    });
    assert_eq!(waits, [ms(0), ms(250), ms(500)]);
}

#[test]
fn a_late_refund_lets_nothing_more_through() {
    let tokens = Gateway::with_rule(r#""count": 1"#);
    let before_refill = tokens.reserve(&get("/r")).unwrap();
    tokens.0.clock().advance(secs(2));
    assert_eq!(tokens.repeat(get("/r"), 1), "+");
    before_refill.refund();
    assert_eq!(tokens.repeat(get("/r"), 1), "-");

    let paced = Gateway::with_rule(r#""count": 4, "controlBehavior": "pacing""#);
    let [first, _second] = [(); 2].map(|()| paced.reserve(&get("/r")).unwrap());
    first.refund();
    assert_eq!(paced.reserve(&get("/r")).unwrap().wait(), ms(500));
}

#[test]
fn an_observer_may_load_rules_during_a_gateway_call() {
    static SENTINEL: OnceLock<Sentinel<MockClock, ((), Reloader)>> = OnceLock::new();
    struct Reloader;

    fn reload() {
        let rules = RuleSet::from_json(r#"{"gatewayFlow": [{"resource": "/r", "count": 2}]}"#);
        SENTINEL.get().unwrap().load_set(Owner::Source(0), &rules.unwrap()).unwrap();
    }

    impl Observer for Reloader {
        fn passed(&self, _: &CallInfo<'_>, _: Duration) {
            reload();
        }
    }

    let sentinel = Sentinel::builder().clock(MockClock::new()).observer(Reloader).build();
    let sentinel = SENTINEL.get_or_init(|| sentinel);
    reload();
    let passes = [(); 3].map(|()| sentinel.reserve_gateway("/r", &get("/r")).is_ok());
    assert_eq!(passes, [true, true, false]);
}
