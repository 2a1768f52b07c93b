//! Which requests a gateway rule counts, and under what key.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    net::IpAddr,
};

use sentinel_nostd::{Rule, rule::KeyRule};

use super::{GATEWAY_PREFIX, GatewayRequest, Part, TextMatch, request::Value};
use crate::client;

/// The key of requests that have no one value: they all count together.
const SHARED: Value<'_> = Value::Borrowed(b"");

/// What a gateway rule names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GatewayTarget {
    /// A route. As in Java, an API group of that name is taken too.
    Route,
    /// An API group.
    ApiGroup,
}

impl GatewayTarget {
    fn in_words(self) -> &'static str {
        match self {
            Self::Route => "route",
            Self::ApiGroup => "API group",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Selector {
    pub target: GatewayTarget,
    pub name: Box<str>,
    pub part: Part,
    /// Only values that pass it are limited.
    pub filter: Option<TextMatch>,
    resource: Box<str>,
}

impl Selector {
    pub fn new(
        target: GatewayTarget,
        name: Box<str>,
        part: Part,
        filter: Option<TextMatch>,
    ) -> Self {
        let mut resource = format!("{GATEWAY_PREFIX}{} {name:?}, {part}", target.in_words());
        if let Some(filter) = &filter {
            // A pattern can be as long as a whole name may be.
            let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(filter.to_string());
            resource += &format!(", pattern {digest:016x}");
        }
        Self { target, name, part, filter, resource: resource.into() }
    }

    /// Holds its rules. Selectors that are alike share one.
    pub fn resource(&self) -> &str {
        &self.resource
    }

    /// The key of a request to the target, unless the filter leaves it out.
    pub(super) fn key<'r>(&self, request: &'r impl GatewayRequest) -> Option<Value<'r>> {
        if let Part::Client = self.part
            && let Some(address) = request.client().as_ref().map(IpAddr::to_canonical)
        {
            let is_limited = self.passes(|| address.to_string());
            return is_limited.then(|| octets(client::group(address)).into());
        }
        let (mut key, mut is_lacking) = (None, true);
        self.part.read(request, |value| {
            is_lacking = false;
            if self.passes(|| String::from_utf8_lossy(&value)) {
                // Servers disagree on which of several values holds, so a decoy must not buy a new key.
                key =
                    Some(if key.as_ref().is_none_or(|key| *key == value) { value } else { SHARED });
            }
        });
        key.or_else(|| (is_lacking && self.passes(|| "")).then_some(SHARED))
    }

    fn passes<T: AsRef<str>>(&self, text: impl FnOnce() -> T) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter.matches(text().as_ref()))
    }

    /// The engine's words for one of its rules, with the target and keys in place of resource and argument.
    pub fn describe(&self, mut rule: KeyRule<'_>) -> Option<String> {
        let lead = self.target.in_words();
        rule.policy.argument = 0;
        let text = Rule::HotParam(KeyRule { resource: &self.name, ..rule }).to_string();
        let (limit, rest) = text.rsplit_once("each value of argument 0")?;
        Some(format!("{lead} {limit}{}{rest}", self.keys()))
    }

    /// Says what it keeps a count for.
    pub fn keys(&self) -> String {
        match &self.filter {
            Some(filter) => format!("{} that {filter}", self.part),
            None => self.part.to_string(),
        }
    }
}

fn octets(address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(address) => address.octets().into(),
        IpAddr::V6(address) => address.octets().into(),
    }
}
