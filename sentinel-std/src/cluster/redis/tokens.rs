//! Leasing tokens from Redis.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use futures_util::future::try_join_all;
use redis::Script;

use super::{
    RedisAddress,
    address::{Connection, Target, fault},
    ledger::Ledger,
};
use crate::{
    cluster::{
        ConnectError, Lot, Quota, TokenAnswer, TokenClient, TokenClientBuilder,
        client::{Fault, Greeting, Health, Question, Server, patiently},
        digest,
    },
    heap::Hasher,
};

/// A process that has been silent for this long is no longer counted.
const CLIENT_LIFETIME: Duration = Duration::from_secs(3);
/// A limit of up to this many for each process is asked for call by call.
const LARGEST_UNLEASED: u64 = 100;
/// A lease is at most this part of a process's share.
const LEASES_IN_A_SHARE: u64 = 20;
const LONGEST_LEASE: Duration = Duration::from_secs(1);
/// So a pass counts for at most this part of a strict period too long.
const SLOTS_IN_A_STRICT_PERIOD: u32 = 32;
/// A refusal is believed for no longer, as others may hand tokens back.
const LONGEST_REFUSAL: Duration = Duration::from_millis(100);
/// After an outage, each process keeps to its share for this long, until all have told what they spent.
const SETTLING: Duration = Duration::from_millis(1250);
/// Likewise after an outage no longer than this, in which Redis cannot have lost anything.
const BLIP: Duration = Duration::from_millis(250);
/// Lua's numbers are exact up to 2^53.
const LARGEST_NUMBER: u64 = 1 << 50;

impl TokenClient {
    /// A client of Redis or Valkey, by its URL.
    pub fn redis(address: impl Into<RedisAddress>) -> TokenClientBuilder {
        let address = address.into();
        TokenClientBuilder::new(move |settings| {
            let target = address.parse().map_err(ConnectError)?;
            settings.start(target.name.clone(), |namespace| Redis::new(target, namespace))
        })
    }
}

/// An expiry on the server's clock, and the tokens that count until then.
type Count = (u64, u64);

struct Redis {
    target: Target,
    namespace: String,
    client_id: u64,
    take: Script,
    greet: Script,
    restore: Script,
    /// What Redis last said of each long window, to give back if it restarts empty.
    ledger: RefCell<Ledger<Count>>,
    /// Reports that Redis has counted, but that their pools will make again for want of the answer.
    counted_reports: RefCell<Ledger<(u64, Instant)>>,
    has_greeted: Cell<bool>,
    /// Whether Redis may have lost something that has not been given back.
    is_in_doubt: Cell<bool>,
    settles_at: Cell<Instant>,
    round_trip: Cell<Duration>,
}

impl Redis {
    fn new(target: Target, namespace: String) -> Self {
        Self {
            target,
            namespace,
            client_id: Hasher::random_seed(),
            take: Script::new(include_str!("take.lua")),
            greet: Script::new(include_str!("greet.lua")),
            restore: Script::new(include_str!("restore.lua")),
            ledger: RefCell::new(Ledger::new()),
            counted_reports: RefCell::new(Ledger::new()),
            has_greeted: Cell::new(false),
            is_in_doubt: Cell::new(false),
            settles_at: Cell::new(Instant::now()),
            round_trip: Cell::default(),
        }
    }

    /// Each script touches one key, so a cluster may put it anywhere.
    fn key_of(&self, Question { quota, key, .. }: &Question) -> String {
        let name = format!("sentinel:{}:{}:{}", self.namespace, quota.id, quota.window.0);
        match key {
            Some((key, _)) => format!("{name}:{}", digest(key)),
            None => name,
        }
    }

    fn clients_key(&self) -> String {
        format!("sentinel:{}:clients", self.namespace)
    }

    fn settle_for(&self, time: Duration) {
        self.settles_at.set(self.settles_at.get().max(Instant::now() + time));
    }

    /// The part of a question's report that Redis has not counted, with the milliseconds that each has left.
    fn news(&self, key: &str, question: &Question, now: Instant) -> Vec<[u64; 2]> {
        let reports = self.counted_reports.borrow();
        let live = reports.of(key).iter().filter(|(_, until)| *until > now);
        let mut counted: u64 = live.map(|(tokens, _)| tokens).sum();
        let oldest_first = question.unreported.iter().rev().filter(|(_, until)| *until > now);
        let news = oldest_first.map(|&(tokens, until)| {
            let repeated = tokens.min(counted);
            counted -= repeated;
            [tokens - repeated, (until - now).as_millis() as u64]
        });
        news.filter(|[tokens, _]| *tokens > 0).collect()
    }

    /// Counts this process among the clients. Gives their number, and whether it was missing.
    async fn check_in(&self, connection: &Connection) -> Result<(u32, bool), Fault> {
        let mut greet = self.greet.key(self.clients_key());
        greet.arg(self.client_id).arg(CLIENT_LIFETIME.as_millis() as u64);
        patiently(greet.invoke_async(&mut connection.clone())).await?.map_err(fault)
    }

    async fn give_back(&self, connection: &Connection) -> Result<(), Fault> {
        let (limits, mut checked_in) = (self.ledger.borrow().all(), Instant::now());
        for batch in limits.chunks(256) {
            // A process that was dropped from the clients meanwhile would start all over again.
            if checked_in.elapsed() >= Self::HEARTBEAT {
                checked_in = Instant::now();
                self.check_in(connection).await?;
            }
            let restore = batch.iter().map(async |(key, counts)| {
                self.restore.key(key).arg(counts).invoke_async::<()>(&mut connection.clone()).await
            });
            patiently(try_join_all(restore)).await?.map_err(fault)?;
        }
        Ok(())
    }
}

impl Server for Redis {
    type Connection = Connection;

    const HEARTBEAT: Duration = Duration::from_millis(500);

    async fn connect(&self) -> Result<Connection, Fault> {
        self.is_in_doubt.set(self.has_greeted.get());
        let mut connection = self.target.connect().await.map_err(fault)?;
        for script in [&self.take, &self.greet] {
            script.load_async(&mut connection).await.map_err(fault)?;
        }
        Ok(connection)
    }

    async fn greet(&self, connection: Connection, health: &Health) -> Result<Greeting, Fault> {
        let start = Instant::now();
        let (clients, was_missing) = self.check_in(&connection).await?;
        let round_trip = start.elapsed();
        let (outage, is_forgotten) =
            (health.outage(), self.has_greeted.replace(true) && was_missing);
        self.ledger.borrow_mut().sweep();
        self.counted_reports.borrow_mut().sweep();
        // A cluster's connection mends itself, so only an outage's length tells of a restart there.
        let is_back = round_trip <= health.deadline && outage.is_some_and(|outage| outage > BLIP);
        if self.is_in_doubt.get() || is_forgotten || is_back {
            self.is_in_doubt.set(true);
            self.settle_for(SETTLING);
            self.give_back(&connection).await?;
            self.is_in_doubt.set(false);
            self.settle_for(SETTLING);
        } else if outage.is_some() {
            self.settle_for(BLIP);
        }
        // The others may not have been counted again yet.
        let is_settled = Instant::now() >= self.settles_at.get();
        let clients = if is_settled { clients } else { clients.max(health.known_clients()) };
        Ok(Greeting { clients, round_trip })
    }

    async fn ask(
        &self,
        mut connection: Connection,
        question: &Question,
        health: &Health,
    ) -> Result<TokenAnswer, Fault> {
        let &Question { quota, needed, wanted, unspent, share_left, .. } = question;
        let (start, clients, key) = (Instant::now(), health.known_clients(), self.key_of(question));
        let is_settled = start >= self.settles_at.get();
        let (slot, tail) = slot_and_tail(&quota);
        let margin = (self.round_trip.get() * 2).min(health.deadline).as_millis() as u64 + 2;
        let lease = match quota.share(clients) {
            ..=LARGEST_UNLEASED => 0,
            share => wanted.min(share / LEASES_IN_A_SHARE),
        };
        // A server that has lost a grant would take its return from somebody else's.
        let (most, unspent) =
            if is_settled { (u64::MAX, unspent) } else { (share_left, Lot::default()) };
        let (limit, window) = (quota.total(clients), quota.window.0.into());
        let numbers = [
            limit,
            window,
            slot,
            tail,
            margin,
            clients.into(),
            needed.into(),
            lease,
            most,
            unspent.tokens,
            unspent.receipt,
        ];
        let mut take = self.take.key(&key);
        for number in numbers.into_iter().chain(self.news(&key, question, start).concat()) {
            take.arg(number.min(LARGEST_NUMBER));
        }
        let (tokens, micros, receipt, left, counts): (u64, i64, u64, u64, Vec<Count>) =
            take.invoke_async(&mut connection).await.map_err(fault)?;
        self.round_trip.set((self.round_trip.get() * 7 + start.elapsed()) / 8);
        self.ledger.borrow_mut().remember(key, counts, Duration::from_millis(window + 2 * slot));

        let (time, left) =
            (u64::try_from(micros).ok().map(Duration::from_micros), is_settled.then_some(left));
        Ok(match time {
            Some(lasts) if tokens > 0 => TokenAnswer::Granted {
                lot: Lot { tokens, receipt },
                lasts: lasts.min(LONGEST_LEASE),
                left,
            },
            _ => {
                let settling = self.settles_at.get().saturating_duration_since(start);
                let settling = if u64::from(needed) > most { settling } else { Duration::ZERO };
                let retry_after = time.map(|time| time.max(settling));
                let ask_after = retry_after.unwrap_or(Duration::MAX).min(LONGEST_REFUSAL);
                TokenAnswer::Denied { retry_after, ask_after, left }
            }
        })
    }

    fn note_answered(&self, question: &Question, is_heard: bool) {
        let Some(&(_, latest)) = question.unreported.first() else { return };
        let (key, mut reports) = (self.key_of(question), self.counted_reports.borrow_mut());
        if is_heard {
            reports.forget(&key);
        } else {
            let lifetime = latest.saturating_duration_since(Instant::now());
            reports.remember(key, question.unreported.clone(), lifetime);
        }
    }

    async fn leave(&self, mut connection: Connection) {
        let mut remove = redis::cmd("ZREM");
        remove.arg(self.clients_key()).arg(self.client_id).exec_async(&mut connection).await.ok();
    }
}

/// The milliseconds in a slot, and for which its tokens count after its end.
fn slot_and_tail(quota: &Quota) -> (u64, u64) {
    let window = quota.window.0;
    let slot = (window / quota.buckets.map_or(SLOTS_IN_A_STRICT_PERIOD, u32::from)).max(1);
    (slot.into(), if quota.buckets.is_some() { window - slot } else { window }.into())
}
