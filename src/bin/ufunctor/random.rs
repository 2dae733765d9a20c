//! `ufunctor random`.

use std::ffi::OsString;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use ufunctor::DType;
use ufunctor::random::{Algorithm, Distribution, Generator, Ordering};

use crate::device::DeviceFlags;
use crate::failure::Failure;
use crate::output::Outputs;

const GENERATORS: [&str; 4] = ["xorwow", "philox", "mrg32k3a", "sobol32"];
const ORDERINGS: [&str; 5] = ["default", "best", "seeded", "legacy", "quasi"];

const EXAMPLES: &str = "Examples:
  ufunctor random --generator philox --seed 1 --distribution normal --dtype float32 --count 6
  ufunctor random --generator sobol32 --dimensions 3 --distribution uniform --dtype float64 \\
      --count 3000 -o points.npy";

/// Draws the random values that cuRAND would
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Random {
    /// The algorithm
    #[arg(long, value_parser = PossibleValuesParser::new(GENERATORS)
        .try_map(|name| name.parse::<Algorithm>()))]
    generator: Algorithm,

    /// cuRAND's ordering [default: default, or quasi for sobol32]
    #[arg(long, value_parser = PossibleValuesParser::new(ORDERINGS)
        .try_map(|name| name.parse::<Ordering>()))]
    ordering: Option<Ordering>,

    /// The seed; sobol32 has none
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Skip this many 32-bit values, or for sobol32 points
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u64,

    /// The dimensions of sobol32's points, which come one dimension after another
    #[arg(long, value_name = "N", default_value_t = 1)]
    dimensions: usize,

    /// What to draw
    #[arg(long)]
    distribution: Standard,

    /// uint32 for bits, and otherwise a real floating type
    #[arg(long, value_name = "TYPE")]
    dtype: DType,

    /// The number of values, over all dimensions
    #[arg(long, value_name = "N")]
    count: usize,

    /// Save instead of printing: FILE.npy, an entry of FILE.npz:KEY or FILE.safetensors:KEY,
    /// FILE.bin for raw bytes, or - for standard output
    #[arg(short, long, value_name = "FILE[:KEY]", value_hint = clap::ValueHint::FilePath)]
    output: Option<OsString>,

    #[command(flatten)]
    device: DeviceFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Standard {
    /// 32 random bits
    Bits,
    /// Uniform on (0, 1]
    Uniform,
    /// Mean 0 and standard deviation 1
    Normal,
    /// The exponential of such a normal
    Lognormal,
}

impl Random {
    pub fn run(self) -> Result<(), Failure> {
        let mut generator = Generator::new(self.generator);
        if let Some(ordering) = self.ordering {
            generator.set_ordering(ordering)?;
        }
        // The defaults suit every generator, even one that refuses any other value.
        if self.seed != 0 {
            generator.set_seed(self.seed)?;
        }
        if self.dimensions != 1 {
            generator.set_dimensions(self.dimensions)?;
        }
        generator.set_offset(self.offset);
        let distribution = match self.distribution {
            Standard::Bits => Distribution::Bits,
            Standard::Uniform => Distribution::Uniform,
            Standard::Normal => Distribution::STANDARD_NORMAL,
            Standard::Lognormal => Distribution::LogNormal { mean: 0.0, std_dev: 1.0 },
        };
        let outputs = Outputs::check(self.output.as_slice())?;
        outputs.check_types(&[self.dtype])?;
        let sample = || generator.sample(distribution, &[self.count], self.dtype);
        outputs.print_or_save(&self.device.build()?.install(sample)?)
    }
}
