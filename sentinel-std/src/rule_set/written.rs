//! One rule of a file, with where it was written.

use std::{fmt, path::Path};

use sentinel_nostd::Rule;

use super::{FileKind, RuleError, RulePlace, dialect::Meaning, pattern::Pattern, site::Site};

/// A rule of a [`RuleSet`](super::RuleSet). It prints as what it does, in plain words.
#[derive(Clone, Debug)]
pub struct WrittenRule {
    pub(super) meaning: Meaning,
    pub(super) site: Site,
}

/// Which resources a rule applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reach {
    /// The one that it names, or for a system rule all inbound calls.
    Exact,
    /// Each that its pattern matches and that no enforced rule of its kind names.
    Regex,
    /// Each that has no other breaker. This is a breaker on `*`.
    Fallback,
    /// None: it is a gateway rule, for the requests to the route or API group that it names.
    Gateway,
}

impl WrittenRule {
    /// The rule. Unless its reach is exact, its resource is the pattern's text, or the name of a
    /// route or API group.
    pub fn rule(&self) -> Rule<'_> {
        self.meaning.as_rule()
    }

    /// Which resources it applies to.
    pub fn reach(&self) -> Reach {
        match self.meaning.pattern {
            None if self.site.place.kind == FileKind::GatewayFlow => Reach::Gateway,
            None => Reach::Exact,
            Some(Pattern::Fallback) => Reach::Fallback,
            #[cfg(feature = "regex")]
            Some(Pattern::Regex(_)) => Reach::Regex,
        }
    }

    /// Whether `resource` is its name or fits its pattern.
    pub fn matches(&self, resource: &str) -> bool {
        match &self.meaning.pattern {
            Some(pattern) => pattern.matches(resource),
            None => self.rule().resource() == Some(resource),
        }
    }

    /// Its array and index within its own file.
    pub fn place(&self) -> RulePlace {
        self.site.place
    }

    /// Its file, unless it was given as text.
    pub fn file(&self) -> Option<&Path> {
        self.site.file.as_deref()
    }

    /// The line on which its fields start, from 1.
    pub fn line(&self) -> u64 {
        self.site.line
    }

    /// A sentence for each field that was read but has no effect, such as `limitApp` on a breaker.
    pub fn caveats(&self) -> &[&'static str] {
        &self.meaning.caveats
    }

    /// An error that names this rule with its file and line, for a fault found after reading.
    #[doc(hidden)]
    pub fn fault(&self, field: Option<&str>, reason: impl fmt::Display) -> RuleError {
        self.site.fault(self.rule().resource(), field, reason)
    }
}

impl fmt::Display for WrittenRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(feature = "gateway")]
        if let Some(text) = self.gateway_text() {
            return f.write_str(&text);
        }
        let lead = match self.reach() {
            Reach::Exact | Reach::Gateway => "",
            Reach::Regex => "each resource that matches ",
            Reach::Fallback => "each resource with no other breaker, ",
        };
        write!(f, "{lead}{}", self.rule())?;
        match self.rule().cluster() {
            Some(_) => f.write_str("; it runs locally where there is no token source"),
            None => Ok(()),
        }
    }
}
