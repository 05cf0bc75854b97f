//! Hard gangs that failed because their placeholders timed out.

use std::collections::BTreeMap;

use super::{scope, secs_between};
use crate::facts::Basis;
use crate::facts::schema::subject;
use crate::model::{Application, Sample};

subject! {
    /// The gangs of one YuniKorn queue that have timed out and failed since a gang last formed there.
    pub struct GangFailures as "gang_failures" {
        /// The id of the latest.
        pub name: String,
        /// Their queue.
        pub queue: String,
        /// How many.
        pub count: usize,
        /// Seconds since the latest failed.
        pub age_secs: i64,
    }
}

pub fn by_queue(sample: &Sample, now_ms: i64) -> Vec<GangFailures> {
    let mut gangs = BTreeMap::<_, Vec<&Application>>::new();
    for application in sample.applications.iter().flatten().filter(|it| !it.kubernetes.task_groups.is_empty()) {
        application.queue.iter().for_each(|queue| gangs.entry(queue).or_default().push(application));
    }
    let failures = |(queue, gangs): (&String, Vec<&Application>)| {
        let formed = gangs.iter().filter(|gang| gang.kubernetes.task_groups.iter().any(|group| group.replaced > 0));
        let formed_ms = formed.filter_map(|gang| gang.launched_ms.or(gang.submitted_ms)).max();
        let timed_out = |gang: &&Application| {
            gang.state == "Failed" && gang.kubernetes.task_groups.iter().any(|group| group.timed_out > 0)
        };
        let failed: Vec<_> = gangs.iter().copied().filter(timed_out).filter(|it| it.finished_ms > formed_ms).collect();
        let latest = failed.iter().max_by_key(|gang| gang.finished_ms)?;
        let evidence = vec![latest.source.shows(format!("{} is Failed, and its placeholders timed out", latest.id))];
        Some(GangFailures {
            name: latest.id.clone(),
            queue: queue.clone(),
            count: failed.len(),
            age_secs: secs_between(latest.finished_ms?, now_ms),
            basis: Basis { scope: scope(failed.iter().copied()), ..Basis::seen(evidence) },
        })
    };
    gangs.into_iter().filter_map(failures).collect()
}
