//! Every function where its true result leaves or enters the range of its type.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use ufunctor::DType::{self, Complex64, Complex128, Float32, Float64};
use ufunctor_accuracy::edges::probe;
use ufunctor_accuracy::{Measurement, types};
use ufunctor_kernels::registry;

/// How many failures are shown for a function on one type.
const SHOWN: usize = 4;

/// Fails with the worst lines of each function that is past its bound on one of `dtypes`.
fn assert_edges_hold(dtypes: &[DType], seeds: Range<u64>) {
    let subjects =
        registry::all().flat_map(|op| types(op).into_iter().map(move |dtype| (op, dtype)));
    let subjects: Vec<_> = subjects.filter(|(_, dtype)| dtypes.contains(dtype)).collect();
    let probed = subjects.into_par_iter().with_max_len(1).map(|(op, dtype)| {
        let name = op.signature().name;
        let probe = |seed| probe(op, dtype, seed).unwrap_or_else(|why| panic!("{name}: {why}"));
        let probes: Vec<_> = seeds.clone().flat_map(probe).collect();
        let edges: usize = probes.iter().map(|one| one.edges.len()).sum();
        let mut failures: Vec<Measurement> =
            probes.into_iter().flat_map(|one| one.worst).filter(|one| !one.holds()).collect();
        failures.sort_by(|a, b| b.error.total_cmp(&a.error));
        (edges, failures.iter().take(SHOWN).map(|one| format!("\n{one}")).collect::<String>())
    });
    let (edges, failures): (Vec<usize>, String) = probed.unzip();
    println!("{} edges on {dtypes:?}", edges.iter().sum::<usize>());
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn real_functions_keep_their_bounds_at_the_edges_of_the_range() {
    assert_edges_hold(&[Float32, Float64], 0..1);
}

#[test]
fn complex_functions_keep_their_bounds_at_the_edges_of_the_range() {
    assert_edges_hold(&[Complex64, Complex128], 0..1);
}

#[test]
#[ignore = "takes minutes"]
fn the_edges_hold_on_many_more_lines() {
    assert_edges_hold(&[Float32, Float64, Complex64, Complex128], 1..9);
}

#[test]
fn the_search_finds_the_last_float_before_each_edge() -> Result<()> {
    let edges = |name, dtype| -> Result<Vec<Vec<f64>>> {
        let probes = probe(registry::find(name).expect(name), dtype, 0)?;
        Ok(probes.into_iter().map(|one| one.edges).collect())
    };
    let (overflow, subnormal, zero) = (709.782712893384, 708.3964185322641, 745.1332191019411);
    assert_eq!(edges("exp", Float64)?, [vec![overflow], vec![subnormal, zero]]);
    assert_eq!(
        edges("exp2", Float32)?,
        [[128f32.next_down()].map(f64::from).to_vec(), vec![126.0, 150f32.next_down().into()]]
    );
    assert!(edges("lgamma", Float64)?[0].contains(&2.5599833278516383e305));
    Ok(())
}
