use criterion::{criterion_group, criterion_main, Criterion, Throughput};

fn clone(criterion: &mut Criterion) {
    let size = std::env::var("BYTES").map_or(4096, |text| text.parse().unwrap());
    let source = vec![1u8; size];
    let mut group = criterion.benchmark_group("vector");
    group.throughput(Throughput::Bytes(size as u64));
    group.bench_function("clone", |timer| timer.iter(|| source.clone()));
    group.finish();
}

criterion_group!(benches, clone);
criterion_main!(benches);
