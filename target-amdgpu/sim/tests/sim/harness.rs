//! Wraps a few lines of assembly into a kernel, and runs it.
//!
//! Statements end at `;`. The body starts with the work-item's number in `v0`, four times that in `v1`, the kernel
//! arguments at `s[0:1]` and a buffer at `s[4:5]`. `SETTLE` stands for every wait there is, and `VCC` for as much of
//! VCC as the wave uses. On gfx90a `s[0:3]` are the resource for scratch instead, `s[6:7]` its address, and `s17` the
//! wave's offset in it.

use comber_amdgpu_mc::code_object::{self as object, Abi, Binding, Definition, KernelDescriptor, Module, Visibility};
use comber_amdgpu_mc::{Processor, Subtarget, encode, parse};
use comber_amdgpu_sim::{Error, Fault, Kernel, Launch, Outcome, Rule};

pub const BUFFER_BYTES: u32 = 16 << 10;
pub const LDS_BYTES: u32 = 1024;
pub const SCRATCH_BYTES: u32 = 64;
pub const VGPRS: u32 = 40;
pub const AGPRS: u32 = 4;
pub const SGPRS: u32 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gpu {
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx9_4Generic,
    Gfx1100,
    Gfx1100Wave64,
    Gfx1150,
    Gfx1201,
    Gfx1201Wave64,
}

impl Gpu {
    pub fn subtarget(self) -> Subtarget {
        match self {
            Gpu::Gfx90a => Subtarget::new(Processor::Gfx90a),
            Gpu::Gfx942 => Subtarget::new(Processor::Gfx942),
            Gpu::Gfx950 => Subtarget::new(Processor::Gfx950),
            Gpu::Gfx9_4Generic => Subtarget::new(Processor::Gfx9_4Generic),
            Gpu::Gfx1100 => Subtarget::new(Processor::Gfx1100),
            Gpu::Gfx1100Wave64 => Subtarget::new(Processor::Gfx1100).with_wave32(false),
            Gpu::Gfx1150 => Subtarget::new(Processor::Gfx1150),
            Gpu::Gfx1201 => Subtarget::new(Processor::Gfx1201),
            Gpu::Gfx1201Wave64 => Subtarget::new(Processor::Gfx1201).with_wave32(false),
        }
    }

    fn is_cdna(self) -> bool {
        matches!(self, Gpu::Gfx90a | Gpu::Gfx942 | Gpu::Gfx950 | Gpu::Gfx9_4Generic)
    }

    pub fn wave_size(self) -> u32 {
        self.subtarget().wave_size()
    }
}

pub fn assemble(gpu: Gpu, text: &str) -> Vec<u8> {
    let settle = if gpu.is_cdna() { "s_waitcnt 0; s_nop 15; s_nop 15" } else { "s_waitcnt 0; s_waitcnt_depctr 0" };
    let text = text.replace("SETTLE", settle).replace("VCC", &gpu.subtarget().vcc().to_string());
    let mut code = Vec::new();
    for line in text.split(';').map(str::trim).filter(|line| !line.is_empty()) {
        let inst = parse(line, &gpu.subtarget()).unwrap_or_else(|error| panic!("{gpu:?}: {line}: {error}"));
        encode(&inst, &gpu.subtarget(), &mut code).unwrap();
    }
    code
}

/// A kernel whose one argument is a buffer.
pub fn kernel(gpu: Gpu) -> object::Kernel {
    let mut descriptor = KernelDescriptor {
        group_segment_fixed_size: LDS_BYTES,
        private_segment_fixed_size: SCRATCH_BYTES,
        enable_private_segment: true,
        kernarg_size: 8,
        user_sgpr_kernarg_segment_ptr: true,
        user_sgpr_count: 16,
        next_free_sgpr: SGPRS,
        next_free_vgpr: VGPRS,
        ..KernelDescriptor::new(&gpu.subtarget())
    };
    if gpu.is_cdna() {
        descriptor.set_vector_registers(VGPRS, AGPRS);
    }
    if gpu == Gpu::Gfx90a {
        descriptor.user_sgpr_private_segment_buffer = true;
        descriptor.user_sgpr_flat_scratch_init = true;
        descriptor.system_sgpr_workgroup_id_x = true;
    }
    let buffer = object::Argument { size: 8, value_kind: object::ValueKind::GlobalBuffer, ..Default::default() };
    let metadata = object::KernelMetadata { args: vec![buffer], max_flat_workgroup_size: 256, ..Default::default() };
    object::Kernel { descriptor, metadata }
}

/// A linked code object with one kernel, `test`.
pub fn link(gpu: Gpu, kernel: object::Kernel, code: Vec<u8>) -> Vec<u8> {
    let function = object::Function { code, relocations: Vec::new(), alignment: 0, kernel: Some(Box::new(kernel)) };
    let mut module = Module::new(gpu.subtarget(), Abi::HsaV6);
    let definition = Definition::Function(function);
    module.symbols.push(object::Symbol {
        name: "test".into(),
        binding: Binding::Global,
        visibility: Visibility::Protected,
        definition,
    });
    module.to_linked().unwrap()
}

pub fn dwords(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|dword| u32::from_le_bytes(*dword)).collect()
}

#[derive(Clone)]
pub struct Program {
    pub gpu: Gpu,
    pub body: String,
    pub groups: u32,
    pub waves: u32,
    pub cu_mode: bool,
    pub tolerate_errata: bool,
    pub allowed: &'static [Rule],
}

impl Program {
    pub fn new(gpu: Gpu, body: &str) -> Self {
        Program { gpu, body: body.into(), groups: 1, waves: 1, cu_mode: false, tolerate_errata: false, allowed: &[] }
    }

    pub fn run(&self) -> Result<Outcome, Error> {
        let arguments = if self.gpu == Gpu::Gfx90a { "s[4:5]" } else { "s[0:1]" };
        let text =
            format!("s_load_dwordx2 s[4:5], {arguments}, 0; v_lshlrev_b32 v1, 2, v0; SETTLE; {}; s_endpgm", self.body);
        let mut kernel = kernel(self.gpu);
        kernel.descriptor.workgroup_processor_mode &= !self.cu_mode;
        let buffer: Vec<u8> = (0..BUFFER_BYTES / 4).flat_map(u32::to_le_bytes).collect();
        let mut launch = Launch::new([self.groups, 1, 1], [self.waves * self.gpu.wave_size(), 1, 1]).buffer(buffer);
        launch.step_limit = 50_000;
        launch.tolerate_errata = self.tolerate_errata;
        launch.allowed = self.allowed.iter().copied().collect();
        Kernel::load(&link(self.gpu, kernel, assemble(self.gpu, &text)), "test")?.run(&launch)
    }

    /// The rule that the body breaks.
    #[track_caller]
    pub fn fault(&self) -> Fault {
        match self.run().map(|outcome| outcome.steps()) {
            Err(Error::Violation(violation)) => violation.fault,
            other => panic!("{:?}: `{}` breaks no rule: {other:?}", self.gpu, self.body),
        }
    }

    /// The lanes of `N` VGPRs from `first` on, after the body.
    #[track_caller]
    pub fn registers<const N: usize>(&self, first: usize) -> [Vec<u32>; N] {
        let lanes = self.gpu.wave_size() as usize;
        let store = |index| {
            format!("global_store_dword v1, v{}, s[4:5]; v_add_co_u32 v1, VCC, {}, v1;", first + index, 4 * lanes)
        };
        let body = format!("{}; SETTLE; {}", self.body, (0..N).map(store).collect::<String>());
        let stored = dwords(Program { body, ..self.clone() }.run().unwrap().buffer(0).unwrap());
        std::array::from_fn(|index| stored[index * lanes..][..lanes].to_vec())
    }
}
