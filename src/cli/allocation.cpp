// The program's operator new, whose failure says how much was needed. The library leaves its host's alone.
#include "core/out_of_memory.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

void* orThrow(void* memory, size_t bytes)
{
    if (memory == nullptr) throw quadrille::OutOfHostMemory(bytes);
    return memory;
}

} // namespace

// The forms for arrays call these.

void* operator new(size_t bytes, const std::nothrow_t& /*unused*/) noexcept
{
    return std::malloc(std::max<size_t>(bytes, 1));
}

void* operator new(size_t bytes)
{
    return orThrow(operator new(bytes, std::nothrow), bytes);
}

void* operator new(size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*unused*/) noexcept
{
    void* memory = nullptr;
    const size_t unit = std::max(static_cast<size_t>(alignment), sizeof memory);
    return posix_memalign(&memory, unit, std::max<size_t>(bytes, 1)) == 0 ? memory : nullptr;
}

void* operator new(size_t bytes, std::align_val_t alignment)
{
    return orThrow(operator new(bytes, alignment, std::nothrow), bytes);
}

// clang-format off
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
// clang-format on
