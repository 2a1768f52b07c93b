//! Rules that own their names, read from Sentinel's rule files.
//! A [`RuleSet`] also knows where each of them was written.

// `format` turns text into a tree of values, and `dialect` turns the tree into rules.
mod dialect;
#[cfg(feature = "dashboard")]
pub(crate) mod edit;
mod error;
mod file;
mod format;
#[cfg(feature = "gateway")]
mod gateway;
mod kind;
mod load;
mod owned;
mod pattern;
mod schema;
mod site;
mod written;

use std::{collections::BTreeMap, path::Path};

use sentinel_nostd::Rule;

use dialect::Document;
pub use error::{RuleError, RulePlace};
pub use file::RuleFile;
use format::Format;
#[cfg(feature = "gateway")]
pub use gateway::WrittenGroup;
pub use kind::FileKind;
pub use written::{Reach, WrittenRule};

/// Rules read from a file, ready for [`Sentinel::load_set`](crate::Sentinel::load_set).
///
/// ```
/// use sentinel_std::{Owner, RuleSet, Sentinel};
///
/// let rules = RuleSet::from_json(r#"{"flow": [{"resource": "orders", "count": 100}]}"#)?;
/// let sentinel = Sentinel::new();
/// sentinel.load_set(Owner::Source(0), &rules)?;
/// # Ok::<(), sentinel_std::RuleError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RuleSet {
    /// A kind with no rules is still named, so that it can replace that kind in another set.
    kinds: BTreeMap<FileKind, Vec<WrittenRule>>,
    /// `None` unless their kind is named.
    #[cfg(feature = "gateway")]
    groups: Option<Vec<WrittenGroup>>,
}

impl RuleSet {
    /// The longest text that is read, in bytes: 16 MiB.
    pub const MAX_TEXT_LEN: usize = 16 << 20;

    /// Reads an object whose keys are `flow`, `degrade`, `system`, `authority`, `paramFlow`,
    /// `gatewayFlow` or `apiGroup`, each with an array of Java or Go Sentinel's rules.
    ///
    /// # Errors
    ///
    /// The first fault in the text, with its line, rule and field.
    pub fn from_json(text: &str) -> Result<Self, RuleError> {
        Self::parse(text, Format::Json, None, None)
    }

    /// Reads one of Sentinel's own files: an array of rules, all of `kind`.
    ///
    /// # Errors
    ///
    /// The first fault in the text, with its line, rule and field.
    pub fn from_json_array(kind: impl Into<FileKind>, text: &str) -> Result<Self, RuleError> {
        Self::parse(text, Format::Json, Some(kind.into()), None)
    }

    fn parse(
        text: &str,
        format: Format,
        kind: Option<FileKind>,
        file: Option<&Path>,
    ) -> Result<Self, RuleError> {
        format.read(text, |lines| Document::new(kind, file, lines))
    }

    /// Adds the rules of `more` after those of the same kind.
    pub fn append(&mut self, more: Self) {
        for (kind, mut rules) in more.kinds {
            self.kinds.entry(kind).or_default().append(&mut rules);
        }
        #[cfg(feature = "gateway")]
        if let Some(groups) = more.groups {
            self.groups.get_or_insert_default().extend(groups);
        }
    }

    /// Replaces the rules of each kind that `newer` names, and keeps the other kinds.
    pub fn replace_kinds(&mut self, newer: Self) {
        self.kinds.extend(newer.kinds);
        #[cfg(feature = "gateway")]
        if newer.groups.is_some() {
            self.groups = newer.groups;
        }
    }

    /// Every rule, in the order of [`FileKind`] and then as written. A rule's index here is its
    /// position once loaded.
    pub fn written(&self) -> impl Iterator<Item = &WrittenRule> + Clone {
        self.kinds.values().flatten()
    }

    /// The rules that are neither patterns nor gateway rules, in that same order.
    pub fn iter(&self) -> impl Iterator<Item = Rule<'_>> + Clone {
        self.written().filter(|rule| rule.reach() == Reach::Exact).map(WrittenRule::rule)
    }

    /// How many rules there are, patterns and gateway rules included.
    pub fn len(&self) -> usize {
        self.kinds.values().map(Vec::len).sum()
    }

    /// Whether there are no rules.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rule at a [`RuleId`](sentinel_nostd::RuleId)'s position.
    pub fn get(&self, position: u32) -> Option<&WrittenRule> {
        self.written().nth(usize::try_from(position).ok()?)
    }
}

/// Adds the sets up, as [`append`](RuleSet::append) does.
impl FromIterator<Self> for RuleSet {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        let mut all = Self::default();
        sets.into_iter().for_each(|set| all.append(set));
        all
    }
}
