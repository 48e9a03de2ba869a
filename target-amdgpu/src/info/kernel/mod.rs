//! What is known about one kernel or function besides its code: what its attributes ask for, and what the passes
//! decide.

mod float_mode;
mod inputs;

use std::ops::RangeInclusive;

use comber_mir::{Attributes, CallingConv, Error, Global, Metadata, Result};

pub(crate) use self::float_mode::{Denormals, FloatMode};
pub(crate) use self::inputs::{Inputs, UserInput};
use crate::info::calling_conv::Convention;
use crate::info::gpu::Gpu;

/// The most work-items in a work-group.
pub(crate) const MAX_WORKGROUP_SIZE: u32 = 1024;

const LEAST_KERNARG_ALIGN: u32 = 4;
const ANY_NUMBER: RangeInclusive<u32> = 0..=u32::MAX;
const REQUIRED_SIZE: &str = "reqd_work_group_size";
const NO_FMA_MIX: &str = "-fma-mix-insts";
const LDS_FRAME: &str = "amdgpu-lds-size";

/// An explicit argument's place in the kernel argument segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Argument {
    pub offset: u32,
    pub size: u32,
}

/// What allocation has taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterUsage {
    /// One more than the number of the highest VGPR.
    pub vgprs: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
}

/// What a function does with the stack pointer.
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

/// A kernel, a shader or a function.
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    /// It is an ordinary function, which others call.
    pub is_callee: bool,
    /// Its callers or callees may have AGPRs, which therefore get half of the vector file in all of them.
    pub halves_vector_file: bool,
    pub mode: FloatMode,
    /// Selection may use `v_fma_mix_f32`. The feature `-fma-mix-insts` forbids that.
    pub uses_fma_mix: bool,
    /// The work-group sizes that it may be launched with.
    pub flat_workgroup_size: RangeInclusive<u32>,
    pub required_workgroup_size: Option<[u32; 3]>,
    /// From `amdgpu-waves-per-eu`: it must fit the first, and gains nothing past the last.
    pub waves_per_simd: RangeInclusive<u32>,
    /// The limit that `amdgpu-num-sgpr` sets.
    pub max_sgprs: Option<u32>,
    /// The limit that `amdgpu-num-vgpr` sets.
    pub max_vgprs: Option<u32>,
    /// From `amdgpu-agpr-alloc`: how many AGPRs it is to have.
    pub agprs: Option<RangeInclusive<u32>>,
    /// `amdgpu-agpr-alloc` says that neither it nor its callees need any AGPR.
    pub forgoes_agprs: bool,
    /// From `amdgpu-32bit-address-high-bits`: the high word of the addresses that 32-bit constant pointers stand for.
    pub address_high_bits: u32,
    /// From `amdgpu-lds-size`: the bytes at the start of LDS that are already taken, and the most that it may have.
    pub lds_frame: RangeInclusive<u32>,
    /// The most waves on a SIMD that `amdgpu-waves-per-eu` asks for.
    requested_max_waves: Option<u32>,

    // The passes fill in the rest.
    /// The place of each parameter, once the arguments are lowered.
    pub arguments: Vec<Argument>,
    pub kernarg_size: u32,
    pub kernarg_align: u32,
    /// Where the hidden arguments start, if the kernel reads any.
    pub hidden_arguments: Option<u32>,
    /// A bit for each of [`hidden::ARGUMENTS`](crate::abi::hidden::ARGUMENTS) that neither it nor its callees can read.
    pub unread_hidden_arguments: u32,
    /// What it does with the stack pointer, once its calls are lowered.
    pub stack: StackUse,
    /// Bytes of static LDS, with padding for the dynamic LDS that follows it.
    pub lds_size: u32,
    /// The input registers that selection has enabled.
    pub inputs: Inputs,
    /// The occupancy that the scheduler aimed at, and that allocation is to keep. Zero before scheduling.
    pub target_occupancy: u32,
    /// Bytes of scratch for each lane. Allocation adds its spills.
    pub scratch_size: u32,
    pub usage: RegisterUsage,
}

/// Reads the numbers in a function's attributes.
struct AttributeReader<'r> {
    symbol: &'r Global,
    attributes: &'r Attributes,
}

impl AttributeReader<'_> {
    fn out_of_range(&self, key: &str) -> Error {
        Error::new(self.symbol.loc, format!("`{key}` of `{}` is out of range", self.symbol.name))
    }

    fn range(&self, key: &str, bounds: RangeInclusive<u32>) -> Result<Option<RangeInclusive<u32>>> {
        let Some(text) = self.attributes.get(key) else { return Ok(None) };
        parse_range(text, bounds).map(Some).ok_or_else(|| self.out_of_range(key))
    }

    /// A limit of zero counts as none.
    fn limit(&self, key: &str) -> Result<Option<u32>> {
        let range = self.range(key, ANY_NUMBER)?;
        Ok(range.map(|range| *range.start()).filter(|&limit| limit > 0))
    }

    fn word_or_zero(&self, key: &str) -> Result<u32> {
        let Some(text) = self.attributes.get(key) else { return Ok(0) };
        parse_word(text).ok_or_else(|| self.out_of_range(key))
    }
}

impl Kernel {
    pub fn new(gpu: &Gpu, symbol: &Global, features: &str) -> Result<Self> {
        let signature = symbol.signature().expect("a kernel is a function");
        let attributes = &signature.attributes;
        let reader = AttributeReader { symbol, attributes };
        let required_workgroup_size = match signature.attached(REQUIRED_SIZE) {
            Some(sizes) => Some(parse_workgroup_size(sizes).ok_or_else(|| reader.out_of_range(REQUIRED_SIZE))?),
            None => None,
        };
        let is_one_wave = Convention::of(signature.conv).is_some_and(|stage| stage != Convention::Compute);
        let largest_workgroup = if is_one_wave { gpu.wave_size() } else { MAX_WORKGROUP_SIZE };
        let flat_workgroup_size = reader.range("amdgpu-flat-work-group-size", 1..=MAX_WORKGROUP_SIZE)?;

        // As in LLVM, a request for more waves than a SIMD holds counts for nothing.
        let possible_waves = 1..=gpu.max_waves();
        let requested_waves = reader.range("amdgpu-waves-per-eu", ANY_NUMBER)?;
        let requested_waves = requested_waves.filter(|waves| possible_waves.contains(waves.start()));
        let waves_per_simd = match &requested_waves {
            Some(waves) => *waves.start()..=gpu.max_waves().min(*waves.end()),
            None => possible_waves,
        };
        let agprs = reader.range("amdgpu-agpr-alloc", ANY_NUMBER)?;
        Ok(Kernel {
            address_high_bits: reader.word_or_zero("amdgpu-32bit-address-high-bits")?,
            lds_frame: reader.range(LDS_FRAME, ANY_NUMBER)?.unwrap_or(ANY_NUMBER),
            requested_max_waves: requested_waves.map(|waves| *waves.end()),
            is_callee: signature.conv == CallingConv::C,
            halves_vector_file: false,
            stack: StackUse::default(),
            mode: FloatMode::new(gpu, attributes, signature.conv),
            uses_fma_mix: uses_fma_mix(attributes, features),
            flat_workgroup_size: flat_workgroup_size.unwrap_or(1..=largest_workgroup),
            required_workgroup_size,
            waves_per_simd,
            max_sgprs: reader.limit("amdgpu-num-sgpr")?,
            max_vgprs: reader.limit("amdgpu-num-vgpr")?,
            forgoes_agprs: agprs.as_ref().is_some_and(|agprs| *agprs.start() == 0),
            agprs,
            arguments: Vec::new(),
            kernarg_size: 0,
            kernarg_align: LEAST_KERNARG_ALIGN,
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
        let most_agprs = if self.halves_vector_file { self.vgpr_limit(gpu) / 2 } else { 0 };
        self.agprs = Some(0..=most_agprs);
    }

    /// The most work-items in one of its work-groups.
    pub fn max_workgroup_size(&self) -> u32 {
        let required = self.required_workgroup_size.map(|sizes| sizes.iter().product());
        required.unwrap_or(*self.flat_workgroup_size.end())
    }

    /// The most waves that a SIMD is to hold. As in LLVM, a request for fewer than a work-group needs counts for
    /// nothing.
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
    let own = attributes.get("target-features").unwrap_or("");
    // The lists are long, and few have the feature off.
    if !own.contains(NO_FMA_MIX) && !given.contains(NO_FMA_MIX) {
        return true;
    }
    let mut features = own.split(',').chain(given.split(','));
    features.rfind(|feature| feature.ends_with("fma-mix-insts")) != Some(NO_FMA_MIX)
}

/// The bytes at the start of LDS that a function's attributes say are taken.
pub(crate) fn reserved_lds(attributes: &Attributes) -> u32 {
    let frame = attributes.get(LDS_FRAME).and_then(|text| parse_range(text, ANY_NUMBER));
    frame.map_or(0, |frame| *frame.start())
}

/// A number in decimal, or in hexadecimal after `0x`.
fn parse_word(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// Reads `low,high` or just `low`, within `bounds`.
fn parse_range(text: &str, bounds: RangeInclusive<u32>) -> Option<RangeInclusive<u32>> {
    let number = |text: &str| text.trim().parse::<u32>().ok().filter(|number| bounds.contains(number));
    let range = match text.split_once(',') {
        Some((low, high)) => number(low)?..=number(high)?,
        None => number(text)?..=*bounds.end(),
    };
    if range.is_empty() { None } else { Some(range) }
}

fn parse_workgroup_size(sizes: &[Metadata]) -> Option<[u32; 3]> {
    let size = |dim: usize| {
        let size = u32::try_from(sizes.get(dim)?.int()?).ok();
        size.filter(|size| (1..=MAX_WORKGROUP_SIZE).contains(size))
    };
    let sizes = [size(0)?, size(1)?, size(2)?];
    if sizes.iter().product::<u32>() <= MAX_WORKGROUP_SIZE { Some(sizes) } else { None }
}
