//! Linux's access control lists. Only root can give a file away, so a replaced file may have to
//! change its owner or group. The old ones then keep their rights by being named in its list.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use xattr::FileExt;

const ATTRIBUTE: &str = "system.posix_acl_access";
const VERSION: [u8; 4] = 2_u32.to_le_bytes();

/// A tag, and the ID of a named user or group. The kernel wants them in this order.
type Who = (u16, u32);

const NO_ID: u32 = u32::MAX;
const OWNER: Who = (0x01, NO_ID);
const NAMED_USER: u16 = 0x02;
const GROUP: Who = (0x04, NO_ID);
const NAMED_GROUP: u16 = 0x08;
/// The most that anyone gets, except for the owner and others.
const MASK: Who = (0x10, NO_ID);
const OTHERS: Who = (0x20, NO_ID);

/// Who may read, write and execute, as the bits 4, 2 and 1.
struct List(BTreeMap<Who, u16>);

/// Gives `new` a list with which nobody loses rights. Returns false if it can have no list.
pub(super) fn inherit(new: &File, old_path: &Path, old: &Metadata) -> io::Result<bool> {
    let stored = xattr::get(old_path, ATTRIBUTE).ok().flatten();
    let mut list = List::new(old.mode(), stored.as_deref().unwrap_or_default());
    let now = new.metadata()?;
    list.name(
        (now.uid() != old.uid()).then(|| old.uid()),
        (now.gid() != old.gid()).then(|| old.gid()),
    );
    // A list that the mode can express is not stored, but still clears what the folder handed down.
    match new.set_xattr(ATTRIBUTE, &list.to_bytes()) {
        Ok(()) => Ok(true),
        Err(_) if stored.is_none() => Ok(false),
        Err(cause) => Err(io::Error::new(
            cause.kind(),
            format!("its access control list cannot be kept: {cause}"),
        )),
    }
}

impl List {
    fn new(mode: u32, stored: &[u8]) -> Self {
        let bits = |shift: u32| (mode >> shift & 0o7) as u16;
        let mut list = BTreeMap::from([(OWNER, bits(6)), (GROUP, bits(3)), (OTHERS, bits(0))]);
        let entries = stored.strip_prefix(&VERSION).unwrap_or_default().as_chunks::<8>().0;
        list.extend(entries.iter().map(|&[t0, t1, r0, r1, id @ ..]| {
            ((u16::from_le_bytes([t0, t1]), u32::from_le_bytes(id)), u16::from_le_bytes([r0, r1]))
        }));
        Self(list)
    }

    /// Names a former owner or group, unless everybody has the same rights.
    fn name(&mut self, owner: Option<u32>, group: Option<u32>) {
        let list = &mut self.0;
        let others = list[&OTHERS];
        if (owner.is_none() && group.is_none()) || list.values().all(|&rights| rights == others) {
            return;
        }
        // The mask may have to widen, which must give nobody more.
        let is_masked = |who: &Who| ![OWNER, OTHERS].contains(who);
        if let Some(mask) = list.remove(&MASK) {
            list.iter_mut()
                .filter(|(who, _)| is_masked(who))
                .for_each(|(_, rights)| *rights &= mask);
        }
        if let Some(owner) = owner {
            list.insert((NAMED_USER, owner), list[&OWNER]);
        }
        if let Some(group) = group {
            // The file's new group had the rights of others, and gains none.
            let rights = list.insert(GROUP, others).unwrap_or_default();
            *list.entry((NAMED_GROUP, group)).or_default() |= rights;
        }
        let masked = list.iter().filter(|(who, _)| is_masked(who));
        let mask = masked.fold(0, |mask, (_, rights)| mask | rights);
        list.insert(MASK, mask);
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = VERSION.to_vec();
        for ((tag, id), rights) in &self.0 {
            bytes.extend(
                [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat(),
            );
        }
        bytes
    }
}
