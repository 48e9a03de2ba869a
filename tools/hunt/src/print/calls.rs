//! Prints a [`Call`] as real functions, which take the variables so far and give back those that they assign.

use super::{Printer, Value, assigned_in};
use crate::program::{Call, Memory, Shape, Statement, Variable};
use crate::random::Random;
use crate::types::{Scalar, Type};

/// How the functions of one call take and give their values.
struct Interface {
    name: String,
    /// The kernel's own values, as both parameters and arguments.
    shared: Vec<String>,
    /// For each variable, its attribute; `None` if it is passed `byval`.
    attributes: Vec<Option<&'static str>>,
    results: Vec<Variable>,
    result_type: String,
    returned: Returned,
    /// The type of a pointer into the stack.
    private: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Returned {
    AsValue,
    InObject,
    /// In an object whose size is known only when the call is made.
    InDynamicObject,
}

impl Interface {
    fn signature(&self, buffer: &str, variables: Vec<String>) -> (&str, String) {
        let buffer = (self.returned != Returned::AsValue)
            .then(|| format!("{} sret({}) {buffer}", self.private, self.result_type));
        let result = if buffer.is_some() { "void" } else { &self.result_type };
        (result, buffer.into_iter().chain(self.shared.iter().cloned()).chain(variables).collect::<Vec<_>>().join(", "))
    }

    fn passed(&self, variable: Variable, ty: Type, name: &str) -> String {
        match self.attributes[variable] {
            Some(attribute) => format!("{ty}{attribute} {name}"),
            None => format!("{} byval({ty}) {name}", self.private),
        }
    }
}

impl<'p> Printer<'p> {
    pub(super) fn outline(&mut self, call: &'p Call, statement: &Statement) {
        let interface = self.interface(call, statement);
        let (first, second) = (format!("@{}", interface.name), format!("@{}.other", interface.name));
        let callee = match &call.shape {
            Shape::Plain => {
                self.function(&first, &interface, |callee| call.parts.iter().for_each(|part| callee.body(part)));
                first.into()
            }
            Shape::Indirect { condition } => {
                self.function(&first, &interface, |callee| callee.body(&call.parts[0]));
                self.function(&second, &interface, |callee| callee.body(&call.parts[1]));
                let condition = self.expr(condition);
                self.define(format_args!("select {condition}, ptr {first}, ptr {second}"))
            }
            &Shape::Recursive { level, ref depth } => {
                self.function(&first, &interface, |callee| callee.recur(call, level, &interface));
                let depth = self.expr(depth);
                let depth = self.emit(Type::I32, format_args!("and {depth}, {}", Shape::DEEPEST));
                self.write(level, depth);
                first.into()
            }
        };
        self.invoke(&callee, &interface);
    }

    fn interface(&mut self, call: &Call, statement: &Statement) -> Interface {
        let (random, program) = (&mut Random(call.manner), self.program);
        let (in_registers, by_value) = (random.pick(&[0, 50, 100]), random.pick(&[0, 0, 20]));
        let [global, private] = [Memory::Input, Memory::Private].map(|memory| self.pointer_type(memory));
        let buffers = ["input", "output", "totals"].map(|name| (global.to_owned(), format!("%{name}")));
        let values = program.arguments.iter().enumerate();
        let values = values.map(|(index, (ty, _))| (ty.to_string(), format!("%argument{index}")));
        let uniform = |(ty, name)| format!("{ty}{} {name}", if random.percent(in_registers) { " inreg" } else { "" });
        let mut shared: Vec<String> = buffers.into_iter().chain(values).map(uniform).collect();
        shared.push(format!("{private} %private"));
        self.used.push(Memory::Private);

        let attribute = |ty: &Type| match ty.element {
            _ if random.percent(by_value) => None,
            Scalar::Int(..32) if ty.len == 1 => Some(random.pick(&["", " signext", " zeroext"])),
            _ => Some(""),
        };
        let attributes = program.variables[..call.variables].iter().map(attribute).collect();
        let mut results = assigned_in(statement);
        results.sort_unstable();
        results.dedup();
        let types: Vec<String> = results.iter().map(|&variable| program.variables[variable].to_string()).collect();
        let (name, result_type) = (format!("{}.f{}", self.name, call.node), format!("{{ {} }}", types.join(", ")));
        let returned =
            random.pick(&[Returned::AsValue, Returned::AsValue, Returned::InObject, Returned::InDynamicObject]);
        let returned =
            if returned == Returned::InDynamicObject && !self.is_amdgpu() { Returned::InObject } else { returned };
        Interface { name, shared, attributes, results, result_type, returned, private }
    }

    fn function(&mut self, name: &str, interface: &Interface, body: impl FnOnce(&mut Printer<'p>)) {
        let (mut callee, mut parameters, private) = (self.for_callee(), Vec::new(), interface.private);
        for (variable, &ty) in self.program.variables[..interface.attributes.len()].iter().enumerate() {
            let name = format!("%parameter{variable}");
            parameters.push(interface.passed(variable, ty, &name));
            let value = match interface.attributes[variable] {
                Some(_) => Value { ty, name: name.into() },
                None => callee.emit(ty, format_args!("load {ty}, {private} {name}")),
            };
            callee.write(variable, value);
        }
        body(&mut callee);
        let (ty, mut result) = (&interface.result_type, "poison".into());
        for (index, &variable) in interface.results.iter().enumerate() {
            let value = callee.read(variable);
            result = callee.define(format_args!("insertvalue {ty} {result}, {value}, {index}"));
        }
        match interface.returned {
            Returned::AsValue => callee.line(format_args!("ret {ty} {result}")),
            _ => callee.line(format_args!("store {ty} {result}, {private} %result\n  ret void")),
        }
        let (result, parameters) = interface.signature("%result", parameters);
        let header = format!("define internal {result} {name}({parameters}) noinline convergent{}", self.limits());
        self.functions += &format!("{}{header} {{\n{}", callee.functions, callee.blocks_text());
        self.used.extend(callee.used);
    }

    fn recur(&mut self, call: &'p Call, level: Variable, interface: &Interface) {
        self.body(&call.parts[0]);
        let (own, [deeper, join]) = (self.read(level), [self.new_label(), self.new_label()]);
        let recurs = self.emit(Type::BOOL, format_args!("icmp ne {own}, 0"));
        self.branch(&recurs, deeper, join);
        self.enter(deeper, &[]);
        let next = self.emit(Type::I32, format_args!("sub {own}, 1"));
        self.write(level, next);
        self.invoke(&format!("@{}", interface.name), interface);
        self.write(level, own);
        self.goto(join);
        self.enter(join, &[]);
        self.body(&call.parts[1]);
    }

    fn stack_object(&mut self, ty: &str, align: usize) -> String {
        let name = self.fresh_name();
        self.objects += &format!("  {name} = alloca {ty}, align {align}, {}\n", self.stack());
        name.to_string()
    }

    fn invoke(&mut self, callee: &str, interface: &Interface) {
        let (mut arguments, private) = (Vec::new(), interface.private);
        for variable in 0..interface.attributes.len() {
            let value = self.read(variable);
            let mut name = value.name.to_string();
            if interface.attributes[variable].is_none() {
                name = self.stack_object(&value.ty.to_string(), 64);
                self.line(format_args!("store {value}, {private} {name}"));
            }
            arguments.push(interface.passed(variable, value.ty, &name));
        }
        let (ty, mut top) = (&interface.result_type, None);
        let buffer = match interface.returned {
            Returned::AsValue => String::new(),
            Returned::InObject => self.stack_object(ty, 64),
            Returned::InDynamicObject => {
                top = Some(self.define(format_args!("call {private} @llvm.stacksave.p5()")));
                let spare = self.define(format_args!("and i32 %item, 1"));
                let count = self.define(format_args!("add i32 {spare}, 1"));
                self.define(format_args!("alloca {ty}, i32 {count}, {}", self.stack())).to_string()
            }
        };
        let (result, arguments) = interface.signature(&buffer, arguments);
        let call = format!("call {result} {callee}({arguments}) convergent");
        let result = if interface.returned == Returned::AsValue {
            self.define(format_args!("{call}"))
        } else {
            self.line(format_args!("{call}"));
            self.define(format_args!("load {ty}, {private} {buffer}"))
        };
        if let Some(top) = top {
            self.line(format_args!("call void @llvm.stackrestore.p5({private} {top})"));
        }
        for (index, &variable) in interface.results.iter().enumerate() {
            let value =
                self.emit(self.program.variables[variable], format_args!("extractvalue {ty} {result}, {index}"));
            self.write(variable, value);
        }
    }
}
