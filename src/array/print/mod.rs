//! Arrays as text, as NumPy's `print` gives them.

mod column;
mod digits;
mod grid;
mod scalar;

use std::fmt;

use ufunctor_kernels::isa::DefaultFloatMode;

use self::column::Column;
use self::grid::Grid;
use super::layout::Tuple;
use super::{ArrayBase, ArrayView};

/// Prints as NumPy's `print(array)` does, with a precision such as `{:.3}` for NumPy's
/// `precision=3`. Floats narrower than float32 print as their float32 values do. An array without
/// axes takes a width too, as a number does.
///
/// ```
/// let a = ufunctor::Array::from(ndarray::array![[1.0, -2.5], [1.0 / 3.0, 100.0]]);
/// assert_eq!(format!("{a:.3}"), "[[  1.     -2.5  ]\n [  0.333 100.   ]]");
/// ```
impl<S> fmt::Display for ArrayBase<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print(&self.view(), f)
    }
}

/// The elements as [`Display`](fmt::Display) gives them, then the shape and the type.
impl<S> fmt::Debug for ArrayBase<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print(&self.view(), f)?;
        write!(f, ", shape={}, dtype={}", Tuple(self.shape()), self.dtype())
    }
}

fn print(array: &ArrayView, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let _mode = DefaultFloatMode::enter();
    if array.ndim() == 0 {
        let text = scalar::text(array.constant_at(&[]), f.precision());
        // `pad` would take the precision for a length, and this treats the text as the number that it is.
        let digits = text.strip_prefix('-');
        return f.pad_integral(digits.is_none(), "", digits.unwrap_or(&text));
    } else if array.is_empty() {
        return f.write_str("[]");
    }
    let grid = Grid::new(array.shape());
    let parts = grid.indices().map(|index| array.constant_at(&index).parts());
    let (dtype, precision) = (array.dtype(), f.precision());
    let real = Column::new(parts.clone().map(|(real, _)| real), dtype, precision, false);
    let imaginary = dtype
        .is_complex()
        .then(|| Column::new(parts.map(|(_, imaginary)| imaginary), dtype, precision, true));
    grid.write(f, &|index| {
        let parts = array.constant_at(index).parts();
        let mut word = real.text(parts.0);
        if let Some(imaginary) = &imaginary {
            word += &imaginary.text(parts.1);
            word.insert(word.trim_end().len(), 'j');
        }
        word
    })
}
