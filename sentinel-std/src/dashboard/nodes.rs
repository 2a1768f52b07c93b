//! The call tree and the list of resources, as the dashboard's nodes.

use std::{
    collections::{BTreeMap, HashMap},
    iter,
};

use sentinel_nostd::{BreakerState, Clock, Counts, Stats, view::OVERFLOW_RESOURCE};
use serde::Serialize;

use crate::{
    Engine,
    heap::Name,
    view::{NodeView, TreeNode},
};

const ROOT_NAME: &str = "machine-root";

/// Where the figures for one second come from.
#[derive(Clone, Copy)]
pub(super) enum Rates {
    /// The window that rules go by, as in Java. It holds from half a second to a whole one.
    Window,
    LastSecond,
}

#[derive(Clone, Copy, Default)]
struct Figures {
    active: u64,
    second: Counts,
    minute: Counts,
}

impl Figures {
    fn new(window: Stats, minute: Counts) -> Self {
        let Stats { passed, refused, completed, failed, response_time, active, .. } = window;
        Self {
            active,
            second: Counts { passed, refused, completed, failed, response_time },
            minute,
        }
    }

    fn include(&mut self, child: Self) {
        self.active = self.active.saturating_add(child.active);
        self.second = self.second + child.second;
        self.minute = self.minute + child.minute;
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Node<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_id: Option<String>,
    resource: &'a str,
    thread_num: u64,
    pass_qps: u64,
    block_qps: u64,
    total_qps: u64,
    success_qps: u64,
    exception_qps: u64,
    average_rt: u64,
    one_minute_pass: u64,
    one_minute_block: u64,
    one_minute_exception: u64,
    one_minute_total: u64,
    timestamp: u64,
    /// Not Java's: the dashboard ignores it, and `sentinel top` shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    breaker: Option<String>,
}

impl<'a> Node<'a> {
    fn new(resource: &'a str, Figures { active, second, minute }: Figures, timestamp: u64) -> Self {
        Self {
            id: None,
            parent_id: None,
            resource,
            thread_num: active,
            pass_qps: second.passed,
            block_qps: second.refused,
            total_qps: second.passed.saturating_add(second.refused),
            success_qps: second.completed,
            exception_qps: second.failed,
            average_rt: mean_millis(second),
            one_minute_pass: minute.passed,
            one_minute_block: minute.refused,
            one_minute_exception: minute.failed,
            one_minute_total: minute.passed.saturating_add(minute.refused),
            timestamp,
            breaker: None,
        }
    }

    fn placed(self, id: usize, parent: Option<usize>) -> Self {
        Self { id: Some(id.to_string()), parent_id: parent.map(|id| id.to_string()), ..self }
    }
}

pub(super) fn mean_millis(counts: Counts) -> u64 {
    counts.response_time.as_millis().checked_div(counts.completed.into()).unwrap_or(0) as u64
}

/// Every resource, and the overflow node once it has been used.
pub(super) fn all<C: Clock, H>(
    engine: &Engine<C, H>,
) -> impl Iterator<Item = (String, NodeView<'_, C, H>)> {
    let is_used = engine.overflow().totals().is_some_and(|totals| totals != Counts::default());
    let overflow = is_used.then(|| (OVERFLOW_RESOURCE.into(), engine.overflow()));
    engine.resources().map(|(name, node)| (String::from(&*name), node)).chain(overflow)
}

pub(super) fn resources<C: Clock, H>(
    engine: &Engine<C, H>,
    timestamp: u64,
    rates: Rates,
    hides_idle: bool,
) -> String {
    let views: Vec<_> = all(engine).collect();
    let nodes = views.iter().map(|(name, view)| {
        let mut figures = Figures::new(view.stats(), view.minute().unwrap_or_default());
        if let Rates::LastSecond = rates {
            figures.second = view.second(1).unwrap_or_default();
        }
        let breaker = view.breaker_state().as_ref().map(BreakerState::to_string);
        Node { breaker, ..Node::new(name, figures, timestamp) }
    });
    to_json(&nodes.filter(|node| !hides_idle || node.one_minute_total > 0).collect::<Vec<_>>())
}

/// A resource's node in one context, with the resource's minute: contexts keep none of their own.
type Branch = (TreeNode<Name>, Counts);

/// The root, and then each entrance with the nodes below it. A parent comes before its children.
pub(super) fn tree<C: Clock, H>(engine: &Engine<C, H>, timestamp: u64) -> String {
    let branches = engine
        .resources()
        .flat_map(|(_, view)| view.contexts().zip(iter::repeat(view.minute().unwrap_or_default())));
    let branches: Vec<Branch> = branches.collect();
    let mut contexts = BTreeMap::<_, Vec<_>>::new();
    for branch in &branches {
        contexts.entry(branch.0.context()).or_default().push(branch);
    }

    let mut whole = Figures::default();
    let mut nodes = vec![Node::new(ROOT_NAME, whole, timestamp)];
    for (context, branches) in contexts {
        let (entrance, mut sum) = (nodes.len(), Figures::default());
        nodes.push(Node::new(context, sum, timestamp));
        for ((branch, minute), parent) in parents_first(&branches) {
            let figures = Figures::new(branch.stats, *minute);
            if branch.parent.is_none() {
                sum.include(figures);
            }
            let parent = parent.map_or(entrance, |nth| entrance + 1 + nth);
            nodes.push(
                Node::new(&branch.resource, figures, timestamp).placed(nodes.len(), Some(parent)),
            );
        }
        nodes[entrance] = Node::new(context, sum, timestamp).placed(entrance, Some(0));
        whole.include(sum);
    }
    nodes[0] = Node::new(ROOT_NAME, whole, timestamp).placed(0, None);
    to_json(&nodes)
}

/// One context's nodes, each with its parent's place in the result.
fn parents_first<'a>(branches: &[&'a Branch]) -> Vec<(&'a Branch, Option<usize>)> {
    let by_name: HashMap<&str, _> =
        branches.iter().map(|&branch| (&*branch.0.resource, branch)).collect();
    let mut places = HashMap::<&str, Option<usize>>::new();
    let mut ordered = Vec::with_capacity(branches.len());
    for &branch in branches {
        // A parent may have no node in this context, and reclaimed names may even close a loop.
        let (mut unplaced, mut next) = (Vec::new(), Some(branch));
        while let Some(ancestor) = next.filter(|next| !places.contains_key(&*next.0.resource)) {
            places.insert(&ancestor.0.resource, None);
            unplaced.push(ancestor);
            next = ancestor.0.parent.as_deref().and_then(|parent| by_name.get(parent).copied());
        }
        for ancestor in unplaced.into_iter().rev() {
            let parent = ancestor.0.parent.as_deref().and_then(|parent| *places.get(parent)?);
            places.insert(&ancestor.0.resource, Some(ordered.len()));
            ordered.push((ancestor, parent));
        }
    }
    ordered
}

fn to_json(nodes: &[Node<'_>]) -> String {
    serde_json::to_string(nodes).expect("nodes hold only text and integers")
}
