//! The variables of a module: globals with their initializers, built-in inputs, and buffers.

use comber_mir::{Constant, GlobalId, InitPointer, Initializer, Linkage, Table, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Capability, Decoration, LinkageType, Op, StorageClass};

use super::{Id, MAX_WORDS, Writer};
use crate::decorations::Decorated;
use crate::triple::Version;
use crate::types::{pointee, space};

/// Where a buffer is bound. In this order, a set's explicit bindings come before the others.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Place {
    pub set: u32,
    pub is_implicit: bool,
    pub binding: u32,
}

#[derive(Default)]
pub(super) struct Variables {
    /// By the pointer's type too, since each shader declares a global in its own way.
    globals: FxHashMap<(GlobalId, Type), Id>,
    /// The globals whose initializers are waiting for the variables that they point to.
    is_open: Table<GlobalId, bool>,
    /// The parts of initializers that hold an address, which only a specialization constant can.
    computed: FxHashSet<Id>,
    inputs: Vec<(BuiltIn, Id)>,
    input_types: Vec<(Type, Id)>,
    bindings: FxHashMap<(Place, Type), Id>,
    /// Each buffer's place, whether it is writable, and its variable.
    buffers: Vec<(Place, bool, Id)>,
}

/// An initializer, with its pointers in the order of their offsets.
struct Image<'i> {
    bytes: &'i [u8],
    pointers: &'i [InitPointer],
    owner: &'i mut Vec<Id>,
}

impl Writer<'_> {
    fn new_variable(&mut self, pointer: Id, class: StorageClass, initializer: Option<Id>) -> Id {
        let id = self.fresh();
        let operands = [pointer, id, class as u32, initializer.unwrap_or(0)];
        self.out.globals.emit(Op::Variable, &operands[..3 + usize::from(initializer.is_some())]);
        self.classes.insert(id, class);
        id
    }

    pub(super) fn name(&mut self, id: Id, global: GlobalId) {
        self.out.names.emit_with_string(Op::Name, &[id], &self.cx.info.symbol_name(global), &[]);
    }

    fn link(&mut self, id: Id, name: &str, linkage: LinkageType) {
        self.require(Capability::Linkage);
        self.out.decorations.emit_with_string(
            Op::Decorate,
            &[id, Decoration::LinkageAttributes as u32],
            name,
            &[linkage as u32],
        );
    }

    /// Exports or imports a global, unless it is internal. A weak definition gives way to another module's.
    pub(super) fn link_global(&mut self, id: Id, symbol: GlobalId, is_defined: bool) {
        let global = &self.cx.info[symbol];
        let own = match global.linkage {
            _ if !is_defined => Some(LinkageType::Import),
            Linkage::External => Some(LinkageType::Export),
            Linkage::Weak => Some(LinkageType::LinkOnceODR),
            Linkage::Internal => None,
        };
        let own = own.map(|linkage| (self.cx.info.symbol_name(symbol).into_owned(), linkage));
        let Some((name, linkage)) = Decorated::of(global).linkage.or(own) else { return };
        if is_defined == (linkage == LinkageType::Import) {
            self.refuse(format_args!("the linkage `{linkage:?}` for `{name}`"));
        }
        if linkage == LinkageType::LinkOnceODR {
            self.extend("SPV_KHR_linkonce_odr", Version::NEVER);
        }
        self.link(id, &name, linkage);
    }

    pub(super) fn input(&mut self, input: BuiltIn, ty: Type) -> Id {
        use BuiltIn::*;
        if let Some(&(_, id)) = self.variables.inputs.iter().find(|known| known.0 == input) {
            return id;
        }
        let known = self.variables.input_types.iter().find(|known| known.0 == ty).map(|known| known.1);
        let pointer = known.unwrap_or_else(|| self.declare_input(ty));
        self.variables.input_types.push((ty, pointer));
        let id = self.new_variable(pointer, StorageClass::Input, None);
        self.variables.inputs.push((input, id));
        self.decorate(id, Decoration::BuiltIn, &[input as u32]);
        match input {
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                self.require(Capability::GroupNonUniformBallot)
            }
            SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId if self.cx.target.is_shader => {
                self.require(Capability::GroupNonUniform)
            }
            _ => {}
        }
        if !self.cx.target.is_shader {
            // Some OpenCL runtimes know an input only as an import.
            self.decorate(id, Decoration::Constant, &[]);
            self.link(id, &format!("__spirv_BuiltIn{input:?}"), LinkageType::Import);
        }
        id
    }

    pub(super) fn binding(&mut self, place: Place, is_writable: bool, pointer: Type, space: u8) -> Id {
        if let Some(&known) = self.variables.bindings.get(&(place, pointer)) {
            self.variables.buffers.push((place, is_writable, known));
            return known;
        }
        let (ty, class) = (self.type_id(pointer), self.storage_class(space));
        let id = self.new_variable(ty, class, None);
        self.variables.bindings.insert((place, pointer), id);
        self.variables.buffers.push((place, is_writable, id));
        id
    }

    /// An implicit binding is the lowest that is free. The declarations of one writable buffer alias each other.
    pub(super) fn decorate_bindings(&mut self) {
        let mut buffers = std::mem::take(&mut self.variables.buffers);
        buffers.sort_unstable_by_key(|&(place, is_writable, id)| (place, id, !is_writable));
        buffers.dedup_by_key(|&mut (.., id)| id);
        let (mut taken, mut free) = (FxHashSet::default(), (0, 0));
        for views in buffers.chunk_by(|left, right| left.0 == right.0) {
            let Place { set, is_implicit, mut binding } = views[0].0;
            free = free.max((set, 0));
            while taken.contains(&free) {
                free.1 += 1;
            }
            binding = if is_implicit { free.1 } else { binding };
            taken.insert((set, binding));
            let is_writable = views.iter().any(|view| view.1);
            let coherence = self.coherence.decorations(views.iter().map(|view| view.2), is_writable);
            for &(.., id) in views {
                if self.classes[&id] != StorageClass::Uniform {
                    coherence.iter().for_each(|&decoration| self.decorate(id, decoration, &[]));
                }
                self.decorate(id, Decoration::DescriptorSet, &[set]);
                self.decorate(id, Decoration::Binding, &[binding]);
                if is_writable && views.len() > 1 {
                    self.decorate(id, Decoration::Aliased, &[]);
                } else if !is_writable && self.classes[&id] == StorageClass::StorageBuffer {
                    self.decorate(id, Decoration::NonWritable, &[]);
                }
            }
        }
    }

    /// The pointer that a kernel module declares for a global.
    fn declared_pointer(&mut self, id: GlobalId) -> Option<Type> {
        let variable = self.cx.info[id].variable()?;
        let (space, ty) = (variable.space, self.cx.memory_type(variable.ty));
        Some(self.cx.pointer_to(ty, space))
    }

    /// Other modules may use them, though this one does not.
    pub(super) fn exported_variables(&mut self) {
        for id in (0..self.cx.info.globals.len() as u32).map(GlobalId) {
            let global = &self.cx.info[id];
            let is_defined = |variable: &comber_mir::Variable| {
                variable.initializer != Initializer::External && variable.space != space::FUNCTION
            };
            if !self.cx.target.is_shader
                && global.linkage != Linkage::Internal
                && global.variable().is_some_and(is_defined)
            {
                self.declared_pointer(id).inspect(|&pointer| _ = self.variable(id, pointer));
            }
        }
    }

    fn initial_pointers(&self, id: GlobalId) -> &[InitPointer] {
        match self.cx.info[id].variable().map(|variable| &variable.initializer) {
            Some(Initializer::Data { pointers, .. }) => pointers,
            _ => &[],
        }
    }

    /// Defines a global after those that its initializer points to.
    pub(super) fn variable(&mut self, id: GlobalId, pointer: Type) -> Id {
        let (mut work, loc) = (vec![(id, pointer, false)], self.loc);
        while let Some((id, pointer, is_ready)) = work.pop() {
            self.loc = self.cx.info[id].loc;
            if is_ready {
                let variable = self.define_variable(id, pointer);
                self.variables.globals.insert((id, pointer), variable);
                self.variables.is_open[id] = false;
            } else if self.variables.is_open[id] {
                self.refuse("an initializer that leads back to its own variable");
            } else if !self.variables.globals.contains_key(&(id, pointer)) {
                self.variables.is_open[id] = true;
                work.push((id, pointer, true));
                for InitPointer { target, .. } in self.initial_pointers(id).to_vec() {
                    work.extend(self.declared_pointer(target).map(|pointer| (target, pointer, false)));
                }
            }
        }
        self.loc = loc;
        self.variables.globals.get(&(id, pointer)).copied().unwrap_or(0)
    }

    fn define_variable(&mut self, global: GlobalId, pointer: Type) -> Id {
        let (Some(variable), Some((ty, space))) =
            (self.cx.info[global].variable(), pointee(&self.cx.info.types, pointer))
        else {
            self.refuse("a pointer to a function");
            return 0;
        };
        let (align, is_constant, is_import) =
            (variable.align, variable.is_constant, variable.initializer == Initializer::External);
        let has_data = matches!(variable.initializer, Initializer::Data { .. });
        // An entry point writes the numbers in work-group memory. A kernel library can only state them.
        let states_shared_value = self.cx.is_library && !self.cx.target.is_shader;
        let has_unwritten_data = has_data && (self.cx.is_library || !self.initial_pointers(global).is_empty());
        if self.cx.builtins.contains(global) {
            self.refuse("the address of a built-in variable");
        } else if matches!(space, space::GENERIC | space::FUNCTION)
            || space == space::WORKGROUP && has_unwritten_data && !states_shared_value
        {
            self.refuse(format_args!("this variable in address space {space}"));
        }
        let takes_initializer = match space {
            space::WORKGROUP => states_shared_value,
            _ => !self.cx.target.is_shader || space == space::PRIVATE,
        };
        let mut named = Vec::new();
        let initializer = takes_initializer.then(|| self.initializer(global, ty, &mut named)).flatten();
        let (pointer, class) = (self.type_id(pointer), self.storage_class(space));
        let id = self.new_variable(pointer, class, initializer);
        self.references.insert(id, named);
        self.name(id, global);
        if !self.cx.target.is_shader {
            self.decorate(id, Decoration::Alignment, &[align]);
            let repeated = Decorated::of(&self.cx.info[global]).repeated;
            if is_constant && !repeated.contains(&Decoration::Constant) {
                self.decorate(id, Decoration::Constant, &[]);
            }
            repeated.into_iter().for_each(|decoration| self.decorate(id, decoration, &[]));
            self.link_global(id, global, !is_import);
        }
        id
    }

    /// The first value of a private constant, with null for the addresses that its function stores in it.
    pub(super) fn numbers_of(&mut self, global: GlobalId, ty: Type) -> Option<Id> {
        let Initializer::Data { bytes, .. } = self.cx.info[global].variable()?.initializer.clone() else {
            if self.cx.info[global].variable()?.initializer == Initializer::External {
                self.refuse("an imported constant in address space 0");
            }
            return self.initializer(global, ty, &mut Vec::new());
        };
        Some(self.contents(&mut Image { bytes: &bytes, pointers: &[], owner: &mut Vec::new() }, ty, 0))
    }

    /// A global's first value as a `ty`. The variables that it points to are added to `named`.
    fn initializer(&mut self, global: GlobalId, ty: Type, named: &mut Vec<Id>) -> Option<Id> {
        match self.cx.info[global].variable()?.initializer.clone() {
            Initializer::External | Initializer::Undef => None,
            Initializer::Zero => Some(self.constant(ty, Constant::Bits(0))),
            Initializer::Data { bytes, mut pointers } => {
                pointers.sort_by_key(|pointer| pointer.offset);
                Some(self.contents(&mut Image { bytes: &bytes, pointers: &pointers, owner: named }, ty, 0))
            }
        }
    }

    fn contents(&mut self, image: &mut Image, ty: Type, offset: u64) -> Id {
        let table = &self.cx.info.types;
        let end = offset + table.store_size(ty);
        let within = |at: u64| (at as usize).min(image.bytes.len());
        let bytes = &image.bytes[within(offset)..within(end)];
        let first = image.pointers.partition_point(|pointer| pointer.offset + table.store_size(pointer.ty) <= offset);
        let pointer = image.pointers.get(first).filter(|pointer| pointer.offset < end);
        let count = if ty.is_vector() { ty.lanes().into() } else { table.member_count(ty) };
        if pointer.is_none() && bytes.iter().all(|&byte| byte == 0) {
            return self.constant(ty, Constant::Bits(0));
        } else if count + 3 > MAX_WORDS as u64 {
            self.refuse(format_args!("an initializer with an array of {count} elements"));
            return 0;
        } else if count > 0 {
            let part = |index: u64| {
                let element = (ty.element(), index * u64::from(ty.element_bits() / 8));
                let (part, start) = self.cx.info.types.member(ty, index).unwrap_or(element);
                self.contents(image, part, offset + start)
            };
            let parts: Vec<Id> = (0..count).map(part).collect();
            if !parts.iter().any(|part| self.variables.computed.contains(part)) {
                return self.define(Op::ConstantComposite, ty, &parts);
            }
            let id = self.define(Op::SpecConstantComposite, ty, &parts);
            self.variables.computed.insert(id);
            return id;
        }
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        match pointer {
            Some(&pointer) if pointer.offset == offset && pointer.ty.bits() == ty.bits() => {
                let id = self.address(pointer, ty, image.owner);
                self.variables.computed.insert(id);
                id
            }
            Some(_) => {
                self.refuse("an address at this place in an initializer");
                0
            }
            None if ty.is_pointer() => {
                let address = self.constant(self.cx.target.size_type(), Constant::Bits(bits));
                let id = self.define(Op::SpecConstantOp, ty, &[Op::ConvertUToPtr as u32, address]);
                self.variables.computed.insert(id);
                id
            }
            None => self.constant(ty, Constant::Bits(bits)),
        }
    }

    /// The address of a variable, plus some bytes, as a plain pointer or an integer.
    fn address(&mut self, InitPointer { target, addend, .. }: InitPointer, ty: Type, named: &mut Vec<Id>) -> Id {
        let known = self.declared_pointer(target).filter(|_| !self.cx.target.is_shader);
        let Some((declared, space)) =
            known.and_then(|pointer| Some((pointer, pointee(&self.cx.info.types, pointer)?.1)))
        else {
            self.refuse("this address in an initializer");
            return 0;
        };
        let mut value = self.variables.globals.get(&(target, declared)).copied().unwrap_or(0);
        named.push(value);
        let (plain, generic) = (self.cx.info.layout.pointer(space), self.cx.info.layout.pointer(space::GENERIC));
        let offset = (addend != 0)
            .then(|| self.cx.target.size_type())
            .map(|size| self.constant(size, Constant::Bits(addend as u128 & size.element_mask())));
        let changes_space = ty.is_pointer() && ty != plain;
        if changes_space && [space, ty.space()].contains(&space::CONSTANT) {
            self.refuse("a cast of the constant address space");
        }
        let steps = [
            (declared != plain, Op::Bitcast, plain),
            (offset.is_some(), Op::PtrAccessChain, plain),
            (changes_space, Op::PtrCastToGeneric, generic),
            (changes_space && ty != generic, Op::GenericCastToPtr, ty),
            (!ty.is_pointer(), Op::ConvertPtrToU, ty),
        ];
        for (_, op, ty) in steps.into_iter().filter(|step| step.0) {
            let operands: Vec<u32> =
                [op as u32, value].into_iter().chain(offset.filter(|_| op == Op::PtrAccessChain)).collect();
            value = self.define(Op::SpecConstantOp, ty, &operands);
        }
        value
    }
}
