//! The functions of the running executable, as GNU objdump lists them.

use std::collections::HashMap;
use std::process::Command;

/// What an instruction computes on.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    /// Vector registers of at least 256 bits on x86-64, or of 128 on aarch64.
    Wide,
    ScalarFloat,
    /// General registers, which includes moving single lanes to and from them.
    Integer,
    /// Narrow vectors, masks, branches and padding.
    Other,
}

pub struct Instruction {
    pub address: usize,
    pub unit: Unit,
    pub is_call: bool,
    pub falls_through: bool,
    /// Where it branches, or the function whose address it loads.
    pub target: Option<Target>,
}

#[derive(Clone)]
pub enum Target {
    Address(usize),
    /// A function of a shared library, by name.
    Imported(String),
}

pub struct Function {
    /// The mangled name.
    pub symbol: String,
    pub instructions: Vec<Instruction>,
}

/// Whether `symbol` is the method of the trait `Loops` that has this instruction set's name.
pub fn is_loop_for(symbol: &str, isa: ufunctor::Isa) -> bool {
    let method = format!("{}{isa}", isa.name().len());
    symbol.split_once("Loops").is_some_and(|(_, rest)| rest.contains(&method))
}

/// Its own address, which ties those in the file to those in this process.
fn load_anchor() -> usize {
    load_anchor as *const () as usize
}

/// Every function, by its address in this process.
pub fn disassemble_self() -> HashMap<usize, Function> {
    let symbols = objdump(&["--syms"]);
    let own = symbols.lines().find(|line| line.contains(" F ") && line.contains("11load_anchor"));
    let listed =
        own.and_then(|line| hex(line.split_once(' ')?.0)).expect("symbols are not stripped");
    let base = load_anchor() - listed;

    // On x86-64, many calls go through a slot that the loader fills.
    let slot = |line: &str| {
        let (slot, rest) = line.split_once(' ')?;
        let value = rest.split_whitespace().nth(1)?;
        let target = match value.strip_prefix("*ABS*+0x") {
            Some(address) => Target::Address(base + hex(address)?),
            None => Target::Imported(value.into()),
        };
        Some((hex(slot)?, target))
    };
    let slots: HashMap<_, _> = objdump(&["--dynamic-reloc"]).lines().filter_map(slot).collect();

    let function = |text: &str| {
        let (heading, body) = text.split_once(">:\n")?;
        let (address, symbol) = heading.split_once(" <")?;
        let instructions = body.lines().filter_map(|line| parse(line, base, &slots)).collect();
        Some((base + hex(address)?, Function { symbol: symbol.into(), instructions }))
    };
    objdump(&["--disassemble", "--no-show-raw-insn"]).split("\n\n").filter_map(function).collect()
}

fn objdump(options: &[&str]) -> String {
    let executable = std::env::current_exe().expect("the executable has a path");
    let output = Command::new("objdump").args(options).arg(executable).output();
    let output = output.expect("objdump, of GNU binutils, is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

fn hex(text: &str) -> Option<usize> {
    usize::from_str_radix(text.trim(), 16).ok()
}

/// Reads a line such as `  4a10:  jne 49f0 <symbol+0x20>`.
fn parse(line: &str, base: usize, slots: &HashMap<usize, Target>) -> Option<Instruction> {
    let (address, text) = line.split_once(":\t")?;
    let (text, named) = match text.split_once(" <") {
        Some((text, _)) => (text, text.rsplit([' ', '\t']).next().and_then(hex)),
        None => (text, None),
    };
    let text = text.trim_start_matches("addr32 ");
    let (mnemonic, operands) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    let is_call = matches!(mnemonic, "call" | "bl" | "blr");
    let is_branch = is_call
        || mnemonic.starts_with('j')
        || matches!(mnemonic.split('.').next()?, "b" | "cbz" | "cbnz" | "tbz" | "tbnz");
    let classify = if cfg!(target_arch = "aarch64") { aarch64_unit } else { x86_unit };
    let target = named
        .and_then(|to| slots.get(&to).cloned().or(is_branch.then_some(Target::Address(base + to))));
    Some(Instruction {
        address: base + hex(address)?,
        unit: if is_branch || text.contains("nop") {
            Unit::Other
        } else {
            classify(mnemonic, operands)
        },
        is_call,
        falls_through: !matches!(mnemonic, "jmp" | "ret" | "ud2" | "int3" | "b" | "br" | "brk"),
        target,
    })
}

fn x86_unit(mnemonic: &str, operands: &str) -> Unit {
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    // A narrowing conversion from memory shows its width only as a suffix.
    let narrows_wide = mnemonic.starts_with("vcvt") && mnemonic.ends_with('y');
    if operands.contains("%ymm") || operands.contains("%zmm") || narrows_wide {
        Unit::Wide
    } else if !mnemonic.starts_with(['v', 'k']) || has(&["pextr", "pinsr"]) {
        Unit::Integer
    } else if has(&["ss2", "sd2", "si2"])
        || (mnemonic.ends_with("ss") || mnemonic.ends_with("sd"))
            && !has(&["vp", "mov", "broadcast"])
    {
        Unit::ScalarFloat
    } else {
        Unit::Other
    }
}

fn aarch64_unit(mnemonic: &str, operands: &str) -> Unit {
    if operands.starts_with('q')
        || [".16b", ".8h", ".4s", ".2d"].iter().any(|of| operands.contains(of))
    {
        Unit::Wide
    } else if operands.starts_with(['s', 'd']) && mnemonic.contains('f') && mnemonic != "fmov" {
        Unit::ScalarFloat
    } else if operands.starts_with(['w', 'x']) {
        Unit::Integer
    } else {
        Unit::Other
    }
}
