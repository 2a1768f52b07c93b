//! Changing some rules of a file, and leaving every other byte as it was written.
//!
//! An [`outline`] says where each value is, and [`splice`] cuts and inserts there. The new text is
//! then read back, and refused unless it holds what the same changes make of the old [`tree`].

mod outline;
mod splice;
mod syntax;
mod tree;

use std::collections::{BTreeMap, BTreeSet};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use sentinel_nostd::RuleKind;
use serde_json::Value as Json;

use super::{
    FileKind, RuleError, RuleFile, RuleSet, WrittenRule,
    dialect::{Dialect, kind_named},
    format::{Format, decode},
};

/// A rule's fields.
pub(crate) type Object = serde_json::Map<String, Json>;

/// What to do to the array of one kind. Indices are those before any change.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    /// The fields to set in each rule.
    pub edited: BTreeMap<usize, Object>,
    pub added: Vec<Object>,
    pub removed: BTreeSet<usize>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.edited.is_empty() && self.added.is_empty() && self.removed.is_empty()
    }
}

/// A rule with the fields that it was read from.
#[derive(Clone, Copy)]
pub(crate) struct Spelled<'a> {
    pub written: &'a WrittenRule,
    pub fields: &'a Object,
}

impl Spelled<'_> {
    pub fn is_in_go_dialect(self) -> bool {
        self.written.meaning.dialect == Dialect::Go
    }
}

/// The valid content of a rule file.
pub(crate) struct RuleText {
    file: RuleFile,
    bytes: Vec<u8>,
    tree: Json,
    rules: RuleSet,
}

impl RuleText {
    pub fn parse(file: RuleFile, bytes: Vec<u8>) -> Result<Self, RuleError> {
        let rules = file.parse(&bytes)?;
        let tree = tree::read(Format::of(file.path()), &decode(&bytes)?)?;
        Ok(Self { file, bytes, tree, rules })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn rules(&self) -> &RuleSet {
        &self.rules
    }

    /// The rules of `kind`, as they are written.
    pub fn spelled(&self, kind: RuleKind) -> impl Iterator<Item = Spelled<'_>> {
        let array = self.key_of(kind).map_or(&self.tree, |key| &self.tree[key]);
        let objects = array.as_array().into_iter().flatten().filter_map(tree::fields_of);
        let rules = self.rules.kinds.get(&kind.into()).into_iter().flatten();
        rules.zip(objects).map(|(written, fields)| Spelled { written, fields })
    }

    /// How the file spells the key of `kind`, or would. An array of one kind has none.
    fn key_of(&self, kind: RuleKind) -> Option<&str> {
        let kind = FileKind::from(kind);
        let mut keys = self.tree.as_object().into_iter().flat_map(Object::keys);
        let written = keys.find(|key| kind_named(key).is_ok_and(|named| named == kind));
        self.file.kind().is_none().then(|| written.map_or(kind.key(), String::as_str))
    }

    /// The text after `changes` to the rules of `kind`.
    ///
    /// # Errors
    ///
    /// The changes make a rule invalid, or cannot be made without touching something else.
    pub fn changed(&self, kind: RuleKind, changes: &Changes) -> Result<Self, RuleError> {
        let (format, key) = (Format::of(self.file.path()), self.key_of(kind));
        let wanted = tree::changed(self.tree.clone(), key, changes);
        let spliced = splice::apply(format, decode(&self.bytes)?.into_owned(), key, changes);
        let checked = spliced.and_then(|text| {
            let tree = tree::read(format, &text).ok().filter(|tree| tree::agree(tree, &wanted))?;
            Some((self.encoded(&text), tree))
        });
        let (bytes, tree) = checked.ok_or_else(|| {
            let reason = "the change cannot be written without disturbing other rules, \
                          as when they share a YAML anchor; make it in the file";
            RuleError::new(reason).in_file(self.file.path())
        })?;
        Ok(Self { file: self.file.clone(), rules: self.file.parse(&bytes)?, bytes, tree })
    }

    /// `text` in the file's encoding, after its byte-order mark.
    fn encoded(&self, text: &str) -> Vec<u8> {
        let (encoding, mark_len) = Encoding::for_bom(&self.bytes).unwrap_or((UTF_8, 0));
        let mut bytes = self.bytes[..mark_len].to_vec();
        match encoding {
            _ if encoding == UTF_8 => bytes.extend(text.bytes()),
            _ if encoding == UTF_16LE => {
                bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            _ => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        }
        bytes
    }
}
