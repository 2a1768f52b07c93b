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
    matched::Matched,
    setup::Setup,
};
use crate::{
    Refusal,
    layer::{Admission, Asking, CallDetails},
};

/// What a request holds from before its route is asked.
#[cfg(feature = "gateway")]
pub(super) type Held<C, H> = crate::gateway::GatewayPass<C, H>;
#[cfg(not(feature = "gateway"))]
pub(super) type Held<C, H> = std::marker::PhantomData<fn(C, H)>;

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
            Some(earlier) => (Some(earlier.0), Ok(earlier.1)),
            None => (None, self.ask_gateway(&head, &details)),
        };
        let refusal = match held.map(|held| (Admission::ask(sentinel, &details, answered), held)) {
            #[cfg(feature = "gateway")]
            Ok((Ok(admission), pass)) => {
                return Verdict::Admitted(admission.holding(pass), unproven);
            }
            #[cfg(not(feature = "gateway"))]
            Ok((Ok(admission), _)) => return Verdict::Admitted(admission, unproven),
            Ok((Err(Unreserved::Waiting(tokens)), held)) => {
                return Verdict::Waiting(Box::new((tokens, held)));
            }
            Ok((Err(Unreserved::Refused(refusal)), _pass)) => {
                #[cfg(feature = "gateway")]
                _pass.refund();
                refusal
            }
            Err(refusal) => refusal,
        };
        Verdict::Refused(Box::new(self.answer(&head, refusal)))
    }

    #[inline(always)]
    #[cfg_attr(not(feature = "gateway"), expect(unused_variables))]
    fn ask_gateway(
        &self,
        head: &RequestHead<'_>,
        details: &CallDetails<'_>,
    ) -> Result<Held<C, H>, Refusal> {
        #[cfg(feature = "gateway")]
        if details.is_inbound && !details.is_exempt && self.sentinel.has_gateway_rules() {
            return self.sentinel.reserve_gateway(details.resource(), head);
        }
        Ok(Held::default())
    }

    fn answer(&self, head: &RequestHead<'_>, refusal: Refusal) -> Response<Bytes> {
        match &self.policy.answer {
            Some(answer) => answer(head, refusal),
            None => Refused(refusal).response_to(head.headers),
        }
    }
}
