//! Queue configuration that the scheduler refuses, or takes in a sense that nobody means.

use std::collections::BTreeSet;

use super::tree::Tree;
use super::{FairAmount, Settings, evidence, number};
use crate::facts::Basis;
use crate::facts::schema::{subject, words};
use crate::model::{Layer, Property, Resources, Sample};

/// How far from 100 the percentages of siblings may total.
const SUM_TOLERANCE: f64 = 0.05;

words! {
    /// What is wrong with a queue's configuration.
    pub enum Flaw {
        /// A value cannot be read, or is out of its range.
        BadValue = "bad-value",
        /// The children's percentages do not total 100.
        CapacitySum = "capacity-sum",
        /// The children mix percentages, weights and amounts.
        MixedModes = "mixed-modes",
        /// The capacity or minimum is above the maximum.
        AboveMaximum = "above-maximum",
        /// An ApplicationMaster share was written as a percentage, though it is a ratio.
        ShareAboveOne = "share-above-one",
        /// A weight of zero, which gives no fair share.
        ZeroWeight = "zero-weight",
        /// The children's minimum shares total more than the cluster.
        MinimumsExceedCluster = "minimums-exceed-cluster",
    }
}

subject! {
    /// A mistake in the configuration of a queue or of its children.
    pub struct QueueMistake as "queue_mistake" {
        /// The queue's full path; `root` for a setting of all queues.
        pub name: String,
        /// What is wrong.
        pub flaw: Flaw,
        /// The setting at fault, or the last part of the names of those that are.
        pub setting: String,
        /// Its value, or the total of the values.
        pub value: String,
        /// What the value is held against: the maximum, or the cluster.
        pub bound: Option<String>,
        /// Whether the scheduler refuses to start or to refresh with it.
        pub refused: bool,
        /// Whether the bundle shows the scheduler running, and so on an earlier configuration if it refuses this one.
        pub scheduler_runs: bool,
    }
}

pub fn find(sample: &Sample, settings: &Settings, trees: &[Tree]) -> Vec<QueueMistake> {
    let cluster = sample.queues.iter().flatten().next().and_then(|root| root.partition("")?.maximum.as_ref());
    let mut found: Vec<_> = trees.iter().flat_map(|tree| in_tree(tree, settings, cluster)).collect();
    let scheduler_runs = sample.queues.is_some() || sample.nodes.is_some() || sample.applications.is_some();
    found.sort_by_key(|mistake| !mistake.refused);
    found.into_iter().map(|mistake| QueueMistake { scheduler_runs, ..mistake }).collect()
}

fn in_tree(tree: &Tree, settings: &Settings, cluster: Option<&Resources>) -> Vec<QueueMistake> {
    let mut found: Vec<_> = settings.all().filter_map(|property| of_value(property, tree)).collect();
    for (path, children) in &tree.queues {
        found.extend(above_maximum(tree, path, cluster));
        if tree.is_fair() {
            found.extend(minimums(tree, path, children, cluster));
        } else if !tree.mixes_modes() {
            found.extend(capacity_names(settings, tree, children).filter_map(|name| siblings(tree, path, &name)));
        }
    }
    // What the scheduler itself hands out, it has accepted.
    let accepted = tree.stated("root", "queues").is_some_and(|root| root.layer == Layer::SchedulerStore);
    found.retain(|mistake| !(accepted && mistake.refused));
    found
}

fn mistake(path: &str, flaw: Flaw, setting: &str, value: String, seen: &[&Property]) -> QueueMistake {
    QueueMistake {
        name: path.to_owned(),
        flaw,
        setting: setting.to_owned(),
        value,
        refused: matches!(flaw, Flaw::BadValue | Flaw::CapacitySum | Flaw::MixedModes),
        basis: Basis::seen(seen.iter().map(|property| evidence(property)).collect()),
        ..QueueMistake::default()
    }
}

fn of_value(property: &Property, tree: &Tree) -> Option<QueueMistake> {
    let name = property.name.strip_prefix(tree.prefix).filter(|_| !property.value.contains("${"))?;
    let (path, suffix) = tree.owner(&property.name).unwrap_or(("root", name));
    let (value, amount) = (property.value.as_str(), number(&property.value));
    let is_bad = match suffix {
        "capacity" => Mode::of(value).is_none(),
        "maximum-capacity" => amount != Some(-1.0) && Mode::of(value).is_none(),
        "maximum-am-resource-percent" | "user-limit-factor" | "minimum-user-limit-percent" | "weight" => {
            amount.is_none()
        }
        "maxAMShare" | "queueMaxAMShareDefault" => amount.is_none(),
        "maxRunningApps" | "queueMaxAppsDefault" | "userMaxAppsDefault" | "max-parallel-apps" => {
            value.parse::<i32>().is_err()
        }
        "minResources" | "maxResources" | "maxChildResources" | "queueMaxResourcesDefault" => {
            FairAmount::parse(value).is_none()
        }
        _ => return None,
    };
    let flaw = match suffix {
        _ if is_bad => Flaw::BadValue,
        "maximum-am-resource-percent" | "maxAMShare" | "queueMaxAMShareDefault" if amount > Some(1.0) => {
            Flaw::ShareAboveOne
        }
        "weight" if amount == Some(0.0) && tree.is_fair() => Flaw::ZeroWeight,
        _ => return None,
    };
    Some(mistake(path, flaw, &property.name, value.to_owned(), &[property]))
}

/// The three ways to write a capacity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Percent,
    Weight,
    Amount,
}

impl Mode {
    fn of(capacity: &str) -> Option<Self> {
        match capacity.strip_suffix('w') {
            _ if capacity.starts_with('[') && capacity.ends_with(']') => Some(Self::Amount),
            Some(weight) => number(weight).map(|_| Self::Weight),
            None => number(capacity).filter(|percent| (0.0..=100.0).contains(percent)).map(|_| Self::Percent),
        }
    }
}

/// `capacity`, and its name for each label on which one of the children has some.
fn capacity_names(settings: &Settings, tree: &Tree, children: &[String]) -> impl Iterator<Item = String> {
    let mut names = BTreeSet::from_iter(children.first().map(|_| "capacity".to_owned()));
    for child in children {
        let owner = [tree.prefix, child, "."].concat();
        let of_labels = settings.starting_with([&owner, "accessible-node-labels."].concat());
        names.extend(of_labels.filter(|it| it.name.ends_with(".capacity")).map(|it| it.name[owner.len()..].to_owned()));
    }
    names.into_iter()
}

fn siblings(tree: &Tree, path: &str, setting: &str) -> Option<QueueMistake> {
    let mut stated: Vec<_> = tree.queues[path].iter().filter_map(|child| tree.stated(child, setting)).collect();
    let counted = stated.iter().filter(|capacity| number(&capacity.value) != Some(0.0));
    let modes: BTreeSet<_> = counted.map(|capacity| Mode::of(&capacity.value)).collect::<Option<_>>()?;
    if modes.len() > 1 {
        let values: Vec<_> = stated.iter().map(|capacity| capacity.value.as_str()).collect();
        return Some(mistake(path, Flaw::MixedModes, setting, values.join(", "), &stated));
    }
    let sum = stated.iter().map(|capacity| number(&capacity.value)).sum::<Option<f64>>()?;
    let has_none = path != "root" && tree.stated(path, setting).is_none_or(|own| number(&own.value) == Some(0.0));
    let may_be_zero =
        setting != "capacity" || has_none || tree.creates_children(path) || tree.is_on(path, "allow-zero-capacity-sum");
    if (sum - 100.0).abs() <= SUM_TOLERANCE + 1e-9 || sum == 0.0 && may_be_zero {
        return None;
    }
    stated.extend(tree.stated(path, "queues"));
    Some(mistake(path, Flaw::CapacitySum, setting, ((sum * 1e3).round() / 1e3 + 0.0).to_string(), &stated))
}

fn above_maximum(tree: &Tree, path: &str, cluster: Option<&Resources>) -> Option<QueueMistake> {
    let [least, most] =
        if tree.is_fair() { ["minResources", "maxResources"] } else { ["capacity", "maximum-capacity"] };
    let (least, most) = (tree.stated(path, least)?, tree.stated(path, most)?);
    let is_above = if tree.is_fair() {
        let (least, most) = (amount(least, cluster)?, amount(most, cluster)?);
        most.iter().any(|(kind, most)| least.get(kind) > most)
    } else {
        number(&most.value).filter(|&most| most >= 0.0)? < number(&least.value)?
    };
    let found = mistake(path, Flaw::AboveMaximum, &least.name, least.value.clone(), &[least, most]);
    is_above.then(|| QueueMistake { bound: Some(most.value.clone()), ..found })
}

fn minimums(tree: &Tree, path: &str, children: &[String], cluster: Option<&Resources>) -> Option<QueueMistake> {
    let stated: Vec<_> = children.iter().filter_map(|child| tree.stated(child, "minResources")).collect();
    let amounts: Vec<_> = stated.iter().filter_map(|minimum| amount(minimum, cluster)).collect();
    let (sum, cluster) = (amounts.iter().sum::<Resources>(), cluster.filter(|cluster| cluster.any_positive())?);
    let found = mistake(path, Flaw::MinimumsExceedCluster, "minResources", sum.to_string(), &stated);
    (!sum.fits_in(cluster)).then(|| QueueMistake { bound: Some(cluster.to_string()), ..found })
}

fn amount(property: &Property, cluster: Option<&Resources>) -> Option<Resources> {
    FairAmount::parse(&property.value)?.in_cluster(cluster)
}
