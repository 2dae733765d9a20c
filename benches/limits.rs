//! Times what the suite leaves out: memory bandwidth, call overhead, sizes, threads and layouts.
//!
//! The report divides the best of a case's later lines by its first. Where a contender has several,
//! its best counts.

#[allow(unsafe_code)]
#[path = "common/streaming.rs"]
mod streaming;
#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;
use std::thread::sleep;
use std::time::{Duration, Instant};

use clap::Parser;
use cpu_time::ProcessTime;
use ndarray::{ArrayView2, Zip, aview1, s};
use timing::{median_ns, report};
use ufunctor::{Array, DType, Device, Expr, Formula, Result};

#[derive(Parser)]
struct Arguments {
    /// Use no array longer than two to this power. The default needs 3 GiB
    #[arg(long, value_name = "POWER", default_value_t = 28, value_parser = 10..=28)]
    largest: i64,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The values that every input is a part of. They are in huge pages, where the system has them.
#[derive(Clone, Copy)]
struct Data<'a> {
    a: &'a [f32],
    b: &'a [f32],
}

type Call = fn(Data) -> Result<Array>;
const CALLS: [(&str, Call); 2] =
    [("add", |data| ufunctor::add(data.a, data.b)), ("exp", |data| ufunctor::exp(data.a))];

impl Data<'_> {
    fn first(self, len: usize) -> Self {
        Self { a: &self.a[..len], b: &self.b[..len] }
    }

    /// Two to each of these powers, as far as the data reaches.
    fn sizes(self, powers: impl IntoIterator<Item = u32>) -> impl Iterator<Item = usize> {
        powers.into_iter().map(|power| 1 << power).filter(move |&len| len <= self.a.len())
    }

    /// The suite's large size, or less if the data is not four times as long.
    fn large(self) -> usize {
        (self.a.len() / 4).min(1 << 24)
    }
}

/// The time of a call, with the freeing of its result. One that fails is not timed.
fn time<T>(mut call: impl FnMut() -> Result<T>) -> Result<f64> {
    call()?;
    Ok(median_ns(|| drop(black_box(black_box(&mut call)()))))
}

/// The median time of a call that follows a pause, in which the workers fall asleep.
fn time_after_pause<T>(mut call: impl FnMut() -> Result<T>) -> Result<f64> {
    let mut times = [0.0; 41];
    for time in &mut times {
        sleep(Duration::from_millis(3));
        let start = Instant::now();
        black_box(call()?);
        *time = start.elapsed().as_secs_f64() * 1e9;
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn against_plain_loops<const N: usize>(
    name: &str,
    expr: Expr,
    inputs: [&[f32]; N],
    f: impl Fn([f32; N]) -> f32 + Sync + Copy,
) -> Result<()> {
    let case = format!("bandwidth/{name}/{}", inputs[0].len());
    let (expected, mut out) = (expr.eval()?, expr.eval()?);
    let mut out = out.view_mut()?;
    let out = out.as_slice_mut::<f32>().expect("a new result is contiguous");
    type Loop<const N: usize, F> = fn(&mut [f32], [&[f32]; N], F);
    let plain: [(_, Loop<N, _>); 2] = [
        ("ordinary stores", streaming::ordinary),
        ("non-temporal stores", streaming::non_temporal),
    ];
    for _ in 0..4 {
        report(&case, "ufunctor", time(|| expr.eval_into(&mut *out))?);
        for (peer, run) in plain {
            out.fill(f32::NAN);
            report(&case, peer, median_ns(|| run(black_box(&mut *out), inputs, f)));
            assert!(expected.as_slice() == Some(&*out), "{case}: the answer of {peer} differs");
        }
    }
    Ok(())
}

fn bandwidth(data: Data) -> Result<()> {
    let Data { a, b } = data.first(data.large());
    let c = &data.a[a.len()..][..a.len()];
    let [x, y, z] = [a, b, c].map(Expr::from);
    against_plain_loops("scale", &x * 3.0, [a], |[a]| a * 3.0)?;
    against_plain_loops("add", &x + &y, [a, b], |[a, b]| a + b)?;
    let axpby = &x * 2.0 + &y * 3.0 * &z;
    against_plain_loops("axpby", axpby, [a, b, c], |[a, b, c]| a * 2.0 + b * 3.0 * c)
}

fn against_ndarray(data: Data) -> Result<()> {
    for len in data.sizes([4, 12, 13, 14, 15, 16, 18, 20, 22, 24]) {
        let (a, b) = (aview1(&data.a[..len]).to_owned(), aview1(&data.b[..len]).to_owned());
        let case = format!("against_ndarray/add/{len}");
        report(&case, "ufunctor", time(|| ufunctor::add(&a, &b))?);
        report(&case, "ndarray", time(|| Ok(&a + &b))?);
        let parallel = || Ok(Zip::from(&a).and(&b).par_map_collect(|a, b| a + b));
        report(&case, "ndarray+rayon", time(parallel)?);
    }
    Ok(())
}

fn sizes(data: Data) -> Result<()> {
    for (name, call) in CALLS {
        for len in data.sizes(0..=28) {
            report(&format!("sizes/{name}/{len}"), "ufunctor", time(|| call(data.first(len)))?);
        }
    }
    Ok(())
}

/// Reports a measurement on the default device and on one thread.
fn against_one_thread(case: &str, measure: impl Fn() -> Result<f64>) -> Result<()> {
    let one_thread = Device::builder().threads(1).build()?;
    (0..3).try_for_each(|_| {
        report(case, "default threads", measure()?);
        one_thread.install(&measure).map(|ns| report(case, "one thread", ns))
    })
}

fn threads(data: Data) -> Result<()> {
    for (name, call) in CALLS {
        for len in data.sizes(11..=22) {
            let call = || call(data.first(len));
            against_one_thread(&format!("awake/{name}/{len}"), || time(call))?;
            against_one_thread(&format!("asleep/{name}/{len}"), || time_after_pause(call))?;
        }
    }
    Ok(())
}

fn compute_bound(data: Data) -> Result<()> {
    let len = data.large().min(1 << 20);
    let [x, y] = [&data.a[..len], &data.b[..len]].map(|of| Expr::from(of).astype(DType::Float64));
    for (name, expr) in [("pow", x.abs().pow(&y)), ("sin_cos_tanh", x.sin() * y.cos().tanh())] {
        against_one_thread(&format!("compute_bound/{name}/{len}"), || time(|| expr.eval()))?;
    }
    Ok(())
}

fn idle(data: Data) -> Result<()> {
    let _result = ufunctor::exp(data.first(data.large()).a)?;
    let start = ProcessTime::now();
    sleep(Duration::from_secs(1));
    report("idle/one_second/1", "ufunctor", start.elapsed().as_secs_f64() * 1e9);
    Ok(())
}

fn matrix(values: &[f32], rows: usize, columns: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((rows, columns), &values[..rows * columns]).expect("the lengths agree")
}

/// Sums in which the second operand has an awkward layout.
fn layouts(data: Data, len: usize) -> Result<()> {
    let compare = |name: &str, (rows, columns), b: ArrayView2<f32>| {
        let (case, a) = (format!("layouts/{name}/{len}"), matrix(data.a, rows, columns));
        let flat = data.first(a.len());
        (0..2).try_for_each(|_| {
            report(&case, "contiguous", time(|| ufunctor::add(flat.a, flat.b))?);
            time(|| ufunctor::add(a, b)).map(|ns| report(&case, "this layout", ns))
        })
    };
    let (side, b) = (len.isqrt(), |rows, columns| matrix(data.b, rows, columns));
    let (square, odd) = ((side, side), side - 1);
    compare("transposed", square, b(side, side).t())?;
    compare("transposed_odd_side", (odd, odd), b(odd, odd).t())?;
    compare("rows_reversed", square, b(side, side).slice(s![..;-1, ..]))?;
    compare("columns_reversed", square, b(side, side).slice(s![.., ..;-1]))?;
    compare("column_broadcast", square, b(side, 1))?;
    compare("step_2", square, b(side, 2 * side).slice(s![.., ..;2]))?;
    compare("step_4", square, b(side, 4 * side).slice(s![.., ..;4]))?;
    compare("64_of_256_columns", (len / 64, 64), b(len / 64, 256).slice(s![.., ..64]))?;
    for inner in 2..=4 {
        let (rows, name) = (len / inner, |kind| format!("inner_{inner}_{kind}"));
        compare(&name("row_broadcast"), (rows, inner), b(1, inner))?;
        compare(&name("column_broadcast"), (rows, inner), b(rows, 1))?;
        compare(&name("padded"), (rows, inner), b(rows, inner + 1).slice(s![.., ..inner]))?;
        compare(&name("transposed"), (rows, inner), b(inner, rows).t())?;
    }
    Ok(())
}

fn compilation(data: Data) -> Result<()> {
    let inputs = [("a", data.first(1024).a.into())];
    for count in [1, 4, 16, 64, 256, 1024] {
        let terms: Vec<_> = (0..count).map(|term| format!("sin(a * {term}.5)")).collect();
        let text = terms.join(" + ");
        let ns = time(|| Formula::parse(&text)?.check(&inputs))?;
        report(&format!("compilation/terms/{count}"), "ufunctor", ns);
    }
    Ok(())
}

/// This leaves the cache of freed buffers off.
fn allocation(data: Data) -> Result<()> {
    let Data { a, b } = data.first(data.large());
    let (x, y) = (Expr::from(a), Expr::from(b));
    let exprs = [("add", &x + &y), ("exp", x.exp()), ("tanh", x.tanh()), ("atan2", x.atan2(&y))];
    let cached: Vec<_> = exprs.iter().map(|(_, expr)| time(|| expr.eval())).collect();
    ufunctor::set_buffer_cache_limit(0);
    for ((name, expr), cached) in exprs.iter().zip(cached) {
        let (case, mut out) = (format!("allocation/{name}/{}", a.len()), expr.eval()?);
        report(&case, "uncached", time(|| expr.eval())?);
        report(&case, "cached", cached?);
        report(&case, "into existing", time(|| expr.eval_into(&mut out))?);
    }
    Ok(())
}

fn main() -> Result<()> {
    let len = 1 << Arguments::parse().largest;
    let a = Array::linspace(-5.0, 5.0, len, DType::Float32)?;
    let b = Array::linspace(2.5, 0.5, len, DType::Float32)?;
    let [a, b] = [&a, &b].map(|of| of.as_slice().expect("a new array is contiguous"));
    let data = Data { a, b };
    for measure in [bandwidth, against_ndarray, threads, compute_bound, idle, compilation] {
        measure(data)?;
    }
    layouts(data, data.large().min(1 << 16))?;
    layouts(data, data.large())?;
    sizes(data)?;
    allocation(data)
}
