//! Rules for building vectors and composites, and taking them apart.

use comber_mir::{Constant, G, Operand, Type, VReg};

use super::{Combiner, NO_FLAGS, Node};

/// A chain of insertions becomes a `Build` at each step that has other users, which is quadratic in this.
const MAX_BUILT_LANES: u32 = 64;
/// How many insertions or shuffles an element is followed through.
const MAX_HOPS: usize = 512;

/// Where an element of a vector comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Constant(Constant),
    Scalar(VReg),
    Lane(VReg, u32),
}

impl Combiner<'_, '_> {
    pub(super) fn aggregate(&mut self, node: Node) -> Option<VReg> {
        match node.opcode {
            G::ExtractElement => self.extract_element(node),
            G::InsertElement => self.insert_element(node),
            G::Shuffle => self.shuffle(node),
            G::ExtractValue => self.extract_value(node),
            G::InsertValue => self.insert_value(node),
            _ => self.build_vector(node),
        }
    }

    /// A constant index that lies within a vector.
    #[inline]
    fn lane(&self, index: VReg, vector: Type) -> Option<u32> {
        let lane = self.func.bits_of(index)?;
        if lane < vector.lanes().into() { Some(lane as u32) } else { None }
    }

    #[inline]
    fn scalar_element(&self, value: VReg) -> Element {
        self.func.constant_of(value).map_or(Element::Scalar(value), Element::Constant)
    }

    /// Follows an element back through the instructions that only move it. Returns `None` if they are too many.
    #[inline]
    fn element(&self, vector: VReg, lane: u32) -> Option<Element> {
        match self.node(vector) {
            Some(node) if !matches!(node.opcode, G::Build | G::InsertElement | G::Shuffle) => {
                Some(Element::Lane(vector, lane))
            }
            _ => self.moved_element(vector, lane),
        }
    }

    fn moved_element(&self, mut vector: VReg, mut lane: u32) -> Option<Element> {
        for _ in 0..MAX_HOPS {
            let here = Element::Lane(vector, lane);
            let Some(node) = self.node(vector) else {
                return Some(self.func.constant_of(vector).map_or(here, Element::Constant));
            };
            match node.opcode {
                G::Build => return Some(self.scalar_element(self.func[node.inst].arg(lane as usize))),
                G::InsertElement => match self.inserted_lane(node) {
                    Some(inserted) if inserted == lane => return Some(self.scalar_element(node.right)),
                    Some(_) => vector = node.left,
                    None => return Some(here),
                },
                G::Shuffle => {
                    let Ok(index) = u32::try_from(self.func[node.inst].imm_arg(2 + lane as usize)) else {
                        return Some(Element::Constant(Constant::Undef));
                    };
                    let lanes = self.ty(node.left).lanes();
                    (vector, lane) = if index < lanes { (node.left, index) } else { (node.right, index - lanes) };
                }
                _ => return Some(here),
            }
        }
        None
    }

    /// An element as a value, if that takes no instruction.
    fn existing(&mut self, element: Element, ty: Type) -> Option<VReg> {
        match element {
            Element::Constant(constant) => Some(self.func.constant(ty, constant)),
            Element::Scalar(value) => Some(value),
            Element::Lane(..) => None,
        }
    }

    fn extract_element(&mut self, node: Node) -> Option<VReg> {
        if let Some(constant) = self.func.constant_of(node.left) {
            return Some(self.func.constant(node.ty, constant));
        }
        let lane = self.lane(node.right, self.ty(node.left))?;
        match self.element(node.left, lane)? {
            Element::Lane(vector, lane) if vector != node.left || self.ty(node.right) != Type::I32 => {
                let index = self.func.int(Type::I32, lane.into());
                self.change_operands(node, NO_FLAGS, vector, index);
                self.element_of_bitcast(vector, lane)
            }
            Element::Lane(vector, lane) => self.element_of_bitcast(vector, lane),
            element => self.existing(element, node.ty),
        }
    }

    /// An element of a bitcast that keeps the number of elements, as a bitcast of a value that exists.
    fn element_of_bitcast(&mut self, vector: VReg, lane: u32) -> Option<VReg> {
        let cast = self.node_if(vector, G::Bitcast)?;
        let from = self.ty(cast.left);
        if from.lanes() != cast.ty.lanes() {
            return None;
        }
        let element = if from.is_vector() { self.element(cast.left, lane)? } else { Element::Scalar(cast.left) };
        let value = self.existing(element, from.element())?;
        Some(self.convert(G::Bitcast, cast.ty.element(), value))
    }

    /// The vector and the lane that a scalar was extracted from, if that lane lies within a vector of type `ty`.
    #[inline]
    fn extracted_lane(&self, value: VReg, ty: Type) -> Option<Element> {
        let extract = self.node_if(value, G::ExtractElement)?;
        Some(Element::Lane(extract.left, self.lane(extract.right, ty)?))
    }

    #[inline]
    fn inserted_lane(&self, insertion: Node) -> Option<u32> {
        self.lane(self.func[insertion.inst].arg(2), insertion.ty)
    }

    fn insert_element(&mut self, node: Node) -> Option<VReg> {
        let lane = self.inserted_lane(node)?;
        let is_there_already = self.extracted_lane(node.right, node.ty) == Some(Element::Lane(node.left, lane));
        let changes_nothing = self.func.is_undef(node.right) || is_there_already;
        // Of a chain in which each step serves only the next, only the last becomes a `Build`.
        if self.is_only_inserted_into(node.result) {
            self.values[node.result].is_pending = true;
            return if changes_nothing { Some(node.left) } else { None };
        }
        if changes_nothing {
            return Some(self.build_chain(node.left).unwrap_or(node.left));
        }
        self.build_chain(node.result)
    }

    fn is_only_inserted_into(&self, vector: VReg) -> bool {
        self.values[vector].is_inserted_into && self.has_one_use(vector)
    }

    /// The vector that some insertions make of a constant or of a `Build`, as one `Build`.
    fn build_chain(&mut self, vector: VReg) -> Option<VReg> {
        let mut step = self.node_if(vector, G::InsertElement)?;
        let ty = step.ty;
        if ty.lanes() > MAX_BUILT_LANES {
            return None;
        }
        let mut inserted = self.scratch.list_for(ty.lanes() as usize);
        loop {
            inserted.push((self.inserted_lane(step)?, step.right));
            match self.node_if(step.left, G::InsertElement) {
                Some(earlier) if self.values[step.left].is_pending && inserted.len() < MAX_HOPS => step = earlier,
                _ => break,
            }
        }
        let elements = match self.func.constant_of(step.left) {
            Some(constant) => {
                let element = self.func.constant(ty.element(), constant);
                self.scratch.slice_of(element.into(), ty.lanes() as usize)
            }
            None => self.scratch.copy(self.func.def_if(step.left, G::Build)?.args()),
        };
        for &(lane, element) in inserted.iter().rev() {
            elements[lane as usize] = element.into();
        }
        Some(self.make(G::Build, NO_FLAGS, ty, elements))
    }

    fn shuffle(&mut self, node: Node) -> Option<VReg> {
        let elements = (0..node.ty.lanes()).map(|lane| self.moved_element(node.result, lane));
        if let Some(whole) = self.whole_vector(node.ty, elements) {
            return Some(whole);
        }
        let mut values = self.scratch.list();
        for lane in 0..node.ty.lanes() {
            let element = self.moved_element(node.result, lane)?;
            let value = self.existing(element, node.ty.element())?;
            values.reserve((node.ty.lanes() - lane) as usize);
            values.push(value.into());
        }
        Some(self.make(G::Build, NO_FLAGS, node.ty, &values))
    }

    /// The vector of type `ty` that has these elements in order, where they are defined and could be followed.
    fn whole_vector(&self, ty: Type, elements: impl Iterator<Item = Option<Element>>) -> Option<VReg> {
        let mut whole = None;
        for (position, element) in (0..).zip(elements) {
            let element = element?;
            if element == Element::Constant(Constant::Undef) {
                continue;
            }
            let Element::Lane(vector, lane) = element else { return None };
            if lane != position || self.ty(vector) != ty || whole.is_some_and(|earlier| earlier != vector) {
                return None;
            }
            whole = Some(vector);
        }
        whole
    }

    fn build_vector(&mut self, node: Node) -> Option<VReg> {
        if !node.ty.is_vector() {
            return None;
        }
        let data = &self.func[node.inst];
        if let Some(constant @ (Constant::Bits(_) | Constant::Undef)) = self.func.constant_of(node.left)
            && data.uses().all(|element| element == node.left)
        {
            return Some(self.func.constant(node.ty, constant));
        }
        let source = |value: VReg| self.extracted_lane(value, node.ty).unwrap_or_else(|| self.scalar_element(value));
        self.whole_vector(node.ty, data.uses().map(source).map(Some))
    }

    /// Turns a wide element of a bitcast vector, cast back to a vector of the original elements, into a shuffle.
    pub(super) fn subvector(&mut self, extract: Node, ty: Type) -> Option<VReg> {
        let whole = self.node_if(extract.left, G::Bitcast)?.left;
        if !ty.is_vector() || !self.ty(whole).is_vector() || self.ty(whole).element() != ty.element() {
            return None;
        }
        let first = self.lane(extract.right, self.ty(extract.left))? * ty.lanes();
        let mut operands = self.scratch.list_for(2 + ty.lanes() as usize);
        operands.push(whole.into());
        operands.push(self.func.undef(self.ty(whole)).into());
        operands.extend((first..first + ty.lanes()).map(|lane| Operand::Imm(lane.into())));
        Some(self.make(G::Shuffle, NO_FLAGS, ty, &operands))
    }

    /// Skips an insertion that this one overwrites. Filling a nested aggregate makes a chain of those.
    fn insert_value(&mut self, node: Node) -> Option<VReg> {
        let index = self.imm(node, 2);
        let overwritten = self.node_if(node.left, G::InsertValue).filter(|&inner| self.imm(inner, 2) == index)?;
        let operands = [overwritten.left.into(), node.right.into(), i64::from(index).into()];
        Some(self.make(G::InsertValue, NO_FLAGS, node.ty, &operands))
    }

    fn extract_value(&mut self, node: Node) -> Option<VReg> {
        let index = self.imm(node, 1);
        let mut composite = node.left;
        for _ in 0..MAX_HOPS {
            let Some(insert) = self.node_if(composite, G::InsertValue) else { break };
            if self.imm(insert, 2) == index {
                return Some(insert.right);
            }
            composite = insert.left;
        }
        if let Some(constant) = self.func.constant_of(composite) {
            return Some(self.func.constant(node.ty, constant));
        }
        self.func.def_if(composite, G::Build).map(|build| build.arg(index as usize))
    }
}
