//! Operations on bits. On bools they are the logical operations.

functor! {
    /// `a & b`.
    AndFunctor;
    [bool, integers] |_, a: T, b: T| -> T { a & b }
}

functor! {
    /// `a | b`.
    OrFunctor;
    [bool, integers] |_, a: T, b: T| -> T { a | b }
}

functor! {
    /// `a ^ b`.
    XorFunctor;
    [bool, integers] |_, a: T, b: T| -> T { a ^ b }
}

functor! {
    /// Every bit flipped.
    InvertFunctor;
    [bool, integers] |_, x: T| -> T { !x }
}

/// Whether a count, taken as unsigned, is less than the width of its type.
macro_rules! is_in_width {
    ($count:ident) => {
        $count & !(T::BITS as T - 1) == 0
    };
}

functor! {
    /// `x << count`, which is 0 for a count that is negative, or the width or more.
    LeftShiftFunctor;
    [integers] |_, x: T, count: T| -> T {
        if is_in_width!(count) { x.wrapping_shl(count as _) } else { 0 }
    }
}

functor! {
    /// `x >> count`, which leaves only the sign for a count that is negative, or the width or more.
    RightShiftFunctor;
    [signed] |_, x: T, count: T| -> T {
        x.wrapping_shr(if is_in_width!(count) { count } else { -1 } as u32)
    }
    [unsigned] |_, x: T, count: T| -> T {
        if is_in_width!(count) { x.wrapping_shr(count as _) } else { 0 }
    }
}

functor! {
    /// The number of ones in the absolute value.
    BitCountFunctor;
    [integers] |_, x: T| -> u8 { x.abs_diff(0).count_ones() as u8 }
}
