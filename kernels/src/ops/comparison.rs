//! Comparisons. Complex numbers are ordered by real and then imaginary part, as in NumPy.

functor! {
    /// `a == b`.
    EqualFunctor;
    [bool, integers, reals] |_, a: T, b: T| -> bool { a == b }
    [complexes, complex_integers] |_, a: T, b: T| -> bool { (a.re == b.re) & (a.im == b.im) }
    [i64] |_, a: T, b: u64| -> bool { (a >= 0) & (a as u64 == b) }
    [u64] |_, a: T, b: i64| -> bool { (b >= 0) & (a == b as u64) }
}

functor! {
    /// `a != b`.
    NotEqualFunctor;
    [bool, integers, reals, complexes, complex_integers] |m, a: T, b: T| -> bool {
        !EqualFunctor {}.call(m, (a, b))
    }
    [i64] |m, a: T, b: u64| -> bool { !EqualFunctor {}.call(m, (a, b)) }
    [u64] |m, a: T, b: i64| -> bool { !EqualFunctor {}.call(m, (a, b)) }
}

functor! {
    /// `a < b`.
    LessFunctor;
    [bool] |_, a: T, b: T| -> bool { !a & b }
    [integers, reals] |_, a: T, b: T| -> bool { a < b }
    [complexes] |_, a: T, b: T| -> bool {
        ((a.re < b.re) & !a.im.is_nan() & !b.im.is_nan()) | ((a.re == b.re) & (a.im < b.im))
    }
    [i64] |_, a: T, b: u64| -> bool { (a < 0) | ((a as u64) < b) }
    [u64] |_, a: T, b: i64| -> bool { (b >= 0) & (a < b as u64) }
}

functor! {
    /// `a <= b`.
    LessEqualFunctor;
    [bool] |_, a: T, b: T| -> bool { !a | b }
    [integers, reals] |_, a: T, b: T| -> bool { a <= b }
    [complexes] |m, a: T, b: T| -> bool {
        LessFunctor {}.call(m, (a, b)) | EqualFunctor {}.call(m, (a, b))
    }
    [i64] |m, a: T, b: u64| -> bool { !LessFunctor {}.call(m, (b, a)) }
    [u64] |m, a: T, b: i64| -> bool { !LessFunctor {}.call(m, (b, a)) }
}

macro_rules! mirrored {
    ($($(#[$doc:meta])* $name:ident = $mirror:ident;)+) => {$(
        functor! {
            $(#[$doc])*
            $name;
            [bool, integers, reals, complexes] |m, a: T, b: T| -> bool { $mirror {}.call(m, (b, a)) }
            [i64] |m, a: T, b: u64| -> bool { $mirror {}.call(m, (b, a)) }
            [u64] |m, a: T, b: i64| -> bool { $mirror {}.call(m, (b, a)) }
        }
    )+};
}
mirrored! {
    /// `a > b`.
    GreaterFunctor = LessFunctor;
    /// `a >= b`.
    GreaterEqualFunctor = LessEqualFunctor;
}
