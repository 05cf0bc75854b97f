//! Applications, and the submissions that were refused.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{DemandFact, QueueFact, grouped};
use crate::facts::scheduling::causes::Walk;
use crate::facts::scheduling::layout::Layout;
use crate::facts::schema::{subject, words};
use crate::facts::{Basis, Id};
use crate::model::{Application, Attempt, MasterStage, Phase, Resources};

words! {
    /// An application's state, in words that every scheduler shares.
    pub enum PhaseWord {
        /// Not yet handed to the scheduler.
        Submitting = "submitting",
        Accepted = "accepted",
        /// Its ApplicationMaster has a container and has not registered.
        Launching = "launching",
        Running = "running",
        Ended = "ended",
    }
}

subject! {
    /// An application that the bundle lists.
    pub struct ApplicationFact as "application" {
        /// Its id.
        pub name: String,
        /// The name that its user gave it.
        pub title: Option<String>,
        /// `SPARK`, `TEZ`, `MAPREDUCE`.
        pub kind: Option<String>,
        /// Who submitted it.
        pub user: Option<String>,
        /// Its queue.
        pub queue: Option<Id<QueueFact>>,
        /// In the scheduler's own words: `ACCEPTED`, `Running`.
        pub state: String,
        /// Its state in words that every scheduler shares.
        pub phase: PhaseWord,
        /// `SUCCEEDED`, `FAILED`, `KILLED` or `UNDEFINED`.
        pub final_status: Option<String>,
        /// Its priority.
        pub priority: Option<i64>,
        /// Seconds since it was submitted.
        pub age_secs: Option<i64>,
        /// Seconds since it ended.
        pub ended_secs_ago: Option<i64>,
        /// Its progress, from 0 to 100.
        pub progress_percent: Option<f64>,
        /// Allocated, without reservations.
        pub used: Option<Resources>,
        /// Reserved.
        pub reserved: Option<Resources>,
        /// Containers that it holds.
        pub containers: Option<i64>,
        /// What it waits for.
        pub demands: Vec<Id<DemandFact>>,
        /// The scheduler's text on a failure, a rejection or a wait.
        pub diagnostics: Option<String>,
        /// The number of its latest attempt.
        pub attempt: Option<i64>,
        /// The node of that attempt's ApplicationMaster.
        pub master_node: Option<String>,
        /// While it is launching: seconds since its first ApplicationMaster was placed.
        pub launching_secs: Option<i64>,
        /// Containers that it lost to preemption, its ApplicationMasters among them.
        pub preempted_containers: Option<i64>,
    }
}

pub fn applications(layout: &Layout, walks: &[Walk]) -> Vec<ApplicationFact> {
    let mut demands = vec![Vec::new(); layout.applications.len()];
    for (at, walk) in walks.iter().enumerate() {
        walk.demand.application.into_iter().for_each(|application| demands[application].push(Id::new(at)));
    }
    let mut attempts = FxHashMap::<&str, Vec<&Attempt>>::default();
    layout.sample.attempts.iter().for_each(|attempt| attempts.entry(&attempt.application).or_default().push(attempt));
    let fact = |((application, demands), queue): ((&Application, _), &Option<usize>)| {
        let attempts = attempts.get(application.id.as_str()).map(Vec::as_slice).unwrap_or_default();
        let latest = attempts.iter().max_by_key(|attempt| attempt.number);
        let wait = application.master_wait.as_deref();
        let placed = wait.is_some_and(|wait| matches!(wait.stage, MasterStage::Assigned | MasterStage::Launched));
        let phase = match application.phase {
            Phase::Submitting => PhaseWord::Submitting,
            Phase::Accepted if placed => PhaseWord::Launching,
            Phase::Accepted => PhaseWord::Accepted,
            Phase::Running => PhaseWord::Running,
            Phase::Ended => PhaseWord::Ended,
        };
        let placed_ms = application
            .launched_ms
            .or(wait.and_then(|wait| wait.updated_ms))
            .or(latest.and_then(|attempt| attempt.started_ms));
        let diagnostics = application.diagnostics.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let first_line = diagnostics.and_then(|text| text.lines().next());
        let shown = [
            application.id.as_str(),
            " is ",
            &application.state,
            if first_line.is_some() { ": " } else { "" },
            first_line.unwrap_or_default(),
        ];
        ApplicationFact {
            name: application.id.clone(),
            title: application.name.clone(),
            kind: application.kind.clone(),
            user: application.user.clone(),
            queue: queue.map(Id::new),
            state: application.state.clone(),
            phase,
            final_status: application.final_status.clone(),
            priority: application.priority,
            age_secs: layout.age_secs(application.submitted_ms),
            ended_secs_ago: layout.age_secs(application.finished_ms),
            progress_percent: application.progress_percent,
            used: application.used.clone(),
            reserved: application.reserved.clone(),
            containers: application.containers,
            demands,
            diagnostics: diagnostics.map(str::to_owned),
            attempt: latest.map(|attempt| attempt.number),
            master_node: latest.and_then(|attempt| attempt.node.clone()),
            launching_secs: layout.age_secs(placed_ms).filter(|_| phase == PhaseWord::Launching),
            preempted_containers: application
                .preempted_containers
                .map(|lost| lost.saturating_add(application.preempted_masters.unwrap_or(0))),
            basis: Basis {
                scope: Some(vec![application.id.as_str().into()]),
                ..Basis::seen(vec![application.source.shows(shown.concat())])
            },
        }
    };
    layout.applications.iter().zip(demands).zip(&layout.queue_of).map(fact).collect()
}

subject! {
    /// Applications of one queue that ended without ever holding a container, with the same diagnostics but for
    /// their numbers. One that was submitted again under the same id is left out.
    pub struct Rejection as "rejection" {
        /// The latest of them.
        pub name: String,
        /// The queue that they were submitted to.
        pub queue: Option<String>,
        /// How many.
        pub count: usize,
        /// Their users.
        pub users: Vec<String>,
        /// The first line of the latest one's diagnostics.
        pub reason: String,
        /// Seconds since the latest ended.
        pub age_secs: Option<i64>,
        /// An application that was submitted to the queue later got in.
        pub recovered: bool,
    }
}

pub fn rejections(layout: &Layout) -> Vec<Rejection> {
    let never_ran = |application: &Application| {
        let failed = application.state == "FAILED"
            && application.launched_ms.is_none()
            && application.memory_mb_secs.is_none_or(|used| used == 0);
        failed || application.state == "Rejected"
    };
    let (refused, admitted): (Vec<_>, Vec<_>) =
        layout.applications.iter().partition(|application| never_ran(application));
    if refused.is_empty() {
        return Vec::new();
    }
    let resubmitted: FxHashSet<_> = admitted.iter().map(|application| &application.id).collect();
    let reason = |application: &Application| {
        application.diagnostics.as_deref().unwrap_or_default().trim().lines().next().unwrap_or_default().to_owned()
    };
    // Words that hold a digit or name the user differ between submissions that fail alike.
    let shape = |application: &Application| -> Vec<String> {
        let is_fixed = |word: &&str| {
            !word.contains(|letter: char| letter.is_ascii_digit()) && Some(*word) != application.user.as_deref()
        };
        reason(application).split_whitespace().filter(is_fixed).map(str::to_owned).collect()
    };
    let refused = refused.into_iter().filter(|application| !resubmitted.contains(&application.id));
    let fact = |alike: Vec<&Application>| {
        let latest = alike.iter().max_by_key(|application| (application.submitted_ms, &application.id))?;
        let users: std::collections::BTreeSet<_> =
            alike.iter().filter_map(|application| application.user.clone()).collect();
        let later = |other: &&Application| {
            other.queue == latest.queue && other.user == latest.user && other.submitted_ms > latest.submitted_ms
        };
        Some(Rejection {
            name: latest.id.clone(),
            queue: latest.queue.clone(),
            count: alike.len(),
            users: users.into_iter().collect(),
            reason: reason(latest),
            age_secs: layout.age_secs(latest.finished_ms.or(latest.submitted_ms)),
            recovered: admitted.iter().any(later),
            basis: Basis {
                scope: Some(alike.iter().map(|application| application.id.as_str().into()).collect()),
                ..Basis::seen(vec![latest.source.shows(format!(
                    "{} is {}: {}",
                    latest.id,
                    latest.state,
                    reason(latest)
                ))])
            },
        })
    };
    grouped(refused.map(|application| ((&application.queue, shape(application)), application)))
        .into_iter()
        .filter_map(fact)
        .collect()
}
