//! What an instruction does to memory.

use bitflags::bitflags;

use crate::{FrameId, GlobalId};

bitflags! {
    /// What kind of access it is, and what is known of its memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemFlags: u16 {
        /// It reads.
        const LOAD = 1;
        /// It writes.
        const STORE = 1 << 1;
        /// It must happen as written, in order with the other volatile accesses.
        const VOLATILE = 1 << 2;
        /// The data is unlikely to be used again soon.
        const NON_TEMPORAL = 1 << 3;
        /// The memory holds the same value for the whole launch.
        const INVARIANT = 1 << 4;
        /// Reading it cannot fault, so the load may be speculated.
        const DEREFERENCEABLE = 1 << 5;
        /// Nothing in this kernel can have written the memory before this load.
        const NO_CLOBBER = 1 << 6;
        /// The ordering binds only accesses to this address space.
        const ONE_ADDRESS_SPACE = 1 << 7;
        /// An atomic whose memory is not shared with the host at a fine grain.
        const NO_FINE_GRAINED = 1 << 8;
        /// An atomic whose memory is on this device.
        const NO_REMOTE = 1 << 9;
        /// A float atomic that may treat denormals as the hardware does.
        const IGNORE_DENORMAL_MODE = 1 << 10;
        /// A generic pointer that is known not to point into the stack.
        const NOT_STACK = 1 << 11;
        /// Nothing reads the data again before it is overwritten, so caches may drop it.
        const LAST_USE = 1 << 14;
        /// Later accesses do not wait for this one. The program says itself where it must have finished.
        const ASYNC = 1 << 15;
    }
}

/// How an access is ordered with others, as in LLVM IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ordering {
    /// An ordinary access.
    #[default]
    NotAtomic,
    /// It is not torn, but has no order.
    Unordered,
    /// All accesses to its address have one order.
    Monotonic,
    /// Later accesses stay after it.
    Acquire,
    /// Earlier accesses stay before it.
    Release,
    /// It both acquires and releases.
    AcqRel,
    /// It acquires and releases, and all such accesses have one order.
    SeqCst,
}

impl Ordering {
    /// Whether later accesses must stay after it.
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
    }

    /// Whether earlier accesses must stay before it.
    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
    }
}

/// The threads that an atomic access or a fence synchronises with, from fewest to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    /// Only its own.
    Thread,
    /// Those of its wave.
    Subgroup,
    /// Those of its work-group.
    Workgroup,
    /// All on its GPU.
    Device,
    /// The host's and other devices' too.
    #[default]
    System,
}

/// The allocation that an access lies in. Two different known objects never overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MemObject {
    /// It may be any.
    #[default]
    Unknown,
    /// What the `noalias` parameter with this index points to.
    Param(u32),
    /// A variable of the module.
    Global(GlobalId),
    /// An object on the stack.
    Frame(FrameId),
}

/// One memory access of an instruction. A fence has one of size zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemOperand {
    /// Whether it loads or stores, and more.
    pub flags: MemFlags,
    /// The address space.
    pub space: u8,
    /// In bytes; zero where it is unknown.
    pub size: u32,
    /// In bytes.
    pub align: u32,
    /// Whether and how it is atomic.
    pub ordering: Ordering,
    /// The ordering of a compare-exchange that fails.
    pub failure_ordering: Ordering,
    /// With whom an atomic access synchronises.
    pub scope: Scope,
    /// The allocation that it lies in.
    pub object: MemObject,
}

impl MemOperand {
    /// A plain access.
    pub fn new(flags: MemFlags, space: u8, size: u32, align: u32) -> Self {
        MemOperand { flags, space, size, align, ..Default::default() }
    }

    /// Whether it has any ordering.
    pub fn is_atomic(&self) -> bool {
        self.ordering != Ordering::NotAtomic
    }

    /// Whether it is neither atomic nor volatile, and so may be merged, moved or dropped.
    pub fn is_simple(&self) -> bool {
        !self.is_atomic() && !self.flags.contains(MemFlags::VOLATILE)
    }

    /// The `size` bytes of this access that start `offset` bytes in.
    pub fn part(&self, offset: u32, size: u32) -> MemOperand {
        let common_zeros = (self.align | offset).trailing_zeros().min(u32::BITS - 1);
        MemOperand { size, align: 1 << common_zeros, ..*self }
    }
}

named_enum! {
    /// The operation of an atomic read-modify-write, named as in LLVM IR.
    pub enum AtomicOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
    }
}
