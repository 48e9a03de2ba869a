//! The parts of a kernel that are AMDGPU's own: its signature, ids, address spaces, barriers and lane operations.

use super::expression::splat;
use super::{Pointer, Printer, Value};
use crate::matrix::{MFMA_LANES, square_side};
use crate::operation::CrossLane;
use crate::program::{Memory, Style};
use crate::setup::Processor;
use crate::types::{Scalar, Type};

pub(super) const GLOBAL_POINTER: &str = "ptr addrspace(1)";
const LOCAL_POINTER: &str = "ptr addrspace(3)";
const CONSTANT_POINTER: &str = "ptr addrspace(4)";
const PRIVATE_POINTER: &str = "ptr addrspace(5)";
const BUFFER_POINTER: &str = "ptr addrspace(7)";
const RESOURCE_POINTER: &str = "ptr addrspace(8)";

/// The width of each of the three masks in the pattern of a swizzle.
const SWIZZLE_MASK_BITS: u32 = 5;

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
        Memory::Private | Memory::Array(_) => PRIVATE_POINTER,
        Memory::Constant => CONSTANT_POINTER,
    }
}

fn word(value: usize) -> Value {
    splat(Type::I32, value as u128)
}

/// The last operands of an MFMA, which leave each lane with its own factors.
pub(super) fn no_broadcasts() -> Vec<Value> {
    vec![word(0); 3]
}

impl Printer<'_> {
    pub(super) fn amdgpu_header(&self, processor: Processor) -> String {
        let name = self.name;
        let style = self.program.style;
        let preload = if style.preloads && processor.preloads_arguments { " inreg" } else { "" };
        let no_alias = if style.no_alias { " noalias" } else { "" };
        let parameters = self.parameters(preload, no_alias);
        let mut text = format!("define amdgpu_kernel void @{name}({parameters}){}", self.amdgpu_limits(processor));
        if style.in_callee {
            let callee = format!("void @{name}.body({})", self.parameters("", ""));
            text += &format!(" {{\n  call {callee}\n  ret void\n}}\n");
            text += &format!("define internal {callee} alwaysinline convergent");
        }
        text
    }

    pub(super) fn amdgpu_limits(&self, processor: Processor) -> String {
        let mut text = format!(" \"amdgpu-flat-work-group-size\"=\"1,{}\"", self.program.group_size);
        if let Some(limit) = self.setup.vgprs {
            text += &format!(" \"amdgpu-num-vgpr\"=\"{}\"", limit / processor.registers_per_unit);
        }
        if let Some(limit) = self.setup.sgprs {
            text += &format!(" \"amdgpu-num-sgpr\"=\"{limit}\"");
        }
        text
    }

    /// The lines that define `%group` and `%item`.
    pub(super) fn amdgpu_ids(&self) -> Vec<String> {
        let item_id = |name: &str, axis: &str| format!("%{name} = call i32 @llvm.amdgcn.workitem.id.{axis}()");
        let grid_axis = ["x", "y", "z"][self.program.style.grid_axis];
        let group = format!("%group = call i32 @llvm.amdgcn.workgroup.id.{grid_axis}()");
        if !self.program.style.three_dimensions {
            return vec![item_id("item", "x"), group];
        }
        vec![
            item_id("x", "x"),
            item_id("y", "y"),
            item_id("z", "z"),
            format!("%layer = mul i32 %z, {}", Style::LAYER_HEIGHT),
            "%row = add i32 %layer, %y".to_owned(),
            format!("%row.start = mul i32 %row, {}", Style::LAYER_WIDTH),
            "%item = add i32 %row.start, %x".to_owned(),
            group,
        ]
    }

    /// A fat pointer to where a global one points.
    pub(super) fn buffer(&mut self, base: &Pointer) -> Pointer {
        let flags = self.processor().expect("only AMDGPU has buffer pointers").raw_buffer_flags;
        let call = format!("call {RESOURCE_POINTER} @llvm.amdgcn.make.buffer.rsrc");
        let resource = self.define(format_args!("{call}({base}, i16 0, i64 {}, i32 {flags})", i32::MAX));
        self.emit_pointer(
            BUFFER_POINTER,
            format_args!("addrspacecast {RESOURCE_POINTER} {resource} to {BUFFER_POINTER}"),
        )
    }

    pub(super) fn amdgpu_hint(&mut self, choice: usize) {
        self.line(format_args!("call void @llvm.amdgcn.{}", HINTS[choice % HINTS.len()]));
    }

    pub(super) fn matrix_product(&mut self, operands: &[Value]) -> Value {
        let ty = operands[2].ty;
        let side = square_side(ty.len);
        let depth = operands[0].ty.bytes() * MFMA_LANES / side;
        let mut operands = operands.to_vec();
        operands.extend(no_broadcasts());
        self.call(ty, &format!("llvm.amdgcn.mfma.i32.{side}x{side}x{depth}.i8"), &operands)
    }

    pub(super) fn amdgpu_barrier(&mut self) {
        self.line(format_args!("fence syncscope(\"workgroup\") release"));
        self.line(format_args!("call void @llvm.amdgcn.s.barrier()"));
        self.line(format_args!("fence syncscope(\"workgroup\") acquire"));
    }

    pub(super) fn cross_lane(&mut self, op: CrossLane, operands: &[Value]) -> Value {
        let ty = operands[0].ty;
        let wave_size = self.setup.wave_size();
        match op {
            CrossLane::Ballot => {
                let mask = self.call(Scalar::Int(wave_size as u32).times(1), "llvm.amdgcn.ballot", operands);
                self.cast("zext", &mask, Type::I64)
            }
            CrossLane::Rank => {
                let mask = self.cross_lane(CrossLane::Ballot, operands);
                let shifted = self.binary("lshr", &mask, &splat(Type::I64, u32::BITS.into()));
                let low = self.cast("trunc", &mask, Type::I32);
                let high = self.cast("trunc", &shifted, Type::I32);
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
                let pattern = and | (or << SWIZZLE_MASK_BITS) | (xor << (2 * SWIZZLE_MASK_BITS));
                self.call(ty, "llvm.amdgcn.ds.swizzle", &[operands[0].clone(), word(pattern)])
            }
            CrossLane::Dpp { control, rows, banks, zero_fill } => {
                let controls = [word(control), word(rows), word(banks), splat(Type::BOOL, zero_fill.into())];
                self.call(ty, "llvm.amdgcn.update.dpp", &[operands, &controls].concat())
            }
        }
    }
}
