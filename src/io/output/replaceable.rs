//! Whether a file can be renamed into place. This is found out first, since a refusal at the end
//! would come after the work, and after other outputs had been replaced.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::{folder_of, if_exists, refusal};

pub(super) fn check(path: &Path) -> io::Result<()> {
    if if_exists(fs::metadata(folder_of(path)))?.is_none() {
        return refusal(ErrorKind::NotFound, "its folder does not exist");
    }
    // Opening refuses what a plain write would, such as a read-only file.
    let existing = if_exists(File::options().write(true).open(path))?;
    check_name(path)?;
    #[cfg(target_os = "linux")]
    check_attributes(path)?;
    match existing {
        #[cfg(unix)]
        Some(existing) => check_sticky_folder(path, &existing),
        _ => Ok(()),
    }
}

/// Refuses a file that would fill its disk before it was whole.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(super) fn check_room(path: &Path, bytes: u64) -> io::Result<()> {
    // Some file systems give no sizes.
    #[cfg(unix)]
    if let Ok(disk) = rustix::fs::statvfs(folder_of(path))
        && let blocks =
            if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail }
        && let free = blocks.saturating_mul(disk.f_frsize)
        && disk.f_blocks > 0
        && bytes > free
    {
        return refusal(
            ErrorKind::StorageFull,
            &format!("it takes {bytes} bytes, and its disk has space for {free}"),
        );
    }
    Ok(())
}

/// The start of the name that the new file has just before it takes its own.
pub(super) fn temporary_prefix(path: &Path) -> OsString {
    OsString::from_iter([".".as_ref(), path.file_name().unwrap_or_default(), ".".as_ref()])
}

fn check_name(path: &Path) -> io::Result<()> {
    let mut temporary = temporary_prefix(path);
    temporary.push("XXXXXX");
    match fs::symlink_metadata(path.with_file_name(temporary)) {
        Err(cause) if cause.kind() == ErrorKind::InvalidFilename => refusal(
            ErrorKind::InvalidFilename,
            "its name is too long; its temporary file needs one that is 8 bytes longer",
        ),
        _ => Ok(()),
    }
}

/// In a folder such as `/tmp`, being allowed to write to a file is not being allowed to replace it.
#[cfg(unix)]
fn check_sticky_folder(path: &Path, existing: &File) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    const STICKY: u32 = 0o1000;
    let (folder, user) = (fs::metadata(folder_of(path))?, rustix::process::geteuid());
    let is_owner = [folder.uid(), existing.metadata()?.uid()].contains(&user.as_raw());
    if folder.mode() & STICKY != 0 && !is_owner && !user.is_root() {
        return refusal(
            ErrorKind::PermissionDenied,
            "it is another user's file in a sticky folder, where only its owner may replace it",
        );
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn check_attributes(path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
    let has = |path, attribute| {
        statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
            .is_ok_and(|found| found.stx_attributes.contains(attribute))
    };
    if has(folder_of(path), StatxAttributes::APPEND) {
        refusal(ErrorKind::PermissionDenied, "its folder is append-only")
    } else if has(path, StatxAttributes::MOUNT_ROOT) {
        refusal(ErrorKind::ResourceBusy, "it is mounted by itself; mount its folder instead")
    } else {
        Ok(())
    }
}
