//! The context of a call, and where a call that is not given one finds it.

use core::{num::NonZeroUsize, ptr::NonNull};

use super::ResourceKey;

/// The context of calls that name none.
pub const DEFAULT_CONTEXT: &str = "sentinel_default_context";

/// Where a call comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Context<'a> {
    /// The entrance that it came through, if not [`DEFAULT_CONTEXT`].
    pub entrance: Option<&'a str>,
    /// Who is calling.
    pub origin: Option<&'a str>,
    /// The call that it is made inside.
    pub parent: Option<Parent>,
}

impl<'a> Context<'a> {
    /// The default entrance, no origin and no parent.
    pub const NONE: Self = Self { entrance: None, origin: None, parent: None };

    /// The context of the entrance `name`.
    pub const fn new(name: &'a str) -> Self {
        Self { entrance: Some(name), ..Self::NONE }
    }

    /// Says who is calling.
    pub const fn origin(mut self, name: &'a str) -> Self {
        self.origin = Some(name);
        self
    }

    /// Makes calls children of `parent` in the call tree.
    pub const fn inside(mut self, parent: Parent) -> Self {
        self.parent = Some(parent);
        self
    }

    #[inline(always)]
    pub(crate) const fn is_empty(&self) -> bool {
        !self.has_names() && self.parent.is_none()
    }

    /// Whether an entrance or an origin is given.
    #[inline(always)]
    #[doc(hidden)]
    pub const fn has_names(&self) -> bool {
        self.entrance.is_some() || self.origin.is_some()
    }
}

/// A call, as the parent of the calls made inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Parent {
    /// The instance's address: a parent means nothing to another instance.
    instance: NonZeroUsize,
    /// The resource's key. As two whole words, an optional parent is moved in registers.
    resource: usize,
}

impl Parent {
    #[inline(always)]
    pub(crate) fn new<T>(instance: &T, resource: ResourceKey) -> Self {
        Self { instance: NonNull::from(instance).addr(), resource: resource.bits() as usize }
    }

    /// Its resource, if it is a call to `instance`.
    pub(crate) fn resource_in<T>(self, instance: &T) -> Option<ResourceKey> {
        (self.instance == NonNull::from(instance).addr())
            .then_some(ResourceKey::from_bits(self.resource as u32))
    }
}

/// The context that surrounds a call, such as a thread's.
pub trait Ambient {
    /// A copy of it, for a future to keep.
    type Saved;

    /// A copy, unless there is nothing to keep.
    fn save() -> Option<Self::Saved>;

    /// Runs `work` in `saved`, or in no context, whatever surrounds it now.
    fn resume<R>(saved: Option<&Self::Saved>, work: impl FnOnce() -> R) -> R;

    /// Whether an entrance or an origin is set. Every call asks, so it must be cheap.
    fn has_names() -> bool;

    /// Runs `body` with the entrance and the origin that are set.
    fn with_names<R>(body: impl FnOnce(Option<&str>, Option<&str>) -> R) -> R;

    /// The call that is running.
    fn parent() -> Option<Parent>;

    /// Runs `work` as the body of a call, so that calls inside it inherit `context`.
    fn inside<R>(context: &Context<'_>, work: impl FnOnce() -> R) -> R;

    /// Notes that a call was refused here.
    fn note_refusal();

    /// A number that changes with each noted refusal, or `None` if no notes are kept.
    fn refusals() -> Option<u32>;
}

/// No surrounding context: a call has only what it is given.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct NoAmbient;

impl Ambient for NoAmbient {
    type Saved = !;

    #[inline(always)]
    fn save() -> Option<Self::Saved> {
        None
    }

    #[inline(always)]
    fn resume<R>(_: Option<&Self::Saved>, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn has_names() -> bool {
        false
    }

    fn with_names<R>(body: impl FnOnce(Option<&str>, Option<&str>) -> R) -> R {
        body(None, None)
    }

    #[inline(always)]
    fn parent() -> Option<Parent> {
        None
    }

    #[inline(always)]
    fn inside<R>(_: &Context<'_>, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn note_refusal() {}

    #[inline(always)]
    fn refusals() -> Option<u32> {
        None
    }
}
