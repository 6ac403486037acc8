// Runs the crate's own CUDA kernels on the CPU, one thread after another.
//
// scripts/build-cuda supplies kernels.cu, which is the source that NVRTC gets, and entries.inc,
// which names each kernel in it.

#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "stand_in.h"

#define __global__
#define __device__

namespace {
struct Coordinate { unsigned x; };
Coordinate blockIdx, blockDim, threadIdx;

// What each lane of the present warp has offered to each of its shuffles.
std::vector<double> offered[32];

// A lane reads only from higher lanes, and those have already run.
template <class Real> Real __shfl_down_sync(unsigned mask, Real value, int distance) {
    const unsigned lane = threadIdx.x % 32, turn = offered[lane].size();
    require(mask == 0xffffffffu, "every lane takes part in a shuffle");
    offered[lane].push_back(value);
    if (lane + distance >= 32) return value;
    require(turn < offered[lane + distance].size(), "a lane does not shuffle more than the others");
    return offered[lane + distance][turn];
}
}  // namespace

#include "kernels.cu"

namespace {
template <class Value> Value argument(void* slot) { return *static_cast<Value*>(slot); }

// The host passes each argument in 64 bits, so one of the wrong kind can be told.
template <class Value> void check_argument(void* slot) {
    const auto word = argument<unsigned long long>(slot);
    if constexpr (std::is_pointer_v<Value>) {
        if (word) require_on_card(word, 0);
    } else {
        static_assert(std::is_same_v<Value, Count> || std::is_same_v<Value, float>);
        require(word >> 32 == 0, "a number, not a pointer, is passed as a number");
    }
}

template <class... Values, size_t... At>
void run(void (*kernel)(Values...), std::index_sequence<At...>, unsigned blocks, unsigned threads,
         void** slots) {
    (check_argument<Values>(slots[At]), ...);
    blockDim.x = threads;
    for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
        for (threadIdx.x = threads; threadIdx.x-- > 0;) {
            kernel(argument<Values>(slots[At])...);
            if (threadIdx.x % 32 > 0 || offered[31].empty()) continue;
            const size_t turns = offered[31].size();
            for (auto& lane : offered) {
                require(lane.size() == turns, "the lanes of a warp shuffle equally often");
                lane.clear();
            }
        }
    }
}

template <class... Values> Kernel entry(void (*kernel)(Values...)) {
    return [kernel](unsigned blocks, unsigned threads, void** slots) {
        run(kernel, std::index_sequence_for<Values...>{}, blocks, threads, slots);
    };
}
}  // namespace

const Kernel* find_kernel(const char* name) {
#define ENTRY(kernel) {#kernel, entry(kernel)},
    static const std::map<std::string, Kernel> kernels = {
#include "entries.inc"
    };
    const auto found = kernels.find(name);
    return found == kernels.end() ? nullptr : &found->second;
}
