//! What the target-independent crates ask about SPIR-V: names in LLVM IR, register classes and instructions.

use std::fmt;

use comber_mir::target::{BankInfo, ClassInfo, Dialect, Machine};
use comber_mir::{
    CallingConv, DataLayout, Effects, Flow, Function, Inst, Intrinsic, Metadata, PhysReg, RegClass, Scope, Type,
    TypeTable,
};

use crate::builtins::intrinsics;
use crate::decorations::{DECORATIONS, decorate_instruction};
use crate::instructions::signature::fits;
use crate::instructions::{OPCODE_LIMIT, Pseudo, Spv};
use crate::triple::Target;
use crate::types::{Class, space};

impl Dialect for Target {
    fn data_layout(&self) -> DataLayout {
        let pointers: &[_] = if self.pointer_bits == 32 { &[(32, 32)] } else { &[(64, 64)] };
        DataLayout { pointers, stack_space: space::FUNCTION }
    }

    fn type_table(&self) -> TypeTable {
        TypeTable::with_opaque_layout(if self.pointer_bits == 32 { opaque_layout::<4> } else { opaque_layout::<8> })
    }

    fn intrinsic(&self, name: &str, results: &[Type], _: &[Type]) -> Option<Intrinsic> {
        match name {
            "llvm.experimental.convergence.loop" if self.is_shader => {
                Some(Spv::pseudo(if results.is_empty() { Pseudo::InLoop } else { Pseudo::LoopToken }).intrinsic())
            }
            _ => intrinsics::named(name, *self),
        }
    }

    fn intrinsic_name(&self, intrinsic: Intrinsic) -> &'static str {
        if intrinsic.id < OPCODE_LIMIT { Spv(intrinsic.id).name() } else { intrinsics::name(intrinsic) }
    }

    fn intrinsic_named(&self, name: &str) -> Option<Intrinsic> {
        Spv::named("", name).map(Spv::intrinsic).or_else(|| intrinsics::named(name, *self))
    }

    fn ignores_metadata(&self, name: &str) -> bool {
        name.starts_with("kernel_arg_") || name.starts_with("llvm.")
    }

    fn is_decoration(&self, metadata_name: &str) -> bool {
        metadata_name == DECORATIONS
    }

    fn decorate(&self, func: &mut Function, inst: Option<Inst>, items: &[Metadata]) -> Result<(), String> {
        decorate_instruction(*self, func, inst, items)
    }

    fn calling_conv(&self, keyword: &str) -> Option<CallingConv> {
        match keyword {
            "spir_kernel" => Some(CallingConv::Kernel),
            "spir_func" => Some(CallingConv::C),
            _ => None,
        }
    }

    fn sync_scope(&self, name: &str) -> Option<(Scope, bool)> {
        let scope = match name {
            "work_item" => Scope::Thread,
            "subgroup" | "sub_group" => Scope::Subgroup,
            "workgroup" | "work_group" => Scope::Workgroup,
            "device" => Scope::Device,
            "all_svm_devices" => Scope::System,
            _ => return None,
        };
        Some((scope, false))
    }
}

/// LLVM lays out SPIR-V's types as pointers, but for the gaps in a constant buffer.
fn opaque_layout<const POINTER_BYTES: u32>(name: &str, integers: &[u32]) -> (u64, u32) {
    match (name, integers) {
        ("spirv.Padding", &[bytes]) => (bytes.into(), 1),
        _ if name.starts_with("spirv.") => (POINTER_BYTES.into(), POINTER_BYTES),
        _ => (0, 1),
    }
}

/// SPIR-V as a machine with as many registers as it likes, and none that is physical.
pub(crate) struct Spirv<'t> {
    pub target: Target,
    pub table: &'t TypeTable,
}

static CLASSES: [ClassInfo; Class::ALL.len()] = {
    let (mut classes, mut index) = ([ClassInfo { name: "", bank: 0, units: 1, align: 1 }; Class::ALL.len()], 0);
    while index < classes.len() {
        classes[index].name = Class::ALL[index].name();
        index += 1;
    }
    classes
};

impl Machine for Spirv<'_> {
    fn banks(&self) -> &[BankInfo] {
        &[BankInfo { name: "ID", flow: Flow::Wave, first_unit: 0 }]
    }

    fn classes(&self) -> &[ClassInfo] {
        &CLASSES
    }

    fn class_for(&self, ty: Type) -> Option<RegClass> {
        Class::of(self.table, ty).map(RegClass::from)
    }

    fn unit_count(&self) -> usize {
        0
    }

    fn is_reserved(&self, _: PhysReg) -> bool {
        true
    }

    fn opcode_name(&self, opcode: u16) -> &'static str {
        Spv(opcode).name()
    }

    fn opcode_effects(&self, opcode: u16) -> Effects {
        Spv(opcode).group().effects
    }

    fn write_reg(&self, reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "id{}", reg.first)
    }

    fn opcode_named(&self, name: &str) -> Option<u16> {
        Spv::named("", name).map(|opcode| opcode.0)
    }

    fn verify_inst(&self, func: &Function, inst: Inst) -> Result<(), String> {
        let data = &func[inst];
        let holds = match Spv::of(data).filter(|_| data.generic().is_none()) {
            Some(opcode) => fits(self.target, self.table, func, data, opcode),
            None if data.is_phi() => comber_mir::has_fitting_types(func, inst),
            None => return Err("a generic instruction is left after selection".to_owned()),
        };
        if holds { Ok(()) } else { Err("the classes or types of the operands do not fit the opcode".to_owned()) }
    }
}
