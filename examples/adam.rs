//! The Adam optimiser: each step changes three arrays in place, in one pass.

use ndarray::{Array1, ArrayRef1};
use ufunctor::{Expr, Result, update};

const RATE: f64 = 0.01;
const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f64 = 1e-8;

/// The state of the optimiser.
pub struct Adam {
    /// What it optimises.
    pub weights: Array1<f32>,
    /// The running mean of the gradient.
    pub mean: Array1<f32>,
    /// The running mean of the gradient's square.
    pub square: Array1<f32>,
    /// The steps taken so far.
    pub steps: i32,
}

impl Adam {
    /// Starts at `weights`.
    pub fn new(weights: Array1<f32>) -> Self {
        let zeros = Array1::zeros(weights.len());
        Self { weights, mean: zeros.clone(), square: zeros, steps: 0 }
    }

    /// Moves the weights against `gradient`.
    pub fn step(&mut self, gradient: &ArrayRef1<f32>) -> Result<()> {
        self.steps += 1;
        let [bias_1, bias_2] = [BETA_1, BETA_2].map(|beta| 1.0 - beta.powi(self.steps));
        let g = Expr::from(gradient);
        update((&mut self.weights, &mut self.mean, &mut self.square), |(w, m, v)| {
            let m = BETA_1 * m + (1.0 - BETA_1) * &g;
            let v = BETA_2 * v + (1.0 - BETA_2) * g.square();
            (w - RATE / bias_1 * &m / ((&v / bias_2).sqrt() + EPSILON), m, v)
        })
    }
}

fn main() -> Result<()> {
    let target = Array1::linspace(-1.0, 1.0, 100_000);
    let mut adam = Adam::new(Array1::zeros(target.len()));
    for step in 0..=300 {
        let gradient = &adam.weights - &target;
        if step % 50 == 0 {
            println!("step {step:3}: loss {}", Expr::from(&gradient).square().mean(..).eval()?);
        }
        adam.step(&gradient)?;
    }
    Ok(())
}
