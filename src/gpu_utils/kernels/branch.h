// For Device::when. Only CUDA compiles it.
#pragma once

extern "C" __device__ void cudaGraphSetConditional(unsigned long long condition, unsigned int value);

extern "C" __global__ void decideBranch(unsigned long long condition, const int* flags, int index)
{
    cudaGraphSetConditional(condition, flags[index] != 0);
}
