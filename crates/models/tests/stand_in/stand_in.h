// A stand-in for NVIDIA's driver and cuBLAS, on which the tests of the feature `cuda` run without
// a card. It shows that the kernels and their launches compute the right thing. It cannot show a
// race between threads, a fault of the real driver, or any speed.

#pragma once

#include <cstddef>
#include <functional>

// Takes the number of blocks, the threads in each, and the address of each argument.
using Kernel = std::function<void(unsigned, unsigned, void**)>;

const Kernel* find_kernel(const char* name);

// Ends the process unless the rule holds.
void require(bool holds, const char* rule);

// Requires that these bytes lie within one live allocation.
void require_on_card(unsigned long long address, size_t bytes);
