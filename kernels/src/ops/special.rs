//! Special functions.

functor! {
    /// The error function.
    ErfFunctor;
    [reals] |m, x: T| -> T { m.erf(x) }
}
