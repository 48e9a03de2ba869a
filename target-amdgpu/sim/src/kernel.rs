//! Loads a kernel from a code object, and decodes each of its instructions when it first runs.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use comber_amdgpu_mc::code_object::{CodeObject, LoadedKernel, Segment};
use comber_amdgpu_mc::{Inst, decode};

use crate::error::{Error, Fault, Violation};
use crate::launch::{Launch, Outcome, TraceEvent};
use crate::machine::{Facts, Machine, ScratchBase};
use crate::memory::GlobalMemory;
use crate::registers::{Budget, Span};
use crate::step::Step;
use crate::{judgement, lower};

const ENTRY_ALIGNMENT: u64 = 256;
/// Firmware that preloads arguments skips this much code, which would load them.
const PRELOAD_PROLOGUE: u64 = 256;
const MAX_IMAGE_SIZE: u64 = 1 << 32;
const S_NOP: u32 = 0xbf80_0000;
const S_CODE_END: u32 = 0xbf9f_0000;

/// A kernel that is ready to run, any number of times and from any number of threads.
pub struct Kernel {
    pub(crate) loaded: LoadedKernel,
    pub(crate) machine: Machine,
    pub(crate) budget: Budget,
    pub(crate) entry: u64,
    /// All segments at their addresses.
    pub(crate) image: Vec<u8>,
    pub(crate) writable: Range<u64>,
    /// The entries of `amdhsa.printf`.
    pub(crate) formats: Vec<String>,
    code: Range<u64>,
    /// The bytes of padding after the code.
    padding: u64,
    is_from_llvm: bool,
    /// One for each dword of the code.
    steps: Vec<OnceLock<Box<Step>>>,
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} on {})", self.loaded.metadata.name, self.loaded.subtarget)
    }
}

impl Kernel {
    /// Loads the kernel of this name from a linked code object.
    pub fn load(code_object: &[u8], name: &str) -> Result<Kernel, Error> {
        let object =
            CodeObject::load(code_object, GlobalMemory::CODE_BASE).map_err(|error| Error::Load(error.to_string()))?;
        Kernel::from_object(&object, name).map_err(Error::Load)
    }

    fn from_object(object: &CodeObject, name: &str) -> Result<Kernel, String> {
        let loaded = object.kernel(name).cloned().ok_or_else(|| {
            let names: Vec<_> = object.kernels.iter().map(|kernel| kernel.metadata.name.as_str()).collect();
            format!("there is no kernel `{name}`; its kernels are {names:?}")
        })?;
        let image = flatten(&object.segments)?;
        let preloads = loaded.descriptor.user_sgpr_kernarg_preload_length > 0;
        let entry = loaded.entry.saturating_add(if preloads { PRELOAD_PROLOGUE } else { 0 });
        let text = object.segments.iter().find(|segment| segment.executable && addresses(segment).contains(&entry));
        let text = match text {
            Some(text) if entry.is_multiple_of(ENTRY_ALIGNMENT) => text,
            _ => return Err("the entry is not code that is aligned to 256 bytes".into()),
        };
        let machine = machine(&loaded)?;
        let padding = padding(text);
        let code = text.address..addresses(text).end - padding;
        check_inputs(&loaded, machine)?;
        let writable = object.segments.iter().filter(|segment| segment.writable).map(addresses);
        let writable = writable.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
        let steps = code.clone().step_by(4).map(|_| OnceLock::new()).collect();
        let is_from_llvm = object.is_from_llvm;
        Ok(Kernel {
            machine,
            budget: budget(&loaded, machine),
            loaded,
            entry,
            image,
            writable,
            formats: object.printf.clone(),
            code,
            padding,
            is_from_llvm,
            steps,
        })
    }

    /// Whether LLVM's code generator made the code object, so that [`Launch::tolerate_errata`] may be needed.
    pub fn is_from_llvm(&self) -> bool {
        self.is_from_llvm
    }

    /// Runs the kernel. Each run starts with the code object's variables as the file has them.
    pub fn run(&self, launch: &Launch) -> Result<Outcome, Error> {
        judgement::run(self, launch, None)
    }

    /// Like [`Kernel::run`], and calls `trace` before each instruction of each wave. Runs that only test a suspected
    /// race are not traced.
    pub fn run_traced(&self, launch: &Launch, mut trace: impl FnMut(TraceEvent)) -> Result<Outcome, Error> {
        judgement::run(self, launch, Some(&mut trace))
    }

    /// The assembly text of the instruction at an address of the code object.
    pub fn disassemble(&self, address: u64) -> String {
        match (self.decode(address), self.bytes_at(address).first_chunk()) {
            (Some((inst, _)), _) => inst.display(&self.loaded.subtarget).to_string(),
            (None, Some(dword)) => format!(".long {:#010x}", u32::from_le_bytes(*dword)),
            (None, None) => String::new(),
        }
    }

    pub(crate) fn locate(&self, address: u64, group: [u32; 3], wave: u32, fault: Fault) -> Violation {
        Violation { address, instruction: self.disassemble(address), group, wave, fault, printed: String::new() }
    }

    /// The code must end with as much padding as instruction prefetch reads ahead.
    pub(crate) fn check_padding(&self) -> Result<(), Fault> {
        let needed = self.machine.facts.prefetch_bytes;
        if self.padding < needed {
            return Err(Fault::MissingPadding { found: self.padding, needed });
        }
        Ok(())
    }

    fn bytes_at(&self, address: u64) -> &[u8] {
        self.image.get(address as usize..).unwrap_or_default()
    }

    fn decode(&self, address: u64) -> Option<(Inst, usize)> {
        decode(self.bytes_at(address), &self.loaded.subtarget).ok()
    }

    #[inline]
    pub(crate) fn is_code(&self, address: u64) -> bool {
        self.code.contains(&address) && address.is_multiple_of(4)
    }

    #[inline]
    pub(crate) fn step_at(&self, address: u64) -> Result<&Step, Fault> {
        let slot = self.steps.get(((address - self.code.start) / 4) as usize).ok_or(Fault::UnknownInstruction)?;
        if let Some(step) = slot.get() {
            return Ok(step);
        }
        let (inst, size) = self.decode(address).ok_or(Fault::UnknownInstruction)?;
        let step = lower::lower(&inst, address, size as u64, self.machine, self.budget)?;
        Ok(slot.get_or_init(|| Box::new(step)))
    }
}

fn addresses(segment: &Segment) -> Range<u64> {
    segment.address..segment.address.saturating_add(segment.bytes.len() as u64)
}

fn flatten(segments: &[Segment]) -> Result<Vec<u8>, String> {
    const PAGE: usize = 4096;
    let size = segments.iter().map(|segment| addresses(segment).end).max().unwrap_or(0);
    if size > MAX_IMAGE_SIZE {
        return Err("its segments reach beyond 4 GiB".into());
    }
    let mut image = vec![0; size as usize];
    for segment in segments {
        // Pages of zeros that are never written take no memory, however large a variable is.
        let pages = image[segment.address as usize..].chunks_mut(PAGE).zip(segment.bytes.chunks(PAGE));
        for (to, from) in pages.filter(|(_, from)| **from != [0; PAGE]) {
            to[..from.len()].copy_from_slice(from);
        }
    }
    Ok(image)
}

fn padding(text: &Segment) -> u64 {
    let dwords = text.bytes.as_chunks().0.iter().rev().map(|dword| u32::from_le_bytes(*dword));
    4 * dwords.take_while(|&dword| dword == S_NOP || dword == S_CODE_END).count() as u64
}

fn check_inputs(kernel: &LoadedKernel, machine: Machine) -> Result<(), String> {
    const INITIALISED_SGPRS: u32 = 16;
    let descriptor = &kernel.descriptor;
    let count = descriptor.user_sgpr_count;
    let enabled = descriptor.enabled_user_sgprs();
    if count < enabled {
        return Err(format!("the descriptor enables {enabled} user SGPRs, but counts {count}"));
    }
    let system = [
        descriptor.system_sgpr_workgroup_id_x,
        descriptor.system_sgpr_workgroup_id_y,
        descriptor.system_sgpr_workgroup_id_z,
        descriptor.system_sgpr_workgroup_info,
    ];
    let initialised = count + system.iter().filter(|is_enabled| **is_enabled).count() as u32;
    if machine.facts.errata.few_initial_sgprs && descriptor.wavefront_size32 && initialised < INITIALISED_SGPRS {
        let processor = kernel.subtarget.processor().name();
        return Err(format!(
            "wave32 on {processor} needs {INITIALISED_SGPRS} initialised SGPRs, but the kernel has {initialised}"
        ));
    }
    Ok(())
}

fn machine(kernel: &LoadedKernel) -> Result<Machine, String> {
    let subtarget = &kernel.subtarget;
    let processor = subtarget.processor();
    let facts = Facts::of(processor).ok_or_else(|| format!("the simulator does not model {processor}"))?;
    Ok(Machine {
        facts,
        wave_size: subtarget.wave_size(),
        xnack: subtarget.xnack().may_be_on(),
        sram_ecc: subtarget.sramecc().may_be_on(),
        split_groups: kernel.descriptor.workgroup_processor_mode || kernel.descriptor.tg_split,
    })
}

/// The descriptor's counts are rounded up, so the metadata's narrow them where it gives any.
fn budget(kernel: &LoadedKernel, machine: Machine) -> Budget {
    let descriptor = &kernel.descriptor;
    let metadata = &kernel.metadata;
    let narrowed = |allocated: u32, declared: u32| if declared == 0 { allocated } else { allocated.min(declared) };
    let vectors = narrowed(descriptor.next_free_vgpr, metadata.vgpr_count);
    let first_agpr = if machine.facts.agprs { descriptor.accum_offset } else { vectors };
    let mut sgprs = descriptor.next_free_sgpr;
    let mut flat_scratch = Span::NONE;
    // That count leaves room for `flat_scratch`, the XNACK mask and VCC, in this order. On gfx90a a kernel may use the
    // first pair as ordinary SGPRs, and without XNACK the others too.
    if machine.facts.scratch == ScratchBase::Kernel {
        flat_scratch = Span::scalar(sgprs, 2);
        sgprs += if machine.xnack { 2 } else { 6 };
    }
    Budget {
        sgprs: narrowed(sgprs, metadata.sgpr_count),
        flat_scratch,
        vgprs: vectors.min(first_agpr),
        first_agpr,
        agprs: vectors.saturating_sub(first_agpr),
    }
}
