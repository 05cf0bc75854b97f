//! From the outcome of every rule to one diagnosis.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::expr::Stop;
use super::rule::Rule;
use super::run::{self, Match, Outcome};
use super::{Clear, Diagnosis, Finding, NotChecked, Severity, VerdictKind, fold};
use crate::facts::Confidence;
use crate::phrase;

/// How many rules a summary names.
const NAMED: usize = 3;

pub fn diagnose<'a>(mut outcomes: Vec<(&'a Rule, Outcome<'a>)>) -> Diagnosis {
    outcomes.sort_by_key(|(rule, outcome)| {
        let (case, is_runaway) = (rule.main_case(), matches!(outcome, Outcome::NotChecked(_, Stop::Runaway(_))));
        (Reverse(is_runaway), case.severity == Severity::Info, case.rank)
    });
    let (mut matches, mut clear, mut not_checked, mut health_needs) = (Vec::new(), Vec::new(), Vec::new(), None);
    // The file that has an id as its own speaks for those that only report as it.
    let main_is_clear: FxHashMap<_, _> = outcomes
        .iter()
        .filter(|(rule, outcome)| rule.id == rule.reports_as && !matches!(outcome, Outcome::Foreign))
        .map(|&(rule, ref outcome)| (rule.id.as_str(), matches!(outcome, Outcome::Clear)))
        .collect();
    for (rule, outcome) in outcomes {
        let judges_health = rule.cases.iter().any(|case| case.verdict == VerdictKind::Healthy);
        match outcome {
            Outcome::Found(found) => matches.extend(found),
            Outcome::NotChecked(case, stop @ Stop::Absent(_)) | Outcome::Partly(case, stop) if judges_health => {
                health_needs = health_needs.or(Some((rule, run::not_checked(rule, case, &stop))));
            }
            Outcome::NotChecked(case, stop) | Outcome::Partly(case, stop) => {
                let is_covered = main_is_clear.get(&*rule.reports_as) == Some(&true) && matches!(stop, Stop::Absent(_));
                not_checked.extend((!is_covered).then(|| (rule, run::not_checked(rule, case, &stop))));
            }
            Outcome::Clear if !judges_health && main_is_clear.get(&*rule.reports_as) != Some(&false) => {
                clear.push(rule)
            }
            Outcome::Clear | Outcome::Unproven | Outcome::Foreign => {}
        }
    }
    let (healthy, matches): (Vec<_>, _) =
        matches.into_iter().partition(|found| found.case.verdict == VerdictKind::Healthy);
    let matches = fold::fold(matches);

    // Once one file has found an id, what the other files that report as it could not find is no news.
    let found_ids: FxHashSet<_> = matches.iter().map(|found| &found.rule.reports_as).collect();
    let unfound = |rule: &Rule| !found_ids.contains(&rule.reports_as);
    clear.retain(|rule| unfound(rule));
    not_checked.retain(|(rule, _)| unfound(rule));

    let doubt =
        || matches.iter().find(|found| found.case.verdict == VerdictKind::Unknown && !found.case.headline.is_empty());
    let (verdict, root, summary) = match (matches.first().filter(|first| first.is_alarm()), healthy.first()) {
        (Some(root), _) => {
            if root.finding.confidence == Confidence::Suspected || root.case.verdict == VerdictKind::Unknown {
                put_first(run::unconfirmed(root).map(|entry| (root.rule, entry)), &mut not_checked);
            }
            (root.case.verdict, Some(0), root.finding.headline.clone() + &other_trees(&root.finding, &matches))
        }
        (None, Some(healthy)) => (VerdictKind::Healthy, None, healthy.finding.headline.clone()),
        (None, None) => {
            put_first(health_needs, &mut not_checked);
            let wanted = not_checked.first().map(|(_, entry)| entry);
            (
                VerdictKind::Unknown,
                None,
                doubt().map_or_else(|| no_cause(&clear, wanted), |doubt| doubt.finding.headline.clone()),
            )
        }
    };
    if let Some(root) = root.map(|root| matches[root].case) {
        clear.sort_by_key(|rule| {
            (rule.main_case().severity == Severity::Info, rule.main_case().rank.abs_diff(root.rank))
        });
    }
    let findings = matches.into_iter().map(|found| found.finding).collect();
    let clear = clear.iter().map(|rule| Clear { rule: rule.id.clone(), title: rule.title.clone() }).collect();
    let not_checked = not_checked.into_iter().map(|(_, entry)| entry).collect();
    Diagnosis { verdict, summary, root, findings, clear, not_checked }
}

/// The sentences about the alarms that the leading cause does not explain. One rule's findings count as one cause.
fn other_trees(root: &Finding, matches: &[Match]) -> String {
    let findings = matches.iter().skip(1).map(|found| &found.finding);
    let tops = findings.filter(|finding| finding.severity > Severity::Info && finding.caused_by.is_none());
    let (alike, others): (Vec<_>, Vec<_>) = tops.partition(|top| top.rule == root.rule);
    let (causes, unexplained): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|top| top.verdict != VerdictKind::Unknown);

    let mut text = String::new();
    let further = alike.iter().filter(|other| !speaks_for(root, other)).count();
    if further > 0 {
        text += &format!(" The report has {} of this kind.", phrase::count(further as i64, "more finding"));
    }
    if !causes.is_empty() {
        let lead_in = if root.verdict == VerdictKind::Unknown { "See" } else { "There is more than one cause: see" };
        text += &format!(" {lead_in} also {}.", by_rule(&causes));
    } else if !unexplained.is_empty() {
        text += &format!(" It does not explain {}.", by_rule(&unexplained));
    }
    text
}

/// A headline such as "5 nodes are lost" already counts the findings that hold up the same work.
fn speaks_for(root: &Finding, other: &Finding) -> bool {
    let scope = |finding: &Finding| finding.scope.clone().map(FxHashSet::from_iter);
    root.headline == other.headline || (root.scope.is_some() && scope(root) == scope(other))
}

/// `user-limit (alice) and lost-nodes (node-1, node-2 and 5 more)`.
fn by_rule(tops: &[&Finding]) -> String {
    let mut rules: Vec<(&str, Vec<&str>)> = Vec::new();
    for finding in tops {
        let subject = if finding.subject.is_empty() { &finding.subject_kind } else { &finding.subject };
        match rules.iter_mut().find(|(rule, _)| *rule == finding.rule) {
            Some((_, subjects)) => subjects.push(subject),
            None => rules.push((&finding.rule, vec![subject])),
        }
    }
    let named: Vec<_> =
        rules.iter().map(|(rule, subjects)| format!("{rule} ({})", phrase::list(subjects, 2))).collect();
    phrase::list(&named, NAMED)
}

/// Heads the list with what to collect next: `wanted`, or else what would check the most.
fn put_first<'a>(wanted: Option<(&'a Rule, NotChecked)>, not_checked: &mut Vec<(&'a Rule, NotChecked)>) {
    let wanted = wanted.or_else(|| most_wanted(not_checked).map(|index| not_checked.remove(index)));
    not_checked.splice(..0, wanted);
}

/// What the most causes need in order to be checked; of equals, what the leading one needs.
fn most_wanted(not_checked: &[(&Rule, NotChecked)]) -> Option<usize> {
    let causes = || (0..not_checked.len()).filter(|&index| names_a_cause(not_checked[index].0));
    let needs = |index: usize| &not_checked[index].1.needs;
    causes().min_by_key(|&index| Reverse(causes().filter(|&other| needs(other) == needs(index)).count()))
}

fn names_a_cause(rule: &Rule) -> bool {
    let case = rule.main_case();
    rule.id == rule.reports_as && case.verdict != VerdictKind::Unknown && case.severity > Severity::Info
}

fn no_cause(clear: &[&Rule], wanted: Option<&NotChecked>) -> String {
    let mut summary = String::from("This bundle shows no cause, and does not show that the cluster is healthy.");
    let ids: Vec<_> = clear.iter().filter(|rule| names_a_cause(rule)).map(|rule| &rule.id).collect();
    if !ids.is_empty() {
        summary += &format!(" It has no sign of {}.", phrase::list(&ids, NAMED));
    }
    if let Some(NotChecked { needs, collect, .. }) = wanted {
        let how = if collect.is_empty() { ".".into() } else { format!(": {collect}") };
        summary += &format!(" Next, collect {needs}{how}");
    }
    summary
}
