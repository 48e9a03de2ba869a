//! AMDGPU machine code: instruction table, encodings, assembly and code objects.
