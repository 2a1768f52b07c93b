//! From a tree of values to rules, by the field names and codes of Java or Go Sentinel.

pub(super) mod dashboard;
mod document;
mod engine_faults;
mod fields;
mod go;
pub(super) mod hints;
mod java;
mod shared;
pub(super) mod spec;

use sentinel_nostd::{Cluster, Rule, RuleKind};

pub(super) use document::{Document, kind_named};
use fields::{Field, Fields};
#[cfg(feature = "gateway")]
pub(super) use java::gateway;
use spec::Specs;

use super::{
    RuleError,
    format::Node,
    owned::OwnedRule,
    pattern::{Compiler, Pattern},
};

const JAVA_MARKS: [&str; 10] = [
    "count",
    "grade",
    "limitApp",
    "timeWindow",
    "paramIdx",
    "qps",
    "maxThread",
    "avgRt",
    "highestSystemLoad",
    "highestCpuUsage",
];

const GO_MARKS: [&str; 6] = [
    "threshold",
    "triggerCount",
    "tokenCalculateStrategy",
    "metricType",
    "retryTimeoutMs",
    "paramIndex",
];

/// Whose fields and codes a rule is written in. The same code can mean two things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Java,
    Go,
}

/// How one dialect writes one kind of rule.
#[derive(Clone, Copy)]
pub(super) struct Grammar {
    pub specs: Specs,
    read: fn(Fields<'_>) -> Result<OwnedRule, RuleError>,
}

/// All that one rule's fields say.
#[derive(Clone, Debug)]
pub(super) struct Meaning {
    pub rule: OwnedRule,
    pub is_dry_run: bool,
    pub cluster: Option<Cluster>,
    pub pattern: Option<Pattern>,
    #[cfg(feature = "gateway")]
    pub selector: Option<std::sync::Arc<crate::gateway::Selector>>,
    pub dialect: Dialect,
    /// Fields whose author expects an effect that they do not have.
    pub caveats: Box<[&'static str]>,
}

impl Meaning {
    pub fn as_rule(&self) -> Rule<'_> {
        let rule = self.rule.shared_by(self.cluster);
        if self.is_dry_run { rule.dry_run() } else { rule }
    }
}

impl Dialect {
    /// Tells the dialect by fields that only one has. `earlier` is that of the array so far.
    fn of(object: &Node<'_>, earlier: Option<Self>) -> Result<Option<Self>, RuleError> {
        let mark =
            |marks: &[&str]| object.entries().iter().find(|(name, _)| marks.contains(&&**name));
        let (dialect, (name, node)) = match (mark(&JAVA_MARKS), mark(&GO_MARKS)) {
            (None, None) => return Ok(earlier),
            (Some(mark), None) => (Self::Java, mark),
            (None, Some(mark)) => (Self::Go, mark),
            (Some((java, _)), Some((go, node))) => {
                let reason = format!(
                    "is a field of Go's rules, but \"{java}\" is one of Java's; write one dialect"
                );
                return Err(RuleError::new(reason).under(&**go).at(node.at));
            }
        };
        if earlier.is_some_and(|earlier| earlier != dialect) {
            let (this, other) = dialect.pick(("Java", "Go"), ("Go", "Java"));
            let reason = format!(
                "is a field of {this}'s rules, but the rules before it are {other}'s; \
                 give each dialect a file"
            );
            return Err(RuleError::new(reason).under(&**name).at(node.at));
        }
        Ok(Some(dialect))
    }

    fn pick<T>(self, java: T, go: T) -> T {
        match self {
            Self::Java => java,
            Self::Go => go,
        }
    }

    pub fn grammar(self, kind: RuleKind) -> Option<Grammar> {
        self.pick(Some(java::grammar(kind)), go::grammar(kind))
    }

    fn read(
        self,
        kind: RuleKind,
        object: &Node<'_>,
        patterns: &mut Compiler,
    ) -> Result<Meaning, RuleError> {
        let grammar = self.grammar(kind).ok_or_else(|| {
            RuleError::new("has fields of Go's rules, and Go has no rules of this kind")
        })?;
        let fields = Fields::of(object, grammar.specs)?;
        let rule = (grammar.read)(fields)?;
        let mut caveats = Vec::new();
        let cluster = match self {
            Self::Java => java::cluster::read(&rule.as_rule(), fields, &mut caveats)?,
            Self::Go => None,
        };
        let typed = rule.shared_by(cluster);
        typed
            .validate()
            .map_err(|invalid| fields.fault(self.invalid_field(&typed, invalid), invalid))?;
        if self == Self::Java {
            caveats.extend(java::caveats(&typed, fields)?);
        }
        Ok(Meaning {
            cluster,
            is_dry_run: fields.get("dryRun").flag()?,
            pattern: self.pattern(&typed, fields, patterns)?,
            #[cfg(feature = "gateway")]
            selector: None,
            dialect: self,
            caveats: caveats.into(),
            rule,
        })
    }

    fn pattern(
        self,
        rule: &Rule<'_>,
        fields: Fields<'_>,
        patterns: &mut Compiler,
    ) -> Result<Option<Pattern>, RuleError> {
        match (rule.resource(), fields.get("regex").flag()?) {
            (Some("*"), false) if rule.kind() == RuleKind::Degrade => Ok(Some(Pattern::Fallback)),
            (Some(source), true) => match patterns.compile(source, self) {
                Ok(pattern) => Ok(Some(pattern)),
                Err(fault) => Err(fields.get("resource").fault(fault)),
            },
            _ => Ok(None),
        }
    }
}
