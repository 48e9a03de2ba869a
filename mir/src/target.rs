//! What a target tells the target-independent crates.

use std::fmt;

use crate::{
    Block, CallingConv, DataLayout, Effects, Flow, Function, Inst, InstData, Intrinsic, MemFlags, Metadata, Opcode,
    Operand, PhysReg, Position, RegClass, Scope, SubReg, Type, TypeTable,
};

/// The names in LLVM IR whose meaning belongs to a target.
pub trait Dialect {
    /// The widths of its pointers.
    fn data_layout(&self) -> DataLayout;

    /// An empty table that lays out the target's opaque types.
    fn type_table(&self) -> TypeTable {
        TypeTable::default()
    }

    /// The address spaces whose pointers are narrower than generic ones, each with what a generic null is cast to.
    fn narrow_nulls(&self) -> &'static [(u8, i64)] {
        &[]
    }

    /// The intrinsic with this full name, such as `llvm.x.y.f32`, if the target has it with this signature.
    /// `results` holds the fields of a struct that it returns.
    fn intrinsic(&self, name: &str, results: &[Type], args: &[Type]) -> Option<Intrinsic>;

    /// Whether the target has an intrinsic of this full name, with any signature. It only chooses an error's message.
    fn has_intrinsic(&self, _name: &str) -> bool {
        false
    }

    /// The name of one of its intrinsics, for MIR text.
    fn intrinsic_name(&self, intrinsic: Intrinsic) -> &'static str;

    /// The inverse of [`Self::intrinsic_name`].
    fn intrinsic_named(&self, _name: &str) -> Option<Intrinsic> {
        None
    }

    /// What a word of the target's in a memory operand of LLVM's MIR says.
    fn mem_flag_named(&self, _word: &str) -> MemFlags {
        MemFlags::empty()
    }

    /// The convention with this keyword. The reader knows `ccc`, `fastcc` and `coldcc`.
    fn calling_conv(&self, keyword: &str) -> Option<CallingConv>;

    /// The scope with this name, and whether it binds only one address space. The reader knows `singlethread`.
    fn sync_scope(&self, name: &str) -> Option<(Scope, bool)>;

    /// Whether the reader keeps the lifetime markers of stack objects, which the target must then remove.
    fn wants_lifetimes(&self) -> bool {
        false
    }

    /// Whether the string attribute with this key changes a program in a way that the target does not follow.
    fn refuses_attribute(&self, _key: &str) -> bool {
        false
    }

    /// Whether a module's or a function's metadata with this name may go unread.
    fn ignores_metadata(&self, _name: &str) -> bool {
        false
    }

    /// What the target's metadata with this name, given without the `!`, says about a memory access.
    fn access_flag(&self, _metadata_name: &str) -> MemFlags {
        MemFlags::empty()
    }

    /// Whether an instruction's metadata with this name, given without the `!`, is for [`Self::decorate`].
    fn is_decoration(&self, _metadata_name: &str) -> bool {
        false
    }

    /// Makes an operation mean what the items of such metadata say. `inst` is its principal instruction, if it has
    /// one. An error names what is not supported.
    fn decorate(&self, _func: &mut Function, _inst: Option<Inst>, _items: &[Metadata]) -> Result<(), String> {
        Ok(())
    }

    /// The one address space that a fence with this `!mmra` tag orders. It becomes the fence's [`MemOperand::space`],
    /// which is otherwise zero.
    ///
    /// [`MemOperand::space`]: crate::MemOperand::space
    fn fence_space(&self, _prefix: &str, _suffix: &str) -> Option<u8> {
        None
    }
}

/// A register file: the unit of pressure tracking and of allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BankInfo {
    /// What messages call one of its registers.
    pub name: &'static str,
    /// The graph that its values live along.
    pub flow: Flow,
    /// The unit at which its first register starts. Each register has two units.
    pub first_unit: u16,
}

/// A register class: a size and an alignment within a bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassInfo {
    /// As MIR text spells it.
    pub name: &'static str,
    /// An index into [`Machine::banks`].
    pub bank: u8,
    /// The size of a member.
    pub units: u8,
    /// A member's register number is a multiple of this.
    pub align: u8,
}

/// A target's registers and instructions.
pub trait Machine {
    /// Its register files.
    fn banks(&self) -> &[BankInfo];

    /// Indexed by [`RegClass`].
    fn classes(&self) -> &[ClassInfo];

    /// The class that a register of this type must have, on a target where the type decides.
    fn class_for(&self, _ty: Type) -> Option<RegClass> {
        None
    }

    /// How many units its physical registers have in all.
    fn unit_count(&self) -> usize;

    /// Whether a register has a job of its own, so that allocation never hands it out.
    fn is_reserved(&self, reg: PhysReg) -> bool;

    /// An opcode's name in MIR text.
    fn opcode_name(&self, opcode: u16) -> &'static str;

    /// The effects of every instruction with this opcode.
    fn opcode_effects(&self, opcode: u16) -> Effects;

    /// Writes a register's name, without the `$`.
    fn write_reg(&self, reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result;

    /// Writes the name of a sub-register index.
    fn write_subreg(&self, sub: SubReg, out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "units{}_{}", sub.offset, sub.units)
    }

    /// The name of a [`Operand::Global`]'s relocation, where it has one.
    fn relocation_name(&self, _relocation: u8) -> Option<&'static str> {
        None
    }

    // A target whose MIR is to be read back gives the inverses of the names above.

    /// The opcode with this name.
    fn opcode_named(&self, _name: &str) -> Option<u16> {
        None
    }

    /// The register with this name, given without the `$`.
    fn reg_named(&self, _name: &str) -> Option<PhysReg> {
        None
    }

    /// The sub-register index with this name.
    fn subreg_named(&self, _name: &str) -> Option<SubReg> {
        None
    }

    /// Whether a word of LLVM's MIR names one of the target's register masks, other than a convention's `csr_` one.
    fn is_register_mask(&self, _word: &str) -> bool {
        false
    }

    /// Adds what an instruction's text leaves to its opcode: which operands are tied, and which are written early.
    fn constrain_operands(&self, _opcode: u16, _operands: &mut [Operand]) {}

    /// Checks one instruction against the target's rules, and names the one that it breaks.
    fn verify_inst(&self, _func: &Function, _inst: Inst) -> Result<(), String> {
        Ok(())
    }
}

impl dyn Machine + '_ {
    /// The row of a class.
    #[inline]
    pub fn class_info(&self, class: RegClass) -> ClassInfo {
        self.classes()[usize::from(class.0)]
    }

    /// The effects of an instruction, generic or not.
    #[inline]
    pub fn effects(&self, inst: &InstData) -> Effects {
        match inst.opcode {
            Opcode::Generic(_) => inst.generic_effects(),
            Opcode::Target(opcode) if inst.mem().iter().all(|mem| mem.is_simple()) => self.opcode_effects(opcode),
            Opcode::Target(opcode) => self.opcode_effects(opcode) | Effects::SIDE_EFFECT,
        }
    }

    /// The place before the terminators of a block.
    pub fn before_terminators(&self, func: &Function, block: Block) -> Position {
        let terminators =
            func.insts_rev(block).take_while(|&inst| self.effects(&func[inst]).contains(Effects::TERMINATOR));
        terminators.last().map_or(Position::End(block), Position::Before)
    }

    /// The width of a register operand in units; zero if it has no class.
    pub fn operand_units(&self, func: &Function, operand: Operand) -> u8 {
        match operand.reg() {
            Some(reg) if !reg.sub.is_whole() => reg.sub.units,
            Some(reg) => match reg.reg {
                crate::Reg::Virtual(reg) => func.class(reg).map_or(0, |class| self.class_info(class).units),
                crate::Reg::Physical(reg) => reg.units as u8,
            },
            None => 0,
        }
    }
}
