//! The limits of size, and a hostile environment.

use ufunctor::{Array, DType, Expr, update};

#[test]
#[ignore = "needs 21 GiB of memory and a release build"]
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
    drop(reversed);

    let end = LEN as i64 - 1;
    let found = ufunctor::take(&a, &[end, -1, end - (1 << 32)], 0).unwrap();
    assert_eq!(found.to_vec::<u8>().unwrap(), [14, 14, 2]);
    let squares: Vec<u8> = (0..16).map(|i| i * i).collect();
    let squared = ufunctor::take(&squares[..], &a, 0).unwrap();
    assert_eq!(
        squared.as_slice::<u8>().map(|all| [all[999], all[LEN - 2], all[LEN - 1]]),
        Some([4, 4, 196])
    );
    drop(squared);
    let [places] = ufunctor::nonzero(a.lazy().greater(2)).unwrap();
    assert_eq!(places.to_vec::<i64>().unwrap(), [end]);
    let counts = ufunctor::bincount(&a, None, 0).unwrap().to_vec::<i64>().unwrap();
    assert_eq!([counts[2], counts[14]], [end, 1]);

    // exp(2 - 14) is less than half of the least float8.
    let logits = a.lazy().astype(DType::Float8E4M3);
    let shares = logits.reshape(&[-1, 8]).softmax(-1).eval().unwrap();
    let row = |at: isize| shares.slice(ndarray::s![at, ..]).unwrap();
    assert_eq!(row(-1), Array::from([0, 0, 0, 0, 0, 0, 0, 1]));
    assert!([124, -2].map(row).iter().all(|row| *row == Array::from([0.125; 8])));
    drop(shares);
    let last_share = a.lazy().astype(DType::Float32).softmax(0).max(0).eval().unwrap();
    let exact = 1.0 / (1.0 + end as f64 * (-12_f64).exp());
    assert!((last_share.item::<f64>().unwrap() / exact - 1.0).abs() < 1e-6);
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
