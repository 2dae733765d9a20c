//! The loops to check, by name.

use std::hint::black_box;
use std::sync::Arc;

use ufunctor::{DType, Functor, Isa, Math, Precision, Stencil, Window};
use ufunctor_kernels::element::{Constant, Scalar};
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::{Loop, Target};
use ufunctor_kernels::math::TIERS;
use ufunctor_kernels::ops::{division, power, table};
use ufunctor_kernels::registry;

use crate::ten_calls::{TenCalls, ten_calls};

/// A functor on one list of types.
pub struct Subject {
    pub function: String,
    pub types: String,
    pub of: Loop,
}

impl Subject {
    fn new(function: &str, of: Loop) -> Self {
        Self { function: function.into(), types: of.inputs()[0].to_string(), of }
    }

    fn user<T: ufunctor::Element>(function: &str, functor: impl Functor<(T, T)> + 'static) -> Self {
        Self::new(function, Loop::of_user::<(T, T), _>(Arc::new(functor)))
    }

    /// The address of the code of each tier.
    pub fn addresses(&self, isa: Isa) -> [(Precision, usize); TIERS.len()] {
        TIERS.map(|tier| (tier, self.of.code_address(isa, tier)))
    }
}

/// The loops of every function and cast, and a user's.
pub fn subjects() -> Vec<Subject> {
    let mut subjects = Vec::new();
    for op in registry::all() {
        subjects.extend(op.loops().map(|of| Subject::new(op.signature().name, of.clone())));
    }
    subjects.extend(registry::cast::loops().map(|of| Subject {
        types: format!("{} -> {}", of.inputs()[0], of.outputs()[0]),
        ..Subject::new("astype", of.clone())
    }));

    type ShortCut = fn(Constant) -> Option<Loop>;
    let short_cuts: [(&str, ShortCut, &[f64]); 4] = [
        ("floor_divide by", division::floor_divide_by_literal, &[7.0]),
        ("remainder by", division::remainder_by_literal, &[7.0]),
        ("fmod by", division::fmod_by_literal, &[7.0]),
        ("pow", power::direct_power, &[-4.0, -1.0, 0.0, 0.5, 1.0, 2.0, 3.0, 9.0]),
    ];
    for (function, short_cut, literals) in short_cuts {
        for &literal in literals {
            let scalar = if literal.fract() == 0.0 {
                Scalar::Int(literal as _)
            } else {
                Scalar::Float(literal)
            };
            let loops =
                DType::ALL.iter().filter_map(|&of| short_cut(Constant::new(scalar, of).ok()?));
            subjects.extend(loops.map(|of| Subject::new(&format!("{function} {literal}"), of)));
        }
    }

    let sqrt = registry::exact::sqrt.exact_loop(&[DType::Float64]).expect("sqrt takes float64");
    let sqrt = sqrt.kernel(Target { cpu: Detected::BASELINE, precision: Precision::Strict }, &[]);
    let tables = [DType::Float8E4M3, DType::Float16].map(|dtype| table::tabulate(&sqrt, dtype));
    subjects.extend(tables.map(|of| Subject::new("table", of)));

    subjects.push(Subject::user::<f32>("functor!", TenCalls));
    subjects.push(Subject::user::<f64>("functor!", TenCalls));
    subjects
}

struct Edges;

ufunctor::stencil! {
    impl Edges {
        const REACH: [usize; 2] = [1, 1];

        fn edges(&self, m: &Math, u: Window<f32, 2>) -> f32 {
            m.hypot(u.at([1, 0]) - u.at([-1, 0]), u.at([0, 1]) - u.at([0, -1]))
        }
    }
}

struct Filter([f32; 31]);

ufunctor::stencil! {
    impl Filter {
        const REACH: [usize; 1] = [15];

        fn filter(&self, _: &Math, x: Window<f32, 1>) -> f32 {
            let mut sum = 0.0;
            ufunctor::unroll::<31>(|k| sum += self.0[k] * x.at([k as isize - 15]));
            sum
        }
    }
}

/// Puts the loops of closures and of stencils in the executable. Nothing gives their addresses, so they are found
/// as the loops that no subject claims.
pub fn link_closure() {
    let x = black_box(ndarray::array![1.0_f32]);
    black_box(ufunctor::map!((&x, &x), |m, (x, y)| ten_calls(m, x, y))).expect("the shapes agree");
    black_box(ufunctor::map!(&x, |m, x| if x > 0.0 { x } else { m.exp(x) - 1.0 }))
        .expect("it runs");
    let ramp = ufunctor::parallel_for!(black_box([1, 1]), |m, [i, j]| m.sqrt((i + j) as f32));
    black_box((ramp.expect("it runs"), Stencil::from(Edges), Stencil::from(Filter([0.5; _]))));
}

/// Functors that go scalar in each way that the check knows, with a part of what it must say.
pub fn controls() -> [(Subject, &'static str); 3] {
    macro_rules! control {
        ($function:literal, $T:ty, blocks: $blocks:literal, |$x:ident, $y:ident| $body:expr) => {{
            struct Control;
            impl Functor<($T, $T)> for Control {
                type Out = $T;
                const SUPPORTS_SG_LOADSTORE: bool = $blocks;

                #[inline(always)]
                fn call(&self, _: &Math, ($x, $y): ($T, $T)) -> $T {
                    $body
                }
            }
            Subject::user($function, Control)
        }};
    }
    [
        (control!("std's sin", f32, blocks: true, |x, y| x.sin() * y), "calls sinf"),
        (control!("no flags", f32, blocks: false, |x, y| x / y + 1.0), "no wide"),
        (control!("integer division", u64, blocks: true, |x, y| x / (y | 1)), "wide"),
    ]
}
