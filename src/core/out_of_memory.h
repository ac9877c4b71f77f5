#pragma once

#include <array>
#include <cstdio>
#include <exception>
#include <new>

namespace quadrille {

/// A std::bad_alloc that says how much was needed. It allocates nothing itself.
class OutOfHostMemory : public std::bad_alloc {
public:
    /// `detail` ends the sentence.
    explicit OutOfHostMemory(size_t bytes, const char* detail = "")
    {
        std::snprintf(text_.data(), text_.size(), "The host is out of memory: %zu more bytes were needed%s.",
                      bytes, detail);
    }

    [[nodiscard]] const char* what() const noexcept override { return text_.data(); }

private:
    std::array<char, 128> text_{};
};

/// In a library that was loaded late, a thread's first exception needs memory, and the process ends if there
/// is none. This takes it beforehand.
inline void prepareToThrow()
{
    [[maybe_unused]] const volatile int count = std::uncaught_exceptions();
}

} // namespace quadrille
