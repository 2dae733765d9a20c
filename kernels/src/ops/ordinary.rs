//! Functors that skip the care for special values on blocks that have none.
//!
//! Selecting the results for zeros, infinities, NaN and subnormals is a third of the work of `exp`
//! or `log`. Testing for them costs far less, and a block that fails the test still runs on the
//! vector unit.

/// Implements a functor on floats as the method `$general` of `Math`, and as `$ordinary` on blocks
/// whose lanes all pass `$is_ordinary`. The two must give the same bits there.
macro_rules! ordinary_first {
    ($name:ident($($x:ident: $T:ident),+) = $general:ident, $ordinary:path, $is_ordinary:path) => {
        ordinary_first!(@for f32, $name($($x: $T),+) = $general, $ordinary, $is_ordinary);
        ordinary_first!(@for f64, $name($($x: $T),+) = $general, $ordinary, $is_ordinary);
    };
    (@for $Float:ty, $name:ident($($x:ident: $T:ident),+) = $general:ident, $ordinary:path, $is_ordinary:path) => {
        #[allow(unused_parens)]
        const _: () = {
            use $crate::functor::{Elements, Functor, map_lanes};
            use $crate::isa::LANES;
            use $crate::math::Math;

            type T = $Float;
            type Inputs = ($($T),+);

            impl Functor<Inputs> for $name {
                type Out = T;
                const SUPPORTS_VEC: bool = true;

                #[inline(always)]
                fn call(&self, m: &Math, ($($x),+): Inputs) -> T {
                    m.$general($($x),+)
                }

                #[inline(always)]
                fn call_vec(&self, m: &Math, inputs: &<Inputs as Elements>::Block) -> [T; LANES] {
                    let mut all_ordinary = true;
                    for lane in 0..LANES {
                        let ($($x),+) = Inputs::get(inputs, lane);
                        all_ordinary &= $is_ordinary(m, $($x),+);
                    }
                    if !all_ordinary {
                        return map_lanes::<Inputs, Self>(self, m, inputs);
                    }
                    let mut outputs = [0.0; LANES];
                    for (lane, output) in outputs.iter_mut().enumerate() {
                        let ($($x),+) = Inputs::get(inputs, lane);
                        *output = $ordinary(m, $($x),+);
                    }
                    outputs
                }
            }
        };
    };
}
pub(super) use ordinary_first;
