//! The ways in which processors differ, as the simulator knows them.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Cdna3,
    /// gfx1100 to gfx1103, which have errata that gfx1150 and later lack.
    Rdna3,
    Rdna35,
}

/// A processor in the configuration that a kernel asks for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Machine {
    pub family: Family,
    pub wave_size: u32,
    /// Memory instructions may be replayed after a page fault.
    pub xnack: bool,
    /// Loads write whole registers.
    pub sram_ecc: bool,
    /// The waves of a work-group may sit behind different first-level caches: WGP mode, or `tgsplit`.
    pub split_groups: bool,
}

impl Machine {
    pub fn is_cdna(self) -> bool {
        self.family == Family::Cdna3
    }

    /// Whether waves are taken to run in privileged mode, as some runtimes have them do where that makes a difference.
    pub fn is_privileged(self) -> bool {
        self.family == Family::Rdna3
    }
}
