//! What gateway rules read. An input is a line each for an Ant pattern, a path, a value and some noise.

use std::{net::IpAddr, sync::LazyLock};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sentinel_std::{MockClock, Owner, RuleSet, Sentinel, gateway::GatewayRequest};
use serde_json::json;

use super::Target;
use crate::support::{parts, seeds};

pub const GATEWAY: Target = Target {
    name: "gateway",
    seeds: || {
        seeds(&[
            "/a/**/b?/*.js\n/a;v=1/x/%2e%2e//b1/c.js/\na b\nj=1&k=%41+; k=\"b\"",
            "/{id:\\d{2}}/{*rest}\n/12/x\nv\nuser@[::1]:80",
        ])
    },
    check,
};

#[derive(Default)]
struct Request<'a> {
    path: &'a str,
    query: &'a str,
    cookies: &'a str,
    host: &'a str,
}

impl GatewayRequest for Request<'_> {
    fn path(&self) -> &str {
        self.path
    }

    fn query(&self) -> Option<&str> {
        Some(self.query)
    }

    fn host(&self) -> Option<&str> {
        Some(self.host)
    }

    fn client(&self) -> Option<IpAddr> {
        None
    }

    fn headers(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        (name == "cookie").then_some(self.cookies.as_bytes()).into_iter()
    }
}

/// Says whether each request to a route passes.
fn gateway(rules: &RuleSet) -> impl Fn(&str, Request<'_>) -> bool + use<> {
    let sentinel = Sentinel::with_clock(MockClock::new());
    sentinel.load_set(Owner::Source(0), rules).unwrap();
    move |route, request| sentinel.reserve_gateway(route, &request).is_ok()
}

fn check(input: &[u8]) -> bool {
    let [Ok(pattern), Ok(path), Ok(value), Ok(noise)] = parts(input, b'\n').map(str::from_utf8)
    else {
        return false;
    };
    check_keys(value, noise);
    check_group(pattern, path)
}

/// However a value is spelt, and whatever surrounds it, it buys no second pass.
fn check_keys(value: &str, noise: &str) {
    static ONE_EACH: LazyLock<RuleSet> = LazyLock::new(|| {
        let rules = ["query", "cookie", "host"].map(|part| {
            json!({"resource": part, "count": 1, "paramItem": {"parseStrategy": part, "fieldName": "k"}})
        });
        RuleSet::from_json(&json!({"gatewayFlow": rules}).to_string()).unwrap()
    });
    let passes = gateway(&ONE_EACH);
    let plain = format!("k={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
    let escaped: String = value.bytes().map(|byte| format!("%{byte:02x}")).collect();

    let by_query = |query: &str| passes("query", Request { query, ..Request::default() });
    assert!(by_query(&plain));
    assert_eq!(by_query(""), !value.is_empty());
    assert!(!by_query(&format!("{noise}&%6b={escaped}&{noise}")));

    let by_cookie = |cookies: &str| passes("cookie", Request { cookies, ..Request::default() });
    assert!(by_cookie(&plain));
    assert_eq!(by_cookie(""), !value.is_empty());
    assert!(!by_cookie(&format!("{noise}; k = \"{escaped}\" ;{noise}")));

    let by_host = |host: &str| passes("host", Request { host, ..Request::default() });
    assert!(by_host("shop.example"));
    assert!(!by_host(&format!("{noise}@SHOP.example.:80")));
    by_host(noise);
    assert!(!by_host(&noise.to_ascii_uppercase()));
}

fn check_group(pattern: &str, path: &str) -> bool {
    let rules = json!({
        "gatewayFlow": [{"resource": "g", "resourceMode": "apiGroup", "count": 0}],
        "apiGroup": [{"apiName": "g", "predicateItems": [{"pattern": pattern, "matchStrategy": "ant"}]}],
    });
    let Ok(rules) = RuleSet::from_json(&rules.to_string()) else { return false };
    let is_in_group = !gateway(&rules)("route", Request { path, ..Request::default() });
    // A variable may hold any regular expression, which this model does not read.
    if !pattern.contains('{') {
        let wanted: Vec<_> =
            pattern.trim().split('/').filter(|segment| !segment.is_empty()).collect();
        let decoded = percent_decode_str(path).decode_utf8_lossy();
        let resolved = resolve(&decoded);
        let as_sent = path.strip_prefix('/').map(|rest| rest.split('/').collect::<Vec<_>>());
        let fits = |segments: &[&str]| glob(&wanted, segments, |part| *part == "**", segment_fits);
        let is_expected = fits(&resolved)
            || as_sent.is_some_and(|segments| fits(&segments))
            || resolved.is_empty() && fits(&[""]);
        assert_eq!(is_in_group, is_expected);
    }
    true
}

fn resolve(path: &str) -> Vec<&str> {
    let mut kept = Vec::new();
    for name in path.split('/').filter_map(|segment| segment.split(';').next()) {
        match name {
            "" | "." => {}
            ".." => kept.truncate(kept.len().saturating_sub(1)),
            _ => kept.push(name),
        }
    }
    kept
}

fn segment_fits(pattern: &&str, segment: &&str) -> bool {
    let [pattern, segment] = [pattern, segment].map(|text| text.chars().collect::<Vec<_>>());
    glob(&pattern, &segment, |&part| part == '*', |&part, &item| part == '?' || part == item)
}

/// Whether `items` fit `pattern`, in which a star stands for any number of them.
fn glob<T>(pattern: &[T], items: &[T], is_star: fn(&T) -> bool, fits: fn(&T, &T) -> bool) -> bool {
    let mut ends = vec![0];
    for part in pattern {
        ends = match ends.first() {
            Some(&first) if is_star(part) => (first..=items.len()).collect(),
            _ => {
                let is_followed =
                    |&end: &usize| items.get(end).is_some_and(|item| fits(part, item));
                ends.into_iter().filter(is_followed).map(|end| end + 1).collect()
            }
        };
    }
    ends.contains(&items.len())
}
