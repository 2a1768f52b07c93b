//! From a request to its call, or to the answer that refuses it.

use bytes::Bytes;
use http::{Request, Response};
use sentinel_nostd::{Clock, Hooks};

use super::{
    Refused, RequestHead,
    client::{ClientKey, Sender},
    grpc::UnprovenMethod,
    matched::Matched,
    setup::Setup,
};
use crate::{
    Refusal,
    layer::{Admission, CallDetails},
};

type Verdict<C, H> = Result<(Admission<C, H>, Option<Box<UnprovenMethod>>), Box<Response<Bytes>>>;

impl<C: Clock, H: Hooks> Setup<C, H> {
    #[inline]
    pub fn admit<B>(&self, request: &mut Request<B>) -> Verdict<C, H> {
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
            sender.report_fault(sentinel.fault_counts());
            details.push_argument(client_key.as_bytes());
        }
        match self.ask(&head, &details) {
            Ok(admission) => Ok((admission, unproven)),
            Err(refusal) => Err(Box::new(self.answer(&head, refusal))),
        }
    }

    #[inline]
    #[cfg_attr(not(feature = "gateway"), expect(unused_variables))]
    fn ask(
        &self,
        head: &RequestHead<'_>,
        details: &CallDetails<'_>,
    ) -> Result<Admission<C, H>, Refusal> {
        let sentinel = &self.sentinel;
        #[cfg(feature = "gateway")]
        if details.is_inbound && !details.is_exempt && sentinel.has_gateway_rules() {
            let pass = sentinel.reserve_gateway(details.resource(), head)?;
            return match Admission::ask(sentinel, details) {
                Ok(admission) => Ok(admission.holding(pass)),
                Err(refusal) => {
                    pass.refund();
                    Err(refusal)
                }
            };
        }
        Admission::ask(sentinel, details)
    }

    fn answer(&self, head: &RequestHead<'_>, refusal: Refusal) -> Response<Bytes> {
        match &self.policy.answer {
            Some(answer) => answer(head, refusal),
            None => Refused(refusal).response_to(head.headers),
        }
    }
}
