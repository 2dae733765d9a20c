//! States of any type, laid out so that the vector unit takes many at once.

use std::mem::MaybeUninit;

/// `N` states, cut into words of their alignment. The first words of all come first, then the second,
/// and so on. A field of neighbouring states is then one vector, where an array would need shuffles.
#[repr(C, align(64))]
pub(super) struct Planes<S, const N: usize>(MaybeUninit<[S; N]>);

macro_rules! by_word {
    ($S:ident, $Word:ident => $body:expr) => {
        match const { align_of::<$S>() } {
            1 => by_word!(@as u8, $Word => $body),
            2 => by_word!(@as u16, $Word => $body),
            4 => by_word!(@as u32, $Word => $body),
            _ => by_word!(@as u64, $Word => $body),
        }
    };
    (@as $bits:ty, $Word:ident => $body:expr) => {{
        type $Word = MaybeUninit<$bits>;
        $body
    }};
}

impl<S: Copy, const N: usize> Planes<S, N> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub fn all(state: S) -> Self {
        let mut planes = Self::new();
        for index in 0..N {
            // SAFETY: the index is under `N`.
            unsafe { planes.set(index, state) };
        }
        planes
    }

    /// # Safety
    /// The state with this index has been set.
    #[inline(always)]
    pub unsafe fn get(&self, index: usize) -> S {
        let mut state = MaybeUninit::<S>::uninit();
        by_word!(S, Word => for word in 0..size_of::<S>() / size_of::<Word>() {
            let (from, to) = (self.0.as_ptr().cast::<Word>(), state.as_mut_ptr().cast::<Word>());
            // SAFETY: a state is whole words, and `index` is under `N`.
            unsafe { *to.add(word) = *from.add(word * N + index) }
        });
        // SAFETY: these are the bytes of the state that was set.
        unsafe { state.assume_init() }
    }

    /// # Safety
    /// `index` is under `N`.
    #[inline(always)]
    pub unsafe fn set(&mut self, index: usize, state: S) {
        by_word!(S, Word => for word in 0..size_of::<S>() / size_of::<Word>() {
            let (from, to) = ((&raw const state).cast::<Word>(), self.0.as_mut_ptr().cast::<Word>());
            // SAFETY: a state is whole words, and the contract above.
            unsafe { *to.add(word * N + index) = *from.add(word) }
        });
    }

    /// Sets `M` states from `first` on.
    ///
    /// # Safety
    /// `first + M` is at most `N`.
    #[inline(always)]
    pub unsafe fn set_all<const M: usize>(&mut self, first: usize, states: &Planes<S, M>) {
        by_word!(S, Word => for word in 0..size_of::<S>() / size_of::<Word>() {
            let (from, to) = (states.0.as_ptr().cast::<Word>(), self.0.as_mut_ptr().cast::<Word>());
            // SAFETY: a state is whole words, and the contract above.
            unsafe { from.add(word * M).copy_to_nonoverlapping(to.add(word * N + first), M) }
        });
    }
}
