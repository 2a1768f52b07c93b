//! A table of names and figures, aligned.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

/// A longer cell pushes its own row aside, and no other.
const MAX_COLUMN_WIDTH: usize = 32;

/// The first column is aligned to the left, and the others to the right.
pub fn write<const N: usize>(
    out: &mut impl Write,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]> + Clone,
) -> io::Result<()> {
    let rows = [headings.map(String::from)].into_iter().chain(rows);
    let mut widths = [0; N];
    for row in rows.clone() {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().clamp(*width, MAX_COLUMN_WIDTH);
        }
    }
    for row in rows {
        write!(out, "{}{:2$}", row[0], "", widths[0].saturating_sub(row[0].width()))?;
        for (figure, width) in row.iter().zip(widths).skip(1) {
            write!(out, "  {figure:>width$}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}
