//! The programs of `examples/`, each against plain loops in float64.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, Array3};
use ufunctor::{Array, DType, Operation, Result, astype, bf16, io};

#[path = "../../benches/common/programs.rs"]
mod programs;
use programs::*;

#[test]
fn a_checkpoint_keeps_every_tensor_and_rounds_each_weight_to_its_nearest_level() -> Result<()> {
    let mut weights = Array2::from_shape_vec((37, 70), noise(37 * 70, -0.3, 0.2)).unwrap();
    weights.row_mut(5).fill(0.0);
    let tensors = [
        ("bias", Array::from([0.1_f32, -3.3])),
        ("ids", Array::from_shape_vec(&[1, 2], vec![7_i64, 100_001])?),
        ("weight", weights.clone().into()),
    ];
    let folder = tempfile::tempdir().unwrap();
    let [input, bf16_output, int4_output] = ["in", "bf16", "int4"]
        .map(|name| format!("{}/{name}.safetensors", folder.path().display()));
    io::save_named(&input, tensors.iter().map(|(name, tensor)| (name, tensor)))?;
    checkpoint::convert(&input, &bf16_output, &int4_output)?;

    let mut file = io::Reader::open(bf16_output)?;
    assert_eq!(file.keys(), ["bias", "ids", "weight"]);
    assert_eq!(file.get("ids")?.to_vec::<i64>()?, [7, 100_001]);
    assert_eq!(Array2::<bf16>::try_from(file.get("weight")?)?, weights.mapv(bf16::from_f32));

    let mut file = io::Reader::open(int4_output)?;
    assert_eq!(file.keys(), ["bias", "ids", "weight", "weight.scales"]);
    let packed = Array2::<i8>::try_from(file.get("weight")?.reinterpret(DType::Int8)?)?;
    let scales = file.get("weight.scales")?.to_vec::<f32>()?;
    let (mut error, mut norm) = (0.0, 0.0);
    for ((row, column), &weight) in weights.indexed_iter() {
        let largest = weights.row(row).fold(0.0_f32, |largest, x| largest.max(x.abs()));
        assert_abs_diff_eq!(scales[row], largest / 7.0);
        let level = packed[[row, column / 2]] << if column % 2 == 0 { 4 } else { 0 } >> 4;
        assert_eq!(f32::from(level), (weight / scales[row]).round_ties_even());
        error += f64::from(f32::from(level) * scales[row] - weight).powi(2);
        norm += f64::from(weight).powi(2);
    }
    let [levels, scales] = checkpoint::quantize(&tensors[2].1)?;
    let reported = checkpoint::relative_error(&tensors[2].1, &levels * scales.lazy())?;
    assert_abs_diff_eq!(f64::from(reported), (error / norm).sqrt(), epsilon = 1e-7);
    Ok(())
}

#[test]
fn an_image_becomes_contiguous_normalised_planes() -> Result<()> {
    let image = Array3::from_shape_vec((61, 83, 3), noise(61 * 83 * 3, 0.0, 256.0)).unwrap();
    let image = image.mapv(|value| value as u8);
    let planes = Array3::<f32>::try_from(image::normalize(&image)?)?;
    assert!(planes.is_standard_layout() && planes.dim() == (3, 61, 83));
    for ((y, x, c), &value) in image.indexed_iter() {
        let expected =
            (f64::from(value) / 255.0 - [0.485, 0.456, 0.406][c]) / [0.229, 0.224, 0.225][c];
        assert_abs_diff_eq!(f64::from(planes[[c, y, x]]), expected, epsilon = 1e-6);
    }
    Ok(())
}

#[test]
fn option_prices_follow_the_textbook_formula_in_both_precisions() -> Result<()> {
    let (rate, volatility) = (0.05, 0.2);
    let price = Operation::from(black_scholes::BlackScholes { rate, volatility });
    let inputs =
        [(50.0, 150.0), (60.0, 140.0), (0.1, 3.0)].map(|(low, high)| noise(1001, low, high));
    let normal = |x: f64| libm::erfc(-x / 2.0_f64.sqrt()) / 2.0;
    for (dtype, epsilon) in [(DType::Float32, 1e-4), (DType::Float64, 1e-12)] {
        let [spots, strikes, years] = inputs.each_ref().map(|input| astype(input, dtype));
        let prices: [Array; 2] = price.call_many((spots?, strikes?, years?))?;
        assert!(prices.iter().all(|prices| prices.dtype() == dtype && prices.len() == 1001));
        let [calls, puts] = prices.map(|of| astype(of, DType::Float64)?.to_vec::<f64>());
        for (i, (call, put)) in calls?.into_iter().zip(puts?).enumerate() {
            let [s, k, t] = inputs.each_ref().map(|input| f64::from(input[i]));
            let [d1, d2] = [0.5, -0.5].map(|half| {
                ((s / k).ln() + (rate + half * volatility * volatility) * t)
                    / (volatility * t.sqrt())
            });
            let k = k * (-rate * t).exp();
            assert_abs_diff_eq!(call, s * normal(d1) - k * normal(d2), epsilon = epsilon);
            assert_abs_diff_eq!(put, k * normal(-d2) - s * normal(-d1), epsilon = epsilon);
        }
    }
    Ok(())
}

#[test]
fn adam_steps_follow_the_published_algorithm() -> Result<()> {
    let start = noise(3001, -1.0, 1.0);
    let gradients = [1.0, 0.01, 5.0].map(|size| Array1::from(noise(3001, -size, size)));
    let mut adam = adam::Adam::new(start.clone().into());
    gradients.iter().try_for_each(|gradient| adam.step(gradient))?;
    for (i, &weight) in start.iter().enumerate() {
        let (mut w, mut m, mut v) = (f64::from(weight), 0.0, 0.0);
        for (gradient, t) in gradients.iter().zip(1..) {
            let g = f64::from(gradient[i]);
            (m, v) = (0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g);
            let (m, v) = (m / (1.0 - 0.9_f64.powi(t)), v / (1.0 - 0.999_f64.powi(t)));
            w -= 0.01 * m / (v.sqrt() + 1e-8);
        }
        for (actual, expected) in [(&adam.weights, w), (&adam.mean, m), (&adam.square, v)] {
            assert_abs_diff_eq!(f64::from(actual[i]), expected, epsilon = 3e-7);
        }
    }
    Ok(())
}

#[test]
fn radio_power_is_right_from_silence_to_full_scale() -> Result<()> {
    let mut parts = vec![0, 0, i16::MIN, i16::MIN, i16::MAX, 0, 0, -1];
    parts.extend(noise(4002, -32768.0, 32767.0).into_iter().map(|part| part as i16));
    let power = radio::decibels(bytemuck::cast_slice(&parts))?.to_vec::<f32>()?;
    assert_eq!((power.len(), power[0]), (2005, f32::NEG_INFINITY));
    for (sample, &actual) in parts.chunks(2).zip(&power).skip(1) {
        let expected = 20.0 * (f64::from(sample[0]).hypot(sample[1].into()) / 32768.0).log10();
        assert_abs_diff_eq!(f64::from(actual), expected, epsilon = 2e-5);
    }
    Ok(())
}

#[test]
fn the_vegetation_index_and_its_mean_leave_out_unknown_pixels() -> Result<()> {
    let [mut red, mut infrared] = [band(90, 20_000.0), band(90, 32_000.0)];
    (red[[0, 0]], infrared[[0, 0]]) = (-5, 5);
    let (index, mean) = vegetation::ndvi(&red, &infrared)?;
    let (index, mut known) = (Array2::<f32>::try_from(index)?, Vec::new());
    for (place, &actual) in index.indexed_iter() {
        let (r, n) = (f64::from(red[place]), f64::from(infrared[place]));
        if r == -9999.0 || n == -9999.0 || r == -n {
            assert!(actual.is_nan());
        } else {
            assert_eq!(actual, ((n - r) / (n + r)) as f32);
            known.push(f64::from(actual));
        }
    }
    assert!((6000..8000).contains(&known.len()));
    assert_abs_diff_eq!(f64::from(mean), Array1::from(known).mean().unwrap(), epsilon = 1e-6);
    Ok(())
}

#[test]
fn gray_scott_follows_its_equations_around_the_torus() -> Result<()> {
    let (rows, columns, steps) = (37, 70, 40);
    let seed = Array2::from_shape_vec((rows, columns), noise(rows * columns, 0.0, 1.0)).unwrap();
    let mut v = seed.mapv(|x| if x < seed.mean().unwrap() { 0.25 } else { 0.0 });
    let mut u = 1.0 - 2.0 * &v;
    let gray_scott::GrayScott { diffusion, feed, kill } = gray_scott::CORAL;
    let laplacian = |x: &Array2<f64>| {
        Array2::from_shape_fn((rows, columns), |(i, j)| {
            let at = |down, right| x[[(i + down) % rows, (j + right) % columns]];
            at(1, 0) + at(rows - 1, 0) + at(0, 1) + at(0, columns - 1) - 4.0 * at(0, 0)
        })
    };
    for _ in 0..steps {
        let reaction = &u * &v * &v;
        u = &u + diffusion[0] * laplacian(&u) - &reaction + feed * (1.0 - &u);
        v = &v + diffusion[1] * laplacian(&v) + &reaction - (feed + kill) * &v;
    }
    for (found, expected) in gray_scott::grow(seed.into(), steps)?.iter().zip([u, v]) {
        assert_abs_diff_eq!(astype(found, DType::Float64)?, Array::from(expected), epsilon = 1e-5);
    }
    Ok(())
}

#[test]
fn moments_in_one_pass_are_those_of_two_and_skip_what_is_not_finite() -> Result<()> {
    let values = Array1::from(noise(50_001, 0.0, 3.0)).mapv(|x| 1000.0 + f64::from(x).exp());
    let mean = values.mean().unwrap();
    let [second, third, fourth] =
        [2, 3, 4].map(|power| (&values - mean).powi(power).mean().unwrap());
    let expected = [mean, second.sqrt(), third / second.powf(1.5), fourth / second.powi(2) - 3.0];
    let spoilt = values.into_iter().chain([f64::NAN, f64::INFINITY]).collect();
    assert_abs_diff_eq!(moments::of_finite(&spoilt)?[..], expected[..], epsilon = 1e-9);
    Ok(())
}

#[path = "../../examples/transformer.rs"]
#[allow(dead_code)]
mod transformer;

#[test]
fn a_transformer_block_has_the_loss_of_plain_loops_in_float64() -> Result<()> {
    for (tokens, width, len) in [(50, 16, 2), (301, 40, 38), (64, 64, 130)] {
        let (block, text) = transformer::sample(tokens, width, len);
        let reference = transformer::reference_loss(&block, &text);
        assert_abs_diff_eq!(f64::from(block.loss(&text)?), reference, epsilon = 1e-6 * reference);
    }
    Ok(())
}
