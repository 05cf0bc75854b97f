//! Thread and goroutine dumps.

use super::Format;

pub const FORMATS: &[Format] = &[];

/// Whether a block may begin at this line without cutting a thread in two.
pub fn starts_record(_line: &[u8]) -> bool {
    false
}

/// The dumps of one streamed file. Blocks are scanned in parallel, then added in order.
#[derive(Default)]
pub struct DumpReader {}

/// The threads in one block.
pub struct Scanned {}

/// Costs next to nothing on a block that holds no dump.
pub fn scan_block(_block: crate::bundle::Block) -> Scanned {
    Scanned {}
}

impl DumpReader {
    pub fn add(&mut self, _scanned: Scanned) {}

    /// Puts the dumps into the artifact.
    pub fn finish(self, _artifact: &mut crate::model::Artifact) {}
}
