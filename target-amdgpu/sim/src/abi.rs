//! What a runtime and the command processor set up for a kernel: its arguments, the dispatch packet and each wave's
//! first registers, as "Initial Kernel Execution State" in LLVM's `AMDGPUUsage` describes them.

use comber_amdgpu_mc::code_object::{Argument, KernelDescriptor, ValueKind};

use crate::error::Error;
use crate::host;
use crate::kernel::Kernel;
use crate::launch::{Arg, Launch};
use crate::machine::{Facts, ScratchBase};
use crate::memory::{GlobalMemory, LDS_APERTURE, Owner, SCRATCH_APERTURE, SCRATCH_MEMORY};
use crate::registers::{Budget, Registers, Span, garbage};
use crate::semantics::float::Mode;
use crate::semantics::low_mask;

const MAX_BLOCK: u32 = 1024;
/// The most that a lane can have on any processor.
const MAX_SCRATCH: u32 = 256 << 10;
const MAX_KERNARG_SIZE: u32 = 1 << 20;
const WORK_ITEM_ID_BITS: u32 = 10;
/// The SGPR with information on the work-group marks its first wave, and gives each wave's position.
const FIRST_WAVE: u32 = 1 << 31;
const WAVE_POSITION_SHIFT: u32 = 20;
/// The distance between the scratch of two waves.
const WAVE_SCRATCH: u32 = 64 * MAX_SCRATCH;
/// A resource for scratch is swizzled and has no limit. It adds the lane to its index, and interleaves 64 of those.
const SCRATCH_RESOURCE: [u32; 4] =
    [SCRATCH_MEMORY as u32, (SCRATCH_MEMORY >> 32) as u32 | 1 << 31, u32::MAX, 1 << 23 | 3 << 21];
/// The trap handler's registers with the work-group's Y and Z, the wave's position, and X (RDNA4 3.5.3.4).
const TTMP_GROUP_YZ: u32 = 7;
const TTMP_WAVE: u32 = 8;
const TTMP_GROUP_X: u32 = 9;
const TTMP_WAVE_SHIFT: u32 = 25;
const TTMP_HAS_YZ: u32 = 1 << 30;

pub(crate) struct Environment<'a> {
    descriptor: &'a KernelDescriptor,
    facts: &'static Facts,
    block: [u32; 3],
    pub waves_per_group: u32,
    pub lds_size: u32,
    pub scratch_size: u32,
    /// The registers that all waves start with.
    template: Registers,
}

impl<'a> Environment<'a> {
    pub fn new(kernel: &'a Kernel, launch: &Launch, budget: Budget) -> Result<(Self, GlobalMemory), Error> {
        let descriptor = &kernel.loaded.descriptor;
        let waves_per_group = check_shape(kernel, launch).map_err(Error::Launch)?;
        let mut memory = GlobalMemory::default();
        memory.map(Owner::CodeObject, kernel.image.clone(), kernel.writable.clone());
        let (arguments, lds_size) = pack_arguments(kernel, launch, &mut memory).map_err(Error::Launch)?;
        let scratch_size = scratch_size(descriptor, launch);
        let kernarg_address = memory.map(Owner::KernelArguments, arguments.clone(), 0..0);
        let packet = dispatch_packet(launch, scratch_size, lds_size, kernarg_address);
        let packet_address = memory.map(Owner::DispatchPacket, packet, 0..0);

        // There is no queue, and this is the first dispatch.
        let pointers = [
            (descriptor.user_sgpr_dispatch_ptr, packet_address),
            (descriptor.user_sgpr_queue_ptr, 0),
            (descriptor.user_sgpr_kernarg_segment_ptr, kernarg_address),
            (descriptor.user_sgpr_dispatch_id, 0),
            (descriptor.user_sgpr_flat_scratch_init, SCRATCH_MEMORY),
        ];
        let mut user_sgprs = Vec::new();
        if descriptor.user_sgpr_private_segment_buffer {
            user_sgprs.extend(SCRATCH_RESOURCE);
        }
        for (is_enabled, pointer) in pointers {
            if is_enabled {
                user_sgprs.extend([pointer as u32, (pointer >> 32) as u32]);
            }
        }
        if descriptor.user_sgpr_private_segment_size {
            user_sgprs.push(scratch_size);
        }
        user_sgprs.extend(preloaded_arguments(descriptor, &arguments));

        let facts = kernel.machine.facts;
        let mut template = Registers::garbage(budget, mode(descriptor, facts), kernel.machine.wave_size);
        let sgprs = template.scalars(Span::scalar(0, descriptor.user_sgpr_count));
        for (sgpr, value) in sgprs.iter_mut().zip(user_sgprs) {
            *sgpr = value;
        }
        let environment =
            Environment { descriptor, facts, block: launch.block, waves_per_group, lds_size, scratch_size, template };
        Ok((environment, memory))
    }

    /// The registers that one wave of a work-group starts with.
    pub fn registers(&self, group: [u32; 3], wave: u32) -> Registers {
        let mut registers = self.template.clone();
        self.set_system_sgprs(&mut registers, group, wave);
        if self.facts.ids_in_trap_temporaries {
            self.set_trap_temporaries(&mut registers, group, wave);
        }
        let [width, height, depth] = self.block;
        let first = wave * registers.wave_size;
        let items = first..(first + registers.wave_size).min(width * height * depth);
        registers.set_exec(low_mask(items.len() as u32));
        let enabled = low_mask(WORK_ITEM_ID_BITS * (self.descriptor.system_vgpr_workitem_id + 1)) as u32;
        for (id, item) in registers.rows_mut(Span::vector(0, 1))[0].iter_mut().zip(items) {
            let x = item % width;
            let y = item / width % height;
            let z = item / width / height;
            *id = (x | y << WORK_ITEM_ID_BITS | z << (2 * WORK_ITEM_ID_BITS)) & enabled;
        }
        registers
    }

    fn set_system_sgprs(&self, registers: &mut Registers, [x, y, z]: [u32; 3], wave: u32) {
        let descriptor = self.descriptor;
        let mut info = wave << WAVE_POSITION_SHIFT | self.waves_per_group;
        if wave == 0 {
            info |= FIRST_WAVE;
        }
        // Not even the first wave's offset is zero, so that a kernel cannot do without it.
        let scratch_offset = (wave + 1) * WAVE_SCRATCH;
        let has_scratch_offset = self.facts.scratch == ScratchBase::Kernel && descriptor.enable_private_segment;
        if has_scratch_offset {
            registers.scratch_base = SCRATCH_MEMORY + u64::from(scratch_offset);
        }
        let has_ids = !self.facts.ids_in_trap_temporaries;
        let system = [
            (has_ids && descriptor.system_sgpr_workgroup_id_x, x),
            (has_ids && descriptor.system_sgpr_workgroup_id_y, y),
            (has_ids && descriptor.system_sgpr_workgroup_id_z, z),
            (descriptor.system_sgpr_workgroup_info, info),
            (has_scratch_offset, scratch_offset),
        ];
        let mut next = descriptor.user_sgpr_count;
        for (is_enabled, value) in system {
            if is_enabled {
                registers.write(Span::scalar(next, 1), value.into());
                next += 1;
            }
        }
    }

    fn set_trap_temporaries(&self, registers: &mut Registers, [x, y, z]: [u32; 3], wave: u32) {
        let mut set = |number, value: u32| registers.write(Span::trap_temporaries(number, 1), value.into());
        let has_z = self.descriptor.system_sgpr_workgroup_id_z;
        // The low bits number the dispatch packet, and are not promised to be zero.
        let mut position = wave << TTMP_WAVE_SHIFT | garbage(0) >> (32 - TTMP_WAVE_SHIFT);
        if self.descriptor.system_sgpr_workgroup_id_y || has_z {
            position |= TTMP_HAS_YZ;
            let high = if has_z { z << 16 } else { 0 };
            set(TTMP_GROUP_YZ, high | (y & 0xffff));
        }
        set(TTMP_WAVE, position);
        set(TTMP_GROUP_X, x);
    }
}

/// The bytes of scratch that each work-item gets.
fn scratch_size(descriptor: &KernelDescriptor, launch: &Launch) -> u32 {
    if !descriptor.enable_private_segment {
        return 0;
    }
    let stack = if descriptor.uses_dynamic_stack { launch.dynamic_stack } else { 0 };
    descriptor.private_segment_fixed_size.saturating_add(stack).min(MAX_SCRATCH)
}

fn preloaded_arguments(descriptor: &KernelDescriptor, arguments: &[u8]) -> impl Iterator<Item = u32> {
    let dwords = arguments.as_chunks().0.iter().map(|dword| u32::from_le_bytes(*dword));
    dwords
        .skip(descriptor.user_sgpr_kernarg_preload_offset as usize)
        .take(descriptor.user_sgpr_kernarg_preload_length as usize)
}

fn mode(descriptor: &KernelDescriptor, facts: &Facts) -> Mode {
    let rounding = descriptor.float_round_mode_32 | descriptor.float_round_mode_16_64 << 2;
    let denormals = descriptor.float_denorm_mode_32 | descriptor.float_denorm_mode_16_64 << 2;
    let mut bits = rounding | denormals << Mode::DENORMALS_SHIFT;
    if descriptor.dx10_clamp {
        bits |= Mode::DX10_CLAMP;
    }
    if descriptor.ieee_mode {
        bits |= Mode::IEEE;
    }
    if descriptor.fp16_overflow {
        bits |= Mode::FP16_OVERFLOW;
    }
    Mode { bits, has_ieee_bits: facts.floats.ieee_bits }
}

/// Returns the number of waves in a work-group.
fn check_shape(kernel: &Kernel, Launch { grid, block, .. }: &Launch) -> Result<u32, String> {
    let metadata = &kernel.loaded.metadata;
    let product = |extent: &[u32; 3]| extent.iter().map(|&size| u128::from(size)).product::<u128>();
    let limit = match metadata.max_flat_workgroup_size {
        0 => MAX_BLOCK,
        stated => stated.min(MAX_BLOCK),
    };
    if !(1..=limit.into()).contains(&product(block)) {
        return Err(format!("the block is {block:?}, but the kernel takes 1 to {limit} work-items"));
    }
    if let Some(required) = metadata.reqd_workgroup_size
        && required != *block
        && required != [0; 3]
    {
        return Err(format!("the block is {block:?}, but the kernel requires {required:?}"));
    }
    if !(1..u32::MAX.into()).contains(&(product(grid) * product(block))) {
        return Err(format!("the grid {grid:?} must have at least one work-item and fewer than 2^32"));
    }
    Ok((product(block) as u32).div_ceil(kernel.machine.wave_size))
}

/// Returns the kernel argument segment and the size of a work-group's LDS.
fn pack_arguments(kernel: &Kernel, launch: &Launch, memory: &mut GlobalMemory) -> Result<(Vec<u8>, u32), String> {
    let metadata = &kernel.loaded.metadata;
    let (hidden, explicit): (Vec<_>, Vec<_>) = metadata.args.iter().partition(|slot| slot.value_kind.is_hidden());
    if explicit.len() != launch.args.len() {
        return Err(format!("it takes {} arguments, but {} are given", explicit.len(), launch.args.len()));
    }
    if metadata.kernarg_segment_size > MAX_KERNARG_SIZE {
        return Err(format!("its arguments take more than {MAX_KERNARG_SIZE} bytes"));
    }
    let mut segment: Vec<u8> =
        (0..metadata.kernarg_segment_size as usize).map(|at| (garbage(at) >> 24) as u8).collect();
    let mut lds_size = u64::from(kernel.loaded.descriptor.group_segment_fixed_size) + u64::from(launch.dynamic_lds);
    let allocations = map_allocations(launch, memory)?;
    for (index, (slot, arg)) in explicit.into_iter().zip(&launch.args).enumerate() {
        let bytes = match arg {
            Arg::Buffer(bytes) => memory.map(Owner::Argument(index), bytes.clone(), 0..u64::MAX).to_le_bytes().into(),
            Arg::Pointer { allocation, offset } => (allocations[*allocation] + offset).to_le_bytes().into(),
            Arg::Value(bytes) => bytes.clone(),
            Arg::Local(size) => {
                let offset = lds_size.next_multiple_of(slot.pointee_align.unwrap_or(1).max(4).into());
                lds_size = offset + u64::from(*size);
                (offset as u32).to_le_bytes().into()
            }
            // Offset 0 of LDS is a real address, so its null pointer is all ones.
            Arg::Null if slot.value_kind == ValueKind::DynamicSharedPointer => u32::MAX.to_le_bytes().into(),
            Arg::Null => vec![0; place(&mut segment, slot)?.len()],
        };
        if bytes.len() != slot.size as usize {
            return Err(format!("argument {index} takes {} bytes, but {} are given", slot.size, bytes.len()));
        }
        place(&mut segment, slot)?.copy_from_slice(&bytes);
    }
    let max_lds = kernel.machine.facts.lds_bytes;
    if lds_size > max_lds {
        return Err(format!("it needs {lds_size} bytes of LDS, but a work-group has {max_lds}"));
    }
    for slot in hidden {
        let address = host::map_buffer(slot.value_kind, memory);
        let value = address.unwrap_or_else(|| hidden_argument(slot.value_kind, launch)).to_le_bytes();
        for (byte, value) in place(&mut segment, slot)?.iter_mut().zip(value) {
            *byte = value;
        }
    }
    Ok((segment, lds_size as u32))
}

/// Returns the address of each shared allocation, and checks the pointers into them.
fn map_allocations(launch: &Launch, memory: &mut GlobalMemory) -> Result<Vec<u64>, String> {
    let mut first_pointers = vec![None; launch.allocations.len()];
    for (index, arg) in launch.args.iter().enumerate() {
        let &Arg::Pointer { allocation, offset } = arg else { continue };
        let Some(bytes) = launch.allocations.get(allocation) else {
            return Err(format!("argument {index} points into allocation {allocation}, which does not exist"));
        };
        if offset > bytes.len() as u64 {
            return Err(format!(
                "argument {index} points at offset {offset} of an allocation of {} bytes",
                bytes.len()
            ));
        }
        first_pointers[allocation].get_or_insert((index, offset));
    }
    let allocations = launch.allocations.iter().zip(first_pointers);
    Ok(allocations.map(|(bytes, first)| memory.map(Owner::Allocation(first), bytes.clone(), 0..u64::MAX)).collect())
}

fn place<'a>(segment: &'a mut [u8], slot: &Argument) -> Result<&'a mut [u8], String> {
    let bytes = segment.get_mut(slot.offset as usize..).and_then(|rest| rest.get_mut(..slot.size as usize));
    bytes.ok_or_else(|| format!("the metadata has an argument at offset {}, beyond the segment's size", slot.offset))
}

fn dimensions(launch: &Launch) -> u32 {
    let is_used = |axis: usize| launch.grid[axis] > 1 || launch.block[axis] > 1;
    if is_used(2) {
        3
    } else if is_used(1) {
        2
    } else {
        1
    }
}

/// Grids are whole work-groups and start at zero, and the host offers no services but printing, so the rest are zero.
fn hidden_argument(kind: ValueKind, launch: &Launch) -> u64 {
    u64::from(match kind {
        ValueKind::HiddenBlockCountX => launch.grid[0],
        ValueKind::HiddenBlockCountY => launch.grid[1],
        ValueKind::HiddenBlockCountZ => launch.grid[2],
        ValueKind::HiddenGroupSizeX => launch.block[0],
        ValueKind::HiddenGroupSizeY => launch.block[1],
        ValueKind::HiddenGroupSizeZ => launch.block[2],
        ValueKind::HiddenGridDims => dimensions(launch),
        ValueKind::HiddenDynamicLdsSize => launch.dynamic_lds,
        ValueKind::HiddenSharedBase => (LDS_APERTURE >> 32) as u32,
        ValueKind::HiddenPrivateBase => (SCRATCH_APERTURE >> 32) as u32,
        _ => 0,
    })
}

/// An `hsa_kernel_dispatch_packet_t`.
fn dispatch_packet(launch: &Launch, scratch_size: u32, lds_size: u32, kernarg_address: u64) -> Vec<u8> {
    const KERNEL_DISPATCH: u32 = 2;
    let [width, height, depth] = launch.block;
    let header = [KERNEL_DISPATCH | dimensions(launch) << 16, width | height << 16, depth];
    let work_items = [0, 1, 2].map(|axis| launch.grid[axis] * launch.block[axis]);
    let dwords = header.into_iter().chain(work_items).chain([scratch_size, lds_size]);
    // The kernel object comes before the arguments, and a reserved word and the completion signal after.
    let pointers = [0, kernarg_address, 0, 0].into_iter().flat_map(u64::to_le_bytes);
    dwords.flat_map(u32::to_le_bytes).chain(pointers).collect()
}
