//! From a rule as the user wrote it to a rule in force: checking it, claiming its names, storing its list.

use super::{Load, NameError, Stager};
use crate::{
    chain::{Installed, Role, Stored},
    node::{Claim, LabelId, LabelKind, LabelName, Labels, Link, RingKind},
    rule::{Callers, Field, FlowRule, Key, KeyRoom, LoadError, PackedId, Rule, Scope, Table},
    slots::{
        Engine,
        authority::{Authority, Listed, Listing},
        degrade::{BreakerLimits, Measure},
        flow::{FlowSpec, Reference},
        hot_param::{Allowance, HotParam, hash_key},
    },
    storage::{DEFAULT_CONTEXT, KeyHasher, List, Map, Maybe, ResourceKey, Storage},
    time::{Clock, Hz},
};

/// Hands each of a hot-parameter rule's exceptions to its argument. A decoder needs no buffer for them.
pub(crate) type Exceptions<'a> = &'a dyn Fn(&mut dyn FnMut(Key<'_>, u64));

/// What is wrong with a rule.
#[derive(Clone, Copy)]
pub(super) enum Problem {
    Invalid(Field),
    NoRoom(Table),
}

impl Problem {
    pub fn at(self, position: u32) -> LoadError {
        match self {
            Self::Invalid(field) => LoadError::Invalid { position, field },
            Self::NoRoom(table) => LoadError::NoRoom { position, table },
        }
    }
}

impl From<Field> for Problem {
    fn from(field: Field) -> Self {
        Self::Invalid(field)
    }
}

impl From<Table> for Problem {
    fn from(table: Table) -> Self {
        Self::NoRoom(table)
    }
}

/// Runs `body` with the exceptions that `rule` carries itself.
pub(super) fn with_own_exceptions<R>(rule: &Rule<'_>, body: impl FnOnce(Exceptions<'_>) -> R) -> R {
    body(&|each| {
        if let Rule::HotParam(rule) = rule {
            rule.exceptions.iter().for_each(|&(key, count)| each(key, count));
        }
    })
}

impl<C: Clock, S: Storage, H> Load<'_, C, S, H> {
    pub(super) fn add(&mut self, rule: &Rule<'_>, position: u32) -> Result<(), LoadError> {
        with_own_exceptions(rule, |exceptions| self.add_with_exceptions(rule, position, exceptions))
    }

    #[inline(never)]
    pub(crate) fn add_with_exceptions(
        &mut self,
        rule: &Rule<'_>,
        position: u32,
        exceptions: Exceptions<'_>,
    ) -> Result<(), LoadError> {
        let mut add = || {
            if position >= PackedId::LAST_POSITION {
                return Err(Table::Rules.into());
            }
            self.stager.vet(rule)?;
            let resource = match rule.resource() {
                Some(name) => self.stager.claim_resource(name, Field::Resource)?,
                None => ResourceKey::OVERFLOW,
            };
            let role = Role::new(rule.is_dry_run(), false);
            self.stager.translate(
                rule,
                exceptions,
                (PackedId(self.owner.0 | position), role),
                resource,
            )
        };
        add().map_err(|problem| problem.at(position))
    }
}

impl<C: Clock, S: Storage, H> Stager<'_, C, S, H> {
    const HZ: Hz = Hz::of::<C>();

    pub(super) fn vet(&self, rule: &Rule<'_>) -> Result<(), Problem> {
        if !S::FEATURES.has(rule.kind()) || rule.is_dry_run() && !S::FEATURES.dry_run {
            return Err(Table::Kind.into());
        }
        Ok(rule.validate()?)
    }

    /// Stages a valid rule for `resource`.
    pub(super) fn translate(
        &mut self,
        rule: &Rule<'_>,
        exceptions: Exceptions<'_>,
        (id, role): (PackedId, Role),
        resource: ResourceKey,
    ) -> Result<(), Problem> {
        let (features, hasher) = (S::FEATURES, &self.sentinel.hasher);
        let mut room = KeyRoom { max_keys: Some(1), pass_when_full: false };
        let stored = match rule {
            Rule::Flow(rule) if features.flow => {
                if let Callers::Others(given) = rule.callers {
                    room = given;
                }
                Stored::Flow(self.flow(rule, resource)?)
            }
            Rule::Degrade(rule) if features.degrade => match BreakerLimits::of(&rule.policy) {
                (limits, Measure::SlowRatio) => Stored::SlowRatio(limits),
                (limits, Measure::ErrorRatio) => Stored::ErrorRatio(limits),
                (limits, Measure::ErrorCount) => Stored::ErrorCount(limits),
            },
            Rule::System(rule) if features.system => Stored::System(Maybe::of(*rule)),
            Rule::Authority(rule) if features.authority => {
                let mut origins = Listing::NONE;
                for name in rule.names() {
                    let entry =
                        Listed::Origin(self.sentinel.stored_name(name).ok_or(Field::Origin)?);
                    self.list(resource, &mut origins, (hasher.bytes(name.as_bytes()), 0), entry)?;
                }
                Stored::Authority(Maybe::of(Authority { access: rule.access, origins }))
            }
            Rule::HotParam(rule) if features.hot_param => {
                let (mut listing, mut listed) = (Listing::NONE, Ok(()));
                exceptions(&mut |key, count| {
                    listed = listed.and_then(|()| {
                        let hash = hash_key(key, hasher).filter(|_| usize::try_from(count).is_ok());
                        let entry =
                            Listed::Exception(Allowance::new(count, rule.policy.limit, Self::HZ));
                        self.list(
                            resource,
                            &mut listing,
                            (hash.ok_or(Field::Exception)?, count),
                            entry,
                        )
                    });
                });
                listed?;
                room = rule.policy.room;
                Stored::HotParam(Maybe::of(HotParam::new(rule.policy, listing, Self::HZ)))
            }
            _ => return Err(Table::Kind.into()),
        };
        let mut installed = Installed::new(id, role, stored);
        if let Some(text) =
            rule.resource().filter(|_| S::HAS_PATTERNS && resource == ResourceKey::OVERFLOW)
        {
            installed.pattern = Maybe::of(self.sentinel.hasher.bytes(text.as_bytes()) as u32);
        }
        if self.sentinel.storage.token_source().is_some() && role == Role::new(false, false) {
            installed.cluster = Maybe::of(rule.cluster());
        }
        Ok(self.stage(resource, installed, room)?)
    }

    fn flow(&self, rule: &FlowRule<'_>, resource: ResourceKey) -> Result<FlowSpec, Problem> {
        let callers = match rule.callers {
            Callers::All => Callers::All,
            Callers::Origin(name) => {
                Callers::Origin(self.label(resource, LabelKind::Origin, name, !rule.dry_run)?)
            }
            Callers::Others(room) if S::KEEPS_ORIGINS => Callers::Others(room),
            Callers::Others(_) => return Err(Table::Lanes.into()),
        };
        let reference = match rule.scope {
            Scope::Direct => Reference::None,
            Scope::Related(name) => {
                Reference::Resource(self.claim_resource(name, Field::Reference)?)
            }
            Scope::Context(name) => {
                Reference::Context(self.label(resource, LabelKind::Context, name, false)?)
            }
        };
        // A node also counts what a dry run would have refused, and the overflow node every pattern's calls.
        let reads_own_tally = S::FEATURES.dry_run && rule.dry_run
            || S::HAS_PATTERNS && resource == ResourceKey::OVERFLOW;
        Ok(FlowSpec::new(rule.count, rule.limit, callers, reference, reads_own_tally))
    }

    fn claim_resource(&self, name: &str, field: Field) -> Result<ResourceKey, Problem> {
        self.sentinel.register(name, Some(Claim::Rule(self.bank))).map_err(|error| match error {
            NameError::TooLong => field.into(),
            NameError::NoRoom => Table::Resources.into(),
        })
    }

    /// Finds or makes a context's or an origin's node, and claims it.
    fn label(
        &self,
        resource: ResourceKey,
        kind: LabelKind,
        text: &str,
        is_singled_out: bool,
    ) -> Result<LabelId, Problem> {
        if !Labels::<S>::EXIST {
            return Err(Table::Nodes.into());
        }
        let sentinel = self.sentinel;
        let is_default = kind == LabelKind::Context && text == DEFAULT_CONTEXT;
        if !is_default && text.len() > sentinel.sizes().name_bytes as usize {
            return Err(
                if kind == LabelKind::Origin { Field::Origin } else { Field::Reference }.into()
            );
        }
        let name = LabelName { text, hash: sentinel.hasher.bytes(text.as_bytes()) };
        let now = sentinel.clock.now();
        let claimed = sentinel.with_slot(resource.slot(), |shard, place, meter| {
            let (labels, member) =
                (&mut shard.tables.labels, shard.members.as_mut().get_mut(place)?);
            let id = if is_default {
                let id = member.default_context.split(
                    sentinel,
                    labels,
                    (resource, &meter.node),
                    true,
                    now,
                );
                member.summarize(member.bank.of(&shard.banks).items(), shard.tables.states.items());
                id
            } else {
                let room = (sentinel.sizes(), sentinel.ledger());
                let known = labels.find(resource, kind, name);
                known.or_else(|| labels.make((resource, kind, name), true, (now, Self::HZ), room))
            }?;
            labels.claim(id, self.bank, is_singled_out, sentinel.ledger()).map(|()| id)
        });
        claimed.ok_or(Table::Nodes.into())
    }

    /// Adds an entry to a list, in place of any earlier one for its key.
    fn list(
        &mut self,
        resource: ResourceKey,
        listing: &mut Listing,
        (hash, count): (u64, u64),
        entry: Listed<S>,
    ) -> Result<(), Problem> {
        // A sum, because the order of a list means nothing.
        listing.digest = listing.digest.wrapping_add(hash.rotate_left(count as u32) ^ count);
        let (sizes, listed) = (self.sentinel.sizes(), self.taken.listed);
        let stored = self.sentinel.with_slot(resource.slot(), |shard, _, _| {
            let (rings, map) = (&mut shard.tables.rings, &mut shard.tables.listed);
            if listing.ring == Link::NONE {
                listing.ring = rings.make(RingKind::Listed, KeyRoom::DEFAULT, sizes)?;
            }
            let list = &mut rings.get_mut(listing.ring)?.entries;
            let key = list.salted(hash);
            let has_room = listed.saturating_add(list.len()) < sizes.listed && map.has_room();
            match map.find_mut(key) {
                Some(earlier) => earlier.value = entry,
                None if has_room => list.push(map, key, entry),
                None => return None,
            }
            Some(())
        });
        stored.ok_or(Table::Listed.into())
    }
}
