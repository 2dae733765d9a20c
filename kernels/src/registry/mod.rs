//! One line per operation: its name, operands, functor and types. The Rust function, the method of
//! lazy expressions, the name in formulas and the accuracy tests all come from that line.
//!
//! A line reads `name(operands; parameter: type = default) -> outputs aka "alias" = Op::new(…);`,
//! where the parameters, the aliases and `-> 2` are optional. A parameter is `f64`, `i32` or `bool`.

/// The loops of a line: `loops![Functor: (T, T) for integers, reals; …]`, with the groups of
/// `with_types!`. A functor marked `+ relaxed` or `+ rounded` gets a further set of loops for that tier,
/// and one marked `+ rounded_f32` gets them for float32 alone.
macro_rules! loops {
    ($($Functor:ident $(+ $mark:ident)*: $Inputs:tt for $($group:ident),+);+ $(;)?) => {
        const { &[$($crate::element::with_types! {
            [$($group),+] loops!(@each $Functor $Inputs [$($mark)*])
        }),+] }
    };
    (@if_relaxed [relaxed $($rest:ident)?]) => { $crate::math::RELAXED };
    (@if_relaxed $marks:tt) => { $crate::math::STRICT };
    (@if_rounded $T:ty, [relaxed $($rest:ident)?]) => { loops!(@if_rounded $T, [$($rest)?]) };
    (@if_rounded $T:ty, []) => { $crate::math::STRICT };
    (@if_rounded $T:ty, [rounded]) => { $crate::math::CORRECTLY_ROUNDED };
    (@if_rounded $T:ty, [rounded_f32]) => {
        if size_of::<$T>() == size_of::<f32>() { $crate::math::CORRECTLY_ROUNDED } else { $crate::math::STRICT }
    };
    (@each $Functor:ident $Inputs:tt $marks:tt; $($T:ty),*) => {
        &[$({
            #[allow(dead_code)]
            type T = $T;
            $crate::loops::Loop::builtin_in_tiers::<
                $Inputs, $Functor, { loops!(@if_relaxed $marks) }, { loops!(@if_rounded $T, $marks) }
            >()
        }),*]
    };
}

/// Turns a family's lines into one static each, and the list `OPS` of them.
macro_rules! define {
    (@number f64 $value:expr) => { $value };
    (@number $Integer:ident $value:expr) => { $value as $Integer as i32 as f64 };
    ($(
        $(#[doc = $doc:literal])*
        $name:ident($($operand:ident),+ $(; $($parameter:ident: $Parameter:ident = $default:expr),+)?)
        $(-> $outputs:literal)? $(aka $($alias:literal),+)? = $op:expr;
    )*) => {
        $(
            $(#[doc = $doc])*
            #[allow(non_upper_case_globals)]
            pub static $name: $crate::registry::Op = $op.named($crate::registry::Signature {
                name: $crate::registry::unraw(stringify!($name)),
                aliases: &[$($($alias),+)?],
                description: concat!($($doc),*),
                operands: &[$(stringify!($operand)),+],
                parameters: &[$($($crate::registry::Parameter {
                    name: stringify!($parameter),
                    default: define!(@number $Parameter $default),
                }),+)?],
            });
        )*

        pub(super) static OPS: &[&$crate::registry::Op] = &[$(&$name),*];
    };
}

pub mod elementary;
pub mod exact;
pub mod special;
pub mod sycl;
pub mod trigonometric;

pub mod accumulators;
pub mod cast;
pub mod reducers;

mod literal;
mod op;
mod require;
mod resolve;
mod search;

pub use literal::Conversion;
pub use op::{CanFail, Op, Parameter, Rule, Signature};
pub use require::require;
pub use resolve::{Feed, Request, Resolution, Settings, check_same_kind};

/// Every built-in operation.
pub fn all() -> impl Iterator<Item = &'static Op> + Clone {
    [exact::OPS, elementary::OPS, trigonometric::OPS, special::OPS, sycl::OPS]
        .into_iter()
        .flatten()
        .copied()
}

/// The built-in operation with this name or alias.
pub fn find(name: &str) -> Option<&'static Op> {
    all().find(|op| op.signature().name == name || op.signature().aliases.contains(&name))
}

/// An identifier without the `r#` that a keyword needs.
const fn unraw(name: &'static str) -> &'static str {
    if let [b'r', b'#', ..] = name.as_bytes() { name.split_at(2).1 } else { name }
}
