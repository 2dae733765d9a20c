//! Pasted code means what its own library says it means. `pasted.py` writes the answers of the real
//! libraries to `pasted.txt`, and describes its lines.

use std::collections::{BTreeMap, BTreeSet};

use ufunctor::{Array, Complex, DType, Formula, Result, astype};

const TABLE: &str = include_str!("pasted.txt");

/// The codes for types.
const CODES: [(char, DType); 16] = {
    use DType::*;
    [
        ('?', Bool),
        ('b', Int8),
        ('B', Uint8),
        ('h', Int16),
        ('H', Uint16),
        ('i', Int32),
        ('I', Uint32),
        ('l', Int64),
        ('L', Uint64),
        ('e', Float16),
        ('E', BFloat16),
        ('f', Float32),
        ('d', Float64),
        ('G', Complex32),
        ('F', Complex64),
        ('D', Complex128),
    ]
};

/// Functions that another library has for complex numbers, and we do not.
const ONLY_REAL: &str = "arctan2 atan2 deg2rad degrees digamma erf erfc erfcx gamma ldexp \
    log_ndtr logaddexp logaddexp2 ndtr psi rad2deg radians silu softsign tanhshrink xlog1py xlogy \
    bfloat16 double float half histogram logcumsumexp logsumexp rms_norm searchsorted";

/// Functions whose small results the other libraries get right only beside 1.
const CANCELLING: [&str; 4] = ["gelu(", "log_ndtr(", "log_softmax(", "sinc("];

/// Whether a formula is unusual enough that it may be refused. All others must run.
fn may_be_refused(formula: &str) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| formula.contains(part));
    let is_only_real = ONLY_REAL.split(' ').any(|name| formula.contains(&format!(".{name}(")));
    is_only_real && has(&["c64", "c128", "1j"])
        || formula.starts_with("torch.ldexp(") && has(&[", f", ", bf", ", c", ", 2.5", ", 1j"])
}

/// The lines that start with `kind`, without it.
fn lines(kind: &str) -> impl Iterator<Item = &'static str> {
    TABLE.lines().filter_map(move |line| line.strip_prefix(kind)?.strip_prefix(' '))
}

/// Each formula of this kind, with its answer.
fn answers(kind: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    lines(kind).flat_map(|line| {
        let (answer, formulas) = line.split_once(" <= ").unwrap();
        formulas.split(" ; ").map(move |formula| (formula, answer))
    })
}

/// An array as the table writes it.
struct Written<'a> {
    dtype: DType,
    shape: Vec<usize>,
    elements: Vec<&'a str>,
}

impl<'a> Written<'a> {
    fn new(text: &'a str) -> Self {
        let mut words = text.split(' ');
        let dtype = words.next().unwrap().parse().unwrap();
        let lengths = words.next().unwrap().trim_matches(['(', ')']).split_terminator(',');
        let shape = lengths.map(|len| len.parse().unwrap()).collect();
        Self { dtype, shape, elements: words.collect() }
    }

    fn values(&self) -> Vec<Complex<f64>> {
        let value = |element: &&str| {
            let (re, im) = element.split_once(',').unwrap_or((element, "0"));
            Complex::new(re.parse().unwrap(), im.parse().unwrap())
        };
        self.elements.iter().map(value).collect()
    }

    fn to_array(&self) -> Array {
        let mut array = Array::from_shape_vec(&self.shape, self.values()).unwrap();
        if !self.dtype.is_complex() {
            array = ufunctor::real(&array).unwrap();
        }
        astype(&array, self.dtype).unwrap()
    }

    /// Integers are the same, and floats within what the other library's error explains. That
    /// is relative to the value, or to `least_scale` if it is larger.
    fn matches(&self, array: &Array, least_scale: f64) -> bool {
        if array.dtype() != self.dtype || array.shape() != self.shape {
            return false;
        }
        let Some(limits) = self.dtype.finfo() else {
            let exact = self.elements.iter().map(|x| x.parse::<i128>().unwrap() as i64);
            return exact.eq(astype(array, DType::Int64).unwrap().to_vec::<i64>().unwrap());
        };
        let tolerance = limits.eps * if self.dtype.component().bits() > 16 { 16.0 } else { 2.0 };
        let is_same = |a: f64, b: f64| a == b || a.is_nan() && b.is_nan();
        let is_near = |(a, b): (Complex<f64>, Complex<f64>)| {
            is_same(a.re, b.re) && is_same(a.im, b.im)
                || a.is_finite() && (a - b).norm() <= tolerance * a.norm().max(least_scale)
        };
        let ours = astype(array, DType::Complex128).unwrap().to_vec().unwrap();
        self.values().into_iter().zip(ours).all(is_near)
    }
}

struct Inputs(BTreeMap<&'static str, Array>);

impl Inputs {
    fn new() -> Self {
        let input = |line: &'static str| {
            let (name, array) = line.split_once(' ').unwrap();
            (name, Written::new(array).to_array())
        };
        Self(lines("input").map(input).collect())
    }

    fn eval(&self, text: &str) -> Result<Vec<Array>> {
        let named = self.0.iter().filter(|(name, _)| text.contains(*name));
        let views: Vec<_> = named.map(|(name, array)| (*name, array.view())).collect();
        Formula::parse(text)?.eval_all(&views)
    }

    /// What is wrong with a formula's results, if anything.
    fn fault(&self, text: &str, agrees: impl Fn(&[Array]) -> bool) -> Option<String> {
        let shown = |y: &Array| format!("{} {y}", y.dtype()).replace('\n', "");
        match self.eval(text) {
            Ok(results) if agrees(&results) => None,
            Ok(results) => Some(results.iter().map(shown).collect::<Vec<_>>().join(" | ")),
            Err(_) if may_be_refused(text) => None,
            Err(error) => Some(format!("the error \"{error}\"")),
        }
    }
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn values_are_those_of_the_library() {
    let inputs = Inputs::new();
    let fault = |(formula, answer): (&str, &str)| {
        let expected: Vec<_> = answer.split(" | ").map(Written::new).collect();
        let least_scale = f64::from(CANCELLING.iter().any(|name| formula.contains(name)));
        let agrees = |ours: &[Array]| {
            ours.len() == expected.len()
                && expected.iter().zip(ours).all(|(a, b)| a.matches(b, least_scale))
        };
        inputs.fault(formula, agrees).map(|ours| format!("{formula} gives {ours}, not {answer}"))
    };
    assert!(answers("values").count() > 1000);
    assert_none(answers("values").filter_map(fault).collect());
}

/// A template with each choice of operands, in the order of its codes.
fn filled(template: &str) -> Vec<String> {
    let operands = || lines("operands").flat_map(|line| line.split(' '));
    let second = |operand: &str| match operand.split_once('[') {
        Some((name, index)) => format!("{name}y[{index}"),
        None if operand.starts_with(char::is_lowercase) => format!("{operand}y"),
        None => operand.into(),
    };
    let with_x = operands().map(|x| template.replace('X', x));
    if !template.contains('Y') {
        return with_x.collect();
    }
    with_x.flat_map(|text| operands().map(move |y| text.replace('Y', &second(y)))).collect()
}

#[test]
fn result_types_are_those_of_the_library() {
    let (inputs, mut faults) = (Inputs::new(), Vec::new());
    for (template, codes) in answers("types") {
        let formulas = filled(template);
        assert_eq!(formulas.len(), codes.len(), "{template}");
        for (formula, code) in formulas.iter().zip(codes.chars()).filter(|(_, code)| *code != '-') {
            let (_, dtype) = CODES.into_iter().find(|(known, _)| *known == code).unwrap();
            let fault = inputs.fault(formula, |ours| ours[0].dtype() == dtype);
            faults.extend(fault.map(|ours| format!("{formula} gives {ours}, not {dtype}")));
        }
    }
    assert!(answers("types").count() > 400);
    assert_none(faults);
}

/// So a new function is refused after each prefix until it is in that library's table, and then
/// this fails until it is in `pasted_code.txt` too.
#[test]
fn a_function_after_a_prefix_is_compared_or_refused() {
    let inputs = Inputs::new();
    let compared: BTreeSet<_> = answers("values").chain(answers("types")).map(|of| of.0).collect();
    let prefixes = [
        "torch",
        "torch.special",
        "torch.nn",
        "F",
        "jnp",
        "math",
        "scipy",
        "scipy.special",
        "ml_dtypes",
    ];
    let mut faults = Vec::new();
    for (prefix, name) in
        prefixes.iter().flat_map(|of| Formula::functions().map(move |name| (of, name)))
    {
        let start = format!("{prefix}.{name}(");
        let advice = format!("the built-in one is `np.{name}`");
        let is_refused =
            inputs.eval(&format!("{start})")).is_err_and(|e| e.to_string().contains(&advice));
        // Python has this one from 3.13 on, and `formula.rs` tests it.
        let is_compared = start == "math.fma(" || compared.iter().any(|text| text.contains(&start));
        if is_refused == is_compared {
            faults.push(start);
        }
    }
    assert_none(faults);
}
