//! Finds many literals at once, at a speed that does not depend on how many there are.
//!
//! An automaton reads every byte, and slows tenfold between twenty literals and two hundred. The sieve reads one word
//! in every stride instead: wherever a literal of `width + stride - 1` bytes lies, it covers one of those words, so
//! it is enough to look the word up among `stride` pieces of each literal. Letter case is ignored.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// The width of a word and the stride, for long, middling and short literals. A tier without literals costs nothing.
const TIERS: [(usize, usize); 3] = [(8, 8), (6, 4), (3, 2)];

/// Shorter literals cannot be sieved.
pub const SHORTEST: usize = span(TIERS[2]);
/// From this length on a literal costs next to nothing.
pub const LONG: usize = span(TIERS[0]);

const FILTER_BITS: u32 = 18;

/// Text that most lines of a scheduler's log hold. The pieces of a literal are chosen to avoid it.
const EVERYDAY: &str = " INFO org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler: \
    AbstractLeafQueue: LeafQueue: maxApplications= for application_1 Application appattempt_1 application attempt \
    container container_1 Container Transitioned from NEW to capacity <memory:1, vCores:1> resource=<memory: \
    clusterResource=< allocation allocationKey\": \"appID\": \" applicationID";

const fn span((width, stride): (usize, usize)) -> usize {
    width + stride - 1
}

pub struct Sieve<T> {
    literals: Vec<(Vec<u8>, T)>,
    tiers: [Option<Tier>; TIERS.len()],
}

struct Tier {
    /// One bit for the hash of each piece; it fits the first-level cache.
    filter: Box<[u64; 1 << (FILTER_BITS - 6)]>,
    /// The literals that hold a piece, and where.
    pieces: FxHashMap<u64, SmallVec<[(u32, u32); 2]>>,
}

impl<T: Copy> Sieve<T> {
    /// Each literal has at least [`SHORTEST`] bytes, and comes with what to report for it.
    pub fn new(literals: Vec<(Vec<u8>, T)>) -> Self {
        let tier_of = |literal: &[u8]| TIERS.iter().position(|&tier| literal.len() >= span(tier));
        let tiers = std::array::from_fn(|tier| {
            let all = literals.iter().map(|(literal, _)| literal.as_slice()).enumerate();
            let own: Vec<_> = all.filter(|(_, literal)| tier_of(literal) == Some(tier)).collect();
            (!own.is_empty()).then(|| Tier::new(&own, TIERS[tier]))
        });
        Self { literals, tiers }
    }

    /// Where each literal begins, in order.
    pub fn find(&self, bytes: &[u8]) -> Vec<(usize, T)> {
        let mut found = Vec::new();
        self.sift::<0>(bytes, &mut found);
        self.sift::<1>(bytes, &mut found);
        self.sift::<2>(bytes, &mut found);
        found.sort_unstable();
        found.into_iter().map(|(at, literal)| (at, self.literals[literal].1)).collect()
    }

    fn sift<const TIER: usize>(&self, bytes: &[u8], found: &mut Vec<(usize, usize)>) {
        let Some(tier) = &self.tiers[TIER] else { return };
        let (width, stride) = TIERS[TIER];
        let mut at = 0;
        while let Some(eight) = bytes.get(at..at + 8).and_then(<[u8]>::as_array) {
            let word = folded(*eight, width);
            if tier.may_hold(word) {
                self.confirm(tier, word, bytes, at, found);
            }
            at += stride;
        }
        while let Some(piece) = bytes.get(at..at + width) {
            self.confirm(tier, word_of(piece), bytes, at, found);
            at += stride;
        }
    }

    #[cold]
    fn confirm(&self, tier: &Tier, word: u64, bytes: &[u8], at: usize, found: &mut Vec<(usize, usize)>) {
        for &(index, offset) in tier.pieces.get(&word).into_iter().flatten() {
            let literal = &self.literals[index as usize].0;
            if let Some(start) = at.checked_sub(offset as usize)
                && bytes.get(start..start + literal.len()).is_some_and(|there| there.eq_ignore_ascii_case(literal))
            {
                found.push((start, index as usize));
            }
        }
    }
}

impl Tier {
    fn new(literals: &[(usize, &[u8])], (width, stride): (usize, usize)) -> Self {
        let everyday: FxHashSet<_> = EVERYDAY.as_bytes().windows(width).map(word_of).collect();
        let mut tier = Self { filter: Box::new([0; _]), pieces: FxHashMap::default() };
        for &(index, literal) in literals {
            let words: Vec<_> = literal.windows(width).map(word_of).collect();
            let common: Vec<_> = words.iter().map(|word| usize::from(everyday.contains(word))).collect();
            let runs = common.windows(stride).map(|run| run.iter().sum::<usize>()).enumerate();
            let rarest = runs.min_by_key(|&(start, common)| (common, Reverse(start))).map_or(0, |(start, _)| start);
            for (offset, &word) in words.iter().enumerate().skip(rarest).take(stride) {
                tier.filter[slot(word) / 64] |= 1 << (slot(word) % 64);
                tier.pieces.entry(word).or_default().push((index as u32, offset as u32));
            }
        }
        tier
    }

    fn may_hold(&self, word: u64) -> bool {
        self.filter[slot(word) / 64] & (1 << (slot(word) % 64)) != 0
    }
}

fn slot(word: u64) -> usize {
    (word.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - FILTER_BITS)) as usize
}

/// The first `width` bytes, each with the bit set that tells small letters from capitals.
fn folded(eight: [u8; 8], width: usize) -> u64 {
    (u64::from_le_bytes(eight) | 0x2020_2020_2020_2020) << (64 - 8 * width)
}

fn word_of(piece: &[u8]) -> u64 {
    let mut eight = [0; 8];
    eight[..piece.len()].copy_from_slice(piece);
    folded(eight, piece.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_plain_search_finds() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let text: Vec<u8> = (0..random.usize(30..200)).map(|_| b"abAB \n"[random.usize(..6)]).collect();
            let literals: Vec<_> = (0..8)
                .map(|index| {
                    let length = random.usize(SHORTEST..25);
                    (text[random.usize(..=text.len() - length)..][..length].to_ascii_lowercase(), index)
                })
                .collect();
            let lower = text.to_ascii_lowercase();
            let places = (0..text.len()).flat_map(|at| (0..8).map(move |index| (at, index)));
            let plain: Vec<_> = places.filter(|&(at, index)| lower[at..].starts_with(&literals[index].0)).collect();
            assert_eq!(Sieve::new(literals).find(&text), plain);
        }
    }
}
