#pragma once

#include <array>
#include <cstdio>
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

} // namespace quadrille
