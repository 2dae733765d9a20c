//! The thread's floating-point mode. A host may flush subnormals to zero, round another way or
//! trap, and threads inherit that from whoever starts them. All arithmetic here needs IEEE's defaults.

use std::marker::PhantomData;

/// Keeps this thread in the default mode while it lives, and then puts the old one back.
#[must_use]
pub struct DefaultFloatMode {
    replaced: Option<register::Word>,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl DefaultFloatMode {
    /// Costs one read of a register if the thread is in that mode already.
    #[inline(always)]
    pub fn enter() -> Self {
        let replaced = Some(register::read()).filter(|word| word & MODE != DEFAULT);
        if let Some(word) = replaced {
            register::write(word & !MODE | DEFAULT);
        }
        Self { replaced, _stays_on_its_thread: PhantomData }
    }
}

impl Drop for DefaultFloatMode {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(word) = self.replaced {
            register::write(word);
        }
    }
}

use register::{DEFAULT, MODE};

#[cfg(all(target_arch = "x86_64", not(miri)))]
mod register {
    use std::arch::asm;

    pub type Word = u32;
    /// All of MXCSR but the flags of past exceptions.
    pub const MODE: Word = 0xffc0;
    /// Every exception masked.
    pub const DEFAULT: Word = 0x1f80;

    #[inline(always)]
    pub fn read() -> Word {
        let mut word = 0;
        // SAFETY: it writes one local variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
        word
    }

    #[inline(always)]
    pub fn write(word: Word) {
        // SAFETY: the word is the mode that Rust assumes, or one that the thread had before.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

#[cfg(all(target_arch = "aarch64", not(miri)))]
mod register {
    use std::arch::asm;

    pub type Word = u64;
    /// All of FPCR.
    pub const MODE: Word = 0xffff_ffff;
    pub const DEFAULT: Word = 0;

    #[inline(always)]
    pub fn read() -> Word {
        let word;
        // SAFETY: it reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack, preserves_flags)) };
        word
    }

    #[inline(always)]
    pub fn write(word: Word) {
        // SAFETY: the word is the mode that Rust assumes, or one that the thread had before.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack, preserves_flags)) };
    }
}

/// Other processors are taken to be in the default mode.
#[cfg(not(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri))))]
mod register {
    pub type Word = u8;
    pub const MODE: Word = Word::MAX;
    pub const DEFAULT: Word = 0;

    pub fn read() -> Word {
        DEFAULT
    }

    pub fn write(_: Word) {}
}
