//! The formula language. Expected values are what Python and NumPy print for the same text.

use std::sync::{Arc, Weak};

use ndarray::{Array2, array};
use ufunctor::{
    Array, DType, Device, ErrorKind, Formula, Math, Operation, Precision, Result, functor,
};

/// Evaluates `text` with `a`, a 2 x 3 float32 matrix, `n`, three uint8s, and `z`, two complex64s.
fn eval_all(text: &str) -> Result<Vec<Array>> {
    let a = array![[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let n = [3_u8, 0, 200];
    let z = [ufunctor::Complex::new(1.0_f32, 2.0), ufunctor::Complex::new(3.0, -4.0)];
    Formula::parse(text)?.eval_all(&[("a", (&a).into()), ("n", (&n).into()), ("z", (&z).into())])
}

/// Each line is a formula, `=>`, and the type and elements of each result.
#[track_caller]
fn assert_results(table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (text, expected) = line.split_once(" => ").unwrap();
        let results = eval_all(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let shown: Vec<_> = results.iter().map(|y| format!("{} {y}", y.dtype())).collect();
        let shown = shown.join(", ").split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(shown.replace("[ ", "[").replace(" ]", "]"), expected, "{text}");
    }
}

/// Each line is a formula, `=>`, the text that the error points at, `=>`, and a part of its message.
#[track_caller]
fn assert_errors(table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let [text, place, message] = line.split(" => ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let error = eval_all(text).expect_err(text);
        assert!(error.to_string().contains(message), "{text}: {error}");
        assert_eq!(error.span().map(|span| &text[span]), Some(place), "{text}: {error}");
    }
}

#[test]
fn literals_are_spelt_as_in_python() {
    assert_results(
        "1_000 + 0x1f + 0o17 + 0b1_1 + 0x_1e+1 + 00 => int64 1080
         .5 + 1. + 1_0.2_5 + 25e-2 + 1E+1 + 01.5 => float64 23.5
         2j + 1.5J => complex128 3.5j
         True, -inf, nan, pi, e => bool True, float64 -inf, float64 nan, float64 3.141592653589793, float64 2.718281828459045
         1e999 => float64 inf",
    );
    assert_errors(
        "1__0 => 1__0 => not a number
         1_ => 1_ => not a number
         1._5 => 1._5 => not a number
         0x => 0x => not a number
         0b12 => 0b12 => not a number
         1e => 1e => not a number
         1.2.3 => 1.2.3 => not a number
         017 => 017 => octal
         2a => 2a => needs `*`",
    );
}

#[test]
fn comments_line_breaks_and_trailing_commas_are_ignored() {
    let text = "  sum( # of (all\n  [1, 2,],\r\n  axis=0,\n) \\\n + 1\n # done";
    assert_eq!(eval_all(text).unwrap()[0].item::<i64>().unwrap(), 4);
}

#[test]
fn operators_have_pythons_precedence() {
    assert_results(
        "-2**2, 2**3**2, 2**-1*4, 2**-1**2, - -3, ~5 + 1 => int64 -4, int64 512, float64 2.0, float64 0.5, int64 3, int64 -5
         10 - 3 - 2, 2 + 3 * 4, 64 // 4 // 2, 7 * 3 % 4 => int64 5, int64 14, int64 8, int64 1
         1 << 2 + 1, 6 & 1 << 2, 1 | 6 ^ 3 & 2, 1 | 2 == 3 => int64 8, int64 4, int64 5, bool True
         -a[0]**2 => float32 [-1. -4. -9.]
         (1 < 2) == True => bool True",
    );
}

#[test]
fn literals_fold_as_in_python() {
    assert_results(
        "7 // 2, -7 // 2, -7 % 3, 7 % -3, 1.0 // 0.1, -1.5 % 1 => int64 3, int64 -4, int64 2, int64 -2, float64 9.0, float64 0.5
         1 / 3, 0 / -5, 10**400 / 10**399 => float64 0.3333333333333333, float64 -0.0, float64 10.0
         10**40 + 1 - 10**40, 2**200 % 7, 10**40 >> 130, -1 >> 10**30 => int64 1, int64 4, int64 7, int64 -1
         True + True, True & False, True ^ False, ~True, -True => int64 2, bool False, bool True, int64 -2, int64 -1
         2**53 + 1 == 2.0**53, 10**400 < inf, nan != nan, 1 == 1 + 0j => bool False, bool True, bool True, bool True
         (-1)**(10**40 + 1), 0**0, 0**10**40, 0 << 10**40 => int64 -1, int64 1, int64 0, int64 0
         1j**2, (1 + 2j) / (3 - 4j), (-4)**0.5 => complex128 (-1+0j), complex128 (-0.2+0.4j), complex128 (1.2246467991473532e-16+2j)
         2**63 => uint64 9223372036854775808",
    );
    assert_errors(
        "a + 1/0 => / => division by zero
         1.5 % 0 => % => division by zero
         0**-1 => ** => division by zero
         1j / 0 => / => division by zero
         9**9**9 => ** => too large
         1 << 10**12 => << => too large
         10.0**400 => ** => too large
         a * 10**400 => ** => too large
         1 << -1 => << => negative
         ~1.5 => ~ => not defined
         1j < 2 => < => not defined",
    );
}

#[test]
fn folded_literals_stay_weak() {
    assert_results(
        "a[0] * (1 / 2) * float(2) * 2**-1 => float32 [0.5 1. 1.5]
         n + (300 - 245) => uint8 [58 55 255]
         n < 10**40, n == -1 => bool [True True True], bool [False False False]
         n * int(2.5) => uint8 [6 0 144]
         a[0, 0] * float64(2) => float64 2.0",
    );
    assert_errors("n + 300 => + => out of bounds for uint8");
}

#[test]
fn arguments_bind_by_position_and_keyword() {
    assert_results(
        "round(a[0] / 8, 1), around(a[0] / 8, decimals=2) => float32 [0.1 0.2 0.4], float32 [0.12 0.25 0.38]
         round(a[0] / 2, None) => float32 [0. 1. 2.]
         isclose(a[0], 2.4, atol=0.5), allclose(a, a + 0.1, 0, 0.2) => bool [False True False], bool True
         add(n, n, dtype=int16) => int16 [6 0 400]
         clip(n, 1, 9), clip(n, None, 9), clip(n, min=1) => uint8 [3 1 9], uint8 [3 0 9], uint8 [3 1 200]
         clip(n, a_min=None, a_max=2), n.clip(4), clip(n) => uint8 [2 0 2], uint8 [4 4 200], uint8 [3 0 200]
         clip(n, max=300), clip(n, -1) => uint8 [3 0 200], uint8 [3 0 200]
         angle(-1), angle(1j, deg=True) => float64 3.141592653589793, float64 90.0",
    );
    assert_errors(
        "exp() => exp => takes 1 operand, not 0
         exp(a, n) => n => takes 1 positional argument, not 2
         sum(a, axes=0) => axes => did you mean `axis`?
         sum(a, 0, axis=1) => axis => twice
         sum(axis=0, a) => a => cannot follow a keyword
         sum(a, axis=1.5) => 1.5 => expected an integer
         round(a, 0.5) => 0.5 => expected an integer
         isclose(a, a, rtol=n) => n => expected a literal number
         astype(a) => astype => needs its argument `dtype`
         astype(a, 'flaot32') => 'flaot32' => did you mean `float32`?
         astype(a, 'f16') => 'f16' => write it in full
         a + float32 => float32 => not the type float32",
    );
}

#[test]
fn tuples_and_functions_give_several_results() {
    assert_results(
        "divmod(n, 7) => uint8 [0 0 28], uint8 [3 0 4]
         frexp(a[0])[1], frexp(a[0])[-2] => int32 [1 2 2], float32 [0.5 0.5 0.75]
         modf(1.5), n => float64 0.5, float64 1.0, uint8 [3 0 200]
         (n,) => uint8 [3 0 200]
         n + (1, 2, 3) => int64 [4 2 203]",
    );
    assert_errors(
        "frexp(a) + 1 => frexp => pick one with `[0]`
         frexp(a)[2] => [2] => out of bounds",
    );
    let pair = Formula::parse("1, 2").unwrap();
    assert_eq!(pair.check(&[]).unwrap(), 2);
    assert!(pair.eval(&[]).unwrap_err().to_string().contains("eval_all"));
}

#[test]
fn reductions_and_scans_take_numpys_keywords() {
    assert_results(
        "sum(a), a.sum(0), sum(a, axis=-1, keepdims=True) => float32 21.0, float32 [5. 7. 9.], float32 [[6.] [15.]]
         sum(n), sum(n, dtype=uint8), prod(a, (0, 1)) => uint64 203, uint8 203, float32 720.0
         max(a, 0), amin(a, axis=1), argmax(n), a.argmin(1) => float32 [4. 5. 6.], float32 [1. 4.], int64 2, int64 [0 0]
         mean(a, 1), var(a, 0), var(a, 0, ddof=1), std(a, 1, correction=1) => float32 [2. 5.], float32 [2.25 2.25 2.25], float32 [4.5 4.5 4.5], float32 [1. 1.]
         any(n), all(n), count_nonzero(n) => bool True, bool False, int64 2
         nansum([1, nan, 2]), nanmean([1, nan, 2]), nanmin([1, nan]), nanmax([nan, 2]) => float64 3.0, float64 1.5, float64 1.0, float64 2.0
         (a - mean(a, axis=0)) / std(a, axis=0) => float32 [[-1. -1. -1.] [1. 1. 1.]]
         cumsum(a), cumprod(a, axis=0) => float32 [1. 3. 6. 10. 15. 21.], float32 [[1. 2. 3.] [4. 10. 18.]]
         sum(3, axis=0), argmax(3, -1), cumulative_sum(3, 0, include_initial=True) => int64 3, int64 0, int64 [0 3]
         cumulative_sum(n, include_initial=True) => uint64 [0 3 3 203]
         cumulative_prod(a, axis=-1, include_initial=True) => float32 [[1. 1. 2. 6.] [1. 4. 20. 120.]]
         cumulative_sum(a, axis=-2, include_initial=True) => float32 [[0. 0. 0.] [1. 2. 3.] [5. 7. 9.]]",
    );
    assert_errors("1 + sum(a, axis=2) => sum => axis 2");
}

#[test]
fn views_and_subscripts_are_numpys() {
    assert_results(
        "a.T, transpose(a)[1], a.transpose(1, 0)[2] => float32 [[1. 4.] [2. 5.] [3. 6.]], float32 [2. 5.], float32 [3. 6.]
         a[::-1, 1:], a[..., -1], a[None, 0, :2] => float32 [[5. 6.] [2. 3.]], float32 [3. 6.], float32 [[1. 2.]]
         n[-10**30:10**30:2], n[:, np.newaxis], n[None:None:None], n[2::] => uint8 [3 200], uint8 [[3] [0] [200]], uint8 [3 0 200], uint8 [200]
         a.reshape(3, -1)[1], reshape(a, (6,))[4], (a + 1).T.ravel() => float32 [3. 4.], float32 5.0, float32 [2. 5. 3. 6. 4. 7.]
         broadcast_to(n, (1, 3)), expand_dims(n, 0), squeeze(a[:1]), flip(n) => uint8 [[3 0 200]], uint8 [[3 0 200]], float32 [1. 2. 3.], uint8 [200 0 3]
         z.real, z.imag, (1 + 2j).imag, n.view(int8) => float32 [1. 3.], float32 [2. -4.], float64 2.0, int8 [3 0 -56]
         concat([n, n[:1]]), concatenate((a, n), axis=None)[5:7] => uint8 [3 0 200 3], float32 [6. 3.]
         stack([n, n // 2], axis=1), [max(a), 1] => uint8 [[3 1] [0 0] [200 100]], float64 [6. 1.]",
    );
    assert_errors(
        "a[2] => [2] => out of bounds
         a[n[:2] > 0, :, n] => [n[:2] > 0, :, n] => too many indices
         a[0.5] => 0.5 => expected an integer
         a[] => [] => empty
         n[::0] => [::0] => zero
         a.reshape(4) => reshape => cannot reshape (2, 3) into (4,)
         a + z => + => cannot broadcast (2, 3) with (2,)",
    );
}

#[test]
fn arrays_can_be_created() {
    assert_results(
        "zeros(2), ones((1, 2), int8), full(2, 7), full([1], 1.5, dtype=half) => float64 [0. 0.], int8 [[1 1]], int64 [7 7], float16 [1.5]
         zeros_like(n), ones_like(n, dtype=bool), full_like(n, 9) => uint8 [0 0 0], bool [True True True], uint8 [9 9 9]
         arange(3), arange(1, 2, 0.5), arange(4, step=2, dtype=float32) => int64 [0 1 2], float64 [1. 1.5], float32 [0. 2.]
         linspace(0, 1, 3), linspace(0, 1, num=2, endpoint=False) => float64 [0. 0.5 1.], float64 [0. 0.5]
         arange(2**63, 2**63 + 4096, 2048) > 0 => bool [True True]
         indices((1, 2)) => int64 [[[0 0]] [[0 1]]]
         [[1, 2], [True, -4]], [], array([1, 2], dtype=float32), [1, 2.5] => int64 [[1 2] [1 -4]], float64 [], float32 [1. 2.], float64 [1. 2.5]",
    );
    assert_errors(
        "[[1, 2], [3]] => [3] => shape (1,)
         arange(2**63 - 1) => arange => too large
         arange(-3, 3, dtype=uint8) => arange => out of bounds for uint8
         zeros(-1) => - => negative
         array([1, 300], dtype=uint8) => [1, 300] => out of bounds for uint8
         zeros((2**40, 2**40)) => zeros => too large",
    );
}

#[test]
fn formulas_can_be_pasted_from_python_programs() {
    assert_results(
        "np.sqrt(a[1, 0]) * numpy.cos(0 * np.pi).astype(np.float32) => float32 2.0
         scipy.special.erf(0), torch.abs(-2), torch.nn.functional.relu(-1.0) => float64 0.0, int64 2, float64 0.0
         astype(n, \"int8\"), float32(n), n.astype(CUDA_R_16I), n.astype(float) => int8 [3 0 -56], float32 [3. 0. 200.], int16 [3 0 200], float64 [3. 0. 200.]
         a.shape, a.shape[0] * len(a) * a.ndim * a.size, n.astype(a.dtype) => int64 [2 3], int64 48, float32 [3. 0. 200.]
         np.iinfo(np.int8).max, finfo(float16).eps, float('-inf'), complex(1, 2) => int64 127, float64 0.0009765625, float64 -inf, complex128 (1+2j)",
    );
}

#[test]
fn pytorchs_names_keep_their_meaning() {
    // `pasted.rs` compares each name with the real library.
    assert_results(
        "torch.var(a[0]), a.var(dim=1, keepdim=True) => float32 1.0, float32 [[1.] [1.]]
         round(F.gelu(1.0), 4), round(F.gelu(1.0, approximate='tanh'), 4) => float64 0.8413, float64 0.8412
         astype(n, torch.float), torch.clamp(n, max=2) => float32 [3. 0. 200.], uint8 [2 0 2]",
    );
    assert_errors(
        "a.float32() => float32 => astype
         torch.abs(a).float16() => float16 => astype",
    );
}

#[test]
fn a_spelling_with_two_readings_is_refused_with_the_one_to_use() {
    assert_errors(
        "max(a[1, 2], 0) => max => `maximum(a, 0)`
         min(a.sum(), -1) => min => `minimum(a, -1)`
         a.transpose(0, 1) => transpose => `torch.transpose(a, 0, 1)`
         a.transpose(-2, -1) => transpose => `a.T`
         nan_to_num(a, 0, 5) => 0 => nan=
         a.equal(a) => equal => `a == b`
         (a > 1).where(a > 2, False) => where => `where(condition, a, b)`
         a / a.max(dim=1, keepdim=True) => max => pick one with `[0]` or `.values`
         a.max(dim=1).T => max => `.values`
         a.max(1).values => values => `a.max(dim=1).values`",
    );
}

#[test]
fn what_another_library_would_read_otherwise_is_refused() {
    assert_errors(
        "torch.cbrt(a) => cbrt => `np.cbrt`
         F.exp(a) => exp => `np.exp`
         torch.tau => tau => no `torch.tau`
         np.factorial(3) => factorial => no function
         torch.abs(n) < 256 => < => `np.less`
         torch.arange(0, 2, 0.5, dtype=torch.long) => long => astype
         torch.linspace(-3, 0, 3, dtype=torch.int) => int => astype
         torch.add(a, a, alpha=2) => alpha => no argument
         F.relu(a, True) => True => takes 1 positional
         np.add(a, a, a) => a => takes 2 positional
         scipy.special.logit(a, 0.1) => 0.1 => `out`
         math.sqrt(a) => a => `np.sqrt`
         math.remainder(a[0, 0], 2) => remainder => rint
         math.floor(a.sum()) => floor => `np.floor(a).astype(int)`
         torch.max(a, 0.5) => max => `maximum(a, b)`
         a.flatten(1, 0) => flatten => cannot start
         a.size(2) => size => axis 2",
    );
}

#[test]
fn a_function_that_no_other_library_has_is_still_a_method_of_their_arrays() {
    assert_results(
        "torch.abs(n).astype(int8), jnp.abs(n).relu6() => int8 [3 0 -56], uint8 [3 0 6]
         a.nanmax(dim=1), (n > 0).where(n, 9) => float32 [3. 6.], uint8 [3 9 200]",
    );
}

#[test]
fn pythons_functions_of_constants_are_exact_where_pythons_are() {
    assert_results(
        "round(2.675, 2), round(0.285, 2), round(-0.4, 0), round(1e22, -22) => float64 2.67, float64 0.28, float64 -0.0, float64 1e+22
         math.pow(10, 20), math.remainder(5, 3), math.remainder(-4, 2) => float64 1e+20, float64 -1.0, float64 -0.0
         math.hypot(1, 2, 2), math.gamma(6), math.fsum([0.1, 0.2, -0.3]) => float64 3.0, float64 120.0, float64 2.7755575615628914e-17
         math.floor(1e30) % 1000, math.factorial(30) // 10**25, round(15, -10**9) => int64 656, int64 26525285, int64 0
         math.fma(2**27 + 1, 2**27 - 1, -2**54) => float64 -1.0",
    );
    assert_errors(
        "math.sqrt(-1) => sqrt => domain
         math.log(0) => log => domain
         math.log(2, 1) => log => division by zero
         math.exp(1000) => exp => too large
         math.pow(-8, 1 / 3) => pow => domain
         math.sqrt(1j) => sqrt => real number
         math.gcd(2.0, 4) => gcd => integer
         math.floor(nan) => floor => cannot convert
         math.atan2(1) => atan2 => takes 2 arguments, not 1
         round(inf) => round => cannot convert
         round(1.7e308, -308) => round => too large
         pow(2, -1, 4) => pow => no inverse
         pow(2, 3, 0) => pow => cannot be 0",
    );
}

#[test]
fn pythons_functions_take_bounded_time() {
    assert_errors(
        "pow(9, 9**9) => pow => too large
         pow(3, 2**9000, 2**9000 + 1) => pow => at most
         math.factorial(10**100) => factorial => too large
         math.comb(10**18, 10**17) => comb => too large
         math.lcm(3**9000, 5**6000, 7) => lcm => too large
         math.prod([2**9000, 2**9000]) => prod => too large",
    );
    let endless = Formula::parse("float(sum(arange(10**15)))").unwrap();
    assert_eq!(endless.check(&[]).unwrap(), 1);
}

#[test]
fn constants_have_the_bits_of_the_strict_kernels_on_any_device() {
    let relaxed = Device::builder().precision(Precision::Relaxed).build().unwrap();
    let m = Math::default();
    for step in 0..300 {
        let (x, y) = (3.82 + f64::from(step) * 0.37, -4.35 + f64::from(step) * 0.11);
        let text = format!("{x:?}**{y:?}, math.log({x:?}), float(np.sin({x:?}))");
        let results = relaxed.install(|| eval_all(&text)).unwrap();
        let results: Vec<f64> = results.iter().map(|y| y.item().unwrap()).collect();
        assert_eq!(results, [m.pow(x, y), m.log(x), m.sin(x)], "{text}");
    }
}

#[test]
fn other_libraries_names_work_without_fp64() {
    let single = Device::builder().fp64(false).build().unwrap();
    single.install(|| {
        assert_results(
            "a[0] * math.sqrt(4) / float(np.sqrt(4)), math.sqrt(a[1, 0]) => float32 [1. 2. 3.], float32 2.0
             scipy.special.erf(n[1]), torch.exp(n[1]), jnp.exp(n[1]) => float32 0.0, float32 1.0, float32 1.0",
        );
    });
}

#[test]
fn foreign_habits_get_advice() {
    assert_errors(
        "a ^ 2 => ^ => written `**`
         2.0 ^ 2 => ^ => written `**`
         a > 0 and a < 1 => and => write `&`
         (a > 0 or n) => or => write `|`
         not n => not => write `~`
         a if n else 0 => if => where(
         a @ a.T => @ => matrices
         0 < a < 1 => < => (a < b) & (b < c)
         a > 0 & a < 1 => < => parentheses
         a + 1 = 1 => = => `==`
         max(a, n) => max => maximum(a, b)
         min(0, a) => min => minimum(a, b)
         tahn(a) => tahn => did you mean `tanh`?
         np.exxp(a) => exxp => did you mean `exp`?
         a + b => b => the inputs are a, n, z
         a.sum => sum => is a function
         a.imga => imga => did you mean `imag`?",
    );
}

#[test]
fn syntax_errors_point_at_their_place() {
    assert_errors(
        "exp(a => ( => never closed
         a) => ) => expected an operator
         [a, 1) => ) => `]`
         a * * 2 => * => expected a value
         a n => n => expected an operator
         a + =>  => the formula ends
         é − 1 => − => U+2212
         a² => ² => unexpected character
         astype(a, 'int8) => ' => never ends",
    );
    assert_eq!(Formula::parse(" # nothing").unwrap_err().kind(), ErrorKind::Formula);
}

#[test]
fn an_inputs_name_hides_a_builtin_one() {
    let x = [2.0_f32];
    let inputs = ["pi", "e", "max", "float32", "np"].map(|name| (name, (&x).into()));
    let eval = |text| Formula::parse(text)?.eval(&inputs);
    assert_eq!(eval("pi * e * max * float32 * np").unwrap().to_vec::<f32>().unwrap(), [32.0]);
    assert_eq!(eval("numpy.max(max)").unwrap().item::<f32>().unwrap(), 2.0);
    assert!(eval("max(pi)").unwrap_err().to_string().contains("hides"));
}

#[test]
fn a_users_operation_hides_a_builtin_but_not_its_operator_or_prefixed_name() {
    struct Backwards;
    functor! {
        impl Backwards {
            fn subtract(&self, _m: &Math, a: i64, b: i64) -> (i64, bool) { (b - a, b > a) }
        }
    }
    let operations = [Operation::from(Backwards)];
    let eval = |text| Formula::parse_with(text, &operations)?.eval(&[("a", (&[10_i64]).into())]);
    let all = eval("concat([subtract(a, 1)[0], a.subtract(11)[1], np.subtract(a, 1), a - 1])");
    assert_eq!(all.unwrap().to_vec::<i64>().unwrap(), [-9, 1, 9, 9]);
    assert_eq!(eval("subtract(a)").unwrap_err().to_string(), "subtract takes 2 operands, not 1");
}

#[test]
fn a_functor_may_evaluate_the_formula_that_calls_it() {
    struct Factorial(Weak<Formula>);
    functor! {
        impl Factorial {
            fn factorial(&self, _m: &Math, n: i64) -> i64 {
                let formula = self.0.upgrade().unwrap();
                let of = |n| formula.eval(&[("n", Array::scalar(n).view())]).unwrap().item::<i64>();
                if n == 0 { 1 } else { n * of(n - 1).unwrap() }
            }
        }
    }
    let formula = Arc::new_cyclic(|itself| {
        Formula::parse_with("factorial(n)", &[Factorial(itself.clone()).into()]).unwrap()
    });
    let y = formula.eval(&[("n", (&[0_i64, 2]).into())]).unwrap();
    assert_eq!(y.to_vec::<i64>().unwrap(), [1, 2]);
}

#[test]
fn every_listed_function_can_be_named() {
    let names: Vec<_> = Formula::functions().collect();
    assert!(
        ["ldexp", "arctan2", "sum", "astype", "linspace"].iter().all(|name| names.contains(name))
    );
    for name in names {
        let error = eval_all(&format!("{name}()")).unwrap_err().to_string();
        assert!(error.starts_with(name), "{error}");
    }
}

#[test]
fn a_formula_follows_its_inputs_and_device_from_call_to_call() {
    let formula = Formula::parse("a / b").unwrap();
    let (x, y) = (Array2::from_elem((2, 2), 6_i32), array![[1_i32, 2], [3, 6]]);
    let eval = |inputs: &[_]| formula.eval(inputs).unwrap();
    for _ in 0..2 {
        let plain = [("a", (&x).into()), ("b", (&y).into())];
        assert_eq!(eval(&plain).to_vec::<f64>().unwrap(), [6.0, 3.0, 2.0, 1.0]);
        let swapped = eval(&[("b", (&x).into()), ("a", (&y).into())]);
        assert_eq!(swapped.to_vec::<f64>().unwrap()[2..], [0.5, 1.0]);
        let transposed = eval(&[("a", (&x).into()), ("b", y.t().into())]);
        assert_eq!(transposed.to_vec::<f64>().unwrap(), [6.0, 2.0, 3.0, 1.0]);
        let single = Device::builder().fp64(false).build().unwrap();
        assert_eq!(single.install(|| eval(&plain)).dtype(), DType::Float32);
    }
    assert!(formula.eval(&[("a", (&x).into()), ("a", (&y).into())]).is_err());
}

#[test]
fn threads_can_share_a_formula() {
    let formula = &Formula::parse("sum(a)").unwrap();
    std::thread::scope(|scope| {
        for len in 1..5 {
            scope.spawn(move || {
                let a = vec![1_i64; len];
                for _ in 0..100 {
                    let sum = formula.eval(&[("a", (&a).into())]).unwrap();
                    assert_eq!(sum.item::<i64>().unwrap(), len as i64);
                }
            });
        }
    });
}

#[test]
fn formulas_at_the_limits_need_little_stack() {
    const LIMIT: usize = 64 << 10;
    let work = || {
        let eval = |text: String| Formula::parse(&text)?.eval(&[("a", (&[1_i64]).into())]);
        let value = |text| eval(text).unwrap().to_vec::<i64>().unwrap()[0];
        assert_eq!(value("a+".repeat(LIMIT / 2 - 1) + "a "), LIMIT as i64 / 2);
        assert_eq!(value("-".repeat(LIMIT - 1) + "a"), -1);
        assert_eq!(value("a**".repeat(LIMIT / 3) + "a"), 1);
        assert_eq!(value("a".to_owned() + &".T".repeat(LIMIT / 2 - 1)), 1);
        assert_eq!(value("abs(a-".repeat(200) + "a" + &")".repeat(200)), 1);
        assert_eq!(
            value("torch.abs(a)".to_owned() + &"+a".repeat(LIMIT / 2 - 6)),
            LIMIT as i64 / 2 - 5
        );
        assert_eq!(value("int(1-".repeat(199) + "np.abs(1)" + &")".repeat(199)), 0);
        assert_eq!(value("(".repeat(200) + "a" + &")".repeat(200)), 1);
        assert_eq!(
            eval("[".repeat(200) + "1" + &"]".repeat(200)).unwrap_err().kind(),
            ErrorKind::Size
        );

        let too_deep = eval("(".repeat(201) + "a" + &")".repeat(201)).unwrap_err();
        assert_eq!(too_deep.span(), Some(200..201));
        assert_eq!(eval("a".to_owned() + &" ".repeat(LIMIT)).unwrap_err().kind(), ErrorKind::Size);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn shapes_slice_and_join_as_tuples_do() {
    assert_results(
        "zeros(a.shape[1:], int8), a.reshape(a.shape[::-1])[2] => int8 [0 0 0], float32 [5. 6.]
         a.shape + (1,), (7,) + a.shape[:-1], [1, 2] + [3, 4] => int64 [2 3 1], int64 [7 2], int64 [4 6]",
    );
}

#[test]
fn arguments_that_numpy_reads_otherwise_or_refuses_are_not_misread() {
    assert_results(
        "nan_to_num([nan, inf], True, 5, 6), np.nan_to_num([nan, 1], 0, 5) => float64 [5. 6.], float64 [5. 1.]",
    );
    assert_errors(
        "cumulative_sum(a) => cumulative_sum => needs an axis
         clip(n, 300, 400) => clip => 300
         clip(n, 0, -1) => clip => -1
         clip(n, None, -1) => clip => -1
         clip(n, 256) => clip => 256",
    );
}
