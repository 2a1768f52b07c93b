//! Admission: a call's way from its name to its resource, past the user's slots and observers.

use core::{mem, slice};

use super::{
    Entry,
    decide::{Admitted, Answer},
};
use crate::{
    chain::{Errands, Sentinel},
    node::LabelName,
    rule::Key,
    slots::{
        Arguments, Caller, Engine, Mode, Refusal, Request,
        custom::{CallInfo, Slot},
        hot_param::hash_key,
        log::{Hooks, Observer},
    },
    storage::{
        Ambient, Context, DEFAULT_CONTEXT, KeyHasher, Lock, Names, Patterns, ResourceKey, Storage,
    },
    time::Clock,
    window::Arrival,
};

/// The resource that a call is for.
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Handle(ResourceKey),
    Name(&'a str),
}

#[derive(Clone, Copy)]
pub(crate) enum Args<'a> {
    One(Key<'a>),
    Many(&'a [Key<'a>]),
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub fn as_slice(&self) -> &[Key<'a>] {
        match self {
            Self::One(key) => slice::from_ref(key),
            Self::Many(args) => args,
        }
    }
}

/// What to do when a shared rule is short of tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tokens {
    BlockFor,
    /// Answer with the shortage, which must not reach a user.
    Report,
}

/// A call as its caller describes it.
#[derive(Clone, Copy)]
pub(crate) struct Description<'a> {
    pub target: Target<'a>,
    pub context: Context<'a>,
    pub args: Args<'a>,
    pub weight: u32,
    pub inbound: bool,
    pub prioritized: bool,
}

impl<C: Clock, S: Storage, H: Hooks> Sentinel<C, S, H> {
    /// Whether anything in this capacity tells contexts or origins apart.
    const USES_NAMES: bool = S::FEATURES.authority || S::KEEPS_ORIGINS;

    /// Decides a call. The commonest kind, with no context and no hooks, is compiled into the caller.
    #[inline(always)]
    pub(crate) fn admit(
        &self,
        call: Description<'_>,
        mode: Mode,
        tokens: Tokens,
    ) -> Result<Admitted, Refusal> {
        let mut admitted = Admitted::BLANK;
        let is_watched = !H::Slot::IS_EMPTY || H::Observer::SEES_EVERY_CALL;
        let has_errands = is_watched || S::FEATURES.dry_run && call.inbound;
        let is_bare = !has_errands && call.context.is_empty() && !S::Ambient::has_names();
        let known = match call.target {
            _ if !is_bare => None,
            Target::Handle(key) => Some(key),
            Target::Name(name) => self.names.find(name),
        };
        if let Some(resource) = known
            && let Some(answer) =
                self.decide(resource, self.request(&call, None, mode), None, &mut admitted)
            && !answer.is_err_and(|refusal| refusal.is_shortage::<S>())
        {
            return answer.map(|()| admitted);
        }
        match call.target {
            // A handle keeps its slot, so this arm only lets firmware without contexts leave out the next.
            Target::Handle(_) if is_bare && !Self::HAS_HOOKS && !S::HAS_FLEET => {
                Err(Refusal::NO_PLACE)
            }
            _ => {
                let (call, mut admitted) = (&{ call }, Admitted::BLANK);
                match self.admit_in_context(call, mode, &mut admitted) {
                    Err(shortage) if shortage.is_shortage::<S>() && tokens == Tokens::BlockFor => {
                        self.admit_by_asking(call, mode, shortage, &mut admitted)
                    }
                    answer => answer,
                }
                .map(|()| admitted)
            }
        }
    }

    #[inline(always)]
    pub(super) fn request<'a>(
        &self,
        call: &Description<'a>,
        caller: Option<&'a Caller<'a>>,
        mode: Mode,
    ) -> Request<'a> {
        let (first, rest) = match &call.args {
            Args::One(first) => (Some(first), &[][..]),
            Args::Many([first, rest @ ..]) => (Some(first), rest),
            Args::Many(none) => (None, *none),
        };
        let first_hash = match first {
            Some(first) if S::FEATURES.hot_param => hash_key(*first, &self.hasher),
            _ => None,
        };
        let Description { weight, inbound, prioritized, .. } = *call;
        Request {
            caller,
            arguments: Arguments { first_hash, rest },
            weight,
            inbound,
            prioritized,
            mode,
        }
    }

    /// Runs `body` with a call's entrance and origin: those given, else those of its surroundings.
    #[inline(always)]
    pub(crate) fn with_caller<R>(
        &self,
        given: &Context<'_>,
        body: impl FnOnce(&Caller<'_>) -> R,
    ) -> R {
        S::Ambient::with_names(
            #[inline(always)]
            |entrance, origin| {
                let entrance = given.entrance.or(entrance).filter(|name| *name != DEFAULT_CONTEXT);
                let (entrance, origin) =
                    (self.hashed(entrance), self.hashed(given.origin.or(origin)));
                body(&Caller { entrance, origin, parent: given.parent, matched: None })
            },
        )
    }

    #[inline(always)]
    fn hashed<'a>(&self, name: Option<&'a str>) -> Option<LabelName<'a>> {
        let text = name.filter(|text| !text.is_empty())?;
        let hash = if Self::USES_NAMES { self.hasher.bytes(text.as_bytes()) } else { 0 };
        Some(LabelName { text, hash })
    }

    #[inline(never)]
    pub(super) fn admit_in_context(
        &self,
        call: &Description<'_>,
        mode: Mode,
        admitted: &mut Admitted,
    ) -> Answer {
        self.with_caller(
            &call.context,
            #[inline(always)]
            |caller| self.admit_with_hooks(call, caller, mode, admitted),
        )
    }

    #[inline(always)]
    fn admit_with_hooks(
        &self,
        call: &Description<'_>,
        caller: &Caller<'_>,
        mode: Mode,
        admitted: &mut Admitted,
    ) -> Answer {
        let stored_name = match call.target {
            Target::Handle(key) if Self::HAS_HOOKS => self.names.in_slot(key.slot()),
            _ => None,
        };
        let resource = match call.target {
            Target::Name(name) => name,
            Target::Handle(_) => stored_name.as_ref().map_or("", |(_, name)| name),
        };
        let info = CallInfo {
            resource,
            context: Context {
                entrance: caller.entrance.map(|name| name.text),
                origin: caller.origin.map(|name| name.text),
                parent: caller.parent,
            },
            args: call.args.as_slice(),
            weight: call.weight,
            inbound: call.inbound,
            prioritized: call.prioritized,
        };

        let mut errands = Errands::new(self.hooks.slot().check(&info).map_err(Refusal::disowned));
        let request = self.request(call, (!info.context.is_empty()).then_some(caller), mode);
        let answer = loop {
            let resource = match call.target {
                Target::Handle(key) => key,
                Target::Name(name) => self.resolve(name),
            };
            let answer = if S::HAS_PATTERNS && resource == ResourceKey::OVERFLOW {
                self.decide_by_patterns(info.resource, caller, &{ request }, &mut errands, admitted)
            } else {
                self.decide(resource, request, Some(&mut errands), admitted)
            };
            match (answer, call.target) {
                (Some(answer), _) => break answer,
                // The name lost its slot between the lookup and the lock, or is still being set up.
                (None, Target::Name(_)) => S::Patterns::pause(),
                (None, Target::Handle(_)) => break Err(Refusal::NO_PLACE),
            }
        };
        if let Some(arrival) = errands.stray {
            self.count_stray(arrival);
        }
        if let Some(rule) = errands.system_refusal.filter(|_| S::FEATURES.dry_run) {
            self.count_system_refusal(rule);
        }
        if !H::Observer::IS_EMPTY && !answer.is_err_and(|refusal| refusal.is_shortage::<S>()) {
            // Should an observer panic, this ends the call that nobody else will get to.
            let running = answer.ok().filter(|_| mode != Mode::Check);
            let guard = running.map(|()| Entry::new(self, admitted.ticket));
            self.report(&info, &errands, answer.map(|()| admitted.wait));
            mem::forget(guard);
        }
        answer
    }

    #[cold]
    #[inline(never)]
    fn decide_by_patterns(
        &self,
        name: &str,
        caller: &Caller<'_>,
        request: &Request<'_>,
        errands: &mut Errands<H::Observer>,
        admitted: &mut Admitted,
    ) -> Option<Answer> {
        self.with_matched(name, |matched| {
            let caller = Some(&Caller { matched, ..*caller });
            self.decide(
                ResourceKey::OVERFLOW,
                Request { caller, ..*request },
                Some(errands),
                admitted,
            )
        })
    }

    fn report(
        &self,
        call: &CallInfo<'_>,
        errands: &Errands<H::Observer>,
        answer: Result<u64, Refusal>,
    ) {
        let observer = self.hooks.observer();
        errands.events.report_changes(observer, call.resource);
        if S::FEATURES.dry_run {
            errands.events.report_dry_runs(observer, call);
        }
        match answer {
            Ok(wait) => observer.passed(call, Self::HZ.duration(wait)),
            Err(refusal) => observer.refused(call, &refusal),
        }
    }

    #[cold]
    fn count_stray(&self, arrival: Arrival) {
        self.ledger.with(|ledger| ledger.count(|counts| &mut counts.nodes));
        self.with_overflow_node(|node| node.arrive(arrival));
        // Within one shard, a new node takes an idle one's place by itself.
        if Self::locate(1).0 != 0 {
            self.free_idle_nodes();
        }
    }
}
