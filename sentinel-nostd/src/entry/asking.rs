//! A call that a shared rule has no tokens for: asking the source outside any lock, and judging it again.

use core::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use super::{
    Call, Reservation,
    admit::{Description, Target, Tokens},
    decide::{Admitted, Answer},
};
use crate::{
    chain::{Posted, Sentinel},
    slots::{Engine, Mode, Refusal, log::Hooks},
    storage::{Names, Storage},
    time::Clock,
    tokens::{TokenAnswer, TokenRequest, TokenSource},
};

/// A call asks once for each of its shared rules, and again if others took what it was granted.
/// This ends it, whatever the source does.
const MOST_QUESTIONS: u8 = 64;

pub(super) type Asking<S> = <<S as Storage>::TokenSource as TokenSource>::Asking;

/// A call's latest question, and how long it has been asking.
#[derive(Clone, Copy)]
struct Inquiry {
    posted: Posted,
    since: u64,
    questions: u8,
}

pin_project_lite::pin_project! {
    /// A call's wait for its token source. Dropping it loses the grant.
    #[must_use = "futures do nothing unless polled"]
    pub struct TokenWait<F> {
        #[pin]
        asking: F,
        inquiry: Inquiry,
    }
}

/// What a [`TokenWait`] brings.
pub struct Answered(Inquiry, TokenAnswer);

/// Why [`Call::reserve_or_ask`] gave no reservation.
#[derive(Debug)]
pub enum Unreserved<F> {
    /// The call is refused.
    Refused(Refusal),
    /// Make the same call again with what this brings.
    Waiting(TokenWait<F>),
}

impl<F: Future<Output = TokenAnswer>> Future for TokenWait<F> {
    type Output = Answered;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Answered> {
        let this = self.project();
        this.asking.poll(task).map(|answer| Answered(*this.inquiry, answer))
    }
}

impl<F> fmt::Debug for TokenWait<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TokenWait")
    }
}

impl fmt::Debug for Answered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Answered").field(&self.1).finish()
    }
}

impl<'s, C: Clock, S: Storage, H: Hooks> Call<'s, '_, C, S, H> {
    /// As [`reserve`](Self::reserve), but it leaves a wait for a token source to you as well.
    #[doc(hidden)]
    #[inline(always)]
    pub fn reserve_or_ask(
        self,
        answered: Option<Answered>,
    ) -> Result<Reservation<'s, C, S, H>, Unreserved<Asking<S>>> {
        let Self { sentinel, described } = self;
        let earlier = answered.map(|answered| sentinel.take_in(answered));
        let admitted = match sentinel.admit(described, Mode::Queue, Tokens::Report) {
            Ok(admitted) => admitted,
            Err(shortage) if shortage.is_shortage::<S>() => {
                // Copies, so that the usual call's own stay in registers.
                let (call, mut apart) = ((&{ described }, Mode::Queue), Admitted::BLANK);
                match sentinel.ask_once(call, shortage, earlier, &mut apart, S::TokenSource::ask) {
                    Step::Asked(inquiry, asking) => {
                        return Err(Unreserved::Waiting(TokenWait { asking, inquiry }));
                    }
                    Step::Decided(answer) => answer.map(|()| apart).map_err(Unreserved::Refused)?,
                }
            }
            Err(refusal) => return Err(Unreserved::Refused(refusal)),
        };
        Ok(Reservation::new(sentinel, admitted))
    }
}

enum Step<A> {
    Asked(Inquiry, A),
    Decided(Answer),
}

impl<C: Clock, S: Storage, H: Hooks> Sentinel<C, S, H> {
    /// Decides a call that met `shortage`, and blocks for each answer that it takes.
    #[cold]
    #[inline(never)]
    pub(super) fn admit_by_asking(
        &self,
        call: &Description<'_>,
        mode: Mode,
        mut shortage: Refusal,
        admitted: &mut Admitted,
    ) -> Answer {
        let mut earlier = None;
        loop {
            match self.ask_once(
                (call, mode),
                shortage,
                earlier,
                admitted,
                S::TokenSource::ask_blocking,
            ) {
                Step::Decided(answer) => return answer,
                Step::Asked(inquiry, answer) => {
                    earlier = Some(self.take_in(Answered(inquiry, answer)))
                }
            }
            match self.admit_in_context(call, mode, admitted) {
                Err(again) if again.is_shortage::<S>() => shortage = again,
                answer => return answer,
            }
        }
    }

    /// Puts the call's next question with `ask`, unless the call can be decided without.
    #[cold]
    #[inline(never)]
    fn ask_once<A>(
        &self,
        (call, mode): (&Description<'_>, Mode),
        mut shortage: Refusal,
        earlier: Option<Inquiry>,
        admitted: &mut Admitted,
        ask: impl FnOnce(&S::TokenSource, &TokenRequest<'_>) -> A,
    ) -> Step<A> {
        let now = self.clock.now();
        let (since, questions) = earlier.map_or((now, 0), |last| (last.since, last.questions));
        loop {
            let resource = match call.target {
                Target::Handle(key) => Some(key),
                Target::Name(name) => self.names.find(name),
            };
            let question = resource.and_then(|resource| {
                let request = self.request(call, None, mode);
                self.question_for(
                    (resource, shortage.packed_rule()),
                    &request,
                    call.args.as_slice(),
                )
            });
            match (question, self.storage.token_source()) {
                (Some((posted, mut request)), Some(source)) if questions < MOST_QUESTIONS => {
                    request.waited = Self::HZ.duration(now.saturating_sub(since));
                    let inquiry = Inquiry { posted, since, questions: questions + 1 };
                    return Step::Asked(inquiry, ask(source, &request));
                }
                (Some((posted, _)), _) => {
                    let (retry_after, ask_after) = (Some(Duration::ZERO), Duration::ZERO);
                    self.receive_tokens(
                        posted,
                        TokenAnswer::Denied { retry_after, ask_after, left: None },
                    );
                }
                (None, _) => {}
            }
            match self.admit_in_context(call, mode, admitted) {
                Err(again) if again.is_shortage::<S>() => shortage = again,
                answer => return Step::Decided(answer),
            }
        }
    }

    #[cold]
    fn take_in(&self, Answered(inquiry, answer): Answered) -> Inquiry {
        self.receive_tokens(inquiry.posted, answer);
        inquiry
    }
}
