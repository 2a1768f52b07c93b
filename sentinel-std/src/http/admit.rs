//! From a request to its call, or to the answer that refuses it.

use bytes::Bytes;
use http::{Request, Response};
use sentinel_nostd::{
    Clock, Hooks,
    adapter::{Answered, TokenWait, Unreserved},
};

use super::{
    Refused, RequestHead,
    client::{ClientKey, Sender},
    grpc::UnprovenMethod,
    held::Held,
    matched::Matched,
    setup::Setup,
};
use crate::{
    Refusal,
    layer::{Admission, Asking, CallDetails},
};

/// The rare ones are boxed, as it is moved on every request.
pub(super) enum Verdict<C: Clock, H: Hooks> {
    Admitted(Admission<C, H>, Option<Box<UnprovenMethod>>),
    Waiting(Box<(TokenWait<Asking>, Held<C, H>)>),
    Refused(Box<Response<Bytes>>),
}

impl<C: Clock, H: Hooks> Setup<C, H> {
    /// `earlier` is what a request that waited for a token source comes back with.
    #[inline]
    pub fn admit<B>(
        &self,
        request: &mut Request<B>,
        earlier: Option<Box<(Answered, Held<C, H>)>>,
    ) -> Verdict<C, H> {
        let Self { sentinel, policy } = self;
        let is_inbound = policy.is_inbound;
        // A proxy's outbound request may still carry the route that it came in by.
        let matched =
            if is_inbound { Matched::of(request.extensions_mut()) } else { Matched::default() };
        let mut head = RequestHead::of(request);
        let sender = if is_inbound { policy.clients.sender_of(&head) } else { Sender::default() };
        head.client = sender.address;
        let client_key = ClientKey::of(head.client);

        let mut details = CallDetails::new(&policy.unmatched, is_inbound);
        let is_resource = |name: &str| sentinel.node(name).is_some();
        let unproven = policy.routes.describe(&head, &matched, is_resource, &mut details);
        if let Some(origin) = sender.origin {
            details.set_origin(origin);
        }
        if let Some(describe) = &policy.describe {
            describe(&head, &mut details);
        }
        if is_inbound && !details.is_exempt {
            if earlier.is_none() {
                sender.report_fault(sentinel.fault_counts());
            }
            details.push_argument(client_key.as_bytes());
        }

        let (answered, held) = match earlier {
            Some(earlier) => (Some(earlier.0), earlier.1),
            None => match Held::ask(sentinel, &head, &details) {
                Ok(held) => (None, held),
                Err(refusal) => return self.refuse(&head, refusal),
            },
        };
        match Admission::ask(sentinel, &details, answered) {
            Ok(admission) => Verdict::Admitted(held.join(admission), unproven),
            Err(Unreserved::Waiting(tokens)) => Verdict::Waiting(Box::new((tokens, held))),
            Err(Unreserved::Refused(refusal)) => {
                held.refund();
                self.refuse(&head, refusal)
            }
        }
    }

    fn refuse(&self, head: &RequestHead<'_>, refusal: Refusal) -> Verdict<C, H> {
        Verdict::Refused(Box::new(match &self.policy.answer {
            Some(answer) => answer(head, refusal),
            None => Refused(refusal).response_to(head.headers),
        }))
    }
}
