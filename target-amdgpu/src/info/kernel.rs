//! What is known about one kernel or function besides its code: what its attributes ask for, and what the passes decide.

use std::ops::RangeInclusive;

use comber_mir::{Attributes, CallingConv, Error, Global, Metadata, Result};

use crate::info::calling_conv::Convention;
use crate::info::gpu::Gpu;

/// The most work-items in a work-group.
pub(crate) const MAX_WORKGROUP_SIZE: u32 = 1024;

const ADDRESS_HIGH_BITS: &str = "amdgpu-32bit-address-high-bits";
const LDS_FRAME: &str = "amdgpu-lds-size";

/// Whether denormal numbers are kept, as inputs and as results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Denormals {
    pub inputs: bool,
    pub outputs: bool,
    /// The mode is the caller's, so those that are said to be kept may yet be flushed.
    pub is_dynamic: bool,
}

impl Denormals {
    fn parse(text: Option<&str>, is_callee: bool) -> Self {
        let (outputs, inputs) = text.map_or(("", ""), |text| text.split_once(',').unwrap_or((text, text)));
        let keeps = |mode: &str| !matches!(mode, "preserve-sign" | "positive-zero");
        let is_dynamic = is_callee && [inputs, outputs].contains(&"dynamic");
        Denormals { inputs: keeps(inputs), outputs: keeps(outputs), is_dynamic }
    }

    /// The two bits of the MODE register.
    pub fn bits(self) -> u8 {
        u8::from(self.inputs) | u8::from(self.outputs) << 1
    }

    pub fn are_flushed(self) -> bool {
        !self.inputs && !self.outputs
    }

    pub fn are_kept(self) -> bool {
        self.inputs && self.outputs && !self.is_dynamic
    }
}

/// The floating-point mode that a kernel starts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FloatMode {
    pub f32: Denormals,
    /// For both `half` and `double`.
    pub f16_f64: Denormals,
    pub ieee: bool,
    pub dx10_clamp: bool,
}

/// The registers that hardware fills before a kernel starts. Only those that it reads are enabled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Inputs {
    pub dispatch_ptr: bool,
    pub queue_ptr: bool,
    pub kernarg_ptr: bool,
    pub dispatch_id: bool,
    /// All SGPRs before the work-group ids, padding included.
    pub user_sgprs: u32,
    pub workgroup_id: [bool; 3],
    /// The highest dimension whose work-item id is read.
    pub last_workitem_dim: u32,
}

/// An explicit argument's place in the kernel argument segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Argument {
    pub offset: u32,
    pub size: u32,
}

/// What allocation has taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterUsage {
    /// One more than the highest.
    pub vgprs: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
}

/// What it does with the stack pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StackUse {
    pub makes_calls: bool,
    /// It allocates objects as it runs.
    pub is_dynamic: bool,
    /// The most that a call passes on the stack.
    pub outgoing_bytes: u32,
}

impl StackUse {
    /// Whether the stack pointer must point past its frame.
    pub fn has_pointer(self) -> bool {
        self.makes_calls || self.is_dynamic
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    /// It is an ordinary function, which others call.
    pub is_callee: bool,
    /// Its callers or callees may have AGPRs, which therefore get half of the vector file in all of them.
    pub halves_vector_file: bool,
    pub mode: FloatMode,
    /// Off with the feature `-fma-mix-insts`.
    pub uses_fma_mix: bool,
    /// The work-group sizes that it may be launched with.
    pub flat_workgroup_size: RangeInclusive<u32>,
    pub required_workgroup_size: Option<[u32; 3]>,
    /// `amdgpu-waves-per-eu`: it must fit the first, and gains nothing past the last.
    pub waves_per_simd: RangeInclusive<u32>,
    /// `amdgpu-num-sgpr` and `amdgpu-num-vgpr`.
    pub max_sgprs: Option<u32>,
    pub max_vgprs: Option<u32>,
    /// `amdgpu-agpr-alloc`: how many AGPRs it is to have.
    pub agprs: Option<RangeInclusive<u32>>,
    /// That attribute says that neither it nor its callees need any.
    pub forgoes_agprs: bool,

    /// `amdgpu-32bit-address-high-bits`: the high word of the addresses that 32-bit constant pointers stand for.
    pub address_high_bits: u32,
    /// `amdgpu-lds-size`: the bytes at the start of LDS that are already taken, and the most that it may have.
    pub lds_frame: RangeInclusive<u32>,
    /// The most waves on a SIMD that `amdgpu-waves-per-eu` asks for.
    requested_max_waves: Option<u32>,

    /// One for each parameter. Set by argument lowering, as the next three are.
    pub arguments: Vec<Argument>,
    pub kernarg_size: u32,
    pub kernarg_align: u32,
    /// Where the hidden arguments start, if the kernel reads any.
    pub hidden_arguments: Option<u32>,
    /// A bit for each of [`hidden::ARGUMENTS`](crate::abi::hidden::ARGUMENTS) that neither it nor its callees can read.
    pub unread_hidden_arguments: u32,
    /// Set when calls are lowered.
    pub stack: StackUse,
    /// Bytes of static LDS, with padding for the dynamic LDS that follows it.
    pub lds_size: u32,
    /// Set by selection.
    pub inputs: Inputs,
    /// The occupancy that the scheduler aimed at, and that allocation is to keep. Zero before scheduling.
    pub target_occupancy: u32,
    /// Bytes of scratch for each lane. Set by allocation, as `usage` is.
    pub scratch_size: u32,
    pub usage: RegisterUsage,
}

impl Kernel {
    pub fn new(gpu: &Gpu, symbol: &Global, features: &str) -> Result<Self> {
        let signature = symbol.signature().expect("a kernel is a function");
        let attributes = &signature.attributes;
        let invalid = |key: &str| Error::new(symbol.loc, format!("`{key}` of `{}` is out of range", symbol.name));
        let range = |key: &str, bounds: RangeInclusive<u32>| match attributes.get(key) {
            Some(text) => parse_range(text, bounds).map(Some).ok_or_else(|| invalid(key)),
            None => Ok(None),
        };
        let required_workgroup_size = match signature.attached("reqd_work_group_size") {
            Some(sizes) => Some(parse_workgroup_size(sizes).ok_or_else(|| invalid("reqd_work_group_size"))?),
            None => None,
        };
        let is_one_wave = Convention::of(signature.conv).is_some_and(|stage| stage != Convention::Compute);
        let flat = range("amdgpu-flat-work-group-size", 1..=MAX_WORKGROUP_SIZE)?;
        let waves =
            range("amdgpu-waves-per-eu", 0..=u32::MAX)?.filter(|waves| (1..=gpu.max_waves()).contains(waves.start()));
        let limit =
            |key: &str| Ok::<_, Error>(range(key, 0..=u32::MAX)?.map(|range| *range.start()).filter(|&n| n > 0));
        let agprs = range("amdgpu-agpr-alloc", 0..=u32::MAX)?;
        let address_high_bits = match attributes.get(ADDRESS_HIGH_BITS) {
            Some(text) => parse_word(text).ok_or_else(|| invalid(ADDRESS_HIGH_BITS))?,
            None => 0,
        };
        Ok(Kernel {
            address_high_bits,
            lds_frame: range(LDS_FRAME, 0..=u32::MAX)?.unwrap_or(0..=u32::MAX),
            requested_max_waves: waves.as_ref().map(|waves| *waves.end()),
            is_callee: signature.conv == CallingConv::C,
            halves_vector_file: false,
            stack: StackUse::default(),
            mode: float_mode(attributes, signature.conv),
            uses_fma_mix: uses_fma_mix(attributes, features),
            flat_workgroup_size: flat.unwrap_or(1..=if is_one_wave { gpu.wave_size() } else { MAX_WORKGROUP_SIZE }),
            required_workgroup_size,
            waves_per_simd: waves
                .map_or(1..=gpu.max_waves(), |waves| *waves.start()..=gpu.max_waves().min(*waves.end())),
            max_sgprs: limit("amdgpu-num-sgpr")?,
            max_vgprs: limit("amdgpu-num-vgpr")?,
            forgoes_agprs: agprs.as_ref().is_some_and(|agprs| *agprs.start() == 0),
            agprs,
            arguments: Vec::new(),
            kernarg_size: 0,
            kernarg_align: 4,
            hidden_arguments: None,
            unread_hidden_arguments: 0,
            lds_size: 0,
            inputs: Inputs::default(),
            target_occupancy: 0,
            scratch_size: 0,
            usage: RegisterUsage::default(),
        })
    }

    /// What messages call it.
    pub fn noun(&self) -> &'static str {
        if self.is_callee { "function" } else { "kernel" }
    }

    /// Whether it is a function, or has a stack pointer.
    pub fn uses_stack(&self) -> bool {
        self.is_callee || self.stack.has_pointer()
    }

    /// A wave gets the most VGPRs that any of its functions uses, and the most AGPRs, so they must agree on a split.
    pub fn share_vector_file(&mut self, gpu: &Gpu, may_meet_agprs: bool) {
        self.halves_vector_file = gpu.features().agprs && may_meet_agprs && !self.forgoes_agprs;
        self.agprs = Some(if self.halves_vector_file { 0..=self.vgpr_limit(gpu) / 2 } else { 0..=0 });
    }

    /// The most work-items in one of its work-groups.
    pub fn max_workgroup_size(&self) -> u32 {
        let required = self.required_workgroup_size.map(|sizes| sizes.iter().product());
        required.unwrap_or(*self.flat_workgroup_size.end())
    }

    /// The most waves that a SIMD is to hold. As in LLVM, a request for fewer than a work-group needs counts for nothing.
    pub fn occupancy_cap(&self, gpu: &Gpu) -> Option<u32> {
        let fits_workgroup = *self.waves_per_simd.start() >= gpu.waves_per_workgroup(self.max_workgroup_size());
        if fits_workgroup { self.requested_max_waves } else { None }
    }

    pub fn max_workitem_id(&self, dim: usize) -> u32 {
        self.required_workgroup_size.map_or(self.max_workgroup_size(), |sizes| sizes[dim]) - 1
    }
}

/// Whether the function's features, and then those `given`, leave `fma-mix-insts` on.
pub(crate) fn uses_fma_mix(attributes: &Attributes, given: &str) -> bool {
    let mut features = attributes.get("target-features").unwrap_or("").split(',').chain(given.split(','));
    features.rfind(|feature| feature.ends_with("fma-mix-insts")) != Some("-fma-mix-insts")
}

/// The bytes at the start of LDS that a function's attributes say are taken.
pub(crate) fn reserved_lds(attributes: &Attributes) -> u32 {
    let frame = attributes.get(LDS_FRAME).and_then(|text| parse_range(text, 0..=u32::MAX));
    frame.map_or(0, |frame| *frame.start())
}

/// A number in decimal, or in hexadecimal after `0x`.
fn parse_word(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// `low,high` or just `low`, within `bounds`.
fn parse_range(text: &str, bounds: RangeInclusive<u32>) -> Option<RangeInclusive<u32>> {
    let (low, high) = match text.split_once(',') {
        Some((low, high)) => (low.trim().parse().ok()?, high.trim().parse().ok()?),
        None => (text.trim().parse().ok()?, *bounds.end()),
    };
    (low <= high && bounds.contains(&low) && bounds.contains(&high)).then_some(low..=high)
}

fn parse_workgroup_size(sizes: &[Metadata]) -> Option<[u32; 3]> {
    let size =
        |dim: usize| u32::try_from(sizes.get(dim)?.int()?).ok().filter(|size| (1..=MAX_WORKGROUP_SIZE).contains(size));
    Some([size(0)?, size(1)?, size(2)?]).filter(|sizes| sizes.iter().product::<u32>() <= MAX_WORKGROUP_SIZE)
}

fn float_mode(attributes: &Attributes, conv: CallingConv) -> FloatMode {
    let is_shader = Convention::of(conv).is_some();
    let is_callee = conv == CallingConv::C;
    let general = attributes.get("denormal-fp-math");
    FloatMode {
        f32: Denormals::parse(attributes.get("denormal-fp-math-f32").or(general), is_callee),
        f16_f64: Denormals::parse(general, is_callee),
        ieee: attributes.get("amdgpu-ieee").map_or(!is_shader, |value| value == "true"),
        dx10_clamp: attributes.get("amdgpu-dx10-clamp") != Some("false"),
    }
}
