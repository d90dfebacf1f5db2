// Each allocating line says what its blocks hold. "none" is for those that have no one type.

use std::hint::black_box;
use std::mem::forget;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Body {
    at: [f64; 2],
    mass: f32,
    id: u32,
}

// These two have one size, so LLVM merges their copies of the code that grows a vector.
#[derive(Clone, Copy)]
struct Edge(u32, u32);
#[derive(Clone, Copy)]
struct Span(u32, u32);

fn keep<T>(value: T) {
    forget(black_box(value));
}

fn main() {
    let n = black_box(512u32);
    let mut reserved = Vec::with_capacity(n as usize); // type: types::Body
    let mut edges = Vec::new();
    let mut spans = Vec::new();
    let mut boxes = Vec::new();
    let mut hashed = std::collections::HashMap::new();
    for i in 0..n {
        reserved.push(Body { id: i, ..Body::default() });
        edges.push(Edge(i, i)); // type: types::Edge
        spans.push(Span(i, i)); // type: types::Span
        let body = Box::new(Body { id: i, ..Body::default() }); // type: types::Body
        boxes.push(body);
        keep(std::rc::Rc::new(Edge(i, i))); // type: types::Edge
        hashed.insert(i, i); // type: none
    }
    keep(vec![1.5f64; n as usize]); // type: f64
    keep(vec![Span(1, 2); n as usize]); // type: types::Span
    keep((0..n).map(|i| Edge(i, 1)).collect::<Vec<_>>()); // type: types::Edge
    keep((0..4 * n).filter(|i| i % 3 != 0).map(u64::from).collect::<Vec<_>>()); // type: u64
    keep(edges.clone()); // type: types::Edge
    keep(Box::new([Span(n, n); 100])); // type: types::Span
    keep(black_box(&boxes).iter().map(|body| body.id).sum::<u32>());
    keep((reserved, edges, spans, hashed));
}
