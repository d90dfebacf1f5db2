// Three stages, joined by a bounded and an unbounded channel. Usage: ITEMS
use std::sync::mpsc;
use std::thread;

fn main() {
    let items: u64 = std::env::args().nth(1).and_then(|text| text.parse().ok()).expect("a number of items");
    let (to_squares, batches) = mpsc::sync_channel::<Vec<u64>>(16);
    let (to_total, sums) = mpsc::channel::<u64>();
    let source = thread::spawn(move || {
        for item in 0..items {
            to_squares.send((item..item + 200).collect()).unwrap();
        }
    });
    let squares = thread::spawn(move || {
        for batch in batches {
            to_total.send(batch.iter().map(|value| value * value % 1009).sum()).unwrap();
        }
    });
    println!("{}", sums.iter().sum::<u64>());
    source.join().unwrap();
    squares.join().unwrap();
}
