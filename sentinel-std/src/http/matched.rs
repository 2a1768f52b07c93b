//! What axum's router found, if the request has been through it.

#[cfg(feature = "axum")]
pub(super) use with_axum::Matched;
#[cfg(not(feature = "axum"))]
pub(super) use without_axum::Matched;

#[cfg(feature = "axum")]
mod with_axum {
    use std::{
        mem,
        pin::pin,
        task::{Context, Poll, Waker},
    };

    use axum::extract::{FromRequestParts, MatchedPath, RawPathParams};
    use http::{Extensions, Request};

    #[derive(Default)]
    pub struct Matched {
        is_routed: bool,
        parameters: Option<RawPathParams>,
    }

    impl Matched {
        #[inline]
        pub fn of(extensions: &mut Extensions) -> Self {
            let template = extensions.get::<MatchedPath>();
            let has_parameters = template.is_some_and(|path| path.as_str().contains('{'));
            Self {
                is_routed: template.is_some(),
                parameters: has_parameters.then(|| parameters_of(extensions)).flatten(),
            }
        }

        /// Looking it up again is cheaper than sharing it, which every thread would do at once.
        #[inline]
        pub fn template<'r>(&self, extensions: &'r Extensions) -> Option<&'r str> {
            self.is_routed.then(|| extensions.get().map(MatchedPath::as_str))?
        }

        /// The values, percent-decoded.
        #[inline]
        pub fn parameters(&self) -> impl Iterator<Item = &str> {
            self.parameters.iter().flatten().map(|(_, value)| value)
        }
    }

    /// Only an extractor can read them. This one never waits.
    fn parameters_of(extensions: &mut Extensions) -> Option<RawPathParams> {
        let (mut parts, ()) = Request::new(()).into_parts();
        mem::swap(&mut parts.extensions, extensions);
        let polled = pin!(RawPathParams::from_request_parts(&mut parts, &()))
            .poll(&mut Context::from_waker(Waker::noop()));
        *extensions = parts.extensions;
        if let Poll::Ready(Ok(parameters)) = polled { Some(parameters) } else { None }
    }
}

#[cfg(not(feature = "axum"))]
mod without_axum {
    #[derive(Default)]
    pub struct Matched {}

    impl Matched {
        pub fn of(_: &mut http::Extensions) -> Self {
            Self {}
        }

        pub fn template<'r>(&self, _: &'r http::Extensions) -> Option<&'r str> {
            None
        }

        pub fn parameters(&self) -> impl Iterator<Item = &str> {
            std::iter::empty()
        }
    }
}
