//! The `ufunctor` command, run as a user runs it.

mod checkpoints;
mod hostile_files;
#[cfg(target_os = "linux")]
mod memory;
mod outputs;
mod shards;
#[cfg(target_os = "linux")]
mod shared_files;

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;
use ufunctor::io;

/// A folder to run in, which holds `a.npy` with the float32s 1, 2 and 3.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        io::save(folder.path("a.npy"), &[1.0_f32, 2.0, 3.0]).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ufunctor"));
        command.args(arguments).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn prints(&self, arguments: &[impl AsRef<OsStr>]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(
            (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
            (Some(0), "")
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, status: i32, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), &*output.stdout), (Some(status), &[][..]), "{message}");
        message
    }

    /// Runs a shell script in which `ufunctor` is the command. Gives its status and standard error.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> (Option<i32>, String) {
        let script = format!(r#"ufunctor() {{ "$UFUNCTOR" "$@"; }}; {script}"#);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).env("UFUNCTOR", env!("CARGO_BIN_EXE_ufunctor"));
        let output = shell.current_dir(&self.0).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn files(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

#[test]
fn results_print_as_in_numpy() {
    let folder = Folder::new();
    assert_eq!(folder.prints(&["eval", "a / 2", "a=a.npy"]), "[0.5 1.  1.5]\n");
    assert_eq!(folder.prints(&["eval", "divmod(7, 2)"]), "3\n1\n");
}

#[test]
fn a_formula_may_start_with_a_minus() {
    let folder = Folder::new();
    for name in ["a", "h", "o", "old"] {
        let arguments = ["eval", &format!("-{name}"), &format!("{name}=a.npy"), "--threads", "1"];
        assert_eq!(folder.prints(&arguments), "[-1. -2. -3.]\n");
    }
    assert_eq!(folder.prints(&["eval", "--threads", "1", "-ones(1)"]), "[-1.]\n");
    assert_eq!(folder.prints(&["eval", "--2"]), "2\n");
    assert!(folder.prints(&["eval", "-h"]).contains("NAME=SOURCE"));
}

#[test]
fn the_extension_picks_the_format_and_every_format_reads_back() {
    let folder = Folder::new();
    for (file, source) in [
        ("y.npy", "y=y.npy"),
        ("y.npz", "y=y.npz:result"),
        ("y.safetensors", "y=y.safetensors:result"),
        ("y.bin", "y=y.bin:int16"),
        ("y", "y=y:CUDA_R_16I"),
    ] {
        assert_eq!(folder.prints(&["eval", "int16(a)", "a=a.npy", "-o", file]), "");
        assert_eq!(folder.prints(&["eval", "y", source]), "[1 2 3]\n");
    }
    assert_eq!(fs::read(folder.path("y.bin")).unwrap(), [1, 0, 2, 0, 3, 0]);
}

#[test]
fn an_output_may_replace_an_input() {
    let folder = Folder::new();
    folder.prints(&["eval", "-o", "a.npy", "a[::-1]", "a=a.npy"]);
    assert_eq!(io::load(folder.path("a.npy")).unwrap().to_vec::<f32>().unwrap(), [3.0, 2.0, 1.0]);
}

#[test]
fn several_outputs_are_written_all_or_none() {
    let folder = Folder::new();
    let frexp = |outputs: &[&'static str]| [&["eval", "frexp(a)", "a=a.npy"], outputs].concat();
    assert!(folder.fails(2, &frexp(&["-o", "m.npy"])).contains("2 results"));
    assert!(folder.fails(2, &frexp(&["-o", "m.npy", "-o", "./m.npy"])).contains("share"));
    assert!(folder.fails(1, &frexp(&["-o", "a.npy", "-o", "no/e.npy"])).contains("no/e.npy"));
    assert_eq!(folder.files(), 1);

    folder.prints(&frexp(&["-o", "m.npy", "-o", "e.npy"]));
    let load = |name| io::load(folder.path(name)).unwrap();
    assert_eq!(load("m.npy").to_vec::<f32>().unwrap(), [0.5, 0.5, 0.75]);
    assert_eq!(load("e.npy").to_vec::<i32>().unwrap(), [1, 2, 2]);
}

#[test]
#[cfg(target_os = "linux")]
fn paths_and_keys_may_hold_odd_characters() {
    use std::os::unix::ffi::OsStrExt;

    let folder = Folder::new();
    let seven = ufunctor::Array::from([7_u8]);
    io::save(folder.path("t=12:30.npy"), &seven).unwrap();
    io::save(folder.path("12:30"), &seven).unwrap();
    io::save_named(folder.path("1:2.npz"), [("dense/kernel:0", &seven)]).unwrap();
    io::save(folder.0.path().join(OsStr::from_bytes(b"\xff.bin")), &seven).unwrap();
    let sources: [&[u8]; 4] =
        [b"x=t=12:30.npy", b"x=12:30:uint8", b"x=1:2.npz:dense/kernel:0", b"x=\xff.bin:uint8"];
    for source in sources {
        assert_eq!(folder.prints(&[b"eval", &b"x"[..], source].map(OsStr::from_bytes)), "[7]\n");
    }
}

#[test]
fn a_bad_source_is_an_error_that_names_it() {
    let folder = Folder::new();
    fs::write(folder.path("odd.bin"), [0; 3]).unwrap();
    io::save_named(folder.path("w.npz"), [("bias", &[1_u8]), ("weight", &[2_u8])]).unwrap();
    for (source, cause) in [
        ("a=missing.npy", "cannot read missing.npy: "),
        ("a=missing.npz:x:0", "cannot read missing.npz: "),
        ("a=missing.bin:int8", "cannot read missing.bin: "),
        ("a=odd.bin:float32", "3 bytes"),
        ("a=odd.bin:flaot32", "did you mean `float32`?"),
        ("a=odd.bin", "odd.bin:TYPE"),
        ("a=w.npz:other", "bias, weight"),
    ] {
        let message = folder.fails(1, &["eval", "a", source]);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[cfg(unix)]
fn an_archive_is_opened_once_for_all_its_inputs() {
    // What comes through a pipe can be read only once.
    let folder = Folder::new();
    io::save_named(folder.path("w.npz"), [("x", &[1_u8]), ("y", &[2_u8])]).unwrap();
    let script = "ln -s /dev/stdin in.npz
        cat w.npz | ufunctor eval 'x + a * y' x=in.npz:x a=a.npy y=./in.npz:y > out";
    assert_eq!(folder.shell(script), (Some(0), String::new()));
    assert_eq!(folder.read("out"), b"[3. 5. 7.]\n");
}

#[test]
#[cfg(unix)]
fn there_may_be_more_input_files_than_descriptors() {
    let folder = Folder::new();
    let names: Vec<_> = (0..60).map(|i| format!("x{i}")).collect();
    names.iter().for_each(|name| io::save(folder.path(&format!("{name}.npy")), &[1_u8]).unwrap());
    let inputs: String = names.iter().map(|name| format!(" {name}={name}.npy")).collect();
    let script = format!("exec > out; ulimit -n 32; ufunctor eval {}{inputs}", names.join("+"));
    assert_eq!(folder.shell(&script), (Some(0), String::new()));
    assert_eq!(folder.read("out"), b"[60]\n");
}

#[test]
fn wrong_usage_has_status_two() {
    let folder = Folder::new();
    let cases: [&[&str]; 9] = [
        &[],
        &["eval"],
        &["eval", "a", "a.npy"],
        &["eval", "a", "1a=a.npy"],
        &["eval", "a", "a=a.npy", "a=a.npy"],
        &["eval", "1", "--threads", "0"],
        &["eval", "1", "--isa", "sse"],
        &["eval", "1", "--frobnicate"],
        &["info", "--precision", "fast"],
    ];
    for arguments in cases {
        assert!(!folder.fails(2, arguments).is_empty());
    }
}

#[test]
fn an_instruction_set_that_the_cpu_lacks_is_an_error() {
    let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    assert!(Folder::new().fails(1, &["eval", "1", "--isa", foreign]).contains(foreign));
}

#[test]
fn the_caret_counts_characters_on_the_offending_line() {
    let message = Folder::new().fails(1, &["eval", "(θ +\n\tθ * tahn(θ)\n)", "θ=a.npy"]);
    let expected =
        "error: unknown function `tahn`; did you mean `tanh`?\n   θ * tahn(θ)\n       ^^^^\n";
    assert_eq!(message, expected);
    assert!(Folder::new().fails(1, &["eval", "1 +"]).ends_with("  1 +\n     ^\n"));
}

#[test]
fn a_long_line_is_shown_around_the_caret() {
    let formula = format!("{0}$ + {0}1", "1 + ".repeat(500));
    let message = Folder::new().fails(1, &["eval", &formula]);
    let [_, line, caret] = message.lines().collect::<Vec<_>>()[..] else { panic!("{message}") };
    assert!(line.len() <= 100);
    assert_eq!(line.find('$'), Some(caret.len() - 1));
}

#[test]
fn without_fp64_defaults_are_single_and_doubles_are_refused() {
    let folder = Folder::new();
    assert_eq!(folder.prints(&["eval", "sum([1]) / 3", "--no-fp64"]), "0.33333334\n");
    assert!(folder.fails(1, &["eval", "float64(a)", "a=a.npy", "--no-fp64"]).contains("fp64"));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for arguments in [&["eval", "arange(9)"][..], &["info"]] {
        let folder = Folder::new();
        let mut command = folder.command(arguments);
        let output = command.stdout(Stdio::from(writer.try_clone().unwrap())).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
    }
}

#[test]
#[cfg(unix)]
fn saving_to_a_pipe_that_closes_ends_the_command_quietly() {
    let folder = Folder::new();
    let mut command = folder.command(&["eval", "zeros(10**6)", "-o", "/dev/stdout"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(&mut child.stdout.take().unwrap(), &mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
}

#[test]
fn info_describes_the_device_that_the_flags_choose() {
    use serde_json::{Value, json};

    let folder = Folder::new();
    let info = |flags: &[&str]| -> Value {
        serde_json::from_str(&folder.prints(&[&["info", "--json"], flags].concat())).unwrap()
    };
    let strict = info(&["--threads", "3", "--isa", "baseline"]);
    let has = |key: &str, item| strict[key].as_array().unwrap().contains(&item);
    assert_eq!((&strict["compute_units"], &strict["isa"]), (&json!(3), &json!("baseline")));
    assert!(has("isas", json!("baseline")) && has("functions", json!("ldexp")));
    assert!(has("dtypes", json!({"name": "bfloat16", "cuda_tag": 14, "cuda_name": "CUDA_R_16BF"})));
    assert!(has("dtypes", json!({"name": "bool", "cuda_tag": null, "cuda_name": null})));
    assert_eq!(strict["dtypes"].as_array().unwrap().len(), 36);

    assert_eq!(strict["extensions"], json!(["cl_khr_fp16", "cl_khr_fp64"]));
    assert_eq!(
        info(&["--precision", "relaxed"])["extensions"],
        json!(["cl_khr_fp16", "cl_amd_fp64"])
    );
    assert_eq!(info(&["--no-fp64"])["extensions"], json!(["cl_khr_fp16"]));
    assert!(folder.prints(&["info"]).contains("cl_khr_fp64"));
}

fn random(flags: &str) -> Vec<&str> {
    ["random"].into_iter().chain(flags.split(' ')).collect()
}

#[test]
fn random_prints_and_saves_curands_values() {
    let folder = Folder::new();
    let mrg = "--generator mrg32k3a --ordering legacy --offset 4096 --distribution bits";
    let printed = folder.prints(&random(&format!("{mrg} --dtype uint32 --count 2")));
    assert_eq!(printed, "[1368065476 2063042464]\n");

    let sobol = "--generator sobol32 --seed 0 --dimensions 2 --offset 1 --distribution uniform";
    folder.prints(&random(&format!("{sobol} --dtype float32 --count 6 -o raw")));
    let points = [0.5_f32, 0.75, 0.25, 0.5, 0.25, 0.75];
    assert_eq!(fs::read(folder.path("raw")).unwrap(), points.map(f32::to_le_bytes).concat());
}

#[test]
fn random_refuses_what_the_generator_lacks_and_writes_nothing() {
    let folder = Folder::new();
    for (status, flags, words) in [
        (1, "philox --count 2 --ordering seeded", "default, best, legacy"),
        (1, "sobol32 --count 2 --seed 5", "no seed"),
        (1, "sobol32 --count 2 --dimensions 0", "1 to 20000"),
        (1, "xorwow --count 3", "even"),
        (1, "xorwow --count 2 --no-fp64", "fp64"),
        (2, "mt19937 --count 2", "xorwow"),
    ] {
        let all = format!("--distribution lognormal --dtype float64 -o out --generator {flags}");
        assert!(folder.fails(status, &random(&all)).contains(words), "{flags}");
    }
    assert_eq!(folder.files(), 1);
}

#[test]
fn explain_prints_the_plan_and_computes_nothing() {
    let folder = Folder::new();
    let softmax = "exp(a - amax(a, -1, keepdims=True)) / sum(exp(a - amax(a, -1, keepdims=True)))";
    let plan = folder.prints(&["eval", softmax, "a=a.npy", "--explain", "-o", "y.npy"]);
    assert_eq!(plan.matches("pass ").count(), 1, "{plan}");
    for part in ["reads   a", "max of a", "subtract, exp", "sum of", "result 1 (3 float32)"] {
        assert!(plan.contains(part), "{plan}");
    }
    assert_eq!(folder.files(), 1);
    // Computing this would fail.
    assert!(
        folder.prints(&["eval", "int32(a) ** -int32(a)", "a=a.npy", "--explain"]).contains("pow")
    );
    assert!(folder.fails(1, &["eval", "a + b", "a=a.npy", "--explain"]).contains("`b`"));
}

#[test]
fn an_input_that_is_a_number_acts_as_a_literal() {
    let folder = Folder::new();
    for (formula, number, expected) in [
        ("(a * s).itemsize, a * s", "s=0.5", "4\n[0.5 1.  1.5]\n"),
        (" -a[s] # the last", "s=-1", "-3.0\n"),
        ("s ** 2", "s=-3", "9\n"),
        ("isnan(nan)", "nan=nan", "True\n"),
        ("minimum(a, s)", "s=-inf", "[-inf -inf -inf]\n"),
    ] {
        assert_eq!(folder.prints(&["eval", formula, "a=a.npy", number]), expected);
    }
    assert!(folder.fails(1, &["eval", "", "s=1"]).contains("the formula is empty"));
    assert!(folder.fails(1, &["eval", "s + t", "s=1"]).ends_with("  s + t\n      ^\n"));
    fs::copy(folder.path("a.npy"), folder.path("7")).unwrap();
    assert_eq!(folder.prints(&["eval", "s", "s=7"]), "[1. 2. 3.]\n");
}
