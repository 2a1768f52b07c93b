//! The call that a request becomes.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::{CallContext, Key};

const INLINE_ARGUMENTS: usize = 4;

/// The call that a request is about to become. A layer fills in its defaults, and hands it to your
/// `describe` closure. It can borrow from the request.
#[derive(Debug)]
pub struct CallDetails<'r> {
    resource: Cow<'r, str>,
    origin: Option<Cow<'r, str>>,
    arguments: SmallVec<Argument<'r>, INLINE_ARGUMENTS>,
    pub(crate) weight: u32,
    pub(crate) is_inbound: bool,
    pub(crate) is_prioritized: bool,
    pub(crate) is_exempt: bool,
}

#[derive(Debug)]
enum Argument<'r> {
    Borrowed(Key<'r>),
    Owned(Vec<u8>),
}

impl<'r> CallDetails<'r> {
    #[inline]
    pub(crate) fn new(resource: &'r str, is_inbound: bool) -> Self {
        Self {
            resource: Cow::Borrowed(resource),
            origin: None,
            arguments: SmallVec::new(),
            weight: 1,
            is_inbound,
            is_prioritized: false,
            is_exempt: false,
        }
    }

    /// The resource's name so far.
    #[inline]
    pub fn resource(&self) -> &str {
        &self.resource
    }

    /// Names the resource, and with it the context of an inbound call. Keep such names few: what
    /// varies with each request belongs in an argument.
    #[inline]
    pub fn set_resource(&mut self, name: impl Into<Cow<'r, str>>) {
        self.resource = name.into();
    }

    /// Says who is calling.
    #[inline]
    pub fn set_origin(&mut self, name: impl Into<Cow<'r, str>>) {
        self.origin = Some(name.into());
    }

    /// Adds an argument, for hot-parameter rules.
    #[inline]
    pub fn push_argument(&mut self, key: impl Into<Key<'r>>) {
        self.arguments.push(Argument::Borrowed(key.into()));
    }

    /// Adds an argument that was computed, such as a `String`.
    pub fn push_owned_argument(&mut self, key: impl Into<Vec<u8>>) {
        self.arguments.push(Argument::Owned(key.into()));
    }

    /// Removes the arguments so far.
    pub fn clear_arguments(&mut self) {
        self.arguments.clear();
    }

    /// Makes the call count `weight` times.
    pub fn set_weight(&mut self, weight: u32) {
        self.weight = weight;
    }

    /// Lets the call wait for the next bucket when a plain rate rule would refuse it.
    pub fn prioritize(&mut self) {
        self.is_prioritized = true;
    }

    /// Lets the request through unchecked and uncounted.
    pub fn exempt(&mut self) {
        self.is_exempt = true;
    }

    #[inline]
    pub(crate) fn context(&self) -> CallContext<'_> {
        let entrance = self.is_inbound.then(|| self.resource());
        CallContext { entrance, origin: self.origin.as_deref(), parent: None }
    }

    #[inline]
    pub(crate) fn with_keys<R>(&self, body: impl FnOnce(&[Key<'_>]) -> R) -> R {
        match self.arguments.as_slice() {
            [only] => body(&[only.key()]),
            all => body(&all.iter().map(Argument::key).collect::<SmallVec<_, INLINE_ARGUMENTS>>()),
        }
    }
}

impl Argument<'_> {
    #[inline]
    fn key(&self) -> Key<'_> {
        match self {
            Self::Borrowed(key) => *key,
            Self::Owned(bytes) => Key::Bytes(bytes),
        }
    }
}
