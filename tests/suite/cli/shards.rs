//! Sharded checkpoints.

use std::fs;

use safetensors::SafeTensors;
use serde_json::{Value, json};
use ufunctor::io;

use super::Folder;
use crate::archives::with_header;

const INDEX: &str = "in/m.safetensors.index.json";

fn with_shards() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    let header =
        r#"{"__metadata__":{"format":"pt"},"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}"#;
    fs::write(
        folder.path("in/m-00001-of-00002.safetensors"),
        with_header(header, &2.0_f32.to_le_bytes()),
    )
    .unwrap();
    io::save_named(
        folder.path("in/second.safetensors"),
        [("ids", &[1, -1]), ("unlisted", &[3, 4])],
    )
    .unwrap();
    folder.index("second.safetensors");
    folder
}

impl Folder {
    fn index(&self, second: &str) {
        let weight_map = json!({"w": "m-00001-of-00002.safetensors", "ids": second});
        let index = json!({"metadata": {"total_size": 1, "total_parameters": 5}, "weight_map": weight_map, "other": [1]});
        fs::write(self.path(INDEX), index.to_string()).unwrap();
    }

    /// Every file in `in`, with its bytes.
    fn checkpoint(&self) -> std::collections::BTreeMap<std::path::PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path("in")).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }
}

#[test]
fn results_stay_in_their_shards_and_the_index_adds_up() {
    let folder = with_shards();
    folder.prints(&[
        "map",
        "astype(x, float16), x",
        INDEX,
        "-o",
        "q.safetensors.index.json",
        "--as",
        "{}",
        "--as",
        "old.{}",
    ]);
    let [first, second] = ["q-00001-of-00002.safetensors", "q-00002-of-00002.safetensors"];
    let weight_map = json!({"w": first, "old.w": first, "ids": second, "unlisted": second});
    let expected = json!({"metadata": {"total_size": 22, "total_parameters": 5}, "weight_map": weight_map, "other": [1]});
    assert_eq!(
        serde_json::from_slice::<Value>(&folder.read("q.safetensors.index.json")).unwrap(),
        expected
    );
    let bytes = folder.read(first);
    assert_eq!(SafeTensors::deserialize(&bytes).unwrap().tensor("w").unwrap().data(), [0, 0x40]);
    assert_eq!(
        SafeTensors::read_metadata(&bytes).unwrap().1.metadata().as_ref().unwrap()["format"],
        "pt"
    );

    folder.prints(&["map", "x", INDEX, "-o", "one.safetensors"]);
    folder.prints(&["map", "x", "one.safetensors", "-o", "q.safetensors.index.json"]);
    assert_eq!(folder.prints(&["diff", INDEX, "q.safetensors.index.json"]), "");
    assert!(folder.prints(&["ls", "q.safetensors.index.json"]).ends_with("format: pt\n"));
    assert!(!folder.path(first).exists() && folder.path("q-00001-of-00001.safetensors").exists());
}

#[test]
fn a_checkpoint_is_changed_in_place_or_not_at_all() {
    let folder = with_shards();
    let old = folder.checkpoint();
    assert!(
        folder.fails(1, &["map", "2 ** x", INDEX, "-o", INDEX, "--only", "."]).contains("in `ids`")
    );
    assert_eq!(folder.checkpoint(), old);
    folder.prints(&["map", "x + 1", INDEX, "-o", INDEX]);
    assert!(folder.checkpoint().keys().eq(old.keys()));
    assert_eq!(folder.prints(&["eval", "w", &format!("w={INDEX}:w")]), "[3.]\n");

    fs::rename(folder.path(INDEX), folder.path("in/n.safetensors.index.json")).unwrap();
    assert!(
        folder
            .fails(1, &["map", "x", "in/n.safetensors.index.json", "-o", INDEX])
            .contains("would replace a shard")
    );
    assert!(
        folder
            .fails(2, &["eval", "1", "-o", "in/n.safetensors.index.json:w"])
            .contains("written whole")
    );
}

#[test]
fn a_shard_that_is_missing_or_outside_is_refused() {
    let folder = with_shards();
    let outside = folder.path("second.safetensors");
    fs::copy(folder.path("in/second.safetensors"), &outside).unwrap();
    let cases = vec![
        ("gone.safetensors", "shard `gone.safetensors`"),
        ("../second.safetensors", "outside"),
        (outside.to_str().unwrap(), "outside"),
        ("m-00001-of-00002.safetensors", "no such tensor"),
    ];
    #[cfg(unix)]
    let cases = cases.into_iter().chain(
        std::os::unix::fs::symlink(&outside, folder.path("in/link")).map(|()| ("link", "outside")),
    );
    for (shard, cause) in cases {
        folder.index(shard);
        let message = folder.fails(1, &["map", "x", INDEX, "-o", "q.safetensors.index.json"]);
        assert!(message.contains(cause) && folder.files() == 3, "{message}");
    }
}

#[test]
fn an_index_reads_the_same_however_it_was_saved() {
    let folder = with_shards();
    let (expected, text) =
        (folder.prints(&["ls", INDEX]), fs::read_to_string(folder.path(INDEX)).unwrap());
    let marked =
        format!("\u{feff}{}\r\n", text.replace(',', ",\r\n\t").replace("second", "./second"));
    for bytes in [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()] {
        fs::write(folder.path(INDEX), bytes).unwrap();
        assert_eq!(folder.prints(&["ls", INDEX]), expected);
    }
    // A model hub's cache has links into a folder of blobs.
    #[cfg(unix)]
    {
        fs::create_dir(folder.path("snapshot")).unwrap();
        for path in folder.checkpoint().keys() {
            std::os::unix::fs::symlink(
                path,
                folder.path("snapshot").join(path.file_name().unwrap()),
            )
            .unwrap();
        }
        assert_eq!(folder.prints(&["ls", "snapshot/m.safetensors.index.json"]), expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_leaves_the_old_checkpoint_and_nothing_else() {
    use std::os::unix::process::ExitStatusExt;

    let folder = with_shards();
    let (old, slow) = (folder.checkpoint(), "x + sum(sin(arange(10**10)))");
    let mut child = folder.command(&["map", slow, INDEX, "-o", INDEX]).spawn().unwrap();
    let is_writing = || {
        let open = fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten();
        open.flat_map(|entry| entry.path().read_link())
            .any(|path| path.to_string_lossy().ends_with("(deleted)"))
    };
    while !(0..2).all(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        is_writing()
    }) {}
    assert_eq!(folder.shell(&format!("kill -INT {}", child.id())).0, Some(0));
    assert_eq!((child.wait().unwrap().signal(), folder.checkpoint()), (Some(2), old));
}

#[cfg(unix)]
#[test]
fn shards_may_be_links_into_the_blobs_that_a_whole_cache_shares() {
    let folder = with_shards();
    let [own, shared, snapshot] = ["models--a--b/blobs", "blobs/7f", "models--a--b/snapshots/r"];
    [own, shared, snapshot].iter().for_each(|name| fs::create_dir_all(folder.path(name)).unwrap());
    for file in fs::read_dir(folder.path("in")).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let blob = folder.path(if name.ends_with(".json") { own } else { shared }).join(&name);
        fs::rename(file.path(), &blob).unwrap();
        std::os::unix::fs::symlink(blob, folder.path(snapshot).join(name)).unwrap();
    }
    folder.prints(&[
        "map",
        "x",
        &INDEX.replace("in/", &format!("{snapshot}/")),
        "-o",
        "q.safetensors.index.fp16.json",
    ]);
    assert!(folder.path("q.fp16-00001-of-00002.safetensors").exists());

    let (link, blob) =
        (format!("{snapshot}/second.safetensors"), format!("{shared}/second.safetensors"));
    let old = folder.read(&blob);
    assert!(
        folder
            .fails(1, &["map", "-x", &link, "--only", ".", "-o", &link])
            .contains("Hugging Face's cache")
    );
    assert!(io::save(folder.path(&link), &[1]).is_err());
    assert_eq!(folder.read(&blob), old);
}

#[test]
fn joining_shards_keeps_metadata_that_disagrees() {
    let folder = with_shards();
    let header =
        r#"{"__metadata__":{"format":"np"},"ids":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}"#;
    fs::write(folder.path("in/second.safetensors"), with_header(header, &[1])).unwrap();
    folder.prints(&["map", "x", INDEX, "-o", "one.safetensors"]);
    let (_, joined) = SafeTensors::read_metadata(&folder.read("one.safetensors")).unwrap();
    assert_eq!(
        json!(joined.metadata()),
        json!({"format": "pt", "format (second.safetensors)": "np"})
    );
}
