//! Naming the shards and the index, so that a checkpoint is whole even while it is replaced.
//!
//! Only one file can be renamed at a time, and a mixture of old and new shards would load without complaint. So
//! the old shards first get second names, and the index is pointed at those. The new index then ends that in one step.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::write::is_numbered;
use super::{Text, plain_name};
use crate::io::output::{Identity, Staged};
use crate::io::source::Source;
use crate::io::target::{self, Target};
use crate::{Result, error};

/// An index that waits for its shards.
pub(in crate::io) struct NewIndex {
    pub target: Target,
    pub text: String,
    /// The shards that the checkpoint is made from. None is removed as stale.
    pub inputs: Vec<Identity>,
}

impl NewIndex {
    /// Names the shards and then the index, and removes the old index's shards that nothing names any more.
    pub fn commit(self, mut shards: Vec<(Target, Staged)>) -> Result<()> {
        let Self { target: index, text, inputs } = self;
        let last = staged(&index, &text).map_err(|cause| index.failed(cause))?;
        let old = index.path.is_file().then(|| Text::read(&Source::open(&index.path)?));
        let old = old.and_then(Result::ok).unwrap_or_default();
        let doomed: HashSet<_> =
            shards.iter().filter_map(|(shard, _)| Identity::of(&shard.path).ok()).collect();
        let is_spare = |own: Identity| !doomed.contains(&own) && !inputs.contains(&own);
        let names: BTreeSet<&str> = old.weight_map.values().map(|name| plain_name(name)).collect();
        let stale: Vec<PathBuf> = (names.into_iter().filter(|name| is_numbered(&index.path, name)))
            .map(|name| index.path.with_file_name(name))
            .filter(|path| Identity::of(path).is_ok_and(is_spare))
            .collect();

        let shelter = Shelter::new(&index, old, &doomed).map_err(|cause| index.failed(cause))?;
        shards.push((index, last));
        shelter.end(target::commit_all(shards))?;
        // The new checkpoint is whole with or without these.
        stale.iter().for_each(|path| _ = fs::remove_file(path));
        Ok(())
    }
}

/// The folder of the second names, if one was needed. Dropping this keeps it, since the index leads there.
#[must_use]
struct Shelter(Option<PathBuf>);

impl Shelter {
    /// Makes the index, which has this text, independent of the doomed files.
    fn new(index: &Target, mut text: Text, doomed: &HashSet<Identity>) -> Result<Self> {
        let is_doomed = |name: &String| {
            Identity::of(&index.path.with_file_name(name)).is_ok_and(|own| doomed.contains(&own))
        };
        let names: BTreeSet<String> = text.weight_map.values().cloned().collect();
        let names: Vec<String> = names.into_iter().filter(is_doomed).collect();
        if names.is_empty() {
            return Ok(Self(None));
        }

        let folder = tempfile::Builder::new()
            .prefix("old-shards-")
            .tempdir_in(index.path.with_file_name("."))?;
        let prefix = folder.path().file_name().unwrap_or_default().to_string_lossy();
        let second_name = |number: usize| format!("{prefix}/{number:05}.safetensors");
        for (number, name) in names.iter().enumerate() {
            let [old, new] =
                [name, &second_name(number)].map(|name| index.path.with_file_name(name));
            link_or_copy(&old.canonicalize()?, &new)?;
        }
        #[cfg(unix)]
        fs::File::open(folder.path())?.sync_all()?;
        for name in text.weight_map.values_mut() {
            if let Ok(number) = names.binary_search(name) {
                *name = second_name(number);
            }
        }
        let interim = staged(index, &text.into_json())?;
        // A commit can fail after it has renamed the file.
        let folder = folder.keep();
        interim.commit().map(|()| Self(Some(folder)))
    }

    /// Takes the outcome of naming the new shards and index, and removes the second names if that went well.
    fn end(self, outcome: Result<()>) -> Result<()> {
        let Some(folder) = self.0 else { return outcome };
        outcome.map_err(|cause| {
            let name = folder.file_name().unwrap_or_default().display();
            error::within(
                format_args!("the old shards are whole, in {name} beside the index"),
                cause,
            )
        })?;
        // The new checkpoint is whole with or without it.
        _ = fs::remove_dir_all(folder);
        Ok(())
    }
}

fn staged(index: &Target, text: &str) -> Result<Staged> {
    Staged::new(&index.destination, 0, |output| Ok(output.bytes.write_all(text.as_bytes())?))
}

/// Some file systems, such as exFAT, have no hard links.
fn link_or_copy(old: &Path, new: &Path) -> std::io::Result<()> {
    fs::hard_link(old, new).or_else(|_| {
        fs::copy(old, new)?;
        fs::File::options().write(true).open(new)?.sync_all()
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::io::{self, Entry, Writer};
    use crate::{Array, DType};

    #[test]
    fn the_old_checkpoint_outlives_the_replacing_of_its_shards() {
        let folder = tempfile::tempdir().unwrap();
        let [index, shard] = ["m.safetensors.index.json", "m-00001-of-00001.safetensors"]
            .map(|name| Target::new(&folder.path().join(name)).unwrap());
        let mut writer =
            Writer::create(&index.path, [Entry::new("w", DType::Int32, &[1])], &BTreeMap::new())
                .unwrap();
        writer.write("w", &[1]).unwrap();
        writer.finish().unwrap();

        let text = Text::read(&Source::open(&index.path).unwrap()).unwrap();
        drop(Shelter::new(&index, text, &[Identity::of(&shard.path).unwrap()].into()).unwrap());
        io::save_named(&shard.path, [("w", &[2])]).unwrap();
        assert_eq!(io::load(&index.path).unwrap(), Array::from([1]));
    }
}
