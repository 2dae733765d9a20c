//! Grows a Gray-Scott pattern: two chemicals that react and diffuse on a torus.
//!
//! `gray_scott [SEED.npy [OUT.npy]]` starts where a matrix, such as a grey photograph, is darker than
//! its mean, and saves the second chemical.

use ndarray::Array2;
use ufunctor::{
    Array, Boundary, DType, Device, Expr, Math, Queue, Real, Result, Stencil, Window, io, stencil,
};

/// The rates of one step.
pub struct GrayScott {
    /// Of diffusion, for each chemical.
    pub diffusion: [f64; 2],
    /// At which the first is supplied.
    pub feed: f64,
    /// At which the second decays.
    pub kill: f64,
}

/// Rates that grow corals.
pub const CORAL: GrayScott = GrayScott { diffusion: [0.16, 0.08], feed: 0.06, kill: 0.062 };

stencil! {
    impl GrayScott {
        const REACH: [usize; 2] = [1, 1];

        fn gray_scott<T: Real in [f32, f64]>(&self, _: &Math, cells: Window<(T, T), 2>) -> (T, T) {
            let (u, v) = cells.at([0, 0]);
            let (mut u_flow, mut v_flow) = (T::lit(-4.0) * u, T::lit(-4.0) * v);
            for offset in [[-1, 0], [1, 0], [0, -1], [0, 1]] {
                let neighbour = cells.at(offset);
                (u_flow, v_flow) = (u_flow + neighbour.0, v_flow + neighbour.1);
            }
            let (reaction, feed) = (u * v * v, T::lit(self.feed));
            (
                u + T::lit(self.diffusion[0]) * u_flow - reaction + feed * (T::ONE - u),
                v + T::lit(self.diffusion[1]) * v_flow + reaction - (feed + T::lit(self.kill)) * v,
            )
        }
    }
}

/// Both chemicals after `steps`. The whole loop is submitted before anything is waited for.
pub fn grow(seed: Array, steps: usize) -> Result<[Array; 2]> {
    let (queue, step) = (Queue::in_order(&Device::default())?, Stencil::from(CORAL));
    let seed = Expr::from(seed);
    let is_dark = seed.less(seed.mean(..)).astype(DType::Float32);
    let [mut u, mut v] = queue.submit_all([1.0 - &is_dark * 0.5, &is_dark * 0.25]);
    for _ in 0..steps {
        [u, v] = queue.submit_all(step.lazy_many((&u, &v), Boundary::Wrap));
    }
    Ok([u.wait()?, v.wait()?])
}

fn main() -> Result<()> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let square =
        || Array2::from_shape_fn((256, 256), |(i, j)| u8::from(i / 20 != 6 || j / 20 != 6));
    let seed = paths.first().map_or_else(|| Ok(square().into()), io::load)?;
    let [_, v] = grow(seed, 5000)?;
    println!("the pattern covers {} of the grid", v.lazy().greater(0.2).mean(..).eval()?);
    paths.get(1).map_or(Ok(()), |path| io::save(path, &v))
}
