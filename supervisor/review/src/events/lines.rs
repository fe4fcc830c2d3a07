//! Splits a stream into lines in bounded memory.

use std::io::{self, BufRead, Read};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt};

/// The longest event that is understood, in bytes. An image that was read is in its event twice.
pub const LONGEST_EVENT: usize = 16 << 20;
const READ_AHEAD: usize = 256 << 10;

/// The lines of a running agent's output.
pub struct Lines<R> {
    reader: tokio::io::BufReader<R>,
    line: Line,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// Reads from `reader`, which need not be buffered.
    pub fn new(reader: R) -> Self {
        let reader = tokio::io::BufReader::with_capacity(READ_AHEAD, reader);
        Self { reader, line: Line::default() }
    }

    /// The next line without its newline, or `None` at the end. Nothing is lost if this is
    /// cancelled, so it can stand in a `select!`.
    ///
    /// A line that passes [`LONGEST_EVENT`] comes at once, cut one byte past that length, which
    /// every parser reports as oversized.
    pub async fn next(&mut self) -> io::Result<Option<&[u8]>> {
        loop {
            let mut room = (&mut self.reader).take(self.line.make_room());
            room.read_until(b'\n', &mut self.line.bytes).await?;
            if self.line.bytes.is_empty() {
                return Ok(None);
            } else if self.line.close() {
                return Ok(Some(&self.line.bytes));
            }
        }
    }
}

/// [`Lines`] for a recorded stream, read on this thread.
pub struct RecordedLines<R> {
    reader: io::BufReader<R>,
    line: Line,
}

impl<R: Read> RecordedLines<R> {
    /// Reads from `reader`, which need not be buffered.
    pub fn new(reader: R) -> Self {
        Self { reader: io::BufReader::with_capacity(READ_AHEAD, reader), line: Line::default() }
    }

    /// As [`Lines::next`].
    pub fn read(&mut self) -> io::Result<Option<&[u8]>> {
        loop {
            let mut room = self.reader.by_ref().take(self.line.make_room());
            if room.read_until(b'\n', &mut self.line.bytes)? == 0 {
                return Ok(None);
            } else if self.line.close() {
                return Ok(Some(&self.line.bytes));
            }
        }
    }
}

#[derive(Default)]
struct Line {
    bytes: Vec<u8>,
    closed: bool,
    /// The last piece had no newline, so the next is the rest of an oversized line.
    cut: bool,
}

impl Line {
    /// Forgets a line that has been dealt with, and says how many more bytes may be read.
    fn make_room(&mut self) -> u64 {
        if std::mem::take(&mut self.closed) {
            self.bytes.clear();
        }
        (LONGEST_EVENT + 1 - self.bytes.len()) as u64
    }

    /// Ends the piece that was read, and says whether it is the start of a line.
    fn close(&mut self) -> bool {
        self.closed = true;
        let whole = self.bytes.pop_if(|last| *last == b'\n').is_some();
        !std::mem::replace(&mut self.cut, !whole)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test]
    async fn an_oversized_line_comes_once_and_the_next_is_whole() {
        let line = |length: usize| [vec![b'x'; length], vec![b'\n']].concat();
        let lengths = [3, 0, LONGEST_EVENT, LONGEST_EVENT + 1, 2 * LONGEST_EVENT + 9];
        let stream = [lengths.map(line).concat(), b"end".to_vec()].concat();
        let (mut live, mut recorded) = (Lines::new(&stream[..]), RecordedLines::new(&stream[..]));
        for length in [3, 0, LONGEST_EVENT, LONGEST_EVENT + 1, LONGEST_EVENT + 1, 3] {
            assert_eq!(live.next().await.unwrap().map(<[u8]>::len), Some(length));
            assert_eq!(recorded.read().unwrap().map(<[u8]>::len), Some(length));
        }
        assert_eq!((live.next().await.unwrap(), recorded.read().unwrap()), (None, None));
    }

    #[tokio::test]
    async fn a_cancelled_read_loses_nothing() {
        let (mut agent, output) = tokio::io::duplex(64);
        let mut lines = Lines::new(output);
        agent.write_all(b"first half, ").await.unwrap();
        assert!(tokio::time::timeout(Duration::from_millis(5), lines.next()).await.is_err());
        agent.write_all(b"second half\n").await.unwrap();
        assert_eq!(lines.next().await.unwrap().unwrap(), b"first half, second half");
    }
}
