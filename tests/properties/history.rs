//! The calls that were admitted, and the rules that each one met. It decides nothing: limits are checked against it.

use std::ops::RangeInclusive;

use sentinel_std::{
    DEFAULT_CONTEXT, Key, Owner, Rule,
    rule::{Callers, FlowLimit, FlowRule, KeyLimit, KeyRoom, KeyRule, Scope},
    view::OverflowCounts,
};

use crate::{
    case::{Case, Event},
    steps::{Mode, Request, Step},
};

pub struct Pass {
    pub request: Request,
    pub arrival: u64,
    pub start: u64,
    /// The bucket that it counts in. There are two if a queue hides whether it borrowed.
    pub buckets: RangeInclusive<u64>,
    pub is_running: bool,
}

/// The origin or key whose calls a rule counts apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    All,
    Origin(&'static str),
    Key(u64),
}

/// A rule in force, and the passes that it has had to remember since it was loaded or edited.
struct Watch {
    owner: Owner,
    rule: Rule<'static>,
    passes: Vec<(Group, usize)>,
}

/// A call that was admitted just now, and one of the rules that apply to it.
pub struct Meeting<'a> {
    pub rule: Rule<'static>,
    pub group: Group,
    pub call: &'a Pass,
    /// The earlier calls of the group under this rule.
    pub peers: Vec<&'a Pass>,
    /// All earlier calls.
    pub earlier: &'a [Pass],
    pub hz: u64,
}

/// Runs the case, and shows `check` each meeting. Gives how many it said that it checked.
pub fn follow(case: &mut Case, check: impl Fn(&Meeting<'_>) -> bool) -> u64 {
    let (mut passes, mut watches) = (Vec::<Pass>::new(), Vec::new());
    let (hz, mut checked, mut has_shed_keys) = (case.subject.hz(), 0, false);
    while let Some(step) = case.next_step() {
        let before = case.subject.overflow_counts();
        match (case.take(&step), step) {
            (Event::Loaded(Ok(())), Step::Load(owner, rules)) => {
                reload(&mut watches, owner, &rules);
                has_shed_keys |=
                    case.subject.overflow_counts().keys_replaced > before.keys_replaced;
            }
            (_, Step::End(number, _)) => passes[number].is_running = false,
            (Event::Admitted { number, start }, Step::Call(request)) => {
                let rules: Vec<_> = watches.iter().map(|watch| watch.rule).collect();
                let call = Pass::new(request, (case.now, start), &rules, hz);
                for watch in &mut watches {
                    let Some(group) = group_under(&watch.rule, &request, &rules) else { continue };
                    let counts = (before, case.subject.overflow_counts());
                    // A running key that a lower capacity dropped gives back places that others took.
                    let is_exact = !has_shed_keys || group == Group::All || !watch.counts_running();
                    if watch.make_room(counts, &passes, case.now) && is_exact {
                        let peers = watch.passes_of(group, &passes).collect();
                        let (rule, call, earlier) = (watch.rule, &call, &passes[..]);
                        checked +=
                            u64::from(check(&Meeting { rule, group, call, peers, earlier, hz }));
                        watch.passes.push((group, number));
                    }
                }
                passes.push(call);
            }
            _ => {}
        }
    }
    checked
}

fn reload(watches: &mut Vec<Watch>, owner: Owner, rules: &[Rule<'static>]) {
    let mut in_force: Vec<Rule> = Vec::new();
    for rule in rules.iter().filter(|rule| !rule.is_dry_run()) {
        if !in_force.iter().any(|earlier| without_room(*earlier) == without_room(*rule)) {
            in_force.push(*rule);
        }
    }
    watches.retain(|watch| watch.owner != owner || in_force.contains(&watch.rule));
    in_force
        .retain(|rule| !watches.iter().any(|watch| (watch.owner, watch.rule) == (owner, *rule)));
    watches.extend(in_force.into_iter().map(|rule| Watch { owner, rule, passes: Vec::new() }));
}

/// Flow rules that differ only in their room for origins count as one.
fn without_room(mut rule: Rule<'_>) -> Rule<'_> {
    if let Rule::Flow(FlowRule { callers: Callers::Others(room), .. }) = &mut rule {
        *room = KeyRoom::DEFAULT;
    }
    rule
}

/// `None` if the rule does not apply to the call.
fn group_under(rule: &Rule<'_>, call: &Request, rules: &[Rule<'_>]) -> Option<Group> {
    if rule.resource().map_or(!call.is_inbound, |resource| resource != call.resource) {
        return None;
    }
    let names_origin = |rule: &Rule<'_>| {
        matches!(rule, Rule::Flow(rule)
            if (rule.resource, rule.callers) == (call.resource, Callers::Origin(call.origin)))
    };
    let context = if call.entrance.is_empty() { DEFAULT_CONTEXT } else { call.entrance };
    match *rule {
        Rule::Flow(FlowRule { scope: Scope::Context(name), .. }) if name != context => None,
        Rule::Flow(FlowRule { callers: Callers::Origin(_), .. }) => {
            names_origin(rule).then_some(Group::All)
        }
        Rule::Flow(FlowRule { callers: Callers::Others(_), .. }) => {
            let is_other = !call.origin.is_empty() && !rules.iter().any(names_origin);
            is_other.then_some(Group::Origin(call.origin))
        }
        Rule::HotParam(rule) => {
            let index = isize::from(rule.policy.argument);
            let index = if index < 0 { call.args.len() as isize + index } else { index };
            let Key::Unsigned(key) = call.args.get(usize::try_from(index).ok()?)? else {
                return None;
            };
            Some(Group::Key(*key))
        }
        _ => Some(Group::All),
    }
}

/// The count that holds for a key.
pub fn count_of(rule: &KeyRule<'_>, group: Group) -> u64 {
    let is_group = |key| matches!(key, Key::Unsigned(key) if group == Group::Key(key));
    let exception = rule.exceptions.iter().find(|(key, _)| is_group(*key));
    exception.map_or(rule.policy.count, |(_, count)| *count)
}

pub fn weight_of<'a>(passes: impl IntoIterator<Item = &'a Pass>) -> u64 {
    passes.into_iter().map(|pass| u64::from(pass.request.weight)).sum()
}

pub fn bucket_at(tick: u64, hz: u64) -> u64 {
    tick / hz * 2 + u64::from(tick % hz >= hz.div_ceil(2))
}

impl Pass {
    fn new(request: Request, (arrival, start): (u64, u64), rules: &[Rule<'_>], hz: u64) -> Self {
        let has_queue = rules.iter().any(|rule| match rule {
            _ if rule.resource() != Some(request.resource) => false,
            Rule::Flow(rule) => {
                matches!(rule.limit, FlowLimit::Paced { .. } | FlowLimit::WarmUpPaced { .. })
            }
            Rule::HotParam(rule) => matches!(rule.policy.limit, KeyLimit::Paced { .. }),
            _ => false,
        });
        let bucket = bucket_at(arrival, hz);
        let last = bucket + u64::from(request.is_prioritized && bucket_at(start, hz) > bucket);
        let buckets = if has_queue { bucket..=last } else { last..=last };
        Self { request, arrival, start, buckets, is_running: request.mode != Mode::Check }
    }
}

impl Watch {
    fn passes_of<'a>(&self, group: Group, passes: &'a [Pass]) -> impl Iterator<Item = &'a Pass> {
        self.passes.iter().filter(move |(of, _)| *of == group).map(|(_, number)| &passes[*number])
    }

    fn counts_running(&self) -> bool {
        match self.rule {
            Rule::Flow(rule) => rule.limit == FlowLimit::Concurrency,
            Rule::HotParam(rule) => rule.policy.limit == KeyLimit::Concurrency,
            _ => false,
        }
    }

    /// Forgets what a full rule may have forgotten for a newcomer. `false` if the call may have gone uncounted.
    fn make_room(
        &mut self,
        (before, after): (OverflowCounts, OverflowCounts),
        passes: &[Pass],
        now: u64,
    ) -> bool {
        let room = match self.rule {
            Rule::Flow(FlowRule { callers: Callers::Others(room), .. }) => room,
            Rule::HotParam(rule) => rule.policy.room,
            _ => return true,
        };
        if after.keys_replaced > before.keys_replaced {
            let kept = self.passes.iter().filter(|(group, _)| self.must_keep(*group, passes, now));
            self.passes = kept.copied().collect();
        }
        !room.pass_when_full || after.keys_uncounted == before.keys_uncounted
    }

    /// Whether the group is surely running or at its limit, so that it may not be replaced.
    fn must_keep(&self, group: Group, passes: &[Pass], now: u64) -> bool {
        let just_now = weight_of(
            self.passes_of(group, passes).filter(|pass| pass.start == now && pass.arrival == now),
        );
        match self.rule {
            _ if self.counts_running() => true,
            Rule::Flow(rule) if rule.count.floor() > 0 => match rule.limit {
                FlowLimit::Paced { .. } | FlowLimit::WarmUpPaced { .. } => false,
                _ => just_now >= rule.count.floor(),
            },
            Rule::HotParam(rule) => match rule.policy.limit {
                KeyLimit::Concurrency | KeyLimit::Paced { .. } => false,
                KeyLimit::Tokens { burst, .. } => {
                    just_now >= count_of(&rule, group).saturating_add(burst.into())
                }
            },
            _ => false,
        }
    }
}
