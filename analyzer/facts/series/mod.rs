//! Several samples as one account of one cluster.

use crate::facts::schema::Schema;
use crate::facts::{Facts, Inputs};

pub const SUBJECTS: &[&Schema] = &[];

pub fn derive(_inputs: &Inputs, _facts: &mut Facts) {}

/// The samples of the cluster under analysis.
#[derive(Debug, Default)]
pub struct Series {
    /// The newest of everything, merged: each list comes whole from the newest sample that has it.
    pub latest: crate::model::Sample,
    /// The older captures of queues, nodes or applications, oldest first, unmerged.
    pub earlier: Vec<crate::model::Sample>,
    /// The moment of capture, against which every age is measured.
    pub now_ms: Option<i64>,
}

impl Series {
    /// Takes the samples out of the artifacts, and marks those of another cluster or of the standby as ignored.
    pub fn gather(_artifacts: &mut [crate::model::Artifact]) -> Self {
        Self::default()
    }
}
