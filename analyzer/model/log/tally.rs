//! When records were written, in bounded memory, and in a form that lets overlapping files count once.

use std::collections::VecDeque;

/// Up to this many different times are kept exactly.
const MAX_RUNS: usize = 1024;

/// Records that were written close together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub first_ms: i64,
    pub last_ms: i64,
    pub count: i64,
}

impl Run {
    fn absorb(&mut self, other: &Self) {
        self.first_ms = self.first_ms.min(other.first_ms);
        self.last_ms = self.last_ms.max(other.last_ms);
        self.count += other.count;
    }
}

/// The times of some records. It is exact while they are few, and coarsens as they become many.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub runs: Vec<Run>,
    /// Records without a time.
    pub undated: i64,
    /// Times that agree but for this many low bits share a run.
    coarseness: u32,
}

impl Tally {
    pub fn add(&mut self, at_ms: Option<i64>) {
        let Some(at_ms) = at_ms else {
            self.undated += 1;
            return;
        };
        let run = Run { first_ms: at_ms, last_ms: at_ms, count: 1 };
        match self.runs.last_mut() {
            Some(last) if last.first_ms >> self.coarseness == at_ms >> self.coarseness => last.absorb(&run),
            _ => self.runs.push(run),
        }
        if self.runs.len() > MAX_RUNS {
            self.coarsen();
        }
    }

    fn coarsen(&mut self) {
        self.runs.sort_unstable();
        while self.runs.len() > MAX_RUNS / 2 {
            self.coarseness += 1;
            let bits = self.coarseness;
            self.runs.dedup_by(|next, kept| {
                let together = next.first_ms >> bits == kept.first_ms >> bits;
                if together {
                    kept.absorb(next);
                }
                together
            });
        }
    }

    /// The runs of several files as one series, oldest first. Runs of different files that cover the same moment are
    /// taken for copies of the same records, so the count is never too high.
    pub fn union(files: &[Vec<Run>]) -> Vec<Run> {
        let mut runs: Vec<_> =
            files.iter().enumerate().flat_map(|(file, runs)| runs.iter().map(move |run| (*run, file))).collect();
        runs.sort_unstable();
        let mut merged: Vec<Run> = Vec::new();
        let mut by_file = vec![0; files.len()];
        for (run, file) in runs {
            match merged.last_mut() {
                Some(open) if run.first_ms <= open.last_ms => {
                    by_file[file] += run.count;
                    open.last_ms = open.last_ms.max(run.last_ms);
                    open.count = open.count.max(by_file[file]);
                }
                _ => {
                    by_file.fill(0);
                    by_file[file] = run.count;
                    merged.push(run);
                }
            }
        }
        merged
    }
}

/// The most records within any one window, counted in whole seconds as they go by.
#[derive(Clone, Debug, Default)]
pub struct Peak {
    seconds: VecDeque<(i64, i64)>,
    within: i64,
    pub most: i64,
}

impl Peak {
    pub fn add(&mut self, at_ms: i64, count: i64, window_secs: i64) {
        let second = at_ms.div_euclid(1000);
        while let Some((_, gone)) = self.seconds.pop_front_if(|(oldest, _)| (second - *oldest).abs() >= window_secs) {
            self.within -= gone;
        }
        match self.seconds.back_mut() {
            Some((newest, seen)) if *newest >= second => *seen += count,
            _ => self.seconds.push_back((second, count)),
        }
        self.within += count;
        self.most = self.most.max(self.within);
    }
}
