//! Exponentials, logarithms, powers, and the trigonometric and hyperbolic functions.

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! elementary_ops {
    ($then:ident) => {
        $then! {}
    };
}
elementary_ops!(define);
