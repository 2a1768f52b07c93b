//! Why a source's rules were not loaded.

use std::{
    error::Error,
    fmt::{self, Write},
    sync::Arc,
};

use crate::RuleError;

/// A source could not be read, or its rules were refused.
///
/// It prints on one line, with the source's name and with control characters escaped.
#[derive(Clone)]
pub struct SourceError {
    message: String,
    cause: Arc<dyn Error + Send + Sync>,
}

impl SourceError {
    pub(super) fn new(source: &str, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        let cause = cause.into();
        let names_its_file = cause.downcast_ref().and_then(RuleError::file).is_some();
        let message = match names_its_file {
            true => Escaped(&cause.to_string()).to_string(),
            false => Escaped(&format!("{source}: {cause}")).to_string(),
        };
        Self { message, cause: cause.into() }
    }

    /// The line, rule and field at fault, if the fault is in the rules or their file.
    pub fn rule_error(&self) -> Option<&RuleError> {
        self.cause.downcast_ref()
    }

    /// The error as the source or the load gave it.
    pub fn get_ref(&self) -> &(dyn Error + Send + Sync + 'static) {
        &*self.cause
    }

    pub(super) fn repeats(&self, earlier: &Self) -> bool {
        self.message == earlier.message
    }
}

impl fmt::Display for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The message too, as this is what `main` prints when it returns the error.
impl fmt::Debug for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SourceError({self})")
    }
}

impl Error for SourceError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.source()
    }
}

/// Text that cannot forge a log line or steer a terminal. Text that is already escaped stays as it is.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '"' | '\'' | '\\' => f.write_char(character),
            _ => write!(f, "{}", character.escape_debug()),
        })
    }
}
