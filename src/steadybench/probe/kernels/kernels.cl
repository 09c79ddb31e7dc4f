// The suite's kernels. kernels.ptx has the same ones; `make kernels` compiles these to kernels.spv.
// In those that work on arrays, a work-item handles four floats.

kernel void empty() {}

// A chain of dependent steps that no compiler can shorten. The compile case changes the multiplier.
kernel void spin(global uint *out, uint steps) {
    uint x = steps;
    for (uint i = 0; i < steps; i++) x = x * 1664525 + (x >> 15);
    *out = x;
}

kernel void ramp(global float4 *out, float step) {
    size_t i = get_global_id(0);
    out[i] = (float4)(step * (uint)(i & 255));
}

kernel void add_arrays(global float4 *out, global const float4 *a, global const float4 *b) {
    size_t i = get_global_id(0);
    out[i] = a[i] + b[i];
}

kernel void add_constant(global float4 *out, global const float4 *a, float term) {
    size_t i = get_global_id(0);
    out[i] = a[i] + term;
}

kernel void triad(global float4 *out, global const float4 *a, global const float4 *b, float scale) {
    size_t i = get_global_id(0);
    out[i] = a[i] + scale * b[i];
}

kernel void sine(global float4 *out, global const float4 *a) {
    size_t i = get_global_id(0);
    out[i] = sin(a[i]);
}
