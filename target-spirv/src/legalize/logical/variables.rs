//! Declares each object that is no buffer as an array of one unit: the widest that divides all its accesses.

use comber_mir::{Builder, Constant, Error, Function, G, GlobalId, Loc, Result, Type, VReg};

use super::Object;
use super::survey::Access;
use crate::context::Context;
use crate::info::space;
use crate::info::types::{array_of, block_of};

/// How an object that is no buffer is declared.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub pointer: VReg,
    pub unit: Type,
    pub space: u8,
    /// Whether it holds more than one bare unit.
    pub is_array: bool,
}

/// Gives a variable for each of the objects that is accessed and is no buffer.
pub(super) fn declare_variables(
    func: &mut Function,
    cx: &mut Context,
    objects: &[Object],
    accesses: &[Access],
) -> Result<Vec<Option<Variable>>> {
    let mut units = vec![None; objects.len()];
    for access in accesses {
        for &number in &access.address.objects {
            let unit = &mut units[number as usize];
            *unit = Some(common_unit(unit.unwrap_or(access.unit), access.unit));
        }
    }
    let mut variables = Vec::with_capacity(objects.len());
    for (&object, unit) in objects.iter().zip(units) {
        variables.push(match unit {
            Some(unit) => declare(func, cx, object, unit)?,
            None => None,
        });
    }
    Ok(variables)
}

fn common_unit(left: Type, right: Type) -> Type {
    if left == right {
        left
    } else if left.element() == right.element() {
        left.element()
    } else {
        Type::int(left.element_bits().min(right.element_bits()))
    }
}

fn declare(func: &mut Function, cx: &mut Context, object: Object, mut unit: Type) -> Result<Option<Variable>> {
    let loc = cx.info[func.symbol].loc;
    let (size, space) = match object {
        Object::Nothing | Object::Buffer(_) => return Ok(None),
        Object::Frame(id) => (func.frame[id.0 as usize].size.into(), space::FUNCTION),
        Object::Global(id) => {
            unit = shared_unit(cx, id, unit, loc)?;
            global_extent(cx, id, loc)?
        }
        Object::Parameter(reg) => (pointee_size(func, cx, reg), func.ty(reg).space()),
    };
    let table = &mut cx.info.types;
    let declared = if space == space::PUSH_CONSTANT {
        let len = size.div_ceil(table.size_of(unit)).max(1);
        block_of(table, unit, len, space)
    } else {
        array_of(table, unit, size)
    };
    let ty = cx.pointer_to(declared, space);
    let pointer = match object {
        Object::Frame(id) => {
            let start = func.start(func.entry());
            Builder::new(func, start, loc).value(G::FrameIndex, ty, &[id.into()])
        }
        Object::Global(id) => func.constant(ty, Constant::Global { id, offset: 0 }),
        Object::Parameter(reg) => {
            func.set_ty(reg, ty);
            reg
        }
        Object::Nothing | Object::Buffer(_) => return Ok(None),
    };
    Ok(Some(Variable { pointer, unit, space, is_array: declared != unit }))
}

/// The size of what a parameter's attributes say that it points to, or zero.
fn pointee_size(func: &Function, cx: &Context, reg: VReg) -> u64 {
    let mut declared = func.params().iter().zip(&cx.info.signature(func).params);
    let pointee = declared.find(|(param, _)| **param == reg).and_then(|(_, param)| param.pointee);
    pointee.map_or(0, |ty| cx.info.types.size_of(ty))
}

/// The size of a global, and where Vulkan keeps it.
fn global_extent(cx: &Context, id: GlobalId, loc: Loc) -> Result<(u64, u8)> {
    let variable = cx.variable(id, loc)?;
    if let Some(space) = space::in_shader(variable) {
        return Ok((cx.info.types.size_of(variable.ty), space));
    }
    let name = &cx.info[id].name;
    let what = match variable.space {
        space::UNIFORM => {
            format!(
                "`{name}`, which is in no constant buffer, or in or after an array or a struct with a vector of three,"
            )
        }
        space => format!("in a shader, the variable `{name}` of address space {space}"),
    };
    Err(Error::unsupported(cx.info[id].loc, what))
}

/// Entry points never share a variable, but the functions of a library do. The first to use it chooses its unit.
fn shared_unit(cx: &mut Context, id: GlobalId, own: Type, loc: Loc) -> Result<Type> {
    if !cx.is_library || cx.variable(id, loc)?.is_constant {
        return Ok(own);
    }
    let shared = *cx.shared_units[id].get_or_insert(own.element());
    if shared.bits() > own.element_bits() {
        let what = format!("a library whose functions access `{}` in different sizes", cx.info[id].name);
        return Err(Error::unsupported(loc, what));
    }
    Ok(shared)
}
