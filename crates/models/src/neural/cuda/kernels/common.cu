// What the kernels share. The other files follow this one, in one program.
//
// An argument is a pointer, a Count or a float. Matrices are row-major. Each output has one writer,
// which sums in a fixed order, so there are no atomics and a card gives the same bits at each run.
// Threads meet only in warp_sum, which lets tests/stand_in run this source on a CPU.

typedef long long Count;
typedef unsigned Index;

#define KERNEL extern "C" __global__ void

__device__ inline Count thread_number() { return (Count)blockIdx.x * blockDim.x + threadIdx.x; }

// Names this thread's item, of `count`.
#define THREAD_FOR(item, count)         \
    const Count item = thread_number(); \
    if (item >= (count)) return

// Names this warp's item, of `count`, and the thread's `lane` in the warp.
#define WARP_FOR(item, count)                                          \
    const Count item = thread_number() / 32, lane = threadIdx.x % 32; \
    if (item >= (count)) return

// Every lane must call it. Only lane 0 gets the sum.
template <class Real> __device__ inline Real warp_sum(Real value) {
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_down_sync(0xffffffffu, value, distance);
    }
    return value;
}

// Unless it `adds`, the slot is not read, and so may hold anything.
__device__ inline void put(float* slot, Count adds, float value) {
    *slot = adds ? *slot + value : value;
}
