//! Prices ten million European options, calls and puts, with one functor.

use ufunctor::{Array, DType, Math, Operation, Real, Result, functor, mean};

/// A market.
pub struct BlackScholes {
    /// The yearly interest rate.
    pub rate: f64,
    /// The yearly volatility.
    pub volatility: f64,
}

functor! {
    impl BlackScholes {
        /// The prices of the call and the put.
        fn price<T: Real in [f32, f64]>(&self, m: &Math, spot: T, strike: T, years: T) -> (T, T) {
            let spread = T::lit(self.volatility) * m.sqrt(years);
            let discounted = strike * m.exp(T::lit(-self.rate) * years);
            let d1 = m.log(spot / discounted) / spread + T::lit(0.5) * spread;
            let call = spot * m.ndtr(d1) - discounted * m.ndtr(d1 - spread);
            (call, call - spot + discounted)
        }
    }
}

fn main() -> Result<()> {
    const OPTIONS: usize = 10_000_000;
    let strikes = Array::linspace(50.0, 150.0, OPTIONS, DType::Float64)?;
    let years = Array::linspace(2.0, 0.25, OPTIONS, DType::Float64)?;

    let price = Operation::from(BlackScholes { rate: 0.02, volatility: 0.3 });
    let [calls, puts] = price.call_many((100.0, &strikes, &years))?;
    println!("calls {calls}\nputs  {puts}");
    println!("means {} and {}", mean(&calls, ..)?, mean(&puts, ..)?);
    Ok(())
}
