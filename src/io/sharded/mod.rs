//! Sharded checkpoints: `.safetensors` files, and beside them a JSON index that says which has each tensor.
//!
//! ```json
//! {"metadata": {"total_size": 24}, "weight_map": {"bias": "model-00001-of-00001.safetensors"}}
//! ```

mod commit;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde_json::value::RawValue;

pub(super) use self::commit::NewIndex;
pub(super) use self::write::Division;
use super::entry::Entry;
use super::format::Format;
use super::message::clipped;
use super::notes::Notes;
use super::reader::{Archive, Bytes};
use super::source::Source;
use super::{hub_cache, io_error, safetensors, signature};
use crate::array::can_allocate;
use crate::{Array, DType, Error, Result, bail, error};

/// That of a `.safetensors` header.
const LONGEST_INDEX: u64 = 100_000_000;
/// The most memory that reading takes for each byte of an index, if its names are very short.
const MEMORY_PER_BYTE: usize = 8;

const WEIGHT_MAP: &str = "weight_map";
const METADATA: &str = "metadata";

/// The members of a JSON object, with their values as text.
type Members = BTreeMap<String, Box<RawValue>>;

/// What an index file says.
#[derive(Default)]
struct Text {
    /// The shard of each tensor.
    weight_map: BTreeMap<String, String>,
    metadata: Members,
    others: Members,
}

pub(super) struct Index {
    metadata: Members,
    others: Members,
    shards: Vec<Shard>,
    shard_of: BTreeMap<String, usize>,
}

struct Shard {
    /// As the index has it.
    name: String,
    path: PathBuf,
    source: Source,
    index: safetensors::Index,
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    error!(Format, "it is not the index of a sharded checkpoint: {}", clipped(&cause.to_string()))
}

impl Text {
    fn read(source: &Source) -> Result<Self> {
        signature::check_is(source, Format::Sharded)?;
        if source.len() > LONGEST_INDEX {
            bail!(
                Format,
                "it has {} bytes; the limit for an index is {LONGEST_INDEX}",
                source.len()
            );
        } else if !can_allocate(source.len() as usize * MEMORY_PER_BYTE) {
            bail!(Size, "there is too little memory for an index of {} bytes", source.len());
        }
        let mut bytes = Vec::new();
        source.at(0)?.take(LONGEST_INDEX).read_to_end(&mut bytes).map_err(io_error)?;
        // A byte order mark may name another encoding.
        let (text, encoding, has_errors) = encoding_rs::UTF_8.decode(&bytes);
        if has_errors || text.contains('\0') {
            return Err(malformed(format_args!(
                "it is not {} text; save it as UTF-8",
                encoding.name()
            )));
        }
        let mut others: Members = serde_json::from_str(&text)
            .map_err(|cause| malformed(format_args!("it must be a JSON object: {cause}")))?;
        let weight_map = others
            .remove(WEIGHT_MAP)
            .ok_or_else(|| malformed(format_args!("it has no `{WEIGHT_MAP}`")))?;
        let weight_map = serde_json::from_str(weight_map.get()).map_err(|_| {
            malformed(format_args!("its `{WEIGHT_MAP}` is not an object of file names"))
        })?;
        let metadata =
            others.remove(METADATA).map(|text| serde_json::from_str::<Option<Members>>(text.get()));
        let metadata = metadata
            .transpose()
            .map_err(|_| malformed(format_args!("its `{METADATA}` is not an object")))?;
        Ok(Self { weight_map, metadata: metadata.flatten().unwrap_or_default(), others })
    }

    fn into_json(self) -> String {
        let Self { weight_map, metadata, mut others } = self;
        let indented = |text: serde_json::Result<String>| {
            RawValue::from_string(text.expect("it is JSON").replace('\n', "\n  "))
                .expect("it is JSON")
        };
        others.insert(METADATA.into(), indented(serde_json::to_string_pretty(&metadata)));
        others.insert(WEIGHT_MAP.into(), indented(serde_json::to_string_pretty(&weight_map)));
        serde_json::to_string_pretty(&others).expect("it is JSON") + "\n"
    }
}

impl Index {
    /// Opens every shard. The tensors of a shard all count, whether or not the index names them.
    pub fn read(source: &Source, path: &Path) -> Result<Self> {
        let Text { weight_map, metadata, others } = Text::read(source)?;
        let names: BTreeSet<&str> = weight_map.values().map(|name| plain_name(name)).collect();
        let open = |name: &&str| {
            Shard::open(name, source, path).map_err(|cause| {
                error::within(format_args!("its shard `{}`", clipped(name)), cause)
            })
        };
        let shards: Vec<Shard> = names.iter().map(open).collect::<Result<_>>()?;
        let mut shard_of = BTreeMap::new();
        for (key, name) in &weight_map {
            let shard = shards.partition_point(|shard| *shard.name < *plain_name(name));
            if !shards[shard].index.has(key) {
                bail!(
                    Format,
                    "it puts `{}` in `{}`, which has no such tensor",
                    clipped(key),
                    clipped(name)
                );
            }
            shard_of.insert(key.clone(), shard);
        }
        for (index, shard) in shards.iter().enumerate() {
            for key in shard.index.keys().filter(|&key| !weight_map.contains_key(key)) {
                if shard_of.insert(key.into(), index).is_some() {
                    bail!(
                        Format,
                        "two shards have `{}`, and it does not say which counts",
                        clipped(key)
                    );
                }
            }
        }
        Ok(Self { metadata, others, shards, shard_of })
    }

    fn shard(&mut self, key: &str) -> Option<&mut Shard> {
        Some(&mut self.shards[*self.shard_of.get(key)?])
    }
}

fn plain_name(name: &str) -> &str {
    name.trim_start_matches("./")
}

impl Shard {
    fn open(name: &str, index: &Source, index_path: &Path) -> Result<Self> {
        let outside = || error!(Format, "it lies outside the folder of the index");
        if !Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(outside());
        }
        let (path, real) =
            (index_path.with_file_name(name), |path: &Path| path.canonicalize().map_err(io_error));
        let blobs = real(index_path)?.with_file_name("");
        let folders = [
            Some(real(&index_path.with_file_name("."))?),
            hub_cache::shared_blobs(&blobs),
            Some(blobs),
        ];
        if !real(&path)
            .map(|real| folders.iter().flatten().any(|folder| real.starts_with(folder)))?
        {
            return Err(error::within("it is a link", outside()));
        }
        // SAFETY: whoever maps an index vouches for its shards.
        let source = unsafe { index.open_alike(&path) }?;
        Ok(Self { name: name.into(), path, index: safetensors::Index::read(&source)?, source })
    }
}

impl Archive for Index {
    fn keys(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        let keys = self.shards.iter().enumerate().flat_map(move |(index, shard)| {
            shard.index.keys().filter(move |&key| self.shard_of[key] == index)
        });
        Box::new(keys)
    }

    fn entry(&mut self, _: &Source, key: &str, assumed: Option<DType>) -> Result<Entry> {
        let Shard { source, index, .. } = self.shard(key).expect("it is a key");
        index.entry(source, key, assumed)
    }

    fn get(&mut self, _: &Source, key: &str, assumed: Option<DType>) -> Result<Option<Array>> {
        self.shard(key)
            .map_or(Ok(None), |Shard { source, index, .. }| index.get(source, key, assumed))
    }

    fn bytes<'a>(&'a mut self, _: &'a Source, key: &str) -> Result<Option<Bytes<'a>>> {
        self.shard(key).map_or(Ok(None), |Shard { source, index, .. }| index.bytes(source, key))
    }

    /// A value that differs from an earlier one of its key is kept under `KEY (SHARD)`.
    fn notes(&self) -> Result<Notes> {
        let strings = self.metadata.iter().filter_map(|(key, value)| {
            Some((key.clone(), serde_json::from_str(value.get()).ok()?))
        });
        let mut metadata: BTreeMap<String, String> = strings.collect();
        for shard in &self.shards {
            for (mut key, value) in shard.index.notes()?.metadata()? {
                while metadata.get(&key).is_some_and(|earlier| *earlier != value) {
                    key = format!("{key} ({})", shard.name);
                }
                metadata.insert(key, value);
            }
        }
        Ok(Notes::of(&metadata))
    }

    #[cfg(feature = "cli")]
    fn as_sharded(&self) -> Option<&Index> {
        Some(self)
    }
}
