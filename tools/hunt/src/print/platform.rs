//! What every target has, but spells in its own way: the kernel's opening, address spaces, scopes and barriers.

use super::memory::fill_slice;
use super::{BUFFERS, Printer, amdgpu, spirv};
use crate::program::{BASE_ALIGN, Memory, SLICE_BYTES, SOURCE_STRIDE, StackArray};
use crate::setup::{Platform, Processor};

/// The scope and the order of an atomic operation.
#[derive(Clone, Copy)]
pub(super) enum Ordering {
    RelaxedInDevice,
    RelaxedInGroup,
    AcquireReleaseInDevice,
    Sequential,
}

impl Ordering {
    pub const ALL: [Ordering; 4] =
        [Ordering::RelaxedInDevice, Ordering::RelaxedInGroup, Ordering::AcquireReleaseInDevice, Ordering::Sequential];
}

impl Printer<'_> {
    /// The processor, unless the target is SPIR-V.
    pub(super) fn processor(&self) -> Option<Processor> {
        match self.setup.platform {
            Platform::Amdgpu(processor) => Some(processor),
            Platform::OpenCl { .. } | Platform::Vulkan => None,
        }
    }

    pub(super) fn pointer_type(&self, memory: Memory) -> &'static str {
        match self.setup.platform {
            Platform::Amdgpu(_) => amdgpu::pointer_type(memory),
            platform => spirv::pointer_type(platform, memory),
        }
    }

    pub(super) fn generic_pointer(&self) -> &'static str {
        if self.processor().is_some() { "ptr" } else { "ptr addrspace(4)" }
    }

    /// The address space of an `alloca`.
    pub(super) fn stack(&self) -> &'static str {
        if self.processor().is_some() { "addrspace(5)" } else { "addrspace(0)" }
    }

    pub(super) fn ordering(&self, ordering: Ordering) -> String {
        let device = if self.processor().is_some() { "agent" } else { "device" };
        match ordering {
            Ordering::RelaxedInDevice => format!("syncscope(\"{device}\") monotonic"),
            Ordering::RelaxedInGroup => "syncscope(\"workgroup\") monotonic".to_owned(),
            Ordering::AcquireReleaseInDevice => format!("syncscope(\"{device}\") acq_rel"),
            Ordering::Sequential => "seq_cst".to_owned(),
        }
    }

    pub(super) fn barrier(&mut self) {
        if self.processor().is_some() {
            self.amdgpu_barrier();
        } else {
            self.spirv_barrier();
        }
    }

    pub(super) fn hint(&mut self, choice: usize) {
        if self.processor().is_some() {
            self.amdgpu_hint(choice);
        }
    }

    /// The attributes that bound a function's work-group and its registers.
    pub(super) fn limits(&self) -> String {
        self.processor().map(|processor| self.amdgpu_limits(processor)).unwrap_or_default()
    }

    /// The kernel's parameters, with attributes for every one and more for the buffers.
    pub(super) fn parameters(&self, attributes: &str, buffer_attributes: &str) -> String {
        let global = self.pointer_type(Memory::Input);
        let mut parameters = Vec::new();
        for buffer in BUFFERS {
            parameters.push(format!("{global}{attributes}{buffer_attributes} %{buffer}"));
        }
        for (index, argument) in self.program.arguments.iter().enumerate() {
            parameters.push(format!("{}{attributes} %argument{index}", argument.ty));
        }
        parameters.join(", ")
    }

    /// The kernel's global variables and its signature.
    pub(super) fn opening(&self) -> String {
        let Printer { name, program, .. } = self;
        let mut text = String::new();
        if self.used.contains(&Memory::Local) {
            let ty = format!("[{} x i8]", program.local_bytes());
            text += &format!("@{name}.local = internal addrspace(3) global {ty} poison, align {BASE_ALIGN}\n");
        }
        if self.used.contains(&Memory::Constant) {
            let space = self.pointer_type(Memory::Constant).trim_start_matches("ptr ");
            let bytes: String = program.input[..SLICE_BYTES].iter().map(|byte| format!("\\{byte:02X}")).collect();
            let value = format!("[{SLICE_BYTES} x i8] c\"{bytes}\"");
            text += &format!("@{name}.constant = internal {space} constant {value}, align {BASE_ALIGN}\n");
        }
        text += &match self.processor() {
            Some(processor) => self.amdgpu_header(processor),
            None => self.spirv_header(),
        };
        text + " {\n"
    }

    /// Defines the ids and the pointers that the body names, and fills the memories that it uses.
    pub(super) fn prologue(&self) -> String {
        let mut lines = if self.processor().is_some() { self.amdgpu_ids() } else { self.spirv_ids() };
        let global = self.pointer_type(Memory::Output);
        let slice = self.program.output_bytes;
        let group_bytes = self.program.group_size * slice;
        lines.extend([
            format!("%group.output = getelementptr inbounds [{group_bytes} x i8], {global} %output, i32 %group"),
            format!("%own.output = getelementptr inbounds [{slice} x i8], {global} %group.output, i32 %item"),
        ]);
        for &memory in &self.used {
            lines.extend(self.set_up(memory));
        }
        lines.iter().map(|line| format!("  {line}\n")).collect()
    }

    /// The lines of the prologue for a memory that is used.
    fn set_up(&self, memory: Memory) -> Vec<String> {
        match memory {
            Memory::Local => self.set_up_local(),
            Memory::Private if !self.is_callee => vec![
                format!("%private = alloca [{SLICE_BYTES} x i8], align {BASE_ALIGN}, {}", self.stack()),
                fill_slice(&self.named(memory, "%private"), &self.named(Memory::Input, "%input")),
            ],
            Memory::Array(array) => {
                let StackArray { bytes, align, .. } = self.program.arrays[array];
                vec![format!("%array{array} = alloca [{bytes} x i8], align {align}, {}", self.stack())]
            }
            Memory::Input | Memory::Output | Memory::Private | Memory::Constant => Vec::new(),
        }
    }

    fn set_up_local(&self) -> Vec<String> {
        let local = self.pointer_type(Memory::Local);
        let mut lines = vec![
            format!("%group.local = getelementptr i8, {local} @{}.local, i32 0", self.name),
            format!("%own.local = getelementptr inbounds [{SLICE_BYTES} x i8], {local} %group.local, i32 %item"),
        ];
        if !self.is_callee {
            let input = self.named(Memory::Input, "%input");
            lines.push(format!("%own.input = getelementptr inbounds [{SOURCE_STRIDE} x i8], {input}, i32 %item"));
            lines.push(fill_slice(&self.named(Memory::Local, "%own.local"), &self.named(Memory::Input, "%own.input")));
        }
        lines
    }
}
