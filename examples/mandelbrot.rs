//! Draws the Mandelbrot set with `parallel_for!`, and prints the times of each event.
//!
//! ```text
//! cargo run --release --example mandelbrot -- mandelbrot.pgm
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use ufunctor::{DType, Device, Event, Queue, parallel_for};

const STEPS_PER_STAGE: i32 = 16;
const STEPS: i32 = 4 * STEPS_PER_STAGE;

/// The sequence z ← z² + c, and the number of its terms so far that lie within 2 of the origin.
#[derive(Clone, Copy)]
struct Orbit {
    c: (f32, f32),
    z: (f32, f32),
    inside: i32,
}

impl Orbit {
    /// A kernel vectorises only if its own loops unroll, so this one is short and has no exit.
    #[inline(always)]
    fn stage(mut self) -> Self {
        for _ in 0..STEPS_PER_STAGE {
            let (re, im) = self.z;
            self.inside += i32::from(re * re + im * im <= 4.0);
            self.z = (re * re - im * im + self.c.0, (re + re) * im + self.c.1);
        }
        self
    }
}

/// Submits the count of steps that each pixel takes to escape, up to `STEPS`.
fn escape_times(queue: &Queue, height: usize, width: usize) -> Event {
    let pixel = 3.0 / width as f32;
    let top = pixel * height as f32 / 2.0;
    parallel_for!(queue, [height, width], move |_, [row, column]| {
        let c = (column as f32 * pixel - 2.2, top - row as f32 * pixel);
        Orbit { c, z: c, inside: 0 }.stage().stage().stage().stage().inside
    })
}

fn report(name: &str, event: &Event, origin: Instant) {
    let [submitted, started, ended] = [Some(event.submitted()), event.started(), event.ended()]
        .map(|time| time.map_or(f64::NAN, |time| (time - origin).as_secs_f64() * 1e3));
    println!("{name:<12} submitted {submitted:7.3} ms, started {started:7.3}, ended {ended:7.3}");
}

fn draw(path: &std::path::Path) -> Result<(), Box<dyn Error>> {
    let (height, width) = (1200, 1500);
    let queue = Queue::out_of_order(&Device::default())?;

    let counts = escape_times(&queue, height, width);
    // Both of these read the pending counts, so they wait for those and then overlap.
    let shade = ((counts.lazy() % STEPS).astype(DType::Float32) / STEPS).sqrt() * 255;
    let image = queue.submit(shade.astype(DType::Uint8));
    let share = queue.submit(counts.lazy().equal(STEPS).mean(..));

    let header = format!("P5\n{width} {height}\n255\n").into_bytes();
    std::fs::write(path, [header, image.wait()?.to_vec()?].concat())?;
    println!("{:.1}% of the pixels never escape", share.wait()?.item::<f64>()? * 100.0);
    for (name, event) in [("escape times", &counts), ("image", &image), ("share", &share)] {
        report(name, event, counts.submitted());
    }
    Ok(())
}

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1).map(std::path::PathBuf::from) else {
        eprintln!("usage: mandelbrot FILE.pgm");
        return ExitCode::from(2);
    };
    if let Err(error) = draw(&path) {
        eprintln!("cannot draw {}: {error}", path.display());
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

#[test]
fn escape_times_are_those_of_a_plain_loop() -> ufunctor::Result<()> {
    let (height, width, pixel) = (37, 48, 0.0625);
    let mut expected = Vec::new();
    for (row, column) in ndarray::indices((height, width)) {
        let c = ufunctor::Complex::new(column as f32 * pixel - 2.2, (18.5 - row as f32) * pixel);
        let orbit = std::iter::successors(Some(c), |z| Some(z * z + c));
        expected.push(orbit.take(64).take_while(|z| z.norm_sqr() <= 4.0).count() as i32);
    }
    assert!(expected.contains(&0) && expected.contains(&STEPS));

    let queue = Queue::in_order(&Device::default())?;
    assert_eq!(escape_times(&queue, height, width).wait()?.to_vec::<i32>()?, expected);
    Ok(())
}
