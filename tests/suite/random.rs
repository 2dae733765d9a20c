//! Random streams, against recordings of cuRAND and against their own rules.

use std::f64::consts::TAU;

use ndarray::{Array3, ShapeBuilder, s};
use sha2::{Digest, Sha256};
use ufunctor::random::Algorithm::{Mrg32k3a, Philox, Sobol32, Xorwow};
use ufunctor::random::Distribution::{Bits, LogNormal, Normal, Uniform};
use ufunctor::random::{Algorithm, Distribution, Generator, Ordering};
use ufunctor::{Array, DType, Device, ErrorKind, Isa, Precision, Result, bf16, f16};

const ALGORITHMS: [Algorithm; 4] = [Xorwow, Philox, Mrg32k3a, Sobol32];
const NORMAL: Distribution = Distribution::STANDARD_NORMAL;
const KINDS: [(Distribution, DType); 7] = [
    (Bits, DType::Uint32),
    (Uniform, DType::Float32),
    (Uniform, DType::Float64),
    (NORMAL, DType::Float32),
    (Normal { mean: 3.0, std_dev: 0.7 }, DType::Float64),
    (LogNormal { mean: 1.0, std_dev: 30.0 }, DType::Float32),
    (LogNormal { mean: 0.0, std_dev: 1.0 }, DType::Float64),
];

/// A generator that is part of the way through a strip of lanes, and through Philox's block.
fn generator(algorithm: Algorithm) -> Generator {
    let mut generator = Generator::new(algorithm);
    if algorithm == Sobol32 { generator.set_dimensions(3) } else { generator.set_seed(9) }.unwrap();
    generator.set_offset(4001);
    generator
}

fn bytes(generator: &mut Generator, kind: (Distribution, DType), count: usize) -> Vec<u8> {
    generator.sample(kind.0, &[count], kind.1).unwrap().to_bytes().unwrap().into_owned()
}

fn doubles(array: &Array) -> Vec<f64> {
    ufunctor::astype(array, DType::Float64).unwrap().to_vec().unwrap()
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn epsilon(dtype: DType) -> f64 {
    if dtype == DType::Float32 { f32::EPSILON.into() } else { f64::EPSILON }
}

/// Makes one call of the recording. `scripts/make_random_vectors.py` describes the lines.
fn replay(generator: &mut Generator, call: &[&str], answer: &str) -> Result<()> {
    let draw = |generator: &mut Generator, distribution| {
        generator.sample(distribution, &[call[2].parse().unwrap()], call[1].parse().unwrap())
    };
    match *call {
        ["seed", seed] => generator.set_seed(seed.parse().unwrap())?,
        ["offset", offset] => generator.set_offset(offset.parse().unwrap()),
        ["dimensions", count] => generator.set_dimensions(count.parse().unwrap())?,
        ["ordering", tag] => {
            generator.set_ordering(Ordering::from_curand(tag.parse().unwrap())?)?
        }
        [name, _, _] => {
            let values = draw(generator, if name == "bits" { Bits } else { Uniform })?;
            assert_eq!(&sha256(&values.to_bytes()?)[..16], answer, "{call:?}");
        }
        [name, _, _, mean, std_dev] => {
            let (mean, signed): (f64, f64) = (mean.parse().unwrap(), std_dev.parse().unwrap());
            let (is_normal, std_dev) = (name == "normal", signed.abs());
            // cuRAND takes a negative deviation, which mirrors the normal about its mean.
            let mirrored = |x: f64| if is_normal { 2.0 * mean - x } else { (2.0 * mean).exp() / x };
            let distribution =
                if is_normal { Normal { mean, std_dev } } else { LogNormal { mean, std_dev } };
            let values = draw(generator, distribution)?;
            let (tolerance, values) = (16.0 * epsilon(values.dtype()), doubles(&values));
            let expected: Vec<f64> = answer.split(' ').filter_map(|x| x.parse().ok()).collect();
            assert_eq!(expected.len(), values.len().min(6), "{call:?}");
            for (index, &want) in expected.iter().enumerate() {
                let got = values[index * (values.len() - 1) / (expected.len() - 1).max(1)];
                let got = if signed < 0.0 { mirrored(got) } else { got };
                let scale =
                    if is_normal { want.abs().max(1.0) } else { want * want.ln().abs().max(1.0) };
                assert!((got - want).abs() <= tolerance * scale, "{call:?}: {got}, not {want}");
            }
        }
        _ => panic!("{call:?} is no call"),
    }
    Ok(())
}

#[test]
fn every_call_answers_as_curand_did() {
    let mut generator = Generator::new(Xorwow);
    for (index, line) in include_str!("../data/curand.txt").lines().enumerate() {
        let Some((call, answer)) = line.split_once(" = ") else {
            generator = Generator::new(line.strip_prefix("new ").unwrap().parse().unwrap());
            continue;
        };
        let outcome = replay(&mut generator, &call.split(' ').collect::<Vec<_>>(), answer);
        assert_eq!(outcome.is_err(), answer == "refused", "line {}: {outcome:?}", index + 1);
    }
}

#[test]
fn all_direction_numbers_are_joe_and_kuos() {
    let mut sobol = Generator::new(Sobol32);
    sobol.set_dimensions(20_000).unwrap();
    let mut table = ndarray::Array2::<u32>::zeros((20_000, 32));
    for (k, column) in table.columns_mut().into_iter().enumerate() {
        // This point's Gray code has only bit `k`.
        sobol.set_offset((2 << k) - 1);
        sobol.fill(Bits, column).unwrap();
    }
    assert_eq!(
        sha256(&Array::from(table).to_bytes().unwrap()),
        "6f3e7c46da9f98d9bbeec0577360fdd155518ce96cb3873b9b6091dae7756538"
    );
}

#[test]
fn normals_are_the_box_muller_transform_of_the_uniforms() {
    // Lanes give MRG32k3a's first two rounds of uniforms to one round of pairs.
    const LANES: usize = 81_920;
    for dtype in [DType::Float32, DType::Float64] {
        let [uniforms, normals] = [Uniform, NORMAL].map(|distribution| {
            doubles(&generator(Mrg32k3a).sample(distribution, &[2 * LANES], dtype).unwrap())
        });
        for (lane, pair) in normals.chunks(2).enumerate() {
            let (radius, turns) = ((-2.0 * uniforms[lane].ln()).sqrt(), uniforms[LANES + lane]);
            let is_single = dtype == DType::Float32;
            let angle = if is_single { f64::from(turns as f32 * TAU as f32) } else { turns * TAU };
            for (got, want) in pair.iter().zip([radius * angle.sin(), radius * angle.cos()]) {
                let error = (got - want).abs() / want.abs() / epsilon(dtype);
                // In float64, up to 1.5 of this may be the standard library's.
                assert!(error <= 4.0, "{dtype}: {got}, not {want}");
            }
        }
    }
}

#[test]
fn values_depend_on_neither_instruction_set_nor_precision() {
    let draw = |isa, precision| {
        let device = Device::builder().isa(isa).precision(precision).build().unwrap();
        let all_kinds = |mut generator| KINDS.map(|kind| bytes(&mut generator, kind, 4998));
        device.install(|| ALGORITHMS.map(generator).map(all_kinds))
    };
    let reference = draw(Isa::Baseline, Precision::Strict);
    for isa in Isa::available() {
        assert!(draw(isa, Precision::Relaxed) == reference, "{isa}");
    }
}

#[test]
fn values_do_not_depend_on_threads() {
    let draw = |threads| {
        let device = Device::builder().threads(threads).build().unwrap();
        // The first call is longer than what is shared out at once.
        let calls = [(KINDS[0], 2_200_011), (KINDS[4], 400_002), (KINDS[1], 300_003)];
        let all_calls = |mut generator| calls.map(|(kind, n)| bytes(&mut generator, kind, n));
        device.install(|| ALGORITHMS.map(generator).map(all_calls))
    };
    let reference = draw(1);
    for threads in [2, 3, 16] {
        assert!(draw(threads) == reference, "{threads} threads");
    }
}

#[test]
fn splitting_a_pseudorandom_call_changes_nothing() {
    for algorithm in [Xorwow, Philox, Mrg32k3a] {
        for kind in KINDS {
            let step = if algorithm == Philox || matches!(kind.0, Bits | Uniform) { 1 } else { 2 };
            let counts = (0..40).chain([1025, 9001]).map(|count| count * step);
            let mut split = generator(algorithm);
            let parts: Vec<_> = counts.clone().flat_map(|n| bytes(&mut split, kind, n)).collect();
            assert!(parts == bytes(&mut generator(algorithm), kind, counts.sum()), "{split:?}");
        }
    }
}

#[test]
fn a_clone_goes_on_as_the_original_does() {
    for mut original in ALGORITHMS.map(generator) {
        bytes(&mut original, KINDS[2], 999);
        let mut clone = original.clone();
        assert!(bytes(&mut original, KINDS[0], 9000) == bytes(&mut clone, KINDS[0], 9000));
    }
}

#[test]
fn views_are_filled_in_logical_order_and_nothing_else_is_touched() {
    for algorithm in ALGORITHMS {
        let (mut dense, mut strided) = (generator(algorithm), generator(algorithm));
        for (is_column_major, part) in [
            (true, s![.., .., ..]),
            (false, s![..;-1, 1.., ..;3]),
            (false, s![.., .., 2..3]),
            (false, s![.., 0..0, ..]),
        ] {
            let mut got = Array3::from_elem((42, 41, 40).set_f(is_column_major), -100.0_f32);
            let mut want = got.clone();
            let values = dense.sample(NORMAL, want.slice(part).shape(), DType::Float32).unwrap();
            want.slice_mut(part).assign(&Array3::<f32>::try_from(values).unwrap());
            strided.fill(NORMAL, got.slice_mut(part)).unwrap();
            assert!(got == want, "{algorithm}, {part:?}");
        }
    }
}

#[test]
fn an_array_of_no_axes_takes_one_value() {
    let scalar = generator(Philox).sample(Uniform, &[], DType::Float64).unwrap();
    assert_eq!(scalar.ndim(), 0);
    assert_eq!(*scalar.to_bytes().unwrap(), bytes(&mut generator(Philox), KINDS[2], 1));
}

#[test]
fn narrow_floats_are_the_rounded_float32_values() {
    for algorithm in ALGORITHMS {
        for distribution in [Uniform, NORMAL, LogNormal { mean: 0.0, std_dev: 5.0 }] {
            let draw = |dtype| generator(algorithm).sample(distribution, &[3006], dtype).unwrap();
            let singles = draw(DType::Float32).to_vec::<f32>().unwrap();
            for want in [
                singles.iter().copied().map(f16::from_f32).collect::<Array>(),
                singles.iter().copied().map(bf16::from_f32).collect(),
                ufunctor::astype(&singles, DType::Float8E4M3).unwrap(),
                ufunctor::astype(&singles, DType::Float8E5M2).unwrap(),
            ] {
                assert!(draw(want.dtype()).to_bytes() == want.to_bytes(), "{}", want.dtype());
            }
        }
    }
}

#[test]
fn an_error_says_what_is_allowed_and_leaves_the_stream_where_it_was() {
    fn draw(g: &mut Generator, distribution: Distribution, n: usize, dtype: DType) -> Result<()> {
        g.sample(distribution, &[n], dtype).map(drop)
    }
    type Mistake = fn(&mut Generator) -> Result<()>;
    let no_fp64: Mistake =
        |g| Device::builder().fp64(false).build()?.install(|| draw(g, Uniform, 6, DType::Float64));
    let mistakes: [(Algorithm, Mistake, ErrorKind, &str); 14] = [
        (
            Philox,
            |g| g.set_ordering(Ordering::PseudoSeeded),
            ErrorKind::Value,
            "default, best, legacy",
        ),
        (Xorwow, |g| g.set_ordering(Ordering::QuasiDefault), ErrorKind::Value, "best, seeded"),
        (Sobol32, |g| g.set_ordering(Ordering::PseudoBest), ErrorKind::Value, "it has quasi"),
        (Sobol32, |g| g.set_seed(1), ErrorKind::Value, "no seed"),
        (Sobol32, |g| g.set_dimensions(0), ErrorKind::Value, "1 to 20000 dimensions, not 0"),
        (Sobol32, |g| g.set_dimensions(20_001), ErrorKind::Value, "not 20001"),
        (Mrg32k3a, |g| g.set_dimensions(2), ErrorKind::Value, "only sobol32"),
        (Sobol32, |g| draw(g, Bits, 7, DType::Uint32), ErrorKind::Value, "3 dimensions, not 7"),
        (Xorwow, |g| draw(g, NORMAL, 7, DType::Float16), ErrorKind::Value, "even, not 7"),
        (Mrg32k3a, |g| g.fill(NORMAL, &mut [0.0; 5][..]), ErrorKind::Value, "even, not 5"),
        (Philox, |g| draw(g, Bits, 6, DType::Uint64), ErrorKind::Type, "uint32, not as uint64"),
        (Xorwow, |g| draw(g, Uniform, 6, DType::Complex64), ErrorKind::Type, "float64, float32"),
        (Sobol32, |g| draw(g, Bits, usize::MAX / 48 * 3, DType::Uint32), ErrorKind::Size, "alloc"),
        (Philox, no_fp64, ErrorKind::Device, "fp64"),
    ];
    for (algorithm, mistake, kind, words) in mistakes {
        let mut generator = generator(algorithm);
        bytes(&mut generator, KINDS[2], 6);
        let mut untouched = generator.clone();
        let error = mistake(&mut generator).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
        assert_eq!(bytes(&mut generator, KINDS[0], 30), bytes(&mut untouched, KINDS[0], 30));
    }
}

#[test]
fn orderings_convert_to_and_from_curands_numbers_and_names() {
    for (tag, name) in [
        (100, "CURAND_ORDERING_PSEUDO_BEST"),
        (101, "CURAND_ORDERING_PSEUDO_DEFAULT"),
        (102, "CURAND_ORDERING_PSEUDO_SEEDED"),
        (103, "CURAND_ORDERING_PSEUDO_LEGACY"),
        (201, "CURAND_ORDERING_QUASI_DEFAULT"),
    ] {
        let ordering = Ordering::from_curand(tag).unwrap();
        assert_eq!((ordering.curand_tag(), ordering.curand_name()), (tag, name));
        assert_eq!((name.parse(), ordering.to_string().parse()), (Ok(ordering), Ok(ordering)));
    }
    assert_eq!(Ordering::from_curand(104).unwrap_err().to_string(), "INVALID curandOrdering: 104");
    assert!("worst".parse::<Ordering>().unwrap_err().to_string().contains("best, default"));
}

#[test]
fn a_negative_standard_deviation_is_refused() {
    let sample = |of| Generator::new(Algorithm::Philox).sample(of, &[2], DType::Float32);
    for distribution in
        [Normal { mean: 0.0, std_dev: -1.0 }, LogNormal { mean: 0.0, std_dev: -1e-9 }]
    {
        assert!(sample(distribution).unwrap_err().to_string().contains("cannot be negative"));
    }
    assert_eq!(sample(Normal { mean: 2.0, std_dev: 0.0 }).unwrap().to_vec(), Ok(vec![2.0_f32; 2]));
}
