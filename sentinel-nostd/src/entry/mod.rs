//! What users call: handles, calls, guards, and the forms that wrap a closure or a future.

mod admit;
mod asking;
mod call;
mod decide;
mod error;
mod force;
mod guard;
mod refund;
mod resource;
mod run;
mod wrap;

pub(crate) use admit::Target;
pub use asking::{Answered, TokenWait, Unreserved};
pub use call::Call;
pub use error::CallError;
pub use guard::{Entry, Guard, Instance, Reservation};
pub use refund::Receipt;
pub use resource::Resource;
pub use run::Run;
