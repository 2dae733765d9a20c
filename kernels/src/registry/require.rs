//! The step that fails a call whose values do not meet a condition.

use crate::element::Element;
use crate::functor::Functor;
use crate::loops::{Kernel, Loop, Target};
use crate::math::Math;
use crate::ops::selection::Bits128;

struct Require(&'static str);

impl<T: Element> Functor<(T, bool)> for Require {
    type Out = T;

    #[inline(always)]
    fn call(&self, m: &Math, (x, holds): (T, bool)) -> T {
        m.fail_if(!holds, self.0);
        x
    }
}

/// Copies elements of `size` bytes, and fails with `message` where its second input is false.
pub fn require(size: usize, message: &'static str, target: Target) -> Kernel {
    fn of<T: Element>(message: &'static str) -> Loop {
        Loop::shared::<(T, bool), _>(Require(message))
    }
    let of = [of::<u8>, of::<u16>, of::<u32>, of::<u64>, of::<Bits128>][size.ilog2() as usize];
    of(message).kernel(target, &[])
}
