//! The variables of a shader's buffers, with their descriptor sets and bindings.

use comber_mir::Type;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, StorageClass};

use super::{Id, NO_ID, Writer};
use crate::info::instructions::{Binding, Indexing};
use crate::info::space;

/// Where a buffer is bound. Sorting by these fields puts a set's explicit bindings before its implicit ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Place {
    set: u32,
    is_implicit: bool,
    binding: u32,
}

/// One of the variables that declare a buffer.
struct View {
    place: Place,
    id: Id,
    is_writable: bool,
}

/// The buffers that the code has named.
#[derive(Default)]
pub(super) struct Bindings {
    /// The view of each place through each type of pointer.
    views: FxHashMap<(Place, Type), View>,
}

/// The capability that an array of buffers needs for the way that it is indexed.
fn indexing_capability(binding: Binding, space: u8) -> Option<Capability> {
    use Capability::*;
    let [uniform, non_uniform] = match space {
        space::STORAGE => [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing],
        space::IMAGE if binding.is_writable => {
            [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing]
        }
        space::IMAGE => [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing],
        _ => [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing],
    };
    match binding.indexing {
        Indexing::Constant => None,
        Indexing::Uniform => Some(uniform),
        Indexing::NonUniform => Some(non_uniform),
    }
}

impl Writer<'_> {
    /// The variable through which a `pointer` sees a binding.
    pub(super) fn binding(&mut self, binding: Binding, pointer: Type) -> Id {
        let Some((_, space)) = self.cx.pointee(pointer) else {
            self.refuse("a binding that is no pointer");
            return NO_ID;
        };
        let place =
            Place { set: binding.set as u32, is_implicit: binding.is_implicit, binding: binding.binding as u32 };
        let id = if let Some(view) = self.bindings.views.get_mut(&(place, pointer)) {
            view.is_writable |= binding.is_writable;
            view.id
        } else {
            let ty = self.type_id(pointer);
            let class = self.storage_class(space);
            let id = self.new_variable(ty, class, None);
            self.bindings.views.insert((place, pointer), View { place, id, is_writable: binding.is_writable });
            id
        };
        if let Some(capability) = indexing_capability(binding, space) {
            self.require(capability);
        }
        id
    }

    /// Gives every buffer its set and its binding. An implicit binding is the lowest that is free.
    pub(super) fn decorate_bindings(&mut self) {
        let mut all: Vec<View> = std::mem::take(&mut self.bindings.views).into_values().collect();
        all.sort_unstable_by_key(|view| (view.place, view.id));
        for set in all.chunk_by(|left, right| left.place.set == right.place.set) {
            let mut taken = FxHashSet::default();
            let mut free = 0;
            for views in set.chunk_by(|left, right| left.place == right.place) {
                while taken.contains(&free) {
                    free += 1;
                }
                let place = views[0].place;
                let binding = if place.is_implicit { free } else { place.binding };
                taken.insert(binding);
                self.decorate_buffer(views, place.set, binding);
            }
        }
    }

    /// Decorates the views of one buffer. Those of a writable one alias each other.
    fn decorate_buffer(&mut self, views: &[View], set: u32, binding: u32) {
        let is_writable = views.iter().any(|view| view.is_writable);
        let coherence = self.coherence.decorations(views.iter().map(|view| view.id), is_writable);
        for &View { id, .. } in views {
            let class = self.classes[&id];
            if class != StorageClass::Uniform {
                for &decoration in coherence {
                    self.decorate(id, decoration, &[]);
                }
            }
            self.decorate(id, Decoration::DescriptorSet, &[set]);
            self.decorate(id, Decoration::Binding, &[binding]);
            if is_writable && views.len() > 1 {
                self.decorate(id, Decoration::Aliased, &[]);
            } else if !is_writable && class == StorageClass::StorageBuffer {
                self.decorate(id, Decoration::NonWritable, &[]);
            }
        }
    }
}
