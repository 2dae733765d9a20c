//! A generator's settings and place, and cuRAND's rules for them.

use std::fmt;

use super::joe_kuo::MAX_DIMENSIONS;
use super::lanes::{Lanes, Origin};
use super::sampler::{Sample, Sampler};
use super::sobol::Sobol;
use super::{Algorithm, Distribution, Ordering, Workers};
use crate::bail;
use crate::element::DType;
use crate::error::{Result, listed};
use crate::isa::Detected;

/// A random stream. A method that fails leaves it as it was.
#[derive(Clone)]
pub struct Stream {
    origin: Origin,
    engine: Engine,
}

#[derive(Clone)]
enum Engine {
    Pseudo(Lanes),
    Quasi(Sobol),
}

/// A call that [`Stream::request`] has found valid.
#[derive(Debug)]
pub struct Request {
    sampler: Sampler,
    count: usize,
}

/// A call in progress, which gives its values in parts of any length.
pub struct Draw<'a> {
    engine: &'a mut Engine,
    sampler: Sampler,
}

impl Stream {
    /// A stream with seed 0, offset 0, one dimension and the default ordering.
    pub fn new(algorithm: Algorithm) -> Self {
        let origin = Origin { algorithm, ordering: algorithm.orderings()[0], seed: 0, offset: 0 };
        let engine = match algorithm {
            Algorithm::Sobol32 => Engine::Quasi(Sobol::new()),
            _ => Engine::Pseudo(Lanes::new(origin)),
        };
        Self { origin, engine }
    }

    /// Changes the seed, without going back to the start.
    pub fn set_seed(&mut self, seed: u64) -> Result<()> {
        if let Engine::Quasi(_) = self.engine {
            bail!(Value, "sobol32 takes no seed; set its offset to get other points");
        }
        self.resume(Origin { seed, ..self.origin });
        Ok(())
    }

    /// Changes the ordering, without going back to the start.
    pub fn set_ordering(&mut self, ordering: Ordering) -> Result<()> {
        let (algorithm, allowed) = (self.origin.algorithm, self.origin.algorithm.orderings());
        if !allowed.contains(&ordering) {
            bail!(Value, "{algorithm} lacks the ordering `{ordering}`; it has {}", listed(allowed));
        }
        self.resume(Origin { ordering, ..self.origin });
        Ok(())
    }

    fn resume(&mut self, origin: Origin) {
        if let Engine::Pseudo(lanes) = &self.engine
            && origin != self.origin
        {
            let offset = lanes.resumed_offset();
            self.origin = origin;
            self.set_offset(offset);
        }
    }

    /// Starts again, `offset` words or points from the beginning.
    pub fn set_offset(&mut self, offset: u64) {
        self.origin.offset = offset;
        match &mut self.engine {
            Engine::Pseudo(lanes) => *lanes = Lanes::new(self.origin),
            Engine::Quasi(sobol) => sobol.set_offset(offset),
        }
    }

    /// Changes the dimensions of the points to come.
    pub fn set_dimensions(&mut self, dimensions: usize) -> Result<()> {
        let Engine::Quasi(sobol) = &mut self.engine else {
            bail!(Value, "{} has no dimensions to set; only sobol32 has", self.origin.algorithm);
        };
        if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
            bail!(Value, "sobol32 has 1 to {MAX_DIMENSIONS} dimensions, not {dimensions}");
        }
        sobol.set_dimensions(dimensions);
        Ok(())
    }

    /// Checks that the stream can give `count` such values.
    pub fn request(
        &self,
        cpu: Detected,
        distribution: Distribution,
        dtype: DType,
        count: usize,
    ) -> Result<Request> {
        let (algorithm, dtypes) = (self.origin.algorithm, Sampler::dtypes(distribution));
        if !dtypes.contains(&dtype) {
            let what = if distribution == Distribution::Bits { "bits" } else { "floats" };
            bail!(Type, "random {what} come as {}, not as {dtype}", listed(dtypes));
        }
        if let Some((_, std_dev)) = distribution.moments().filter(|(_, std_dev)| *std_dev < 0.0) {
            bail!(Value, "a standard deviation cannot be negative, as {std_dev} is");
        }
        let sampler = Sampler { cpu, algorithm, distribution, dtype };
        match &self.engine {
            Engine::Quasi(sobol) if !count.is_multiple_of(sobol.dimensions()) => bail!(
                Value,
                "sobol32 gives whole points, so the count must be a multiple of its {} dimensions, \
                 not {count}",
                sobol.dimensions()
            ),
            _ if sampler.values_per_item() == 2 && count % 2 == 1 => bail!(
                Value,
                "{algorithm} gives normals and log-normals in pairs, so the count must be even, \
                 not {count}; philox and sobol32 take odd counts"
            ),
            _ => Ok(Request { sampler, count }),
        }
    }

    /// Starts a call that this stream has checked. The caller must take exactly its values.
    pub fn begin(&mut self, request: Request) -> Draw<'_> {
        if let Engine::Quasi(sobol) = &mut self.engine {
            sobol.begin(request.count);
        }
        Draw { engine: &mut self.engine, sampler: request.sampler }
    }
}

impl Draw<'_> {
    /// Gives the call's next values.
    ///
    /// # Panics
    /// If `T` is not the type of the request.
    pub fn fill<T: Sample>(&mut self, values: &mut [T], workers: Workers<'_>) {
        assert_eq!(T::DTYPE, self.sampler.dtype);
        match self.engine {
            Engine::Pseudo(lanes) => lanes.fill(&self.sampler, values, workers),
            Engine::Quasi(sobol) => sobol.fill(&self.sampler, values, workers),
        }
    }
}

/// Shows the settings, and not the lanes' megabytes of state.
impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Origin { algorithm, ordering, seed, offset } = &self.origin;
        let mut fields = f.debug_struct("Stream");
        fields.field("algorithm", algorithm).field("ordering", ordering).field("offset", offset);
        match &self.engine {
            Engine::Pseudo(_) => fields.field("seed", seed),
            Engine::Quasi(sobol) => fields.field("dimensions", &sobol.dimensions()),
        };
        fields.finish_non_exhaustive()
    }
}
