//! Rewrites a Java or Go pattern where Rust's syntax would give it another meaning.

use crate::rule_set::dialect::Dialect;

const MISSING_GROUPS: [(&str, &str); 5] = [
    ("(?=", "look-ahead"),
    ("(?!", "look-ahead"),
    ("(?<=", "look-behind"),
    ("(?<!", "look-behind"),
    ("(?>", "an atomic group"),
];

/// Java's `\p{Alpha}` and the like, which hold only ASCII.
const POSIX_CLASSES: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank",
    "Cntrl", "XDigit", "Space",
];

/// A pattern in Rust's syntax.
pub(super) struct Translated {
    pub pattern: String,
    /// Its Unicode classes, and the parts of its other classes that may reach beyond ASCII.
    pub wide_classes: usize,
}

/// Fails with the name of a construct that Rust's syntax lacks.
pub(super) fn translate(source: &str, dialect: Dialect) -> Result<Translated, &'static str> {
    let mut translator = Translator {
        rest: source,
        out: String::new(),
        dialect,
        open_classes: 0,
        wide_classes: 0,
        ignores_case: false,
    };
    while let Some(next) = translator.take() {
        match next {
            '\\' => translator.escape()?,
            _ if translator.open_classes > 0 => translator.in_class(next),
            _ => translator.outside_class(next)?,
        }
    }
    // Java would fold only its ASCII letters, and folding the rest takes milliseconds each time.
    if translator.ignores_case && translator.wide_classes > 0 {
        return Err("the flag i together with a class that reaches beyond ASCII");
    }
    Ok(Translated { pattern: translator.out, wide_classes: translator.wide_classes })
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    dialect: Dialect,
    open_classes: u32,
    wide_classes: usize,
    ignores_case: bool,
}

impl<'a> Translator<'a> {
    fn take(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    /// Takes the text before `end`, and `end` too.
    fn take_until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn copy_if(&mut self, wanted: char) {
        if let Some(rest) = self.rest.strip_prefix(wanted) {
            self.out.push(wanted);
            self.rest = rest;
        }
    }

    fn outside_class(&mut self, next: char) -> Result<(), &'static str> {
        match next {
            '[' => self.open_class(),
            '(' => self.open_group()?,
            // Rust would read the second sign as a repeat of the first.
            '*' | '+' | '?' | '}' if self.rest.starts_with('+') => {
                return Err("a possessive quantifier");
            }
            _ => self.out.push(next),
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), &'static str> {
        let missing = MISSING_GROUPS.iter().find(|(start, _)| self.rest.starts_with(&start[1..]));
        if let Some((_, construct)) = missing {
            return Err(construct);
        }
        let after_mark = self.rest.strip_prefix('?').unwrap_or_default();
        let flags = after_mark.split([':', ')', '<']).next().unwrap_or_default();
        self.ignores_case |= flags.contains('i');
        // Spaces and comments could hide any construct from this reading.
        if flags.contains('x') {
            return Err("the flag x (comments)");
        }
        if self.dialect == Dialect::Java && flags.contains('U') {
            return Err("the flag U (Unicode classes)");
        }
        self.out.push('(');
        Ok(())
    }

    fn open_class(&mut self) {
        self.open_classes += 1;
        self.out.push('[');
        self.copy_if('^');
        // A bracket that comes first is a member.
        self.copy_if(']');
        // So is a dash, which Rust would not let begin a range.
        if let Some(rest) = self.rest.strip_prefix('-').filter(|_| !self.out.ends_with(']')) {
            self.out.push_str(r"\-");
            self.rest = rest;
        }
    }

    fn in_class(&mut self, next: char) {
        let negates = next == '[' && self.rest.trim_start_matches(':').starts_with('^');
        self.wide_classes += usize::from(negates || !next.is_ascii());
        match (next, self.dialect) {
            ('[', Dialect::Java) => self.open_class(),
            ('[', Dialect::Go) if self.rest.starts_with(':') => self.open_class(),
            (']', _) => {
                self.open_classes -= 1;
                self.out.push(']');
            }
            // Doubled, these are set operators in Rust.
            ('~', _) | ('[' | '&', Dialect::Go) => self.out.extend(['\\', next]),
            ('-', _) if self.out.ends_with('-') && !self.out.ends_with(r"\-") => {
                self.out.push_str(r"\-")
            }
            // Java has no `[:alpha:]`: that is a class of five characters.
            (':', Dialect::Java) => self.out.push_str(r"\:"),
            _ => self.out.push(next),
        }
    }

    fn escape(&mut self) -> Result<(), &'static str> {
        let Some(letter) = self.take() else { return Err("a backslash at the end") };
        let is_java = self.dialect == Dialect::Java;
        let may_widen = self.open_classes > 0 && "DWSxuU".contains(letter);
        self.wide_classes += usize::from(may_widen || "pP".contains(letter));
        match letter {
            // These are ASCII in Java and Go, and Unicode in Rust.
            'd' | 'D' => self.ascii_class("digit", letter == 'D'),
            'w' | 'W' => self.ascii_class("word", letter == 'W'),
            's' | 'S' => self.ascii_class("space", letter == 'S'),
            'b' | 'B' => self.out.push_str(&format!(r"(?-u:\{letter})")),
            // Escaped, these are word boundaries in Rust.
            '<' | '>' => self.out.push(letter),
            'Q' => {
                let quoted =
                    self.take_until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                self.wide_classes += usize::from(self.open_classes > 0 && !quoted.is_ascii());
                regex_syntax::escape_into(quoted, &mut self.out);
            }
            'p' | 'P' | 'x' if self.rest.starts_with('{') => self.braced_escape(letter),
            '0' => return Err("an octal escape"),
            '1'..='9' | 'k' => return Err("a back-reference"),
            'G' | 'Z' => return Err(r"the anchor \G or \Z"),
            'h' | 'H' | 'v' | 'V' | 'R' | 'X' if is_java => {
                return Err(r"the class \h, \v, \R or \X");
            }
            _ => self.out.extend(['\\', letter]),
        }
        Ok(())
    }

    fn braced_escape(&mut self, letter: char) {
        let Some(opened) = self.take_until("}") else { return self.out.extend(['\\', letter]) };
        match &opened[1..] {
            name if letter != 'x'
                && self.dialect == Dialect::Java
                && POSIX_CLASSES.contains(&name) =>
            {
                self.wide_classes -= usize::from(letter == 'p');
                self.ascii_class(&name.to_ascii_lowercase(), letter == 'P');
            }
            name => self.out.push_str(&format!(r"\{letter}{{{name}}}")),
        }
    }

    fn ascii_class(&mut self, name: &str, is_negated: bool) {
        self.out.push_str(&format!("[{}[:{name}:]]", if is_negated { "^" } else { "" }));
    }
}
