//! The kinds of input on which elementwise libraries tend to go wrong.

use ufunctor::{Array, Complex, DType, Element, ErrorKind};

use crate::evaluate::{Cast, devices, eval, try_eval, types, vector, words};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const WIDE_FLOATS: [DType; 2] = [DType::Float32, DType::Float64];

/// The columns of `rows` as arrays of `dtype`, repeated so that each row meets every lane and a tail.
fn columns<T: Element, const N: usize>(dtype: DType, rows: &[[T; N]]) -> [Array; N] {
    let period = rows.len() | 1;
    let repeated =
        |column: usize| (0..33 * period).map(move |i| rows[i % period % rows.len()][column]);
    std::array::from_fn(|column| vector(repeated(column)).cast(dtype))
}

/// Checks on every instruction set that `formula` gives `expected`, to within `ulps`.
fn assert_gives(formula: &str, operands: &[Array], expected: &Array, ulps: u64) {
    let dtype = expected.dtype();
    let wide_ulps = ulps << dtype.finfo().map_or(0, |info| 53 - info.mantissa_digits);
    let least = dtype.finfo().map_or(0.0, |info| info.smallest_subnormal) * ulps as f64;
    for device in devices() {
        let result = device.install(|| eval(formula, operands));
        assert_eq!((result.dtype(), result.shape()), (dtype, expected.shape()), "{formula}");
        for (index, (ours, theirs)) in words(&result).into_iter().zip(words(expected)).enumerate() {
            let [x, y] = [ours, theirs].map(f64::from_bits);
            let is_near = x.is_finite()
                && y.is_finite()
                && ours >> 63 == theirs >> 63
                && (ours.abs_diff(theirs) <= wide_ulps || (ulps > 0 && (x - y).abs() <= least));
            assert!(
                ours == theirs || is_near,
                "{formula} on {dtype}, {}, at {index}:\n{result}\nis not\n{expected}",
                device.isa()
            );
        }
    }
}

/// Checks rows of operands followed by the expected result, all of type `dtype`.
fn assert_rows<T: Element, const N: usize>(
    formula: &str,
    dtype: DType,
    ulps: u64,
    rows: &[[T; N]],
) {
    let arrays = columns(dtype, rows);
    assert_gives(formula, &arrays[..N - 1], &arrays[N - 1], ulps);
}

/// Checks a function against one of std's in float64, at 200 float32 values from `from` to `to`.
fn assert_follows(
    name: &str,
    dtype: DType,
    (from, to): (f64, f64),
    ulps: u64,
    truth: fn(f64) -> f64,
) {
    let xs = (0..200).map(|step| f64::from((from + (to - from) * f64::from(step) / 199.0) as f32));
    assert_rows(&format!("{name}(a)"), dtype, ulps, &xs.map(|x| [x, truth(x)]).collect::<Vec<_>>());
}

/// Values of an integer type: near zero, near the ends, and of each length.
fn integers(dtype: DType) -> Vec<i128> {
    let range = dtype.iinfo().unwrap();
    let lengths = (2..range.bits)
        .step_by(range.bits.div_ceil(12) as usize)
        .map(|bits| (1 << bits) + bits as i128 % 3 - 1);
    let magnitudes = [0, 1, 2, 3, 7, 10, range.max / 3, range.max - 1, range.max, range.max + 1];
    let signed = magnitudes.into_iter().chain(lengths).flat_map(|n| [n, -n]);
    signed.filter(|n| (range.min..=range.max).contains(n)).collect()
}

/// An array of `dtype` that holds these integers, wrapped.
fn wrapped(dtype: DType, values: impl IntoIterator<Item = i128>) -> Array {
    vector(values.into_iter().map(|n| n as i64)).cast(dtype)
}

fn pairs(first: DType, second: DType) -> (Vec<(i128, i128)>, [Array; 2]) {
    let seconds = integers(second);
    let pairs: Vec<_> =
        integers(first).into_iter().flat_map(|a| seconds.iter().map(move |&b| (a, b))).collect();
    let operands = [
        wrapped(first, pairs.iter().map(|pair| pair.0)),
        wrapped(second, pairs.iter().map(|pair| pair.1)),
    ];
    (pairs, operands)
}

type IntegerRule = fn(i128, i128) -> i128;

fn assert_integer_rule(formula: &str, rule: IntegerRule) {
    for dtype in types(DType::is_integer) {
        let (pairs, operands) = pairs(dtype, dtype);
        assert_gives(
            formula,
            &operands,
            &wrapped(dtype, pairs.iter().map(|&(a, b)| rule(a, b))),
            0,
        );
    }
}

fn floor_divide(a: i128, b: i128) -> i128 {
    (a * b.signum()).checked_div_euclid(b.abs()).unwrap_or(0)
}

const DIVISIONS: [(&str, IntegerRule); 3] = [
    ("floor_divide", floor_divide),
    ("remainder", |a, b| if b == 0 { 0 } else { a - b * floor_divide(a, b) }),
    ("fmod", |a, b| a.checked_rem(b).unwrap_or(0)),
];

#[test]
fn nothing_overflows_before_its_result_does() {
    for dtype in WIDE_FLOATS {
        let max = dtype.finfo().unwrap().max;
        let (edge, binary_edge) =
            ((max.ln() - 1.0, max.ln() + 1.0), (max.log2() - 1.0, max.log2() + 1.0));
        assert_follows("exp", dtype, edge, 1, f64::exp);
        assert_follows("expm1", dtype, edge, 1, f64::exp);
        assert_follows("exp2", dtype, binary_edge, 1, f64::exp2);
        assert_follows("cosh", dtype, edge, 2, f64::cosh);
        assert_follows("sinh", dtype, (-edge.1, -edge.0), 2, f64::sinh);
        let unit = (max.log2().round() - 3.0).exp2();
        assert_rows(
            "hypot(a, b)",
            dtype,
            0,
            &[[3.0 * unit, -4.0 * unit, 5.0 * unit], [max, max, INF]],
        );
        assert_rows("asinh(a)", dtype, 1, &[[max, max.ln() + 2f64.ln()]]);
        assert_rows("acosh(a)", dtype, 1, &[[max, max.ln() + 2f64.ln()]]);
        assert_rows("logaddexp(a, b)", dtype, 0, &[[max, max, max], [-max, -max, -max]]);
        assert_rows(
            "lerp(a, b, c)",
            dtype,
            0,
            &[[-max, max, 0.75, max / 2.0], [max, -max, 1.0, -max]],
        );
    }
}

#[test]
fn lgamma_is_finite_up_to_its_last_finite_result() {
    let rows = [
        [2.559974e305, 1.797686575251645e308],
        [2.55998e305, 1.7976907946223548e308],
        [2.5599833278516383e305, f64::MAX],
        [2.559983327851641e305, INF],
        [-2.55998e305, INF],
    ];
    assert_rows("lgamma(a)", DType::Float64, 2, &rows);
}

#[test]
fn a_sum_is_finite_though_its_product_or_quotient_overflows() {
    let z = Complex::new;
    for (real, complex, exponent) in
        [(DType::Float32, DType::Complex64, 127), (DType::Float64, DType::Complex128, 1023)]
    {
        // Twice this overflows.
        let top = 2f64.powi(exponent);
        let quotients = [[-1.5 * top, top, 0.5, 0.5 * top], [-top, top, 0.25, INF]];
        assert_rows("addcdiv(a, b, c)", real, 0, &quotients);
        let quotients = [[z(-1.5 * top, 1.0), z(top, 1.0), z(0.5, 0.0), z(0.5 * top, 3.0)]];
        assert_rows("addcdiv(a, b, c)", complex, 0, &quotients);
        let products = [
            [z(1.5 * top, 0.0), z(top, -top), z(-1.0, 0.5), z(top, 1.5 * top)],
            [z(3.0, 0.0), z(top, top), z(top, top), z(3.0, INF)],
            [z(0.0, 0.0), z(top, -top), z(-top, 3.0), z(-INF, INF)],
        ];
        assert_rows("addcmul(a, b, c)", complex, 0, &products);
        let (start, end) = (z(-top, 1.0), z(top, 5.0));
        let blends = [
            [start, end, z(0.0, 0.0), start],
            [start, end, z(0.75, 0.0), z(0.5 * top, 4.0)],
            [start, end, z(1.0, 0.0), end],
        ];
        assert_rows("lerp(a, b, c)", complex, 0, &blends);
    }
}

#[test]
fn a_parameter_may_lie_beyond_the_range_of_the_operand() {
    let (tiny, huge) = (2f64.powi(-140), 2f64.powi(120));
    for dtype in WIDE_FLOATS {
        for (formula, x, expected) in [
            ("leaky_relu(a, 1e-60)", -huge, -1.3292279957849158e-24),
            ("leaky_relu(a, 1e42)", -tiny, -0.7174648137343064),
            ("leaky_relu(a, 1e42)", 0.0, 0.0),
            ("elu(a, 1e42)", -tiny, -0.7174648137343064),
            ("elu(a, 1e42)", 0.0, 0.0),
            ("softplus(a, 1e42)", 0.0, 6.931471805599453e-43),
            ("softplus(a, 3e38)", 0.0, 2.3104906018664843e-39),
            ("softplus(a, 1e60)", 1.0, 1.0),
            ("softplus(a, 1e-30)", -2f64.powi(107), 3.401664169062439e-41),
            ("softplus(a, 1e-30)", -2f64.powi(108), 1.1571319119083254e-111),
            ("logit(a, 1e-60)", 0.0, -138.15510557964274),
        ] {
            assert_rows(formula, dtype, 2, &[[x, expected]]);
        }
    }
    assert_rows("softplus(a, 1.7e308)", DType::Float64, 2, &[[0.0, 4.077336356234974e-309]]);
    let tail = [[-1e303, 5.0759588975493283e-135], [-1.42e303, 2.003714e-317], [-1.5e303, 0.0]];
    assert_rows("softplus(a, 1e-300)", DType::Float64, 2, &tail);
    assert_rows("softplus(a, 1e-300)", DType::Float64, 0, &[[-INF, 0.0], [INF, INF], [NAN, NAN]]);
}

#[test]
fn logit_clips_both_ends_alike_however_small_eps_is() {
    for dtype in WIDE_FLOATS {
        for (eps, limit) in [(1e-6, 13.815509557963773), (1e-20, 46.051701859880914)] {
            let rows = [[-INF, -limit], [0.0, -limit], [1.0, limit], [2.0, limit], [NAN, NAN]];
            assert_rows(&format!("logit(a, {eps:e})"), dtype, 2, &rows);
        }
    }
}

#[test]
fn results_fade_through_the_subnormals() {
    for dtype in WIDE_FLOATS {
        let info = dtype.finfo().unwrap();
        let (low, high) = (info.smallest_subnormal, info.smallest_normal);
        assert_follows("exp", dtype, (low.ln() - 2.0, high.ln() + 1.0), 1, f64::exp);
        assert_follows("exp2", dtype, (low.log2() - 2.0, high.log2() + 1.0), 1, f64::exp2);
        assert_follows("exp10", dtype, (low.log10() - 1.0, high.log10() + 1.0), 1, |x| {
            10f64.powf(x)
        });
        assert_follows("0.5 ** ", dtype, (-high.log2() - 1.0, -low.log2() + 2.0), 1, |x| {
            (-x).exp2()
        });
        assert_rows("log(a)", dtype, 1, &[[low, low.ln()], [37.0 * low, (37.0 * low).ln()]]);
    }
}

#[test]
fn float_remainders_are_exact_for_any_quotient_and_an_infinite_divisor() {
    for dtype in types(DType::is_float).filter(|dtype| dtype.bits() >= 16) {
        let info = dtype.finfo().unwrap();
        let (max, least) = (info.max, info.smallest_subnormal);
        let sizes = [
            0.0,
            least,
            5.0 * least,
            0.375,
            1.0,
            13.0,
            1.5 / info.eps,
            28.0 / info.eps,
            max,
            INF,
            NAN,
        ];
        let values = || sizes.into_iter().flat_map(|x| [x, -x]);
        let rows = |rule: fn(f64, f64) -> f64| -> Vec<_> {
            values().flat_map(|a| values().map(move |b| [a, b, rule(a, b)])).collect()
        };
        assert_rows("fmod(a, b)", dtype, 0, &rows(|a, b| a % b));
        let remainder = |a: f64, b: f64| {
            let is_opposite = a % b != 0.0 && (a < 0.0) != (b < 0.0);
            (a % b + if is_opposite { b } else { 0.0 }).copysign(b)
        };
        assert_rows("a % b", dtype, 0, &rows(remainder));
        let quotients = [
            [2.5, INF, 0.0],
            [2.5, -INF, -1.0],
            [-0.0, 3.0, -0.0],
            [INF, 3.0, NAN],
            [-1.0, 0.0, -INF],
        ];
        assert_rows("a // b", dtype, 0, &quotients);
    }
    assert_rows(
        "a // b",
        DType::Float64,
        0,
        &[[1.0, 0.1, 9.0], [-1.0, 0.1, -10.0], [0.7, 0.1, 6.0]],
    );
}

#[test]
fn extremes_order_zeros_and_treat_nan_the_same_in_every_lane() {
    for dtype in types(DType::is_float) {
        let rows = |zero, beside_nan| {
            [
                [0.0, -0.0, zero],
                [-0.0, 0.0, zero],
                [NAN, 1.5, beside_nan],
                [1.5, NAN, beside_nan],
                [NAN; 3],
            ]
        };
        assert_rows("minimum(a, b)", dtype, 0, &rows(-0.0, NAN));
        assert_rows("maximum(a, b)", dtype, 0, &rows(0.0, NAN));
        assert_rows("fmin(a, b)", dtype, 0, &rows(-0.0, 1.5));
        assert_rows("fmax(a, b)", dtype, 0, &rows(0.0, 1.5));
        for (len, place) in [(2, 0), (2, 1), (45, 44), (300, 7), (300, 299)] {
            let with = |odd: f64, rest| {
                [vector((0..len).map(|i| if i == place { odd } else { rest })).cast(dtype)]
            };
            for (formula, odd, rest) in [
                ("min(a)", -0.0, 0.0),
                ("max(a)", 0.0, -0.0),
                ("min(a)", NAN, 1.0),
                ("max(a)", NAN, 1.0),
            ] {
                assert_gives(formula, &with(odd, rest), &Array::scalar(odd).cast(dtype), 0);
            }
        }
    }
}

#[test]
fn ldexp_spans_the_whole_range_with_any_exponent_type() {
    for dtype in types(DType::is_float).filter(|&dtype| dtype != DType::Float8E4M3) {
        let info = dtype.finfo().unwrap();
        let (least, top) = (info.smallest_subnormal, info.max.log2().ceil() as i128);
        let (bottom, half_top) = (least.log2() as i128, (top as f64 - 1.0).exp2());
        let mut rows = vec![
            (least, top - 1 - bottom, half_top),
            (least, top - bottom, INF),
            (0.625, top, 1.25 * half_top),
            (-half_top, bottom - top + 1, -least),
            (1.5, bottom, 2.0 * least),
            (-1.25, bottom + 1, -2.0 * least),
            (1.0, bottom - 1, 0.0),
            (1.25, bottom - 1, least),
        ];
        for huge in [30_000, 1 << 32, i64::MAX.into(), u64::MAX.into()] {
            rows.extend([
                (0.0, huge, 0.0),
                (-1.0, huge, -INF),
                (NAN, huge, NAN),
                (INF, -huge, INF),
                (-1.0, -huge, -0.0),
            ]);
        }
        for exponent_type in types(DType::is_integer).filter(|dtype| dtype.bits() >= 16) {
            let range = exponent_type.iinfo().unwrap();
            let rows = || {
                rows.iter().filter(|row| (range.min..=range.max).contains(&row.1)).cycle().take(99)
            };
            let [x, expected] = [vector(rows().map(|row| row.0)), vector(rows().map(|row| row.2))]
                .map(|x| x.cast(dtype));
            assert_gives(
                "ldexp(a, b)",
                &[x, wrapped(exponent_type, rows().map(|row| row.1))],
                &expected,
                0,
            );
        }
        assert_rows("ldexp(a, 2**70)", dtype, 0, &[[-0.0, -0.0], [least, INF]]);
    }
}

#[test]
fn a_cast_beside_a_tie_rounds_once() {
    for dtype in types(DType::is_float).filter(|dtype| dtype.bits() < 32) {
        let info = dtype.finfo().unwrap();
        for source in WIDE_FLOATS {
            let nudge = source.finfo().unwrap().eps
                * if dtype == DType::BFloat16 && source == DType::Float32 { 512.0 } else { 1.0 };
            let mut rows = Vec::new();
            for (even, step) in
                [(0.0, info.smallest_subnormal), (1.0, info.eps), (-64.0, -64.0 * info.eps)]
            {
                let (odd, next) = (even + step, even + 2.0 * step);
                for (tie, below, at, above) in
                    [(even + step / 2.0, even, even, odd), (odd + step / 2.0, odd, next, next)]
                {
                    rows.extend([
                        [tie * (1.0 - 64.0 * nudge), below],
                        [tie, at],
                        [tie * (1.0 + 64.0 * nudge), above],
                    ]);
                }
            }
            assert_rows(&format!("astype(astype(a, {dtype}), {source})"), source, 0, &rows);
        }
    }
}

#[test]
fn floats_truncate_and_saturate_to_integers() {
    let xs = [
        NAN, INF, 0.99, 7.5, 8.0, 255.5, 256.0, 40_000.5, 65_536.0, 2.2e9, 4.3e9, 9.3e18, 1.9e19,
        1e30,
    ];
    for source in types(DType::is_float) {
        let [operand] =
            columns(source, &xs.into_iter().flat_map(|x| [[x], [-x]]).collect::<Vec<_>>());
        for dtype in types(DType::is_integer) {
            let range = dtype.iinfo().unwrap();
            let values = operand.cast(DType::Float64).to_vec::<f64>().unwrap();
            let expected =
                wrapped(dtype, values.into_iter().map(|x| (x as i128).clamp(range.min, range.max)));
            assert_gives(
                &format!("astype(a, {dtype})"),
                std::slice::from_ref(&operand),
                &expected,
                0,
            );
        }
    }
}

#[test]
fn integer_division_floors_wraps_and_gives_zero_for_a_zero_divisor() {
    for (name, rule) in DIVISIONS {
        assert_integer_rule(&format!("{name}(a, b)"), rule);
    }
}

#[test]
fn integer_division_by_a_literal_does_the_same() {
    for dtype in types(DType::is_integer) {
        let range = dtype.iinfo().unwrap();
        let divisors =
            if range.bits <= 8 { (range.min..=range.max).collect() } else { integers(dtype) };
        for &divisor in &divisors {
            // A multiplier errs most beside the outermost multiples of its divisor.
            let outermost =
                [range.min, range.max].map(|end| end - end.checked_rem(divisor).unwrap_or(0));
            let beside = outermost
                .into_iter()
                .flat_map(|n| n - 1..=n + 1)
                .map(|n| n.clamp(range.min, range.max));
            let dividends: Vec<_> = beside.chain(divisors.iter().copied()).collect();
            let operand = [wrapped(dtype, dividends.iter().copied())];
            for (name, rule) in DIVISIONS {
                let expected = wrapped(dtype, dividends.iter().map(|&a| rule(a, divisor)));
                assert_gives(&format!("{name}(a, {divisor})"), &operand, &expected, 0);
            }
        }
    }
}

#[test]
fn a_literal_that_does_not_fit_is_an_error_in_integer_arithmetic() {
    for dtype in types(DType::is_integer) {
        let (range, operand) = (dtype.iinfo().unwrap(), [wrapped(dtype, [1, 2])]);
        for literal in [range.min - 1, range.max + 1] {
            for operator in ["+", "-", "*", "//", "%", "&", "<<"] {
                let error = try_eval(&format!("a {operator} {literal}"), &operand).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Value);
                assert!(
                    error.to_string().contains(&format!("{literal} is out of bounds for {dtype}"))
                );
            }
            assert_gives(
                &format!("a / {literal}"),
                &operand,
                &vector([1.0, 2.0].map(|a| a / literal as f64)),
                0,
            );
        }
        assert_gives(
            &format!("clip(a, {}, {})", range.min - 1, range.max + 1),
            &operand,
            &operand[0],
            0,
        );
    }
}

#[test]
fn a_shift_by_the_width_or_a_negative_count_shifts_everything_out() {
    assert_integer_rule("a << b", |a, count| if (0..64).contains(&count) { a << count } else { 0 });
    assert_integer_rule("a >> b", |a, count| {
        a >> if (0..64).contains(&count) { count } else { 64 }
    });
}

#[test]
fn integer_powers_are_exact_and_refuse_a_negative_exponent() {
    assert_integer_rule("a ** (b & 7)", |a, b| a.wrapping_pow(b as u32 & 7));
    let rows = [(11i64, 18), (-3, 37), (3_037_000_499, 2), (-2, 63), (0, 0)]
        .map(|(a, b)| [a, b.into(), a.pow(b)]);
    assert_rows("a ** b", DType::Int64, 0, &rows);
    assert_eq!(
        try_eval("a ** b", &columns(DType::Int32, &[[2, 3], [1, -1]])).unwrap_err().kind(),
        ErrorKind::Value
    );
}

type Relation = fn(&i128, &i128) -> bool;
const RELATIONS: [(&str, Relation); 6] = [
    ("==", i128::eq),
    ("!=", i128::ne),
    ("<", i128::lt),
    ("<=", i128::le),
    (">", i128::gt),
    (">=", i128::ge),
];

#[test]
fn integers_of_mixed_sign_compare_exactly() {
    for signed in [DType::Int8, DType::Int32, DType::Int64] {
        for (first, second) in
            [(signed, DType::Uint64), (DType::Uint64, signed), (signed, DType::Uint32)]
        {
            let (pairs, operands) = pairs(first, second);
            for (operator, holds) in RELATIONS {
                let expected = vector(pairs.iter().map(|(a, b)| holds(a, b)));
                assert_gives(&format!("a {operator} b"), &operands, &expected, 0);
            }
        }
    }
    let signed = vector([i64::MAX, i64::MAX - 1, -1].map(|im| Complex::new(5, im)));
    let unsigned =
        vector([i64::MAX as u64, i64::MAX as u64, u64::MAX].map(|im| Complex::new(5, im)));
    assert_gives("a == b", &[signed, unsigned], &vector([true, false, false]), 0);
}

#[test]
fn integers_compare_exactly_with_any_literal() {
    for dtype in types(DType::is_integer) {
        let (range, values) = (dtype.iinfo().unwrap(), integers(dtype));
        let operand = [wrapped(dtype, values.iter().copied())];
        for literal in
            [range.min - 1, range.max - 1, range.max + 1, (1 << range.bits) + 3, -1 << 100]
        {
            for (operator, holds) in RELATIONS {
                let expected = vector(values.iter().map(|a| holds(a, &literal)));
                assert_gives(&format!("a {operator} {literal}"), &operand, &expected, 0);
            }
        }
    }
}

#[test]
fn a_complex_power_on_or_beside_an_axis_keeps_its_small_part() {
    let (z, inf) = (Complex::new, f64::INFINITY);
    let rows = [
        [z(-4.0, 0.0), z(0.5, 0.0), z(0.0, 2.0)],
        [z(-4.0, -0.0), z(0.5, 0.0), z(0.0, -2.0)],
        [z(0.0, 1.0), z(130.0, 0.0), z(-1.0, 0.0)],
        [z(-1.5, -0.0), z(3024.0, 0.0), z(inf, 0.0)],
        [z(0.0, 1.0 / 1024.0), z(-129.0, 0.0), z(0.0, -inf)],
        [z(-16.0, 16.0), z(258.0, 0.0), z(0.0, -inf)],
        // The angles are 4096 half turns, less or more 4096e-35.
        [z(-2.0, 2e-35), z(4096.0, 0.0), z(inf, -inf)],
        [z(-2.0, -2e-35), z(4096.0, 0.0), z(inf, inf)],
    ];
    for dtype in [DType::BComplex32, DType::Complex64, DType::Complex128] {
        assert_rows("a ** b", dtype, 1, &rows);
    }
}

#[test]
fn a_complex_power_keeps_its_bound_at_a_huge_angle() {
    let z = Complex::new;
    let (base, exponent) = (z(2.041694079831173e38, 0.0), z(0.0, 14451686244352.0));
    let rows = [[base, exponent, z(-0.9219003682094397, -0.38742703970592923)]];
    let bound = (4.0 + exponent.im * (1.0 + f64::ln(base.re))) * f64::EPSILON / 2.0;
    for dtype in [DType::Complex64, DType::Complex128] {
        let error = eval("astype(max(abs(a ** b - c)), float64)", &columns(dtype, &rows));
        assert!(error.item::<f64>().unwrap() <= bound, "{error} on {dtype}");
    }
}

#[test]
fn complex_arithmetic_neither_overflows_nor_cancels_midway() {
    let z = Complex::new;
    for (dtype, exponent) in [(DType::Complex64, 62), (DType::Complex128, 510)] {
        for root in [2f64.powi(exponent), 2f64.powi(-exponent)] {
            let scale = root * root;
            assert_rows(
                "a / b",
                dtype,
                4,
                &[[z(1.0, 7.0) * scale, z(2.0, -1.0) * scale, z(-1.0, 3.0)]],
            );
            assert_rows("reciprocal(a)", dtype, 4, &[[z(1.0, 1.0) * scale, z(0.5, -0.5) / scale]]);
            assert_rows("abs(a) + 0j", dtype, 1, &[[z(3.0, -4.0) * scale, z(5.0 * scale, 0.0)]]);
            assert_rows("sign(a)", dtype, 4, &[[z(-3.0, 4.0) * scale, z(-0.6, 0.8)]]);
            assert_rows("sqrt(a)", dtype, 4, &[[z(5.0, -12.0) * scale, z(3.0, -2.0) * root]]);
            assert_rows(
                "log(a)",
                dtype,
                4,
                &[[z(3.0, 4.0) * scale, z((5.0 * scale).ln(), 4f64.atan2(3.0))]],
            );
        }
        assert_rows(
            "sqrt(a)",
            dtype,
            4,
            &[[z(-1e12, 6.0), z(3e-6, 1e6)], [z(1e12, -6.0), z(1e6, -3e-6)]],
        );
        assert_rows(
            "tanh(a)",
            dtype,
            0,
            &[[z(900.0, 0.5), z(1.0, 0.0)], [z(-900.0, 2.0), z(-1.0, -0.0)]],
        );
    }
}

#[test]
fn the_sign_of_zero_picks_the_side_of_a_branch_cut() {
    use std::f64::consts::{FRAC_PI_2, LN_2, PI};
    let (z, half_ln_3) = (Complex::new, 3f64.ln() / 2.0);
    for dtype in [DType::Complex64, DType::Complex128] {
        for (name, on_cut, value) in [
            ("sqrt", z(-6.25, 0.0), z(0.0, 2.5)),
            ("log", z(-2.0, 0.0), z(LN_2, PI)),
            ("log1p", z(-3.0, 0.0), z(LN_2, PI)),
            ("asin", z(1.25, 0.0), z(FRAC_PI_2, LN_2)),
            ("acos", z(-1.25, 0.0), z(PI, -LN_2)),
            ("acosh", z(-1.25, 0.0), z(LN_2, PI)),
            ("atanh", z(2.0, 0.0), z(half_ln_3, FRAC_PI_2)),
        ] {
            assert_rows(
                &format!("{name}(a)"),
                dtype,
                4,
                &[[on_cut, value], [on_cut.conj(), value.conj()]],
            );
        }
        for (name, on_cut, value) in [
            ("asinh", z(0.0, 1.25), z(LN_2, FRAC_PI_2)),
            ("atan", z(0.0, 2.0), z(FRAC_PI_2, half_ln_3)),
        ] {
            assert_rows(
                &format!("{name}(a)"),
                dtype,
                4,
                &[[on_cut, value], [-on_cut.conj(), -value.conj()]],
            );
        }
    }
}

#[test]
fn activations_saturate_instead_of_giving_nan() {
    for dtype in WIDE_FLOATS {
        let info = dtype.finfo().unwrap();
        for big in [900.0, 1e20, info.max] {
            assert_rows(
                "sigmoid(a)",
                dtype,
                0,
                &[[big, 1.0], [-big, 0.0], [INF, 1.0], [-INF, 0.0]],
            );
            assert_rows("tanh(a)", dtype, 0, &[[big, 1.0], [-big, -1.0]]);
            assert_rows("softplus(a)", dtype, 0, &[[big, big], [-big, 0.0]]);
            assert_rows("log_sigmoid(a)", dtype, 0, &[[-big, -big]]);
            for name in ["silu", "mish", "gelu", "gelu_tanh", "hardswish"] {
                assert_rows(&format!("{name}(a)"), dtype, 0, &[[big, big], [-big, -0.0]]);
            }
        }
        let tail = (info.smallest_subnormal.ln() - 1.0, -50.0);
        assert_follows("sigmoid", dtype, tail, 4, f64::exp);
        assert_follows("softplus", dtype, tail, 4, f64::exp);
    }
}

#[test]
fn narrow_sums_neither_stall_nor_overflow() {
    for dtype in types(DType::is_float).filter(|dtype| dtype.bits() == 16) {
        let of = |values: Array| values.cast(dtype);
        let rows = of(eval("reshape(a, (8192, 3))", &[vector([1.0, -0.75, 3.0].repeat(8192))]));
        let (sums, operand) = (of(vector([8192.0, -6144.0, 24576.0])), [rows]);
        assert_gives("sum(a, axis=0)", &operand, &sums, 0);
        assert_gives("sum(a.T, axis=1)", &operand, &sums, 0);
        assert_gives("cumsum(a, axis=0)[-1]", &operand, &sums, 0);
        assert_gives("sum(a)", &operand, &of(Array::scalar(26624.0)), 0);
    }
    for dtype in types(DType::is_float).filter(|dtype| dtype.bits() <= 16) {
        let operand = [vector([192.0, 320.0].repeat(2000)).cast(dtype)];
        assert_gives("mean(a)", &operand, &Array::scalar(256.0).cast(dtype), 0);
        assert_gives("std(a)", &operand, &Array::scalar(64.0).cast(dtype), 0);
    }
}

#[test]
fn negative_strides_read_the_right_elements() {
    let grid = [Array::from_shape_vec(&[7, 45], (0..315).collect::<Vec<i32>>()).unwrap()];
    let picked = |len: i32, step: i32| -> Vec<i32> {
        let indices: Vec<_> = if step > 0 { (0..len).collect() } else { (0..len).rev().collect() };
        indices.into_iter().step_by(step.unsigned_abs() as usize).collect()
    };
    for (row_step, column_step) in [(-1, 1), (1, -1), (-1, -1), (-2, 3), (3, -4)] {
        let (rows, columns) = (picked(7, row_step), picked(45, column_step));
        let values =
            rows.iter().flat_map(|row| columns.iter().map(move |column| 45 * row + column + 1));
        let expected =
            Array::from_shape_vec(&[rows.len(), columns.len()], values.collect()).unwrap();
        assert_gives(&format!("a[::{row_step}, ::{column_step}] + 1"), &grid, &expected, 0);
    }
}

#[test]
fn an_empty_axis_broadcasts_against_one_and_nothing_else() {
    let zeros = |shape: &[usize]| Array::zeros(shape, DType::Float32).unwrap();
    let cases: [[&[usize]; 3]; 4] = [
        [&[0], &[], &[0]],
        [&[0], &[1], &[0]],
        [&[0, 1], &[5], &[0, 5]],
        [&[2, 1, 1], &[0, 4], &[2, 0, 4]],
    ];
    for [a, b, expected] in cases {
        for formula in ["a - b", "b - a", "where(a > 0, b, exp(a))"] {
            assert_gives(formula, &[zeros(a), zeros(b)], &zeros(expected), 0);
        }
    }
    assert_eq!(
        try_eval("a + b", &[zeros(&[0]), zeros(&[2])]).unwrap_err().kind(),
        ErrorKind::Shape
    );
}

#[test]
fn round_takes_decimals_of_either_sign() {
    for dtype in WIDE_FLOATS {
        let max = dtype.finfo().unwrap().max;
        assert_rows(
            "round(a, 2)",
            dtype,
            0,
            &[[0.125, 0.12], [-0.375, -0.38], [-0.001, -0.0], [max, max], [NAN, NAN]],
        );
        assert_rows(
            "round(a, decimals=-2)",
            dtype,
            0,
            &[[250.0, 200.0], [350.0, 400.0], [-INF, -INF]],
        );
        assert_rows("round(a, 400)", dtype, 0, &[[0.0, 0.0], [1.5, 1.5]]);
        assert_rows("round(a, -400)", dtype, 0, &[[-max, -0.0], [INF, INF]]);
    }
    let big = 9_007_199_254_740_000i64;
    assert_rows(
        "round(a, -1)",
        DType::Int64,
        0,
        &[[25, 20], [-35, -40], [-26, -30], [100 * big + 15, 100 * big + 20]],
    );
    assert_rows("round(a, 3)", DType::Int8, 0, &[[-128, -128], [127, 127]]);
    assert_rows("round(a, -25)", DType::Uint64, 0, &[[u64::MAX, 0]]);
    assert_rows(
        "round(a, 1)",
        DType::Complex128,
        0,
        &[[Complex::new(0.25, -1.75), Complex::new(0.2, -1.8)]],
    );
}

#[test]
fn replacements_and_tolerances_can_be_set() {
    for dtype in types(DType::is_float).filter(|&dtype| dtype != DType::Float8E4M3) {
        let max = dtype.finfo().unwrap().max;
        assert_rows(
            "nan_to_num(a, nan=-1, posinf=inf)",
            dtype,
            0,
            &[[NAN, -1.0], [INF, INF], [-INF, -max], [0.5, 0.5]],
        );
        let close = |keywords: &str| format!("astype(isclose(a, b, {keywords}), {dtype})");
        assert_rows(
            &close("rtol=0.25, atol=0"),
            dtype,
            0,
            &[[3.0, 4.0, 1.0], [4.0, 3.0, 0.0], [max, INF, 0.0], [NAN, NAN, 0.0]],
        );
        assert_rows(
            &close("atol=1, equal_nan=True"),
            dtype,
            0,
            &[[0.0, 1.0, 1.0], [NAN, NAN, 1.0], [NAN, 0.0, 0.0]],
        );
    }
}

#[test]
fn a_narrow_fma_rounds_once() {
    // Each product is a tie, which only the tiny addend breaks.
    let tiny = 2f64.powi(-120);
    assert_rows(
        "fma(a, b, c)",
        DType::BFloat16,
        0,
        &[[7.0, 37.0, -tiny, 258.0], [9.0, 29.0, tiny, 262.0]],
    );
    let tiny = 2f64.powi(-24);
    assert_rows(
        "fma(a, b, c)",
        DType::Float16,
        0,
        &[[3.0, 683.0, tiny, 2050.0], [7.0, 293.0, -tiny, 2050.0]],
    );
}
