//! Safe callers of this crate cannot make it refer to a value that does not exist.

use ufunctor_kernels::functor::Functor;
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::{FromParameters, Loop, Target};
use ufunctor_kernels::math::{Math, Precision};

enum Never {}

impl FromParameters for Never {
    fn from_parameters(_: &[f64]) -> Self {
        panic!("there is no such functor")
    }
}

impl Functor<u8> for Never {
    type Out = u8;

    fn call(&self, _: &Math, _: u8) -> u8 {
        match *self {}
    }
}

#[test]
#[should_panic = "there is no such functor"]
fn a_functor_of_no_size_must_still_be_made() {
    let target = Target { cpu: Detected::BASELINE, precision: Precision::Strict };
    Loop::builtin::<u8, Never>().kernel(target, &[]).map::<u8, u8>(&[1]);
}
