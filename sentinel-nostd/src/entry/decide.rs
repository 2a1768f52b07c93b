//! What happens under a resource's lock: the shortcut that admits most calls, or else the chain.

use crate::{
    chain::{Errands, Needs, Sentinel, Shard, Spec},
    slots::{Attempt, Engine, Mode, Pause, Refusal, Request, Ticket, Trail, log::Hooks},
    storage::{List, ResourceKey, Storage},
    time::Clock,
    window::{Count, Meter, Node},
};

/// How often one call may let go of the lock for upkeep, so that it ends whatever the clock does.
const MOST_PAUSES: u8 = 8;

/// An admitted call, and the ticks that it has to wait.
#[derive(Clone, Copy)]
pub(crate) struct Admitted {
    pub ticket: Ticket,
    pub wait: u64,
}

impl Admitted {
    pub const BLANK: Self = Self {
        ticket: Ticket { start: 0, resource: ResourceKey::OVERFLOW, weight: 0, trail: Trail::NONE },
        wait: 0,
    };
}

/// An admitted call is written to a place of the caller's. Returning it through several layers would copy it
/// in wider pieces than it was written in, which stalls the processor each time.
pub(super) type Answer = Result<(), Refusal>;

impl<C: Clock, S: Storage, H: Hooks> Sentinel<C, S, H> {
    /// Decides and counts a call. `None` if `resource` is out of date, or an observer needs `errands`.
    #[inline(always)]
    pub(super) fn decide(
        &self,
        resource: ResourceKey,
        request: Request<'_>,
        mut errands: Option<&mut Errands<H::Observer>>,
        admitted: &mut Admitted,
    ) -> Option<Answer> {
        let is_plain = !request.inbound
            && request.caller.is_none()
            && errands.as_ref().is_none_or(|errands| errands.slot_verdict.is_ok());
        let needs_errands = Self::HAS_HOOKS && errands.is_none();
        let now = self.clock.now();
        let answer = self.with_slot(
            resource.slot(),
            #[inline(always)]
            |shard, place, meter| {
                let now = shard.advance(now);
                shard.members.as_ref().get(place).filter(|member| member.is(resource))?;
                Some(
                    if is_plain
                        && Self::pass_plainly(shard, place, &meter.node, &request, now).is_some()
                    {
                        let ticket = Ticket {
                            start: now,
                            resource,
                            weight: request.weight,
                            trail: Trail::NONE,
                        };
                        *admitted = Admitted { ticket, wait: 0 };
                        Some(Ok(()))
                    } else if S::MASKS_INTERRUPTS || needs_errands {
                        None
                    } else {
                        self.ask_chain(
                            shard,
                            meter,
                            Attempt::new(request, resource, now),
                            errands.take(),
                            admitted,
                        )
                    },
                )
            },
        )?;
        if answer.is_some() || !S::MASKS_INTERRUPTS || needs_errands {
            return answer;
        }
        let mut apart = Admitted::BLANK;
        let answer = self.ask_chain_with_pauses(resource, &{ request }, errands, &mut apart);
        *admitted = apart;
        answer
    }

    /// Admits a call on the summary of its resource's rules, if that is enough.
    #[inline(always)]
    fn pass_plainly(
        shard: &mut Shard<S>,
        place: usize,
        node: &Node,
        request: &Request<'_>,
        now: u64,
    ) -> Option<()> {
        let (member, weight) = (shard.members.as_ref().get(place)?, request.weight as Count);
        if !member.needs_one_node::<S>()
            || !node.is_current(now)
            || !member.has_plain_place(node, weight)
        {
            return None;
        }
        let passes = node.passes_below(weight, member.plain_ceiling)?;
        if let Some(key) = request.arguments.first_hash
            && member.needs.has(Needs::ONLY_TOKENS)
        {
            let rule = member.first_rule().get(member.bank.of(&shard.banks).items())?;
            let Spec::HotParam(tokens) = rule.spec()? else { return None };
            tokens.take_plainly(rule.state, &mut shard.tables, (key, weight), now, Self::HZ)?;
        }
        node.set_passes(passes);
        if request.mode != Mode::Check {
            node.enter();
        }
        Some(())
    }

    /// `None` if the call has paused, and must be asked again.
    #[inline(always)]
    fn ask_chain(
        &self,
        shard: &mut Shard<S>,
        meter: &Meter<S>,
        mut call: Attempt<'_>,
        errands: Option<&mut Errands<H::Observer>>,
        admitted: &mut Admitted,
    ) -> Option<Answer> {
        let answer = self.run_chain(shard, meter, &mut call, errands);
        let Attempt { start, resource, request: Request { weight, .. }, .. } = call;
        *admitted = Admitted {
            ticket: Ticket { start, resource, weight, trail: call.trail() },
            wait: start - call.now,
        };
        (!S::MASKS_INTERRUPTS || call.pause != Pause::Taken).then_some(answer)
    }

    /// Lets interrupts in after each piece of upkeep, so that no stretch has more than one.
    #[inline(never)]
    fn ask_chain_with_pauses(
        &self,
        resource: ResourceKey,
        request: &Request<'_>,
        mut errands: Option<&mut Errands<H::Observer>>,
        admitted: &mut Admitted,
    ) -> Option<Answer> {
        for pauses in 0..=MOST_PAUSES {
            let answer = self.with_slot(resource.slot(), |shard, place, meter| {
                shard.members.as_ref().get(place).filter(|member| member.is(resource))?;
                // The shard already has the call's time, or a later one.
                let mut call = Attempt::new(*request, resource, shard.time_at(0));
                call.pause = if pauses < MOST_PAUSES { Pause::Allowed } else { Pause::Forbidden };
                Some(self.ask_chain(shard, meter, call, errands.as_deref_mut(), admitted))
            })?;
            if answer.is_some() {
                return answer;
            }
        }
        None
    }
}
