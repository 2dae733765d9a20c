//! What a file says besides its arrays.

use std::collections::BTreeMap;

use crate::{Result, error};

pub(super) type Metadata = BTreeMap<String, String>;

/// The key of a zip archive's comment, if that is plain text.
const COMMENT: &str = "comment";

/// Metadata as its file has it, so that a copy in the same format is exact.
#[derive(Clone, Debug, Default)]
#[cfg_attr(not(all(feature = "npz", feature = "safetensors")), allow(dead_code))]
pub(super) enum Notes {
    #[default]
    Nothing,
    /// An object of strings, or null.
    Json(String),
    /// A zip archive's comment, which may be such an object.
    Comment(Vec<u8>),
}

impl Notes {
    pub fn of(metadata: &Metadata) -> Self {
        if metadata.is_empty() { Self::Nothing } else { Self::Json(json_of(metadata)) }
    }

    pub fn metadata(&self) -> Result<Metadata> {
        match self {
            Self::Nothing => Ok(Metadata::new()),
            Self::Json(text) => serde_json::from_str::<Option<_>>(text)
                .map(Option::unwrap_or_default)
                .map_err(|cause| error!(Format, "its metadata is malformed: {cause}")),
            Self::Comment(bytes) => Ok(serde_json::from_slice(bytes).unwrap_or_else(|_| {
                [(COMMENT.into(), String::from_utf8_lossy(bytes).into())].into()
            })),
        }
    }

    #[cfg(feature = "safetensors")]
    pub fn json(&self) -> Result<Option<String>> {
        Ok(match self {
            Self::Nothing => None,
            Self::Json(text) => Some(text.clone()),
            Self::Comment(_) => Some(json_of(&self.metadata()?)),
        })
    }

    #[cfg(feature = "npz")]
    pub fn comment(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Comment(bytes) => bytes.clone(),
            _ => Some(self.metadata()?)
                .filter(|all| !all.is_empty())
                .map(|all| json_of(&all))
                .unwrap_or_default()
                .into(),
        })
    }
}

fn json_of(metadata: &Metadata) -> String {
    serde_json::to_string(metadata).expect("strings can be written")
}
