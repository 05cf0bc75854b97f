//! Folds the matching records of one file into groups, in bounded memory.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Scanner;
use super::record::Text;
use crate::model::log::{FURTHEST_ZONE_MS, Hits, Peak, Sighting, Tally, ZONE_STEP_MS};

/// For each pattern. Beyond it, the half that was seen least often and longest ago is forgotten.
const MAX_GROUPS: usize = 1000;

/// A record, with each pattern that it matches and its group there; the pattern `None` is for unknown errors.
pub struct Match {
    pub text: Arc<Text<'static>>,
    pub keys: Vec<(Option<usize>, String)>,
}

pub struct Groups<'a> {
    scanner: &'a Scanner,
    by_pattern: FxHashMap<Option<usize>, FxHashMap<String, Group>>,
}

#[derive(Default)]
struct Group {
    count: u64,
    tally: Tally,
    peak: Peak,
    kept: Vec<Arc<Text<'static>>>,
}

impl<'a> Groups<'a> {
    pub fn new(scanner: &'a Scanner) -> Self {
        Self { scanner, by_pattern: FxHashMap::default() }
    }

    pub fn add(&mut self, Match { text, keys }: Match) {
        let at_ms = text.header.map(|header| header.at_ms);
        // The log's zone is not known yet, so the last record is kept for each zone that it might be in.
        let zone_slot = |text: &Text| {
            let ahead = text.header?.at_ms.saturating_sub(self.scanner.focus.until_ms?).saturating_sub(1);
            Some(ahead.clamp(-FURTHEST_ZONE_MS - 1, FURTHEST_ZONE_MS).div_euclid(ZONE_STEP_MS))
        };
        for (pattern, key) in keys {
            let groups = self.by_pattern.entry(pattern).or_default();
            let group = groups.entry(key).or_default();
            group.count += 1;
            group.tally.add(at_ms);
            let window_secs = pattern.and_then(|index| self.scanner.patterns[index].rule.window_secs);
            if let Some((at_ms, window_secs)) = at_ms.zip(window_secs) {
                group.peak.add(at_ms, 1, window_secs);
            }
            match group.kept.iter_mut().skip(1).rfind(|kept| zone_slot(kept) == zone_slot(&text)) {
                // Files that were joined newest first must not make an old record the last.
                Some(kept) if kept.header.map(|header| header.at_ms) > at_ms => {}
                Some(kept) => *kept = text.clone(),
                None => group.kept.push(text.clone()),
            }
            if groups.len() > MAX_GROUPS {
                forget_half(groups);
            }
        }
    }

    pub fn finish(self) -> Vec<Hits> {
        let mut all = Vec::new();
        for (pattern, groups) in self.by_pattern {
            let sighting = |text: &Arc<Text>| {
                let found = pattern.and_then(|index| self.scanner.patterns[index].captures(text));
                let (start, captures) = found.unwrap_or_default();
                Sighting {
                    at_ms: text.header.map(|header| header.at_ms),
                    message: text.message().to_owned(),
                    cause: text.cause().map(str::to_owned),
                    captures,
                    evidence: text.evidence(start),
                }
            };
            all.extend(groups.into_iter().map(|(key, group)| {
                let sightings = group.kept.iter().map(sighting).collect();
                Hits { pattern, key, tally: group.tally, peak: group.peak.most, sightings }
            }));
        }
        all.sort_unstable_by(|one, other| (one.pattern, &one.key).cmp(&(other.pattern, &other.key)));
        all
    }
}

fn forget_half(groups: &mut FxHashMap<String, Group>) {
    let worth = |group: &Group| (group.count.ilog10(), group.kept.last().map(|text| text.source.offset));
    let mut worths: Vec<_> = groups.values().map(worth).collect();
    let median = *worths.select_nth_unstable(groups.len() / 2).1;
    groups.retain(|_, group| worth(group) >= median);
}
