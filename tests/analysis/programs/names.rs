// A generic method, and a lookup in the standard library's map.
use std::collections::HashMap;

struct Table<T> {
    cells: Vec<T>,
}

trait Hop {
    fn hop(&self, rounds: usize) -> u64;
}

impl<T: Copy + Into<u64>> Hop for Table<T> {
    #[inline(never)]
    fn hop(&self, rounds: usize) -> u64 {
        let mut sum = 0;
        for _ in 0..rounds {
            for cell in self.cells.iter().step_by(16) {
                sum += unsafe { std::ptr::read_volatile(cell) }.into(); // line: hop
            }
        }
        sum
    }
}

#[cfg(on_mimalloc)]
mod allocator {
    use std::alloc::{GlobalAlloc, Layout};

    #[link(name = "mimalloc")]
    extern "C" {
        fn mi_malloc_aligned(size: usize, alignment: usize) -> *mut u8;
        fn mi_free(block: *mut u8);
    }

    struct Mimalloc;

    unsafe impl GlobalAlloc for Mimalloc {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            mi_malloc_aligned(layout.size(), layout.align())
        }
        unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
            mi_free(block)
        }
    }

    #[global_allocator]
    static ALLOCATOR: Mimalloc = Mimalloc;
}

fn main() {
    let table = Table { cells: vec![1u32; 1 << 16] }; // data: table
    let map: HashMap<u64, u64> = (0..50_000).map(|key| (key, key)).collect(); // data: map
    let mut sum = table.hop(std::env::args().count() * 100);
    for key in 0..100_000 {
        sum += map[&(key % 50_000)]; // line: lookup
    }
    std::process::exit((sum == 0) as i32);
}
