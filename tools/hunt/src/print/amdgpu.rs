//! The parts of a kernel that are AMDGPU's own: its signature, ids, address spaces, barriers and lane operations.

use super::expression::splat;
use super::{Printer, Value};
use crate::operation::CrossLane;
use crate::program::{Memory, Style};
use crate::semantics::lanes::matrix_side;
use crate::types::{Scalar, Type};

pub(super) const GLOBAL_POINTER: &str = "ptr addrspace(1)";
pub(super) const BUFFER_POINTER: &str = "ptr addrspace(7)";
pub(super) const STACK: &str = "addrspace(5)";
const CONSTANT_POINTER: &str = "ptr addrspace(4)";
const LOCAL_POINTER: &str = "ptr addrspace(3)";
const PRIVATE_POINTER: &str = "ptr addrspace(5)";

/// The last word of a buffer resource for plain words, on gfx9 and on gfx11.
const RAW_BUFFER_FLAGS: [u32; 2] = [0x0002_7000, 0x3101_6000];

const HINTS: [&str; 8] = [
    "sched.barrier(i32 0)",
    "sched.barrier(i32 6)",
    "sched.group.barrier(i32 2, i32 2, i32 0)",
    "sched.group.barrier(i32 8, i32 1, i32 0)",
    "sched.group.barrier(i32 32, i32 1, i32 0)",
    "sched.group.barrier(i32 512, i32 1, i32 0)",
    "s.setprio(i16 1)",
    "wave.barrier()",
];

pub(super) fn pointer_type(memory: Memory) -> &'static str {
    match memory {
        Memory::Input | Memory::Output => GLOBAL_POINTER,
        Memory::Local => LOCAL_POINTER,
        Memory::Private => PRIVATE_POINTER,
        Memory::Constant => CONSTANT_POINTER,
    }
}

fn word(value: usize) -> Value {
    splat(Type::I32, value as u128)
}

impl Printer<'_> {
    pub(super) fn amdgpu_header(&self) -> String {
        let Printer { name, program, setup, .. } = self;
        let preload = if program.style.preloads && setup.is_cdna() { " inreg" } else { "" };
        let no_alias = if program.style.no_alias { " noalias" } else { "" };
        let mut text = format!("define amdgpu_kernel void @{name}({}", self.parameters(preload, no_alias));
        text += &format!("){}", self.amdgpu_limits());
        if program.style.in_callee {
            let callee = format!("void @{name}.body({})", self.parameters("", ""));
            text += &format!(" {{\n  call {callee}\n  ret void\n}}\ndefine internal {callee} alwaysinline convergent");
        }
        text
    }

    /// The attributes that bound a function's work-group and its registers.
    pub(super) fn amdgpu_limits(&self) -> String {
        let mut text = format!(" \"amdgpu-flat-work-group-size\"=\"1,{}\"", self.program.group_size);
        // Where AGPRs share the file, the attribute counts double.
        let vgprs = self.setup.vgprs.map(|limit| if self.setup.is_cdna() { limit / 2 } else { limit });
        for (bank, limit) in [("vgpr", vgprs), ("sgpr", self.setup.sgprs)] {
            text.extend(limit.map(|limit| format!(" \"amdgpu-num-{bank}\"=\"{limit}\"")));
        }
        text
    }

    pub(super) fn amdgpu_ids(&self) -> [String; 2] {
        [self.item_id(), "%group = call i32 @llvm.amdgcn.workgroup.id.x()".to_owned()]
    }

    fn item_id(&self) -> String {
        let id = |axis: &str| format!("call i32 @llvm.amdgcn.workitem.id.{axis}()");
        if !self.program.style.three_dimensions {
            return format!("%item = {}", id("x"));
        }
        let [width, height] = Style::ROWS;
        let ids = ["x", "y", "z"].map(|axis| format!("%{axis} = {}", id(axis)));
        let sum = [
            format!("%layer = mul i32 %z, {height}"),
            "%row = add i32 %layer, %y".to_owned(),
            format!("%row.start = mul i32 %row, {width}"),
            "%item = add i32 %row.start, %x".to_owned(),
        ];
        [&ids[..], &sum].concat().join("\n  ")
    }

    /// A fat pointer to where a global one points. Both come with their types.
    pub(super) fn buffer(&mut self, base: &str) -> String {
        let flags = RAW_BUFFER_FLAGS[usize::from(!self.setup.is_cdna())];
        let fields = format!("{base}, i16 0, i64 {}, i32 {flags}", i32::MAX);
        let resource = self.define(format_args!("call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc({fields})"));
        let pointer = self.define(format_args!("addrspacecast ptr addrspace(8) {resource} to {BUFFER_POINTER}"));
        format!("{BUFFER_POINTER} {pointer}")
    }

    pub(super) fn amdgpu_hint(&mut self, choice: usize) {
        self.line(format_args!("call void @llvm.amdgcn.{}", HINTS[choice % HINTS.len()]));
    }

    pub(super) fn matrix_product(&mut self, operands: &[Value]) -> Value {
        let (ty, side) = (operands[2].ty, matrix_side(operands[2].ty.len));
        let name = format!("llvm.amdgcn.mfma.i32.{side}x{side}x{}.i8", 8 * 64 / side);
        self.call(ty, &name, &[operands, &[0; 3].map(word)].concat())
    }

    pub(super) fn amdgpu_barrier(&mut self) {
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
