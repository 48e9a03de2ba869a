//! The processors, and what differs between them.

mod errata;
mod facts;
mod rows;
mod timing;

use std::fmt;
use std::str::FromStr;

pub use errata::Erratum;
pub use facts::{Facts, Features, Limits, Offsets, SgprFile};
pub use rows::Processor;
pub use timing::{Counters, Latencies};

use crate::schema::Generation;
use crate::subtarget::TargetError;

impl Processor {
    /// The family that it belongs to.
    #[inline]
    pub const fn generation(self) -> Generation {
        self.facts().generation
    }

    /// The one whose name is most like this.
    pub(crate) fn nearest(name: &str) -> Processor {
        let distance = |processor: &Processor| strsim::osa_distance(processor.name(), name);
        Processor::ALL.iter().copied().min_by_key(distance).expect("there are processors")
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Processor {
    type Err = TargetError;

    fn from_str(name: &str) -> Result<Processor, TargetError> {
        let found = Processor::ALL.iter().find(|processor| processor.name() == name);
        found.copied().ok_or_else(|| TargetError::UnknownProcessor(name.into()))
    }
}
