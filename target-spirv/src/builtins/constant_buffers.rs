//! HLSL's constant buffers, as the metadata `hlsl.cbs` lists them.
//!
//! clang declares a variable for each member, and one that holds the buffer's handle. Only the code that stores that
//! handle tells where the buffer is bound.

use comber_mir::{Constant, Function, G, GlobalId, InstData, Metadata, ModuleInfo, Type, TypeTable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::packing::{Packing, is_padding};
use super::{Builtin, Resource, intrinsics};
use crate::info::triple::Target;
use crate::info::types::{Opaque, opaque};

/// Where a shader asks for a buffer to be bound.
#[derive(Clone, Copy)]
pub(crate) struct Request<T> {
    pub set: T,
    pub binding: T,
    /// Whether the compiler is to choose the binding. Then `binding` only orders the buffers for which it does.
    pub is_implicit: bool,
}

impl<T> Request<T> {
    /// Reads the first two arguments of an intrinsic that makes a handle. An implicit one has the set second.
    pub fn from_arguments([first, second]: [T; 2], is_implicit: bool) -> Self {
        if is_implicit {
            Request { set: second, binding: first, is_implicit }
        } else {
            Request { set: first, binding: second, is_implicit }
        }
    }
}

/// A constant buffer.
#[derive(Clone, Copy)]
pub(crate) struct ConstantBuffer {
    /// The type of its handle.
    pub handle: Type,
    pub request: Request<u32>,
}

/// A member of a constant buffer.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub buffer: ConstantBuffer,
    pub offset: u64,
}

/// The constant buffers of a module.
#[derive(Default)]
pub(crate) struct ConstantBuffers {
    /// The variables that hold their handles.
    pub holders: FxHashSet<GlobalId>,
    /// The variables that stand for their members.
    pub members: FxHashMap<GlobalId, Member>,
    packing: Packing,
}

impl ConstantBuffers {
    pub(super) fn new(target: Target, info: &ModuleInfo, functions: &[Function]) -> Self {
        let mut buffers = ConstantBuffers::default();
        if target.is_shader {
            buffers.packing = Packing::new(&info.types);
        }
        let Some(lists) = info.named_metadata("hlsl.cbs") else { return buffers };
        let mut stored = FxHashMap::default();
        for func in functions {
            stored.extend(func.all_insts().filter_map(|inst| stored_handle(target, func, &func[inst])));
        }
        for list in lists {
            if let [Metadata::Global(holder), members @ ..] = list.items()
                && let Some(&buffer) = stored.get(holder)
            {
                buffers.add(&info.types, *holder, buffer, members);
            }
        }
        buffers
    }

    fn add(&mut self, table: &TypeTable, holder: GlobalId, buffer: ConstantBuffer, members: &[Metadata]) {
        let Some(Opaque::Buffer { contents, .. }) = opaque(table, buffer.handle) else { return };
        let mut fields = self.packing.fields(table, contents);
        fields.retain(|&(ty, _)| !is_padding(table, ty));
        for (member, (_, offset)) in members.iter().zip(fields) {
            if let Metadata::Global(member) = member {
                self.members.insert(*member, Member { buffer, offset });
            }
        }
        self.holders.insert(holder);
    }

    /// The offset of a field of a buffer's contents, if that is known. Padding counts as a field.
    pub fn field_offset(&self, table: &TypeTable, contents: Type, index: usize) -> Option<u64> {
        self.packing.fields(table, contents).get(index).map(|&(_, offset)| offset)
    }
}

/// The variable to whose start an instruction stores, if it is such a store.
pub(crate) fn stored_global(func: &Function, data: &InstData) -> Option<GlobalId> {
    if data.opcode != G::Store {
        return None;
    }
    match func.constant_of(data.arg(1))? {
        Constant::Global { id, offset: 0 } => Some(id),
        _ => None,
    }
}

/// The variable in which an instruction stores a new handle, and the buffer of that handle.
fn stored_handle(target: Target, func: &Function, data: &InstData) -> Option<(GlobalId, ConstantBuffer)> {
    let holder = stored_global(func, data)?;
    let handle = data.arg(0);
    let call = &func[func.def_inst(handle)?];
    let Builtin::Resource(Resource::Handle { is_implicit }) = intrinsics::builtin(call.intrinsic()?, target)? else {
        return None;
    };
    let mut args = call.uses();
    let first = func.bits_of(args.next()?)? as u32;
    let second = func.bits_of(args.next()?)? as u32;
    let request = Request::from_arguments([first, second], is_implicit);
    Some((holder, ConstantBuffer { handle: func.ty(handle), request }))
}
