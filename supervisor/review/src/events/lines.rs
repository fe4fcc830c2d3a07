//! Splits a stream into lines in bounded memory.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

/// The longest event that is understood, in bytes. An image that was read is in its event twice.
pub const LONGEST_EVENT: usize = 16 << 20;
const READ_AHEAD: usize = 256 << 10;

/// The lines of an agent's output.
pub struct Lines<R> {
    reader: BufReader<R>,
    line: Vec<u8>,
    handed_out: bool,
    /// The start of the current line was handed out as oversized, so its rest is no event.
    skipping: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// Reads from `reader`, which need not be buffered.
    pub fn new(reader: R) -> Self {
        let reader = BufReader::with_capacity(READ_AHEAD, reader);
        Self { reader, line: Vec::new(), handed_out: false, skipping: false }
    }

    /// The next line without its newline, or `None` at the end. Nothing is lost if this is
    /// cancelled, so it can stand in a `select!`.
    ///
    /// A line that passes [`LONGEST_EVENT`] comes at once, cut one byte past that length, which
    /// every parser reports as oversized.
    pub async fn next(&mut self) -> io::Result<Option<&[u8]>> {
        loop {
            if std::mem::take(&mut self.handed_out) {
                self.line.clear();
            }
            let room = (LONGEST_EVENT + 1 - self.line.len()) as u64;
            (&mut self.reader).take(room).read_until(b'\n', &mut self.line).await?;
            if self.line.is_empty() {
                return Ok(None);
            }
            self.handed_out = true;
            let whole = self.line.pop_if(|last| *last == b'\n').is_some();
            if !std::mem::replace(&mut self.skipping, !whole) {
                return Ok(Some(&self.line));
            }
        }
    }
}
