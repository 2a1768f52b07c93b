//! Declarations of fields. The reader refuses what they leave out, and the schema is made from them.

/// A field that an object may have.
#[derive(Clone, Copy)]
pub(crate) struct Spec {
    pub name: &'static str,
    pub shape: Shape,
    /// Whether every such object needs it.
    pub is_required: bool,
    /// What an editor shows.
    pub about: &'static str,
}

/// The fields of one kind of object, in groups that kinds can share.
pub(crate) type Specs = &'static [&'static [Spec]];

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Text,
    /// Text with commas, or an array.
    Names,
    Flag,
    /// A whole number from 0.
    Whole,
    Integer,
    /// A number from 0.
    Amount,
    /// A number that leaves its limit unset if it is negative.
    Limit,
    Ratio,
    Code(&'static dyn Choices),
    List(Specs),
    Object(Specs),
    /// Anything: it bears on no decision.
    Ignored,
}

impl Spec {
    pub const fn optional(name: &'static str, shape: Shape, about: &'static str) -> Self {
        Self { name, shape, is_required: false, about }
    }

    pub const fn required(name: &'static str, shape: Shape, about: &'static str) -> Self {
        Self { name, shape, is_required: true, about }
    }

    pub const fn ignored(name: &'static str) -> Self {
        Self::optional(name, Shape::Ignored, "Ignored.")
    }
}

pub(crate) fn each(specs: Specs) -> impl Iterator<Item = &'static Spec> + Clone {
    specs.iter().copied().flatten()
}

/// A numeric code, the words that may stand for it (the usual one first), and its meaning.
pub(crate) type Code<T> = (i8, &'static [&'static str], T);

/// A table of codes, without their meanings.
pub(crate) trait Choices {
    fn choices(&self) -> Vec<(i8, &'static [&'static str])>;

    /// As `0 (reject) or 2 (pacing)`.
    fn listed(&self) -> String {
        let choices =
            self.choices().into_iter().map(|(code, words)| format!("{code} ({})", words[0]));
        choices.collect::<Vec<_>>().join(" or ")
    }
}

impl<T, const N: usize> Choices for [Code<T>; N] {
    fn choices(&self) -> Vec<(i8, &'static [&'static str])> {
        self.iter().map(|&(code, words, _)| (code, words)).collect()
    }
}

/// Whether two words differ only in case, spaces, hyphens and underscores.
pub(crate) fn is_same_word(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| !b" -_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}
