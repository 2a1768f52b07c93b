//! Where each value of a valid file starts and ends.

use crate::rule_set::format::Format;

/// A value. If it is a field, it starts at its name; if a YAML block's item, at its dash.
#[derive(Debug)]
pub(super) struct Piece {
    /// Empty unless it is a field.
    pub name: String,
    pub start: usize,
    pub end: usize,
    pub form: Form,
    /// Its fields or items, in the order of the text.
    pub parts: Vec<Piece>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// A scalar, or a YAML alias.
    Single,
    /// Parts between brackets or braces, with commas.
    Brackets,
    /// Parts on lines of their own: a YAML block, or TOML's tables.
    Lines,
}

impl Piece {
    pub fn of(format: Format, text: &str) -> Option<Self> {
        match format {
            Format::Json => json::outline(text),
            #[cfg(feature = "yaml")]
            Format::Yaml => yaml::outline(text),
            #[cfg(feature = "toml")]
            Format::Toml => toml::outline(text),
            #[cfg(not(all(feature = "yaml", feature = "toml")))]
            _ => None,
        }
    }

    fn new(start: usize, end: usize, form: Form, parts: Vec<Self>) -> Self {
        Self { name: String::new(), start, end, form, parts }
    }

    fn named(self, name: String, start: usize) -> Self {
        Self { name, start: start.min(self.start), ..self }
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        self.parts.iter().find(|part| part.name == name)
    }
}

pub(super) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |line_break| line_break + 1)
}

mod json {
    use std::fmt;

    use serde::de::{Deserializer, MapAccess, Visitor};
    use serde_json::value::RawValue;

    use super::{Form, Piece};
    use crate::rule_set::format::without_comments;

    pub fn outline(text: &str) -> Option<Piece> {
        let json = without_comments(text).ok()?;
        piece(&json, serde_json::from_str(&json).ok()?)
    }

    /// A raw value borrows from the text, which gives its position.
    fn offset(json: &str, raw: &RawValue) -> usize {
        raw.get().as_ptr().addr() - json.as_ptr().addr()
    }

    fn piece(json: &str, raw: &RawValue) -> Option<Piece> {
        let (form, parts) = match raw.get().as_bytes().first()? {
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(raw.get()).ok()?;
                (Form::Brackets, items.into_iter().map(|item| piece(json, item)).collect())
            }
            b'{' => {
                let fields = raw.deserialize_map(Fields).ok()?.into_iter().map(|(name, value)| {
                    let (at, name) = (offset(json, name), serde_json::from_str(name.get()).ok()?);
                    Some(piece(json, value)?.named(name, at))
                });
                (Form::Brackets, fields.collect())
            }
            _ => (Form::Single, Some(Vec::new())),
        };
        let start = offset(json, raw);
        Some(Piece::new(start, start + raw.get().len(), form, parts?))
    }

    struct Fields;

    impl<'a> Visitor<'a> for Fields {
        type Value = Vec<(&'a RawValue, &'a RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
}

#[cfg(feature = "yaml")]
mod yaml {
    use std::ops::Range;

    use granit_parser::{Event, Parser, StructureStyle};

    use super::{Form, Piece, line_start};

    type Located<'a> = (Event<'a>, Range<usize>);

    pub fn outline(text: &str) -> Option<Piece> {
        let mut events = Parser::new_from_str(text).map_while(|event| {
            let (event, span) = event.ok()?;
            Some((event, span.start.byte_offset()?..span.end.byte_offset()?))
        });
        loop {
            let first = events.find(|(event, _)| event.is_node())?;
            let document = piece(text, first, &mut events)?;
            if document.form != Form::Single {
                return Some(document);
            }
        }
    }

    fn piece<'a>(
        text: &str,
        (event, span): Located<'a>,
        events: &mut impl Iterator<Item = Located<'a>>,
    ) -> Option<Piece> {
        let (style, is_map) = match event {
            Event::SequenceStart { style, .. } => (style, false),
            Event::MappingStart { style, .. } => (style, true),
            _ => {
                // An absent value is reported where the next token is, and a block scalar with its last line break.
                let end = text[..span.end].trim_end().len();
                return Some(Piece::new(span.start.min(end), end, Form::Single, Vec::new()));
            }
        };
        let is_block = style == StructureStyle::Block;
        let mut parts = Vec::new();
        let closing = loop {
            match events.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, closing) => break closing,
                (event, _) if !event.is_node() => {}
                (Event::Scalar { value: name, .. }, at) if is_map => {
                    let first = events.find(|(event, _)| event.is_node())?;
                    let is_absent = first.1.is_empty() && matches!(first.0, Event::Scalar { .. });
                    let mut field = piece(text, first, events)?.named(name.into(), at.start);
                    if is_absent {
                        field.end = at.end + usize::from(text[at.end..].starts_with(':'));
                    }
                    parts.push(field);
                }
                first => {
                    let item = piece(text, first, events)?;
                    let start = if is_block { dash_before(text, item.start)? } else { item.start };
                    parts.push(Piece { start, ..item });
                }
            }
        };
        Some(match is_block {
            true => Piece::new(parts.first()?.start, parts.last()?.end, Form::Lines, parts),
            false => Piece::new(span.start, closing.start + 1, Form::Brackets, parts),
        })
    }

    fn dash_before(text: &str, mut at: usize) -> Option<usize> {
        loop {
            let line = line_start(text, at);
            let content = text[line..].trim_start_matches(' ');
            if content.starts_with('-') {
                return Some(text.len() - content.len());
            }
            at = line.checked_sub(1)?;
        }
    }
}

#[cfg(feature = "toml")]
mod toml {
    use toml::{
        Spanned,
        de::{DeTable, DeValue},
    };

    use super::{Form, Piece};

    pub fn outline(text: &str) -> Option<Piece> {
        let top = DeTable::parse(text).ok()?;
        Some(Piece::new(0, text.trim_end().len(), Form::Lines, fields(text, top.get_ref())))
    }

    fn fields(text: &str, table: &DeTable<'_>) -> Vec<Piece> {
        let fields = table.iter().map(|(name, value)| {
            piece(text, value).named(name.get_ref().to_string(), name.span().start)
        });
        let mut fields: Vec<_> = fields.collect();
        fields.sort_by_key(|field| field.start);
        fields
    }

    fn piece(text: &str, value: &Spanned<DeValue<'_>>) -> Piece {
        let span = value.span();
        let (parts, is_inline) = match value.get_ref() {
            DeValue::Table(table) => (fields(text, table), text[span.start..].starts_with('{')),
            DeValue::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| piece(text, item)).collect();
                let is_inline = items.iter().all(|item| item.form != Form::Lines);
                (items, is_inline)
            }
            _ => return Piece::new(span.start, span.end, Form::Single, Vec::new()),
        };
        // The span of a table with a header is only that header.
        let end = parts.iter().map(|part| part.end).fold(span.end, usize::max);
        Piece::new(span.start, end, if is_inline { Form::Brackets } else { Form::Lines }, parts)
    }
}
