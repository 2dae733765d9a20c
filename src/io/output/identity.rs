//! Whether two paths lead to one file.

use std::fs;

/// What tells a file or folder that exists from every other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] std::path::PathBuf);

impl Identity {
    /// That of the file which `path` leads to, after any links.
    #[cfg_attr(not(feature = "safetensors"), expect(dead_code))]
    pub fn of(path: &std::path::Path) -> std::io::Result<Self> {
        #[cfg(unix)]
        return fs::metadata(path).map(|found| Self::from(&found));
        #[cfg(not(unix))]
        return fs::canonicalize(path).map(Self);
    }
}

#[cfg(unix)]
impl From<&fs::Metadata> for Identity {
    fn from(found: &fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self((found.dev(), found.ino()))
    }
}
