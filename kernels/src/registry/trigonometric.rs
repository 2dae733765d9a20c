//! The trigonometric functions, their inverses, and the roots other than `sqrt`.

/// Expands `$then!` with this family's lines.
#[macro_export]
macro_rules! trigonometric_ops {
    ($then:ident) => {
        $then! {}
    };
}
trigonometric_ops!(define);
