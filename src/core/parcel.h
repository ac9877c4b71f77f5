// Values as bytes, for another process of the same program.
#pragma once

#include <cassert>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace quadrille {

/// Packs values, or unpacks them in the same order, so that one list of a type's fields serves both ways.
/// Unless a type is trivially copyable, that list is a function `carryFields(Parcel&, Type&)`.
class Parcel {
public:
    /// For packing.
    Parcel() = default;
    /// For unpacking.
    explicit Parcel(std::string bytes) : bytes_(std::move(bytes)), unpacks_(true) {}

    template <typename... Values>
    void operator()(Values&... values)
    {
        (carry(values), ...);
    }

    [[nodiscard]] std::string take() { return std::move(bytes_); }

private:
    void carryBytes(void* data, size_t size)
    {
        if (size == 0) return;
        if (unpacks_) {
            assert(place_ + size <= bytes_.size());
            std::memcpy(data, bytes_.data() + place_, size);
            place_ += size;
        } else {
            bytes_.append(static_cast<const char*>(data), size);
        }
    }

    template <typename Sequence>
    void carrySequence(Sequence& values)
    {
        size_t size = values.size();
        carry(size);
        values.resize(size);
        if constexpr (std::is_trivially_copyable_v<typename Sequence::value_type>)
            carryBytes(values.data(), size * sizeof(typename Sequence::value_type));
        else
            for (auto& value : values)
                carry(value);
    }

    template <typename T>
    void carry(T& value)
    {
        if constexpr (std::is_trivially_copyable_v<T>)
            carryBytes(&value, sizeof value);
        else
            carryFields(*this, value);
    }

    void carry(std::string& text) { carrySequence(text); }

    template <typename T>
    void carry(std::vector<T>& values)
    {
        carrySequence(values);
    }

    template <typename T>
    void carry(std::optional<T>& value)
    {
        bool exists = value.has_value();
        carry(exists);
        if (exists) carry(value ? *value : value.emplace());
    }

    template <typename Key, typename T>
    void carry(std::map<Key, T>& values)
    {
        std::vector<Key> keys;
        keys.reserve(values.size());
        for (const auto& [key, value] : values)
            keys.push_back(key);
        carry(keys);
        for (const Key& key : keys)
            carry(values[key]);
    }

    std::string bytes_;
    size_t place_ = 0;
    bool unpacks_ = false;
};

} // namespace quadrille

/// Defines that function for a type, from all its fields. They are bound by their places, so that a new one
/// does not compile until it is carried too.
// NOLINTBEGIN(bugprone-macro-parentheses): a type can't be in parentheses
#define CARRY_FIELDS(Type, ...)                                                                              \
    void carryFields(Parcel& parcel, Type& whole)                                                            \
    {                                                                                                        \
        auto& [__VA_ARGS__] = whole;                                                                         \
        parcel(__VA_ARGS__);                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)
