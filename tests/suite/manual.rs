//! The manual's lists against the product.

use ufunctor::Operation;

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
