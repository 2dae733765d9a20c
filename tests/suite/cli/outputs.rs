//! The command's `-o`: it loses nothing, and refuses what it must before computing.

use std::fs;

use ufunctor::io::Reader;

use super::Folder;

/// Two results, of which computing the second fails. So any other error came before computing.
const DOOMED: &str = "a, int32(a) ** -int32(a)";

fn eval<'a>(formula: &'a str, outputs: &[&'a str]) -> Vec<&'a str> {
    let outputs = outputs.iter().flat_map(|output| ["-o", output]);
    ["eval", formula, "a=a.npy"].into_iter().chain(outputs).collect()
}

/// Each key of an archive, with its array as it prints.
fn contents(folder: &Folder, name: &str) -> Vec<String> {
    let mut reader = Reader::open(folder.path(name)).unwrap();
    reader.keys().iter().map(|key| format!("{key} {}", reader.get(key).unwrap())).collect()
}

#[test]
fn an_output_adds_or_replaces_one_entry_of_an_archive() {
    let folder = Folder::new();
    for name in ["m.npz", "m.safetensors"] {
        let [b, w, r] = ["b", "w", "r"].map(|key| format!("{name}:{key}"));
        folder.prints(&eval("[1], [2]", &[&b, &format!("./{w}")]));
        folder.prints(&["eval", "w * 10", &format!("w={w}"), "-o", &w]);
        folder.prints(&eval("[3]", &[name]));
        let random = "random --generator sobol32 --offset 1 --distribution uniform --dtype float32";
        folder.prints(&Vec::from_iter(random.split(' ').chain(["--count", "1", "-o", &r])));
        assert_eq!(contents(&folder, name), ["b [1]", "r [0.5]", "result [3]", "w [20]"]);
    }
    assert_eq!(folder.files(), 3);
}

#[test]
#[cfg(unix)]
fn what_an_output_names_reads_back_under_that_name() {
    let folder = Folder::new();
    fs::create_dir(folder.path("d.npz:1")).unwrap();
    fs::write(folder.path("s.npz:stray"), [0]).unwrap();
    for (output, file, key) in [
        ("1:2.npz:dense/kernel:0", "1:2.npz", "dense/kernel:0"),
        ("k.npz:other.npz", "k.npz", "other.npz"),
        ("k.SAFETENSORS:é w.csv", "k.SAFETENSORS", "é w.csv"),
        ("d.npz:1/m.npz:x", "d.npz:1/m.npz", "x"),
        ("d.npz:1/n.npz", "d.npz:1/n.npz", "result"),
        ("s.npz:stray", "s.npz", "stray"),
    ] {
        folder.prints(&eval("[7]", &[output]));
        assert_eq!(contents(&folder, file), [format!("{key} [7]")]);
        assert_eq!(folder.prints(&["eval", "x", &format!("x={output}")]), "[7]\n");
    }
}

#[test]
fn a_bad_output_is_refused_before_computing_and_nothing_is_written() {
    let folder = Folder::new();
    assert!(folder.fails(1, &eval(DOOMED, &["a.npy", "b.npy"])).contains("negative"));
    fs::write(folder.path("notes.npz"), "notes").unwrap();
    fs::create_dir(folder.path("sub")).unwrap();
    let [long, longer] = [250, 300].map(|len| "n".repeat(len) + ".npy");
    let long_key = format!("m.npz:{}", "k".repeat(70_000));
    let before = (folder.read("a.npy"), folder.files());
    let mut cases = vec![
        (1, "no/b.npy", "folder does not exist"),
        (1, "sub", "directory"),
        (1, "new/", "directory"),
        (1, "", "empty"),
        (1, "notes.npz:x", "not a .npz file"),
        (1, "m.npz:", "key after the colon is empty"),
        (1, "m.npz:w\r", "line break"),
        (2, "m.safetensors:__metadata__", "reserves"),
        (2, "sub/../a.npy", "one file"),
    ];
    if cfg!(target_os = "linux") {
        cases.extend([
            (1, &*long, "too long"),
            (1, &*longer, "too long"),
            (2, &*long_key, "too long"),
            (1, "a.npy/b.npy", "ot a directory"),
            (1, "/proc/b.npy", "/proc/b.npy"),
            (1, "/dev/fd/987", "not open"),
        ]);
    }
    for (status, output, cause) in cases {
        let message = folder.fails(status, &eval(DOOMED, &["a.npy", output]));
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!((folder.read("a.npy"), folder.files()), before);
    assert_eq!(folder.read("notes.npz"), b"notes");
}

#[test]
fn a_type_that_one_format_lacks_stops_every_output() {
    let folder = Folder::new();
    let before = folder.read("a.npy");
    let message = folder.fails(1, &eval("-a, bfloat16(a)", &["a.npy", "b.npz:x"]));
    assert!(message.contains("b.npz: .npz has no bfloat16"), "{message}");
    assert_eq!((folder.read("a.npy"), folder.files()), (before, 1));

    let too_many = "random --generator philox --distribution uniform --dtype bfloat16 -o b.npy \
                    --count 1000000000000000";
    assert!(folder.fails(1, &Vec::from_iter(too_many.split(' '))).contains("has no bfloat16"));
}

#[test]
fn two_results_cannot_share_a_key() {
    let folder = Folder::new();
    for outputs in [
        ["m.npz", "m.npz"],
        ["m.safetensors:result", "./m.safetensors"],
        ["m.npz:x", "m.npz:x.npy"],
    ] {
        assert!(folder.fails(2, &eval(DOOMED, &outputs)).contains("cannot share the key"));
    }
    assert_eq!(folder.files(), 1);
}

#[test]
fn a_name_that_promises_a_format_gets_no_raw_bytes() {
    let folder = Folder::new();
    for (names, cause) in [
        (&["o.csv", "o.parquet", "o.PT", "o.h5", "o.npy.gz", "o.h5:data"][..], "files, not ."),
        (&["o.safetensor", "o.saftensors", "o.safetensor:w.x", "o.st"], "exactly .safetensors"),
        (&["o.np", "o.nyp", "o.npy.", "o.npy'", "o. npy", "o.npy.tmp", ".npy"], "exactly .npy"),
        (&["o.npy ", "o.bin "], "ends with a space"),
        (&["o.npy\r"], "ends with `\\r`"),
        (&["o.npz\u{200b}"], "ends with `\\u{200b}`"),
        (&["o.npy:key", "o.bin:key"], "have keys"),
        (&["o.bin:float32"], "takes no type"),
    ] {
        for name in names {
            let message = folder.fails(1, &eval(DOOMED, &["b.npy", name]));
            assert!(message.contains(cause) && message.contains("raw bytes"), "{message}");
        }
    }
    assert_eq!(folder.files(), 1);

    for name in ["o.bin", "o.raw", "o.dat", "o.f32", "o", "o.001", "o.csv.bin", ".o", "cafe\u{301}"]
    {
        folder.prints(&eval("uint8(a)", &[name]));
        assert_eq!(folder.read(name), [1, 2, 3]);
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;

    use ufunctor::io;

    use super::*;

    #[track_caller]
    fn succeeds(folder: &Folder, script: &str) {
        assert_eq!(folder.shell(script), (Some(0), String::new()), "{script}");
    }

    #[test]
    fn links_to_one_file_are_one_output() {
        let folder = Folder::new();
        io::save(folder.path("m.npz"), &[0]).unwrap();
        let links = [
            ("a.npy", "soft.npy"),
            ("new.npy", "dangling.npy"),
            (".", "here"),
            ("m.npz", "soft.npz"),
            ("m.npz", "m.safetensors"),
        ];
        links.iter().for_each(|(to, name)| symlink(to, folder.path(name)).unwrap());
        fs::hard_link(folder.path("a.npy"), folder.path("hard.npy")).unwrap();
        fs::hard_link(folder.path("m.npz"), folder.path("hard.npz")).unwrap();
        for outputs in [
            ["a.npy", "soft.npy"],
            ["hard.npy", "a.npy"],
            ["new.npy", "dangling.npy"],
            ["here/new.npy", "new.npy"],
            ["m.npz:x", "hard.npz:y"],
            ["m.npz:x", "m.safetensors:y"],
        ] {
            assert!(folder.fails(2, &eval(DOOMED, &outputs)).contains("one file"), "{outputs:?}");
        }
        folder.prints(&eval("[1], [2]", &["soft.npz:x", "here/m.npz:y"]));
        assert_eq!(contents(&folder, "m.npz"), ["result [0]", "x [1]", "y [2]"]);
        folder.prints(&eval("a, a", &["/dev/null", "/dev/null"]));
    }

    #[test]
    fn an_open_file_is_written_where_the_shell_left_it() {
        let folder = Folder::new();
        symlink("/dev/stdout", folder.path("link")).unwrap();
        symlink("/dev/fd", folder.path("fds")).unwrap();
        let mut outputs = vec!["/dev/stdout", "/dev/fd/1", "/dev/fd/3 3>&1", "link", "fds/1"];
        if cfg!(target_os = "linux") {
            outputs.extend(["/proc/self/fd/1", "/proc/thread-self/fd/1"]);
        }
        for output in outputs {
            let run = format!("ufunctor eval 'uint8([98])' -o {output}");
            succeeds(&folder, &format!("{{ printf a; {run}; printf c; }} > log"));
            succeeds(&folder, &format!("{{ {run}; }} >> log"));
            assert_eq!(folder.read("log"), b"abcb", "{output}");
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_that_another_process_has_open_is_appended_to() {
        let folder = Folder::new();
        succeeds(
            &folder,
            "exec 3>> log; printf a >&3; ufunctor eval 'uint8(98)' -o /proc/$$/fd/3; printf c >&3",
        );
        assert_eq!(folder.read("log"), b"abc");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_pipe_is_waited_for_even_if_it_does_not_block() {
        let (folder, (mut reader, writer)) = (Folder::new(), std::io::pipe().unwrap());
        rustix::fs::fcntl_setfl(&writer, rustix::fs::OFlags::NONBLOCK).unwrap();
        let arguments = eval("zeros(10**6)", &["/dev/stdout"]);
        let mut child = folder.command(&arguments).stdout(writer).spawn().unwrap();
        let received = std::io::copy(&mut reader, &mut std::io::sink()).unwrap();
        assert_eq!((child.wait().unwrap().code(), received), (Some(0), 8_000_000));
    }

    #[test]
    fn results_follow_one_another_in_a_stream_unless_one_would_be_lost() {
        let folder = Folder::new();
        let run = "ufunctor eval 'uint8([97]), uint8([98])' -o /dev/stdout";
        succeeds(&folder, &format!("{run} -o /dev/fd/1 > log"));
        for (rest, status, cause) in [
            ("-o log >> log", 2, "one file"),
            ("-o /dev/fd/3 >> log 3<> log", 2, "one file"),
            ("-o /dev/fd/3 >> log 3< a.npy", 1, "only for reading"),
            ("-o no/b.npy >> log", 1, "no/b.npy"),
        ] {
            let (code, message) = folder.shell(&format!("{run} {rest}"));
            assert!(code == Some(status) && message.contains(cause), "{message}");
        }
        assert_eq!(folder.read("log"), b"ab");
    }

    #[test]
    fn an_archive_of_several_results_goes_through_a_pipe() {
        let folder = Folder::new();
        for extension in ["npz", "safetensors"] {
            let script = format!(
                "mkfifo p.{extension}; cat p.{extension} > m.{extension} &
                ufunctor eval '[1], [2]' -o p.{extension}:x -o p.{extension}:y || kill $!; wait"
            );
            succeeds(&folder, &script);
            assert_eq!(contents(&folder, &format!("m.{extension}")), ["x [1]", "y [2]"]);
        }
    }

    #[test]
    fn a_write_that_fails_midway_replaces_nothing() {
        let folder = Folder::new();
        io::save(folder.path("m.npz"), &[0]).unwrap();
        let before = (folder.read("a.npy"), folder.read("m.npz"));
        let (code, message) = folder.shell(
            "trap '' XFSZ; ulimit -f 100; ufunctor eval '[1], zeros(10**6)' -o a.npy -o m.npz:x",
        );
        assert!(code == Some(1) && message.lines().count() == 1, "{message}");
        assert_eq!(((folder.read("a.npy"), folder.read("m.npz")), folder.files()), (before, 2));
    }

    #[test]
    fn an_archive_that_runs_out_of_room_at_any_place_gives_one_line() {
        let folder = Folder::new();
        let entries = Vec::from_iter((0..12).map(|key| (key.to_string(), &[0.5_f32])));
        io::save_named(folder.path("m.npz"), entries).unwrap();
        // A copy of an entry has a shorter header, so only from now on does the archive grow.
        succeeds(&folder, "ufunctor eval 1 -o m.npz:y");
        let before = folder.read("m.npz");
        // The last of these blocks of 512 bytes lie in its directory.
        for blocks in 0..=(before.len() - 1) / 512 {
            for command in ["eval 1 -o m.npz:x", "map x m.npz -o m.npz"] {
                let (code, message) =
                    folder.shell(&format!("trap '' XFSZ; ulimit -f {blocks}; ufunctor {command}"));
                assert!(
                    code == Some(1)
                        && message.starts_with("error:")
                        && message.lines().count() == 1,
                    "{command} in {blocks} blocks: {code:?}, {message}"
                );
                assert_eq!(folder.read("m.npz"), before);
            }
        }
    }

    #[test]
    fn runs_at_the_same_time_keep_each_others_entries() {
        let folder = Folder::new();
        // Half of them name the archives in the other order, which must not deadlock.
        let script = "for i in 1 2 3 4 5; do
            ufunctor eval '[1], [1]' -o m.npz:a$i -o m.safetensors:a$i &
            ufunctor eval '[1], [1]' -o m.safetensors:b$i -o m.npz:b$i &
        done; wait";
        succeeds(&folder, script);
        assert_eq!(["m.npz", "m.safetensors"].map(|name| contents(&folder, name).len()), [10, 10]);
    }
}
