//! Times the programs of `examples/` beside plain ndarray with rayon. `examples.py` times NumPy.

#[path = "common/programs.rs"]
mod programs;
#[path = "common/timing.rs"]
mod timing;

use std::f64::consts::FRAC_1_SQRT_2;
use std::hint::black_box;

use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, Array3, Zip, aview1};
use programs::*;
use timing::{median_ns, report};
use ufunctor::{Array, DType, Expr, Operand, Operation, Result, astype, bf16};

/// Checks that both sides give the same answer, and times them.
fn compare<Ours: Into<Operand<'static>>, Plain: Into<Array>, A, B>(
    (name, size): (&str, usize),
    mut ours: impl FnMut() -> Result<(Ours, A)>,
    mut plain: impl FnMut() -> (Plain, B),
) -> Result<()> {
    let case = format!("examples/{name}/{size}");
    let agree = Expr::from(ours()?.0).isclose(plain().0.into(), 1e-4, 1e-5, true).all(..);
    assert!(agree.eval()?.item::<bool>()?, "{case}: the answers differ");
    report(&case, "ufunctor", median_ns(|| drop(black_box(ours()))));
    report(&case, "ndarray", median_ns(|| drop(black_box(plain()))));
    Ok(())
}

/// Both conversions of one matrix and their errors, without the files.
fn checkpoint() -> Result<()> {
    let shape = (30522, 384);
    let weights = Array2::from_shape_vec(shape, noise(shape.0 * shape.1, -0.2, 0.2)).unwrap();
    let tensor = Array::from(weights.clone());
    let ours = || {
        let rounded = astype(&tensor, DType::BFloat16)?;
        let [levels, scales] = checkpoint::quantize(&tensor)?;
        let bf16_error = checkpoint::relative_error(&tensor, rounded.lazy())?;
        let int4_error = checkpoint::relative_error(&tensor, &levels * scales.lazy())?;
        Ok((Array::from([bf16_error, int4_error]), (rounded, levels, scales)))
    };
    let plain = || {
        let (mut rounded, mut levels) =
            (Array2::<bf16>::default(shape), Array2::<i8>::zeros(shape));
        let mut scales = Array1::zeros(shape.0);
        let rows = Zip::from(weights.rows()).and(rounded.rows_mut()).and(levels.rows_mut());
        let squares = rows.and(&mut scales).par_map_collect(|row, rounded, levels, scale| {
            *scale = (row.fold(0.0, |most, w| w.abs().max(most)) / 7.0).max(f32::MIN_POSITIVE);
            Zip::from(row).and(rounded).and(levels).fold([0.0; 3], |[a, b, c], &w, half, level| {
                (*half, *level) = (bf16::from_f32(w), (w / *scale).round() as i8);
                let errors = (half.to_f32() - w, f32::from(*level) * *scale - w);
                [a + errors.0.powi(2), b + errors.1.powi(2), c + w * w]
            })
        });
        let norm = |k: usize| squares.iter().map(|row| f64::from(row[k])).sum::<f64>().sqrt();
        ([norm(0) / norm(2), norm(1) / norm(2)], (rounded, levels, scales))
    };
    compare(("checkpoint", weights.len()), ours, plain)
}

fn image() -> Result<()> {
    let (height, width) = (2160, 3840);
    let values = noise(height * width * 3, 0.0, 256.0);
    let image = Array3::from_shape_vec((height, width, 3), values).unwrap().mapv(|x| x as u8);
    let plain = || {
        let mut planes = Array3::zeros((3, height, width));
        for (c, plane) in planes.outer_iter_mut().enumerate() {
            let (mean, std) = (image::MEAN[c], image::STD[c]);
            Zip::from(plane)
                .and(image.index_axis(ndarray::Axis(2), c))
                .par_for_each(|to, &from| *to = (f32::from(from) / 255.0 - mean) / std);
        }
        (planes, ())
    };
    compare(("image", image.len()), || Ok((image::normalize(&image)?, ())), plain)
}

fn black_scholes() -> Result<()> {
    let (len, rate, volatility) = (10_000_000, 0.02, 0.3);
    let [spots, strikes, years] = [(50.0, 150.0), (60.0, 140.0), (0.25, 2.0)]
        .map(|(low, high)| Array1::from(noise(len, low, high)).mapv(f64::from));
    let price = Operation::from(black_scholes::BlackScholes { rate, volatility });
    let ours = || price.call_many::<2>((&spots, &strikes, &years)).map(<(_, _)>::from);
    let normal = |x: f64| 0.5 * libm::erfc(-x * FRAC_1_SQRT_2);
    let plain = || {
        let (mut calls, mut puts) = (Array1::zeros(len), Array1::zeros(len));
        let all = Zip::from(&mut calls).and(&mut puts).and(&spots).and(&strikes).and(&years);
        all.par_for_each(|call, put, &spot, &strike, &years| {
            let (spread, discounted) = (volatility * years.sqrt(), strike * (-rate * years).exp());
            let d1 = (spot / discounted).ln() / spread + 0.5 * spread;
            *call = spot * normal(d1) - discounted * normal(d1 - spread);
            *put = *call - spot + discounted;
        });
        (calls, puts)
    };
    compare(("black_scholes", len), ours, plain)
}

fn adam() -> Result<()> {
    let len = 10_000_000;
    let gradient = Array1::from(noise(len, -0.1, 0.1));
    let [mut ours, mut plain] = [(); 2].map(|()| adam::Adam::new(noise(len, -1.0, 1.0).into()));
    let sample = |weights: &Array1<f32>| Array::from([weights[0], weights[len - 1]]);
    let ours = || ours.step(&gradient).map(|()| (sample(&ours.weights), ()));
    let plain = || {
        plain.steps += 1;
        let [bias_1, bias_2] = [0.9_f32, 0.999].map(|beta| 1.0 - beta.powi(plain.steps));
        let state = Zip::from(&mut plain.weights).and(&mut plain.mean).and(&mut plain.square);
        state.and(&gradient).par_for_each(move |w, m, v, &g| {
            (*m, *v) = (0.9 * *m + 0.1 * g, 0.999 * *v + 0.001 * g * g);
            *w -= 0.01 / bias_1 * *m / ((*v / bias_2).sqrt() + 1e-8);
        });
        (sample(&plain.weights), ())
    };
    compare(("adam", len), ours, plain)
}

fn radio() -> Result<()> {
    let len = 10_000_000;
    let parts: Vec<i16> = noise(2 * len, -2e4, 2e4).into_iter().map(|part| part as i16).collect();
    let capture: &[u8] = bytemuck::cast_slice(&parts);
    let plain = || {
        let power = Zip::from(aview1(capture.as_chunks().0)).par_map_collect(|&[a, b, c, d]| {
            let [i, q] = [[a, b], [c, d]].map(|part| f32::from(i16::from_le_bytes(part)) / 32768.0);
            10.0 * (i * i + q * q).log10()
        });
        (power, ())
    };
    compare(("radio", len), || Ok((radio::decibels(capture)?, ())), plain)
}

fn vegetation() -> Result<()> {
    let [red, infrared] = [band(4096, 3000.0), band(4096, 6000.0)];
    let plain = || {
        let index = Zip::from(&red).and(&infrared).par_map_collect(|&r, &n| {
            let is_missing = r == vegetation::NO_DATA || n == vegetation::NO_DATA;
            let (r, n) = (f32::from(r), f32::from(n));
            if is_missing || n + r == 0.0 { f32::NAN } else { (n - r) / (n + r) }
        });
        let rows = index.outer_iter().into_par_iter().map(|row| {
            let known = row.iter().filter(|x| !x.is_nan());
            known.fold((0.0, 0), |(sum, count), &x| (sum + f64::from(x), count + 1))
        });
        let (sum, count) = rows.reduce(|| (0.0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        (index, sum / f64::from(count))
    };
    compare(("vegetation", red.len()), || vegetation::ndvi(&red, &infrared), plain)
}

fn main() -> Result<()> {
    [checkpoint, image, black_scholes, adam, radio, vegetation].iter().try_for_each(|case| case())
}
