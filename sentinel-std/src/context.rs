//! The thread's context: the entrance, the origin and the call that is running.

use std::{cell::Cell, mem::DropGuard};

use sentinel_nostd::{DEFAULT_CONTEXT, Parent, storage::Ambient};

use crate::heap::Name;

/// What every call reads. It has no destructor, so reaching it costs no check.
struct Frame {
    has_names: Cell<bool>,
    refusals: Cell<u32>,
    parent: Cell<Option<Parent>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Caller {
    entrance: Option<Name>,
    origin: Option<Name>,
}

impl Caller {
    #[inline]
    fn has_names(&self) -> bool {
        self.entrance.is_some() || self.origin.is_some()
    }

    /// The names in `context`, and the thread's for those that it leaves out.
    #[inline(always)]
    fn of_call(context: &sentinel_nostd::Context<'_>) -> Self {
        let name = |given: Option<&str>, of: fn(&Self) -> &Option<Name>| match given {
            Some(text) => Some(Name::new(text)),
            None if ThreadAmbient::has_names() => CALLER.with(|caller| of(caller).clone()),
            None => None,
        };
        Self {
            entrance: name(context.entrance, |caller| &caller.entrance),
            origin: name(context.origin, |caller| &caller.origin),
        }
    }

    /// Runs `work` with these names as the thread's. They are lent, as copying them stalls the processor.
    #[inline(always)]
    fn lend<R>(&self, work: impl FnOnce() -> R) -> R {
        let _names = set(|frame| &frame.has_names, self.has_names());
        if self.has_names() { CALLER.set(self, work) } else { work() }
    }
}

thread_local! {
    static FRAME: Frame =
        const { Frame { has_names: Cell::new(false), refusals: Cell::new(0), parent: Cell::new(None) } };
}

// It is read only while the frame says that there are names.
scoped_tls::scoped_thread_local!(static CALLER: Caller);

/// Where calls come from: an entrance, an origin, and the call that they are made inside.
///
/// [`run`](Self::run) sets it for the thread, and every call made meanwhile has it. To carry it to another
/// thread, take [`current`](Self::current) there and run it. [`scope`](Self::scope) sets it for a future.
///
/// ```
/// use sentinel_std::{Context, Rule, Sentinel, rules};
///
/// let sentinel = Sentinel::new();
/// sentinel.load(&rules![Rule::allow("db", "mobile")])?;
/// assert!(sentinel.named("db").check().is_err());
///
/// Context::new("checkout").origin("mobile").run(|| {
///     let context = Context::current();
///     std::thread::scope(|threads| {
///         threads.spawn(|| assert!(context.run(|| sentinel.named("db").check()).is_ok()));
///     });
/// });
/// # Ok::<(), sentinel_std::LoadError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    caller: Caller,
    parent: Option<Parent>,
}

impl Context {
    /// The context of the entrance `name`, with no origin.
    pub fn new(name: &str) -> Self {
        Self { caller: Caller { entrance: Some(Name::new(name)), origin: None }, parent: None }
    }

    /// Says who is calling.
    #[must_use]
    pub fn origin(mut self, name: &str) -> Self {
        self.caller.origin = Some(Name::new(name));
        self
    }

    /// Makes calls children of `parent`, which is a guard's [`as_parent`](sentinel_nostd::Guard::as_parent).
    #[must_use]
    pub fn inside(mut self, parent: Parent) -> Self {
        self.parent = Some(parent);
        self
    }

    /// This thread's context.
    pub fn current() -> Self {
        Self {
            caller: Caller::of_call(&sentinel_nostd::Context::NONE),
            parent: ThreadAmbient::parent(),
        }
    }

    /// The entrance's name.
    pub fn name(&self) -> &str {
        self.caller.entrance.as_deref().unwrap_or(DEFAULT_CONTEXT)
    }

    /// Who is calling.
    pub fn origin_name(&self) -> Option<&str> {
        self.caller.origin.as_deref()
    }

    /// Runs `work` in this context. Inside another, the entrance and the origin stay that one's.
    #[inline]
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        let is_nested = ThreadAmbient::has_names();
        let is_entering = !is_nested && self.caller.has_names();
        let _parent =
            (is_entering || self.parent.is_some()).then(|| set(|frame| &frame.parent, self.parent));
        if is_entering { self.caller.lend(work) } else { work() }
    }

    /// Runs `work` in this context, whatever surrounds it now.
    #[inline(always)]
    pub(crate) fn lend<R>(&self, work: impl FnOnce() -> R) -> R {
        let _parent = set(|frame| &frame.parent, self.parent);
        self.caller.lend(work)
    }

    /// What the work of a call that was given `context` runs in.
    #[cfg(feature = "tower")]
    #[inline]
    pub(crate) fn of_call(context: &sentinel_nostd::Context<'_>) -> Self {
        Self { caller: Caller::of_call(context), parent: context.parent }
    }
}

/// Sets a part of the thread's frame until the guard goes, also in a panic.
#[inline(always)]
fn set<T: Copy>(part: impl Fn(&Frame) -> &Cell<T>, value: T) -> DropGuard<T, impl FnOnce(T)> {
    let before = FRAME.with(|frame| part(frame).replace(value));
    DropGuard::new(before, move |before| FRAME.with(|frame| part(frame).set(before)))
}

/// Hands the thread's context to the engine.
#[derive(Debug)]
pub struct ThreadAmbient;

impl Ambient for ThreadAmbient {
    type Saved = Context;

    #[inline(always)]
    fn save() -> Option<Context> {
        (Self::has_names() || Self::parent().is_some()).then(Context::current)
    }

    #[inline(always)]
    fn resume<R>(saved: Option<&Context>, work: impl FnOnce() -> R) -> R {
        const NONE: &Context =
            &Context { caller: Caller { entrance: None, origin: None }, parent: None };
        saved.unwrap_or(NONE).lend(work)
    }

    #[inline(always)]
    fn has_names() -> bool {
        FRAME.with(|frame| frame.has_names.get())
    }

    #[inline(always)]
    fn with_names<R>(body: impl FnOnce(Option<&str>, Option<&str>) -> R) -> R {
        if !Self::has_names() {
            return body(None, None);
        }
        CALLER.with(|caller| body(caller.entrance.as_deref(), caller.origin.as_deref()))
    }

    #[inline(always)]
    fn parent() -> Option<Parent> {
        FRAME.with(|frame| frame.parent.get())
    }

    #[inline(always)]
    fn inside<R>(context: &sentinel_nostd::Context<'_>, work: impl FnOnce() -> R) -> R {
        let _parent = set(|frame| &frame.parent, context.parent);
        if context.has_names() { Caller::of_call(context).lend(work) } else { work() }
    }

    #[inline(always)]
    fn note_refusal() {
        FRAME.with(|frame| frame.refusals.set(frame.refusals.get().wrapping_add(1)));
    }

    #[inline(always)]
    fn refusals() -> Option<u32> {
        Some(FRAME.with(|frame| frame.refusals.get()))
    }
}
