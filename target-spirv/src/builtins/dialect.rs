//! What the reader, and the text form of MIR, ask about SPIR-V's part of LLVM IR.

use std::fmt::{self, Write};

use comber_mir::target::Dialect;
use comber_mir::text::{QuotedName, StubStyle};
use comber_mir::{CallingConv, DataLayout, Function, Inst, Intrinsic, Metadata, Scope, Signature, Type, TypeTable};

use super::decorations::{DECORATIONS, decorate_instruction};
use super::intrinsics;
use crate::info::float_modes::is_denormal_attribute;
use crate::info::globals::MAXIMAL_RECONVERGENCE;
use crate::info::instructions::{OPCODE_LIMIT, Pseudo, Spv};
use crate::info::space;
use crate::info::triple::Target;
use crate::info::types::PADDING;

impl Dialect for Target {
    fn data_layout(&self) -> DataLayout {
        let pointers: &[_] = if self.pointer_bits == 32 { &[(32, 32)] } else { &[(64, 64)] };
        DataLayout { pointers, stack_space: space::FUNCTION }
    }

    fn type_table(&self) -> TypeTable {
        let layout = if self.pointer_bits == 32 { opaque_layout::<4> } else { opaque_layout::<8> };
        TypeTable::with_opaque_layout(layout)
    }

    fn intrinsic(&self, name: &str, results: &[Type], _: &[Type]) -> Option<Intrinsic> {
        if self.is_shader && name == "llvm.experimental.convergence.loop" {
            let pseudo = if results.is_empty() { Pseudo::InLoop } else { Pseudo::LoopToken };
            return Some(Spv::pseudo(pseudo).intrinsic());
        }
        intrinsics::named(name, *self)
    }

    fn intrinsic_name(&self, intrinsic: Intrinsic) -> &'static str {
        if intrinsic.id < OPCODE_LIMIT { Spv(intrinsic.id).name() } else { intrinsics::name(intrinsic) }
    }

    fn intrinsic_named(&self, name: &str) -> Option<Intrinsic> {
        Spv::named(name).map(Spv::intrinsic).or_else(|| intrinsics::named(name, *self))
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
        let binds_one_space = false;
        Some((scope, binds_one_space))
    }
}

/// The size and the alignment of an opaque type. LLVM lays out SPIR-V's as pointers, but for a constant buffer's gaps.
fn opaque_layout<const POINTER_BYTES: u32>(name: &str, integers: &[u32]) -> (u64, u32) {
    match (name, integers) {
        (PADDING, &[bytes]) => (bytes.into(), 1),
        _ if name.starts_with("spirv.") => (POINTER_BYTES.into(), POINTER_BYTES),
        _ => (0, 1),
    }
}

impl StubStyle for Target {
    fn convention(&self, conv: CallingConv) -> &'static str {
        if conv == CallingConv::Kernel { "spir_kernel" } else { "spir_func" }
    }

    fn write_attributes(&self, signature: &Signature, out: &mut String) -> fmt::Result {
        for (key, value) in signature.attributes.iter() {
            if key == "noinline" || key == "alwaysinline" {
                write!(out, " {key}")?;
            } else if key.starts_with("hlsl.") || key == MAXIMAL_RECONVERGENCE || is_denormal_attribute(key) {
                write!(out, " {:#}={:#}", QuotedName(key), QuotedName(value))?;
            }
        }
        Ok(())
    }

    fn keeps_metadata(&self, name: &str) -> bool {
        ["opencl.", "spirv.", "hlsl."].iter().any(|prefix| name.starts_with(prefix))
    }
}
