//! Triples, features, and instructions that a processor lacks.

use comber_target_amdgpu::{Error, Options, compile};

use crate::support::{assembly, kernel, verifying};

fn with_features(features: &str) -> String {
    kernel(&format!("\"target-features\"=\"{features}\""), "%result = add i32 %x, 1")
}

/// The line that the error points into.
fn line<'s>(source: &'s str, error: &Error) -> &'s str {
    let (number, _) = error.loc.line_and_column(source).expect("the error has a place");
    source.lines().nth(number - 1).unwrap()
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let good = with_features("");
    for (source, suggestion, place) in [
        (with_features("+dpp,+wavefrontsize46"), "`wavefrontsize64`", "define"),
        (with_features("-unaligned-acess-mode\" \"target-cpu\"=\"gfx90a"), "`unaligned-access-mode`", "define"),
        (format!("target triple = \"amdgcn-amd-amdhas\"\n{good}"), "`amdgcn-amd-amdhsa`", "target triple"),
        (format!("target triple = \"amdgcnn-amd-amdhsa\"\n{good}"), "`amdgcn-amd-amdhsa`", "target triple"),
    ] {
        let error = compile(&source, &verifying("gfx1100")).unwrap_err();
        assert!(error.message.contains(suggestion) && line(&source, &error).starts_with(place), "{error}");
    }
    let mut options = verifying("gfx942");
    options.features = "+tg-split".into();
    assert!(compile(&good, &options).unwrap_err().message.contains("`tgsplit`"));
}

#[test]
fn what_front_ends_list_changes_nothing() {
    let plain = assembly(&with_features(""), "gfx1100");
    for features in [
        "+16-bit-insts,+dot10-insts,+gfx10-3-insts,+gfx11-full-vgprs,+wmma-256b-insts,+supports-wave32,+DumpCode",
        "+packed-tid,-architected-sgprs,-precise-memory,-tgsplit,-wavefrontsize16,-wavefrontsize32,-wavefrontsize64",
    ] {
        assert_eq!(assembly(&with_features(features), "gfx1100"), plain, "{features}");
    }
    for triple in ["amdgcn--amdhsa", "amdgcn-amdhsa", "amdgcn-amd-amdhsa6.1.0-unknown", "amdgpu11.00-amd-amdhsa"] {
        assert_eq!(assembly(&format!("target triple = \"{triple}\"\n{}", with_features("")), "gfx1100"), plain);
    }
}

#[test]
fn a_feature_that_cannot_be_obeyed_is_refused() {
    for feature in ["+precise-memory", "+wavefrontsize16", "+architected-sgprs", "-packed-tid"] {
        let error = compile(&with_features(feature), &verifying("gfx942")).unwrap_err();
        assert!(error.message.contains(feature), "{error}");
    }
}

#[test]
fn settings_come_from_features_and_module_flags() {
    let flagged = with_features("") + "\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdgpu.xnack\", i32 0}";
    for (source, cpu, expected) in [
        (with_features("+WavefrontSize64"), "gfx1100", "wavefront_size32 0"),
        (with_features("-wavefrontsize32"), "gfx1100", "wavefront_size32 0"),
        (with_features("+xnack\" \"target-cpu\"=\"gfx90a"), "gfx942", "gfx942:xnack+"),
        (with_features("+xnack"), "gfx942:xnack-", "gfx942:xnack-"),
        (flagged, "gfx942", "gfx942:xnack-"),
    ] {
        assert!(assembly(&source, cpu).contains(expected), "{source}");
    }
}

#[test]
fn an_instruction_that_the_processor_lacks_is_located() {
    for (cpu, call) in [
        ("gfx942", "i32 @llvm.amdgcn.permlane16.i32(i32 %a, i32 %a, i32 %b, i32 %c, i1 false, i1 false)"),
        ("gfx942", "i32 @llvm.amdgcn.permlanex16.i32(i32 %a, i32 %a, i32 %b, i32 %c, i1 false, i1 false)"),
        ("gfx942", "i32 @llvm.amdgcn.permlane64.i32(i32 %x)"),
        ("gfx942", "i32 @llvm.amdgcn.mov.dpp8.i32(i32 %a, i32 1)"),
        ("gfx942", "i32 @llvm.amdgcn.sudot4(i1 true, i32 %a, i1 true, i32 %b, i32 %c, i1 false)"),
        ("gfx942", "i32 @llvm.amdgcn.prng.b32(i32 %x)"),
        ("gfx942", "i32 asm \"v_permlane64_b32 $0, $1\", \"=v,v\"(i32 %x)"),
        ("gfx942", "i32 asm \"v_dual_mov_b32 $0, 0 :: v_dual_mov_b32 v1, 0\", \"=v\"()"),
        ("gfx1100", "i32 @llvm.amdgcn.sdot2(<2 x i16> %pair, <2 x i16> %pair, i32 %x, i1 false)"),
        ("gfx1100", "i32 asm \"\", \"=v,~{a40}\"()"),
    ] {
        let body = format!("%pair = bitcast i32 %x to <2 x i16>\n%result = call {call}");
        let source = kernel("", &body).replace("%buffer)", "%buffer, i32 %a, i32 %b, i32 %c)");
        for level in [0, 3] {
            let mut options = Options::for_cpu(cpu);
            options.opt_level = level;
            let error = compile(&source, &options).unwrap_err();
            assert!(error.message.contains(cpu) && line(&source, &error).contains(call), "{call}: {error}");
        }
    }
}

#[test]
fn a_matrix_product_has_the_types_of_its_wave_size() {
    let body = "%rows = load <16 x half>, ptr addrspace(1) %own
        %sums = call <16 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16.tied.v16f16.v16f16(<16 x half> %rows,
          <16 x half> %rows, <16 x half> zeroinitializer, i1 false)
        %words = bitcast <16 x half> %sums to <8 x i32>
        %result = extractelement <8 x i32> %words, i32 7";
    assert!(assembly(&kernel("", body), "gfx1100").contains("v_wmma_f16_16x16x16_f16"));
    let mut options = Options::for_cpu("gfx1100");
    options.features = "+wavefrontsize64".into();
    assert!(compile(&kernel("", body), &options).unwrap_err().message.contains("in wave64 on gfx1100"));
}
