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
    ///
    /// # Panics
    /// Unless there is such an element, and one output, and all operands are of one type of float.
    pub fn try_element(self, operands: &Operands, index: usize) -> bool {
        let (lines, dtype) = (&operands.lines, operands.lines[0].dtype);
        assert!(index < operands.len && lines.len() == operands.inputs + 1);
        assert!(
            matches!(dtype, DType::Float32 | DType::Float64)
                && lines.iter().all(|line| line.dtype == dtype)
        );
        let place = |operand: usize| {
            lines[operand].first.wrapping_offset(index as isize * lines[operand].stride)
        };
        let (second, output) = (operands.inputs - 1, place(operands.inputs));
        // SAFETY: the promise of `Operands`, and `find` saw that the CPU has the function's features.
        unsafe {
            if dtype == DType::Float32 {
                let result = self.0(
                    place(0).cast::<f32>().read().into(),
                    place(second).cast::<f32>().read().into(),
                ) as f32;
                result.is_normal().then(|| output.cast::<f32>().write(result)).is_some()
            } else {
                let result =
                    self.0(place(0).cast::<f64>().read(), place(second).cast::<f64>().read());
                result.is_normal().then(|| output.cast::<f64>().write(result)).is_some()
            }
        }
    }
}
