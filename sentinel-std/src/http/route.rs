//! The route of a request: its name, which no client can invent, and its path parameters.

use std::{borrow::Cow, sync::Arc};

use percent_encoding::percent_decode_str;

use super::{
    RequestHead,
    grpc::{self, ServedMethods, UnprovenMethod},
    matched::Matched,
};
use crate::{heap::Name, layer::CallDetails};

/// The resource of every request that matches no route.
pub const UNMATCHED_ROUTE: &str = "sentinel_unmatched_route";

/// What a layer knows of routes.
#[derive(Clone, Default)]
pub(super) struct Routes {
    pub listed: Option<matchit::Router<Name>>,
    pub exempt: Vec<Name>,
    pub guards_health_checks: bool,
    pub served_methods: Arc<ServedMethods>,
}

impl Routes {
    /// Names the call, gives it its path parameters as arguments, or exempts it.
    #[inline]
    pub fn describe<'r>(
        &'r self,
        request: &RequestHead<'r>,
        matched: &'r Matched,
        is_resource: impl FnOnce(&str) -> bool,
        details: &mut CallDetails<'r>,
    ) -> Option<Box<UnprovenMethod>> {
        let (path, template) = (request.uri.path(), matched.template(request.extensions));
        let is_grpc = is_grpc_call(request, template);
        let is_method = is_grpc && details.is_inbound;
        let goes_by_path = is_grpc || template.is_none();
        let is_health_check = is_grpc && grpc::HEALTH_METHODS.contains(&path);
        let listed = self.listed.as_ref().filter(|_| goes_by_path);
        let mut unproven = None;
        if is_health_check && !self.guards_health_checks {
            details.exempt();
        } else if let Some(found) = listed.and_then(|listed| listed.at(path).ok()) {
            details.set_resource(&**found.value);
            found.params.iter().for_each(|(_, value)| push_decoded(value, details));
        } else if goes_by_path && self.is_exempt(path) {
            details.exempt();
        } else if is_method && (is_resource(path) || self.served_methods.contains(path)) {
            details.set_resource(path);
        } else {
            template.into_iter().for_each(|template| details.set_resource(template));
            matched.parameters().for_each(|value| details.push_argument(value));
            unproven = is_method.then(|| self.served_methods.unproven(path)).flatten();
        }
        details.is_exempt |= self.is_exempt(details.resource());
        unproven
    }

    #[inline]
    fn is_exempt(&self, route: &str) -> bool {
        self.exempt.iter().any(|exempt| *exempt == route)
    }
}

fn push_decoded<'r>(value: &'r str, details: &mut CallDetails<'r>) {
    match percent_decode_str(value).into() {
        Cow::<[u8]>::Borrowed(bytes) => details.push_argument(bytes),
        Cow::Owned(bytes) => details.push_owned_argument(bytes),
    }
}

/// A content type does not take a request away from its route, unless that is tonic's own for a service.
#[inline]
fn is_grpc_call(request: &RequestHead<'_>, matched: Option<&str>) -> bool {
    let service = || grpc::service_of(request.uri.path());
    let is_open = matched.is_none_or(|template| {
        template.ends_with("/{*rest}") && grpc::service_of(template) == service()
    });
    is_open && grpc::content_type(request.headers).is_some() && service().is_some()
}
