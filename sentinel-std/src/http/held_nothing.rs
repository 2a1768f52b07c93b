//! Stands in for `held.rs` without the feature `gateway`.

use std::marker::PhantomData;

use sentinel_nostd::{Clock, Hooks};

use super::RequestHead;
use crate::{
    Refusal, Sentinel,
    layer::{Admission, CallDetails},
};

pub(super) struct Held<C: Clock, H: Hooks>(PhantomData<fn(C, H)>);

impl<C: Clock, H: Hooks> Held<C, H> {
    pub fn ask(
        _: &Sentinel<C, H>,
        _: &RequestHead<'_>,
        _: &CallDetails<'_>,
    ) -> Result<Self, Refusal> {
        Ok(Self(PhantomData))
    }

    pub fn join(self, admission: Admission<C, H>) -> Admission<C, H> {
        admission
    }

    pub fn refund(self) {}
}
