//! The hidden arguments that a runtime puts after a kernel's own, and which of them a function can read.
//!
//! The layout is "Code Object V5 Metadata" of LLVM's `AMDGPUUsage`.

use comber_amdgpu_mc::code_object::ValueKind;
use comber_mir::{Function, G, InstData, Type, VReg};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::info::gpu::space;
use crate::intrinsics::Builtin;

/// The size of the hidden arguments in code objects of versions 5 and 6.
pub(crate) const BYTES: u32 = 256;

pub(crate) struct HiddenArgument {
    pub offset: u32,
    pub size: u32,
    pub kind: ValueKind,
    /// The attribute that says that a kernel does without it.
    pub opt_out: Option<&'static str>,
}

const fn row(offset: u32, size: u32, kind: ValueKind, opt_out: Option<&'static str>) -> HiddenArgument {
    HiddenArgument { offset, size, kind, opt_out }
}

pub(crate) const ARGUMENTS: [HiddenArgument; 21] = [
    row(0, 4, ValueKind::HiddenBlockCountX, None),
    row(4, 4, ValueKind::HiddenBlockCountY, None),
    row(8, 4, ValueKind::HiddenBlockCountZ, None),
    row(12, 2, ValueKind::HiddenGroupSizeX, None),
    row(14, 2, ValueKind::HiddenGroupSizeY, None),
    row(16, 2, ValueKind::HiddenGroupSizeZ, None),
    row(18, 2, ValueKind::HiddenRemainderX, None),
    row(20, 2, ValueKind::HiddenRemainderY, None),
    row(22, 2, ValueKind::HiddenRemainderZ, None),
    row(40, 8, ValueKind::HiddenGlobalOffsetX, None),
    row(48, 8, ValueKind::HiddenGlobalOffsetY, None),
    row(56, 8, ValueKind::HiddenGlobalOffsetZ, None),
    row(64, 2, ValueKind::HiddenGridDims, None),
    row(72, 8, ValueKind::HiddenPrintfBuffer, None),
    row(80, 8, ValueKind::HiddenHostcallBuffer, Some("amdgpu-no-hostcall-ptr")),
    row(88, 8, ValueKind::HiddenMultigridSyncArg, Some("amdgpu-no-multigrid-sync-arg")),
    row(96, 8, ValueKind::HiddenHeapV1, Some("amdgpu-no-heap-ptr")),
    row(104, 8, ValueKind::HiddenDefaultQueue, Some("amdgpu-no-default-queue")),
    row(112, 8, ValueKind::HiddenCompletionAction, Some("amdgpu-no-completion-action")),
    row(120, 4, ValueKind::HiddenDynamicLdsSize, None),
    row(200, 8, ValueKind::HiddenQueuePtr, Some("amdgpu-no-queue-ptr")),
];

/// A set of hidden arguments has a bit for each row of [`ARGUMENTS`].
pub(crate) const ALL: u32 = (1 << ARGUMENTS.len()) - 1;

/// A pointer that is followed at more offsets than this, as in a loop, may read anything.
const MAX_POINTERS: usize = 4096;
/// How many pointers, and how many uses of them, there is room for at first.
const FEW_POINTERS: usize = 28;
const FEW_USES: usize = 128;

/// The hidden arguments that a function's own code can read: all, if their address goes where it cannot be followed.
/// Needs generic SSA form.
pub(crate) fn read_by(func: &Function) -> u32 {
    if !func.intrinsic_ids().contains(&Builtin::ImplicitargPtr.intrinsic().id) {
        return 0;
    }
    // Only a cast can take their address out of constant memory.
    let may_cast = func.may_have(G::AddrSpaceCast);
    let may_be_theirs = |ty: Type| ty.is_pointer() && (may_cast || ty.space() == space::CONSTANT);
    let mut work = SmallVec::<[(VReg, i64); FEW_POINTERS]>::new();
    let mut uses = SmallVec::<[(VReg, &InstData); FEW_USES]>::new();
    for data in func.unordered_insts() {
        if Builtin::of(data) == Some(Builtin::ImplicitargPtr) {
            work.push((data.result(), 0));
        }
        for value in data.uses() {
            if may_be_theirs(func.ty(value)) {
                uses.push((value, data));
            }
        }
    }
    uses.sort_unstable_by_key(|&(pointer, _)| pointer);
    let mut seen = FxHashSet::with_capacity_and_hasher(FEW_POINTERS, Default::default());
    let mut read = 0;
    while let Some((pointer, offset)) = work.pop() {
        if !seen.insert((pointer, offset)) {
            continue;
        }
        if seen.len() > MAX_POINTERS {
            return ALL;
        }
        let first = uses.partition_point(|&(used, _)| used < pointer);
        for &(_, data) in uses[first..].iter().take_while(|&&(used, _)| used == pointer) {
            match data.generic() {
                Some(G::Load) => read |= overlapping(offset, data.mem()[0].size),
                Some(G::ICmp) => {}
                Some(G::Copy | G::Freeze | G::Phi | G::Select | G::AddrSpaceCast) => work.push((data.result(), offset)),
                Some(G::PtrAdd) if let Some(step) = func.int_of(data.arg(1)) => {
                    work.push((data.result(), offset.saturating_add(step)));
                }
                _ => return ALL,
            }
        }
    }
    read
}

/// The set of hidden arguments that an access touches.
fn overlapping(offset: i64, size: u32) -> u32 {
    let end = offset.saturating_add(size.into());
    let mut set = 0;
    for (index, hidden) in ARGUMENTS.iter().enumerate() {
        if offset < (hidden.offset + hidden.size).into() && end > hidden.offset.into() {
            set |= 1 << index;
        }
    }
    set
}
