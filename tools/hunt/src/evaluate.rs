//! Runs a program on the host, a work-group at a time with its work-items in lockstep.
//!
//! Besides the results it notes which guards ever changed a value and which promises were ever broken. The printer
//! leaves out the other guards and makes the other promises, so the IR is as bare as these inputs allow.

use crate::operation::{CrossLane, Elementwise, Guard, IntOp, Op, Promise};
use crate::program::{
    Call, Expr, ExprKind, Handover, Memory, Node, Place, Program, Region, Route, SLICE_BYTES, Shape, Statement, Target,
    Variable,
};
use crate::semantics::{self, lanes, matrix};
use crate::types::{Scalar, Type};

/// What was seen of an expression or a place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts {
    /// A bit for each operand that needs its guard.
    guarded: u8,
    /// A bit for each [`Promise`] that was broken.
    broken: u16,
    /// All of a place's addresses, or-ed.
    pub address_bits: usize,
    /// Whether any work-item took the jump that has this condition.
    pub has_jumped: bool,
    /// One of an expression's values.
    pub sample: u128,
}

/// The operands of a place, for [`Facts::needs_guard`].
pub(crate) mod operand {
    pub const INDEX: usize = 0;
    pub const OWNER: usize = 1;
    /// What is stored there: a value, or the length of a block.
    pub const CONTENT: usize = 2;
}

impl Facts {
    pub fn needs_guard(&self, operand: usize) -> bool {
        self.guarded >> operand & 1 == 1
    }

    pub fn kept(&self, promise: Promise) -> bool {
        self.broken >> promise as u32 & 1 == 0
    }
}

pub(crate) struct Evaluation {
    pub output: Vec<u8>,
    pub totals: Vec<u8>,
    pub facts: Vec<Facts>,
}

/// `None` if the program has no defined result, which only shrinking can bring about.
pub(crate) fn evaluate(program: &Program, wave_size: usize) -> Option<Evaluation> {
    let items = program.group_size;
    let mut result = Evaluation {
        output: Vec::new(),
        totals: program.initial_totals(),
        facts: vec![Facts::default(); program.node_count],
    };
    for id in 0..program.groups {
        let slices = |stride: usize| {
            (0..items).map(|item| &program.input[item * stride..][..SLICE_BYTES]).collect::<Vec<_>>().concat()
        };
        let memories = [
            program.input.clone(),
            vec![0; items * program.output_bytes],
            slices(Program::LOCAL_SOURCE_STRIDE),
            slices(0),
            program.input[..SLICE_BYTES].to_vec(),
        ];
        let variables = program.variables.iter().map(|ty| vec![0; items * ty.len]).collect();
        let (poisoned, regions) = (vec![0; program.variables.len()], Vec::new());
        let mut group = Group { program, wave_size, id, memories, variables, poisoned, regions, result: &mut result };
        group.run(&program.body, Items::MAX >> (128 - items))?;
        let [_, output, ..] = group.memories;
        result.output.extend(output);
    }
    Some(result)
}

/// A set of work-items.
type Items = u128;
/// A value in each of some work-items: all the elements for the first, then those for the next.
type Values = Vec<u128>;

fn members(mut items: Items) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let item = (items != 0).then(|| items.trailing_zeros() as usize)?;
        items &= items - 1;
        Some(item)
    })
}

fn subset(items: Items, holds: impl Iterator<Item = bool>) -> Items {
    members(items).zip(holds).map(|(item, holds)| Items::from(holds) << item).sum()
}

fn read(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte))
}

fn write(bytes: &mut [u8], value: u128) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}

struct OpenRegion<'p> {
    region: &'p Region,
    part: usize,
    /// Who waits to run each part, and at the end.
    waiting: Vec<Items>,
}

struct Group<'p> {
    program: &'p Program,
    wave_size: usize,
    id: usize,
    /// For each [`Memory`].
    memories: [Vec<u8>; 5],
    variables: Vec<Values>,
    /// For each variable.
    poisoned: Vec<Items>,
    regions: Vec<OpenRegion<'p>>,
    result: &'p mut Evaluation,
}

impl<'p> Group<'p> {
    /// Gives the work-items that reach the end.
    fn run(&mut self, body: &'p [Statement], mut items: Items) -> Option<Items> {
        for statement in body {
            if items != 0 {
                items = self.control(statement, items)?;
            }
        }
        Some(items)
    }

    fn control(&mut self, statement: &'p Statement, items: Items) -> Option<Items> {
        match statement {
            Statement::If { condition, then, otherwise } => {
                let taken = self.test(condition, items)?;
                Some(self.run(then, taken)? | self.run(otherwise, items & !taken)?)
            }
            Statement::Region(region) => self.region(region, items),
            Statement::Call(call) => self.call(call, items).map(|()| items),
            Statement::Handover(handover) => self.hand_over(handover, items).map(|()| items),
            Statement::Jump { condition, before, target } => {
                let mut taken = self.test(condition, items)?;
                if let Target::Part { counter, part } = *target {
                    let open = self.regions.iter().find(|open| open.region.counter == counter)?;
                    if part <= open.part {
                        taken &= self.count(open.region, items);
                    }
                }
                let arriving = self.run(before, taken)?;
                self.result.facts[condition.node].has_jumped |= arriving != 0;
                self.send(arriving, *target);
                Some(items & !taken)
            }
            Statement::Switch { value, cases } => {
                let (values, mut rest) = (self.values(value, items)?, items);
                for &(case, target) in cases {
                    let taken = subset(items, values.iter().map(|&value| value == case));
                    self.send(taken, target);
                    rest &= !taken;
                }
                Some(rest)
            }
            _ => self.effect(statement, items).map(|()| items),
        }
    }

    fn hand_over(&mut self, handover: &'p Handover, items: Items) -> Option<()> {
        let size = self.program.group_size;
        if items.count_ones() as usize != size || size <= Handover::BOUNDARY {
            return None;
        }
        let first: Items = (1 << Handover::BOUNDARY) - 1;
        let producers = if handover.first_produce { first } else { items & !first };
        let consumers = items & !producers;
        self.run(&handover.work, producers)?;
        let values = self.values(&handover.value, consumers)?;
        self.assign(handover.variable, consumers, &values);
        Some(())
    }

    fn call(&mut self, call: &'p Call, items: Items) -> Option<()> {
        let [first, second] = match &call.shape {
            Shape::Plain => [items; 2],
            Shape::Indirect { condition } => self.test(condition, items).map(|taken| [taken, items & !taken])?,
            Shape::Recursive { level, depth } => {
                let levels: Values = self.values(depth, items)?.iter().map(|depth| depth & Shape::DEEPEST).collect();
                return self.recur(call, *level, items, &levels);
            }
        };
        self.run(&call.parts[0], first)?;
        self.run(&call.parts[1], second).map(drop)
    }

    fn recur(&mut self, call: &'p Call, level: Variable, items: Items, levels: &[u128]) -> Option<()> {
        self.assign(level, items, levels);
        self.run(&call.parts[0], items)?;
        let deeper: Values = levels.iter().filter_map(|level| level.checked_sub(1)).collect();
        if !deeper.is_empty() {
            self.recur(call, level, subset(items, levels.iter().map(|&level| level > 0)), &deeper)?;
        }
        self.assign(level, items, levels);
        self.run(&call.parts[1], items).map(drop)
    }

    fn region(&mut self, region: &'p Region, items: Items) -> Option<Items> {
        let (end, depth) = (region.parts.len(), self.regions.len());
        self.assign(region.counter, items, &vec![region.counting.after(0); items.count_ones() as usize]);
        self.regions.push(OpenRegion { region, part: 0, waiting: vec![0; end + 1] });
        self.regions[depth].waiting[0] = items;
        while let Some(part) = self.regions[depth].waiting[..end].iter().position(|&waiting| waiting != 0) {
            self.regions[depth].part = part;
            let mut items = std::mem::take(&mut self.regions[depth].waiting[part]);
            if region.repeats && part == 0 {
                let staying = self.count(region, items);
                self.regions[depth].waiting[end] |= items & !staying;
                items = staying;
            }
            let next = if region.repeats { (part + 1) % end } else { part + 1 };
            self.regions[depth].waiting[next] |= self.run(&region.parts[part], items)?;
        }
        self.regions.pop().map(|open| open.waiting[end])
    }

    /// Steps a region's counter, and gives the work-items for which it was below the limit.
    fn count(&mut self, region: &Region, items: Items) -> Items {
        let counters = &mut self.variables[region.counter];
        let counting = region.counting;
        let step = |item: usize| {
            let steps = ((counters[item] as i32 - counting.first) / counting.step) as usize;
            counters[item] = counting.after(steps + 1);
            steps < region.limit
        };
        subset(items, members(items).map(step))
    }

    fn send(&mut self, items: Items, target: Target) {
        if let Target::Part { counter, part } = target {
            let open = self.regions.iter_mut().find(|open| open.region.counter == counter);
            open.expect("a jump is inside its region").waiting[part] |= items;
        }
    }

    fn effect(&mut self, statement: &Statement, items: Items) -> Option<()> {
        match statement {
            Statement::Exchange(..) if items.count_ones() as usize != self.program.group_size => return None,
            Statement::Assign(variable, value) | Statement::Exchange(variable, value) => {
                let values = self.values(value, items)?;
                self.assign(*variable, items, &values);
            }
            Statement::Hint(_) => {}
            Statement::Forget(variable) => self.poisoned[*variable] |= items,
            Statement::Store(place, value) => {
                let (ty, mut values) = (value.ty, self.values(value, items)?);
                self.hide_nans(place.node, ty.element, &mut values);
                let addresses = self.addresses(place, ty.bytes(), items)?;
                self.store(&addresses, ty, &values);
            }
            Statement::Copy { to, from, length, most } => {
                let lengths = self.below(to.node, operand::CONTENT, length, most + 1, items)?;
                let (sources, destinations) = (self.addresses(from, *most, items)?, self.addresses(to, *most, items)?);
                for (((source, from), (destination, to)), length) in sources.into_iter().zip(destinations).zip(lengths)
                {
                    let bytes = self.memories[source as usize][from..][..length as usize].to_vec();
                    self.memories[destination as usize][to..][..bytes.len()].copy_from_slice(&bytes);
                }
            }
            Statement::Fill { to, byte, length, most } => {
                let lengths = self.below(to.node, operand::CONTENT, length, most + 1, items)?;
                let (bytes, destinations) = (self.values(byte, items)?, self.addresses(to, *most, items)?);
                for (((memory, at), byte), length) in destinations.into_iter().zip(bytes).zip(lengths) {
                    self.memories[memory as usize][at..][..length as usize].fill(byte as u8);
                }
            }
            Statement::Atomic { op, place, value, expected, old } => {
                let (ty, values, expected) = (value.ty, self.values(value, items)?, self.values(expected, items)?);
                let addresses = self.addresses(place, ty.bytes(), items)?;
                let olds = self.load(&addresses, ty);
                let new = |index| semantics::atomic(*op, ty.element, olds[index], values[index], expected[index]);
                let mut news: Values = (0..olds.len()).map(new).collect();
                self.hide_nans(place.node, ty.element, &mut news);
                self.store(&addresses, ty, &news);
                old.iter().for_each(|&variable| self.assign(variable, items, &olds));
            }
            Statement::Accumulate(total, value) => {
                let (op, ty) = self.program.totals[*total];
                for value in self.values(value, items)? {
                    let bytes = &mut self.result.totals[8 * total..][..ty.bytes()];
                    write(bytes, semantics::atomic(op, ty.element, read(bytes), value, 0));
                }
            }
            Statement::If { .. }
            | Statement::Region(_)
            | Statement::Call(_)
            | Statement::Handover(_)
            | Statement::Jump { .. }
            | Statement::Switch { .. } => {
                unreachable!("control flow is not an effect")
            }
        }
        Some(())
    }

    fn assign(&mut self, variable: usize, items: Items, values: &[u128]) {
        let len = self.program.variables[variable].len;
        self.poisoned[variable] &= !items;
        for (item, value) in members(items).zip(values.chunks(len)) {
            self.variables[variable][item * len..][..len].copy_from_slice(value);
        }
    }

    fn test(&mut self, condition: &Expr, items: Items) -> Option<Items> {
        Some(subset(items, self.values(condition, items)?.into_iter().map(|value| value == 1)))
    }

    fn guard(&mut self, node: Node, operand: usize, guard: Guard, ty: Scalar, values: &mut [u128], firsts: &[u128]) {
        for (index, value) in values.iter_mut().enumerate() {
            let guarded = semantics::guard(guard, ty, *value, firsts.get(index).copied().unwrap_or(0));
            self.result.facts[node].guarded |= u8::from(guarded != *value) << operand;
            *value = guarded;
        }
    }

    fn hide_nans(&mut self, place: Node, ty: Scalar, values: &mut [u128]) {
        if ty.is_float() {
            self.guard(place, operand::CONTENT, Guard::Number, ty, values, &[]);
        }
    }

    fn below(&mut self, place: Node, operand: usize, value: &Expr, limit: usize, items: Items) -> Option<Values> {
        let mut values = self.values(value, items)?;
        self.guard(place, operand, Guard::Below(limit), value.ty.element, &mut values, &[]);
        Some(values)
    }

    /// Where each work-item finds `size` bytes.
    fn addresses(&mut self, place: &Place, size: usize, items: Items) -> Option<Vec<(Memory, usize)>> {
        let indices = self.below(place.node, operand::INDEX, &place.index, place.count, items)?;
        let (diverted, other) = match &place.route {
            Route::Generic { condition, other, .. } => (self.test(condition, items)?, *other),
            Route::Direct | Route::Buffer { .. } => (0, place.memory),
        };
        let owners = match &place.owner {
            Some(owner) => self.below(place.node, operand::OWNER, owner, self.program.group_size, items)?,
            None => members(items).map(|item| item as u128).collect(),
        };
        let address = |((item, index), owner): ((usize, u128), u128)| {
            let memory = if diverted >> item & 1 == 1 { other } else { place.memory };
            let (owner, slice) = match memory {
                Memory::Input => (0, self.program.input.len()),
                Memory::Constant => (0, SLICE_BYTES),
                Memory::Output => (owner as usize, self.program.output_bytes),
                Memory::Local | Memory::Private => (owner as usize, SLICE_BYTES),
            };
            let offset = place.offset + index as usize * place.stride;
            self.result.facts[place.node].address_bits |= offset;
            (offset + size <= slice).then_some((memory, owner * slice + offset))
        };
        members(items).zip(indices).zip(owners).map(address).collect()
    }

    fn load(&self, addresses: &[(Memory, usize)], ty: Type) -> Values {
        let bytes = |&(memory, at): &(Memory, usize)| &self.memories[memory as usize][at..][..ty.bytes()];
        addresses.iter().flat_map(|address| bytes(address).chunks(ty.element.bytes()).map(read)).collect()
    }

    fn store(&mut self, addresses: &[(Memory, usize)], ty: Type, values: &[u128]) {
        for (&(memory, at), elements) in addresses.iter().zip(values.chunks(ty.len)) {
            let slots = self.memories[memory as usize][at..].chunks_mut(ty.element.bytes());
            slots.zip(elements).for_each(|(bytes, &element)| write(bytes, element));
        }
    }

    fn values(&mut self, expr: &Expr, items: Items) -> Option<Values> {
        let (count, len) = (items.count_ones() as usize, expr.ty.len);
        let values = match &expr.kind {
            ExprKind::Constant(elements) => elements.repeat(count),
            ExprKind::Argument(index) => self.program.arguments[*index].1.repeat(count),
            ExprKind::Variable(variable) if self.poisoned[*variable] & items != 0 => return None,
            ExprKind::Variable(variable) => {
                let mut values = Vec::with_capacity(count * len);
                members(items).for_each(|item| values.extend(&self.variables[*variable][item * len..][..len]));
                values
            }
            ExprKind::ItemId => members(items).map(|item| item as u128).collect(),
            ExprKind::GroupId => vec![self.id as u128; count],
            ExprKind::Load(place) => {
                let addresses = self.addresses(place, expr.ty.bytes(), items)?;
                self.load(&addresses, expr.ty)
            }
            ExprKind::Apply { op, operands, promises } => {
                let mut inputs: Vec<Values> = Vec::with_capacity(operands.len());
                for (index, operand) in operands.iter().enumerate() {
                    let mut values = self.values(operand, items)?;
                    if let Some(guard) = op.guard(index, operands[0].ty, expr.ty) {
                        let firsts = inputs.first().map_or(&[][..], Vec::as_slice);
                        self.guard(expr.node, index, guard, operand.ty.element, &mut values, firsts);
                    }
                    inputs.push(values);
                }
                match op {
                    Op::Each(op) => self.each(*op, expr, operands[0].ty.element, *promises, &inputs),
                    Op::CrossLane(op) => self.cross_lane(*op, &inputs, items)?,
                    Op::MatrixProduct | Op::ExactProduct(_) if items != u64::MAX.into() => return None,
                    Op::MatrixProduct => lanes::matrix_product(&inputs[0], &inputs[1], &inputs[2]),
                    Op::ExactProduct(product) => matrix::apply(*product, [&inputs[0], &inputs[1], &inputs[2]])?,
                    _ => rearrange(op, operands[0].ty, expr.ty, inputs),
                }
            }
        };
        self.result.facts[expr.node].sample = values[0];
        Some(values)
    }

    fn each(&mut self, op: Elementwise, expr: &Expr, from: Scalar, promises: bool, inputs: &[Values]) -> Values {
        let (promises, to) = (if promises { op.promises() } else { &[] }, expr.ty.element);
        let element = |index: usize| {
            let operands = [0, 1, 2].map(|operand| inputs.get(operand).map_or(0, |values| values[index]));
            let result = semantics::apply(op, from, to, operands);
            for &promise in promises {
                let kept = semantics::keeps(promise, op, [from, to], operands, result);
                self.result.facts[expr.node].broken |= u16::from(!kept) << promise as u32;
            }
            result
        };
        (0..inputs[0].len()).map(element).collect()
    }

    fn cross_lane(&self, op: CrossLane, inputs: &[Values], items: Items) -> Option<Values> {
        let mut operands = [None; Items::BITS as usize];
        for (index, item) in members(items).enumerate() {
            operands[item] = Some([inputs[0][index], inputs.get(1).map_or(0, |values| values[index])]);
        }
        let size = self.wave_size;
        members(items).map(|item| lanes::apply(op, &operands[item - item % size..][..size], item % size)).collect()
    }
}

/// The operations that move elements about. `from` is the type of the first operand.
fn rearrange(op: &Op, from: Type, to: Type, mut inputs: Vec<Values>) -> Values {
    let firsts = inputs[0].chunks(from.len);
    match op {
        Op::Select => {
            let chosen = |index: usize| inputs[2 - inputs[0][index / (to.len / from.len)] as usize][index];
            (0..inputs[1].len()).map(chosen).collect()
        }
        Op::Bitcast => firsts.flat_map(|elements| reinterpret(elements, from.element, to)).collect(),
        Op::Build => (0..inputs[0].len()).flat_map(|item| inputs.iter().map(move |values| values[item])).collect(),
        Op::Extract => firsts.zip(&inputs[1]).map(|(elements, &index)| elements[index as usize]).collect(),
        Op::Insert => {
            let mut vectors = inputs.remove(0);
            for ((vector, &element), &index) in vectors.chunks_mut(to.len).zip(&inputs[0]).zip(&inputs[1]) {
                vector[index as usize] = element;
            }
            vectors
        }
        Op::Shuffle(mask) => firsts
            .zip(inputs[1].chunks(from.len))
            .flat_map(|(low, high)| mask.iter().map(move |&index| [low, high][index / from.len][index % from.len]))
            .collect(),
        Op::Reduce(op) => firsts.map(|elements| reduce(*op, to.element, elements)).collect(),
        Op::Each(_) | Op::CrossLane(_) | Op::MatrixProduct | Op::ExactProduct(_) => {
            unreachable!("{op:?} moves no elements")
        }
    }
}

fn reduce(op: IntOp, ty: Scalar, elements: &[u128]) -> u128 {
    elements[1..]
        .iter()
        .fold(elements[0], |sum, &element| semantics::apply(Elementwise::Int(op), ty, ty, [sum, element, 0]))
}

fn reinterpret(elements: &[u128], from: Scalar, to: Type) -> impl Iterator<Item = u128> {
    let (old, new) = (from.bits() as usize, to.element.bits() as usize);
    (0..to.len).map(move |index| {
        let start = index * new;
        let overlapping = elements.iter().enumerate().take((start + new).div_ceil(old)).skip(start / old);
        let value = overlapping.fold(0, |value, (source, element)| {
            let position = source * old;
            value | element >> start.saturating_sub(position) << position.saturating_sub(start)
        });
        value & to.element.mask()
    })
}
