//! The global variables and the built-in inputs of a module, and the linkage of its globals.

use comber_mir::{Global, GlobalId, InitPointer, Initializer, Linkage, Table, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Capability, Decoration, LinkageType, Op, StorageClass};

use super::capabilities::WEAK_LINKAGE;
use super::{Id, NO_ID, Writer};
use crate::builtins::decorations::Decorated;
use crate::info::globals::global_ids;
use crate::info::space;

/// The variables that have been written.
#[derive(Default)]
pub(super) struct Variables {
    /// The key has the pointer's type too, since each shader declares a global in its own way.
    pub globals: FxHashMap<(GlobalId, Type), Id>,
    /// The globals whose initializers are waiting for the variables that they point to.
    is_open: Table<GlobalId, bool>,
    /// The parts of initializers that hold an address, which only a specialization constant can.
    pub computed: FxHashSet<Id>,
    inputs: FxHashMap<BuiltIn, Id>,
    /// The type of a pointer to an input of each type.
    input_pointers: FxHashMap<Type, Id>,
}

/// Whether other modules may use a global variable.
fn is_exported_variable(global: &Global) -> bool {
    let Some(variable) = global.variable() else { return false };
    let is_defined = variable.initializer != Initializer::External;
    is_defined && global.linkage != Linkage::Internal && variable.space != space::FUNCTION
}

impl Writer<'_> {
    pub(super) fn new_variable(&mut self, pointer: Id, class: StorageClass, initializer: Option<Id>) -> Id {
        let id = self.fresh();
        self.out.globals.emit_variable(pointer, id, class, initializer);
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

    /// Exports a definition, unless it is internal. A weak one gives way to another module's.
    pub(super) fn export(&mut self, id: Id, symbol: GlobalId) {
        let own = match self.cx.info[symbol].linkage {
            Linkage::External => Some(LinkageType::Export),
            Linkage::Weak => Some(LinkageType::LinkOnceODR),
            Linkage::Internal => None,
        };
        self.link_global(id, symbol, own);
    }

    /// Imports a global that has no definition here.
    pub(super) fn import(&mut self, id: Id, symbol: GlobalId) {
        self.link_global(id, symbol, Some(LinkageType::Import));
    }

    /// Gives a global the linkage that a decoration states, or else its `own`.
    fn link_global(&mut self, id: Id, symbol: GlobalId, own: Option<LinkageType>) {
        let decorated = Decorated::of(&self.cx.info[symbol]).linkage;
        let plain = own.map(|linkage| (self.cx.info.symbol_name(symbol).into_owned(), linkage));
        let Some((name, linkage)) = decorated.or(plain) else { return };
        let is_import = linkage == LinkageType::Import;
        let must_be_import = own == Some(LinkageType::Import);
        if is_import != must_be_import {
            self.refuse(format_args!("the linkage `{linkage:?}` for `{name}`"));
        }
        if linkage == LinkageType::LinkOnceODR {
            self.extend(WEAK_LINKAGE);
        }
        self.link(id, &name, linkage);
    }

    /// The variable of a built-in input.
    pub(super) fn input(&mut self, input: BuiltIn, ty: Type) -> Id {
        use BuiltIn::*;
        if let Some(&known) = self.variables.inputs.get(&input) {
            return known;
        }
        let known_pointer = self.variables.input_pointers.get(&ty).copied();
        let pointer = known_pointer.unwrap_or_else(|| self.declare_input(ty));
        self.variables.input_pointers.insert(ty, pointer);
        let id = self.new_variable(pointer, StorageClass::Input, None);
        self.variables.inputs.insert(input, id);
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

    /// The pointer that a kernel module declares for a global.
    pub(super) fn declared_pointer(&mut self, id: GlobalId) -> Option<Type> {
        let variable = self.cx.info[id].variable()?;
        let space = variable.space;
        let ty = self.cx.memory_type(variable.ty);
        Some(self.cx.pointer_to(ty, space))
    }

    /// Defines the variables that other modules may use, though this one does not. Vulkan has no such variables.
    pub(super) fn exported_variables(&mut self) {
        if self.cx.target.is_shader {
            return;
        }
        for id in global_ids(&self.cx.info) {
            if is_exported_variable(&self.cx.info[id])
                && let Some(pointer) = self.declared_pointer(id)
            {
                self.variable(id, pointer);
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
        enum Step {
            Open,
            Define,
        }

        let loc = self.loc;
        let mut work = vec![(Step::Open, id, pointer)];
        while let Some((step, id, pointer)) = work.pop() {
            self.loc = self.cx.info[id].loc;
            match step {
                Step::Define => {
                    let variable = self.define_variable(id, pointer);
                    self.variables.globals.insert((id, pointer), variable);
                    self.variables.is_open[id] = false;
                }
                Step::Open if self.variables.is_open[id] => {
                    self.refuse("an initializer that leads back to its own variable")
                }
                Step::Open if self.variables.globals.contains_key(&(id, pointer)) => {}
                Step::Open => {
                    self.variables.is_open[id] = true;
                    work.push((Step::Define, id, pointer));
                    for InitPointer { target, .. } in self.initial_pointers(id).to_vec() {
                        if let Some(pointer) = self.declared_pointer(target) {
                            work.push((Step::Open, target, pointer));
                        }
                    }
                }
            }
        }
        self.loc = loc;
        self.variables.globals.get(&(id, pointer)).copied().unwrap_or(NO_ID)
    }

    fn define_variable(&mut self, global: GlobalId, pointer: Type) -> Id {
        let is_variable = self.cx.info[global].variable().is_some();
        let (ty, space) = match self.cx.pointee(pointer) {
            Some(pointee) if is_variable => pointee,
            _ => {
                self.refuse("a pointer to a function");
                return NO_ID;
            }
        };
        if self.cx.builtins.globals[global].is_some() {
            self.refuse("the address of a built-in variable");
        }
        if !self.can_define(global, space) {
            self.refuse(format_args!("this variable in address space {space}"));
        }
        let mut named = Vec::new();
        let initializer = if self.states_values_in(space) { self.initializer(global, ty, &mut named) } else { None };
        let pointer = self.type_id(pointer);
        let class = self.storage_class(space);
        let id = self.new_variable(pointer, class, initializer);
        self.references.insert(id, named);
        self.name(id, global);
        if !self.cx.target.is_shader {
            self.decorate_kernel_variable(id, global);
        }
        id
    }

    /// Whether a variable of this address space has an initializer. Entry points write the first values of work-group
    /// memory themselves, while a kernel library can only state them.
    fn states_values_in(&self, space: u8) -> bool {
        if self.cx.target.is_shader {
            return space == space::PRIVATE;
        }
        space != space::WORKGROUP || self.cx.is_library
    }

    /// Whether a global can be in this address space, and get its first value there.
    fn can_define(&self, global: GlobalId, space: u8) -> bool {
        if space != space::WORKGROUP || self.states_values_in(space) {
            return !matches!(space, space::GENERIC | space::FUNCTION);
        }
        match self.cx.info[global].variable().map(|variable| &variable.initializer) {
            // An entry point writes only numbers.
            Some(Initializer::Data { pointers, .. }) => !self.cx.is_library && pointers.is_empty(),
            _ => true,
        }
    }

    fn decorate_kernel_variable(&mut self, id: Id, global: GlobalId) {
        let variable = self.cx.info[global].variable().expect("it is being defined");
        let is_constant = variable.is_constant;
        let is_import = variable.initializer == Initializer::External;
        self.decorate(id, Decoration::Alignment, &[variable.align]);
        let repeated = Decorated::of(&self.cx.info[global]).repeated;
        if is_constant && !repeated.contains(&Decoration::Constant) {
            self.decorate(id, Decoration::Constant, &[]);
        }
        for decoration in repeated {
            self.decorate(id, decoration, &[]);
        }
        if is_import {
            self.import(id, global);
        } else {
            self.export(id, global);
        }
    }
}
