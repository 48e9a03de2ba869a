//! Stopping, resuming and verifying.

use comber_target_spirv::{Language, Options, Stop, compile};

use crate::support::{Module, modules, verifying};

pub fn pass_names(module: &Module) -> Vec<&'static str> {
    let mut options = Options::default();
    options.instrumentation.time_passes = true;
    let times = compile(&module.source, &options).unwrap().trace.times;
    times.into_iter().map(|(name, _)| name).filter(|name| !["reader", "inline", "emit"].contains(name)).collect()
}

pub fn mir_after(module: &Module, pass: &str) -> Module {
    let mut options = verifying(2);
    options.stop = Some(Stop::After(pass.to_owned()));
    Module {
        name: format!("{} after {pass}", module.name),
        source: String::from_utf8(module.compile(&options)).unwrap(),
    }
}

pub fn resuming(pass: &str) -> Options {
    let mut options = verifying(2);
    options.language = Language::Mir;
    options.start = Some(Stop::After(pass.to_owned()));
    options
}

#[test]
fn resuming_after_any_pass_gives_the_same_module() {
    for module in modules() {
        let whole = module.compile(&verifying(2));
        for pass in pass_names(&module) {
            let mir = mir_after(&module, pass);
            assert!(mir.compile(&resuming(pass)) == whole, "{}:\n{}", mir.name, mir.source);
        }
    }
}

#[test]
fn the_verifier_holds_classes_to_types_and_to_opcodes() {
    let module = modules().into_iter().find(|module| module.name == "vector_add").unwrap();
    let selected = mir_after(&module, "instruction-select").source;
    let faults = [
        (":fID(f32) = OpFAdd", ":iID(f32) = OpFAdd", "a register's class is not that of its type"),
        ("= OpFAdd", "= OpIAdd", "the classes or types of the operands do not fit the opcode"),
        ("= OpFAdd", "= G_FADD", "a generic instruction is left after selection"),
    ];
    for (right, wrong, rule) in faults {
        let error = compile(&selected.replace(right, wrong), &resuming("instruction-select")).unwrap_err();
        assert!(error.message.contains(rule), "{error}");
    }
}

#[test]
fn a_pass_refuses_mir_of_another_form() {
    let error = compile(&mir_after(&modules()[0], "clean-up").source, &resuming("legalizer")).unwrap_err();
    assert_eq!(error.message, "`spirv-infer-pointee-types` takes MIR as it is after `legalizer`");
}
