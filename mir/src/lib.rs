//! Machine IR for GPU compilers: functions, types, analyses, a verifier and LLVM's text form.
