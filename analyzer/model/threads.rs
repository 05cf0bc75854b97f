//! Threads and goroutines at one moment.

/// One dump of one process.
#[derive(Clone, Debug, Default)]
pub struct ThreadDump {}
