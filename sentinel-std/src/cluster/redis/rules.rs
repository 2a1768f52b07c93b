//! Rules from a Redis key, and their changes from a channel.

use std::{fmt, str, time::Duration};

use futures_util::{StreamExt, future::select_ok};
use tokio::{sync::watch, time};

use super::{
    RedisAddress,
    address::{Connection, Target, fault},
};
use crate::{
    RuleSet, RuleSource, SourceResult,
    cluster::client::{Fault, patiently, spawn_with_runtime},
    rule_set::FileKind,
};

/// Shows that both connections work, and finds a change that nobody published.
const LOOK_EVERY: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(250);

/// The key's value or a message; `None` if the key is missing.
type News = Result<Option<Vec<u8>>, String>;

/// A [`RuleSource`] on a Redis key and a channel, as Java's `RedisDataSource` is.
///
/// To change the rules, `SET` the key and `PUBLISH` the same JSON. After a lost connection the key is read
/// again. While Redis is away, or has lost the key, the last rules stay.
///
/// ```no_run
/// use sentinel_std::{RuleKind, Sentinel, cluster::RedisRules};
///
/// let flow = RedisRules::new("redis://127.0.0.1", "rules:flow", "rules:flow").of_kind(RuleKind::Flow);
/// let sentinel = Sentinel::builder().source(flow).build()?;
/// # Ok::<(), sentinel_std::SourceError>(())
/// ```
pub struct RedisRules {
    place: Result<Place, String>,
    kind: Option<FileKind>,
    news: Option<watch::Receiver<News>>,
    /// What was last given as rules, unless an error came after.
    given: Option<Option<Vec<u8>>>,
    has_had_rules: bool,
}

#[derive(Clone)]
struct Place {
    target: Target,
    key: String,
    channel: String,
}

impl RedisRules {
    /// The key holds JSON as a rule file does: an object with an array for each kind.
    pub fn new(address: impl Into<RedisAddress>, key: &str, channel: &str) -> Self {
        let place = |target| Place { target, key: key.into(), channel: channel.into() };
        let place = address.into().parse().map(place);
        Self { place, kind: None, news: None, given: None, has_had_rules: false }
    }

    /// The key holds an array of one kind of rule, as Java's do.
    #[must_use]
    pub fn of_kind(self, kind: impl Into<FileKind>) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    fn rules_in(&mut self, news: News) -> SourceResult {
        self.given = news.clone().ok();
        let Some(bytes) = news? else {
            if self.has_had_rules {
                return Err("the key is gone; to remove its rules, set it to an empty list".into());
            }
            log::warn!("{:?} is not set, so it has no rules yet", self.name());
            return Ok(RuleSet::default());
        };
        let text = str::from_utf8(&bytes)?;
        let rules = match self.kind {
            Some(kind) => RuleSet::from_json_array(kind, text),
            None => RuleSet::from_json(text),
        }?;
        self.has_had_rules = true;
        Ok(rules)
    }
}

impl RuleSource for RedisRules {
    fn name(&self) -> String {
        let name = |place: &Place| format!("Redis key {} at {}", place.key, place.target.name);
        self.place.as_ref().map_or_else(|_| "Redis".into(), name)
    }

    fn read(&mut self) -> SourceResult {
        let place = self.place.clone()?;
        let follower = place.clone();
        let read = spawn_with_runtime("sentinel-redis", async move || {
            place.get(&mut place.connect().await?).await
        });
        let news = read?.join().map_err(|_| "the reader panicked")??.map_err(|fault| fault.cause);
        if self.news.is_none() && news.is_ok() {
            let (sender, receiver) = watch::channel(news.clone());
            spawn_with_runtime("sentinel-redis", move || follower.follow(sender))?;
            self.news = Some(receiver);
        }
        self.rules_in(news)
    }

    fn poll(&mut self) -> Option<SourceResult> {
        let receiver = self.news.as_mut().filter(|news| news.has_changed().unwrap_or(false))?;
        let news = receiver.borrow_and_update().clone();
        (self.given.is_none() || news.as_ref().ok() != self.given.as_ref())
            .then(|| self.rules_in(news))
    }
}

impl Place {
    async fn connect(&self) -> Result<Connection, Fault> {
        patiently(self.target.connect()).await?.map_err(fault)
    }

    async fn get(&self, connection: &mut Connection) -> Result<Option<Vec<u8>>, Fault> {
        patiently(redis::cmd("GET").arg(&self.key).query_async(connection)).await?.map_err(fault)
    }

    async fn follow(self, news: watch::Sender<News>) {
        let for_ever = async {
            loop {
                let Err(fault) = self.listen(&news).await;
                news.send_replace(Err(fault.cause)).ok();
                time::sleep(RETRY).await;
            }
        };
        tokio::select! {
            () = news.closed() => {}
            () = for_ever => {}
        }
    }

    /// Subscribes before it reads, so that no change falls between.
    async fn listen(&self, news: &watch::Sender<News>) -> Result<!, Fault> {
        // Every node of a cluster hears every message.
        let nodes = self.target.nodes.iter().map(|node| Box::pin(node.get_async_pubsub()));
        let (mut channel, mut messages) =
            patiently(select_ok(nodes)).await?.map_err(fault)?.0.split();
        patiently(channel.subscribe(&self.channel)).await?.map_err(fault)?;
        let (mut connection, mut stored) = (self.connect().await?, None);
        let mut looks = time::interval(LOOK_EVERY);
        looks.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                message = messages.next() => {
                    let message = message.ok_or_else(|| Fault::new("the connection was closed"))?;
                    let published = Some(message.get_payload_bytes().to_vec());
                    // Noted before anyone sees the rules, so that setting the key back is a change.
                    if self.get(&mut connection).await? == published {
                        stored = Some(published.clone());
                    }
                    news.send_replace(Ok(published)).ok();
                }
                _ = looks.tick() => {
                    patiently(channel.ping::<()>()).await?.map_err(fault)?;
                    // Rules that were published and never stored stay, until the key changes.
                    let value = self.get(&mut connection).await?;
                    if stored.as_ref() != Some(&value) {
                        news.send_replace(Ok(stored.insert(value).clone())).ok();
                    }
                }
            }
        }
    }
}

impl fmt::Debug for RedisRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RedisRules").field(&self.name()).finish()
    }
}
