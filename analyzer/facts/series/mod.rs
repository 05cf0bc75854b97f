//! Several samples as one account of one cluster.
//!
//! A bundle is whatever somebody saved: some endpoints twice, some files from the standby, now and then two clusters.
//! The samples are dated, those that do not belong are set aside, and the newest of everything is merged.

mod collection;
mod dating;
mod membership;
mod merge;
mod naming;

pub use collection::{SUBJECTS, derive};

use crate::model::{Artifact, Channel, Sample};

/// The samples of the cluster under analysis.
#[derive(Debug, Default)]
pub struct Series {
    /// The newest of everything, merged: each list comes whole from the newest sample that has it.
    pub latest: Sample,
    /// The other captures of queues, nodes, applications or totals, oldest first, unmerged. Two that cannot be told
    /// apart in time have the same `taken_ms`.
    pub earlier: Vec<Sample>,
    /// The moment of capture, against which every age is measured.
    pub now_ms: Option<i64>,
}

impl Series {
    /// Takes the samples out of the artifacts, and marks those of another cluster or of the standby as ignored.
    pub fn gather(artifacts: &mut [Artifact]) -> Self {
        let standby = membership::set_aside_standby(artifacts);
        dating::date(artifacts);
        membership::set_aside_copies(artifacts);
        membership::set_aside_strangers(artifacts);
        let samples = dating::take_in_order(artifacts);
        let now_ms = now_ms(&samples);
        let (mut latest, earlier) = merge::merge(samples);
        latest.taken_ms = now_ms;
        latest.origin.standby = standby;
        Self { latest, earlier, now_ms }
    }
}

/// The time of the newest list of applications, if there is one: an application is known to have waited only until
/// then, however much later the other files were saved.
fn now_ms(samples: &[Taken]) -> Option<i64> {
    let newest = |wanted: &dyn Fn(&Sample) -> bool| {
        samples.iter().map(|taken| &taken.sample).filter(|sample| wanted(sample)).filter_map(|it| it.taken_ms).max()
    };
    newest(&|sample| sample.applications.is_some() && !sample.some_applications_only)
        .or_else(|| newest(&|sample| sample.channel != Channel::Log))
        .or_else(|| newest(&|_| true))
}

/// A sample, out of its file.
struct Taken {
    sample: Sample,
    /// The kind of that file.
    kind: &'static str,
}

/// Whether a sample says anything about queues, nodes or applications.
fn has_state(sample: &Sample) -> bool {
    sample.queues.is_some() || sample.nodes.is_some() || sample.applications.is_some()
}
