//! Target-independent passes of comber: optimiser, legalizer, structurizer and register allocator.
