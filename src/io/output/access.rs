//! Giving a new file the owner, group and permissions of the one that it replaces.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use super::refusal;

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(super) fn inherit(new: &File, old_path: &Path, old: &Metadata) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    copy_attributes(new, old_path);

    // These are two calls, since any member may set the group, and only root the owner.
    let _ = fchown(new, None, Some(old.gid()));
    let _ = fchown(new, Some(old.uid()), None);
    let now = new.metadata()?;
    let (has_owner, has_group) = (now.uid() == old.uid(), now.gid() == old.gid());

    // A set-user-ID bit must not pass to another user.
    let mode = old.mode() & if has_owner && has_group { 0o7777 } else { 0o777 };
    if now.mode() & 0o7777 != mode {
        new.set_permissions(Permissions::from_mode(mode))?;
    }

    #[cfg(target_os = "linux")]
    if super::acl::inherit(new, old_path, old)? {
        return Ok(());
    }
    let group_matters = (mode >> 3) & 0o7 != mode & 0o7;
    if group_matters && !has_group {
        let reason =
            format!("replacing it would lock out its group, {}, which you are not in", old.gid());
        return refusal(ErrorKind::PermissionDenied, &reason);
    }
    Ok(())
}

/// Copies the user's own attributes, and those that control access, where that is allowed.
#[cfg(target_os = "linux")]
fn copy_attributes(new: &File, old_path: &Path) {
    use xattr::FileExt;
    const COPIED: [&[u8]; 3] = [b"user.", b"security.selinux", b"system.nfs4_acl"];
    for name in xattr::list(old_path).into_iter().flatten() {
        if COPIED.iter().any(|start| name.as_encoded_bytes().starts_with(start))
            && let Ok(Some(value)) = xattr::get(old_path, &name)
        {
            let _ = new.set_xattr(&name, &value);
        }
    }
}
