//! The `#[guard]` attribute.

use std::{
    error::Error,
    fmt::Display,
    num::ParseIntError,
    panic::{self, AssertUnwindSafe},
    pin::{Pin, pin},
    sync::LazyLock,
    task::{Context, Poll, Waker},
};

use sentinel_std::{
    AsyncClock, CallError, Cause, Clock, MockClock, Refusal, Rule, Sentinel, guard, ms, rules,
};

type Mocked = Sentinel<MockClock>;
type Boxed = Box<dyn Error + Send + Sync>;

#[derive(Debug, PartialEq)]
enum Fault {
    Refused(Cause),
    NotANumber,
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.cause())
    }
}

impl From<ParseIntError> for Fault {
    fn from(_: ParseIntError) -> Self {
        Self::NotANumber
    }
}

fn instance(rules: &[Rule<'_>]) -> Mocked {
    let sentinel = Sentinel::with_clock(MockClock::new());
    sentinel.load(rules).unwrap();
    sentinel
}

/// Passed, refused, completed, failed and active.
fn counts(sentinel: &Mocked, name: &str) -> [u64; 5] {
    let stats = sentinel.stats(name).unwrap();
    [stats.passed, stats.refused, stats.completed, stats.failed, stats.active]
}

/// Takes only futures that can move between threads.
fn poll<F: Future + Send>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

async fn sleep(sentinel: &Mocked, millis: u64) {
    let ticks = millis * u64::from(<MockClock>::TICKS_PER_SECOND) / 1000;
    sentinel.clock().sleep_until(sentinel.clock().now() + ticks).await;
}

#[guard(sentinel, "parse")]
fn parse(sentinel: &Mocked, text: &str) -> Result<u32, Fault> {
    if text.is_empty() {
        return Ok(0);
    }
    assert_ne!(text, "panic");
    Ok(text.parse()?)
}

#[test]
fn successes_failures_panics_and_refusals_are_counted() {
    let sentinel = instance(&rules![Rule::rate("parse", 4)]);
    panic::catch_unwind(AssertUnwindSafe(|| parse(&sentinel, "panic"))).unwrap_err();
    assert_eq!(
        ["7", "", "x", "8"].map(|text| parse(&sentinel, text)),
        [Ok(7), Ok(0), Err(Fault::NotANumber), Err(Fault::Refused(Cause::Rate))]
    );
    assert_eq!(counts(&sentinel, "parse"), [4, 1, 4, 2, 0]);
}

#[test]
fn a_queued_call_waits_for_its_turn() {
    let sentinel = instance(&rules![Rule::rate("parse", 10).paced(ms(500))]);
    assert_eq!(["1", "2", "3"].map(|text| parse(&sentinel, text)), [Ok(1), Ok(2), Ok(3)]);
    assert_eq!(sentinel.clock().elapsed(), ms(200));
}

#[test]
fn a_fallback_sees_the_error_and_the_parameters_after_the_call_has_ended() {
    #[guard(sentinel, "echo", fallback = |error| Ok(format!("{text}: {:?}", error.refusal().map(Refusal::cause))))]
    fn echo(sentinel: &Mocked, text: &str) -> Result<String, ParseIntError> {
        text.parse::<u32>().map(|number| number.to_string())
    }

    let sentinel = instance(&rules![Rule::rate("echo", 2)]);
    let answers = ["1", "x", "3"].map(|text| echo(&sentinel, text).unwrap());
    assert_eq!(answers, ["1", "x: None", "3: Some(Rate)"]);
    assert_eq!(counts(&sentinel, "echo"), [2, 1, 2, 1, 0]);
}

#[test]
fn options_describe_the_call() {
    #[guard(sentinel, name, key = user, weight = bytes, origin = from, inbound)]
    fn send(sentinel: &Mocked, name: &str, from: &str, user: u8, bytes: u32) -> Result<(), Fault> {
        Ok(())
    }
    #[guard(sentinel, "b", args = &[0.into(), user.into()], entrance = "web", prioritized)]
    fn urgent(sentinel: &Mocked, user: u8) -> Result<(), Fault> {
        Ok(())
    }

    let sentinel = instance(&rules![
        Rule::key_rate("a", 5),
        Rule::deny("a", "eve"),
        Rule::key_rate("b", 1).argument(1),
        Rule::rate("b", 1).in_context("web"),
    ]);
    let calls = [("ann", 1), ("ann", 1), ("ann", 2), ("eve", 3)];
    assert_eq!(
        calls.map(|(from, user)| send(&sentinel, "a", from, user, 3)),
        [Ok(()), Err(Fault::Refused(Cause::Rate)), Ok(()), Err(Fault::Refused(Cause::Origin))]
    );
    assert_eq!(sentinel.inbound().stats().passed, 6);

    sentinel.clock().advance(ms(100));
    assert_eq!([1, 1].map(|user| urgent(&sentinel, user).is_ok()), [true, false]);
    assert_eq!(counts(&sentinel, "b"), [1, 1, 1, 0, 0]);
}

#[test]
fn a_nested_refusal_is_no_failure_of_the_outer_function() {
    #[guard(sentinel, "inner")]
    fn inner(sentinel: &Mocked) -> Result<(), Boxed> {
        Ok(())
    }
    #[guard(sentinel, "outer")]
    fn outer(sentinel: &Mocked) -> Result<(), Boxed> {
        inner(sentinel)
    }

    let sentinel = instance(&rules![Rule::rate("inner", 0)]);
    assert!(outer(&sentinel).unwrap_err().is::<Refusal>());
    assert_eq!(counts(&sentinel, "outer"), [1, 0, 0, 0, 0]);
}

struct Store {
    sentinel: Mocked,
    items: Vec<String>,
}

impl Store {
    #[guard(self.sentinel, "store")]
    fn add(&mut self, item: impl Into<String>) -> Result<&mut String, Fault> {
        self.items.push(item.into());
        Ok(self.items.last_mut().unwrap())
    }

    #[guard(self.sentinel.clone(), "store")]
    fn add_twice(&mut self, item: &str) -> Result<(), Fault> {
        self.add(item)?;
        self.add(item).map(drop)
    }

    #[guard(self.sentinel, "store")]
    fn lengths(&self) -> Result<impl Iterator<Item = usize>, Fault> {
        Ok(self.items.iter().map(String::len))
    }

    #[guard(self.sentinel, "store", key = &item.clone())]
    async fn add_later(&mut self, item: String) -> Result<Box<dyn Display + Send>, Boxed> {
        if item.is_empty() {
            return Ok(Box::new("nothing"));
        }
        sleep(&self.sentinel, item.parse()?).await;
        self.items.push(item);
        Ok(Box::new(self.items.len()))
    }
}

#[test]
fn methods_borrow_move_and_return_as_they_would_unguarded() {
    let mut store = Store { sentinel: instance(&[]), items: Vec::new() };
    store.add("a").unwrap().push('b');
    store.add_twice("c").unwrap();
    let Poll::Ready(Ok(count)) = poll(pin!(store.add_later("0".into()))) else { panic!() };
    assert_eq!(count.to_string(), "4");
    assert_eq!(store.lengths().unwrap().collect::<Vec<_>>(), [2, 1, 1, 1]);
    assert_eq!(counts(&store.sentinel, "store"), [6, 0, 6, 0, 0]);
}

#[test]
fn a_static_instance_and_a_named_fallback_serve_a_trait_method() {
    static SENTINEL: LazyLock<Mocked> = LazyLock::new(|| instance(&rules![Rule::rate("price", 1)]));

    fn list_price(_: CallError<()>) -> Result<u32, ()> {
        Ok(100)
    }

    trait Priced {
        #[guard(SENTINEL, "price", fallback = list_price)]
        fn price(&self) -> Result<u32, ()> {
            Ok(80)
        }
    }
    impl Priced for () {}

    assert_eq!([().price(), ().price()], [Ok(80), Ok(100)]);
}

#[guard(sentinel, "fetch")]
async fn fetch(sentinel: &Mocked, millis: u64) -> Result<u64, Fault> {
    sleep(sentinel, millis).await;
    Ok(millis)
}

#[test]
fn an_async_function_is_active_until_it_ends_or_is_dropped() {
    let sentinel = instance(&rules![Rule::concurrency("fetch", 2)]);
    let (mut kept, mut dropped) = (pin!(fetch(&sentinel, 30)), Box::pin(fetch(&sentinel, 30)));
    assert_eq!([poll(kept.as_mut()), poll(dropped.as_mut())], [Poll::Pending, Poll::Pending]);
    let refused = Err(Fault::Refused(Cause::Concurrency));
    assert_eq!(poll(pin!(fetch(&sentinel, 0))), Poll::Ready(refused));

    drop(dropped);
    sentinel.clock().advance(ms(30));
    assert_eq!(poll(kept), Poll::Ready(Ok(30)));
    assert_eq!(counts(&sentinel, "fetch"), [2, 1, 1, 0, 0]);
    assert_eq!(sentinel.stats("fetch").unwrap().response_time, ms(30));
}

#[test]
fn a_timeout_goes_to_an_async_fallback() {
    #[guard(sentinel, "slow", timeout = ms(50), fallback = async |error| match error {
        CallError::TimedOut => fetch(sentinel, 5).await,
        _ => Ok(0),
    })]
    async fn slow(sentinel: &Mocked) -> Result<u64, Fault> {
        std::future::pending().await
    }

    let sentinel = instance(&[]);
    let mut call = pin!(slow(&sentinel));
    for step in [ms(50), ms(5)] {
        assert_eq!(poll(call.as_mut()), Poll::Pending);
        sentinel.clock().advance(step);
    }
    assert_eq!(poll(call), Poll::Ready(Ok(5)));
    assert_eq!(counts(&sentinel, "slow"), [1, 0, 1, 1, 0]);
}
