//! Cutting rules and fields out of a text and putting others in, in the layout of their neighbours.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use super::{
    Changes, Object,
    outline::{Form, Piece, line_start},
};
use crate::rule_set::{dialect::dashboard::NESTED, format::Format};

const INDENT: &str = "  ";

/// `text` after `changes` to the array under `key`, or to the array that it is.
///
/// Each sort of change is a pass of its own, so that none has to allow for another's commas.
pub(super) fn apply(
    format: Format,
    mut text: String,
    key: Option<&str>,
    changes: &Changes,
) -> Option<String> {
    let Changes { edited, added, removed } = changes;
    let mut pass = |cut: &dyn Fn(&mut Splices<'_>, &Piece) -> Option<()>| {
        let mut splices = Splices { format, text: &text, key, list: Vec::new() };
        cut(&mut splices, &Piece::of(format, &text)?)?;
        text = splices.finish()?;
        Some(())
    };
    if !edited.is_empty() {
        pass(&|splices, top| splices.edit_rules(top, edited))?;
    }
    if !added.is_empty() {
        pass(&|splices, top| splices.add_rules(top, added))?;
    }
    if !removed.is_empty() {
        pass(&|splices, top| splices.remove_rules(top, removed))?;
    }
    Some(text)
}

struct Splices<'a> {
    format: Format,
    text: &'a str,
    key: Option<&'a str>,
    list: Vec<(Range<usize>, String)>,
}

impl<'a> Splices<'a> {
    fn array<'p>(&self, top: &'p Piece) -> Option<&'p Piece> {
        self.key.map_or(Some(top), |key| top.field(key))
    }

    fn edit_rules(&mut self, top: &Piece, edited: &BTreeMap<usize, Object>) -> Option<()> {
        for (&index, fields) in edited {
            let entity = self.array(top)?.parts.get(index)?;
            let Some(rule) = entity.field(NESTED) else {
                self.set_fields(entity, fields)?;
                continue;
            };
            let mut repeated = fields.clone();
            repeated.retain(|name, _| entity.field(name).is_some());
            self.set_fields(entity, &repeated)?;
            self.set_fields(rule, fields)?;
        }
        Some(())
    }

    fn set_fields(&mut self, object: &Piece, fields: &Object) -> Option<()> {
        let mut new = Vec::new();
        for (name, value) in fields {
            let written = self.format.field(name, &self.format.value(value));
            match object.field(name) {
                Some(old) if self.is_toml_table(old) => {
                    self.cut_lines(old.start..old.end);
                    new.push(written);
                }
                Some(old) => self.put(old.start..old.end, written),
                None => new.push(written),
            }
        }
        if new.is_empty() { Some(()) } else { self.append(object, &new) }
    }

    fn add_rules(&mut self, top: &Piece, rules: &[Object]) -> Option<()> {
        let format = self.format;
        let inline: Vec<_> = rules.iter().map(|rule| format.object(rule)).collect();
        let array = self.array(top);
        if self.is_toml_table(array.unwrap_or(top)) {
            let header = format!("\n\n[[{}]]\n", format.name(self.key?));
            let tables = rules.iter().map(|rule| header.clone() + &format.fields(rule).join("\n"));
            self.insert(self.line_end(array.unwrap_or(top).end), tables.collect::<String>());
            return Some(());
        }
        match array {
            Some(array) if array.form == Form::Lines => self.append(array, &dashed(&inline))?,
            Some(array) if !array.parts.is_empty() => self.append(array, &inline)?,
            Some(empty) => {
                let array = self.new_array(top, self.indent_of(empty.start), &inline);
                self.put(empty.start..empty.end, array);
            }
            None if top.parts.is_empty() => {
                let array = self.new_array(top, INDENT, &inline);
                self.put(top.start..top.end, format!("{{\n{INDENT}{array}\n}}"));
            }
            None => {
                let array = self.new_array(top, self.indent_of(top.parts.last()?.start), &inline);
                self.append(top, &[array])?;
            }
        }
        Some(())
    }

    /// A rule on each line, under the key if there is one.
    fn new_array(&self, top: &Piece, indent: &str, rules: &[String]) -> String {
        let new_line = format!("\n{indent}{INDENT}");
        let is_yaml = matches!(self.format, Format::Yaml);
        match self.key {
            None if is_yaml => dashed(rules).join("\n"),
            Some(key) if is_yaml && top.form == Form::Lines => {
                format!("{}:{new_line}{}", self.format.name(key), dashed(rules).join(&new_line))
            }
            _ => {
                self.keyed(format!("[{new_line}{}\n{indent}]", rules.join(&format!(",{new_line}"))))
            }
        }
    }

    fn keyed(&self, array: String) -> String {
        self.key.map(|key| self.format.field(key, &array)).unwrap_or(array)
    }

    fn append(&mut self, container: &Piece, new: &[String]) -> Option<()> {
        // What follows a TOML table's header would belong to that table.
        let last = container.parts.iter().rfind(|part| !self.is_toml_table(part))?;
        match container.form {
            Form::Single => return None,
            Form::Lines => {
                let column = last.start - line_start(self.text, last.start);
                let lines = new.iter().map(|part| format!("\n{:column$}{part}", ""));
                self.insert(self.line_end(last.end), lines.collect::<String>());
            }
            // After the line's end, so that a comment stays with what it is about.
            Form::Brackets
                if self.starts_line(last.start) && container.end > self.line_end(last.end) =>
            {
                let new_line = format!("\n{}", self.indent_of(last.start));
                let lines = new_line.clone() + &new.join(&format!(",{new_line}"));
                if let Some(comma_end) = self.comma_after(last) {
                    self.insert(self.line_end(comma_end), lines + ",");
                } else {
                    self.insert(last.end, ",");
                    self.insert(self.line_end(last.end), lines);
                }
            }
            Form::Brackets => self.insert(last.end, format!(", {}", new.join(", "))),
        }
        Some(())
    }

    fn remove_rules(&mut self, top: &Piece, removed: &BTreeSet<usize>) -> Option<()> {
        let array = self.array(top)?;
        let last_kept = (0..array.parts.len()).rfind(|index| !removed.contains(index));
        if last_kept.is_none() {
            let empty = self.keyed("[]".into());
            match array.form {
                // Anywhere further down, the key would belong to a table.
                Form::Lines if self.is_toml_table(array) => {
                    let first = top.parts.first()?.start;
                    self.insert(line_start(self.text, first), empty + "\n");
                }
                _ => {
                    self.put(array.start..array.end, empty);
                    return Some(());
                }
            }
        }
        for &index in removed {
            let rule = array.parts.get(index)?;
            let end = self.comma_after(rule).unwrap_or(rule.end);
            if self.starts_line(rule.start) && self.ends_line(end) {
                self.cut_lines(rule.start..end);
            } else if Some(index) < last_kept {
                self.put(
                    rule.start..self.text.len() - self.text[end..].trim_start_matches(' ').len(),
                    "",
                );
            } else {
                self.put(self.text[..rule.start].trim_end_matches(' ').len()..end, "");
            }
        }
        // Other readers of JSON refuse a comma before the bracket.
        if let (Some(kept), None) = (last_kept, self.comma_after(array.parts.last()?))
            && let Some(comma_end) = self.comma_after(&array.parts[kept])
        {
            self.put(comma_end - 1..comma_end, "");
        }
        Some(())
    }

    fn is_toml_table(&self, piece: &Piece) -> bool {
        matches!(self.format, Format::Toml) && piece.form == Form::Lines
    }

    fn comma_after(&self, piece: &Piece) -> Option<usize> {
        let rest = self.text[piece.end..].trim_start().strip_prefix(',')?;
        Some(self.text.len() - rest.len())
    }

    /// The blanks that the line at `at` starts with.
    fn indent_of(&self, at: usize) -> &'a str {
        let before = &self.text[line_start(self.text, at)..at];
        &before[..before.len() - before.trim_start().len()]
    }

    fn starts_line(&self, at: usize) -> bool {
        let before = self.text[..at].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    /// Whether at most a comment follows on the line.
    fn ends_line(&self, at: usize) -> bool {
        let rest = self.text[at..].trim_start_matches([' ', '\t']);
        rest.is_empty() || rest.starts_with(['\r', '\n', '#']) || rest.starts_with("//")
    }

    fn line_end(&self, at: usize) -> usize {
        at + self.text[at..].lines().next().map_or(0, str::len)
    }

    fn cut_lines(&mut self, lines: Range<usize>) {
        let end =
            self.text[lines.end..].find('\n').map_or(self.text.len(), |at| lines.end + at + 1);
        self.put(line_start(self.text, lines.start)..end, "");
    }

    fn insert(&mut self, at: usize, new: impl Into<String>) {
        self.put(at..at, new);
    }

    fn put(&mut self, old: Range<usize>, new: impl Into<String>) {
        self.list.push((old, new.into()));
    }

    fn finish(mut self) -> Option<String> {
        let line_break = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        self.list.sort_by_key(|(old, _)| (old.start, old.end));
        let (mut spliced, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (old, new) in self.list {
            spliced += self.text.get(copied..old.start.max(copied))?;
            spliced += &new.replace('\n', line_break);
            copied = old.end.max(copied);
        }
        Some(spliced + self.text.get(copied..)?)
    }
}

fn dashed(rules: &[String]) -> Vec<String> {
    rules.iter().map(|rule| format!("- {rule}")).collect()
}
