//! Replacing files that other users have rights to. Only root can act as several users, so for
//! anyone else the tests that need them end early.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::Command;

use ufunctor::io;

use super::Folder;

/// A user's ID, which is that of their own group too, and the other group that they are in.
type User = (u32, u32);

const TEAM: u32 = 5000;
const OWNER: User = (5001, TEAM);
const COLLEAGUE: User = (5002, TEAM);
const OUTSIDER: User = (5003, 5003);

const REPLACE: &str = "./ufunctor eval 'uint8([7])' -o shared";

/// A folder that anyone may write to, with the command and a file called `shared`.
fn shared_file(owner: User, mode: u32) -> Option<Folder> {
    if !rustix::process::geteuid().is_root() {
        return None;
    }
    let folder = Folder::new();
    let script = r#"cp "$UFUNCTOR" . && printf old > shared && chmod 777 . ufunctor"#;
    assert_eq!(folder.shell(script).0, Some(0));
    chown(folder.path("shared"), Some(owner.0), Some(TEAM)).unwrap();
    fs::set_permissions(folder.path("shared"), Permissions::from_mode(mode)).unwrap();
    Some(folder)
}

/// Runs a script, and gives its standard error if it fails.
fn run_as((user, group): User, folder: &Folder, script: &str) -> Result<(), String> {
    let ids = [format!("--reuid={user}"), format!("--regid={user}"), format!("--groups={group}")];
    let mut command = Command::new("setpriv");
    let output =
        command.args(ids).args(["sh", "-c", script]).current_dir(&folder.0).output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

/// Whether the kernel lets a user read `shared`, and write to it.
fn rights(user: User, folder: &Folder) -> [bool; 2] {
    ["true < shared", "true >> shared"].map(|script| run_as(user, folder, script).is_ok())
}

fn owner_group_and_mode(folder: &Folder) -> (u32, u32, u32) {
    let found = fs::metadata(folder.path("shared")).unwrap();
    (found.uid(), found.gid(), found.mode() & 0o7777)
}

#[test]
fn root_keeps_the_owner_group_and_mode() {
    let Some(folder) = shared_file(OWNER, 0o2750) else { return };
    io::save(folder.path("shared"), &[7_u8]).unwrap();
    assert_eq!(owner_group_and_mode(&folder), (OWNER.0, TEAM, 0o2750));
}

#[test]
fn a_colleague_keeps_the_group_and_locks_no_owner_out() {
    for owner in [OWNER, (5004, 5004)] {
        let Some(folder) = shared_file(owner, 0o660) else { return };
        run_as(COLLEAGUE, &folder, REPLACE).unwrap();
        assert_eq!(folder.read("shared"), [7]);
        assert_eq!(owner_group_and_mode(&folder), (COLLEAGUE.0, TEAM, 0o660));
        assert_eq!([owner, OUTSIDER].map(|user| rights(user, &folder)), [[true; 2], [false; 2]]);
    }
}

#[test]
fn an_owner_outside_the_group_neither_takes_its_rights_nor_gives_them_away() {
    let Some(folder) = shared_file(OUTSIDER, 0o640) else { return };
    let outsiders_friend = (5004, OUTSIDER.0);
    for _ in 0..2 {
        run_as(OUTSIDER, &folder, REPLACE).unwrap();
        let all = [OUTSIDER, COLLEAGUE, outsiders_friend].map(|user| rights(user, &folder));
        assert_eq!(all, [[true, true], [true, false], [false, false]]);
    }
}

#[test]
fn what_a_user_may_not_replace_is_refused_before_any_output_is_written() {
    for (mode, folder_mode, cause) in
        [(0o666, 0o1777, "sticky"), (0o644, 0o777, "denied"), (0o666, 0o755, "denied")]
    {
        let Some(folder) = shared_file(OWNER, mode) else { return };
        let script = format!("mkdir -m 777 own; chmod {folder_mode:o} .");
        assert_eq!(folder.shell(&script).0, Some(0));
        let files = folder.files();
        // Computing would fail with another message.
        let script = "./ufunctor eval '[1], arange(3) ** -arange(3)' -o own/first.npy -o shared";
        let message = run_as(COLLEAGUE, &folder, script).unwrap_err();
        assert!(message.contains("shared: ") && message.contains(cause), "{message}");
        assert_eq!((&*folder.read("shared"), folder.files()), (&b"old"[..], files));
        assert!(!folder.path("own/first.npy").exists());
    }
}

#[test]
fn a_replaced_file_has_its_own_access_list_and_attributes_and_not_its_folders() {
    // As `setfacl -m u:5003:r` makes of the mode 600: a version, then tags, rights and IDs.
    let entries = [(1_u16, 6_u16, !0_u32), (2, 4, 5003), (4, 0, !0), (16, 4, !0), (32, 0, !0)];
    let mut list = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        list.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    let (folder, access) = (Folder::new(), "system.posix_acl_access");
    let (listed, plain) = (folder.path("a.npy"), folder.path("plain.npy"));
    io::save(&plain, &[1]).unwrap();
    xattr::set(&listed, access, &list).unwrap();
    xattr::set(&listed, "user.origin", b"survey").unwrap();
    io::save(&listed, &[2]).unwrap();
    assert_eq!(xattr::get(&listed, access).unwrap().as_ref(), Some(&list));
    assert_eq!(xattr::get(&listed, "user.origin").unwrap().unwrap(), b"survey");

    xattr::set(&folder.0, "system.posix_acl_default", &list).unwrap();
    io::save(&plain, &[2]).unwrap();
    assert_eq!(xattr::get(&plain, access).unwrap(), None);
}
