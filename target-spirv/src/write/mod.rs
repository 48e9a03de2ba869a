//! Writes selected functions as a module of words.
//!
//! Each section has its own buffer, so types, constants and decorations are written as the code first needs them, and
//! the capabilities and extensions are those that something asked for.

mod bindings;
mod capabilities;
mod check;
mod coherence;
mod entry_points;
mod function;
mod initializers;
mod instructions;
mod pseudos;
mod recursion;
mod registry;
mod section;
mod texels;
mod text;
mod variables;

use comber_mir::{Constant, Error, Function, GlobalId, Loc, Metadata, Result, Table, Type};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Capability, Decoration, MemoryModel, Op, SourceLanguage, StorageClass};

pub(crate) use self::check::check_module;
use self::section::{MAX_WORDS, Section};
pub(crate) use self::text::disassemble;
use crate::context::Context;

/// SPIR-V's limit on the ids of a module.
const MAX_BOUND: u32 = 4_194_303;
/// comber has no number in Khronos's register of tools.
const GENERATOR: u32 = 0;
/// About how many types and constants a small module has.
const USUAL_DECLARATIONS: usize = 56;
/// A larger module has another constant for about this many instructions.
const INSTRUCTIONS_PER_CONSTANT: usize = 8;
/// About how many words an instruction of a function has.
const USUAL_INSTRUCTION_WORDS: usize = 6;
/// About how many words a declaration has, with those of the variables.
const USUAL_DECLARATION_WORDS: usize = 8;
/// The words that each of the other sections has room for at first.
const USUAL_SECTION_WORDS: usize = 128;

type Id = u32;
/// Stands for an id that has not been given yet, or for that of something that was refused.
const NO_ID: Id = 0;

/// The sections, in the order of the module.
#[derive(Default)]
struct Sections {
    entry_points: Section,
    modes: Section,
    source: Section,
    names: Section,
    decorations: Section,
    globals: Section,
    imports: Section,
    code: Section,
}

struct Writer<'c> {
    cx: &'c mut Context,
    out: Sections,
    /// The next id.
    bound: Id,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    /// OpenCL.std in a kernel module, and GLSL.std.450 in a shader.
    extended_set: Option<Id>,
    types: FxHashMap<Type, Id>,
    /// The type of a `half`, which a kernel may point to without the capability to compute with it.
    half: Option<Id>,
    signed_types: Option<texels::SignedTypes>,
    function_types: FxHashMap<Vec<Id>, Id>,
    constants: FxHashMap<(Type, Constant), Id>,
    functions: Table<GlobalId, Id>,
    variables: variables::Variables,
    bindings: bindings::Bindings,
    coherence: coherence::Coherence,
    /// The functions and variables that each function or initializer names.
    references: FxHashMap<Id, Vec<Id>>,
    /// The storage class of each global variable.
    classes: FxHashMap<Id, StorageClass>,
    /// Where the source has what is being written.
    loc: Loc,
    /// The first thing that could not be written.
    error: Option<Error>,
}

/// The words of the module that these functions make.
pub(crate) fn write_module(functions: &[Function], cx: &mut Context) -> Result<Vec<u32>> {
    if cx.target.is_shader && !cx.is_library {
        recursion::refuse_recursion(functions, &cx.info)?;
    }
    let mut writer = Writer::new(cx);
    writer.reserve(functions.iter().map(Function::inst_count).sum());
    for func in functions {
        writer.functions[func.symbol] = writer.fresh();
    }
    for func in functions {
        writer.function(func);
    }
    writer.exported_variables();
    writer.decorate_bindings();
    for func in functions {
        writer.entry_point(func.symbol);
    }
    writer.finish()
}

impl<'c> Writer<'c> {
    fn new(cx: &'c mut Context) -> Self {
        Writer {
            cx,
            out: Sections::default(),
            bound: NO_ID + 1,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            extended_set: None,
            types: FxHashMap::default(),
            half: None,
            signed_types: None,
            function_types: FxHashMap::default(),
            constants: FxHashMap::default(),
            functions: Table::new(NO_ID),
            variables: Default::default(),
            bindings: Default::default(),
            coherence: Default::default(),
            references: FxHashMap::default(),
            classes: FxHashMap::default(),
            loc: Loc::NONE,
            error: None,
        }
    }

    /// Makes room for a module of this many instructions, so that a small one never grows a buffer.
    fn reserve(&mut self, instructions: usize) {
        self.out.code.words.reserve(USUAL_INSTRUCTION_WORDS * instructions);
        self.out.globals.words.reserve(USUAL_DECLARATION_WORDS * USUAL_DECLARATIONS);
        let Sections { entry_points, modes, names, decorations, .. } = &mut self.out;
        for section in [entry_points, modes, names, decorations] {
            section.words.reserve(USUAL_SECTION_WORDS);
        }
        self.types.reserve(USUAL_DECLARATIONS / 2);
        self.constants.reserve(USUAL_DECLARATIONS + instructions / INSTRUCTIONS_PER_CONSTANT);
    }

    #[inline]
    fn fresh(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// Notes something that is not supported. Writing goes on, but its result is thrown away.
    #[cold]
    fn refuse(&mut self, what: impl std::fmt::Display) {
        self.error.get_or_insert_with(|| Error::unsupported(self.loc, what));
    }

    /// Notes that the module is over one of SPIR-V's limits. Writing goes on, but its result is thrown away.
    #[cold]
    fn exceed(&mut self, message: String) {
        self.error.get_or_insert_with(|| Error::over_limit(self.loc, message));
    }

    fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        let start = self.out.decorations.open(Op::Decorate as u32);
        self.out.decorations.words.extend([id, decoration as u32]);
        self.out.decorations.words.extend_from_slice(operands);
        self.out.decorations.close(start);
    }

    /// Gives the addressing model and the memory model, and asks for the capabilities that the whole module needs.
    fn memory_model(&mut self) -> [u32; 2] {
        if self.cx.is_library {
            self.require(Capability::Linkage);
        }
        if self.cx.target.is_shader {
            self.require(Capability::Shader);
            return [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
        }
        self.require(Capability::Addresses);
        self.require(Capability::Kernel);
        if self.half.is_some() && !self.capabilities.contains(&Capability::Float16) {
            self.require(Capability::Float16Buffer);
        }
        self.state_opencl_version();
        let addressing =
            if self.cx.target.pointer_bits == 32 { AddressingModel::Physical32 } else { AddressingModel::Physical64 };
        [addressing as u32, MemoryModel::OpenCL as u32]
    }

    /// Repeats the version of OpenCL C that the metadata states.
    fn state_opencl_version(&mut self) {
        let stated = self.cx.info.named_metadata("opencl.ocl.version").and_then(|lists| lists.first());
        if let Some(&[Metadata::Int(major), Metadata::Int(minor), ..]) = stated.map(Metadata::items) {
            // The number has two decimal digits for each part of the version, and three for a revision.
            let [major, minor] = [major, minor].map(|part| part as u32 % 100);
            self.out.source.emit(Op::Source, &[SourceLanguage::OpenCL_C as u32, (100 * major + minor) * 1000]);
        }
    }

    /// Refuses metadata that asks for another addressing model or memory model than the triple's.
    fn check_stated_model(&mut self, model: [u32; 2]) {
        let own = model.map(|number| Metadata::Int(number.into()));
        let stated = self.cx.info.named_metadata("spirv.MemoryModel").unwrap_or(&[]);
        if stated.iter().any(|list| list.items() != own) {
            self.loc = self.cx.info.globals.first().map_or(Loc::NONE, |global| global.loc);
            self.refuse("a `!spirv.MemoryModel` that is not the triple's");
        }
    }

    fn finish(mut self) -> Result<Vec<u32>> {
        self.loc = Loc::NONE;
        let target = self.cx.target;
        let model = self.memory_model();
        self.check_stated_model(model);
        let version = u32::from_be_bytes([0, 1, target.version.0, 0]);
        let Sections { entry_points, modes, source, names, decorations, globals, imports, code } = &self.out;
        let sections = [entry_points, modes, source, names, decorations, globals, imports, code];
        let mut module = Section::default();
        module.words.reserve(USUAL_SECTION_WORDS + sections.iter().map(|section| section.words.len()).sum::<usize>());
        module.words.extend([spirv::MAGIC_NUMBER, version, GENERATOR, self.bound, 0]);
        self.capabilities.sort_unstable();
        for &capability in &self.capabilities {
            module.emit(Op::Capability, &[capability as u32]);
        }
        for extension in &self.extensions {
            module.emit_with_string(Op::Extension, &[], extension, &[]);
        }
        if let Some(id) = self.extended_set {
            let name = if target.is_shader { "GLSL.std.450" } else { "OpenCL.std" };
            module.emit_with_string(Op::ExtInstImport, &[id], name, &[]);
        }
        module.emit(Op::MemoryModel, &model);
        for section in sections {
            module.words.extend_from_slice(&section.words);
            module.overflows |= section.overflows;
        }
        if module.overflows {
            self.exceed(format!("an instruction has more than SPIR-V's limit of {MAX_WORDS} words"));
        }
        if self.bound > MAX_BOUND {
            self.exceed(format!("the module has more than SPIR-V's limit of {MAX_BOUND} ids"));
        }
        match self.error {
            Some(error) => Err(error),
            None => Ok(module.words),
        }
    }
}
