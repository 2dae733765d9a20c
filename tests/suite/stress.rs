//! The limits of size, and a hostile environment.

use ufunctor::{Array, DType, Expr, Operation, update};

#[test]
#[ignore = "needs 9 GiB of memory and a release build"]
fn an_array_can_have_more_than_2_to_the_32_elements() {
    const LEN: usize = (1 << 32) + 1000;
    let mut a = Array::ones(&[LEN], DType::Uint8).unwrap();
    let last = a.view_mut().unwrap().slice(ndarray::s![-1..]).unwrap();
    Expr::from(7).eval_into(last).unwrap();
    update(&mut a, |a| a * 2).unwrap();
    assert_eq!(ufunctor::sum(&a, ..).unwrap().item::<u64>().unwrap(), 2 * LEN as u64 + 12);
    assert_eq!(ufunctor::argmax(&a, ..).unwrap().item::<i64>().unwrap(), LEN as i64 - 1);
    let reversed = ufunctor::add(a.flip(0).unwrap(), 1).unwrap();
    assert_eq!(
        reversed.as_slice::<u8>().map(|all| [all[0], all[1], all[LEN - 1]]),
        Some([15, 3, 3])
    );
}

#[test]
fn the_manual_lists_every_function() {
    let page = include_str!("../../docs/functions.md");
    for operation in Operation::builtins() {
        assert!(page.contains(&format!("`{}`", operation.name())), "{operation:?}");
    }
}

#[test]
fn the_manual_lists_what_the_correctly_rounded_tier_covers() {
    let page = include_str!("../../docs/functions.md");
    let row = |start| page.lines().find(|line| line.starts_with(start)).expect(start);
    let (both, single) = (row("| float32 and float64 |"), row("| float32 |"));
    for op in ufunctor_kernels::registry::all() {
        let name = format!("`{}`", op.signature().name);
        let listed = [both.contains(&name) || single.contains(&name), both.contains(&name)];
        let covered =
            [ufunctor::DType::Float32, ufunctor::DType::Float64].map(|of| op.rounds_correctly(of));
        assert_eq!(listed, covered, "{name}");
    }
}

#[cfg(all(feature = "cli", target_os = "linux"))]
mod cli {
    use std::process::{Command, Output};

    /// Runs the command line in `folder` after the shell command `limit`.
    fn eval_under(limit: &str, formula: &str, folder: &std::path::Path) -> Output {
        let script = format!("{limit}; exec \"$0\" eval '{formula}' --threads 2 -o out.npy");
        Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_ufunctor")])
            .current_dir(folder)
            .output()
            .unwrap()
    }

    #[test]
    fn running_out_of_memory_or_disk_or_being_killed_leaves_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let output = folder.path().join("out.npy");
        std::fs::write(&output, "old").unwrap();
        let cases = [
            ("ulimit -v 1000000", "cumsum(ones(10**9))[::-1]", Some("cannot allocate")),
            ("trap '' XFSZ; ulimit -f 100", "ones(10**6)", Some("out.npy")),
            // Without the trap, the system kills the program in the middle of its write.
            ("ulimit -c 0; ulimit -f 100", "ones(10**6)", None),
        ];
        for (limit, formula, message) in cases {
            let run = eval_under(limit, formula, folder.path());
            assert_eq!(run.status.code(), message.map(|_| 1), "{run:?}");
            assert!(
                String::from_utf8_lossy(&run.stderr).contains(message.unwrap_or_default()),
                "{run:?}"
            );
            assert_eq!(std::fs::read(&output).unwrap(), b"old");
            assert_eq!(folder.path().read_dir().unwrap().count(), 1, "{limit} left a file behind");
        }
    }
}
