//! The correctly rounded tier reaches every way to call a function. `accuracy/` judges its values.

use ndarray::aview1;
use ufunctor::*;

use crate::evaluate::{Cast, eval, vector, words};

/// Arguments that the strict `log` rounds wrongly, and the nearest floats to their logarithms, from MPFR.
/// The last is so near a midpoint that only a table gets it right.
const LOGARITHMS: [(f32, f32); 3] = [(5.5, 1.704748), (22.25, 3.102342), (9.472636, 2.2484071)];

fn rounded_devices() -> impl Iterator<Item = Device> {
    let builder = || Device::builder().precision(Precision::CorrectlyRounded);
    Isa::available().map(move |isa| builder().isa(isa).build().unwrap())
}

struct Logarithm;

functor! {
    impl Logarithm {
        fn logarithm(&self, m: &Math, x: f32) -> f32 { m.log(x) }
    }
}

struct CentreLogarithm;

stencil! {
    impl CentreLogarithm {
        const REACH: [usize; 1] = [1];

        fn centre_logarithm(&self, m: &Math, u: Window<f32, 1>) -> f32 { m.log(u.at([0])) }
    }
}

struct GreatestLogarithm;

reducer! {
    impl Reducer<f32> for GreatestLogarithm {
        type State = f32;
        type Out = f32;

        fn identity(&self) -> f32 { f32::NEG_INFINITY }
        fn step(&self, m: &Math, state: f32, x: f32) -> f32 { state.max(m.log(x)) }
        fn combine(&self, _: &Math, a: f32, b: f32) -> f32 { a.max(b) }
        fn finish(&self, _: &Math, state: f32) -> f32 { state }
    }
}

#[test]
fn the_tier_reaches_formulas_users_kernels_and_queues() -> Result<()> {
    let (x, expected): (Vec<f32>, Vec<f32>) = LOGARITHMS.into_iter().cycle().take(100).unzip();
    let (strict, formula) = (log(&x)?.to_vec::<f32>()?, Formula::parse("log(abs(x)) * 1")?);
    assert!(strict.iter().zip(&expected).all(|(strict, nearest)| strict != nearest));
    let columns = Array::from(x.clone()).broadcast_to(&[300, 100])?.to_array()?;
    for device in rounded_devices() {
        let queued = Queue::in_order(&device)?.submit(Expr::from(Array::from(x.clone())).log());
        let results = device.install(|| -> Result<_> {
            let greatest = Reduction::from(GreatestLogarithm);
            Ok([
                log(&x)?,
                formula.eval(&[("x", (&x).into())])?,
                Operation::from(Logarithm).call(&x)?,
                map!(aview1(&x), |m, x| m.log(x))?.into(),
                parallel_for!([100], |m, [i]| m.log(LOGARITHMS[i as usize % 3].0))?.into(),
                Stencil::from(CentreLogarithm).lazy(&x, Boundary::Edge).eval()?,
                greatest.lazy(&columns, 0).eval()?,
                greatest.lazy(&columns.t().to_array()?, 1).eval()?,
            ])
        })?;
        for (way, result) in results.into_iter().chain([queued.wait()?]).enumerate() {
            assert_eq!(result.to_vec::<f32>()?, expected, "way {way} on {device:?}");
        }
    }
    Ok(())
}

#[test]
fn the_tier_reaches_a_number_that_a_formula_computes() {
    let (x, expected) = LOGARITHMS[0];
    for device in rounded_devices() {
        let number = device.install(|| eval(&format!("float(log(float32({x})))"), &[]));
        assert_eq!(number.item::<f64>().unwrap(), f64::from(expected));
    }
}

fn samples() -> [Array; 2] {
    let x = vector((0..2048).map(|index| f64::from(index) / 512.0 - 1.999));
    [x.cast(DType::Float32), x]
}

#[test]
fn functions_made_of_covered_ones_keep_their_strict_bits() {
    let formulas = [
        "softmax(a)",
        "log_softmax(a.reshape(-1, 2))",
        "logsumexp(a.reshape(-1, 2), 1)",
        "vector_norm(a.reshape(-1, 2), ord=2.5, axis=1)",
    ];
    for x in samples().chunks(1) {
        for (formula, device) in
            formulas.iter().zip(std::iter::repeat_with(|| rounded_devices().last().unwrap()))
        {
            assert!(
                words(&device.install(|| eval(formula, x))) == words(&eval(formula, x)),
                "{formula}"
            );
        }
    }
}

#[test]
fn the_other_functions_of_math_keep_their_strict_bits() -> Result<()> {
    fn others<T: Real>(m: &Math, x: T) -> Vec<T> {
        let (y, z) = (T::lit(1.7) - x * x, Complex::new(x, T::lit(0.3) - x * x));
        macro_rules! each {
            ($operands:tt: $($name:ident)+) => { [$(m.$name $operands),+] };
        }
        let unary = each!((x): digamma entr erfcinv erfcx erfinv gamma gelu gelu_tanh i0 i0e i1 i1e lgamma log_ndtr log_sigmoid logit mish ndtr ndtri sigmoid silu softplus tanhshrink);
        let binary = each!((x, y): logaddexp logaddexp2 powr xlog1py xlogy);
        let complex = each!((z): cacos cacosh casin casinh catan catanh ccos ccosh cexp clog csin csinh csqrt ctan ctanh);
        let complex = complex.into_iter().chain([m.cpow(z, z)]).flat_map(|z| [z.re, z.im]);
        let rest = [m.cabs(z), m.carg(z), m.pown(x, 21), m.rootn(x, 5), m.i0(x * T::lit(40.0))];
        unary.into_iter().chain(binary).chain(complex).chain(rest).collect()
    }
    fn differences<T: Real>(m: &Math, x: T) -> u32 {
        let pairs = others(m, x).into_iter().zip(others(&Math::default(), x));
        pairs
            .filter(|&(ours, strict)| ours != strict && !(m.isnan(ours) && m.isnan(strict)))
            .count() as u32
    }
    let [singles, doubles] = samples();
    let (singles, doubles) = (singles.to_vec::<f32>()?, doubles.to_vec::<f64>()?);
    let device = rounded_devices().next().unwrap();
    let counts = device.install(|| {
        map!((aview1(&singles), aview1(&doubles)), |m, (x, y)| differences(m, x)
            + differences(m, y))
    })?;
    assert_eq!(counts.sum(), 0);
    Ok(())
}
