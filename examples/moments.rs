//! Finds the mean, spread, skewness and kurtosis of an array in one pass, with a reducer of its own.
//! A tensor whose kurtosis is high has outliers, and so quantises badly.
//!
//! `moments [FILE]` reads each array of a .npy, .npz or .safetensors file.

use ufunctor::{Array, DType, Math, Reducer, Reduction, Result, io, reducer};

/// The count, the mean, and the sums of the second to the fourth power of the deviations from it.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    count: f64,
    mean: f64,
    second: f64,
    third: f64,
    fourth: f64,
}

/// The mean, standard deviation, skewness and excess kurtosis.
pub struct Moments;

reducer! {
    impl Reducer<f64> for Moments {
        type State = Sums;
        type Out = (f64, f64, f64, f64);

        fn identity(&self) -> Sums {
            Sums::default()
        }

        fn step(&self, m: &Math, sums: Sums, x: f64) -> Sums {
            self.combine(m, sums, Sums { count: 1.0, mean: x, ..Sums::default() })
        }

        /// The binomial theorem moves each side's sums to the common mean.
        fn combine(&self, m: &Math, a: Sums, b: Sums) -> Sums {
            let count = a.count + b.count;
            let mean = a.mean + (b.mean - a.mean) * (b.count / m.maximum(count, 1.0));
            let mut both = Sums { count, mean, ..Sums::default() };
            for Sums { count, mean: own, second, third, fourth } in [a, b] {
                let gap = own - mean;
                both.second += second + count * gap * gap;
                both.third += third + gap * (3.0 * second + count * gap * gap);
                both.fourth += fourth + gap * (4.0 * third + gap * (6.0 * second + count * gap * gap));
            }
            both
        }

        fn finish(&self, m: &Math, sums: Sums) -> Self::Out {
            let variance = sums.second / sums.count;
            let (spread, squares) = (m.sqrt(variance), sums.second);
            (sums.mean, spread, sums.third / (squares * spread), sums.fourth / (squares * variance) - 3.0)
        }
    }
}

/// The four moments of the finite elements.
pub fn of_finite(x: &Array) -> Result<[f64; 4]> {
    let operands = (x.lazy().astype(DType::Float64), x.lazy().isfinite());
    let [mean, spread, skewness, kurtosis] =
        Reduction::from(Moments).masked().call_many(operands, ..)?;
    Ok([mean.item()?, spread.item()?, skewness.item()?, kurtosis.item()?])
}

fn main() -> Result<()> {
    let print = |name: &str, x: &Array| {
        let [mean, spread, skewness, kurtosis] = of_finite(x)?;
        println!(
            "{mean:10.4} {spread:10.4} {skewness:10.3} {kurtosis:10.2}  {}",
            name.escape_debug()
        );
        Ok(())
    };
    println!("      mean        std   skewness   kurtosis");
    let Some(path) = std::env::args().nth(1) else {
        return print(
            "exp of a ramp",
            &ufunctor::exp(Array::linspace(0.0, 5.0, 1 << 20, DType::Float32)?)?,
        );
    };
    let mut file = io::Reader::open(path)?;
    file.keys().iter().try_for_each(|key| print(key, &file.get(key)?))
}
