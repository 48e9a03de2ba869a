//! Prints waves with different jobs. No path leads from the producers' stores to the consumers' load.

use super::amdgpu::GLOBAL_POINTER;
use super::blocks::Label;
use super::{Pointer, Printer};
use crate::program::Handover;
use crate::types::Type;

fn scope(handover: &Handover) -> &'static str {
    if handover.device_scope { "syncscope(\"agent\")" } else { "syncscope(\"workgroup\")" }
}

impl<'p> Printer<'p> {
    pub(super) fn hand_over(&mut self, handover: &'p Handover) {
        if handover.flag.is_some() {
            self.barrier();
        }
        let mut item = self.emit(Type::I32, format_args!("add i32 %item, 0"));
        if !handover.looks_divergent {
            item = self.call(Type::I32, "llvm.amdgcn.readfirstlane", &[item]);
        }
        let test = if handover.first_produce == handover.consumers_come_first { "uge" } else { "ult" };
        let condition = self.emit(Type::BOOL, format_args!("icmp {test} {item}, {}", Handover::BOUNDARY));
        let then = self.new_label();
        let otherwise = self.new_label();
        let join = self.new_label();
        self.branch(&condition, then, otherwise);
        if handover.consumers_come_first {
            self.consume(handover, then, join);
            self.produce(handover, otherwise, join);
        } else {
            self.produce(handover, then, join);
            self.consume(handover, otherwise, join);
        }
        self.enter(join);
        self.barrier();
        if let Some(offset) = handover.flag {
            let own = self.define(format_args!("getelementptr i8, {GLOBAL_POINTER} %own.output, i32 {offset}"));
            self.line(format_args!("store i32 0, {GLOBAL_POINTER} {own}"));
        }
    }

    fn produce(&mut self, handover: &'p Handover, start: Label, join: Label) {
        self.enter(start);
        self.body(&handover.work);
        match handover.flag {
            Some(offset) => self.raise_flag(handover, offset),
            None => self.barrier(),
        }
        self.goto(join);
    }

    fn consume(&mut self, handover: &Handover, start: Label, join: Label) {
        self.enter(start);
        match handover.flag {
            Some(offset) => self.await_flag(handover, offset),
            None => self.barrier(),
        }
        self.assign(handover.variable, &handover.value);
        self.goto(join);
    }

    fn flag(&mut self, offset: usize) -> Pointer {
        self.emit_pointer(
            GLOBAL_POINTER,
            format_args!("getelementptr i8, {GLOBAL_POINTER} %group.output, i32 {offset}"),
        )
    }

    fn raise_flag(&mut self, handover: &Handover, offset: usize) {
        let flag = self.flag(offset);
        let scope = scope(handover);
        if handover.by_fences {
            self.line(format_args!("fence {scope} release"));
            self.define(format_args!("atomicrmw add {flag}, i32 1 {scope} monotonic"));
        } else {
            self.define(format_args!("atomicrmw add {flag}, i32 1 {scope} release"));
        }
    }

    fn await_flag(&mut self, handover: &Handover, offset: usize) {
        let flag = self.flag(offset);
        let scope = scope(handover);
        let rest = self.program.group_size - Handover::BOUNDARY;
        let producers = if handover.first_produce { Handover::BOUNDARY } else { rest };
        let ordering = if handover.by_fences { "monotonic" } else { "acquire" };
        let spin = self.new_label();
        let done = self.new_label();
        self.goto(spin);
        self.enter(spin);
        let count = self.emit(Type::I32, format_args!("load atomic i32, {flag} {scope} {ordering}, align 4"));
        let is_done = self.emit(Type::BOOL, format_args!("icmp eq {count}, {producers}"));
        self.branch(&is_done, done, spin);
        self.enter(done);
        if handover.by_fences {
            self.line(format_args!("fence {scope} acquire"));
        }
    }
}
