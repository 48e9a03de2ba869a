//! The kernel descriptor: one list of fields gives its bytes and its `.amdhsa_` directives.

use crate::schema::Generation;
use crate::subtarget::Subtarget;

/// Bit positions of the descriptor's registers.
const RSRC3: usize = 352;
const RSRC1: usize = 384;
const RSRC2: usize = 416;
const PROPERTIES: usize = 448;
const PRELOAD: usize = 464;

const SGPR_GRANULE: u32 = 8;
const ACCUM_GRANULE: u32 = 4;

const ALL: Option<Generation> = None;
const CDNA3: Option<Generation> = Some(Generation::Cdna3);
const RDNA3: Option<Generation> = Some(Generation::Rdna3);

/// A field that is stored as it is: its name, value, bit position and width.
struct PlainField(&'static str, u32, usize, u32);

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

macro_rules! descriptor {
    ($($(#[$meta:meta])* $name:ident: $type:ty = $at:expr, $width:literal, $only:expr;)*) => {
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
            pub reserve_vcc: bool,
            $($(#[$meta])* pub $name: $type,)*
        }

        impl KernelDescriptor {
            fn plain_fields(&self, generation: Generation) -> impl Iterator<Item = PlainField> {
                let fields = [$((PlainField(stringify!($name), u32::from(self.$name), $at, $width), $only),)*];
                let applies = move |only: &Option<Generation>| only.is_none_or(|only| only == generation);
                fields.into_iter().filter(move |(_, only)| applies(only)).map(|(field, _)| field)
            }

            fn set_plain_field(&mut self, name: &str, value: u32) {
                match name {
                    $(stringify!($name) => self.$name = FieldValue::from_field(value),)*
                    _ => {}
                }
            }

            fn read_plain_fields(&mut self, bytes: &[u8; Self::SIZE], generation: Generation) {
                $(if $only.is_none_or(|only| only == generation) {
                    self.$name = FieldValue::from_field(read_bits(bytes, $at, $width));
                })*
            }
        }
    };
}

descriptor! {
    /// Bytes of LDS.
    group_segment_fixed_size: u32 = 0, 32, ALL;
    /// Bytes of scratch for each lane.
    private_segment_fixed_size: u32 = 32, 32, ALL;
    kernarg_size: u32 = 64, 32, ALL;
    /// At least [`KernelDescriptor::enabled_user_sgprs`]. The system SGPRs follow this many.
    user_sgpr_count: u32 = RSRC2 + 1, 5, ALL;
    user_sgpr_dispatch_ptr: bool = PROPERTIES + 1, 1, ALL;
    user_sgpr_queue_ptr: bool = PROPERTIES + 2, 1, ALL;
    user_sgpr_kernarg_segment_ptr: bool = PROPERTIES + 3, 1, ALL;
    user_sgpr_dispatch_id: bool = PROPERTIES + 4, 1, ALL;
    /// In dwords, like the offset.
    user_sgpr_kernarg_preload_length: u32 = PRELOAD, 7, CDNA3;
    user_sgpr_kernarg_preload_offset: u32 = PRELOAD + 7, 9, CDNA3;
    user_sgpr_private_segment_size: bool = PROPERTIES + 6, 1, ALL;
    wavefront_size32: bool = PROPERTIES + 10, 1, RDNA3;
    uses_dynamic_stack: bool = PROPERTIES + 11, 1, ALL;
    enable_private_segment: bool = RSRC2, 1, ALL;
    system_sgpr_workgroup_id_x: bool = RSRC2 + 7, 1, ALL;
    system_sgpr_workgroup_id_y: bool = RSRC2 + 8, 1, ALL;
    system_sgpr_workgroup_id_z: bool = RSRC2 + 9, 1, ALL;
    system_sgpr_workgroup_info: bool = RSRC2 + 10, 1, ALL;
    /// The last dimension whose work-item id is in v0: 0, 1 or 2.
    system_vgpr_workitem_id: u32 = RSRC2 + 11, 2, ALL;
    float_round_mode_32: u32 = RSRC1 + 12, 2, ALL;
    float_round_mode_16_64: u32 = RSRC1 + 14, 2, ALL;
    /// Bit 0 keeps denormal sources, and bit 1 denormal results.
    float_denorm_mode_32: u32 = RSRC1 + 16, 2, ALL;
    float_denorm_mode_16_64: u32 = RSRC1 + 18, 2, ALL;
    dx10_clamp: bool = RSRC1 + 21, 1, ALL;
    ieee_mode: bool = RSRC1 + 23, 1, ALL;
    fp16_overflow: bool = RSRC1 + 26, 1, ALL;
    tg_split: bool = RSRC3 + 16, 1, CDNA3;
    workgroup_processor_mode: bool = RSRC1 + 29, 1, RDNA3;
    memory_ordered: bool = RSRC1 + 30, 1, RDNA3;
    forward_progress: bool = RSRC1 + 31, 1, RDNA3;
    shared_vgpr_count: u32 = RSRC3, 4, RDNA3;
    /// How much code to prefetch, in units of 128 bytes.
    inst_pref_size: u32 = RSRC3 + 4, 6, RDNA3;
    exception_fp_ieee_invalid_op: bool = RSRC2 + 24, 1, ALL;
    exception_fp_denorm_src: bool = RSRC2 + 25, 1, ALL;
    exception_fp_ieee_div_zero: bool = RSRC2 + 26, 1, ALL;
    exception_fp_ieee_overflow: bool = RSRC2 + 27, 1, ALL;
    exception_fp_ieee_underflow: bool = RSRC2 + 28, 1, ALL;
    exception_fp_ieee_inexact: bool = RSRC2 + 29, 1, ALL;
    exception_int_div_zero: bool = RSRC2 + 30, 1, ALL;
}

fn read_bits(bytes: &[u8; KernelDescriptor::SIZE], at: usize, width: u32) -> u32 {
    let dword = u32::from_le_bytes(bytes.as_chunks().0[at / 32]);
    dword >> (at % 32) & u32::MAX >> (32 - width)
}

impl KernelDescriptor {
    /// The size in bytes, which is also the alignment.
    pub const SIZE: usize = 64;
    /// Where the signed 64-bit distance from the descriptor to the kernel's code is.
    pub(super) const ENTRY_OFFSET: usize = 16;

    /// A kernel without inputs or registers, in the modes that LLVM gives kernels on the subtarget.
    pub fn new(subtarget: &Subtarget) -> KernelDescriptor {
        let is_rdna = subtarget.generation() == Generation::Rdna3;
        KernelDescriptor {
            accum_offset: if subtarget.features().agprs { ACCUM_GRANULE } else { 0 },
            wavefront_size32: subtarget.is_wave32(),
            float_denorm_mode_32: 3,
            float_denorm_mode_16_64: 3,
            dx10_clamp: true,
            ieee_mode: true,
            workgroup_processor_mode: !subtarget.cumode(),
            memory_ordered: is_rdna,
            forward_progress: is_rdna,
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
        ];
        let pairs: u32 = pointers.map(u32::from).iter().sum();
        (2 * pairs + u32::from(self.user_sgpr_private_segment_size))
            .saturating_add(self.user_sgpr_kernarg_preload_length)
    }

    /// The numbered SGPRs plus those that hold VCC and, on gfx942, XNACK_MASK and FLAT_SCRATCH.
    pub fn total_sgprs(&self, generation: Generation) -> u32 {
        self.next_free_sgpr.saturating_add(match generation {
            Generation::Cdna3 => 6,
            Generation::Rdna3 => 2 * u32::from(self.reserve_vcc),
        })
    }

    fn vgpr_granule(&self, generation: Generation) -> u32 {
        if generation == Generation::Rdna3 && !self.wavefront_size32 { 4 } else { 8 }
    }

    pub fn from_bytes(bytes: &[u8; Self::SIZE], subtarget: &Subtarget) -> KernelDescriptor {
        let generation = subtarget.generation();
        let mut descriptor = KernelDescriptor { reserve_vcc: true, ..KernelDescriptor::default() };
        descriptor.read_plain_fields(bytes, generation);
        descriptor.next_free_vgpr = (read_bits(bytes, RSRC1, 6) + 1) * descriptor.vgpr_granule(generation);
        let mut sgprs = subtarget.limits().addressable_sgprs;
        if generation == Generation::Cdna3 {
            descriptor.accum_offset = (read_bits(bytes, RSRC3, 6) + 1) * ACCUM_GRANULE;
            sgprs = sgprs.min((read_bits(bytes, RSRC1 + 6, 4) + 1) * SGPR_GRANULE - descriptor.total_sgprs(generation));
        }
        KernelDescriptor { next_free_sgpr: sgprs, ..descriptor }
    }

    /// The bytes without the entry offset, or the name and value of a field that is out of range.
    pub(super) fn to_bytes(self, subtarget: &Subtarget) -> Result<[u8; Self::SIZE], (&'static str, u32)> {
        let generation = subtarget.generation();
        self.check_counts(subtarget)?;
        let granules = |count: u32, granule: u32| count.max(1).div_ceil(granule) - 1;
        let mut fields: Vec<PlainField> = self.plain_fields(generation).collect();
        fields.push(PlainField(
            "next_free_vgpr",
            granules(self.next_free_vgpr, self.vgpr_granule(generation)),
            RSRC1,
            6,
        ));
        if generation == Generation::Cdna3 {
            fields.push(PlainField(
                "next_free_sgpr",
                granules(self.total_sgprs(generation), SGPR_GRANULE),
                RSRC1 + 6,
                4,
            ));
            fields.push(PlainField("accum_offset", granules(self.accum_offset, ACCUM_GRANULE), RSRC3, 6));
        }
        let mut bytes = [0; Self::SIZE];
        for PlainField(name, value, at, width) in fields {
            if u64::from(value) >> width != 0 {
                return Err((name, value));
            }
            let dword = &mut bytes.as_chunks_mut().0[at / 32];
            *dword = (u32::from_le_bytes(*dword) | value << (at % 32)).to_le_bytes();
        }
        Ok(bytes)
    }

    fn check_counts(&self, subtarget: &Subtarget) -> Result<(), (&'static str, u32)> {
        let vgpr_limit = if subtarget.features().agprs { 512 } else { 256 };
        let accum_offsets = ACCUM_GRANULE..self.next_free_vgpr.clamp(1, 256) + ACCUM_GRANULE;
        let is_accum_legal =
            accum_offsets.contains(&self.accum_offset) && self.accum_offset.is_multiple_of(ACCUM_GRANULE);
        // Shared VGPRs come in blocks of eight, and only in wave64.
        let fits_shared = !self.wavefront_size32
            && self.shared_vgpr_count.saturating_mul(8).saturating_add(self.next_free_vgpr) <= vgpr_limit;
        let checks = [
            ("next_free_vgpr", self.next_free_vgpr, self.next_free_vgpr <= vgpr_limit),
            ("next_free_sgpr", self.next_free_sgpr, self.next_free_sgpr <= subtarget.limits().addressable_sgprs),
            ("accum_offset", self.accum_offset, is_accum_legal || !subtarget.features().agprs),
            ("shared_vgpr_count", self.shared_vgpr_count, self.shared_vgpr_count == 0 || fits_shared),
            ("user_sgpr_count", self.user_sgpr_count, self.user_sgpr_count >= self.enabled_user_sgprs()),
        ];
        checks.iter().find(|(.., is_legal)| !is_legal).map_or(Ok(()), |(name, value, _)| Err((*name, *value)))
    }

    /// Sets the field that a directive names, without its prefix. Returns whether the field holds the value.
    pub(super) fn set(&mut self, directive: &str, value: u32, subtarget: &Subtarget) -> bool {
        match directive {
            "next_free_vgpr" => self.next_free_vgpr = value,
            "next_free_sgpr" => self.next_free_sgpr = value,
            "accum_offset" => self.accum_offset = value,
            "reserve_vcc" => self.reserve_vcc = value != 0,
            _ => self.set_plain_field(directive, value),
        }
        self.directives(subtarget).contains(&(directive, value))
    }

    /// The directives of an `.amdhsa_kernel` block, without their prefix.
    pub(super) fn directives(&self, subtarget: &Subtarget) -> Vec<(&'static str, u32)> {
        let mut directives = vec![("next_free_vgpr", self.next_free_vgpr), ("next_free_sgpr", self.next_free_sgpr)];
        directives.extend(subtarget.features().agprs.then_some(("accum_offset", self.accum_offset)));
        directives.push(("reserve_vcc", u32::from(self.reserve_vcc)));
        directives.extend(self.plain_fields(subtarget.generation()).map(|PlainField(name, value, ..)| (name, value)));
        directives
    }
}
