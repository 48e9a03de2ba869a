//! Prints a function's body. Blocks are numbered in layout order, and virtual registers as the body first names them.

use std::fmt::{self, Write};

use crate::target::{Dialect, Machine};
use crate::{
    Block, Constant, Flow, Function, Inst, InstFlags, MemFlags, MemOperand, ModuleInfo, Opcode, Operand, Ordering,
    PhysReg, Properties, Reg, RegFlags, RegOperand, Scope, SubReg, Table, Type, VReg,
};

pub(crate) const INST_FLAGS: &[(InstFlags, &str)] = &[
    (InstFlags::NO_NANS, "nnan"),
    (InstFlags::NO_INFS, "ninf"),
    (InstFlags::NO_SIGNED_ZEROS, "nsz"),
    (InstFlags::ALLOW_RECIPROCAL, "arcp"),
    (InstFlags::CONTRACT, "contract"),
    (InstFlags::APPROX_FUNC, "afn"),
    (InstFlags::REASSOC, "reassoc"),
    (InstFlags::NUW, "nuw"),
    (InstFlags::NSW, "nsw"),
    (InstFlags::EXACT, "exact"),
    (InstFlags::NO_FP_EXCEPT, "nofpexcept"),
    (InstFlags::NON_NEG, "nneg"),
    (InstFlags::DISJOINT, "disjoint"),
    (InstFlags::INBOUNDS, "inbounds"),
    (InstFlags::NON_ZERO, "nonzero"),
    (InstFlags::ERROR_1_ULP, "ulp1"),
    (InstFlags::ERROR_2_5_ULP, "ulp2.5"),
    (InstFlags::PURE, "pure"),
    (InstFlags::NO_UNROLL, "nounroll"),
];

pub(crate) const REG_FLAGS: &[(RegFlags, &str)] = &[
    (RegFlags::INTERNAL, "internal"),
    (RegFlags::DEAD, "dead"),
    (RegFlags::KILL, "killed"),
    (RegFlags::UNDEF, "undef"),
    (RegFlags::EARLY_CLOBBER, "early-clobber"),
    (RegFlags::RENAMABLE, "renamable"),
    (RegFlags::DEBUG, "debug-use"),
];

pub(crate) const MEM_FLAGS: &[(MemFlags, &str)] = &[
    (MemFlags::VOLATILE, "volatile"),
    (MemFlags::NON_TEMPORAL, "non-temporal"),
    (MemFlags::DEREFERENCEABLE, "dereferenceable"),
    (MemFlags::INVARIANT, "invariant"),
    (MemFlags::LOAD, "load"),
    (MemFlags::STORE, "store"),
];

/// A function's body as text. Without a `machine` or a `dialect`, what they would name is a number.
pub fn print_function(
    func: &Function,
    info: &ModuleInfo,
    machine: Option<&dyn Machine>,
    dialect: Option<&dyn Dialect>,
) -> String {
    let mut text = String::new();
    Printer::new(func, info, machine, dialect).body(&mut text).expect("a string takes any text");
    text
}

/// A name as LLVM spells it after its `@` or `%`.
pub struct QuotedName<'n>(pub &'n str);

impl fmt::Display for QuotedName<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if self.0.bytes().all(plain) && self.0.starts_with(|first: char| !first.is_ascii_digit()) {
            return out.write_str(self.0);
        }
        out.write_char('"')?;
        for byte in self.0.bytes() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}

pub struct Printer<'p, 'a> {
    func: &'p Function<'a>,
    info: &'p ModuleInfo,
    machine: Option<&'p dyn Machine>,
    dialect: Option<&'p dyn Dialect>,
    blocks: Table<Block, u32>,
    vregs: Table<VReg, u32>,
    /// Registers that nothing defines show their type or class where they are used.
    defined: Table<VReg, bool>,
}

impl<'p, 'a> Printer<'p, 'a> {
    pub fn new(
        func: &'p Function<'a>,
        info: &'p ModuleInfo,
        machine: Option<&'p dyn Machine>,
        dialect: Option<&'p dyn Dialect>,
    ) -> Self {
        let mut blocks = func.block_table(u32::MAX);
        (0..).zip(func.layout()).for_each(|(number, &block)| blocks[block] = number);
        let (mut vregs, mut defined, mut count) = (func.vreg_table(u32::MAX), func.vreg_table(false), 0);
        let params = func.params().iter().map(|&param| RegOperand::new(param).with(RegFlags::DEF));
        for operand in params.chain(func.all_insts().flat_map(|inst| func[inst].regs())) {
            let Some(reg) = operand.vreg().filter(|&reg| func.constant_of(reg).is_none()) else { continue };
            defined[reg] |= operand.is_def();
            if vregs[reg] == u32::MAX {
                vregs[reg] = count;
                count += 1;
            }
        }
        Printer { func, info, machine, dialect, blocks, vregs, defined }
    }

    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks[block]
    }

    /// Every block, indented as the `body` of a MIR file is.
    pub fn body(&self, out: &mut dyn Write) -> fmt::Result {
        for (index, &block) in self.func.layout().iter().enumerate() {
            writeln!(out, "{}  bb.{index}:", if index == 0 { "" } else { "\n" })?;
            self.block_header(block, out)?;
            let is_bundled = |inst: Inst| self.func[inst].flags.contains(InstFlags::BUNDLED);
            for inst in self.func.insts(block) {
                out.write_str(if is_bundled(inst) { "      " } else { "    " })?;
                self.inst(inst, out)?;
                out.write_str(match (is_bundled(inst), self.func.next(inst).is_some_and(is_bundled)) {
                    (false, true) => " {\n",
                    (true, false) => "\n    }\n",
                    _ => "\n",
                })?;
            }
        }
        Ok(())
    }

    fn block_header(&self, block: Block, out: &mut dyn Write) -> fmt::Result {
        let func = self.func;
        let write_block = |&block: &Block, out: &mut dyn Write| self.operand(block.into(), out);
        line("successors", func.succs(block), out, write_block)?;
        if func.properties.contains(Properties::LANE_CFG) {
            line("lane-successors", func.succs_in(Flow::Lane, block), out, write_block)?;
        }
        if block == func.entry() {
            let write_param = |&param: &VReg, out: &mut dyn Write| self.reg(RegOperand::new(param), true, out);
            line("parameters", func.params(), out, write_param)?;
        }
        line("liveins", func.live_ins(block), out, |&reg, out| self.phys(reg, out))
    }

    pub fn inst(&self, inst: Inst, out: &mut dyn Write) -> fmt::Result {
        let data = &self.func[inst];
        if !data.defs().is_empty() {
            list(data.defs(), out, |def, out| def.reg().map_or(Ok(()), |def| self.reg(def, true, out)))?;
            out.write_str(" = ")?;
        }
        for (_, name) in INST_FLAGS.iter().filter(|(flag, _)| data.flags.contains(*flag)) {
            write!(out, "{name} ")?;
        }
        match (data.opcode, self.machine) {
            (Opcode::Generic(opcode), _) => out.write_str(opcode.name())?,
            (Opcode::Target(opcode), Some(machine)) => out.write_str(machine.opcode_name(opcode))?,
            (Opcode::Target(opcode), None) => write!(out, "OPCODE_{opcode}")?,
        }
        if !data.args().is_empty() {
            out.write_char(' ')?;
            list(data.args(), out, |&operand, out| self.operand(operand, out))?;
        }
        if !data.mem().is_empty() {
            out.write_str(" :: ")?;
            list(data.mem(), out, |mem, out| self.mem(mem, out))?;
        }
        Ok(())
    }

    fn operand(&self, operand: Operand, out: &mut dyn Write) -> fmt::Result {
        match operand {
            Operand::Reg(reg) => {
                out.write_str(match (reg.flags.contains(RegFlags::IMPLICIT), reg.is_def()) {
                    (true, true) => "implicit-def ",
                    (true, false) => "implicit ",
                    (false, true) => "def ",
                    (false, false) => "",
                })?;
                self.reg(reg, reg.is_def(), out)
            }
            Operand::Imm(value) => write!(out, "{value}"),
            Operand::Block(block) => write!(out, "%bb.{}", self.blocks[block]),
            Operand::Global { id, offset, relocation } => {
                if let Some(name) = self.machine.and_then(|machine| machine.relocation_name(relocation)) {
                    write!(out, "target-flags({name}) ")?;
                }
                global(&self.info[id].name, offset.into(), out)
            }
            Operand::Frame(object) => write!(out, "%stack.{}", object.0),
            Operand::SubRegIndex(sub) => out.write_str("%subreg.").and_then(|()| self.subreg(sub, out)),
            Operand::IntPredicate(predicate) => write!(out, "intpred({})", predicate.name()),
            Operand::FloatPredicate(predicate) => write!(out, "floatpred({})", predicate.name()),
            Operand::AtomicOp(operation) => write!(out, "atomic({})", operation.name()),
            Operand::Intrinsic(intrinsic) => match self.dialect {
                Some(dialect) => write!(out, "intrinsic(@{})", dialect.intrinsic_name(intrinsic)),
                None => write!(out, "intrinsic({})", intrinsic.id),
            },
        }
    }

    fn reg(&self, operand: RegOperand, is_def: bool, out: &mut dyn Write) -> fmt::Result {
        for (_, name) in REG_FLAGS.iter().filter(|(flag, _)| operand.flags.contains(*flag)) {
            write!(out, "{name} ")?;
        }
        let reg = match operand.reg {
            Reg::Physical(reg) => return self.phys(reg, out),
            Reg::Virtual(reg) => reg,
        };
        let ty = self.func.ty(reg);
        match self.func.constant_of(reg) {
            Some(Constant::Undef) => return write!(out, "{ty} undef"),
            Some(Constant::Global { id, offset }) => {
                return write!(out, "{ty} ").and_then(|()| global(&self.info[id].name, offset, out));
            }
            Some(Constant::Bits(bits)) => {
                return match self.func.int_of(reg).filter(|_| !ty.is_float()) {
                    Some(value) => write!(out, "{ty} {value}"),
                    None => write!(out, "{ty} {bits:#x}"),
                };
            }
            None => write!(out, "%{}", self.vregs[reg])?,
        }
        if !operand.sub.is_whole() {
            out.write_char('.')?;
            self.subreg(operand.sub, out)?;
        }
        if is_def || !self.defined[reg] {
            let class = self.func.class(reg).zip(self.machine).map(|(class, machine)| machine.class_info(class).name);
            write!(out, ":{}", class.unwrap_or("_"))?;
            if ty != Type::VOID {
                write!(out, "({ty})")?;
            }
        }
        Ok(())
    }

    fn phys(&self, reg: PhysReg, out: &mut dyn Write) -> fmt::Result {
        out.write_char('$')?;
        match self.machine {
            Some(machine) => machine.write_reg(reg, out),
            None => write!(out, "units{}_{}", reg.first, reg.units),
        }
    }

    fn subreg(&self, sub: SubReg, out: &mut dyn Write) -> fmt::Result {
        match self.machine {
            Some(machine) => machine.write_subreg(sub, out),
            None => write!(out, "units{}_{}", sub.offset, sub.units),
        }
    }

    fn mem(&self, mem: &MemOperand, out: &mut dyn Write) -> fmt::Result {
        out.write_char('(')?;
        for (_, name) in MEM_FLAGS.iter().filter(|(flag, _)| mem.flags.contains(*flag)) {
            write!(out, "{name} ")?;
        }
        if mem.is_atomic() {
            let scope = match mem.scope {
                Scope::Thread => "singlethread",
                Scope::Subgroup => "wavefront",
                Scope::Workgroup => "workgroup",
                Scope::Device => "agent",
                Scope::System => "",
            };
            match (scope, mem.flags.contains(MemFlags::ONE_ADDRESS_SPACE)) {
                ("", false) => {}
                ("", true) => out.write_str("syncscope(\"one-as\") ")?,
                (_, false) => write!(out, "syncscope(\"{scope}\") ")?,
                (_, true) => write!(out, "syncscope(\"{scope}-one-as\") ")?,
            }
        }
        for ordering in [mem.ordering, mem.failure_ordering] {
            out.write_str(match ordering {
                Ordering::NotAtomic => "",
                Ordering::Unordered => "unordered ",
                Ordering::Monotonic => "monotonic ",
                Ordering::Acquire => "acquire ",
                Ordering::Release => "release ",
                Ordering::AcqRel => "acq_rel ",
                Ordering::SeqCst => "seq_cst ",
            })?;
        }
        match mem.size {
            0 => out.write_str("unknown-size")?,
            size => write!(out, "(s{})", 8 * u64::from(size))?,
        }
        if mem.align != mem.size {
            write!(out, ", align {}", mem.align.max(1))?;
        }
        if mem.space != 0 {
            write!(out, ", addrspace {}", mem.space)?;
        }
        out.write_char(')')
    }
}

fn global(name: &str, offset: i64, out: &mut dyn Write) -> fmt::Result {
    write!(out, "@{}", QuotedName(name))?;
    match offset {
        0 => Ok(()),
        _ => write!(out, " {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs()),
    }
}

fn list<T>(items: &[T], out: &mut dyn Write, write: impl Fn(&T, &mut dyn Write) -> fmt::Result) -> fmt::Result {
    items.iter().enumerate().try_for_each(|(index, item)| {
        out.write_str(if index == 0 { "" } else { ", " })?;
        write(item, out)
    })
}

/// A line of a block's header, unless it would list nothing.
fn line<T>(
    key: &str,
    items: &[T],
    out: &mut dyn Write,
    write: impl Fn(&T, &mut dyn Write) -> fmt::Result,
) -> fmt::Result {
    if items.is_empty() {
        return Ok(());
    }
    write!(out, "    {key}: ")?;
    list(items, out, write)?;
    out.write_char('\n')
}
