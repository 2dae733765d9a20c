//! The ways to write the shape of a `reshape`.

/// A length for each axis.
///
/// Each kind of reference has one element type, or else literals and `&[]` would not infer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape to reshape to",
    note = "pass `isize` lengths by reference, as in `&[2, -1]`",
    note = "or `usize` lengths as a slice or by value, as in `a.shape()` or `[rows, columns]`"
)]
pub trait Lengths {
    /// A length past `isize` fits no array, so it saturates.
    fn lengths(self) -> Vec<isize>;
}

impl<Shape: AsRef<[isize]>> Lengths for &Shape {
    fn lengths(self) -> Vec<isize> {
        self.as_ref().to_vec()
    }
}

macro_rules! lengths {
    ($([$($generics:tt)*] $type:ty;)+) => {$(
        impl<$($generics)*> Lengths for $type {
            fn lengths(self) -> Vec<isize> {
                self.iter().map(|&len| (len as i128).try_into().unwrap_or(isize::MAX)).collect()
            }
        }
    )+};
}

lengths! {
    [] &[isize]; [] &mut [isize]; [] &mut Vec<isize>; [const N: usize] &mut [isize; N];
    [] &[usize]; [] Vec<usize>; [const N: usize] [usize; N];
    // What a slice of bare literals becomes.
    [] &[i32];
}
