//! Runs of cheap steps, interpreted with their running value in vector registers.
//!
//! A loop of its own for each step would load and store every value, which takes longer than the
//! arithmetic. Here one loop does this, for 256 bytes of elements at a time:
//!
//! ```text
//! for each chain:
//!     accumulator = its first operand
//!     for each instruction:
//!         accumulator = action(accumulator, x, y)
//!     its result = accumulator
//! ```
//!
//! A jump costs about as much as two operations, so an instruction does two where it can, and there
//! is code for each way that its operands can be splats.
//!
//! Every operation rounds as its own functor does, so the bits are those of the separate steps.

use std::mem::MaybeUninit;

use super::Cursor;
use crate::element::{DType, Element};
use crate::isa::{Detected, Isa, LANES, block_boundary, with_vector_isas};

/// An operation that the accumulator has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Opcode {
    Add,
    Subtract,
    Multiply,
    Divide,
    Maximum,
    Minimum,
    And,
    Or,
    Xor,
    LeftShift,
    RightShift,
    Square,
    Negative,
    Abs,
    Sqrt,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    IsNan,
    Where,
}

/// What an instruction does to the accumulator `a`, with its operands `x` and `y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// `a = x`. This or `Start` comes first, and neither comes anywhere else.
    Load,
    /// `a` becomes the operation on `x` and `y`.
    Start(Opcode),
    /// `x = a`. The chain may go on.
    Store,
    /// `x = a`, and then `a = y`.
    Switch,
    /// The operation on `a`, or on `a` and `x`. A test leaves a mask, which only `Choose` may take.
    One(Opcode),
    /// The operation on `x` and `a`.
    Reversed(Opcode),
    /// The first operation on `a` and `x`, and the second on that and `y`.
    Two(Opcode, Opcode),
    /// The first operation on `a`, and on what the second makes of `x` and `y`.
    Nested(Opcode, Opcode),
    /// `x` where the mask in `a` is set, and else `y`.
    Choose,
}

macro_rules! actions {
    ($($index:literal $action:expr,)+) => {
        /// The actions that have code.
        const ACTIONS: &[Action] = {
            use {Action::*, Opcode::*};
            &[$($action),+]
        };

        /// Runs the action and splats that `code` stands for. LLVM makes one jump table of the tests.
        ///
        /// # Safety
        /// As for [`act`].
        #[inline(always)]
        unsafe fn dispatch<T: Accumulate, const N: usize, const IS_FIRST: bool>(turn: &Turn<T>, first: usize, lanes: &mut [T; N]) {
            $(actions!(@splats turn first lanes $index 0 1 2 3);)+
        }
    };
    (@splats $turn:ident $first:ident $lanes:ident $index:literal $($splats:literal)+) => {$(
        if const { ACTIONS[$index].starts() == IS_FIRST && ACTIONS[$index].may_have_splats($splats) } && $turn.code == const { 4 * $index + $splats } {
            // SAFETY: the contract above.
            return unsafe { act::<T, N, $index, $splats>($turn, $first, $lanes) };
        }
    )+};
}

// LLVM leaves the whole loop scalar if more than 128 arms meet, counting each way of splats.
actions! {
    0 Load, 1 Store,
    2 One(Add), 3 One(Subtract), 4 One(Multiply), 5 One(Divide), 6 One(Maximum), 7 One(Minimum),
    8 One(And), 9 One(Or), 10 One(Xor), 11 One(LeftShift), 12 One(RightShift),
    13 One(Square), 14 One(Negative), 15 One(Abs), 16 One(Sqrt),
    17 Reversed(Subtract), 18 Reversed(Divide), 19 Nested(Add, Multiply), 20 Nested(Subtract, Multiply),
    21 Two(Add, Add), 22 Two(Add, Subtract), 23 Two(Add, Multiply),
    24 Two(Subtract, Add), 25 Two(Subtract, Subtract), 26 Two(Subtract, Multiply),
    27 Two(Multiply, Add), 28 Two(Multiply, Subtract), 29 Two(Multiply, Multiply),
    30 Two(Add, Square), 31 Two(Subtract, Square), 32 Two(Add, Abs), 33 Two(Subtract, Abs),
    34 One(Less), 35 One(LessEqual), 36 One(Greater), 37 One(GreaterEqual), 38 One(Equal),
    39 One(NotEqual), 40 One(IsNan), 41 Choose,
    42 Switch, 43 Nested(Multiply, Add), 44 Nested(Multiply, Subtract),
    45 Start(Add), 46 Start(Subtract), 47 Start(Multiply),
}

impl Opcode {
    /// Whether it has no operand but the accumulator.
    pub const fn is_unary(self) -> bool {
        use Opcode::*;
        matches!(self, Square | Negative | Abs | Sqrt | IsNan)
    }

    /// Whether its result is a bool.
    pub const fn is_test(self) -> bool {
        use Opcode::*;
        matches!(self, Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual | IsNan)
    }

    /// The one that gives the same with the operands swapped.
    pub const fn mirrored(self) -> Option<Self> {
        use Opcode::*;
        Some(match self {
            Add | Multiply | Maximum | Minimum | And | Or | Xor | Equal | NotEqual => self,
            Less => Greater,
            LessEqual => GreaterEqual,
            Greater => Less,
            GreaterEqual => LessEqual,
            _ => return None,
        })
    }
}

impl Action {
    /// How many of `x` and `y` it uses.
    pub const fn operands(self) -> usize {
        match self {
            Action::Load | Action::Store | Action::Reversed(_) => 1,
            Action::One(opcode) => !opcode.is_unary() as usize,
            Action::Two(_, second) => 1 + !second.is_unary() as usize,
            Action::Start(_) | Action::Nested(..) | Action::Choose | Action::Switch => 2,
        }
    }

    /// Whether it writes `x`.
    pub const fn stores(self) -> bool {
        matches!(self, Action::Store | Action::Switch)
    }

    const fn starts(self) -> bool {
        matches!(self, Action::Load | Action::Start(_))
    }

    const fn may_have_splats(self, splats: usize) -> bool {
        splats < 1 << self.operands() && !(self.stores() && splats & 1 == 1)
    }
}

/// An action that has code, and the cursors of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    action: u8,
    /// A bit for each of `x` and `y` that it uses.
    used: u8,
    slots: [u32; 2],
}

impl Instruction {
    /// The instruction, if there is code for it. `slots` has an index into a table of cursors for
    /// each operand.
    pub fn new(action: Action, slots: &[u32]) -> Option<Self> {
        assert_eq!(slots.len(), action.operands());
        let action = ACTIONS.iter().position(|&known| known == action)? as u8;
        let used = (1 << slots.len()) - 1;
        Some(Self {
            action,
            used,
            slots: [0, 1].map(|index| slots.get(index).copied().unwrap_or(0)),
        })
    }

    /// What it does.
    pub fn action(&self) -> Action {
        ACTIONS[usize::from(self.action)]
    }

    /// The cursors of its operands.
    pub fn slots(&self) -> &[u32] {
        &self.slots[..self.action().operands()]
    }
}

/// The most instructions in one run.
pub const MOST_INSTRUCTIONS: usize = 48;

/// An instruction with its operands found.
struct Turn<T> {
    /// Four times the index of the action, and a bit for each operand that is a splat.
    code: u8,
    operands: [*mut T; 2],
}

/// The arithmetic of a type that the accumulator can hold.
pub trait Accumulate: Element {
    /// The result of `opcode`. One of a single operand ignores `b`, and one that the type lacks gives `a`.
    fn apply(opcode: Opcode, a: Self, b: Self) -> Self;

    /// Whether a test that gave this mask came out true.
    fn is_set(self) -> bool;
}

/// The loop for one type.
#[derive(Clone, Copy)]
pub struct Accumulator {
    dtype: DType,
    run: unsafe fn(Detected, &[Instruction], *const Cursor, usize),
}

impl Accumulator {
    /// Compiles the loop for `T`, of 4 or 8 bytes.
    pub const fn of<T: Accumulate>() -> Self {
        let run = |cpu: Detected, instructions: &[Instruction], cursors: *const Cursor, len| {
            let mut turns = [const { MaybeUninit::<Turn<T>>::uninit() }; MOST_INSTRUCTIONS];
            let turns = &mut turns[..instructions.len()];
            for (turn, instruction) in turns.iter_mut().zip(instructions) {
                // SAFETY: the contract of `run` gives these cursors.
                let [x, y] = instruction.slots.map(|slot| unsafe { *cursors.add(slot as usize) });
                let splats = u8::from(x.is_repeated()) | u8::from(y.is_repeated()) << 1;
                let code = 4 * instruction.action + (splats & instruction.used);
                turn.write(Turn { code, operands: [x.pointer.cast(), y.pointer.cast()] });
            }
            macro_rules! enter {
                ($isa:ident, $name:ident, $features:literal) => {
                    if cpu.isa() == Isa::$isa {
                        // SAFETY: `cpu` proves the features, every turn is set, and the contract of
                        // `run` holds.
                        return unsafe { $name(turns.assume_init_ref(), len) };
                    }
                };
            }
            with_vector_isas!(enter);
            panic!("the baseline has no accumulator");
        };
        Self { dtype: T::DTYPE, run }
    }

    /// The type of every operand and result.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Runs `instructions` on `len` elements. The first starts a chain, and the last is a store.
    ///
    /// # Panics
    /// On the baseline instruction set, or with more than [`MOST_INSTRUCTIONS`].
    ///
    /// # Safety
    /// - `len` is a multiple of [`LANES`].
    /// - `cursors` is not empty, and each slot of an instruction indexes it.
    /// - A cursor that is read has `len` elements, or is repeated and has one. One that is stored to
    ///   is writable for `len`.
    /// - Two cursors that overlap, where one is stored to, are equal.
    #[inline]
    pub unsafe fn run(
        &self,
        cpu: Detected,
        instructions: &[Instruction],
        cursors: *const Cursor,
        len: usize,
    ) {
        // SAFETY: the contract above.
        unsafe { (self.run)(cpu, instructions, cursors, len) }
    }
}

/// Defines the loop of one instruction set, under the contract of [`Accumulator::run`].
macro_rules! define {
    ($isa:ident, $name:ident, $features:literal) => {
        #[inline(never)]
        #[target_feature(enable = $features)]
        unsafe fn $name<T: Accumulate>(turns: &[Turn<T>], len: usize) {
            let wide = if size_of::<T>() == 4 { len - len % (2 * LANES) } else { 0 };
            // SAFETY: the contract above, and both parts are whole blocks.
            unsafe {
                if const { size_of::<T>() == 4 } {
                    blocks::<T, { 2 * LANES }>(turns, 0..wide);
                }
                blocks::<T, LANES>(turns, wide..len);
            }
        }
    };
}
with_vector_isas!(define);

/// A loop in four parts, each short enough for LLVM to unroll it before it chooses registers.
macro_rules! for_each_lane {
    ($lane:ident < $N:ident => $body:expr) => {
        for_each_lane!($lane < $N => $body; 0 1 2 3)
    };
    ($lane:ident < $N:ident => $body:expr; $($part:literal)+) => {$(
        for $lane in const { $part * $N / 4 }..const { ($part + 1) * $N / 4 } {
            $body
        }
    )+};
}

/// # Safety
/// As for [`Accumulator::run`], for `positions`, whose count is a multiple of `N`.
#[inline(always)]
unsafe fn blocks<T: Accumulate, const N: usize>(
    turns: &[Turn<T>],
    positions: std::ops::Range<usize>,
) {
    let [start, middle @ .., store] = turns else { return };
    let (mut lanes, mut first) = ([T::default(); N], positions.start);
    while first < positions.end {
        // SAFETY: the contract above.
        unsafe {
            // A jump that always goes the same way costs next to nothing.
            dispatch::<T, N, true>(start, first, &mut lanes);
            for turn in middle {
                dispatch::<T, N, false>(turn, first, &mut lanes);
            }
            act::<T, N, 1, 0>(store, first, &mut lanes);
        }
        first += N;
    }
}

/// Does the action with this index, where the bits of `SPLATS` mark the operands that are splats.
///
/// # Safety
/// Each operand of the action has `N` elements from `first` on, or one if it is a splat.
#[inline(always)]
unsafe fn act<T: Accumulate, const N: usize, const INDEX: usize, const SPLATS: usize>(
    turn: &Turn<T>,
    first: usize,
    lanes: &mut [T; N],
) {
    let (action, operands) = (const { ACTIONS[INDEX] }, turn.operands);
    let at = |operand: usize, lane: usize| {
        let position = if SPLATS >> operand & 1 == 1 { 0 } else { first + lane };
        // SAFETY: the contract above.
        unsafe { operands[operand].add(position) }
    };
    block_boundary();
    if const { ACTIONS[INDEX].stores() } {
        // SAFETY: the contract above, and a store's operand is writable.
        for_each_lane!(lane < N => unsafe { at(0, lane).write_unaligned(lanes[lane]) });
        if const { matches!(ACTIONS[INDEX], Action::Switch) } {
            // SAFETY: the contract above.
            for_each_lane!(lane < N => lanes[lane] = unsafe { at(1, lane).read_unaligned() });
        }
        return;
    }
    for_each_lane!(lane < N => {
        let (a, count) = (lanes[lane], const { ACTIONS[INDEX].operands() });
        // SAFETY: the contract above.
        let (x, y) = unsafe {
            let x = if count > 0 { at(0, lane).read_unaligned() } else { a };
            (x, if count > 1 { at(1, lane).read_unaligned() } else { a })
        };
        lanes[lane] = match action {
            Action::Load | Action::Store | Action::Switch => x,
            Action::Choose => if a.is_set() { x } else { y },
            Action::Start(opcode) => T::apply(opcode, x, y),
            Action::One(opcode) => T::apply(opcode, a, x),
            Action::Reversed(opcode) => T::apply(opcode, x, a),
            Action::Two(one, two) => T::apply(two, T::apply(one, a, x), y),
            Action::Nested(outer, inner) => T::apply(outer, a, T::apply(inner, x, y)),
        };
    });
}
