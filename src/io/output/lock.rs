//! Taking turns to change an archive. Two writers that each copied the old one would lose the
//! entries of the first to finish.

use std::fs::File;
use std::io;
use std::path::Path;

/// Advisory locks, which last until this is dropped.
pub(in crate::io) struct Locks(Vec<File>);

impl Locks {
    /// Waits until no other writer is changing any of these files.
    #[cfg(unix)]
    pub fn wait_for(paths: &[&Path]) -> io::Result<Self> {
        use super::identity::Identity;

        // A file that does not exist yet is guarded by its folder.
        let guards = || -> io::Result<std::collections::BTreeMap<Identity, File>> {
            let guard = |path: &&Path| {
                // NFS locks only files that are open for writing.
                let file = match super::if_exists(File::options().write(true).open(path))? {
                    Some(file) => file,
                    None => File::open(super::folder_of(path))?,
                };
                Ok((Identity::from(&file.metadata()?), file))
            };
            paths.iter().map(guard).collect()
        };
        loop {
            // Every writer locks in the order of identities, so no two wait for each other.
            let (identities, files): (Vec<_>, _) = guards()?.into_iter().unzip();
            let locks = Self(files);
            for file in &locks.0 {
                // Any other error is from a file system without locks, which is still written to.
                while file.lock().is_err_and(|cause| cause.kind() == io::ErrorKind::Interrupted) {}
            }
            // The writer before has probably put a new file in place of the one that is locked.
            if guards()?.into_keys().eq(identities) {
                return Ok(locks);
            }
        }
    }

    /// A lock on Windows would shut out readers too, so none is taken.
    #[cfg(not(unix))]
    pub fn wait_for(_: &[&Path]) -> io::Result<Self> {
        Ok(Self(Vec::new()))
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        for file in &self.0 {
            // Closing would not be enough, if the process has forked since.
            let _ = file.unlock();
        }
    }
}
