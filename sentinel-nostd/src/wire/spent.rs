//! What strict rules have spent, saved across a reset.

use core::time::Duration;

use super::{
    DecodeError, EncodeError,
    frame::{self, Kind},
    reader::Reader,
    writer::Writer,
};
use crate::{
    chain::{Installed, Sentinel, Shard, Spec, walk},
    node::{LabelId, Link, Linked},
    slots::{
        Engine,
        flow::{FlowSpec, Lane, Shape, StrictCount},
    },
    storage::{List, Lock, Map, Names, Storage},
    time::Clock,
    window::clamp_count,
};

/// The bit of a selection that stands for other origins.
const FOR_OTHERS: u32 = 2;

/// What tells one strict rule of a resource from another, whatever its count and whoever owns it.
#[derive(PartialEq)]
struct Identity<'a> {
    period: u32,
    /// 0 for all callers, 1 for an origin, 2 for the others; and 4 more in a context.
    selection: u32,
    origin: &'a str,
    context: &'a str,
}

impl<'a> Identity<'a> {
    fn of<S: Storage>(rule: &Installed<S>, shard: &'a Shard<S>) -> Option<Self> {
        let flow = strict(rule)?;
        let context = flow.reference().context();
        let name = |id: Option<LabelId>| {
            id.and_then(|id| shard.tables.labels.get(id)).map_or("", |label| &label.name)
        };
        let selection = u32::from(flow.origin().is_some())
            | (u32::from(flow.is_for_others()) * FOR_OTHERS)
            | u32::from(context.is_some()) << 2;
        Some(Self {
            period: flow.span.0,
            selection,
            origin: name(flow.origin()),
            context: name(context),
        })
    }
}

fn strict<S: Storage>(rule: &Installed<S>) -> Option<&FlowSpec> {
    match rule.spec().filter(|_| rule.cluster().is_none())? {
        Spec::Flow(flow) if flow.shape == Shape::Strict && !rule.is_dry_run() => Some(flow),
        _ => None,
    }
}

/// One lane's record: which rule, which origin, and each batch's time left and weight.
struct Record<'a> {
    resource: &'a str,
    identity: Identity<'a>,
    /// How many strict rules of the resource with the same identity come before it.
    ordinal: u32,
    origin_hash: u64,
    batches: u32,
    /// Stands at the first batch.
    rest: Reader<'a>,
}

impl<'a> Record<'a> {
    fn read(reader: &mut Reader<'a>) -> Self {
        let (resource, period, selection) = (reader.text(), reader.u32(), reader.u32());
        let identity =
            Identity { period, selection, origin: reader.text(), context: reader.text() };
        let (ordinal, origin_hash, batches) = (reader.u32(), reader.u64(), reader.u32());
        // Any other rule has room for one lane, and would refuse every call if a stray one took it.
        reader.require(origin_hash == 0 || selection & FOR_OTHERS != 0);
        let rest = reader.clone();
        for _ in 0..batches {
            let _batch = (reader.u64(), reader.u64());
            if reader.check().is_err() {
                break;
            }
        }
        Self { resource, identity, ordinal, origin_hash, batches, rest }
    }
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// Writes what strict rules have spent at the start of `buffer`, and returns that part.
    ///
    /// Names that found no room are left out. Save it before the work that it pays for, if a reset must never grant that twice.
    pub fn save_spent<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], EncodeError> {
        let now = self.clock.now();
        frame::write(Kind::SPENT, buffer, |out| {
            for (resource, name) in self.slots().filter_map(|slot| self.names.in_slot(slot)) {
                let mut cursor = Cursor::default();
                while let Some(()) = self.with_rules(resource.slot(), |shard, rules, first| {
                    cursor.save_next_lane::<Self>(
                        out,
                        &name,
                        shard,
                        (rules, first),
                        shard.time_at(now),
                    )
                }) {}
            }
        })
    }

    /// Charges strict rules with what [`save_spent`](Self::save_spent) wrote `elapsed` ago.
    ///
    /// Load the rules first, and restore before the first call: a rule that has counted anything is left as
    /// it is, so restoring again after a later load is safe. If the time is not known, pass zero. Counts of
    /// other origins are found only under the same [seed](Self::set_seed).
    pub fn restore_spent(&self, bytes: &[u8], elapsed: Duration) -> Result<(), DecodeError> {
        let mut reader = frame::open(Kind::SPENT, bytes)?;
        reader.check_records(Record::read)?;
        let elapsed = u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX);
        while reader.has_more() {
            self.restore_lane(Record::read(&mut reader), elapsed);
        }
        Ok(())
    }

    fn restore_lane(&self, mut record: Record<'_>, elapsed: u64) -> Option<()> {
        // A resource that only a pattern limits has no node until it is named.
        let has_patterns = S::HAS_PATTERNS && self.registry.with(|registry| registry.has_patterns);
        let slot = match has_patterns {
            true => self.register(record.resource, None).ok()?.slot(),
            false => self.names.find(record.resource)?.slot(),
        };
        let now = self.with_rules(slot, |shard, _, _| Some(shard.time_at(self.clock.now())))?;
        let mut count = StrictCount::<S>::UNSPENT;
        for _ in 0..record.batches {
            let (left, weight) = (record.rest.u64().saturating_sub(elapsed), record.rest.u64());
            if left > 0 {
                // One tick more makes up for rounding down.
                let expiry = now.saturating_add(Self::HZ.ticks_in(Duration::from_millis(left)) + 1);
                count.restore(clamp_count(weight), expiry, now);
            }
        }
        self.with_slot(slot, |shard, place, _| {
            let member = shard.members.as_ref().get(place)?;
            let rules = walk(member.bank.of(&shard.banks).items(), member.first_rule());
            let mut alike = rules
                .filter(|(_, rule)| Identity::of(rule, shard).as_ref() == Some(&record.identity));
            let ring = alike.nth(record.ordinal as usize)?.1.state;
            drop(alike);
            shard.tables.note_use(now);
            let (ring, lanes) = (shard.tables.rings.get_mut(ring)?, &mut shard.tables.lanes);
            let key = ring.entries.salted(record.origin_hash);
            let has_room = ring.entries.len() < ring.capacity && lanes.has_room();
            match lanes.find_mut(key) {
                Some(Linked { value: Lane::Strict(counted), .. }) if counted.spent(now) == 0 => {
                    *counted = count
                }
                None if has_room => {
                    ring.entries.push(lanes, key, Lane::Strict(count));
                }
                _ => {}
            }
            Some(())
        })
    }
}

/// How far the saving of a resource has come.
#[derive(Default)]
struct Cursor {
    rule: usize,
    /// The map key of the rule's lane that was saved last, and how many have been.
    lane: Option<(u64, u32)>,
}

impl Cursor {
    /// `None` when the resource is done.
    fn save_next_lane<E: Engine>(
        &mut self,
        out: &mut Writer<'_>,
        resource: &str,
        shard: &Shard<E::Storage>,
        (rules, first): (&[Installed<E::Storage>], Link),
        now: u64,
    ) -> Option<()> {
        let (_, rule) = walk(rules, first).nth(self.rule)?;
        let next = Identity::of(rule, shard).and_then(|identity| {
            let lanes = &shard.tables.rings.get(rule.state)?.entries;
            // If the last lane has gone meanwhile, starting over repeats some, which restoring ignores.
            let last = self.lane.filter(|(key, _)| shard.tables.lanes.find(*key).is_some());
            let (last, saved) = last.unwrap_or((lanes.last_key(), 0));
            let key = lanes.key_after(&shard.tables.lanes, last).filter(|_| saved < lanes.len())?;
            Some((identity, lanes.salted(key), (key, saved + 1)))
        });
        let Some((identity, origin_hash, lane)) = next else {
            *self = Self { rule: self.rule + 1, lane: None };
            return Some(());
        };
        self.lane = Some(lane);
        let Lane::Strict(count) = &shard.tables.lanes.find(lane.0)?.value else { return Some(()) };
        if count.spent(now) > 0 {
            let earlier = walk(rules, first).take(self.rule);
            let ordinal = earlier
                .filter(|(_, rule)| Identity::of(rule, shard).as_ref() == Some(&identity))
                .count();
            out.text(resource);
            out.u64(identity.period.into());
            out.u64(identity.selection.into());
            out.text(identity.origin);
            out.text(identity.context);
            for number in [ordinal as u64, origin_hash, count.batches(now).count() as u64] {
                out.u64(number);
            }
            for (expiry, weight) in count.batches(now) {
                out.u64(E::HZ.nanos(expiry - now).div_ceil(1_000_000));
                out.u64(weight as u64);
            }
        }
        Some(())
    }
}
