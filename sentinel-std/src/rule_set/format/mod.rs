//! From bytes to a tree of values, in JSON, YAML or TOML.

mod json;
mod limits;
#[cfg(feature = "toml")]
mod toml;
mod value;
#[cfg(feature = "yaml")]
mod yaml;

use std::{borrow::Cow, cell::OnceCell, path::Path, rc::Rc};

#[cfg(feature = "dashboard")]
pub(super) use json::without_comments;
pub(super) use value::{Node, Number, Value, excerpt};

use super::RuleError;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Json,
    Yaml,
    Toml,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("yaml" | "yml") => Self::Yaml,
            Some("toml") => Self::Toml,
            _ => Self::Json,
        }
    }

    /// Parses `text` for the consumer that `start` makes, and adds the line to any fault.
    pub fn read<'a, C: Consumer>(
        self,
        text: &'a str,
        start: impl Fn(Rc<Lines<'a>>) -> C,
    ) -> Result<C::Output, RuleError> {
        limits::check_len(text.len())?;
        let text = text.trim_start_matches('\u{feff}');
        let lines = Rc::new(Lines::of(text));
        let start = || start(lines.clone());
        let outcome = match self {
            Self::Json => json::read(text, start),
            #[cfg(feature = "yaml")]
            Self::Yaml => yaml::read(text, start()),
            #[cfg(not(feature = "yaml"))]
            Self::Yaml => Err(RuleError::needs_feature("reading YAML", "yaml")),
            #[cfg(feature = "toml")]
            Self::Toml => toml::parse(text).and_then(|tree| start().finish(&tree)),
            #[cfg(not(feature = "toml"))]
            Self::Toml => Err(RuleError::needs_feature("reading TOML", "toml")),
        };
        outcome.map_err(|fault| match fault.offset() {
            Some(offset) => fault.on_line(lines.line_at(offset)),
            None => fault,
        })
    }
}

/// Interprets a file. Its rules may come one at a time, so that a large tree is never held whole.
pub(super) trait Consumer {
    type Output;

    /// Offers an item of the array at `array`. One that is taken is left out of the tree.
    fn take(&mut self, array: Level<'_>, item: &Node<'_>) -> bool;

    fn finish(self, tree: &Node<'_>) -> Result<Self::Output, RuleError>;
}

/// How far down the tree a value is.
#[derive(Clone, Copy)]
pub(super) enum Level<'a> {
    Top,
    /// Under this key of the top object.
    Section(&'a str),
    Deeper,
}

impl Level<'_> {
    fn under(self, key: &str) -> Level<'_> {
        if let Self::Top = self { Level::Section(key) } else { Level::Deeper }
    }
}

/// Quotes the text around the fault, since its cause may be a character that cannot be seen.
fn syntax_error(format: &str, reason: &str, text: &str, offset: usize) -> RuleError {
    const CHARS_BEFORE: usize = 24;
    let offset = (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let before = text[..offset].rsplit('\n').next().unwrap_or_default();
    let shown = before.char_indices().rev().take(CHARS_BEFORE).last().map_or(0, |(at, _)| at);
    let near = text[offset - before.len() + shown..].lines().next().unwrap_or_default();
    let (column, near) =
        (before.chars().count() + 1, excerpt(near.trim_ascii()).replace("\\\"", "\""));
    let reason = reason.replace(char::is_control, " ");
    RuleError::new(format_args!("not valid {format} at column {column}, near `{near}`: {reason}"))
        .at(offset)
}

/// Reads UTF-8, or the UTF-16 with a byte-order mark that Windows shells write.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, RuleError> {
    limits::check_len(bytes.len())?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 without its mark passes for UTF-8 that is full of NULs.
    let stray = if is_malformed { text.find(char::REPLACEMENT_CHARACTER) } else { text.find('\0') };
    match stray {
        Some(offset) => Err(RuleError::new("the text is not UTF-8; save the file as UTF-8")
            .on_line(Lines::of(&text[..offset]).line_at(offset))),
        None => Ok(text),
    }
}

/// An empty file is more often half-written than meant.
fn empty(no_rules: &str) -> RuleError {
    RuleError::new(format_args!("the text is empty; write {no_rules} for no rules"))
}

/// Leads from a byte offset to its line.
pub(super) struct Lines<'a> {
    text: &'a str,
    breaks: OnceCell<Vec<u32>>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, breaks: OnceCell::new() }
    }

    pub fn line_at(&self, offset: usize) -> u64 {
        let find = || self.text.match_indices('\n').map(|(at, _)| at as u32).collect();
        self.breaks.get_or_init(find).partition_point(|&at| (at as usize) < offset) as u64 + 1
    }
}
