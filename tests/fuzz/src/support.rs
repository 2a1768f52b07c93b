//! What the targets share.

use std::{
    array, collections::BTreeSet, fmt::Debug, net::TcpStream, path::Path, sync::LazyLock,
    time::Duration,
};

use clap::{Args, Command};
use sentinel_nostd::{Key, MockClock, Outcome, Sentinel, ms, storage::Storage};
use socket2::SockRef;
use tempfile::TempDir;

/// The first `N` parts of `input`. The last takes the rest, and missing ones are empty.
pub fn parts<const N: usize>(input: &[u8], separator: u8) -> [&[u8]; N] {
    let mut parts = input.splitn(N, |&byte| byte == separator);
    array::from_fn(|_| parts.next().unwrap_or_default())
}

pub fn seeds(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

/// A folder for parsers that read only files.
pub fn scratch() -> &'static Path {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    FOLDER.path()
}

/// Closes a connection so that its port is free at once: a run makes millions.
pub fn reset(stream: TcpStream) {
    SockRef::from(&stream).set_linger(Some(Duration::ZERO)).unwrap();
}

/// A subcommand's options, from its arguments.
pub fn options<'a, T: Args>(arguments: impl IntoIterator<Item = &'a str>) -> T {
    let command = T::augment_args(Command::new("sentinel").no_binary_name(true));
    T::from_arg_matches(&command.get_matches_from(arguments)).unwrap()
}

/// The rules in force, as a set: their order is that in which the instance first met their resources.
pub fn listing<S: Storage>(sentinel: &Sentinel<MockClock, S>) -> BTreeSet<String> {
    sentinel.rules().map(|rule| format!("{rule:?}")).collect()
}

/// Whether `load` succeeded. If not, the rules must be as they were.
pub fn load_whole<S: Storage, E: Debug>(
    sentinel: &Sentinel<MockClock, S>,
    load: impl FnOnce() -> Result<(), E>,
) -> bool {
    let before = listing(sentinel);
    let Err(fault) = load() else { return true };
    assert_eq!(listing(sentinel), before, "after {fault:?}");
    false
}

/// Any rule that loads must also be able to judge calls, and to see them end.
pub fn call_a_few_times<S: Storage>(sentinel: &Sentinel<MockClock, S>, resource: &str) {
    let args = [Key::text("v"), Key::Unsigned(7)];
    for (weight, outcome, took) in
        [(1, Outcome::Failure, 3), (u32::MAX, Outcome::Success, 1200), (2, Outcome::Success, 0)]
    {
        let call = sentinel.named(resource).weight(weight).args(&args).origin("o").entrance("t");
        let admitted = call.inbound().prioritized().reserve().map(|turn| turn.start());
        sentinel.clock().advance(ms(took));
        if let Ok(entry) = admitted {
            entry.end(outcome);
        }
    }
    assert_eq!(sentinel.stats(resource).map_or(0, |stats| stats.active), 0);
    assert_eq!(sentinel.inbound().stats().active, 0);
}
