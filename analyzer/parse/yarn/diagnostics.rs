//! What an application's diagnostics say while it waits for its ApplicationMaster, in a reply or pasted on their own.

use std::collections::BTreeMap;

use super::applications::phase;
use super::values::{JavaDate, cluster_of, partition_name, resources_in_text};
use crate::model::{Application, Artifact, MasterStage, MasterWait, Origin, Phase, Reason, Sample, Scheduler, Source};

const STAGES: &[(&str, MasterStage)] = &[
    ("Application is added to the scheduler and is not yet activated", MasterStage::NotActivated),
    ("Application is Activated, waiting for resources to be assigned for AM", MasterStage::Activated),
    ("Scheduler has assigned a container for AM", MasterStage::Assigned),
    ("AM container is launched, waiting for AM container to Register", MasterStage::Launched),
];

const REASONS: &[(&str, Reason, Scheduler)] = &[
    ("Queue's AM resource limit exceeded", Reason::QueueAmLimit, Scheduler::Capacity),
    ("User's AM resource limit exceeded", Reason::UserAmLimit, Scheduler::Capacity),
    ("cluster resource is empty", Reason::EmptyCluster, Scheduler::Capacity),
    ("Ignore Exclusivity mode", Reason::PartitionAccess, Scheduler::Capacity),
    ("as its black listed", Reason::Blacklisted, Scheduler::Capacity),
    ("request locality is not matching", Reason::Constraint, Scheduler::Capacity),
    ("exceeds maximum AM resource allowed", Reason::QueueAmLimit, Scheduler::Fair),
    ("exceeds current queue or its parents maximum", Reason::QueueMax, Scheduler::Fair),
    ("and the request is reserved", Reason::Reserved, Scheduler::Fair),
    ("and the request cannot be reserved", Reason::NodeFull, Scheduler::Fair),
    ("The user \"", Reason::UserRunningApps, Scheduler::Fair),
    ("The queue \"", Reason::RunningApps, Scheduler::Fair),
];

/// Fills in `master_wait`, and what the text gives away about the ResourceManager.
pub fn interpret(app: &mut Application, origin: &mut Origin) {
    let Some(text) = app.diagnostics.as_deref().filter(|_| app.phase != Phase::Ended) else { return };
    let Some((at, stage)) = last_stage(text) else { return };
    let (date, text) = (date_before(text, at).map(|(_, date)| date), &text[at..]);
    let after = |label: &str| text.split_once(label).map(|(_, rest)| rest.trim_start_matches([' ', '=', ':']));
    let amount = |label| after(label).and_then(resources_in_text);
    let reason = REASONS.iter().find(|(words, ..)| text.contains(words));
    let wait = MasterWait {
        stage,
        reason: reason.map(|&(_, reason, _)| reason),
        updated_ms: date.and_then(JavaDate::epoch_ms),
        partition: after("AM Partition").and_then(|rest| rest.split_once(';')).map(|(name, _)| partition_name(name)),
        partition_total: amount("Partition Resource"),
        request: amount("AM Resource Request").or_else(|| amount("Resource request")),
        queue_limit: amount("Queue Resource Limit for AM"),
        user_limit: amount("User AM Resource Limit of the queue"),
        queue_used: amount("Queue AM Resource Usage"),
        named: text.split('"').nth(1).map(str::to_owned),
    };
    let by_details = wait.partition.as_ref().map(|_| Scheduler::Capacity);
    origin.scheduler = origin.scheduler.or(reason.map(|&(.., scheduler)| scheduler)).or(by_details);
    origin.utc_offset_secs = origin.utc_offset_secs.or(date.and_then(|date| date.offset_secs));
    app.master_wait = Some(Box::new(wait));
}

fn last_stage(text: &str) -> Option<(usize, MasterStage)> {
    STAGES.iter().filter_map(|&(words, stage)| Some((text.rfind(words)?, stage))).max_by_key(|&(at, _)| at)
}

/// The bracketed date just before `at`, and where it begins.
fn date_before(text: &str, at: usize) -> Option<(usize, JavaDate)> {
    let (before, date) = text[..at].trim_end().strip_suffix(']')?.rsplit_once('[')?;
    Some((before.len(), JavaDate::parse(date)?))
}

/// Whether this is diagnostics as people paste them: alone, or in a client's report on the application.
pub fn is_pasted(head: &str) -> bool {
    const LONGEST_PASTE: usize = 32 << 10;
    let from_server =
        || ["yarn.server.", "resourcemanager.", "ApplicationSummary"].iter().any(|log| head.contains(log));
    head.len() < LONGEST_PASTE && last_stage(&unwrapped(head)).is_some() && !from_server()
}

/// Mail and ticket systems wrap long lines.
fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn read_pasted(text: &str, start: &Source, artifact: &mut Artifact) -> usize {
    let mut sample = Sample { some_applications_only: true, source: start.clone(), ..Sample::default() };
    let mut applications = Vec::new();
    for (id, (report, source)) in reports(text, start) {
        let Some(mut app) = pasted(id, &report, source) else { continue };
        interpret(&mut app, &mut sample.origin);
        if let Some(wait) = &app.master_wait {
            sample.taken_ms = sample.taken_ms.max(wait.updated_ms);
            let named = if wait.reason == Some(Reason::UserRunningApps) { &mut app.user } else { &mut app.queue };
            *named = named.take().or(wait.named.clone());
        }
        sample.origin.started_ms = sample.origin.started_ms.max(cluster_of(&app.id));
        applications.push(app);
    }
    sample.applications = Some(applications);
    artifact.samples.push(sample);
    text.len()
}

/// The lines about each application: those from a mention of its id up to the mention of another.
fn reports<'t>(text: &'t str, start: &Source) -> BTreeMap<&'t str, (String, Source)> {
    let id_in = |line: &'t str| {
        let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.find(|word| word.starts_with("application_") && cluster_of(word).is_some())
    };
    let mut id = text.lines().find_map(id_in).unwrap_or("the application");
    let mut reports = BTreeMap::new();
    let mut source = start.clone();
    for line in text.split_inclusive('\n') {
        id = id_in(line).unwrap_or(id);
        let (report, seen) = reports.entry(id).or_insert_with(|| (String::new(), source.clone()));
        report.push_str(line);
        if last_stage(line).is_some() {
            *seen = source.clone();
        }
        (source.line, source.offset) = (source.line + 1, source.offset + line.len() as u64);
    }
    reports
}

fn pasted(id: &str, report: &str, source: Source) -> Option<Application> {
    // `yarn application -status` and spark-submit label their lines much alike.
    let labelled = |wanted: &str| {
        let mut lines = report.lines().rev().filter_map(|line| line.split_once(':'));
        let found = lines.find(|(label, _)| label.trim().eq_ignore_ascii_case(wanted));
        found.map(|(_, value)| value.trim().to_owned()).filter(|value| !value.is_empty())
    };
    // The lines that those reports print after the diagnostics are indented.
    let text = report.split("\n\t").map(unwrapped).filter(|part| last_stage(part).is_some()).last();
    let text = text.unwrap_or_else(|| unwrapped(report));
    let (at, _) = last_stage(&text)?;
    let state = labelled("State").unwrap_or_else(|| "ACCEPTED".into());
    Some(Application {
        id: id.to_owned(),
        name: labelled("Application-Name"),
        user: labelled("User"),
        queue: labelled("Queue"),
        phase: phase(&state),
        state,
        // Its start is left out: a paste does not say when it was copied, so the wait would look too short.
        diagnostics: Some(text[date_before(&text, at).map_or(at, |(begin, _)| begin)..].to_owned()),
        source,
        ..Application::default()
    })
}
