//! The patched functions on one element, for calls too short to repay the setting up of a loop.

use ufunctor::{DType, Math};

use crate::operands::Operands;

/// A function of the strict tier, on float64 or on float32 that is carried as such. A unary one ignores its second operand.
#[derive(Clone, Copy)]
pub struct Scalar(unsafe fn(f64, f64) -> f64);

macro_rules! scalars {
    ($($name:ident $operands:tt)+) => {
        impl Scalar {
            /// It is `None` on a CPU without a fused multiply-add.
            pub fn find(name: &str, dtype: DType) -> Option<Self> {
                #[cfg(target_arch = "x86_64")]
                is_x86_feature_detected!("fma").then_some(())?;
                match (name, dtype) {
                    $((stringify!($name), DType::Float32) => Some(scalars!(@ f32, $name $operands)),)+
                    $((stringify!($name), DType::Float64) => Some(scalars!(@ f64, $name $operands)),)+
                    _ => None,
                }
            }
        }
    };
    (@ $Float:ty, $name:ident($($x:ident),+)) => {{
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "fma"))]
        fn call(first: f64, second: f64) -> f64 {
            let [$($x,)+ ..] = [first as $Float, second as $Float];
            Math::default().$name($($x),+).into()
        }
        Self(call)
    }};
}
scalars! {
    exp(x) exp2(x) expm1(x) log(x) log2(x) log10(x) log1p(x) sin(x) cos(x) tan(x) sinh(x) cosh(x) tanh(x)
    asin(x) acos(x) atan(x) asinh(x) acosh(x) atanh(x) cbrt(x) pow(x, y) atan2(y, x) hypot(x, y)
}

impl Scalar {
    /// Computes one element and says so, unless its result is not a normal number, which may need a warning.
    pub fn try_element(self, operands: &Operands, index: usize) -> bool {
        let [first, last] = [0, operands.inputs - 1].map(|input| operands.float(input, index));
        let (Some(first), Some(last)) = (first, last) else { return false };
        let output = operands.lines[operands.inputs];
        // SAFETY: `find` saw that the CPU has the function's features. The output has the element, as the inputs do.
        unsafe {
            let (result, place) = (self.0(first, last), output.at(index));
            match output.dtype {
                DType::Float32 if (result as f32).is_normal() => {
                    place.cast::<f32>().write(result as f32)
                }
                DType::Float64 if result.is_normal() => place.cast::<f64>().write(result),
                _ => return false,
            }
        }
        true
    }
}
