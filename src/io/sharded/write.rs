//! Dividing entries between shards, and the index that says so.

use std::path::{Path, PathBuf};

use serde_json::value::to_raw_value;

use super::{Index, Text};
use crate::io::entry::Entry;
use crate::io::format::INDEX_MARK;
use crate::io::notes::Notes;
use crate::io::output::Identity;
use crate::io::reader::Archive;
use crate::io::target::total_bytes;
use crate::{Result, bail};

/// The most bytes in a shard, unless one entry has more. It is what model hubs have long used.
const LARGEST_SHARD: u64 = 5_000_000_000;

/// The files of a sharded checkpoint that is about to be written.
pub(in crate::io) struct Division {
    /// Each one's path, its notes, and the indices of its entries.
    pub shards: Vec<(PathBuf, Notes, Vec<usize>)>,
    pub index: String,
    /// The shards that the checkpoint is made from.
    pub inputs: Vec<Identity>,
}

impl Division {
    /// Fills one shard after another.
    pub fn by_size(path: &Path, entries: &[Entry], notes: &Notes) -> Result<Self> {
        let (mut groups, mut bytes) = (Vec::<(Notes, Vec<usize>)>::new(), 0_u64);
        for (index, entry) in entries.iter().enumerate() {
            bytes = bytes.saturating_add(entry.byte_len());
            match groups.last_mut().filter(|_| bytes <= LARGEST_SHARD) {
                Some((_, group)) => group.push(index),
                None => {
                    groups.push((notes.clone(), vec![index]));
                    bytes = entry.byte_len();
                }
            }
        }
        let names = numbered(path, groups.len())?;
        Ok(Self::new(path, entries, names.into_iter().zip(groups), Text::default(), Vec::new()))
    }

    /// Puts each entry in the shard of the tensor that it was made from, and keeps all metadata.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub fn like(
        path: &Path,
        entries: &[Entry],
        (old, old_path): (&Index, &Path),
        origins: &[&str],
    ) -> Result<Self> {
        let mut groups: Vec<_> = old
            .shards
            .iter()
            .map(|of| Ok((of.index.notes()?, Vec::new())))
            .collect::<Result<_>>()?;
        origins
            .iter()
            .enumerate()
            .for_each(|(index, &origin)| groups[old.shard_of[origin]].1.push(index));
        let is_in_place = Identity::of(path)
            .is_ok_and(|own| Identity::of(old_path).is_ok_and(|old| old == own))
            && Identity::of(&path.with_file_name(".")).ok()
                == Identity::of(&old_path.with_file_name(".")).ok();
        let inputs: Vec<Identity> =
            old.shards.iter().filter_map(|shard| Identity::of(&shard.path).ok()).collect();
        let names = match is_in_place {
            true => old.shards.iter().map(|shard| shard.name.clone()).collect(),
            false => {
                groups.retain(|(_, group)| !group.is_empty());
                numbered(path, groups.len())?
            }
        };
        let is_input = |name: &&String| {
            Identity::of(&path.with_file_name(name)).is_ok_and(|own| inputs.contains(&own))
        };
        if let Some(name) = names.iter().find(is_input).filter(|_| !is_in_place) {
            bail!(
                Value,
                "its shard `{name}` would replace a shard of {}; give it another name or folder",
                old_path.display()
            );
        }
        let text =
            Text { metadata: old.metadata.clone(), others: old.others.clone(), ..Text::default() };
        Ok(Self::new(path, entries, names.into_iter().zip(groups), text, inputs))
    }

    fn new(
        path: &Path,
        entries: &[Entry],
        shards: impl Iterator<Item = (String, (Notes, Vec<usize>))>,
        mut text: Text,
        inputs: Vec<Identity>,
    ) -> Self {
        let shards: Vec<_> = shards.collect();
        let places = shards.iter().flat_map(|(name, (_, group))| {
            group.iter().map(move |&index| (entries[index].name(), name))
        });
        text.weight_map = places.map(|(key, name)| (key.into(), name.clone())).collect();
        let total_size = to_raw_value(&total_bytes(entries)).expect("it is a number");
        text.metadata.insert("total_size".into(), total_size);
        let shards = shards
            .into_iter()
            .map(|(name, (notes, group))| (path.with_file_name(name), notes, group));
        Self { shards: shards.collect(), index: text.into_json(), inputs }
    }
}

const SHARD_END: &str = ".safetensors";

/// What comes before the numbers in the names of an index's shards. That includes a variant, as in `model.fp16`.
fn shard_stem(index: &Path) -> Option<String> {
    let name = index.file_name()?.to_str()?;
    let (stem, rest) = name.split_at(name.to_ascii_lowercase().rfind(INDEX_MARK)?);
    Some(format!("{stem}{}", &rest[INDEX_MARK.len() - 1..rest.len() - ".json".len()]))
}

fn numbered(index: &Path, count: usize) -> Result<Vec<String>> {
    let Some(stem) = shard_stem(index) else {
        bail!(Value, "the name of an index must be UTF-8, since it names its shards");
    };
    Ok((1..=count).map(|number| format!("{stem}-{number:05}-of-{count:05}{SHARD_END}")).collect())
}

/// Whether a name is one that [`numbered`] gives for this index, so that no other index has it.
pub(super) fn is_numbered(index: &Path, name: &str) -> bool {
    let numbers = |stem: String| {
        name.strip_prefix(&stem)?.strip_prefix('-')?.strip_suffix(SHARD_END)?.split_once("-of-")
    };
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    shard_stem(index)
        .and_then(numbers)
        .is_some_and(|(number, count)| is_number(number) && is_number(count))
}
