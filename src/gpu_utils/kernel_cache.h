#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace quadrille {

/// Compiled kernels on disk. Any number of processes may share a folder. A damaged entry is a miss, and a
/// folder that can't be written only costs time.
class KernelCache {
public:
    /// Keeps nothing if `folder` is empty.
    explicit KernelCache(std::string folder) : folder_(std::move(folder)) {}

    [[nodiscard]] bool enabled() const { return !folder_.empty(); }

    /// `key` is all that the binary depends on: the device, its driver, the options and the source.
    [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
    void store(std::string_view key, std::string_view binary) const;

private:
    [[nodiscard]] std::string pathOf(std::string_view key) const;

    std::string folder_;
};

} // namespace quadrille
