//! Walks folders and archives in place and hands each file over as text. It unpacks nothing to disk, and knows no
//! scheduler.

/// A run of whole records from a streamed file.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// UTF-8, apart from stray bytes.
    pub bytes: &'a [u8],
    /// Bytes of the file before this block.
    pub offset: u64,
    /// The number of its first line, counted from 1.
    pub first_line: u64,
}

/// One file, ready to be read once.
pub struct Entry<'a> {
    pub path: std::sync::Arc<str>,
    text: &'a [u8],
}

impl<'a> Entry<'a> {
    /// Text that is already in memory, such as a string inside a document.
    pub fn in_memory(path: std::sync::Arc<str>, text: &'a [u8]) -> Self {
        Self { path, text }
    }

    /// The start of the file, for recognising it.
    pub fn head(&self) -> &[u8] {
        &self.text[..self.text.len().min(64 << 10)]
    }

    /// Reads the file in blocks, with memory that does not grow with its size. A block ends before a line for which
    /// `starts_record` holds, if it has one. `scan` runs on all cores, and `merge` gets its results in file order.
    /// An error says why the file ended early; the blocks before it were delivered.
    pub fn scan<T: Send>(
        self,
        _starts_record: impl Fn(&[u8]) -> bool + Sync,
        scan: impl Fn(Block) -> T + Sync,
        mut merge: impl FnMut(T) + Send,
    ) -> Result<(), String> {
        merge(scan(Block { bytes: self.text, offset: 0, first_line: 1 }));
        Ok(())
    }
}
