//! What the accumulator can be told to do.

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
    /// `a = x`.
    Load,
    /// `a` becomes the operation on `x` and `y`.
    Start(Opcode),
    /// `x = a`.
    Store,
    /// `x = a`, and the chain ends.
    Finish,
    /// `x = a`, and then `a = y`.
    Switch,
    /// `x = a`, and then the operation on `a`, or on `a` and `y`.
    Keep(Opcode),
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

/// Expands `$table!` with each action that has code, after its index.
macro_rules! with_actions {
    ($table:ident) => {
        $table! {
            0 Load, 1 Store, 2 Finish, 3 Switch, 4 Choose,
            5 One(Add), 6 One(Subtract), 7 One(Multiply), 8 One(Divide), 9 One(Maximum),
            10 One(Minimum), 11 One(And), 12 One(Or), 13 One(Xor), 14 One(LeftShift),
            15 One(RightShift), 16 One(Square), 17 One(Negative), 18 One(Abs), 19 One(Sqrt),
            20 One(Less), 21 One(LessEqual), 22 One(Greater), 23 One(GreaterEqual), 24 One(Equal),
            25 One(NotEqual), 26 One(IsNan),
            27 Reversed(Subtract), 28 Reversed(Divide),
            29 Start(Add), 30 Start(Subtract), 31 Start(Multiply), 32 Start(Divide),
            33 Start(RightShift), 34 Start(Less), 35 Start(Greater),
            36 Keep(Add), 37 Keep(Subtract), 38 Keep(Multiply), 39 Keep(Abs),
            40 Nested(Add, Multiply), 41 Nested(Subtract, Multiply), 42 Nested(Multiply, Add),
            43 Nested(Multiply, Subtract), 44 Nested(Divide, Add), 45 Nested(Xor, RightShift),
            46 Nested(Xor, LeftShift),
            47 Two(Add, Add), 48 Two(Add, Subtract), 49 Two(Add, Multiply), 50 Two(Subtract, Add),
            51 Two(Subtract, Subtract), 52 Two(Subtract, Multiply), 53 Two(Multiply, Add),
            54 Two(Multiply, Subtract), 55 Two(Multiply, Multiply), 56 Two(Divide, Add),
            57 Two(Divide, Subtract), 58 Two(Divide, Multiply), 59 Two(Add, Divide),
            60 Two(Subtract, Divide), 61 Two(Multiply, Divide), 62 Two(Maximum, Minimum),
            63 Two(Add, Square), 64 Two(Subtract, Square), 65 Two(Add, Abs), 66 Two(Subtract, Abs),
            67 Two(Add, Sqrt),
        }
    };
}
pub(super) use with_actions;

macro_rules! list {
    ($($index:literal $action:expr,)+) => {{
        use {Action::*, Opcode::*};
        &[$($action),+]
    }};
}

/// The actions that have code.
pub(super) const ACTIONS: &[Action] = with_actions!(list);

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
            Action::Load | Action::Store | Action::Finish | Action::Reversed(_) => 1,
            Action::One(opcode) => !opcode.is_unary() as usize,
            Action::Two(_, second) | Action::Keep(second) => 1 + !second.is_unary() as usize,
            Action::Start(_) | Action::Nested(..) | Action::Choose | Action::Switch => 2,
        }
    }

    /// Whether it writes `x`.
    pub const fn stores(self) -> bool {
        matches!(self, Action::Store | Action::Finish | Action::Switch | Action::Keep(_))
    }

    /// A bit for each of `x` and `y` that it reads.
    pub(super) const fn reads(self) -> u8 {
        ((1 << self.operands()) - 1) & !(self.stores() as u8)
    }
}

/// An action that has code, and the cursors of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Four times the index of the action, and a bit for each operand that is a splat.
    pub(super) code: u16,
    /// A bit for each of `x` and `y` that it reads.
    reads: u8,
    pub(super) slots: [u32; 2],
}

impl Instruction {
    /// The instruction, if there is code for it. `slots` has an index into a table of cursors for
    /// each operand. It takes none for a splat.
    pub fn new(action: Action, slots: &[u32]) -> Option<Self> {
        assert_eq!(slots.len(), action.operands());
        let code = 4 * ACTIONS.iter().position(|&known| known == action)? as u16;
        Some(Self {
            code,
            reads: action.reads(),
            slots: [0, 1].map(|index| slots.get(index).copied().unwrap_or(0)),
        })
    }

    /// The same, where the operands in the slots that pass `is_splat` are splats.
    #[inline(always)]
    pub fn with_splats(self, is_splat: impl Fn(usize) -> bool) -> Self {
        let [x, y] = self.slots.map(|slot| u8::from(is_splat(slot as usize)));
        Self { code: self.code & !3 | u16::from((x | y << 1) & self.reads), ..self }
    }

    /// What it does.
    pub fn action(&self) -> Action {
        ACTIONS[usize::from(self.code / 4)]
    }

    /// The cursors of its operands.
    pub fn slots(&self) -> &[u32] {
        &self.slots[..self.action().operands()]
    }
}
