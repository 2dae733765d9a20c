//! Special functions and activations.

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! special_ops {
    ($then:ident) => {
        $then! {}
    };
}
special_ops!(define);
