//! What `sentinel-std` needs to make calls in its layers. Like the hidden items of [`storage`](crate::storage)
//! and the hidden methods, it is no part of the API, and can change in any release.

pub use crate::entry::{Answered, Receipt, TokenWait, Unreserved};
