//! Why bytes could not be written, read or loaded.

use core::fmt;

use crate::rule::LoadError;

/// Why bytes could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DecodeError {
    /// They are another kind of frame, or no frame at all.
    WrongKind,
    /// They end before the frame does.
    Truncated,
    /// They go on after the frame. [`frame_len`](super::frame_len) finds its end in a padded buffer.
    Oversized,
    /// The checksum does not match.
    Corrupt,
    /// A later release wrote them.
    Newer {
        /// Their version.
        version: u8,
    },
    /// The checksum matches, but the payload does not follow the format.
    Malformed,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrongKind => "the data is of another kind",
            Self::Truncated => "the data is cut short",
            Self::Oversized => "the data goes on past its stated length",
            Self::Corrupt => "the checksum does not match",
            Self::Newer { version } => {
                return write!(f, "format version {version} needs a later release");
            }
            Self::Malformed => "the data does not follow the format",
        })
    }
}

impl core::error::Error for DecodeError {}

/// Why a frame could not be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum EncodeError {
    /// The buffer is too small.
    BufferTooSmall {
        /// The frame's length in bytes.
        needed: usize,
    },
    /// The frame would be longer than [`MAX_FRAME_LEN`](super::MAX_FRAME_LEN).
    TooLong,
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BufferTooSmall { needed } => write!(f, "the buffer must hold {needed} bytes"),
            Self::TooLong => f.write_str("the encoded data would be over 16 MiB"),
        }
    }
}

impl core::error::Error for EncodeError {}

/// Why compiled rules were refused. The rules in force stay as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum UpdateError {
    /// The bytes could not be read.
    Decode(DecodeError),
    /// A rule is invalid or does not fit, or another load is under way.
    Load(LoadError),
}

impl From<DecodeError> for UpdateError {
    fn from(error: DecodeError) -> Self {
        Self::Decode(error)
    }
}

impl From<LoadError> for UpdateError {
    fn from(error: LoadError) -> Self {
        Self::Load(error)
    }
}

impl fmt::Display for UpdateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decode(error) => error.fmt(f),
            Self::Load(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for UpdateError {}
