//! Comparisons.

functor! {
    /// `a == b`.
    EqualFunctor;
    [bool, integers, reals] |_, a: T, b: T| -> bool { a == b }
    [complexes, complex_integers] |_, a: T, b: T| -> bool { (a.re == b.re) & (a.im == b.im) }
    [i64] |_, a: T, b: u64| -> bool { (a >= 0) & (a as u64 == b) }
    [u64] |_, a: T, b: i64| -> bool { (b >= 0) & (a == b as u64) }
}

functor! {
    /// `a < b`.
    LessFunctor;
    [bool] |_, a: T, b: T| -> bool { !a & b }
    [integers, reals] |_, a: T, b: T| -> bool { a < b }
    [i64] |_, a: T, b: u64| -> bool { (a < 0) | ((a as u64) < b) }
    [u64] |_, a: T, b: i64| -> bool { (b >= 0) & (a < b as u64) }
}
