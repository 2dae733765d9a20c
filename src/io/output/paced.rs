//! Sending bytes on to the disk while more are being made, so that little is left to wait for at the end.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Take, Write};
use std::sync::Arc;

const BYTES_WORTH_SENDING: u64 = 4 << 20;

/// A file that is being written.
pub(in crate::io) struct Paced {
    file: Arc<File>,
    /// The bytes since the last were sent on, if the file will be waited for.
    unsent: Option<u64>,
}

impl Paced {
    pub(super) fn new(file: &Arc<File>, is_hurried: bool) -> Self {
        Self { file: file.clone(), unsent: is_hurried.then_some(0) }
    }

    pub(super) fn copy(&mut self, from: &mut Take<&File>) -> io::Result<u64> {
        let copied = io::copy(from, &mut &*self.file)?;
        self.count(copied);
        Ok(copied)
    }

    fn count(&mut self, bytes: u64) {
        self.unsent = self.unsent.map(|unsent| unsent + bytes);
        if self.unsent >= Some(BYTES_WORTH_SENDING) {
            self.unsent = Some(0);
            #[cfg(target_os = "linux")]
            start_sending(&self.file);
        }
    }
}

/// It is only a hint. A disk's errors come when the file is synced.
#[cfg(target_os = "linux")]
fn start_sending(file: &File) {
    use std::os::fd::AsRawFd;
    // SAFETY: the descriptor is open, and the call touches no memory of ours.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

impl Write for Paced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(BYTES_WORTH_SENDING as usize)];
        let written = self.file.write(piece)?;
        self.count(written as u64);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Paced {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
