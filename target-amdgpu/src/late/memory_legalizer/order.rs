//! What an atomic access or a fence has to order, on any processor.

use comber_mir::{MemFlags, MemOperand, Scope};

use crate::info::gpu::space;

/// A set of the memories that other work-items can see.
#[derive(Clone, Copy)]
pub(super) struct Memories {
    pub global: bool,
    pub lds: bool,
}

impl Memories {
    const ALL: Memories = Memories { global: true, lds: true };

    /// Those that an address space can reach.
    pub fn of(address_space: u8) -> Self {
        Memories {
            global: !matches!(address_space, space::LOCAL | space::PRIVATE),
            lds: matches!(address_space, space::LOCAL | space::FLAT),
        }
    }

    /// The widest scope in which anything can see them.
    fn widest_scope(self) -> Scope {
        if self.global {
            Scope::System
        } else if self.lds {
            Scope::Workgroup
        } else {
            Scope::Thread
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Order {
    pub scope: Scope,
    pub memories: Memories,
    /// Whether accesses to one memory are ordered against those to another. LDS accesses take effect in one order for
    /// all waves, so only this makes them need a wait.
    pub across_memories: bool,
    pub releases: bool,
}

impl Order {
    /// A volatile access has to be visible everywhere before the wave goes on.
    pub const VOLATILE: Order = Order {
        scope: Scope::System,
        memories: Memories { global: true, lds: false },
        across_memories: false,
        releases: false,
    };

    pub fn of_fence(mem: &MemOperand) -> Self {
        Order {
            scope: mem.scope,
            memories: Memories::of(mem.space),
            across_memories: !mem.flags.contains(MemFlags::ONE_ADDRESS_SPACE),
            releases: mem.ordering.releases(),
        }
    }

    pub fn of_access(mem: &MemOperand) -> Self {
        let mut order = Order::of_fence(mem);
        order.scope = order.scope.min(order.memories.widest_scope());
        if order.across_memories {
            order.memories = Memories::ALL;
        }
        order
    }
}
