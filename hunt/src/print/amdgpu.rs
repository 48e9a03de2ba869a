//! The parts of a kernel that are AMDGPU's own: its signature, ids, address spaces, barriers and lane operations.

use super::expression::splat;
use super::{Printer, Value};
use crate::operation::CrossLane;
use crate::program::{Memory, Program, SLICE_BYTES};
use crate::types::{Scalar, Type};

pub(super) const GLOBAL_POINTER: &str = "ptr addrspace(1)";
const LOCAL_POINTER: &str = "ptr addrspace(3)";
const PRIVATE_POINTER: &str = "ptr addrspace(5)";

pub(super) fn pointer_type(memory: Memory) -> &'static str {
    match memory {
        Memory::Input | Memory::Output => GLOBAL_POINTER,
        Memory::Local => LOCAL_POINTER,
        Memory::Private => PRIVATE_POINTER,
    }
}

fn word(value: usize) -> Value {
    splat(Type::I32, value as u128)
}

impl Printer<'_> {
    /// The kernel's LDS and its signature.
    pub(super) fn opening(&self) -> String {
        let Printer { name, program, setup, .. } = self;
        let mut text = String::new();
        if self.uses_local {
            let size = program.group_size * SLICE_BYTES;
            text += &format!("@{name}.local = internal addrspace(3) global [{size} x i8] poison, align 16\n");
        }
        let buffer = format!("{GLOBAL_POINTER}{}", if program.no_alias { " noalias" } else { "" });
        text += &format!("define amdgpu_kernel void @{name}({buffer} %input, {buffer} %output, {buffer} %totals");
        for (index, (ty, _)) in program.arguments.iter().enumerate() {
            text += &format!(", {ty} %argument{index}");
        }
        text += &format!(") \"amdgpu-flat-work-group-size\"=\"1,{}\"", program.group_size);
        for (bank, limit) in [("vgpr", setup.vgprs), ("sgpr", setup.sgprs)] {
            text.extend(limit.map(|limit| format!(" \"amdgpu-num-{bank}\"=\"{limit}\"")));
        }
        text + " {\n"
    }

    /// Defines the ids and the pointers that the body names, and fills the memories that it uses.
    pub(super) fn prologue(&self) -> String {
        let (name, slice, stride) = (self.name, self.program.output_bytes, Program::LOCAL_SOURCE_STRIDE);
        let group_bytes = self.program.group_size * slice;
        let mut lines = vec![
            "%item = call i32 @llvm.amdgcn.workitem.id.x()".to_owned(),
            "%group = call i32 @llvm.amdgcn.workgroup.id.x()".to_owned(),
            format!(
                "%group.output = getelementptr inbounds [{group_bytes} x i8], {GLOBAL_POINTER} %output, i32 %group"
            ),
            format!("%own.output = getelementptr inbounds [{slice} x i8], {GLOBAL_POINTER} %group.output, i32 %item"),
        ];
        let copy = |to: &str, to_name: &str, from: &str| {
            let from = format!("{GLOBAL_POINTER} align 4 {from}");
            format!("call void @llvm.memcpy({to} align 16 {to_name}, {from}, i32 {SLICE_BYTES}, i1 false)")
        };
        if self.uses_private {
            lines.push(format!("%private = alloca [{SLICE_BYTES} x i8], align 16, addrspace(5)"));
            lines.push(copy(PRIVATE_POINTER, "%private", "%input"));
        }
        if self.uses_local {
            lines.extend([
                format!("%group.local = getelementptr i8, {LOCAL_POINTER} @{name}.local, i32 0"),
                format!(
                    "%own.local = getelementptr inbounds [{SLICE_BYTES} x i8], {LOCAL_POINTER} %group.local, i32 %item"
                ),
                format!("%own.input = getelementptr inbounds [{stride} x i8], {GLOBAL_POINTER} %input, i32 %item"),
                copy(LOCAL_POINTER, "%own.local", "%own.input"),
            ]);
        }
        lines.iter().flat_map(|line| ["  ", line, "\n"]).collect()
    }

    pub(super) fn barrier(&mut self) {
        self.line(format_args!("fence syncscope(\"workgroup\") release"));
        self.line(format_args!("call void @llvm.amdgcn.s.barrier()"));
        self.line(format_args!("fence syncscope(\"workgroup\") acquire"));
    }

    pub(super) fn cross_lane(&mut self, op: CrossLane, operands: &[Value]) -> Value {
        let (ty, wave_size) = (operands[0].ty, self.setup.wave_size());
        match op {
            CrossLane::Ballot => {
                let mask = self.call(Scalar::Int(wave_size as u32).times(1), "llvm.amdgcn.ballot", operands);
                self.cast("zext", &mask, Type::I64)
            }
            CrossLane::Rank => {
                let mask = self.cross_lane(CrossLane::Ballot, operands);
                let high = self.binary("lshr", &mask, &splat(Type::I64, 32));
                let [low, high] = [mask, high].map(|half| self.cast("trunc", &half, Type::I32));
                let count = self.call(Type::I32, "llvm.amdgcn.mbcnt.lo", &[low, word(0)]);
                self.call(Type::I32, "llvm.amdgcn.mbcnt.hi", &[high, count])
            }
            CrossLane::First => self.call(ty, "llvm.amdgcn.readfirstlane", operands),
            CrossLane::Read => self.call(ty, "llvm.amdgcn.readlane", operands),
            CrossLane::Butterfly => {
                let item = self.emit(Type::I32, format_args!("xor {}, %item", operands[1]));
                let lane = self.binary("and", &item, &word(wave_size - 1));
                let address = self.binary("shl", &lane, &word(2));
                self.call(ty, "llvm.amdgcn.ds.bpermute", &[address, operands[0].clone()])
            }
            CrossLane::Swizzle { and, or, xor } => {
                self.call(ty, "llvm.amdgcn.ds.swizzle", &[operands[0].clone(), word(and | or << 5 | xor << 10)])
            }
            CrossLane::Dpp { control, rows, banks, zero_fill } => {
                let controls = [word(control), word(rows), word(banks), splat(Type::BOOL, zero_fill.into())];
                self.call(ty, "llvm.amdgcn.update.dpp", &[operands, &controls].concat())
            }
        }
    }
}
