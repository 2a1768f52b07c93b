//! Puts a set of rules in force, and restates a refusal in the words of its file.

use std::sync::Arc;

use sentinel_nostd::{Clock, LoadError, Owner};

use super::{Reach, RuleError, RuleSet, WrittenRule};
use crate::{
    Sentinel,
    instance::Extras,
    patterns::{PatternRule, PatternSet},
};

impl<C: Clock, H> Sentinel<C, H> {
    /// Replaces all of `owner`'s rules with `rules`. Unchanged rules keep their state.
    ///
    /// # Errors
    ///
    /// A name is too long, or a rule does not fit. The old rules stay.
    pub fn load_set(&self, owner: Owner, rules: &RuleSet) -> Result<(), RuleError> {
        let reaching = |reaches: &'static [Reach]| {
            (0..).zip(rules.written()).filter(|(_, rule)| reaches.contains(&rule.reach()))
        };
        let exact = reaching(&[Reach::Exact]).map(|(position, rule)| (position, rule.rule()));
        let patterns = reaching(&[Reach::Regex, Reach::Fallback]);
        let patterns: Vec<_> = patterns.map(|(position, rule)| (position, rule.clone())).collect();
        let extras = Extras {
            patterns: (!patterns.is_empty()).then(|| Arc::new(Patterns(patterns)) as _),
            #[cfg(feature = "gateway")]
            gateway: rules.gateway_definitions(),
        };
        self.load_with(owner, exact, extras).map_err(|refused| rules.explain(refused))
    }
}

/// A set's pattern rules, each with its position.
struct Patterns(Vec<(u32, WrittenRule)>);

impl PatternSet for Patterns {
    fn matching(&self, name: Option<&str>, found: &mut dyn FnMut(PatternRule<'_>)) {
        // A `.*` rule is meant for the routes, which would else meet it twice.
        #[cfg(feature = "gateway")]
        if name.is_some_and(|name| name.starts_with(crate::gateway::GATEWAY_PREFIX)) {
            return;
        }
        for &(position, ref written) in &self.0 {
            if name.is_none_or(|name| written.matches(name)) {
                let is_fallback = written.reach() == Reach::Fallback;
                found(PatternRule { position, rule: written.rule(), is_fallback });
            }
        }
    }
}

impl RuleSet {
    /// Names the file, line, rule and field of a refused load of these rules.
    pub fn explain(&self, refused: LoadError) -> RuleError {
        let explained = match refused {
            LoadError::Invalid { position, field } => self.get(position).map(|written| {
                written.fault(written.meaning.dialect.invalid_field(&written.rule(), field), field)
            }),
            LoadError::NoRoom { position, table } => self.get(position).map(|written| {
                let field = written.meaning.dialect.field_without_room(&written.rule(), table);
                written.fault(field, table)
            }),
            LoadError::NoReading { position, reading } => self.get(position).map(|written| {
                let field = written.meaning.dialect.field_that_needs(reading);
                written.fault(Some(field), format_args!("this platform gives no {reading}"))
            }),
            _ => None,
        };
        explained.unwrap_or_else(|| RuleError::new(refused)).caused_by(refused)
    }
}
