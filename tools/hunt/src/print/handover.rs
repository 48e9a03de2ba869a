//! Prints waves with different jobs. No path leads from the producers' stores to the consumers' load.

use super::Printer;
use super::amdgpu::GLOBAL_POINTER;
use crate::program::Handover;
use crate::types::Type;

/// The bits of [`Handover::manner`].
const DEVICE_SCOPE: usize = 1;
const BY_FENCES: usize = 2;
const CONSUMERS_COME_FIRST: usize = 4;
/// With both of these, the compiler cannot tell that the branch is uniform.
const LOOKS_DIVERGENT: usize = 8 | 16;

fn has(handover: &Handover, manner: usize) -> bool {
    handover.manner & manner == manner
}

fn scope(handover: &Handover) -> &'static str {
    if has(handover, DEVICE_SCOPE) { "syncscope(\"agent\")" } else { "syncscope(\"workgroup\")" }
}

impl<'p> Printer<'p> {
    pub(super) fn hand_over(&mut self, handover: &'p Handover) {
        if handover.flag.is_some() {
            self.barrier();
        }
        let mut item = self.emit(Type::I32, format_args!("add i32 %item, 0"));
        if !has(handover, LOOKS_DIVERGENT) {
            item = self.call(Type::I32, "llvm.amdgcn.readfirstlane", &[item]);
        }
        let consumers_come_first = has(handover, CONSUMERS_COME_FIRST);
        let test = if handover.first_produce == consumers_come_first { "uge" } else { "ult" };
        let condition = self.emit(Type::BOOL, format_args!("icmp {test} {item}, {}", Handover::BOUNDARY));
        let [then, otherwise, join] = [(); 3].map(|()| self.new_label());
        self.branch(&condition, then, otherwise);
        for (label, consumes) in [(then, consumers_come_first), (otherwise, !consumers_come_first)] {
            self.enter(label, &[]);
            if consumes {
                self.await_producers(handover);
                self.assign(handover.variable, &handover.value);
            } else {
                self.body(&handover.work);
                self.tell_consumers(handover);
            }
            self.goto(join);
        }
        self.enter(join, &[]);
        self.barrier();
        if let Some(offset) = handover.flag {
            let own = self.define(format_args!("getelementptr i8, {GLOBAL_POINTER} %own.output, i32 {offset}"));
            self.line(format_args!("store i32 0, {GLOBAL_POINTER} {own}"));
        }
    }

    fn flag(&mut self, offset: usize) -> String {
        let flag = self.define(format_args!("getelementptr i8, {GLOBAL_POINTER} %group.output, i32 {offset}"));
        format!("{GLOBAL_POINTER} {flag}")
    }

    fn tell_consumers(&mut self, handover: &Handover) {
        let Some(offset) = handover.flag else { return self.barrier() };
        let flag = self.flag(offset);
        let scope = scope(handover);
        if has(handover, BY_FENCES) {
            self.line(format_args!("fence {scope} release"));
            self.define(format_args!("atomicrmw add {flag}, i32 1 {scope} monotonic"));
        } else {
            self.define(format_args!("atomicrmw add {flag}, i32 1 {scope} release"));
        }
    }

    fn await_producers(&mut self, handover: &Handover) {
        let Some(offset) = handover.flag else { return self.barrier() };
        let flag = self.flag(offset);
        let scope = scope(handover);
        let rest = self.program.group_size - Handover::BOUNDARY;
        let producers = if handover.first_produce { Handover::BOUNDARY } else { rest };
        let ordering = if has(handover, BY_FENCES) { "monotonic" } else { "acquire" };
        let [spin, done] = [(); 2].map(|()| self.new_label());
        self.goto(spin);
        self.enter(spin, &[]);
        let count = self.emit(Type::I32, format_args!("load atomic i32, {flag} {scope} {ordering}, align 4"));
        let is_done = self.emit(Type::BOOL, format_args!("icmp eq {count}, {producers}"));
        self.branch(&is_done, done, spin);
        self.enter(done, &[]);
        if has(handover, BY_FENCES) {
            self.line(format_args!("fence {scope} acquire"));
        }
    }
}
