//! Hugging Face's cache. A model's files there are links into `CACHE/models--NAME/blobs`, where each is named
//! by a hash of its bytes. Large ones may be links again, into `CACHE/blobs`.

use std::path::Path;

/// `CACHE/blobs`, if this folder has the blobs of one repository.
#[cfg(feature = "safetensors")]
pub(super) fn shared_blobs(blobs: &Path) -> Option<std::path::PathBuf> {
    let repository = blobs.parent().filter(|_| blobs.ends_with("blobs"))?;
    is_repository(repository).then(|| repository.with_file_name("blobs"))
}

/// Whether a link is one of a revision's files. Other revisions and models may have the same blob.
pub(super) fn is_in_snapshot(link: &Path) -> bool {
    let is_snapshots =
        |folder: &Path| folder.ends_with("snapshots") && folder.parent().is_some_and(is_repository);
    link.with_file_name(".").canonicalize().is_ok_and(|folder| folder.ancestors().any(is_snapshots))
}

fn is_repository(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    matches!(name.split_once("--"), Some(("models" | "datasets" | "spaces", _)))
}
