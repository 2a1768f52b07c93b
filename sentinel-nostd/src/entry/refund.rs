//! Giving a key back what a call spent, when work that needs several admissions does not get them all.

use super::{Call, Reservation, admit::Args};
use crate::{
    chain::{Sentinel, Spec, walk},
    slots::{
        Refusal,
        hot_param::{Spending, hash_key},
        log::Hooks,
    },
    storage::{List, ResourceKey, Storage},
    time::Clock,
};

/// What an admitted call spent under the hot-parameter rules on its first argument.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Receipt {
    resource: ResourceKey,
    spending: Option<Spending>,
}

impl<'s, C: Clock, S: Storage, H: Hooks> Call<'s, '_, C, S, H> {
    /// As [`reserve`](Self::reserve), with a receipt for [`Sentinel::refund`].
    #[doc(hidden)]
    #[inline]
    pub fn reserve_with_receipt(self) -> Result<(Reservation<'s, C, S, H>, Receipt), Refusal> {
        let reservation = self.reserve()?;
        let ticket = reservation.entry.ticket;
        let key = match self.described.args {
            Args::One(key) | Args::Many(&[key, ..]) => hash_key(key, &self.sentinel.hasher),
            Args::Many([]) => None,
        };
        let (arrival, start) = (ticket.start - reservation.wait, ticket.start);
        let spending = key.map(|hash| Spending { hash, weight: ticket.weight, arrival, start });
        Ok((reservation, Receipt { resource: ticket.resource, spending }))
    }
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// Gives back the tokens and turns of a call that will not be made after all.
    #[doc(hidden)]
    pub fn refund(&self, Receipt { resource, spending }: Receipt) {
        let Some(spending) = spending else { return };
        self.with_settled(resource.slot(), |shard, place| {
            let member = shard.members.as_ref().get(place).filter(|member| member.is(resource))?;
            for (_, rule) in walk(member.bank.of(&shard.banks).items(), member.first_rule()) {
                // A dry run that would have refused the call took nothing.
                if let Some(Spec::HotParam(keyed)) = rule.spec().filter(|_| !rule.is_dry_run()) {
                    keyed.refund(rule.state, &mut shard.tables, &spending);
                }
            }
            Some(())
        });
    }
}
