//! Prints a [`Call`] as real functions, which take the passed variables and give back those that they assign.

use std::rc::Rc;

use super::{BUFFERS, Printer, Value};
use crate::program::{Call, Memory, Shape, Variable};
use crate::random::Random;
use crate::types::{Scalar, Type};

/// The alignment of the stack objects that hold arguments and results, which suits the widest vector.
const OBJECT_ALIGN: usize = 64;

/// How the functions of one call take and give their values.
struct Interface {
    /// The name of the first function, with its `@`.
    name: String,
    /// The kernel's own values, as both parameters and arguments.
    shared: Vec<String>,
    parameters: Vec<Parameter>,
    results: Vec<Variable>,
    result_type: String,
    returned: Returned,
    /// The type of a pointer into the stack.
    private: &'static str,
}

#[derive(Clone, Copy)]
struct Parameter {
    variable: Variable,
    ty: Type,
    passing: Passing,
}

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    /// The value itself is passed. The attribute is empty, or starts with a space.
    Direct { attribute: &'static str },
    /// A pointer to a copy is passed, as `byval`.
    InObject,
}

#[derive(Clone, Copy, PartialEq)]
enum Returned {
    AsValue,
    InObject,
    /// The results are in an object whose size is known only when the call is made.
    InDynamicObject,
}

impl Interface {
    fn return_type(&self) -> &str {
        if self.returned == Returned::AsValue { &self.result_type } else { "void" }
    }

    /// The parameters or the arguments, given the name of the object for the results and that of each variable.
    fn operands(&self, object: &str, names: &[Rc<str>]) -> String {
        let mut operands = Vec::new();
        if self.returned != Returned::AsValue {
            operands.push(format!("{} sret({}) {object}", self.private, self.result_type));
        }
        operands.extend_from_slice(&self.shared);
        for (&Parameter { ty, passing, .. }, name) in self.parameters.iter().zip(names) {
            operands.push(match passing {
                Passing::Direct { attribute } => format!("{ty}{attribute} {name}"),
                Passing::InObject => format!("{} byval({ty}) {name}", self.private),
            });
        }
        operands.join(", ")
    }
}

fn passing(random: &mut Random, ty: Type, object_chance: usize) -> Passing {
    if random.percent(object_chance) {
        return Passing::InObject;
    }
    let may_extend = ty.len == 1 && matches!(ty.element, Scalar::Int(..32));
    let attribute = if may_extend { random.pick(&["", " signext", " zeroext"]) } else { "" };
    Passing::Direct { attribute }
}

impl<'p> Printer<'p> {
    pub(super) fn outline(&mut self, call: &'p Call, assigned: &[Variable]) {
        let interface = &self.interface(call, assigned);
        let name = &interface.name;
        let [first, second] = &call.parts;
        match &call.shape {
            Shape::Plain => {
                self.function(name, interface, |callee| {
                    callee.body(first);
                    callee.body(second);
                });
                self.invoke(name, interface);
            }
            Shape::Indirect { condition } => {
                let other = &format!("{name}.other");
                self.function(name, interface, |callee| callee.body(first));
                self.function(other, interface, |callee| callee.body(second));
                let condition = self.expr(condition);
                let chosen = self.define(format_args!("select {condition}, ptr {name}, ptr {other}"));
                self.invoke(&chosen, interface);
            }
            Shape::Recursive { level, depth } => {
                self.function(name, interface, |callee| {
                    callee.body(first);
                    callee.recur(*level, interface);
                    callee.body(second);
                });
                let depth = self.expr(depth);
                let first_level = self.emit(Type::I32, format_args!("and {depth}, {}", Shape::DEEPEST));
                self.write(*level, first_level);
                self.invoke(name, interface);
            }
        }
    }

    fn interface(&mut self, call: &Call, assigned: &[Variable]) -> Interface {
        let random = &mut Random(call.interface_seed);
        let types = &self.program.variables;
        self.used.insert(Memory::Private);

        let object_chance = random.pick(&[0, 0, 20]);
        let mut parameters = Vec::new();
        for &variable in &call.passed {
            let ty = types[variable];
            parameters.push(Parameter { variable, ty, passing: passing(random, ty, object_chance) });
        }

        let results: Vec<Variable> =
            assigned.iter().copied().filter(|variable| call.passed.contains(variable)).collect();
        let result_types: Vec<String> = results.iter().map(|&variable| types[variable].to_string()).collect();
        // SPIR-V has no stack objects of a variable size.
        let dynamic = if self.processor().is_some() { Returned::InDynamicObject } else { Returned::InObject };
        Interface {
            name: format!("@{}.f{}", self.name, call.node),
            shared: self.shared_operands(random),
            parameters,
            results,
            result_type: format!("{{ {} }}", result_types.join(", ")),
            returned: random.pick(&[Returned::AsValue, Returned::AsValue, Returned::InObject, dynamic]),
            private: self.pointer_type(Memory::Private),
        }
    }

    /// The kernel's arguments, some of them `inreg`, and its private array.
    fn shared_operands(&self, random: &mut Random) -> Vec<String> {
        let register_chance = random.pick(&[0, 50, 100]);
        let mut attribute = || if random.percent(register_chance) { " inreg" } else { "" };
        let global = self.pointer_type(Memory::Input);
        let mut operands = Vec::new();
        for buffer in BUFFERS {
            operands.push(format!("{global}{} %{buffer}", attribute()));
        }
        for (index, argument) in self.program.arguments.iter().enumerate() {
            operands.push(format!("{}{} %argument{index}", argument.ty, attribute()));
        }
        operands.push(format!("{} %private", self.pointer_type(Memory::Private)));
        operands
    }

    /// Defines a callee, whose statements `body` prints.
    fn function(&mut self, name: &str, interface: &Interface, body: impl FnOnce(&mut Printer<'p>)) {
        let mut callee = self.for_callee();
        let names = callee.receive_parameters(interface);
        body(&mut callee);
        callee.return_results(interface);

        let signature = format!("{} {name}({})", interface.return_type(), interface.operands("%result", &names));
        self.functions += &callee.functions;
        self.functions += &format!("define internal {signature} noinline convergent{} {{\n", self.limits());
        self.functions += &callee.blocks_text();
        self.used.extend(callee.used.iter().filter(|memory| !matches!(memory, Memory::Array(_))));
    }

    /// Gives each passed variable its parameter's value, and returns the parameters' names.
    fn receive_parameters(&mut self, interface: &Interface) -> Vec<Rc<str>> {
        let mut names = Vec::new();
        for &Parameter { variable, ty, passing } in &interface.parameters {
            let name: Rc<str> = format!("%parameter{variable}").into();
            let value = match passing {
                Passing::Direct { .. } => Value { ty, name: name.clone() },
                Passing::InObject => self.emit(ty, format_args!("load {ty}, {} {name}", interface.private)),
            };
            self.write(variable, value);
            names.push(name);
        }
        names
    }

    fn return_results(&mut self, interface: &Interface) {
        let ty = &interface.result_type;
        let mut results: Rc<str> = "poison".into();
        for (index, &variable) in interface.results.iter().enumerate() {
            let value = self.read(variable);
            results = self.define(format_args!("insertvalue {ty} {results}, {value}, {index}"));
        }
        if interface.returned == Returned::AsValue {
            self.line(format_args!("ret {ty} {results}"));
        } else {
            self.line(format_args!("store {ty} {results}, {} %result", interface.private));
            self.line(format_args!("ret void"));
        }
    }

    /// Calls the function that is being printed, unless the level is zero.
    fn recur(&mut self, level: Variable, interface: &Interface) {
        let own_level = self.read(level);
        let deeper = self.new_label();
        let join = self.new_label();
        let recurs = self.emit(Type::BOOL, format_args!("icmp ne {own_level}, 0"));
        self.branch(&recurs, deeper, join);
        self.enter(deeper);
        let next_level = self.emit(Type::I32, format_args!("sub {own_level}, 1"));
        self.write(level, next_level);
        self.invoke(&interface.name, interface);
        self.write(level, own_level);
        self.goto(join);
        self.enter(join);
    }

    fn stack_object(&mut self, ty: &str) -> Rc<str> {
        let name = self.fresh_name();
        self.objects += &format!("  {name} = alloca {ty}, align {OBJECT_ALIGN}, {}\n", self.stack());
        name
    }

    /// Calls a function with the passed variables, and assigns the results.
    fn invoke(&mut self, callee: &str, interface: &Interface) {
        let names = self.prepare_arguments(interface);
        let ty = &interface.result_type;
        let results = match interface.returned {
            Returned::AsValue => {
                let arguments = interface.operands("", &names);
                self.define(format_args!("call {ty} {callee}({arguments}) convergent"))
            }
            Returned::InObject => {
                let object = self.stack_object(ty);
                self.call_into(&object, callee, interface, &names)
            }
            Returned::InDynamicObject => {
                let private = interface.private;
                let top = self.emit_pointer(private, format_args!("call {private} @llvm.stacksave.p5()"));
                let spare = self.define(format_args!("and i32 %item, 1"));
                let count = self.define(format_args!("add i32 {spare}, 1"));
                let object = self.define(format_args!("alloca {ty}, i32 {count}, {}", self.stack()));
                let results = self.call_into(&object, callee, interface, &names);
                self.line(format_args!("call void @llvm.stackrestore.p5({top})"));
                results
            }
        };
        for (index, &variable) in interface.results.iter().enumerate() {
            let variable_type = self.program.variables[variable];
            let value = self.emit(variable_type, format_args!("extractvalue {ty} {results}, {index}"));
            self.write(variable, value);
        }
    }

    /// The name of what is passed for each variable.
    fn prepare_arguments(&mut self, interface: &Interface) -> Vec<Rc<str>> {
        let mut names = Vec::new();
        for parameter in &interface.parameters {
            let value = self.read(parameter.variable);
            if parameter.passing == Passing::InObject {
                let object = self.stack_object(&value.ty.to_string());
                self.line(format_args!("store {value}, {} {object}", interface.private));
                names.push(object);
            } else {
                names.push(value.name);
            }
        }
        names
    }

    /// Calls a function that leaves its results in an object, and loads them.
    fn call_into(&mut self, object: &str, callee: &str, interface: &Interface, names: &[Rc<str>]) -> Rc<str> {
        self.line(format_args!("call void {callee}({}) convergent", interface.operands(object, names)));
        self.define(format_args!("load {}, {} {object}", interface.result_type, interface.private))
    }
}
