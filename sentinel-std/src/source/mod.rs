//! Rules that change while the program runs: sources, and the threads that follow them.

mod error;
mod feed;
mod file;
#[cfg(feature = "dashboard")]
mod rewriting;

use std::{
    any::Any,
    error::Error,
    sync::Arc,
    time::{Duration, SystemTime},
};

#[cfg(feature = "dashboard")]
pub(crate) use error::Escaped;
pub use error::SourceError;
use feed::Feed;
pub(crate) use file::FileSource;
use sentinel_nostd::{Clock, Owner};

use crate::{RuleSet, Sentinel, worker::Worker};

const POLL_PERIOD: Duration = Duration::from_millis(200);

/// All of a source's rules, or why it has none to give.
pub type SourceResult = Result<RuleSet, Box<dyn Error + Send + Sync>>;

/// A store of rules that an instance follows. [`Builder::source`](crate::Builder::source) adds one.
///
/// Each source has a thread of its own, so its methods may block. If one fails or panics, the
/// source's last good rules stay in force.
///
/// ```
/// use std::sync::mpsc::{self, Receiver};
///
/// use sentinel_std::{RuleSet, RuleSource, Sentinel, SourceResult};
///
/// /// Rules that another part of the program receives.
/// struct Pushed {
///     latest: String,
///     updates: Receiver<String>,
/// }
///
/// impl RuleSource for Pushed {
///     fn name(&self) -> String {
///         "pushed rules".into()
///     }
///
///     fn read(&mut self) -> SourceResult {
///         if let Some(text) = self.updates.try_iter().last() {
///             self.latest = text;
///         }
///         Ok(RuleSet::from_json(&self.latest)?)
///     }
///
///     fn poll(&mut self) -> Option<SourceResult> {
///         self.latest = self.updates.try_recv().ok()?;
///         Some(self.read())
///     }
/// }
///
/// let (push, updates) = mpsc::channel();
/// let source = Pushed { latest: r#"{"flow": []}"#.into(), updates };
/// let sentinel = Sentinel::builder().source(source).build()?;
///
/// push.send(r#"{"flow": [{"resource": "orders", "count": 100}]}"#.into())?;
/// sentinel.reload()?;
/// assert_eq!(sentinel.sources()[0].rules, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait RuleSource: Any + Send {
    /// What logs and [`SourceStatus`] call it. Leave passwords out.
    fn name(&self) -> String;

    /// The rules as they are now. It is called at start-up, by [`Sentinel::reload`], and after a panic.
    fn read(&mut self) -> SourceResult;

    /// What has changed since the last answer, if anything. It is called every 200 ms.
    ///
    /// An error stands until rules are returned, so return them on recovery even if they are the same.
    fn poll(&mut self) -> Option<SourceResult>;
}

/// How following one source has gone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceStatus {
    /// The source's name: for a file, its absolute path.
    pub name: String,
    /// The owner of its rules.
    pub owner: Owner,
    /// How many rules its last good load had.
    pub rules: usize,
    /// When that load was.
    pub loaded_at: SystemTime,
    /// Its good loads, counting the one at start-up.
    pub loads: u64,
    /// Its failures. One that repeats counts once.
    pub failures: u64,
    /// Why the rules in force are not the source's latest, if they are not.
    pub error: Option<SourceError>,
}

/// A source and its thread.
pub(crate) struct Watch {
    feed: Arc<Feed>,
    _worker: Worker,
}

impl<C: Clock + Send + Sync + 'static, H: Send + Sync + 'static> Sentinel<C, H> {
    /// Loads every source, and then starts a thread for each.
    pub(crate) fn follow(
        &self,
        sources: Vec<Box<dyn RuleSource>>,
    ) -> Result<Vec<Watch>, SourceError> {
        let open = |(index, source): (usize, Box<dyn RuleSource>)| match u8::try_from(index) {
            Ok(number) => Feed::open(Owner::Watched(number), source, self),
            Err(_) => Err(SourceError::new(&source.name(), "at most 256 sources can be watched")),
        };
        let feeds: Vec<_> = sources.into_iter().enumerate().map(open).collect::<Result<_, _>>()?;
        feeds.into_iter().map(|feed| self.start_watch(Arc::new(feed))).collect()
    }

    fn start_watch(&self, feed: Arc<Feed>) -> Result<Watch, SourceError> {
        let (polled, instance) = (Arc::clone(&feed), self.downgrade());
        match Worker::spawn("sentinel-rules", POLL_PERIOD, move || polled.poll(&instance)) {
            Ok(worker) => Ok(Watch { feed, _worker: worker }),
            Err(error) => Err(SourceError::new(&feed.status().name, error)),
        }
    }
}

impl<C: Clock, H> Sentinel<C, H> {
    /// The status of each watched source, in the order that they were added. It never waits for one.
    pub fn sources(&self) -> Vec<SourceStatus> {
        self.watches().iter().map(|watch| watch.feed.status()).collect()
    }

    /// Reads and loads every watched source now, without waiting for a file to settle.
    ///
    /// # Errors
    ///
    /// The first source that failed. It keeps its last good rules, and the others are still loaded.
    pub fn reload(&self) -> Result<(), SourceError> {
        let outcomes: Vec<_> = self.watches().iter().map(|watch| watch.feed.reload(self)).collect();
        outcomes.into_iter().collect()
    }
}
