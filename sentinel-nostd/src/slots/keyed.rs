//! Judging a call by the entry of its key or origin, which may have to be made or may find no place.

use super::{Attempt, Cause, Denial, Engine, Mode, Verdict};
use crate::{
    node::{Admission, Credit, Holds, Linked, Ring, Standing},
    storage::{Lock, Map, Storage},
};

/// When a rule that passes a call takes from its allowance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spend {
    /// Not yet: other rules have still to be asked.
    Later,
    Now,
}

#[inline(always)]
pub(super) fn full() -> Denial {
    Denial::new(Cause::Full)
}

/// Records that the call runs under `key`, or that it will. Says whether it has been recorded now.
#[inline]
pub(super) fn hold<S: Storage>(
    holds: &mut Holds<S>,
    call: &mut Attempt<'_>,
    key: u64,
    spend: Spend,
) -> Result<bool, Denial> {
    if call.request.mode == Mode::Check {
        return Ok(false);
    }
    if !holds.has_room_for(call.holds_wanted + 1, call.is_dry_run) {
        return Err(full());
    }
    match spend {
        Spend::Later => call.holds_wanted += 1,
        Spend::Now => holds.take(&mut call.held, key, call.is_dry_run),
    }
    Ok(spend == Spend::Now)
}

/// A key that has no entry yet.
pub(crate) struct Newcomer<'a, E, M> {
    pub engine: &'a E,
    pub ring: &'a mut Ring,
    pub map: &'a mut M,
    pub key: u64,
    pub credit: &'a mut Credit,
}

impl<E: Engine, M> Newcomer<'_, E, M> {
    /// Judges the call by `fresh`, and keeps that as the key's entry if there is a place.
    ///
    /// An unspent entry is as good as none, so it is kept at once if that displaces nothing: the place is
    /// then certain when the call comes back to spend.
    pub fn judge<T>(
        self,
        spend: Spend,
        mut fresh: T,
        standing: impl Fn(u64, &T) -> Standing,
        judge: impl FnOnce(&mut T, Spend) -> Verdict,
    ) -> Verdict
    where
        M: Map<Linked<T>>,
    {
        let Self { engine, ring, map, key, credit } = self;
        let Ring { entries: ring, capacity, pass_when_full, .. } = ring;
        let count = |event| engine.ledger().with(|ledger| ledger.count(event));
        let admission = ring.admit::<E::Storage, T>(map, (*capacity, credit), standing);
        let has_place = !matches!(admission, Admission::Full);
        let verdict = judge(&mut fresh, if has_place { spend } else { Spend::Later });
        let is_final = spend == Spend::Now;
        match admission {
            Admission::Free => ring.push(map, key, fresh),
            // With no place, a retry time would be a false promise.
            Admission::Full if !*pass_when_full && !verdict.is_err_and(Denial::is_lasting) => {
                count(|counts| &mut counts.keys_refused);
                return Err(full());
            }
            _ if verdict.is_err() => {}
            Admission::Replacing if is_final => {
                ring.pop(map);
                ring.push(map, key, fresh);
                count(|counts| &mut counts.keys_replaced);
            }
            Admission::Full if is_final => count(|counts| &mut counts.keys_uncounted),
            Admission::Replacing | Admission::Full => {}
        }
        verdict
    }
}
