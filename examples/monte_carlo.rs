//! Estimates an integral with pseudorandom and with Sobol points, and shows how the errors fall.
//!
//! With 16 times the points, Philox's error is about 4 times smaller, and Sobol's about 16.

use std::f64::consts::FRAC_PI_2;

use ufunctor::random::{Algorithm, Distribution, Generator};
use ufunctor::{DType, Result};

const DIMENSIONS: usize = 4;
/// One estimate may be lucky, so the error is taken over this many.
const ESTIMATES: u32 = 8;

/// Estimates the integral of ∏ (π/2) sin(πx/2) over the unit cube, which is 1.
fn estimate(generator: &mut Generator, points: usize) -> Result<f64> {
    let x = generator.sample(Distribution::Uniform, &[DIMENSIONS, points], DType::Float64)?;
    ((x.lazy() * FRAC_PI_2).sin() * FRAC_PI_2).prod(0).mean(0).eval()?.item()
}

/// The root mean square error of estimates from successive runs of points.
fn error(algorithm: Algorithm, points: usize) -> Result<f64> {
    let mut generator = Generator::new(algorithm);
    if algorithm == Algorithm::Sobol32 {
        generator.set_dimensions(DIMENSIONS)?;
    }
    let mut squares = 0.0;
    for _ in 0..ESTIMATES {
        squares += (estimate(&mut generator, points)? - 1.0).powi(2);
    }
    Ok((squares / f64::from(ESTIMATES)).sqrt())
}

fn main() -> Result<()> {
    println!("{:>8} {:>13} {:>13}", "points", "Philox error", "Sobol error");
    for points in [1 << 8, 1 << 12, 1 << 16, 1 << 20] {
        let (philox, sobol) =
            (error(Algorithm::Philox, points)?, error(Algorithm::Sobol32, points)?);
        println!("{points:>8} {philox:>13.1e} {sobol:>13.1e}");
    }
    Ok(())
}

#[test]
fn the_errors_fall_as_theory_says() -> Result<()> {
    // Each factor has mean 1 and mean square π²/8.
    let deviation = ((FRAC_PI_2.powi(2) / 2.0).powi(DIMENSIONS as i32) - 1.0).sqrt();
    let (few, many) = (1 << 8, 1 << 16);
    for points in [few, many] {
        let ratio = error(Algorithm::Philox, points)? / (deviation / (points as f64).sqrt());
        assert!((0.4..2.0).contains(&ratio), "{ratio} standard errors with {points} points");
    }
    // Independent points would gain a factor of 16.
    assert!(error(Algorithm::Sobol32, few)? > 64.0 * error(Algorithm::Sobol32, many)?);
    Ok(())
}
