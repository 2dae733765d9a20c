//! Which elements are shown, and the brackets and line breaks between them.

use std::fmt::{self, Write};

use crate::array::layout::Dims;

const LINE_WIDTH: usize = 75;

/// A larger array shows only the ends of each axis.
const MOST_SHOWN_IN_FULL: usize = 1000;

/// The length of such an end.
const EDGE: usize = 3;

/// The text of the element at an index.
type Word<'a> = &'a dyn Fn(&[usize]) -> String;

/// The layout of an array that has axes and elements.
#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    shape: &'a [usize],
    is_large: bool,
}

impl<'a> Grid<'a> {
    pub fn new(shape: &'a [usize]) -> Self {
        Self { shape, is_large: shape.iter().product::<usize>() > MOST_SHOWN_IN_FULL }
    }

    /// The position that is shown after `position` along `axis`.
    fn next(self, axis: usize, position: usize) -> Option<usize> {
        let len = self.shape[axis];
        let skips = self.is_large && len > 2 * EDGE && position + 1 == EDGE;
        Some(if skips { len - EDGE } else { position + 1 }).filter(|&next| next < len)
    }

    /// The indices of the elements that are shown.
    pub fn indices(self) -> impl Iterator<Item = Dims> + Clone {
        std::iter::successors(Some(Dims::from_elem(0, self.shape.len())), move |index| {
            let mut index = index.clone();
            for axis in (0..index.len()).rev() {
                let next = self.next(axis, index[axis]);
                index[axis] = next.unwrap_or(0);
                if next.is_some() {
                    return Some(index);
                }
            }
            None
        })
    }

    /// The positions that are shown along `axis`, with `None` for those left out.
    fn positions(self, axis: usize) -> impl Iterator<Item = Option<usize>> {
        let shown = std::iter::successors(Some(0), move |&position| self.next(axis, position));
        shown.flat_map(move |position| {
            let has_gap = self.next(axis, position).is_some_and(|next| next > position + 1);
            std::iter::once(Some(position)).chain(has_gap.then_some(None))
        })
    }

    pub fn write(self, out: &mut dyn Write, word: Word) -> fmt::Result {
        self.write_block(out, &mut Dims::from_elem(0, self.shape.len()), 0, word)
    }

    /// Writes the elements whose indices agree with `index` before `axis`.
    fn write_block(
        self,
        out: &mut dyn Write,
        index: &mut [usize],
        axis: usize,
        word: Word,
    ) -> fmt::Result {
        let inner_axes = self.shape.len() - axis - 1;
        if inner_axes == 0 {
            return self.write_row(out, index, word);
        }
        let separator = "\n".repeat(inner_axes) + &" ".repeat(axis + 1);
        for position in self.positions(axis) {
            out.write_str(if position == Some(0) { "[" } else { &separator })?;
            match position {
                Some(position) => {
                    index[axis] = position;
                    self.write_block(out, index, axis + 1, word)?;
                }
                None => out.write_str("...")?,
            }
        }
        out.write_char(']')
    }

    fn write_row(self, out: &mut dyn Write, index: &mut [usize], word: Word) -> fmt::Result {
        // Every line leaves room for a bracket per axis at each end.
        let ndim = self.shape.len();
        let room = LINE_WIDTH.saturating_sub(2 * ndim);
        let mut line = String::new();
        out.write_char('[')?;
        for position in self.positions(ndim - 1) {
            index[ndim - 1] = position.unwrap_or(0);
            let word = if position.is_some() { word(index) } else { "...".to_owned() };
            if !line.is_empty() && line.len() + 1 + word.len() > room {
                write!(out, "{}\n{:ndim$}", line.trim_end(), "")?;
                line.clear();
            } else if !line.is_empty() {
                line.push(' ');
            }
            line += &word;
        }
        write!(out, "{line}]")
    }
}
