//! Lanes: a flow rule's state for one origin, its strict count or its own tally; or a shared rule's pool.

use super::{FlowSpec, Shape, Shaper, StrictCount};
use crate::{
    node::{Holds, KeyRing, LabelName, Link, Linked, Standing},
    slots::{
        Attempt, Engine, Site, Tables, Verdict,
        cluster::{Lease, Pool},
        keyed::{self, Newcomer, Spend},
    },
    storage::{Empty, Map, Maybe, Storage},
    time::Hz,
    window::{Arrival, Count, Node, Usage},
};

pub(crate) enum Lane<S: Storage> {
    Shaped {
        /// The passes since the lane was made. An origin's own node may have found no room, and the limit
        /// must hold all the same.
        tally: Node,
        shaper: Shaper,
    },
    Strict(StrictCount<S>),
    Pool(StrictCount<S>, S::Shared<Lease>),
}

impl<S: Storage> Lane<S> {
    pub fn empty_pool() -> Self {
        Self::Pool(StrictCount::UNSPENT, Maybe::of(Lease::NONE))
    }

    #[inline(always)]
    pub fn pool(&mut self) -> Option<Pool<'_, S>> {
        let Self::Pool(tally, lease) = self else { return None };
        Some(Pool { tally, lease: lease.get_mut()? })
    }

    pub fn pool_standing(&self, now: u64) -> Standing {
        let Self::Pool(tally, lease) = self else { return Standing::Idle };
        lease.get().map_or(Standing::Idle, |lease| lease.standing(tally, now))
    }

    /// Whether a lane can be anything but a rule's single strict count.
    const CAN_BE_SHAPED: bool = S::KEEPS_ORIGINS || S::FEATURES.dry_run;

    fn new(spec: &FlowSpec) -> Self {
        if Self::CAN_BE_SHAPED && spec.shape != Shape::Strict {
            Self::Shaped { tally: Node::EMPTY, shaper: Shaper::FRESH }
        } else {
            Self::Strict(StrictCount::UNSPENT)
        }
    }

    fn judge<E: Engine<Storage = S>>(
        &mut self,
        (spec, usage): (&FlowSpec, &Usage),
        call: &mut Attempt<'_>,
        (holds, key): (&mut Holds<S>, u64),
        spend: Spend,
    ) -> Verdict {
        let (weight, now) = (call.weight(), call.now);
        match self {
            Self::Strict(count) => {
                count.judge(weight, spec.whole, now)?;
                if spend == Spend::Now {
                    count.spend(weight, call.start, E::HZ.period(spec.span), now);
                }
            }
            Self::Shaped { tally, shaper } if Self::CAN_BE_SHAPED => {
                let usage = usage.max(tally.catch_up(now, E::HZ).usage());
                shaper.prepare::<E>(spec, &usage, now);
                shaper.judge::<E>(spec, &usage, call, spend)?;
                let stays = spec.holds_places() && keyed::hold(holds, call, key, spend)?;
                if spend == Spend::Now && spec.has_tally() {
                    tally.arrive(Arrival {
                        weight,
                        is_admitted: true,
                        borrows: call.borrows,
                        stays,
                    });
                }
            }
            Self::Shaped { .. } | Self::Pool(..) => {}
        }
        Ok(())
    }

    fn standing(&self, spec: &FlowSpec, now: u64, hz: Hz) -> Standing {
        match self {
            Self::Shaped { tally, shaper } => shaper.standing(spec, &tally.peek(now, hz), now, hz),
            Self::Strict(count) => match count.spent(now) {
                0 => Standing::Idle,
                spent if spent >= spec.whole => Standing::Held,
                spent => Standing::Spent(spent as u64),
            },
            Self::Pool(..) => self.pool_standing(now),
        }
    }
}

#[inline(always)]
pub(super) fn judge<E: Engine>(
    spec: &FlowSpec,
    ring: Link,
    usage: &Usage,
    call: &mut Attempt<'_>,
    site: &mut Site<'_, E>,
    spend: Spend,
) -> Verdict {
    let (engine, now) = (site.engine, call.now);
    let Tables { lanes: map, rings, holds, credit, .. } = &mut *site.tables;
    let Some(ring) = rings.get_mut(ring) else { return Ok(()) };
    let key = spec.lane_key(&ring.entries, call.origin());
    let mut judge =
        |lane: &mut Lane<_>, spend| lane.judge::<E>((spec, usage), call, (holds, key), spend);
    let is_shared = !(<E::Storage as Storage>::KEEPS_ORIGINS && spec.is_for_others());
    credit.earn::<E::Storage>();
    if is_shared && ring.entries.len() == 0 && map.has_room() {
        ring.entries.push(map, key, Lane::new(spec));
    }
    match map.find_mut(key) {
        Some(lane) => judge(&mut lane.value, spend),
        // Only while a load clears away the lanes of the rules that it replaced.
        None if is_shared => Err(keyed::full()),
        None => Newcomer { engine, ring, map, credit, key }.judge(
            spend,
            Lane::new(spec),
            |_, lane| lane.standing(spec, now, E::HZ),
            judge,
        ),
    }
}

/// Gives back the place of a call that was running under `key`, if that is a lane's.
pub(crate) fn release<S: Storage>(tables: &mut Tables<S>, key: u64) {
    if let Some(Linked { value: Lane::Shaped { tally, .. }, .. }) = tables.lanes.find_mut(key)
 // An edit that lowers the capacity can drop a lane with calls running, and it may have come back since.
 && tally.active() > 0
    {
        tally.leave();
    }
}

impl FlowSpec {
    #[inline(always)]
    fn lane_key(&self, lanes: &KeyRing, origin: Option<LabelName<'_>>) -> u64 {
        lanes.salted(origin.filter(|_| self.is_for_others()).map_or(0, |origin| origin.hash))
    }

    /// See [`KeyRing::shed`].
    pub fn shed<E: Engine>(&self, ring: Link, tables: &mut Tables<E::Storage>, now: u64) -> bool {
        let Tables { lanes, rings, credit, .. } = tables;
        let standing = |_, lane: &Lane<_>| lane.standing(self, now, E::HZ);
        rings
            .get_mut(ring)
            .is_some_and(|ring| ring.entries.shed::<E::Storage, _>(lanes, credit, standing))
    }

    /// What is left of a strict rule's count for a call from `origin`.
    pub fn strict_remainder<S: Storage>(
        &self,
        (ring, tables): (Link, &Tables<S>),
        origin: Option<LabelName<'_>>,
        now: u64,
    ) -> Option<Count> {
        let ring = tables.rings.get(ring).filter(|_| self.shape == Shape::Strict)?;
        let spent = match tables.lanes.find(self.lane_key(&ring.entries, origin)) {
            Some(Linked { value: Lane::Strict(count), .. }) => count.spent(now),
            _ => 0,
        };
        Some(self.whole.saturating_sub(spent))
    }
}
