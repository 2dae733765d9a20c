//! The flags that choose a device.

use clap::Args;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use ufunctor::{Device, Isa, Precision, Result};

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceFlags {
    /// The number of threads [default: every core]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    threads: Option<usize>,

    /// The instruction set [default: the widest]
    #[arg(long, value_parser = PossibleValuesParser::new(["baseline", "avx2", "avx512", "neon"])
        .try_map(|name| name.parse::<Isa>()))]
    isa: Option<Isa>,

    /// Under 1 ULP, faster and within 4 ULP, or slower and the nearest float
    #[arg(long, default_value_t, value_parser = PossibleValuesParser::new(["strict", "relaxed", "correctly-rounded"])
        .try_map(|name| name.parse::<Precision>()))]
    precision: Precision,

    /// Behave as a device without float64: promotion stops at float32
    #[arg(long)]
    no_fp64: bool,
}

impl DeviceFlags {
    pub fn build(&self) -> Result<Device> {
        let mut builder = Device::builder().precision(self.precision).fp64(!self.no_fp64);
        if let Some(threads) = self.threads {
            builder = builder.threads(threads);
        }
        if let Some(isa) = self.isa {
            builder = builder.isa(isa);
        }
        builder.build()
    }
}
