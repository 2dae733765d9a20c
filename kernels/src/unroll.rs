//! Loops that are written out, so that the loop over lanes around them can be vectorised.

/// Calls `body` with each index below `N`, in order, and leaves no loop in the compiled code.
///
/// A kernel is vectorised only if its own loops are unrolled, which the compiler does for about twenty
/// short turns at most. `N` is at most 256, and calls may be nested. Mark a long closure
/// `#[inline(always)]`.
///
/// ```
/// # use ufunctor_kernels::unroll::unroll;
/// let (weights, mut sum) = ([0.5; 40], 0.0);
/// unroll::<40>(|k| sum += weights[k] * k as f64);
/// assert_eq!(sum, 390.0);
/// ```
#[inline(always)]
pub fn unroll<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 256, "`unroll` takes at most 256 turns; nest it for more") };
    macro_rules! turns {
        ($($high:literal)+) => { $(turns!(@from $high: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);)+ };
        (@from $high:literal: $($low:literal)+) => {$(
            if const { ($high << 4 | $low) < N } {
                body($high << 4 | $low);
            }
        )+};
    }
    turns!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}
