//! The parts of a complex number, and functions that only rearrange them.

use crate::element::{Complex, Real};

/// Names the component of a complex type in a functor's signature.
pub trait HasParts {
    /// The type of the real and imaginary parts.
    type Part;
}

impl<T> HasParts for Complex<T> {
    type Part = T;
}

functor! {
    /// The real part.
    RealFunctor;
    [complexes, complex_integers] |_, z: T| -> <T as HasParts>::Part { z.re }
}

functor! {
    /// The imaginary part, which is zero for a real number.
    ImagFunctor;
    [bool, integers, reals] |_, _x: T| -> T { T::default() }
    [complexes, complex_integers] |_, z: T| -> <T as HasParts>::Part { z.im }
}

functor! {
    /// The complex conjugate.
    ConjFunctor;
    [complex_integers] |_, z: T| -> T { Complex::new(z.re, z.im.wrapping_neg()) }
}

functor! {
    /// The projection onto the Riemann sphere, which has one infinity.
    ProjFunctor;
    [reals] |m, x: T| -> Complex<T> { Complex::new(if m.isinf(x) { T::INFINITY } else { x }, 0.0) }
    [complexes] |m, z: T| -> T {
        let is_infinite = m.isinf(z.re) | m.isinf(z.im);
        Complex::new(
            if is_infinite { Real::INFINITY } else { z.re },
            if is_infinite { m.copysign(0.0, z.im) } else { z.im },
        )
    }
}
