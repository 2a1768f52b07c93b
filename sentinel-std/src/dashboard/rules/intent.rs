//! What the sender of a push meant to change.
//!
//! A push is the whole list, as its sender last saw it and with the change made. Only the difference
//! is applied, so that what has happened to the file since then is not undone.

use std::collections::{HashMap, VecDeque};

use super::row::Row;
use crate::dashboard::Denial;

/// Who is asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::dashboard) enum Sender {
    /// The stock dashboard, which makes one change with each push, to a list that may be out of date.
    Dashboard,
    Other,
}

impl Sender {
    /// Any client can claim to be the dashboard. All that it gains is more caution.
    pub fn of(user_agent: &[u8]) -> Self {
        if user_agent.starts_with(b"Apache-HttpAsyncClient/") {
            Self::Dashboard
        } else {
            Self::Other
        }
    }
}

/// Old rows are from the list that the sender saw, and new ones from its push.
#[derive(Default)]
pub(super) struct Intent<'a> {
    pub edited: Vec<(&'a Row, &'a Row)>,
    pub added: Vec<&'a Row>,
    pub removed: Vec<&'a Row>,
}

impl<'a> Intent<'a> {
    /// `seen` is the sender's latest list, if it has asked for one. Otherwise it means `current`.
    pub fn of(
        pushed: &'a [Row],
        seen: Option<&'a [Row]>,
        current: &'a [Row],
        sender: Sender,
    ) -> Result<Self, Denial> {
        let mut intent = Self::default();
        (intent.removed, intent.added) =
            (seen.unwrap_or(current).iter().collect(), pushed.iter().collect());
        intent.pair_by(Row::identity);

        let is_dashboard = sender == Sender::Dashboard;
        match (&intent.added[..], &intent.removed[..]) {
            ([new], [old]) if new.subject() == old.subject() => {}
            // The dashboard forgets a machine's rules on listing another's. A rule that is then
            // added from the call tree is pushed alone, as if the rest had been deleted.
            ([_], _) if is_dashboard => intent.removed.clear(),
            _ => {}
        }
        // An edit keeps the fields that the dashboard drops, so the likelier pairs are made first.
        intent.edited = intent.pair_by(|row| {
            let role = ["limitApp", "paramIdx", "grade"].map(|name| row.fields.get(name));
            format!("{:?}", (row.subject(), role))
        });
        let others = intent.pair_by(|row| row.subject().into());
        intent.edited.extend(others);

        // It also repeats the changes that were refused, and may hold a list from before a restart.
        let changes = intent.edited.len() + intent.added.len() + intent.removed.len();
        if is_dashboard && changes > 1 {
            return Err(Denial::conflict(
                "the dashboard's list is out of date; refresh it and try again",
            ));
        }
        Ok(intent)
    }

    /// Takes out the removed and added rows that have the same `key`.
    fn pair_by(&mut self, key: impl Fn(&Row) -> String) -> Vec<(&'a Row, &'a Row)> {
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        for (place, old) in self.removed.iter().enumerate() {
            let alike = waiting.entry(key(old)).or_default();
            // Of rows that look alike, the one left over should be one that can be removed.
            if old.index.is_none() { alike.push_front(place) } else { alike.push_back(place) }
        }
        let mut removed: Vec<_> = self.removed.drain(..).map(Some).collect();
        let mut pairs = Vec::new();
        self.added.retain(|&new| {
            let place = waiting.get_mut(&key(new)).and_then(VecDeque::pop_front);
            pairs.extend(place.and_then(|place| removed[place].take()).map(|old| (old, new)));
            place.is_none()
        });
        self.removed = removed.into_iter().flatten().collect();
        pairs
    }
}

pub(super) fn out_of_date() -> Denial {
    Denial::conflict(
        "the rules have changed since they were listed; refresh the list and try again",
    )
}
