//! Puts a stream's values into arrays, on the current device.

use ufunctor_kernels::generators::{Request, Sample, Stream, Workers};
use ufunctor_kernels::isa::DefaultFloatMode;

use super::{Algorithm, Distribution, Ordering};
use crate::array::layout::checked_len;
use crate::run::{filled, for_each_task};
use crate::{Array, ArrayViewMut, DType, Device, F8E4M3, F8E5M2, Output, Result, bf16, f16};

/// The values that are made at a time for a view that is not in row-major order.
const STAGED: usize = 1 << 14;

/// The least cost of a value, in float32 additions.
const EFFORT_PER_VALUE: usize = 4;

/// Evaluates `$body` with `$T` as the element type of a request that has been checked.
macro_rules! with_sample_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_sample_type!($dtype, $T => $body; u32, f64, f32, f16, bf16, F8E4M3, F8E5M2)
    };
    ($dtype:expr, $T:ident => $body:expr; $($type:ty),+) => {
        match $dtype {
            $(<$type as $crate::Element>::DTYPE => {
                type $T = $type;
                $body
            })+
            other => unreachable!("no distribution has {other}"),
        }
    };
}

/// A stream of random values: cuRAND's `curandGenerator_t`.
///
/// Each call continues where the last one stopped, and a call that fails changes nothing. A clone
/// gives the same values as the original from then on.
#[derive(Clone, Debug)]
pub struct Generator(Stream);

impl Generator {
    /// A generator with cuRAND's defaults: seed 0, offset 0, one dimension, the default ordering.
    pub fn new(algorithm: Algorithm) -> Self {
        Self(Stream::new(algorithm))
    }

    /// Sets the seed. As in cuRAND, this does not rewind a stream that has begun: follow it with
    /// `set_offset(0)` for that.
    ///
    /// # Errors
    /// For Sobol32, which has no seed.
    pub fn set_seed(&mut self, seed: u64) -> Result<()> {
        self.0.set_seed(seed)
    }

    /// Restarts the stream as if `offset` values of [`Distribution::Bits`] had been drawn, or for
    /// Sobol32 that many points. The cost grows only with the logarithm of `offset`.
    ///
    /// ```
    /// use ufunctor::random::{Algorithm, Distribution, Generator};
    ///
    /// let mut generator = Generator::new(Algorithm::Xorwow);
    /// let (mut first, mut again) = ([0_u32; 10], [0_u32; 3]);
    /// generator.fill(Distribution::Bits, &mut first[..])?;
    /// generator.set_offset(7);
    /// generator.fill(Distribution::Bits, &mut again[..])?;
    /// assert_eq!(first[7..], again);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    pub fn set_offset(&mut self, offset: u64) {
        self.0.set_offset(offset);
    }

    /// Sets the ordering. Like a new seed, it does not rewind.
    ///
    /// # Errors
    /// If the algorithm lacks it.
    pub fn set_ordering(&mut self, ordering: Ordering) -> Result<()> {
        self.0.set_ordering(ordering)
    }

    /// Sets the dimensions of Sobol32's points. A call gives all its points' first coordinates,
    /// then their second, and so on, so the natural shape is `[dimensions, points]`.
    ///
    /// ```
    /// use ufunctor::DType;
    /// use ufunctor::random::{Algorithm, Distribution, Generator};
    ///
    /// let mut sobol = Generator::new(Algorithm::Sobol32);
    /// sobol.set_dimensions(2)?;
    /// sobol.set_offset(1);
    /// let points = sobol.sample(Distribution::Uniform, &[2, 3], DType::Float32)?;
    /// assert_eq!(points.to_vec::<f32>()?, [0.5, 0.75, 0.25, 0.5, 0.25, 0.75]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    ///
    /// # Errors
    /// For another algorithm, or unless `dimensions` is from 1 to 20,000.
    pub fn set_dimensions(&mut self, dimensions: usize) -> Result<()> {
        self.0.set_dimensions(dimensions)
    }

    /// A new array of the next values, in row-major order.
    ///
    /// # Errors
    /// As for [`fill`](Self::fill), or if the shape is past a limit or memory runs out.
    pub fn sample(
        &mut self,
        distribution: Distribution,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        let request = self.request(distribution, dtype, checked_len(shape, dtype.size())?)?;
        with_sample_type!(dtype, T => filled::<T>(shape, |values| {
            self.write::<T>(request, values.into());
            Ok(())
        }))
    }

    /// Overwrites an array, a mutable view or a slice with the next values, in the row-major order
    /// of its indices, whatever its layout in memory.
    ///
    /// # Errors
    /// - If the distribution or the device lacks the type.
    /// - If a standard deviation is negative.
    /// - If XORWOW or MRG32k3a is asked for an odd number of normals or log-normals.
    /// - If Sobol32 is asked for a number of values that its dimensions do not divide.
    pub fn fill<'a>(&mut self, distribution: Distribution, output: impl Output<'a>) -> Result<()> {
        self.fill_view(distribution, output.into_view_mut()?)
    }

    fn fill_view(&mut self, distribution: Distribution, view: ArrayViewMut<'_>) -> Result<()> {
        let request = self.request(distribution, view.dtype(), view.len())?;
        with_sample_type!(view.dtype(), T => self.write::<T>(request, view));
        Ok(())
    }

    fn request(&self, distribution: Distribution, dtype: DType, count: usize) -> Result<Request> {
        Device::with_current(|device| {
            let settings = device.settings();
            self.0.request(settings.target.cpu, distribution, settings.fp64.check(dtype)?, count)
        })
    }

    fn write<T: Sample>(&mut self, request: Request, mut view: ArrayViewMut<'_>) {
        let _mode = DefaultFloatMode::enter();
        let (device, len) = (Device::current(), view.len());
        let effort = len.saturating_mul(EFFORT_PER_VALUE);
        let workers = Workers {
            count: device.compute_units(),
            for_each_task: &|count, task| for_each_task(&device, count, effort, task),
        };
        let mut call = self.0.begin(request);
        if let Some(values) = view.as_slice_mut::<T>() {
            return call.fill(values, workers);
        }
        let mut staged = vec![T::default(); STAGED.min(len)];
        for start in (0..len).step_by(STAGED) {
            let values = &mut staged[..STAGED.min(len - start)];
            call.fill(values, workers);
            view.write_from(device.settings().target.cpu, start, values);
        }
    }
}
