//! A token source of any type, so that an instance's type does not depend on it.

use std::{
    fmt,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{TokenAnswer, TokenRequest, TokenSource};

type BoxedAnswer = Pin<Box<dyn Future<Output = TokenAnswer> + Send>>;

trait Erased: Send + Sync {
    fn ask(&self, request: &TokenRequest<'_>, counts: Arc<AnswerCounts>) -> BoxedAnswer;
    fn ask_blocking(&self, request: &TokenRequest<'_>) -> TokenAnswer;
}

impl<T: TokenSource<Asking: Send + 'static> + Send + Sync> Erased for T {
    fn ask(&self, request: &TokenRequest<'_>, counts: Arc<AnswerCounts>) -> BoxedAnswer {
        let asking = T::ask(self, request);
        Box::pin(async move { counts.note(asking.await) })
    }

    fn ask_blocking(&self, request: &TokenRequest<'_>) -> TokenAnswer {
        T::ask_blocking(self, request)
    }
}

const ANSWERS: [&str; 3] = ["granted", "denied", "unavailable"];

#[derive(Default)]
struct AnswerCounts([AtomicU64; ANSWERS.len()]);

impl AnswerCounts {
    fn note(&self, answer: TokenAnswer) -> TokenAnswer {
        let kind = match answer {
            TokenAnswer::Granted { .. } | TokenAnswer::Later(_) => 0,
            TokenAnswer::Denied { .. } => 1,
            TokenAnswer::Unavailable { .. } => 2,
        };
        self.0[kind].fetch_add(1, Relaxed);
        answer
    }
}

pub struct AnySource {
    source: Box<dyn Erased>,
    counts: Arc<AnswerCounts>,
}

impl AnySource {
    pub(crate) fn new(
        source: impl TokenSource<Asking: Send + 'static> + Send + Sync + 'static,
    ) -> Self {
        Self { source: Box::new(source), counts: Arc::default() }
    }

    /// How often it has given each kind of answer.
    #[cfg(feature = "prometheus")]
    pub(crate) fn answers(&self) -> impl Iterator<Item = (&'static str, u64)> {
        ANSWERS.into_iter().zip(self.counts.0.iter().map(|count| count.load(Relaxed)))
    }
}

impl TokenSource for AnySource {
    type Asking = BoxedAnswer;

    fn ask(&self, request: &TokenRequest<'_>) -> BoxedAnswer {
        self.source.ask(request, Arc::clone(&self.counts))
    }

    fn ask_blocking(&self, request: &TokenRequest<'_>) -> TokenAnswer {
        self.counts.note(self.source.ask_blocking(request))
    }
}

impl fmt::Debug for AnySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AnySource")
    }
}
