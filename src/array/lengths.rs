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

macro_rules! lengths {
    (@one [$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> Lengths for $type {
            fn lengths(self) -> Vec<isize> {
                self.iter().map(|&len| (len as i128).try_into().unwrap_or(isize::MAX)).collect()
            }
        }
    };
    ($generics:tt $($type:ty),+) => { $(lengths!(@one $generics $type);)+ };
}

lengths!([const N: usize] &[isize; N], &&[isize; N], &mut [isize; N], [usize; N]);
lengths!([] & [isize], &&[isize], &mut [isize], &[usize], Vec<usize>);
lengths!([] &Vec<isize>, &&Vec<isize>, &mut Vec<isize>, &Box<[isize]>);
lengths!([] &std::rc::Rc<[isize]>, &std::sync::Arc<[isize]>, &std::borrow::Cow<'_, [isize]>);
// What a slice of bare literals becomes.
lengths!([] & [i32]);
