//! The kernel descriptor: one list of fields gives its bytes and its `.amdhsa_` directives.

use smallvec::SmallVec;

use crate::family::{ACCUM_GRANULE, DescriptorFields, Family, Reserved};
use crate::schema::Generation;
use crate::subtarget::Subtarget;

/// Bit positions of the descriptor's registers.
const RSRC3: usize = 352;
const RSRC1: usize = 384;
const RSRC2: usize = 416;
const PROPERTIES: usize = 448;
const PRELOAD: usize = 464;

/// The counts of registers. Each is stored in granules, less one.
const VGPR_COUNT: Bits = Bits { at: RSRC1, width: 6 };
const SGPR_COUNT: Bits = Bits { at: RSRC1 + 6, width: 4 };
const ACCUM_OFFSET: Bits = Bits { at: RSRC3, width: 6 };

const SGPR_GRANULE: u32 = 8;
const WAVE32_VGPR_GRANULE: u32 = 8;
const SHARED_VGPR_GRANULE: u32 = 8;
/// How many VGPRs, and how many AGPRs, an instruction can name.
const NAMED_VGPRS: u32 = 256;
/// The mode that keeps denormal sources and results.
const KEEP_DENORMALS: u32 = 3;

/// The directive for `enable_private_segment` where a kernel sets up its scratch by itself.
const WAVEFRONT_OFFSET: &str = "system_sgpr_private_segment_wavefront_offset";

/// The place of a field, which never crosses from one dword to the next.
#[derive(Clone, Copy)]
struct Bits {
    at: usize,
    width: u32,
}

impl Bits {
    fn read(self, bytes: &[u8; KernelDescriptor::SIZE]) -> u32 {
        let dword = u32::from_le_bytes(bytes.as_chunks().0[self.at / 32]);
        (dword >> (self.at % 32)) & (u32::MAX >> (32 - self.width))
    }

    fn write(self, bytes: &mut [u8; KernelDescriptor::SIZE], value: u32) {
        let dword = &mut bytes.as_chunks_mut().0[self.at / 32];
        *dword = (u32::from_le_bytes(*dword) | value << (self.at % 32)).to_le_bytes();
    }
}

/// A field with the value that is stored in it.
struct StoredField {
    name: &'static str,
    value: u32,
    bits: Bits,
}

/// The name and the value of a field that is out of range.
type OutOfRange = (&'static str, u32);

fn optional_fields(generation: Generation) -> &'static DescriptorFields {
    &Family::of(generation).descriptor
}

trait FieldValue {
    fn from_field(value: u32) -> Self;
}

impl FieldValue for bool {
    fn from_field(value: u32) -> bool {
        value != 0
    }
}

impl FieldValue for u32 {
    fn from_field(value: u32) -> u32 {
        value
    }
}

/// The fields of a descriptor, all of which fit without the heap.
type StoredFields = SmallVec<[StoredField; 48]>;

/// Declares the fields that are stored as they are: name, type, position and width. After `if` comes the member of
/// [`DescriptorFields`] that says whether a generation has the field. The width may depend on those members, which
/// the first name stands for.
macro_rules! descriptor {
    ($optional:ident; $($(#[$meta:meta])* $name:ident: $type:ty = $at:expr, $width:expr $(, if $only:ident)?;)*) => {
        /// A kernel's resources, inputs and modes. Each field is named after its `.amdhsa_` directive, and one that
        /// the processor lacks is ignored.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct KernelDescriptor {
            /// How many vector registers the kernel uses; with AGPRs, `accum_offset` plus their number.
            /// Reading a descriptor gives the number allocated, which is rounded up.
            pub next_free_vgpr: u32,
            /// How many numbered SGPRs the kernel uses. Reading a descriptor gives the number allocated.
            pub next_free_sgpr: u32,
            /// Where the AGPRs start in the unified register file: a multiple of four, from 4 to 256.
            pub accum_offset: u32,
            /// Whether the kernel uses VCC.
            pub reserve_vcc: bool,
            /// Whether the kernel uses FLAT_SCRATCH, where it sets that register up by itself.
            pub reserve_flat_scratch: bool,
            /// Whether the kernel may run with XNACK replay, which uses XNACK_MASK.
            pub reserve_xnack_mask: bool,
            $(
                #[doc = concat!("The value of `.amdhsa_", stringify!($name), "`.")]
                $(#[$meta])*
                pub $name: $type,
            )*
        }

        impl KernelDescriptor {
            fn plain_fields(&self, generation: Generation) -> StoredFields {
                let $optional = optional_fields(generation);
                let mut fields = StoredFields::new();
                $(if true $(&& $optional.$only)? {
                    let bits = Bits { at: $at, width: $width };
                    fields.push(StoredField { name: stringify!($name), value: u32::from(self.$name), bits });
                })*
                fields
            }

            fn set_plain_field(&mut self, name: &str, value: u32) {
                match name {
                    $(stringify!($name) => self.$name = FieldValue::from_field(value),)*
                    _ => {}
                }
            }

            fn read_plain_fields(&mut self, bytes: &[u8; Self::SIZE], generation: Generation) {
                let $optional = optional_fields(generation);
                $(if true $(&& $optional.$only)? {
                    self.$name = FieldValue::from_field(Bits { at: $at, width: $width }.read(bytes));
                })*
            }
        }
    };
}

descriptor! {
    optional;
    /// Bytes of LDS.
    group_segment_fixed_size: u32 = 0, 32;
    /// Bytes of scratch for each lane.
    private_segment_fixed_size: u32 = 32, 32;
    kernarg_size: u32 = 64, 32;
    /// At least [`KernelDescriptor::enabled_user_sgprs`]. The system SGPRs follow this many.
    user_sgpr_count: u32 = RSRC2 + 1, 5;
    /// The buffer resource of the queue's scratch, in four SGPRs.
    user_sgpr_private_segment_buffer: bool = PROPERTIES, 1, if scratch_setup;
    user_sgpr_dispatch_ptr: bool = PROPERTIES + 1, 1;
    user_sgpr_queue_ptr: bool = PROPERTIES + 2, 1;
    user_sgpr_kernarg_segment_ptr: bool = PROPERTIES + 3, 1;
    user_sgpr_dispatch_id: bool = PROPERTIES + 4, 1;
    /// How many dwords of the arguments are loaded into SGPRs.
    user_sgpr_kernarg_preload_length: u32 = PRELOAD, 7, if kernarg_preload;
    /// The first of those dwords.
    user_sgpr_kernarg_preload_offset: u32 = PRELOAD + 7, 9, if kernarg_preload;
    /// The address of the queue's scratch, in two SGPRs after the dispatch id.
    user_sgpr_flat_scratch_init: bool = PROPERTIES + 5, 1, if scratch_setup;
    user_sgpr_private_segment_size: bool = PROPERTIES + 6, 1;
    wavefront_size32: bool = PROPERTIES + 10, 1, if wavefront_size32;
    uses_dynamic_stack: bool = PROPERTIES + 11, 1;
    ///
    /// Where a kernel sets up its scratch by itself, the last system SGPR then holds the wave's offset into it, and the
    /// directive is `.amdhsa_system_sgpr_private_segment_wavefront_offset`.
    enable_private_segment: bool = RSRC2, 1;
    system_sgpr_workgroup_id_x: bool = RSRC2 + 7, 1;
    system_sgpr_workgroup_id_y: bool = RSRC2 + 8, 1;
    system_sgpr_workgroup_id_z: bool = RSRC2 + 9, 1;
    system_sgpr_workgroup_info: bool = RSRC2 + 10, 1;
    /// The last dimension whose work-item id is in v0: 0, 1 or 2.
    system_vgpr_workitem_id: u32 = RSRC2 + 11, 2;
    float_round_mode_32: u32 = RSRC1 + 12, 2;
    float_round_mode_16_64: u32 = RSRC1 + 14, 2;
    /// Bit 0 keeps denormal sources, and bit 1 denormal results.
    float_denorm_mode_32: u32 = RSRC1 + 16, 2;
    float_denorm_mode_16_64: u32 = RSRC1 + 18, 2;
    dx10_clamp: bool = RSRC1 + 21, 1, if ieee_modes;
    ieee_mode: bool = RSRC1 + 23, 1, if ieee_modes;
    round_robin_scheduling: bool = RSRC1 + 21, 1, if round_robin_scheduling;
    fp16_overflow: bool = RSRC1 + 26, 1;
    tg_split: bool = RSRC3 + 16, 1, if tg_split;
    workgroup_processor_mode: bool = RSRC1 + 29, 1, if workgroup_processor_mode;
    memory_ordered: bool = RSRC1 + 30, 1, if memory_ordered;
    forward_progress: bool = RSRC1 + 31, 1, if forward_progress;
    shared_vgpr_count: u32 = RSRC3, 4, if shared_vgpr_count;
    /// How much code to prefetch, in units of 128 bytes.
    inst_pref_size: u32 = RSRC3 + 4, optional.inst_pref_size_bits, if inst_pref_size;
    exception_fp_ieee_invalid_op: bool = RSRC2 + 24, 1;
    exception_fp_denorm_src: bool = RSRC2 + 25, 1;
    exception_fp_ieee_div_zero: bool = RSRC2 + 26, 1;
    exception_fp_ieee_overflow: bool = RSRC2 + 27, 1;
    exception_fp_ieee_underflow: bool = RSRC2 + 28, 1;
    exception_fp_ieee_inexact: bool = RSRC2 + 29, 1;
    exception_int_div_zero: bool = RSRC2 + 30, 1;
}

impl KernelDescriptor {
    /// The size in bytes, which is also the alignment.
    pub const SIZE: usize = 64;
    /// Where the signed 64-bit distance from the descriptor to the kernel's code is.
    pub(super) const ENTRY_OFFSET: usize = 16;

    /// A kernel without inputs or registers, in the modes that LLVM gives kernels on the subtarget.
    pub fn new(subtarget: &Subtarget) -> KernelDescriptor {
        let optional = optional_fields(subtarget.generation());
        KernelDescriptor {
            accum_offset: if optional.accum_offset { ACCUM_GRANULE } else { 0 },
            wavefront_size32: subtarget.is_wave32(),
            float_denorm_mode_32: KEEP_DENORMALS,
            float_denorm_mode_16_64: KEEP_DENORMALS,
            reserve_flat_scratch: optional.scratch_setup,
            reserve_xnack_mask: subtarget.xnack().may_be_on(),
            dx10_clamp: optional.ieee_modes,
            ieee_mode: optional.ieee_modes,
            workgroup_processor_mode: !subtarget.cumode(),
            memory_ordered: optional.memory_ordered,
            forward_progress: optional.forward_progress,
            ..KernelDescriptor::default()
        }
    }

    /// Sets the vector register counts, placing the AGPRs after the VGPRs.
    pub fn set_vector_registers(&mut self, vgprs: u32, agprs: u32) {
        self.accum_offset = vgprs.max(1).next_multiple_of(ACCUM_GRANULE);
        self.next_free_vgpr = if agprs == 0 { vgprs } else { self.accum_offset + agprs };
    }

    /// How many SGPRs the enabled user inputs and the preloaded arguments fill.
    pub fn enabled_user_sgprs(&self) -> u32 {
        let pointers = [
            self.user_sgpr_dispatch_ptr,
            self.user_sgpr_queue_ptr,
            self.user_sgpr_kernarg_segment_ptr,
            self.user_sgpr_dispatch_id,
            self.user_sgpr_flat_scratch_init,
        ];
        let mut count = 2 * pointers.iter().filter(|is_enabled| **is_enabled).count() as u32;
        if self.user_sgpr_private_segment_buffer {
            count += 4;
        }
        if self.user_sgpr_private_segment_size {
            count += 1;
        }
        count.saturating_add(self.user_sgpr_kernarg_preload_length)
    }

    /// The numbered SGPRs plus those that hold VCC and, on CDNA, XNACK_MASK and FLAT_SCRATCH.
    pub fn total_sgprs(&self, generation: Generation) -> u32 {
        self.next_free_sgpr.saturating_add(self.extra_sgprs(generation))
    }

    fn extra_sgprs(&self, generation: Generation) -> u32 {
        Family::of(generation).extra_sgprs(Reserved {
            vcc: self.reserve_vcc,
            xnack_mask: self.reserve_xnack_mask,
            flat_scratch: self.reserve_flat_scratch,
        })
    }

    /// The largest `inst_pref_size` on the generation, which is zero if it has no such field.
    pub fn largest_inst_pref_size(generation: Generation) -> u32 {
        (1 << optional_fields(generation).inst_pref_size_bits) - 1
    }

    fn vgpr_granule(&self, generation: Generation) -> u32 {
        let is_wave32 = self.wavefront_size32 && optional_fields(generation).wavefront_size32;
        if is_wave32 { WAVE32_VGPR_GRANULE } else { Family::of(generation).wave64_vgpr_granule }
    }

    /// Reads a descriptor of a code object for the subtarget.
    pub fn from_bytes(bytes: &[u8; Self::SIZE], subtarget: &Subtarget) -> KernelDescriptor {
        let generation = subtarget.generation();
        let optional = optional_fields(generation);
        let count = |bits: Bits, granule: u32| (bits.read(bytes) + 1) * granule;
        let mut descriptor = KernelDescriptor {
            reserve_vcc: true,
            reserve_flat_scratch: optional.scratch_setup,
            reserve_xnack_mask: subtarget.xnack().may_be_on(),
            ..KernelDescriptor::default()
        };
        descriptor.read_plain_fields(bytes, generation);
        descriptor.next_free_vgpr = count(VGPR_COUNT, descriptor.vgpr_granule(generation));
        if optional.accum_offset {
            descriptor.accum_offset = count(ACCUM_OFFSET, ACCUM_GRANULE);
        }
        descriptor.next_free_sgpr = subtarget.limits().addressable_sgprs;
        if optional.sgpr_count {
            let numbered = count(SGPR_COUNT, SGPR_GRANULE) - descriptor.extra_sgprs(generation);
            descriptor.next_free_sgpr = descriptor.next_free_sgpr.min(numbered);
        }
        descriptor
    }

    /// The bytes without the entry offset.
    pub(super) fn to_bytes(self, subtarget: &Subtarget) -> Result<[u8; Self::SIZE], OutOfRange> {
        self.check_counts(subtarget)?;
        let generation = subtarget.generation();
        let optional = optional_fields(generation);
        let counted = |name, count: u32, granule: u32, bits| StoredField {
            name,
            value: count.max(1).div_ceil(granule) - 1,
            bits,
        };
        let mut fields = self.plain_fields(generation);
        fields.push(counted("next_free_vgpr", self.next_free_vgpr, self.vgpr_granule(generation), VGPR_COUNT));
        if optional.sgpr_count {
            fields.push(counted("next_free_sgpr", self.total_sgprs(generation), SGPR_GRANULE, SGPR_COUNT));
        }
        if optional.accum_offset {
            fields.push(counted("accum_offset", self.accum_offset, ACCUM_GRANULE, ACCUM_OFFSET));
        }
        let mut bytes = [0; Self::SIZE];
        for StoredField { name, value, bits } in fields {
            if u64::from(value) >> bits.width != 0 {
                return Err((name, value));
            }
            bits.write(&mut bytes, value);
        }
        Ok(bytes)
    }

    fn check_counts(&self, subtarget: &Subtarget) -> Result<(), OutOfRange> {
        let has_accum_offset = optional_fields(subtarget.generation()).accum_offset;
        let vgpr_limit = if has_accum_offset { 2 * NAMED_VGPRS } else { NAMED_VGPRS };
        if self.next_free_vgpr > vgpr_limit {
            return Err(("next_free_vgpr", self.next_free_vgpr));
        }
        if self.next_free_sgpr > subtarget.limits().addressable_sgprs {
            return Err(("next_free_sgpr", self.next_free_sgpr));
        }
        let accum_offsets = ACCUM_GRANULE..self.next_free_vgpr.clamp(1, NAMED_VGPRS) + ACCUM_GRANULE;
        let is_accum_legal =
            accum_offsets.contains(&self.accum_offset) && self.accum_offset.is_multiple_of(ACCUM_GRANULE);
        if has_accum_offset && !is_accum_legal {
            return Err(("accum_offset", self.accum_offset));
        }
        // Only waves of 64 lanes can share VGPRs.
        let shared = self.shared_vgpr_count.saturating_mul(SHARED_VGPR_GRANULE);
        if shared > 0 && (self.wavefront_size32 || shared.saturating_add(self.next_free_vgpr) > vgpr_limit) {
            return Err(("shared_vgpr_count", self.shared_vgpr_count));
        }
        if self.user_sgpr_count < self.enabled_user_sgprs() {
            return Err(("user_sgpr_count", self.user_sgpr_count));
        }
        Ok(())
    }

    /// Sets the field that a directive names, without its prefix. Returns whether the field holds the value.
    pub(super) fn set(&mut self, directive: &str, value: u32, subtarget: &Subtarget) -> bool {
        match directive {
            "next_free_vgpr" => self.next_free_vgpr = value,
            "next_free_sgpr" => self.next_free_sgpr = value,
            "accum_offset" => self.accum_offset = value,
            "reserve_vcc" => self.reserve_vcc = value != 0,
            "reserve_flat_scratch" => self.reserve_flat_scratch = value != 0,
            WAVEFRONT_OFFSET => self.enable_private_segment = value != 0,
            _ => self.set_plain_field(directive, value),
        }
        self.directives(subtarget).contains(&(directive, value))
    }

    /// The directives of an `.amdhsa_kernel` block, without their prefix.
    pub(super) fn directives(&self, subtarget: &Subtarget) -> Vec<(&'static str, u32)> {
        let mut directives = vec![("next_free_vgpr", self.next_free_vgpr), ("next_free_sgpr", self.next_free_sgpr)];
        let optional = optional_fields(subtarget.generation());
        if optional.accum_offset {
            directives.push(("accum_offset", self.accum_offset));
        }
        directives.push(("reserve_vcc", u32::from(self.reserve_vcc)));
        if optional.scratch_setup {
            directives.push(("reserve_flat_scratch", u32::from(self.reserve_flat_scratch)));
        }
        for field in self.plain_fields(subtarget.generation()) {
            let is_offset = optional.scratch_setup && field.name == "enable_private_segment";
            directives.push((if is_offset { WAVEFRONT_OFFSET } else { field.name }, field.value));
        }
        directives
    }
}
