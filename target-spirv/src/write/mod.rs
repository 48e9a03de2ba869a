//! Writes selected functions as a module of words.
//!
//! Each section has its own buffer, so types, constants and decorations are written as the code first needs them, and
//! the capabilities and extensions are those that something asked for.

mod coherence;
mod entry_points;
mod function;
mod registry;
mod texels;
pub(crate) mod text;
mod variables;

use comber_mir::{Constant, Error, Function, GlobalId, Loc, Metadata, Result, Table, Type};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Capability, Decoration, MemoryModel, Op, SourceLanguage, StorageClass};

use crate::context::Context;
use crate::triple::Version;

/// SPIR-V's limits on the ids of a module, and on the words of an instruction.
const MAX_BOUND: u32 = 4_194_303;
const MAX_WORDS: usize = 65535;
/// comber has no number in Khronos's register of tools.
const GENERATOR: u32 = 0;
/// About how many types and constants a small module has.
const USUAL_DECLARATIONS: usize = 56;

type Id = u32;

#[derive(Default)]
struct Section {
    words: Vec<u32>,
    /// Whether an instruction had too many words.
    overflows: bool,
}

impl Section {
    /// Starts an instruction, whose operands are pushed until [`Self::close`].
    #[inline]
    fn open(&mut self, op: u32) -> usize {
        self.words.push(op);
        self.words.len() - 1
    }

    #[inline]
    fn close(&mut self, start: usize) {
        let count = self.words.len() - start;
        self.overflows |= count > MAX_WORDS;
        self.words[start] |= (count as u32) << 16;
    }

    #[inline]
    fn emit(&mut self, op: Op, operands: &[u32]) {
        let start = self.open(op as u32);
        self.words.extend_from_slice(operands);
        self.close(start);
    }

    /// A string ends at its first zero.
    fn emit_with_string(&mut self, op: Op, before: &[u32], string: &str, after: &[u32]) {
        let start = self.open(op as u32);
        self.words.extend_from_slice(before);
        let (whole, rest) = string.split('\0').next().unwrap_or("").as_bytes().as_chunks::<4>();
        self.words.extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        self.words.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
        self.words.extend_from_slice(after);
        self.close(start);
    }
}

/// In the order of the module.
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
    bound: Id,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    /// OpenCL.std in a kernel module, and GLSL.std.450 in a shader.
    extended_set: Option<Id>,
    types: FxHashMap<Type, Id>,
    half: Option<Id>,
    signed_types: Option<[Id; 2]>,
    function_types: FxHashMap<Vec<Id>, Id>,
    constants: FxHashMap<(Type, Constant), Id>,
    functions: Table<GlobalId, Id>,
    variables: variables::Variables,
    coherence: coherence::Coherence,
    /// The functions and variables that each function or initializer names.
    references: FxHashMap<Id, Vec<Id>>,
    classes: FxHashMap<Id, StorageClass>,
    /// What is being written, and the first thing that could not be.
    loc: Loc,
    error: Option<Error>,
}

pub(crate) fn write_module(functions: &[Function], cx: &mut Context) -> Result<Vec<u32>> {
    let (out, capabilities, extensions, types, function_types, constants, variables, references, classes) =
        Default::default();
    let mut writer = Writer {
        cx,
        out,
        bound: 1,
        capabilities,
        extensions,
        extended_set: None,
        types,
        half: None,
        signed_types: None,
        function_types,
        constants,
        functions: Table::new(0),
        variables,
        coherence: Default::default(),
        references,
        classes,
        loc: Loc::NONE,
        error: None,
    };
    writer.out.code.words.reserve(6 * functions.iter().map(Function::inst_count).sum::<usize>());
    writer.out.globals.words.reserve(8 * USUAL_DECLARATIONS);
    writer.types.reserve(USUAL_DECLARATIONS / 2);
    writer.constants.reserve(USUAL_DECLARATIONS);
    functions.iter().for_each(|func| writer.functions[func.symbol] = writer.fresh());
    functions.iter().for_each(|func| writer.function(func));
    writer.exported_variables();
    writer.decorate_bindings();
    functions.iter().for_each(|func| writer.entry_point(func.symbol));
    writer.finish()
}

impl Writer<'_> {
    #[inline]
    fn fresh(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// Writing goes on, but its result is thrown away.
    #[cold]
    fn refuse(&mut self, what: impl std::fmt::Display) {
        self.error.get_or_insert_with(|| Error::unsupported(self.loc, what));
    }

    fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        let start = self.out.decorations.open(Op::Decorate as u32);
        self.out.decorations.words.extend([id, decoration as u32].iter().chain(operands));
        self.out.decorations.close(start);
    }

    /// Asks for an extension, unless it is part of the module's version.
    fn extend(&mut self, extension: &'static str, core_since: Version) {
        if self.cx.target.version < core_since && !self.extensions.contains(&extension) {
            self.extensions.push(extension);
        }
    }

    fn require(&mut self, capability: Capability) {
        use Capability::*;
        if self.capabilities.contains(&capability) {
            return;
        }
        self.capabilities.push(capability);
        let (is_shader, version) = (self.cx.target.is_shader, self.cx.target.version);
        let mut since = Version(0);
        match capability {
            Kernel | Addresses | Groups | GenericPointer | SubgroupDispatch if is_shader => {
                self.refuse("in a shader, this instruction of kernels")
            }
            Shader | ShaderNonUniform if !is_shader => self.refuse("in a kernel, this instruction of shaders"),
            SubgroupDispatch => since = Version(1),
            GroupNonUniform
            | GroupNonUniformVote
            | GroupNonUniformArithmetic
            | GroupNonUniformBallot
            | GroupNonUniformShuffle
            | GroupNonUniformShuffleRelative
            | GroupNonUniformClustered => since = Version(3),
            StorageBuffer16BitAccess | StoragePushConstant16 => self.extend("SPV_KHR_16bit_storage", Version(3)),
            StorageBuffer8BitAccess | StoragePushConstant8 => self.extend("SPV_KHR_8bit_storage", Version(5)),
            DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ => {
                self.extend("SPV_KHR_float_controls", Version(4))
            }
            ShaderNonUniform
            | RuntimeDescriptorArray
            | StorageTexelBufferArrayDynamicIndexing
            | UniformTexelBufferArrayDynamicIndexing => self.extend("SPV_EXT_descriptor_indexing", Version(5)),
            _ => {}
        }
        if version < since {
            self.refuse(format_args!("in SPIR-V {version}, the capability `{capability:?}` of {since}"));
        }
    }

    /// The memory model, and the capabilities that the whole module needs.
    fn memory_model(&mut self) -> [u32; 2] {
        if self.cx.is_library {
            self.require(Capability::Linkage);
        }
        if self.cx.target.is_shader {
            self.require(Capability::Shader);
            return [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
        }
        [Capability::Addresses, Capability::Kernel].into_iter().for_each(|capability| self.require(capability));
        if self.half.is_some() && !self.capabilities.contains(&Capability::Float16) {
            self.require(Capability::Float16Buffer);
        }
        let number = |index: usize| {
            Some(self.cx.info.named_metadata("opencl.ocl.version")?.first()?.items().get(index)?.int()? as u32 % 100)
        };
        if let Some((major, minor)) = number(0).zip(number(1)) {
            self.out.source.emit(Op::Source, &[SourceLanguage::OpenCL_C as u32, (100 * major + minor) * 1000]);
        }
        let addressing =
            if self.cx.target.pointer_bits == 32 { AddressingModel::Physical32 } else { AddressingModel::Physical64 };
        [addressing as u32, MemoryModel::OpenCL as u32]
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
        let (model, target) = (self.memory_model(), self.cx.target);
        self.check_stated_model(model);
        let version = 1 << 16 | u32::from(target.version.0) << 8;
        let mut module =
            Section { words: vec![spirv::MAGIC_NUMBER, version, GENERATOR, self.bound, 0], overflows: false };
        self.capabilities.sort_unstable();
        self.capabilities.iter().for_each(|&capability| module.emit(Op::Capability, &[capability as u32]));
        self.extensions.iter().for_each(|extension| module.emit_with_string(Op::Extension, &[], extension, &[]));
        if let Some(id) = self.extended_set {
            module.emit_with_string(
                Op::ExtInstImport,
                &[id],
                if target.is_shader { text::GLSL } else { text::OPENCL },
                &[],
            );
        }
        module.emit(Op::MemoryModel, &model);
        let Sections { entry_points, modes, source, names, decorations, globals, imports, code } = &self.out;
        for section in [entry_points, modes, source, names, decorations, globals, imports, code] {
            module.words.extend_from_slice(&section.words);
            module.overflows |= section.overflows;
        }
        if module.overflows || self.bound > MAX_BOUND {
            self.refuse(format_args!(
                "a module of over {MAX_BOUND} ids, or with an instruction of over {MAX_WORDS} words,"
            ));
        }
        self.error.map_or(Ok(module.words), Err)
    }
}
