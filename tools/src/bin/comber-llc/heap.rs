//! The process's allocator: size classes, cut from huge pages.
//!
//! A compile is short and touches all its memory for the first time. With pages of 4 KiB, the faults take a sixth of
//! it. This is the workspace's only unsafe code; the libraries work with any allocator.

#![expect(unsafe_code, reason = "an allocator deals in raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// The address space that a thread takes at a time. Only what it touches is backed by memory.
const CHUNK: usize = 32 * HUGE_PAGE;
/// Every block is aligned to this, and is a multiple of it.
const GRAIN: usize = 16;
/// Larger blocks come from the system, which can give them back and grow them in place.
const LARGEST: usize = 2 * HUGE_PAGE;
/// Each doubling of the size has this many classes.
const STEPS: usize = 4;
const CLASSES: usize = class_of(LARGEST).0 + 1;

/// The class of a size from 1 to [`LARGEST`], and the size of its blocks.
const fn class_of(size: usize) -> (usize, usize) {
    let last = (size - 1) / GRAIN;
    let shift = (last | STEPS).ilog2() - STEPS.ilog2();
    (shift as usize * STEPS + (last >> shift), ((last >> shift) + 1) * (GRAIN << shift))
}

const fn size_of_class(class: usize) -> usize {
    let shift = (class / STEPS).saturating_sub(1);
    (class - shift * STEPS + 1) * (GRAIN << shift)
}

/// One thread's memory. A block that another thread frees becomes that thread's.
struct Pool {
    next: Cell<*mut u8>,
    left: Cell<usize>,
    /// For each class, a list that is linked through the first word of its free blocks.
    free: [Cell<*mut u8>; CLASSES],
}

thread_local! {
    static POOL: Pool = const {
        Pool { next: Cell::new(null_mut()), left: Cell::new(0), free: [const { Cell::new(null_mut()) }; CLASSES] }
    };
}

impl Pool {
    #[inline]
    fn take(&self, size: usize) -> *mut u8 {
        let (class, size) = class_of(size);
        match self.pop(class).or_else(|| (size >= PAGE).then(|| self.split_larger(class, size))?) {
            Some(block) => block,
            None if self.left.get() < size && !self.refill() => null_mut(),
            None => self.cut(size),
        }
    }

    #[inline]
    fn cut(&self, size: usize) -> *mut u8 {
        self.left.set(self.left.get() - size);
        self.next.replace(self.next.get().wrapping_add(size))
    }

    #[inline]
    fn pop(&self, class: usize) -> Option<*mut u8> {
        let block = Some(self.free[class].get()).filter(|block| !block.is_null())?;
        // SAFETY: `push` wrote the link, and nothing has owned the block since.
        self.free[class].set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }

    /// # Safety
    /// The block is part of a chunk, is at least as large as its class, and is no longer in use.
    #[inline]
    unsafe fn push(&self, class: usize, block: *mut u8) {
        // SAFETY: every block is large and aligned enough for a pointer.
        unsafe { block.cast::<*mut u8>().write(self.free[class].replace(block)) }
    }

    /// Each pass has tables of its own sizes. This lets it reuse the memory of the last pass's, which is warm.
    #[inline(never)]
    fn split_larger(&self, class: usize, size: usize) -> Option<*mut u8> {
        let (larger, block) = (class + 1..CLASSES).find_map(|larger| Some((larger, self.pop(larger)?)))?;
        let spare = size_of_class(larger) - size;
        // SAFETY: the class below that of one more byte is no larger than the spare bytes.
        unsafe { self.push(class_of(spare + 1).0 - 1, block.wrapping_add(size)) };
        Some(block)
    }

    /// Lengthens a block where it is, if it is the last that was cut.
    #[inline]
    fn extend(&self, block: *mut u8, size: usize, new_size: usize) -> bool {
        let fits = block.wrapping_add(size) == self.next.get() && (size..=size + self.left.get()).contains(&new_size);
        fits && !self.cut(new_size - size).is_null()
    }

    #[cold]
    fn refill(&self) -> bool {
        // SAFETY: the size is not zero, and the alignment is a power of two.
        let chunk = unsafe { System.alloc(Layout::from_size_align_unchecked(CHUNK, HUGE_PAGE)) };
        if !chunk.is_null() {
            self.next.set(in_huge_pages(chunk, CHUNK));
            self.left.set(CHUNK);
        }
        !chunk.is_null()
    }
}

/// Asks for huge pages under a block from the system. The kernel may refuse.
#[cold]
fn in_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() && size >= HUGE_PAGE {
        // The advice covers the whole mapping, since the system can grow only a mapping that is all alike.
        let header = block.addr() % PAGE;
        // SAFETY: the pages are mapped, and the advice does not change their contents.
        unsafe { libc::madvise(block.wrapping_sub(header).cast(), header + size, libc::MADV_HUGEPAGE) };
    }
    block
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

#[inline]
fn is_pooled(size: usize, align: usize) -> bool {
    size <= LARGEST && align <= GRAIN
}

// SAFETY: a block is a part of a chunk that is never freed, is at least as large and as aligned as was asked for,
// and is on a free list only while nobody owns it. Its layout says whether it is the pool's or the system's.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match is_pooled(layout.size(), layout.align()) {
            true => POOL.with(|pool| pool.take(layout.size())),
            // SAFETY: the caller's promise.
            false => in_huge_pages(unsafe { System.alloc(layout) }, layout.size()),
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_pooled(layout.size(), layout.align()) {
            // SAFETY: the pool gave it for this layout, and the caller is done with it.
            POOL.with(|pool| unsafe { pool.push(class_of(layout.size()).0, block) })
        } else {
            // SAFETY: the system allocated it with this layout.
            unsafe { System.dealloc(block, layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block with this layout, and a size that makes a valid layout.
        unsafe {
            match [layout.size(), size].map(|size| is_pooled(size, layout.align())) {
                [false, false] => in_huge_pages(System.realloc(block, layout, size), size),
                [true, true] if class_of(layout.size()) == class_of(size) => block,
                [true, true] if POOL.with(|pool| pool.extend(block, class_of(layout.size()).1, class_of(size).1)) => {
                    block
                }
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_has_one_size_that_holds_its_members() {
        for size in 1..=LARGEST {
            let (class, rounded) = class_of(size);
            assert!(rounded >= size && rounded % GRAIN == 0);
            assert_eq!(size_of_class(class), rounded);
        }
    }

    #[test]
    fn a_vector_keeps_its_items_as_it_outgrows_the_pool_and_shrinks_back() {
        let mut items = Vec::new();
        (0..LARGEST as u32).for_each(|item| items.push(item));
        items.truncate(1000);
        items.shrink_to_fit();
        assert!(items.into_iter().eq(0..1000));
    }
}
