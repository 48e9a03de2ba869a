//! The registers that hardware fills before a kernel starts.

use comber_amdgpu_mc::Reg;

/// The inputs that come first, in the order in which hardware fills them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UserInput {
    ScratchResource,
    DispatchPtr,
    QueuePtr,
    KernargPtr,
    DispatchId,
    FlatScratchInit,
}

/// Only those inputs that a kernel reads are enabled. Each follows the enabled ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Inputs {
    /// The buffer that holds the scratch of all waves.
    pub scratch_resource: bool,
    pub dispatch_ptr: bool,
    pub queue_ptr: bool,
    pub kernarg_ptr: bool,
    pub dispatch_id: bool,
    /// The address of that scratch, for generic pointers into it.
    pub flat_scratch_init: bool,
    /// All SGPRs before the work-group ids, padding included.
    pub user_sgprs: u32,
    pub workgroup_id: [bool; 3],
    /// The highest dimension whose work-item id is read.
    pub last_workitem_dim: u32,
}

impl Inputs {
    /// How many SGPRs each [`UserInput`] takes here.
    fn user_words(&self) -> [u32; 6] {
        const RESOURCE_WORDS: u32 = 4;
        const POINTER_WORDS: u32 = 2;
        [
            RESOURCE_WORDS * u32::from(self.scratch_resource),
            POINTER_WORDS * u32::from(self.dispatch_ptr),
            POINTER_WORDS * u32::from(self.queue_ptr),
            POINTER_WORDS * u32::from(self.kernarg_ptr),
            POINTER_WORDS * u32::from(self.dispatch_id),
            POINTER_WORDS * u32::from(self.flat_scratch_init),
        ]
    }

    /// How many SGPRs the enabled user inputs take.
    pub fn enabled_user_sgprs(&self) -> u32 {
        self.user_words().iter().sum()
    }

    /// The registers of an input that is enabled.
    pub fn user_register(&self, input: UserInput) -> Reg {
        let words = self.user_words();
        let first = words[..input as usize].iter().sum();
        Reg::sgpr(first, words[input as usize])
    }

    /// How many of the first `dims` work-group ids are enabled.
    fn workgroup_ids_before(&self, dims: usize) -> u32 {
        self.workgroup_id[..dims].iter().filter(|&&is_enabled| is_enabled).count() as u32
    }

    pub fn workgroup_id_count(&self) -> u32 {
        self.workgroup_ids_before(self.workgroup_id.len())
    }

    pub fn workgroup_id_register(&self, dim: usize) -> Reg {
        Reg::sgpr(self.user_sgprs + self.workgroup_ids_before(dim), 1)
    }

    /// Where a wave's own part of the scratch starts, in a kernel that has a scratch resource and uses it.
    pub fn scratch_offset_register(&self) -> Reg {
        Reg::sgpr(self.user_sgprs + self.workgroup_id_count(), 1)
    }
}
