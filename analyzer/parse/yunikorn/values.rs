//! The values that recur in every reply: resources, times and partition names.

use crate::model::{ResourceType, Resources, Units};
use crate::parse::document::Element;

/// A map of type to amount. Up to 1.6 the usage replies wrap it in `Resources`.
pub fn resources(map: Element) -> Resources {
    let mut amounts = nothing();
    map.fields(|name, amount| {
        if amount.is_nested() {
            amounts += &resources(amount);
        } else if let Some(amount) = amount.int() {
            amounts.set(ResourceType::named(name), amount);
        }
    });
    amounts
}

/// A maximum, a guarantee or a history, where an empty map means that there is none.
pub fn stated_resources(map: Element) -> Option<Resources> {
    Some(resources(map)).filter(|amounts| !amounts.is_empty())
}

pub fn nothing() -> Resources {
    Resources::empty(Units::Kubernetes)
}

/// Nanoseconds since the epoch, as milliseconds. Go's zero time and numbers past the range are no time at all.
pub fn time_ms(nanoseconds: Element) -> Option<i64> {
    nanoseconds.int().filter(|&time| time > 0 && time < i64::MAX).map(|time| time / 1_000_000)
}

/// A cap on applications, where zero means that there is none.
pub fn cap(count: Element) -> Option<i64> {
    count.int().filter(|&count| count > 0)
}

pub fn flag(value: Element) -> bool {
    value.boolean() == Some(true)
}

/// The model's name for a partition, which YuniKorn may write as `[mycluster]default`.
pub fn partition_name(name: Element) -> String {
    let name = name.text().unwrap_or_default();
    let bare = name.rsplit_once(']').map_or(name.as_str(), |(_, bare)| bare);
    if bare == "default" { String::new() } else { bare.to_owned() }
}
