//! The parts of a program that are SPIR-V's own.
//!
//! A runtime takes longer to start than to compile a program, so a program is a function here, and one entry point
//! calls many: row `y` of the grid runs program `y`.

use super::Printer;
use crate::program::{Memory, Program, SLICE_BYTES};
use crate::setup::Platform;

/// Where a program's parts of the three buffers start, and where its arguments are in the input.
pub(crate) struct Placement {
    pub buffers: [usize; 3],
    pub arguments: Vec<usize>,
}

const BUFFERS: [&str; 3] = ["input", "output", "totals"];

pub(super) fn pointer_type(platform: Platform, memory: Memory) -> &'static str {
    match (memory, platform == Platform::Vulkan) {
        (Memory::Input | Memory::Output, false) => "ptr addrspace(1)",
        (Memory::Input | Memory::Output, true) => "ptr addrspace(11)",
        (Memory::Constant, false) => "ptr addrspace(2)",
        (Memory::Constant, true) => "ptr addrspace(10)",
        (Memory::Local, _) => "ptr addrspace(3)",
        (Memory::Private, _) => "ptr",
    }
}

/// Defines `%name` as an `i32`: the id of the work-item in its group, or that of the group.
fn id(platform: Platform, name: &str, is_group: bool, axis: usize) -> String {
    match platform {
        Platform::OpenCl { pointer_bits } => {
            let function = if is_group { "_Z12get_group_idj" } else { "_Z12get_local_idj" };
            let cast = if pointer_bits == 32 { "bitcast" } else { "trunc" };
            format!(
                "%{name}.size = call spir_func i{pointer_bits} @{function}(i32 {axis})\n  \
                 %{name} = {cast} i{pointer_bits} %{name}.size to i32"
            )
        }
        _ => format!(
            "%{name} = call i32 @llvm.spv.{}(i32 {axis})",
            if is_group { "group.id" } else { "thread.id.in.group" }
        ),
    }
}

impl Printer<'_> {
    pub(super) fn spirv_header(&self, parameters: &str) -> String {
        let inlining = if self.program.style.in_callee { "alwaysinline" } else { "noinline" };
        format!("define internal spir_func void @{}({parameters}) {inlining} convergent", self.name)
    }

    pub(super) fn spirv_ids(&self) -> [String; 2] {
        [("item", false), ("group", true)].map(|(name, is_group)| id(self.setup.platform(), name, is_group, 0))
    }

    pub(super) fn spirv_barrier(&mut self) {
        if self.setup.platform() == Platform::Vulkan {
            self.line(format_args!("fence syncscope(\"workgroup\") acq_rel"));
            self.line(format_args!("call void @llvm.spv.group.memory.barrier.with.group.sync()"));
        } else {
            self.line(format_args!("call spir_func void @_Z7barrierj(i32 3) convergent"));
        }
    }
}

/// The bytes of work-group memory that a program may declare.
pub(crate) fn local_bytes(program: &Program) -> usize {
    program.group_size * SLICE_BYTES
}

/// The entry point `test`, for programs with the same size of work-group.
pub(crate) fn entry_point(platform: Platform, programs: &[(&str, &Program, Placement)]) -> String {
    let pointer = pointer_type(platform, Memory::Input);
    let mut text = opening(platform, pointer, programs.first().map_or(1, |(_, program, _)| program.group_size));
    text += &format!(
        "  {}\n  {}\n  switch i32 %row, label %end [\n",
        id(platform, "row", true, 1),
        id(platform, "group", true, 0)
    );
    text.extend((0..programs.len()).map(|row| format!("    i32 {row}, label %test{row}\n")));
    text += "  ]\n";
    for (row, (name, program, placement)) in programs.iter().enumerate() {
        text += &format!("test{row}:\n  %runs{row} = icmp ult i32 %group, {}\n", program.groups);
        text += &format!("  br i1 %runs{row}, label %run{row}, label %end\nrun{row}:\n");
        let mut arguments = Vec::new();
        for (buffer, start) in BUFFERS.iter().zip(placement.buffers) {
            text += &format!("  %{buffer}{row} = getelementptr inbounds i8, {pointer} %{buffer}, i32 {start}\n");
            arguments.push(format!("{pointer} %{buffer}{row}"));
        }
        for ((ty, _), start) in program.arguments.iter().zip(&placement.arguments) {
            text += &format!("  %at{start} = getelementptr inbounds i8, {pointer} %input, i32 {start}\n");
            text += &format!("  %argument{start} = load {ty}, {pointer} %at{start}, align 16\n");
            arguments.push(format!("{ty} %argument{start}"));
        }
        text += &format!("  call spir_func void @{name}({}) convergent\n  br label %end\n", arguments.join(", "));
    }
    text + "end:\n  ret void\n}\n"
}

fn opening(platform: Platform, pointer: &str, group_size: usize) -> String {
    if let Platform::OpenCl { pointer_bits } = platform {
        let parameters = BUFFERS.map(|buffer| format!("{pointer} %{buffer}")).join(", ");
        return format!(
            "declare spir_func i{pointer_bits} @_Z12get_group_idj(i32)\n\
             declare spir_func i{pointer_bits} @_Z12get_local_idj(i32)\n\
             declare spir_func void @_Z7barrierj(i32) convergent\n\
             define spir_kernel void @test({parameters}) {{\n"
        );
    }
    let mut text =
        format!("define void @test() \"hlsl.shader\"=\"compute\" \"hlsl.numthreads\"=\"{group_size},1,1\" {{\n");
    for (binding, buffer) in BUFFERS.iter().enumerate() {
        let handle = format!("target(\"spirv.VulkanBuffer\", [0 x i32], 12, {})", u8::from(binding > 0));
        let place = format!("i32 0, i32 {binding}, i32 1, i32 0, ptr null");
        text += &format!("  %{buffer}.handle = call {handle} @llvm.spv.resource.handlefrombinding({place})\n");
        text +=
            &format!("  %{buffer} = call {pointer} @llvm.spv.resource.getpointer({handle} %{buffer}.handle, i32 0)\n");
    }
    text
}
