//! The rule pages: listing the rules in force, and carrying a push into the file and the instance.

mod cluster;
mod intent;
mod listing;
mod plan;
mod row;
mod save;
mod store;

use std::{collections::HashMap, path::PathBuf, sync::Mutex};

use intent::Intent;
pub(super) use intent::Sender;
use plan::Side;
use row::{Row, Standing};
use sentinel_nostd::{Clock, RuleKind};
use store::Store;
pub(crate) use store::UnsavedRules;

use super::Denial;
use crate::{
    RuleFile, Sentinel,
    rule_set::edit::{Changes, RuleText},
    sync::lock,
};

/// The rules as the port keeps them. Pushes take turns.
pub(super) struct Book(Mutex<Pages>);

struct Pages {
    store: Store,
    /// The list that each sender is taken to hold.
    seen: HashMap<(RuleKind, Sender), Vec<Row>>,
}

impl Book {
    pub fn new<C: Clock, H>(
        sentinel: &Sentinel<C, H>,
        allows_writes: bool,
        files: &[PathBuf],
    ) -> Result<Self, String> {
        let store = Store::new(sentinel, allows_writes, files)?;
        Ok(Self(Mutex::new(Pages { store, seen: HashMap::new() })))
    }

    /// Every owner's rules of `kind`, as JSON.
    pub fn list<C: Clock, H>(
        &self,
        sentinel: &Sentinel<C, H>,
        kind: RuleKind,
        sender: Sender,
    ) -> String {
        let Pages { store, seen } = &mut *lock(&self.0);
        let editable = store.open(sentinel, kind).ok();
        let rows = listing::rows(sentinel, kind, editable.as_ref(), store.standing_of_others());
        let fields: Vec<_> = rows.iter().map(|row| &row.fields).collect();
        let json = serde_json::to_string(&fields).expect("fields are JSON already");
        if editable.is_some() {
            seen.insert((kind, sender), rows);
        }
        json
    }

    /// Applies all of a push or none of it, and says how much it changed.
    pub fn push<C: Clock, H>(
        &self,
        sentinel: &Sentinel<C, H>,
        kind: RuleKind,
        data: &str,
        sender: Sender,
    ) -> Result<String, Denial> {
        let Pages { store, seen } = &mut *lock(&self.0);
        let editable = store.open(sentinel, kind)?;
        let pushed = RuleText::parse(RuleFile::of_kind(kind, "data"), data.into());
        let pushed = pushed.map_err(Denial::bad_request)?;
        let (pushed_rows, current_rows) = (
            rows_of_push(&pushed, kind)?,
            listing::rows(sentinel, kind, Some(&editable), Standing::Foreign),
        );

        let list = seen.get(&(kind, sender)).map(Vec::as_slice);
        let changes = plan::changes(
            kind,
            Intent::of(&pushed_rows, list, &current_rows, sender)?,
            sender,
            &Side { rules: editable.text.spelled(kind).collect(), rows: &current_rows },
            &Side { rules: pushed.spelled(kind).collect(), rows: &pushed_rows },
        )?;
        if !changes.is_empty() {
            let text = editable.text.changed(kind, &changes).map_err(Denial::conflict)?;
            editable.replace(sentinel, text)?;
        }

        // The dashboard keeps what it pushed. A script's next push may well start from nothing.
        match sender {
            Sender::Dashboard => seen.insert((kind, sender), pushed_rows),
            Sender::Other => seen.remove(&(kind, sender)),
        };
        let Changes { edited, added, removed } = changes;
        Ok(format!("{} added, {} edited, {} removed", added.len(), edited.len(), removed.len()))
    }
}

/// Each row has the index of its rule in the push, even one that a listing would make read-only.
fn rows_of_push(pushed: &RuleText, kind: RuleKind) -> Result<Vec<Row>, Denial> {
    let mut all = Vec::new();
    for (index, spelled) in pushed.spelled(kind).enumerate() {
        let rows = Row::of_spelled(spelled, Standing::Editable(index));
        if rows.is_empty() && spelled.written.rule().is_dry_run() {
            let fault = spelled.written.fault(Some("dryRun"), "can be set only in a file");
            return Err(Denial::bad_request(fault));
        }
        all.extend(rows.into_iter().map(|row| Row { index: Some(index), ..row }));
    }
    Ok(all)
}
