// The calls of the driver and of cuBLAS that the crate makes, under NVIDIA's own declarations.

#include <cublas_v2.h>
#include <cuda.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "stand_in.h"

namespace {
// Fresh memory, and a margin around it, is filled with bytes that read as NaN.
constexpr size_t MARGIN = 1024;
constexpr unsigned char POISON = 0xff;

std::mutex lock;
auto& allocations = *new std::map<CUdeviceptr, size_t>;
std::string ptx;
thread_local CUcontext current;
char something;

// Held while a call works on the card.
struct Turn : std::lock_guard<std::mutex> {
    Turn() : lock_guard(lock) { require(current, "the calling thread has a context"); }
};

template <class Handle> CUresult give(Handle* handle) {
    *handle = reinterpret_cast<Handle>(&something);
    return CUDA_SUCCESS;
}

void* on_card(CUdeviceptr address, size_t bytes) {
    require_on_card(address, bytes);
    return reinterpret_cast<void*>(address);
}

// A column-major factor as rows x columns after its turn, in TF32 if it is `rounded`.
std::vector<float> factor(const void* values, cublasOperation_t turn, size_t rows, size_t columns,
                          int lead, bool rounded) {
    const bool turned = turn == CUBLAS_OP_T;
    const size_t height = turned ? columns : rows, width = turned ? rows : columns;
    require(size_t(lead) >= height, "a leading dimension covers its column");
    require_on_card(CUdeviceptr(values), 4 * (lead * (width - 1) + height));
    std::vector<float> copy(rows * columns);
    for (size_t column = 0; column < columns; column++) {
        for (size_t row = 0; row < rows; row++) {
            const size_t at = turned ? row * lead + column : column * lead + row;
            const float value = static_cast<const float*>(values)[at];
            const unsigned bits = (std::bit_cast<unsigned>(value) + 0x1000) & ~0x1fffu;
            copy[column * rows + row] = rounded && value == value ? std::bit_cast<float>(bits) : value;
        }
    }
    return copy;
}
}  // namespace

void require(bool holds, const char* rule) {
    if (holds) return;
    std::fprintf(stderr, "the stand-in for CUDA requires that %s\n", rule);
    std::abort();
}

void require_on_card(unsigned long long address, size_t bytes) {
    auto found = allocations.upper_bound(address);
    const bool within = found != allocations.begin() && (--found, address + bytes <= found->first + found->second);
    require(within, "an address lies in live memory of the card");
}

// As with the real driver, an empty CUDA_VISIBLE_DEVICES hides the card.
CUresult cuInit(unsigned) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult, const char** text) { return *text = "from the stand-in", CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) { return *value = 1, CUDA_SUCCESS; }
CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice) { return give(pool); }
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void*) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return give(context); }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) { return *context = current, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream* stream, unsigned) { return give(stream); }
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }
CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    const Turn turn;
    ptx = static_cast<const char*>(image);
    return give(module);
}

// The kernel must also be in what the real NVRTC compiled.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
    const Turn turn;
    *function = reinterpret_cast<CUfunction>(const_cast<Kernel*>(find_kernel(name)));
    const bool compiled = ptx.find(std::string(".entry ") + name + "(") != std::string::npos;
    return *function && compiled ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared,
                        CUstream, void** arguments, void**) {
    const Turn turn;
    const bool flat = blocks_y * blocks_z * threads_y * threads_z == 1 && shared == 0;
    if (!flat || blocks == 0 || threads % 32 > 0 || threads > 1024) return CUDA_ERROR_INVALID_VALUE;
    (*reinterpret_cast<Kernel*>(function))(blocks, threads, arguments);
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream) {
    const Turn turn;
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    void* memory = std::malloc(bytes + 2 * MARGIN);
    if (!memory) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = CUdeviceptr(std::memset(memory, POISON, bytes + 2 * MARGIN)) + MARGIN;
    allocations[*address] = bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream) {
    const std::lock_guard turn(lock);
    const size_t bytes = allocations.at(address);
    auto* memory = reinterpret_cast<unsigned char*>(address - MARGIN);
    for (const auto* margin : {memory, memory + MARGIN + bytes}) {
        require(std::count(margin, margin + MARGIN, POISON) == MARGIN, "kernels write within bounds");
    }
    allocations.erase(address);
    std::free(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char byte, size_t bytes, CUstream) {
    const Turn turn;
    return std::memset(on_card(address, bytes), byte, bytes), CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream) {
    const Turn turn;
    return std::memcpy(on_card(to, bytes), from, bytes), CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream) {
    const Turn turn;
    return std::memcpy(to, on_card(from, bytes), bytes), CUDA_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) { return give(handle), CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasDestroy(cublasHandle_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t turn_a, cublasOperation_t turn_b, int m,
                            int n, int k, const void* alpha, const void* a, cudaDataType, int lda,
                            const void* b, cudaDataType, int ldb, const void* beta, void* c,
                            cudaDataType, int ldc, cublasComputeType_t precision, cublasGemmAlgo_t) {
    const Turn turn;
    if (m < 1 || n < 1 || k < 1 || ldc < m) return CUBLAS_STATUS_INVALID_VALUE;
    const bool rounded = precision == CUBLAS_COMPUTE_32F_FAST_TF32;
    const auto left = factor(a, turn_a, m, k, lda, rounded), right = factor(b, turn_b, k, n, ldb, rounded);
    const float scale = *static_cast<const float*>(alpha), kept = *static_cast<const float*>(beta);
    auto* out = static_cast<float*>(on_card(CUdeviceptr(c), 4 * (size_t(ldc) * (n - 1) + m)));
    std::vector<float> sums(m);
    for (size_t column = 0; column < size_t(n); column++, out += ldc) {
        std::fill(sums.begin(), sums.end(), 0.0f);
        for (size_t inner = 0; inner < size_t(k); inner++) {
            const float weight = right[column * k + inner], *values = &left[inner * m];
            for (int row = 0; row < m; row++) sums[row] += weight * values[row];
        }
        for (int row = 0; row < m; row++) out[row] = scale * sums[row] + (kept == 0 ? 0 : kept * out[row]);
    }
    return CUBLAS_STATUS_SUCCESS;
}
