//! Rules for building vectors and composites, and taking them apart.

use comber_mir::{Constant, G, Operand, Type, VReg};
use smallvec::SmallVec;

use super::{Combiner, NO_FLAGS, Node};

/// A chain of insertions becomes a `Build` at each step, which is quadratic in this.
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
    fn lane(&self, index: VReg, vector: Type) -> Option<u32> {
        let lane = self.func.bits_of(index)?;
        if lane < vector.lanes().into() { Some(lane as u32) } else { None }
    }

    fn scalar_element(&self, value: VReg) -> Element {
        self.func.constant_of(value).map_or(Element::Scalar(value), Element::Constant)
    }

    /// Follows an element back through the instructions that only move it. Returns `None` if they are too many.
    fn element(&self, mut vector: VReg, mut lane: u32) -> Option<Element> {
        for _ in 0..MAX_HOPS {
            if let Some(constant) = self.func.constant_of(vector) {
                return Some(Element::Constant(constant));
            }
            let here = Element::Lane(vector, lane);
            let Some(def) = self.func.def_inst(vector) else { return Some(here) };
            let data = &self.func[def];
            match data.generic() {
                Some(G::Build) => return Some(self.scalar_element(data.arg(lane as usize))),
                Some(G::InsertElement) => match self.lane(data.arg(2), self.ty(vector)) {
                    Some(inserted) if inserted == lane => return Some(self.scalar_element(data.arg(1))),
                    Some(_) => vector = data.arg(0),
                    None => return Some(here),
                },
                Some(G::Shuffle) => {
                    let Ok(index) = u32::try_from(data.imm_arg(2 + lane as usize)) else {
                        return Some(Element::Constant(Constant::Undef));
                    };
                    let lanes = self.ty(data.arg(0)).lanes();
                    vector = data.arg((index / lanes) as usize);
                    lane = index % lanes;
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
                Some(self.make(G::ExtractElement, NO_FLAGS, node.ty, &[vector.into(), index.into()]))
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
    fn extracted_lane(&self, value: VReg, ty: Type) -> Option<Element> {
        let extract = self.func.def_if(value, G::ExtractElement)?;
        Some(Element::Lane(extract.arg(0), self.lane(extract.arg(1), ty)?))
    }

    fn insert_element(&mut self, node: Node) -> Option<VReg> {
        let lane = self.lane(self.func[node.inst].arg(2), node.ty)?;
        let is_there_already = self.extracted_lane(node.right, node.ty) == Some(Element::Lane(node.left, lane));
        if self.func.is_undef(node.right) || is_there_already {
            return Some(node.left);
        }
        if node.ty.lanes() > MAX_BUILT_LANES {
            return None;
        }
        let mut elements: SmallVec<[Operand; 16]> = match self.func.constant_of(node.left) {
            Some(constant) => {
                let element = self.func.constant(node.ty.element(), constant);
                SmallVec::from_elem(element.into(), node.ty.lanes() as usize)
            }
            None => self.func.def_if(node.left, G::Build)?.args().into(),
        };
        elements[lane as usize] = node.right.into();
        Some(self.make(G::Build, NO_FLAGS, node.ty, &elements))
    }

    fn shuffle(&mut self, node: Node) -> Option<VReg> {
        let lanes = 0..node.ty.lanes();
        let elements: SmallVec<[Element; 16]> =
            lanes.map(|lane| self.element(node.result, lane)).collect::<Option<_>>()?;
        if let Some(whole) = self.whole_vector(node.ty, elements.iter().copied()) {
            return Some(whole);
        }
        let mut values = SmallVec::<[Operand; 16]>::new();
        for element in elements {
            values.push(self.existing(element, node.ty.element())?.into());
        }
        Some(self.make(G::Build, NO_FLAGS, node.ty, &values))
    }

    /// The vector of type `ty` that has these elements in order, where they are defined.
    fn whole_vector(&self, ty: Type, elements: impl Iterator<Item = Element>) -> Option<VReg> {
        let mut whole = None;
        for (position, element) in (0..).zip(elements) {
            if element == Element::Constant(Constant::Undef) {
                continue;
            }
            let Element::Lane(vector, lane) = element else { return None };
            if lane != position || whole.is_some_and(|earlier| earlier != vector) {
                return None;
            }
            whole = Some(vector);
        }
        whole.filter(|&whole| self.ty(whole) == ty)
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
        self.whole_vector(node.ty, data.uses().map(source))
    }

    /// Turns a wide element of a bitcast vector, cast back to a vector of the original elements, into a shuffle.
    pub(super) fn subvector(&mut self, extract: Node, ty: Type) -> Option<VReg> {
        let whole = self.node_if(extract.left, G::Bitcast)?.left;
        if !ty.is_vector() || !self.ty(whole).is_vector() || self.ty(whole).element() != ty.element() {
            return None;
        }
        let first = self.lane(extract.right, self.ty(extract.left))? * ty.lanes();
        let mut operands = vec![whole.into(), self.func.undef(self.ty(whole)).into()];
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
