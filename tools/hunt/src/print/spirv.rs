//! The parts of a program that are SPIR-V's own.
//!
//! A runtime takes longer to start than to compile a program, so a program is a function here, and one entry point
//! calls many: row `y` of the grid runs program `y`.

use super::{BUFFERS, Printer};
use crate::program::{BASE_ALIGN, Memory, Program};
use crate::setup::Platform;

/// The storage class of a Vulkan buffer.
const STORAGE_BUFFER: u32 = 12;
/// OpenCL's flags for a barrier that orders both local and global memory.
const FENCE_BOTH_MEMORIES: u32 = 3;

/// One of the programs that an entry point calls.
pub(crate) struct Member<'p> {
    pub name: &'p str,
    pub program: &'p Program,
    /// Where its part of each buffer starts.
    pub buffer_starts: [usize; BUFFERS.len()],
    /// Where in the input each of its arguments is.
    pub argument_starts: Vec<usize>,
}

/// The function that gives an id, in each environment.
#[derive(Clone, Copy)]
struct Id {
    opencl: &'static str,
    vulkan: &'static str,
}

const ITEM_ID: Id = Id { opencl: "_Z12get_local_idj", vulkan: "llvm.spv.thread.id.in.group" };
const GROUP_ID: Id = Id { opencl: "_Z12get_group_idj", vulkan: "llvm.spv.group.id" };

pub(super) fn pointer_type(platform: Platform, memory: Memory) -> &'static str {
    let is_vulkan = platform == Platform::Vulkan;
    match memory {
        Memory::Input | Memory::Output if is_vulkan => "ptr addrspace(11)",
        Memory::Input | Memory::Output => "ptr addrspace(1)",
        Memory::Constant if is_vulkan => "ptr addrspace(10)",
        Memory::Constant => "ptr addrspace(2)",
        Memory::Local => "ptr addrspace(3)",
        Memory::Private | Memory::Array(_) => "ptr",
    }
}

/// The lines that define `%name` as an id along one axis, in an `i32`.
fn id_lines(platform: Platform, name: &str, id: Id, axis: usize) -> Vec<String> {
    let Platform::OpenCl { pointer_bits } = platform else {
        return vec![format!("%{name} = call i32 @{}(i32 {axis})", id.vulkan)];
    };
    let cast = if pointer_bits == u32::BITS { "bitcast" } else { "trunc" };
    vec![
        format!("%{name}.size = call spir_func i{pointer_bits} @{}(i32 {axis})", id.opencl),
        format!("%{name} = {cast} i{pointer_bits} %{name}.size to i32"),
    ]
}

impl Printer<'_> {
    pub(super) fn spirv_header(&self) -> String {
        let inlining = if self.program.style.in_callee { "alwaysinline" } else { "noinline" };
        format!("define internal spir_func void @{}({}) {inlining} convergent", self.name, self.parameters("", ""))
    }

    pub(super) fn spirv_ids(&self) -> Vec<String> {
        let mut lines = id_lines(self.setup.platform, "item", ITEM_ID, 0);
        lines.extend(id_lines(self.setup.platform, "group", GROUP_ID, 0));
        lines
    }

    pub(super) fn spirv_barrier(&mut self) {
        if self.setup.is_vulkan() {
            self.line(format_args!("fence syncscope(\"workgroup\") acq_rel"));
            self.line(format_args!("call void @llvm.spv.group.memory.barrier.with.group.sync()"));
        } else {
            self.line(format_args!("call spir_func void @_Z7barrierj(i32 {FENCE_BOTH_MEMORIES}) convergent"));
        }
    }
}

/// The entry point `test`, for one or more programs with the same size of work-group.
pub(crate) fn entry_point(platform: Platform, members: &[Member]) -> String {
    let pointer = pointer_type(platform, Memory::Input);
    let mut text = match platform {
        Platform::OpenCl { pointer_bits } => opencl_opening(pointer, pointer_bits),
        _ => vulkan_opening(pointer, members[0].program.group_size),
    };
    let mut ids = id_lines(platform, "row", GROUP_ID, 1);
    ids.extend(id_lines(platform, "group", GROUP_ID, 0));
    for line in ids {
        text += &format!("  {line}\n");
    }
    text += "  switch i32 %row, label %end [\n";
    for row in 0..members.len() {
        text += &format!("    i32 {row}, label %test{row}\n");
    }
    text += "  ]\n";
    for (row, member) in members.iter().enumerate() {
        text += &row_blocks(row, member, pointer);
    }
    text + "end:\n  ret void\n}\n"
}

/// The blocks that call one program, in as many work-groups as it has.
fn row_blocks(row: usize, member: &Member, pointer: &str) -> String {
    let mut text = format!("test{row}:\n  %runs{row} = icmp ult i32 %group, {}\n", member.program.groups);
    text += &format!("  br i1 %runs{row}, label %run{row}, label %end\nrun{row}:\n");
    let mut arguments = Vec::new();
    for (buffer, start) in BUFFERS.iter().zip(member.buffer_starts) {
        text += &format!("  %{buffer}{row} = getelementptr inbounds i8, {pointer} %{buffer}, i32 {start}\n");
        arguments.push(format!("{pointer} %{buffer}{row}"));
    }
    for (argument, start) in member.program.arguments.iter().zip(&member.argument_starts) {
        let ty = argument.ty;
        text += &format!("  %at{start} = getelementptr inbounds i8, {pointer} %input, i32 {start}\n");
        text += &format!("  %argument{start} = load {ty}, {pointer} %at{start}, align {BASE_ALIGN}\n");
        arguments.push(format!("{ty} %argument{start}"));
    }
    text += &format!("  call spir_func void @{}({}) convergent\n", member.name, arguments.join(", "));
    text + "  br label %end\n"
}

fn opencl_opening(pointer: &str, pointer_bits: u32) -> String {
    let mut text = String::new();
    for id in [GROUP_ID, ITEM_ID] {
        text += &format!("declare spir_func i{pointer_bits} @{}(i32)\n", id.opencl);
    }
    text += "declare spir_func void @_Z7barrierj(i32) convergent\n";
    let parameters = BUFFERS.map(|buffer| format!("{pointer} %{buffer}"));
    text + &format!("define spir_kernel void @test({}) {{\n", parameters.join(", "))
}

fn vulkan_opening(pointer: &str, group_size: usize) -> String {
    let attributes = format!("\"hlsl.shader\"=\"compute\" \"hlsl.numthreads\"=\"{group_size},1,1\"");
    let mut text = format!("define void @test() {attributes} {{\n");
    for (binding, buffer) in BUFFERS.into_iter().enumerate() {
        let is_writable = u8::from(buffer != "input");
        let ty = format!("target(\"spirv.VulkanBuffer\", [0 x i32], {STORAGE_BUFFER}, {is_writable})");
        let place = format!("i32 0, i32 {binding}, i32 1, i32 0, ptr null");
        text += &format!("  %{buffer}.handle = call {ty} @llvm.spv.resource.handlefrombinding({place})\n");
        text += &format!("  %{buffer} = call {pointer} @llvm.spv.resource.getpointer({ty} %{buffer}.handle, i32 0)\n");
    }
    text
}
