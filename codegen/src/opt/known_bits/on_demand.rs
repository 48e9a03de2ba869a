//! Known bits for a pass that asks about few values. Only what those depend on is analysed, each instruction once.

use comber_mir::analysis::DomTree;
use comber_mir::{Block, Function, G, List, Scratch, VReg};

use super::{Bits, KnownBitsIn, Rule, rule_of, step_of, tracked_width};
use crate::node::Node;

/// Finds what [`KnownBits`](super::KnownBits) would, when it is asked.
pub struct BitsOnDemand<'s> {
    dom: &'s DomTree,
    known: KnownBitsIn<'s>,
    /// Each instruction waits for those above it, which come earlier in reverse postorder.
    waiting: List<'s, Node>,
}

impl<'s> BitsOnDemand<'s> {
    /// `dom` is that of the wave's graph.
    pub fn new(func: &Function, dom: &'s DomTree, scratch: &'s Scratch) -> Self {
        const USUAL_DEPTH: usize = 64;
        BitsOnDemand {
            dom,
            known: KnownBitsIn::empty(func.vreg_slots(), scratch),
            waiting: scratch.list_for(USUAL_DEPTH),
        }
    }

    /// What is known of `reg`. The instructions that it depends on must still be generic.
    pub fn find(&mut self, func: &Function, reg: VReg) -> Option<Bits> {
        self.ask(func, reg);
        while let Some(&node) = self.waiting.last() {
            let count = self.waiting.len();
            self.ask_for_operands(func, &node);
            if self.waiting.len() > count {
                continue;
            }
            self.waiting.pop();
            self.known.learn(func, &node);
            if self.known.recorded(node.result).is_none() {
                self.known.set(node.result, Bits::unknown(node.ty.bits()));
            }
        }
        self.known.of(func, reg)
    }

    /// What it has found, which holds whatever becomes of the instructions.
    pub(crate) fn into_known(self) -> KnownBitsIn<'s> {
        self.known
    }

    /// Makes the definition of a value wait its turn, if something may be learnt from it.
    #[inline]
    fn ask(&mut self, func: &Function, reg: VReg) {
        if self.known.recorded(reg).is_none()
            && tracked_width(func.ty(reg)).is_some()
            && let Some(def) = func.def_inst(reg)
            && let Some(node) = Node::of(func, def, &func[def])
            && rule_of(node.opcode) != Rule::None
        {
            self.waiting.push(node);
        }
    }

    fn ask_for_operands(&mut self, func: &Function, node: &Node) {
        let data = &func[node.inst];
        match node.opcode {
            // Its address tells nothing.
            G::Load => {}
            G::Phi => {
                for value in data.uses() {
                    let needed = step_of(func, node.result, value).map_or(value, |add| add.arg(1));
                    if self.comes_before(func, needed, data.block()) {
                        self.ask(func, needed);
                    }
                }
            }
            _ => {
                for value in data.uses() {
                    self.ask(func, value);
                }
            }
        }
    }

    fn comes_before(&self, func: &Function, value: VReg, block: Block) -> bool {
        func.def_inst(value).is_some_and(|def| self.dom.rpo_index(func[def].block()) < self.dom.rpo_index(block))
    }
}
