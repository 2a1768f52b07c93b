//! Sampling this machine. Alone in its process, as it counts the threads.
#![cfg(target_os = "linux")]

use std::{fs, thread, time::Instant};

use sentinel_std::{
    Decimal, MockClock, Owner, Ratio, Rule, Sentinel, SystemClock, ms, percent, secs,
};

const CPU: Rule = Rule::system().max_cpu(percent(60)).build();
const LOAD: Rule = Rule::system().max_load(Decimal::whole(4)).build();

fn threads() -> usize {
    fs::read_dir("/proc/self/task").unwrap().count()
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < secs(60), "it never happened");
        thread::sleep(ms(5));
    }
}

#[test]
fn a_thread_runs_only_while_a_rule_needs_its_reading() {
    let at_rest = threads();

    let mocked = Sentinel::with_clock(MockClock::new());
    let injected = Sentinel::builder().clock(SystemClock::new()).build();
    let sentinel = Sentinel::new();
    mocked.load(&[CPU, LOAD]).unwrap();
    injected.load(&[CPU, LOAD]).unwrap();
    injected.set_cpu_use(Some(percent(77)));
    sentinel.load(&[Rule::system().max_rate(5).build()]).unwrap();
    assert_eq!(threads(), at_rest);

    sentinel.load(&[CPU]).unwrap();
    assert_eq!(threads(), at_rest + 1);
    wait_until(|| sentinel.cpu_use().is_some_and(|used| used <= Ratio::ONE));
    assert_eq!(sentinel.load_average(), None);
    assert_eq!((mocked.cpu_use(), injected.cpu_use()), (None, Some(percent(77))));

    sentinel.load_as(Owner::Source(0), [LOAD]).unwrap();
    assert_eq!(threads(), at_rest + 2);
    wait_until(|| sentinel.load_average().is_some());

    sentinel.load(&[]).unwrap();
    assert_eq!(sentinel.cpu_use(), None);
    wait_until(|| threads() == at_rest + 1);
    drop(sentinel);
    wait_until(|| threads() == at_rest);

    #[cfg(feature = "json")]
    {
        let folder = tempfile::TempDir::new().unwrap();
        let path = folder.path().join("rules.json");
        fs::write(&path, r#"{"system": [{"highestCpuUsage": 0.6}]}"#).unwrap();
        let injected = Sentinel::builder().watch(&path).clock(SystemClock::new()).build().unwrap();
        assert_eq!(threads(), at_rest + 1);
        let watching = Sentinel::builder().watch(&path).build().unwrap();
        assert_eq!(threads(), at_rest + 3);
        wait_until(|| watching.cpu_use().is_some());
        drop((injected, watching));
        wait_until(|| threads() == at_rest);
    }
}
