//! The 4-bit integers, each stored in a byte.

use std::fmt;

macro_rules! nibble {
    ($(#[$doc:meta])* $name:ident($byte:ty): $min:literal ..= $max:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name($byte);

        impl $name {
            /// The smallest value.
            pub const MIN: Self = Self($min);
            /// The largest value.
            pub const MAX: Self = Self($max);

            /// `value`, if it fits in four bits.
            pub const fn new(value: $byte) -> Option<Self> {
                if Self::wrapping_new(value).0 == value { Some(Self(value)) } else { None }
            }

            /// The low four bits of `value`.
            #[inline(always)]
            pub const fn wrapping_new(value: $byte) -> Self {
                Self((value << 4) >> 4)
            }

            /// The value as a byte.
            #[inline(always)]
            pub const fn get(self) -> $byte {
                self.0
            }
        }

        impl From<$name> for $byte {
            fn from(nibble: $name) -> $byte {
                nibble.0
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }
    };
}

nibble! {
    /// An `int4`, from -8 to 7. It takes a byte in an array, and half a byte as raw bytes.
    I4(i8): -8..=7
}
nibble! {
    /// A `uint4`, from 0 to 15. It takes a byte in an array, and half a byte as raw bytes.
    U4(u8): 0..=15
}
