//! Redacts every file without a NUL under some folders, to see what is masked and how fast.
//!
//! Prints each masked line, unmasked, so run it only on public code. The totals go to standard error.

use std::error::Error;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use bstr::ByteSlice;
use oqx_snapshot::redact::Redactor;

#[derive(Default)]
struct Totals {
    files: usize,
    bytes: usize,
    touched: usize,
    marks: usize,
    time: Duration,
}

fn main() -> Result<(), Box<dyn Error>> {
    for folder in env::args().skip(1) {
        let mut totals = Totals::default();
        survey(Path::new(&folder), &mut totals)?;
        let Totals { files, bytes, touched, marks, time } = totals;
        let megabytes = bytes as f64 / 1e6;
        let speed = megabytes / time.as_secs_f64();
        eprintln!(
            "{folder}: {files} files, {megabytes:.0} MB, {speed:.0} MB/s; {marks} redactions in {touched} files"
        );
    }
    Ok(())
}

fn survey(path: &Path, totals: &mut Totals) -> io::Result<()> {
    let kind = path.symlink_metadata()?.file_type();
    if kind.is_dir() && !path.ends_with(".git") {
        fs::read_dir(path)?.try_for_each(|entry| survey(&entry?.path(), totals))?;
    } else if kind.is_file()
        && let text = fs::read(path)?
        && !text.contains(&0)
    {
        let start = Instant::now();
        let marks = Redactor::default().redact_file(path.as_os_str().as_bytes(), &text).marks;
        totals.time += start.elapsed();
        totals.files += 1;
        totals.bytes += text.len();
        totals.touched += usize::from(!marks.is_empty());
        totals.marks += marks.len();
        for mark in marks {
            let before = &text[mark.span.start.saturating_sub(50)..mark.span.start];
            let before = before.rsplit_str("\n").next().unwrap_or_default().trim_start().as_bstr();
            let secret = text[mark.span].lines().next().unwrap_or_default();
            let secret = secret[..secret.len().min(60)].as_bstr();
            println!("{}\t{}:{}\t{before}«{secret}»", mark.rule, path.display(), mark.line);
        }
    }
    Ok(())
}
