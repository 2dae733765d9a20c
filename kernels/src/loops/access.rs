//! Reading and writing a functor's elements through untyped pointers.

use std::mem::offset_of;

use crate::element::Element;
use crate::functor::Elements;
use crate::isa::LANES;

/// Where a loop reads or writes one operand.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    /// The first element. It need not be aligned.
    pub pointer: *mut u8,
    /// All ones, or zero for a pointer that does not advance.
    advance_mask: usize,
}

impl Cursor {
    /// A placeholder that points nowhere.
    pub const NULL: Cursor = Cursor::contiguous(std::ptr::null_mut());

    /// Consecutive elements.
    #[inline(always)]
    pub const fn contiguous(pointer: *mut u8) -> Self {
        Self { pointer, advance_mask: usize::MAX }
    }

    /// One block that stands for every block: a splatted scalar. Only inputs can be repeated.
    #[inline(always)]
    pub const fn repeated(pointer: *mut u8) -> Self {
        Self { pointer, advance_mask: 0 }
    }

    /// Whether this is one block that stands for every block.
    #[inline(always)]
    pub const fn is_repeated(self) -> bool {
        self.advance_mask == 0
    }

    /// The cursor `bytes` further on, which for a repeated block is the same.
    #[inline(always)]
    pub const fn skip(self, bytes: usize) -> Self {
        Self { pointer: self.pointer.wrapping_add(bytes & self.advance_mask), ..self }
    }
}

/// Memory access for an element or a tuple, which has one cursor per member.
///
/// # Safety
/// The methods, and those of `Elements`, must describe the type's members truly: loops rely on them.
pub unsafe trait Access: Sized {
    /// An array with the cursor of each member.
    type Cursors: Copy;

    /// Collects the cursor of each member.
    fn cursors(of_member: impl Fn(usize) -> Cursor) -> Self::Cursors;

    /// Moves on by `elements`.
    fn skip(cursors: Self::Cursors, elements: usize) -> Self::Cursors;

    /// Reads the element `lane` places after the cursors.
    ///
    /// # Safety
    /// Each member's place must be readable and hold a valid value.
    unsafe fn read(cursors: Self::Cursors, lane: usize) -> Self;

    /// Writes the element `lane` places after the cursors.
    ///
    /// # Safety
    /// Each member's place must be writable.
    unsafe fn write(self, cursors: Self::Cursors, lane: usize);

    /// The cursors of the members of the `Elements::Block` at `block`.
    fn block_cursors(block: *mut u8) -> Self::Cursors;

    /// Copies [`LANES`] elements of each member.
    ///
    /// # Safety
    /// `from` must be readable and `to` writable for a block, without overlap.
    unsafe fn copy_block(from: Self::Cursors, to: Self::Cursors);
}

// SAFETY: an element is its only member.
unsafe impl<T: Element> Access for T {
    type Cursors = [Cursor; 1];

    #[inline(always)]
    fn cursors(of_member: impl Fn(usize) -> Cursor) -> Self::Cursors {
        [of_member(0)]
    }

    #[inline(always)]
    fn skip([cursor]: Self::Cursors, elements: usize) -> Self::Cursors {
        [cursor.skip(elements * size_of::<T>())]
    }

    #[inline(always)]
    unsafe fn read([cursor]: Self::Cursors, lane: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { cursor.pointer.cast::<T>().add(lane).read_unaligned() }
    }

    #[inline(always)]
    unsafe fn write(self, [cursor]: Self::Cursors, lane: usize) {
        // SAFETY: the caller's promise.
        unsafe { cursor.pointer.cast::<T>().add(lane).write_unaligned(self) }
    }

    #[inline(always)]
    fn block_cursors(block: *mut u8) -> Self::Cursors {
        [Cursor::contiguous(block)]
    }

    #[inline(always)]
    unsafe fn copy_block([from]: Self::Cursors, [to]: Self::Cursors) {
        // SAFETY: the caller's promise.
        unsafe { from.pointer.copy_to_nonoverlapping(to.pointer, size_of::<[T; LANES]>()) }
    }
}

macro_rules! tuple {
    ($($T:ident $index:tt),+) => {
        // SAFETY: each method visits the members in order.
        unsafe impl<$($T: Element),+> Access for ($($T,)+) {
            type Cursors = [Cursor; 0 $(+ { let _ = $index; 1 })+];

            #[inline(always)]
            fn cursors(of_member: impl Fn(usize) -> Cursor) -> Self::Cursors {
                [$(of_member($index)),+]
            }

            #[inline(always)]
            fn skip(cursors: Self::Cursors, elements: usize) -> Self::Cursors {
                [$(cursors[$index].skip(elements * size_of::<$T>())),+]
            }

            #[inline(always)]
            unsafe fn read(cursors: Self::Cursors, lane: usize) -> Self {
                // SAFETY: the caller's promise covers each member.
                unsafe { ($($T::read([cursors[$index]], lane),)+) }
            }

            #[inline(always)]
            unsafe fn write(self, cursors: Self::Cursors, lane: usize) {
                // SAFETY: the caller's promise covers each member.
                unsafe { $(self.$index.write([cursors[$index]], lane);)+ }
            }

            #[inline(always)]
            fn block_cursors(block: *mut u8) -> Self::Cursors {
                [$(Cursor::contiguous(block).skip(offset_of!(<Self as Elements>::Block, $index))),+]
            }

            #[inline(always)]
            unsafe fn copy_block(from: Self::Cursors, to: Self::Cursors) {
                // SAFETY: the caller's promise covers each member.
                unsafe { $($T::copy_block([from[$index]], [to[$index]]);)+ }
            }
        }
    };
}
crate::with_tuples!(tuple);
