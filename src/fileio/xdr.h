#pragma once

#include "core/box.h"

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace quadrille {

/// Encodes values as RFC 4506 does: big-endian, and padded to a multiple of four bytes.
class XdrEncoder {
public:
    /// Wraps what does not fit, as GROMACS does with step numbers.
    void int32(std::int64_t value)
    {
        const auto word = static_cast<std::uint32_t>(value);
        for (const int shift : {24, 16, 8, 0})
            bytes_.push_back(static_cast<char>(word >> shift));
    }
    void int64(std::int64_t value)
    {
        int32(value >> 32);
        int32(value);
    }
    void float32(double value) { int32(std::bit_cast<std::int32_t>(static_cast<float>(value))); }
    void float64(double value) { int64(std::bit_cast<std::int64_t>(value)); }

    void string(std::string_view text)
    {
        int32(std::ssize(text));
        bytes_.append(text).append(-text.size() % 4, '\0');
    }
    void vectors(std::span<const Vec3> values)
    {
        bytes_.reserve(bytes_.size() + 3 * sizeof(float) * values.size());
        for (const Vec3& value : values)
            for (const double component : {value.x, value.y, value.z})
                float32(component);
    }
    void box(const Box& box) { vectors(std::array{box.a, box.b, box.c}); }

    [[nodiscard]] std::string_view bytes() const { return bytes_; }

private:
    std::string bytes_;
};

} // namespace quadrille
