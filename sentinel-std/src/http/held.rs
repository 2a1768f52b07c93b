//! What a request holds from the gateway rules, which are asked before its route.

use sentinel_nostd::{Clock, Hooks};

use super::RequestHead;
use crate::{
    Refusal, Sentinel,
    gateway::GatewayPass,
    layer::{Admission, CallDetails},
};

pub(super) struct Held<C: Clock, H: Hooks>(GatewayPass<C, H>);

impl<C: Clock, H: Hooks> Held<C, H> {
    #[inline(always)]
    pub fn ask(
        sentinel: &Sentinel<C, H>,
        head: &RequestHead<'_>,
        details: &CallDetails<'_>,
    ) -> Result<Self, Refusal> {
        if details.is_inbound && !details.is_exempt && sentinel.has_gateway_rules() {
            return sentinel.reserve_gateway(details.resource(), head).map(Self);
        }
        Ok(Self(GatewayPass::default()))
    }

    /// The route has admitted the request, so it is held for as long as that call.
    #[inline(always)]
    pub fn join(self, admission: Admission<C, H>) -> Admission<C, H> {
        admission.holding(self.0)
    }

    /// The route has refused the request.
    #[inline(always)]
    pub fn refund(self) {
        self.0.refund();
    }
}
