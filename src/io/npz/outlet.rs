//! Abandoning a zip writer. When it is dropped it finishes its file, and complains on standard error if it
//! cannot. So it writes through an outlet that can be closed, after which its bytes go nowhere.

use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Closes its outlet when it is dropped, which must be before the zip writer is.
pub(super) struct Valve(Arc<AtomicBool>);

/// Passes bytes on until the first error, or until its valve closes it.
pub(super) struct Outlet<W> {
    file: W,
    is_closed: Arc<AtomicBool>,
    /// The zip writer goes on checking these.
    position: u64,
    len: u64,
}

impl Valve {
    /// Whether every byte has reached the file.
    pub fn check(&self) -> io::Result<()> {
        if self.0.load(Relaxed) { Err(io::Error::other("an earlier write failed")) } else { Ok(()) }
    }
}

impl Drop for Valve {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl<W> Outlet<W> {
    pub fn new(file: W) -> (Valve, Self) {
        let is_closed = Arc::new(AtomicBool::new(false));
        (Valve(is_closed.clone()), Self { file, is_closed, position: 0, len: 0 })
    }

    fn pass<T>(
        &mut self,
        if_closed: T,
        act: impl FnOnce(&mut W) -> io::Result<T>,
    ) -> io::Result<T> {
        if self.is_closed.load(Relaxed) {
            return Ok(if_closed);
        }
        act(&mut self.file).inspect_err(|cause| {
            self.is_closed.store(cause.kind() != ErrorKind::Interrupted, Relaxed)
        })
    }
}

impl<W: Write> Write for Outlet<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.pass(bytes.len(), |file| file.write(bytes))?;
        self.position += written as u64;
        self.len = self.len.max(self.position);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass((), W::flush)
    }
}

impl<W: Seek> Seek for Outlet<W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let expected = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
            SeekFrom::End(offset) => self.len.saturating_add_signed(offset),
        };
        self.position = self.pass(expected, |file| file.seek(to))?;
        Ok(self.position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.position)
    }
}
