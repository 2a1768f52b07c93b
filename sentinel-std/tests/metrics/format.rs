//! The text itself, with awkward names.

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
};

use sentinel_std::{Decimal, MockClock, Rule, Sentinel, percent, rules};

use crate::{Scrape, check_times, instance, sources::OnRequest};

const AWKWARD: [&str; 6] =
    ["say \"hi\"", "two\nlines", "back\\slash\\", "订单/查询", "a\"} 1\nforged{b=\"", "tab\t\r\0"];

#[test]
fn label_values_are_escaped() {
    let sentinel = instance(&[]);
    AWKWARD.iter().for_each(|name| check_times(&sentinel, name, 1));
    let scrape = Scrape::of(&sentinel);
    let escaped =
        [r#"say \"hi\""#, r"two\nlines", r"back\\slash\\", "订单/查询", r#"a\"} 1\nforged{b=\""#];
    for name in escaped {
        assert_eq!(scrape.value("passed_total", &format!("{{resource=\"{name}\"}}")), 1.0);
    }
}

/// Text with every family in it.
fn full_text() -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, r#"{"system": [{"qps": 100}]}"#).unwrap();
    let source = OnRequest(file.path().into());
    let sentinel = Sentinel::builder().clock(MockClock::new()).source(source).build().unwrap();
    let rules_for = |name| {
        rules![
            Rule::rate(name, 1).for_origin(name),
            Rule::concurrency(name, 1).related_to("两\n\"行\"").build().dry_run(),
            Rule::error_ratio(name, percent(50)),
            Rule::key_rate(name, 1),
            Rule::deny(name, "\"某人\""),
        ]
    };
    sentinel.load(AWKWARD.map(rules_for).as_flattened()).unwrap();
    sentinel.set_cpu_use(Some(percent(1)));
    sentinel.set_load_average(Some(Decimal::thousandths(500)));
    AWKWARD.iter().for_each(|name| check_times(&sentinel, name, 3));
    sentinel.prometheus_text()
}

#[test]
#[ignore = "needs promtool, from Debian's prometheus package; .ci/run runs it"]
fn promtool_accepts_the_text() {
    let mut promtool = Command::new("promtool")
        .args(["check", "metrics"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("promtool is on the PATH");
    promtool.stdin.take().unwrap().write_all(full_text().as_bytes()).unwrap();
    let output = promtool.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
}
