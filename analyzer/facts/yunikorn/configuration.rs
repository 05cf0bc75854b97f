//! Settings in a `queues.yaml` that the scheduler would refuse, or that its state dump does not have.
//!
//! YuniKorn refuses a configuration whole and keeps the one that it had, so one bad value cancels every other change.

use std::collections::BTreeMap;

use super::key::Key;
use super::quantity;
use crate::facts::schema::{subject, words};
use crate::facts::{Basis, Inputs};
use crate::model::{Property, ResourceType};

words! {
    /// What is wrong with a setting.
    pub enum Fault {
        /// The scheduler runs with another value.
        NotInForce = "not-in-force",
        /// It is not a quantity or a count.
        Malformed = "malformed",
        /// It is above a setting that bounds it.
        AboveBound = "above-bound",
        /// The guarantees of the queue's children add up to more.
        BelowChildren = "below-children",
    }
}

subject! {
    /// A setting in a YuniKorn queue configuration file that is refused or not in force.
    pub struct QueueSetting as "queue_setting" {
        /// Its key: `root.etl.resources.max.memory`.
        pub name: String,
        /// The queue that it belongs to.
        pub queue: String,
        /// Its value in the file.
        pub value: String,
        /// `not-in-force`, `malformed`, `above-bound` or `below-children`.
        pub fault: Fault,
        /// The key of the setting that bounds it.
        pub bound: Option<String>,
        /// The value in force, the bound's value, or the children's sum.
        pub other_value: Option<String>,
    }
}

type Configuration<'a> = BTreeMap<&'a str, &'a Property>;

/// `None` unless the bundle has a configuration file.
pub fn faulty_settings(inputs: &Inputs) -> Option<Vec<QueueSetting>> {
    let sample = &inputs.series.latest;
    let of_kind = |kind: &str| -> Option<Configuration> {
        let paths: Vec<_> = inputs.artifacts.iter().filter(|it| it.kind == kind).map(|it| &it.path).collect();
        let all = sample.properties.iter().filter(|property| property.is_of_queues_yaml());
        let path = &all.clone().rfind(|property| paths.contains(&&property.source.path))?.source.path;
        Some(all.filter(|property| property.source.path == *path).map(|it| (&*it.name, it)).collect())
    };
    let (file, in_force) = (of_kind("yunikorn-config")?, of_kind("yunikorn-state-dump"));
    let guaranteed_below = children_guarantees(&file);
    let mut faulty = Vec::new();
    for property in file.values() {
        let Some(key) = Key::parse(&property.name).filter(|key| key.owner != "partition") else { continue };
        let applied = in_force.as_ref().map(|in_force| in_force.get(&*property.name).copied());
        let differs = |applied: Option<&Property>| match amount(property) {
            Some(wanted) => applied.and_then(amount).unwrap_or(0) != wanted,
            None => applied.is_none_or(|applied| applied.value != property.value),
        };
        let stale = applied.filter(|applied| differs(*applied)).map(|applied| (Fault::NotInForce, applied, None));
        if let Some((fault, other, sum)) = refusal(&file, &guaranteed_below, &key, property).or(stale) {
            faulty.push(describe(&key, property, fault, other, sum));
        }
    }
    Some(faulty)
}

/// The fault, with the setting or the sum that it conflicts with.
fn refusal<'a>(
    file: &Configuration<'a>,
    guaranteed_below: &BTreeMap<(&str, &str), i64>,
    key: &Key,
    property: &Property,
) -> Option<(Fault, Option<&'a Property>, Option<String>)> {
    let path = key.yaml_path();
    let (bound, includes_own) = match path.as_slice() {
        ["maxapplications"] => ("maxapplications".to_owned(), key.limit.is_some()),
        ["resources", "max", name] => (format!("resources.max.{name}"), false),
        ["resources", "guaranteed", name] | ["maxresources", name] => (format!("resources.max.{name}"), true),
        _ => return None,
    };
    let Some(value) = amount(property) else { return Some((Fault::Malformed, None, None)) };
    let levels = std::iter::successors(Some(key.owner), |path| Some(path.rsplit_once('.')?.0));
    // A limit is held against its own queue only.
    let levels = levels.skip(usize::from(!includes_own)).take(if key.limit.is_some() { 1 } else { usize::MAX });
    let mut bounds = levels.filter_map(|level| file.get(&*format!("{level}.{bound}")).copied());
    let is_exceeded =
        |bound: &&Property| amount(bound).is_some_and(|most| most < value && (most > 0 || path.len() > 1));
    if let Some(bound) = bounds.find(is_exceeded) {
        return Some((Fault::AboveBound, Some(bound), None));
    }
    let ["resources", _, name] = path.as_slice() else { return None };
    let sum = guaranteed_below.get(&(key.owner, *name)).filter(|sum| **sum > value)?;
    Some((Fault::BelowChildren, None, Some(quantity::write(&ResourceType::named(name), *sum))))
}

/// By parent and type.
fn children_guarantees<'a>(file: &Configuration<'a>) -> BTreeMap<(&'a str, &'a str), i64> {
    let mut sums = BTreeMap::new();
    for (name, property) in file {
        if let Some((queue, kind)) = name.split_once(".resources.guaranteed.")
            && let Some((parent, _)) = queue.rsplit_once('.')
        {
            let sum: &mut i64 = sums.entry((parent, kind)).or_default();
            *sum = sum.saturating_add(amount(property).unwrap_or(0));
        }
    }
    sums
}

/// The value of a quantity or a count, however it is spelt.
fn amount(property: &Property) -> Option<i64> {
    match Key::parse(&property.name)?.yaml_path().as_slice() {
        ["maxapplications"] => property.value.parse().ok().filter(|count| *count >= 0),
        ["resources", _, name] | ["maxresources", name] => quantity::parse(&ResourceType::named(name), &property.value),
        _ => None,
    }
}

fn describe(
    key: &Key,
    property: &Property,
    fault: Fault,
    other: Option<&Property>,
    sum: Option<String>,
) -> QueueSetting {
    let quoted = [property].into_iter().chain(other);
    let evidence = quoted.map(|it| it.source.shows(format!("{}: {}", it.name, it.value))).collect();
    QueueSetting {
        name: property.name.clone(),
        queue: key.owner.to_owned(),
        value: property.value.clone(),
        fault,
        bound: other.filter(|_| fault == Fault::AboveBound).map(|bound| bound.name.clone()),
        other_value: other.map(|other| other.value.clone()).or(sum),
        basis: Basis::seen(evidence),
    }
}
