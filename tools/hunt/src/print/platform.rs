//! What every target has, but spells in its own way: the kernel's opening, address spaces, scopes and barriers.

use super::{Printer, amdgpu, spirv};
use crate::program::{Memory, Program, SLICE_BYTES};
use crate::setup::Platform;

impl Printer<'_> {
    pub(super) fn is_amdgpu(&self) -> bool {
        self.setup.platform() == Platform::Amdgpu
    }

    pub(super) fn pointer_type(&self, memory: Memory) -> &'static str {
        if self.is_amdgpu() { amdgpu::pointer_type(memory) } else { spirv::pointer_type(self.setup.platform(), memory) }
    }

    pub(super) fn generic_pointer(&self) -> &'static str {
        if self.is_amdgpu() { "ptr" } else { "ptr addrspace(4)" }
    }

    pub(super) fn stack(&self) -> &'static str {
        if self.is_amdgpu() { amdgpu::STACK } else { "addrspace(0)" }
    }

    /// The scope and the order that this number picks. The first is the weakest that binds the whole device.
    pub(super) fn ordering(&self, choice: usize) -> String {
        let device = if self.is_amdgpu() { "agent" } else { "device" };
        match choice % 4 {
            0 => format!("syncscope(\"{device}\") monotonic"),
            1 => "syncscope(\"workgroup\") monotonic".to_owned(),
            2 => format!("syncscope(\"{device}\") acq_rel"),
            _ => "seq_cst".to_owned(),
        }
    }

    pub(super) fn barrier(&mut self) {
        if self.is_amdgpu() { self.amdgpu_barrier() } else { self.spirv_barrier() }
    }

    pub(super) fn hint(&mut self, choice: usize) {
        if self.is_amdgpu() {
            self.amdgpu_hint(choice);
        }
    }

    pub(super) fn limits(&self) -> String {
        if self.is_amdgpu() { self.amdgpu_limits() } else { String::new() }
    }

    /// The kernel's parameters, with attributes for every one and for the buffers.
    pub(super) fn parameters(&self, every: &str, buffer: &str) -> String {
        let (global, arguments) = (self.pointer_type(Memory::Input), self.program.arguments.iter().enumerate());
        let buffers = ["input", "output", "totals"].map(|name| format!("{global}{every}{buffer} %{name}"));
        let values = arguments.map(|(index, (ty, _))| format!("{ty}{every} %argument{index}"));
        buffers.into_iter().chain(values).collect::<Vec<_>>().join(", ")
    }

    /// The kernel's variables and its signature.
    pub(super) fn opening(&self) -> String {
        let Printer { name, program, .. } = self;
        let mut text = String::new();
        if self.used.contains(&Memory::Local) {
            let size = program.group_size * SLICE_BYTES;
            text += &format!("@{name}.local = internal addrspace(3) global [{size} x i8] poison, align 16\n");
        }
        if self.used.contains(&Memory::Constant) {
            let space = self.pointer_type(Memory::Constant).trim_start_matches("ptr ");
            let bytes: String = program.input[..SLICE_BYTES].iter().map(|byte| format!("\\{byte:02X}")).collect();
            text +=
                &format!("@{name}.constant = internal {space} constant [{SLICE_BYTES} x i8] c\"{bytes}\", align 16\n");
        }
        let header = if self.is_amdgpu() { self.amdgpu_header() } else { self.spirv_header(&self.parameters("", "")) };
        text + &header + " {\n"
    }

    /// Defines the ids and the pointers that the body names, and fills the memories that it uses.
    pub(super) fn prologue(&self) -> String {
        let (name, slice, stride) = (self.name, self.program.output_bytes, Program::LOCAL_SOURCE_STRIDE);
        let group_bytes = self.program.group_size * slice;
        let [item, group] = if self.is_amdgpu() { self.amdgpu_ids() } else { self.spirv_ids() };
        let [global, local, private] = [Memory::Input, Memory::Local, Memory::Private].map(|it| self.pointer_type(it));
        let mut lines = vec![
            item,
            group,
            format!("%group.output = getelementptr inbounds [{group_bytes} x i8], {global} %output, i32 %group"),
            format!("%own.output = getelementptr inbounds [{slice} x i8], {global} %group.output, i32 %item"),
        ];
        let copy = |to: &str, to_name: &str, from: &str| {
            let from = format!("{global} align 4 {from}");
            format!("call void @llvm.memcpy({to} align 16 {to_name}, {from}, i32 {SLICE_BYTES}, i1 false)")
        };
        if self.used.contains(&Memory::Private) && !self.is_callee {
            lines.push(format!("%private = alloca [{SLICE_BYTES} x i8], align 16, {}", self.stack()));
            lines.push(copy(private, "%private", "%input"));
        }
        if self.used.contains(&Memory::Local) {
            lines.extend([
                format!("%group.local = getelementptr i8, {local} @{name}.local, i32 0"),
                format!("%own.local = getelementptr inbounds [{SLICE_BYTES} x i8], {local} %group.local, i32 %item"),
                format!("%own.input = getelementptr inbounds [{stride} x i8], {global} %input, i32 %item"),
            ]);
            lines.extend((!self.is_callee).then(|| copy(local, "%own.local", "%own.input")));
        }
        lines.iter().flat_map(|line| ["  ", line, "\n"]).collect()
    }
}
