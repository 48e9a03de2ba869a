//! Reads LLVM IR into comber's generic MIR.
