//! Functors on floats that gain from seeing a whole block.
//!
//! Selecting the results for zeros, infinities, NaN and subnormals is a third of the work of `exp`
//! or `log`, and testing a block for them costs far less. A block that fails the test still runs on
//! the vector unit.
//!
//! In the correctly rounded tier a block that passes is tried with a [screened](crate::math::Math::screened) context.
//! If a lane is in doubt there, the block is computed as any other.
//!
//! A long chain of dependent operations fills the CPU's scheduler, which then idles. A function
//! written `first => second` finishes its first stage for the whole block before the second starts,
//! which keeps independent work in reach. `second` takes the inputs and what `first` gave.

/// Implements a functor as the method `$general` of `Math`, and as `$ordinary` on blocks whose
/// lanes all pass `$is_ordinary`, which gives a `Screen` or a `bool`. The two must give the same
/// bits there. After `else` may come the stages of `$general`, and after a semicolon a
/// correctly rounded form for such a block.
macro_rules! ordinary_first {
    (
        $name:ident($($x:ident: $T:ident),+) = $general:ident, $($ordinary:path)=>+, $is_ordinary:path
        $(, else $($stages:path)=>+)? $(; $rounded:path)?
    ) => {
        $crate::ops::ordinary::by_block!($name($($x: $T),+) = $general, |m, inputs| {
            let mut screen = $crate::math::screen::Screen::PASS;
            for lane in 0..LANES {
                let ($($x),+) = Inputs::get(inputs, lane);
                screen = screen & $is_ordinary(m, $($x),+).into();
            }
            if m.is_correctly_rounded() {
                if screen.passes() {
                    let screened = &m.screened();
                    let results = $crate::ops::ordinary::lanes!(screened, inputs, ($($x),+), Math::$general $(; $rounded)?);
                    if !screened.met_rare() {
                        return results;
                    }
                }
                $crate::ops::ordinary::lanes!(m, inputs, ($($x),+), Math::$general)
            } else if screen.passes() {
                $crate::ops::ordinary::lanes!(m, inputs, ($($x),+), $($ordinary)=>+)
            } else {
                $crate::ops::ordinary::lanes!(m, inputs, ($($x),+), $($($stages)=>+,)? Math::$general)
            }
        });
    };
}

/// Implements a functor as the method `$general` of `Math`, which consists of these stages.
macro_rules! in_stages {
    ($name:ident($($x:ident: $T:ident),+) = $general:ident, $first:path => $second:path) => {
        $crate::ops::ordinary::by_block!($name($($x: $T),+) = $general, |m, inputs| {
            if m.is_correctly_rounded() {
                $crate::ops::ordinary::lanes!(m, inputs, ($($x),+), Math::$general)
            } else {
                $crate::ops::ordinary::lanes!(m, inputs, ($($x),+), $first => $second)
            }
        });
    };
}

/// Implements a functor for both precisions, with `$body` as its `call_vec`.
macro_rules! by_block {
    ($name:ident $inputs:tt = $($rest:tt)+) => {
        $crate::ops::ordinary::by_block!(f32, $name $inputs = $($rest)+);
        $crate::ops::ordinary::by_block!(f64, $name $inputs = $($rest)+);
    };
    ($Float:ty, $name:ident($($x:ident: $T:ident),+) = $general:ident, |$m:ident, $inputs:ident| $body:block) => {
        #[allow(unused_parens)]
        const _: () = {
            use $crate::functor::{Elements, Functor};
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
                fn call_vec(&self, $m: &Math, $inputs: &<Inputs as Elements>::Block) -> [T; LANES] $body
            }
        };
    };
}

/// The block of results of the first function listed. What a first stage gives is a pair.
macro_rules! lanes {
    ($m:ident, $inputs:ident, $names:tt, $unused:path; $by_block:path) => {
        $by_block($m, $inputs)
    };
    ($m:ident, $inputs:ident, ($($x:ident),+), $whole:path) => {{
        let mut outputs = T::zeroed();
        for lane in 0..LANES {
            let ($($x),+) = Inputs::get($inputs, lane);
            $whole($m, $($x),+).set(&mut outputs, lane);
        }
        outputs
    }};
    ($m:ident, $inputs:ident, ($($x:ident),+), $first:path => $second:path $(, $unused:path)?) => {{
        let (mut pairs, mut outputs) = (<(T, T)>::zeroed(), T::zeroed());
        for lane in 0..LANES {
            let ($($x),+) = Inputs::get($inputs, lane);
            $first($m, $($x),+).set(&mut pairs, lane);
        }
        for lane in 0..LANES {
            let ($($x),+) = Inputs::get($inputs, lane);
            $second($m, $($x,)+ Elements::get(&pairs, lane)).set(&mut outputs, lane);
        }
        outputs
    }};
}

pub(super) use {by_block, in_stages, lanes, ordinary_first};
