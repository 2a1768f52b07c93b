//! Which old rule a new one continues, and what it takes over.

use core::mem::discriminant;

use super::{Installed, Spec};
use crate::{
    rule::{KeyLimit, KeyPolicy, Millis},
    slots::{State, Tables},
    storage::{List, Maybe, Storage},
};

/// How alike two rules of one resource and owner are. The closest pairs are matched first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kinship {
    Equal,
    /// An edit that kept the rule's scope or behaviour.
    CloseEdit,
    Edit,
    /// Nothing carries over.
    Unrelated,
}

impl<S: Storage> Installed<S> {
    #[inline(never)]
    pub fn kinship(&self, old: &Self) -> Kinship {
        if !self.id.has_owner_of(old.id)
            || self.is_dry_run() != old.is_dry_run()
            || S::HAS_PATTERNS && self.pattern.get() != old.pattern.get()
            || self.cluster().map(|new| new.id) != old.cluster().map(|old| old.id)
        {
            return Kinship::Unrelated;
        }
        let (is_equal, is_edit, is_close) = match (self.spec(), old.spec()) {
            (Some(Spec::Flow(new)), Some(Spec::Flow(old))) if self.cluster().is_some() => {
                (new == old, new.period() == old.period(), new.has_scope_of(old))
            }
            (Some(Spec::Flow(new)), Some(Spec::Flow(old))) => {
                (new == old, new.continues(old), new.has_scope_of(old))
            }
            (Some(Spec::Degrade(new)), Some(Spec::Degrade(old))) => {
                let is_edit = new.measure == old.measure && new.limits.window == old.limits.window;
                (
                    is_edit && new.limits == old.limits,
                    is_edit,
                    new.limits.threshold == old.limits.threshold,
                )
            }
            (Some(Spec::HotParam(new)), Some(Spec::HotParam(old))) => (
                new.policy == old.policy && new.exceptions.digest == old.exceptions.digest,
                counted(&new.policy) == counted(&old.policy),
                discriminant(&new.policy.limit) == discriminant(&old.policy.limit),
            ),
            (Some(Spec::Authority(new)), Some(Spec::Authority(old))) => {
                (new.access == old.access && new.origins.digest == old.origins.digest, false, false)
            }
            (Some(Spec::System(new)), Some(Spec::System(old))) => (new == old, false, false),
            _ => (false, false, false),
        };
        match (is_equal && self.cluster() == old.cluster(), is_edit, is_close) {
            (true, ..) => Kinship::Equal,
            (_, true, true) => Kinship::CloseEdit,
            (_, true, false) => Kinship::Edit,
            (_, false, _) => Kinship::Unrelated,
        }
    }

    /// Readies the state of a rule that is coming into force, from that of the rule it continues.
    pub fn take_over(&mut self, old: Option<&Self>, tables: &mut Tables<S>) {
        let is_unchanged = old.is_some_and(|old| self.kinship(old) == Kinship::Equal);
        if let Some(old) = old.filter(|_| is_unchanged) {
            self.counts = old.counts;
        }
        if let Some(fresh) = self.fresh_state() {
            let Some(state) = self.state.get_mut(tables.states.items_mut()) else { return };
            // An edit empties a breaker's window, but does not close it.
            let stays_open =
                old.is_some() && matches!(state, State::Open { .. } | State::HalfOpen { .. });
            if !is_unchanged && !stays_open {
                *state = fresh;
            }
        } else if let Some(old) = old {
            tables.rings.swap_entries(self.state, old.state);
        }
    }
}

/// Which argument a hot-parameter rule counts, and over what period unless it counts running calls.
fn counted(policy: &KeyPolicy) -> (i16, Option<Millis>) {
    match policy.limit {
        KeyLimit::Tokens { period, .. } | KeyLimit::Paced { period, .. } => {
            (policy.argument, Some(period))
        }
        KeyLimit::Concurrency => (policy.argument, None),
    }
}
