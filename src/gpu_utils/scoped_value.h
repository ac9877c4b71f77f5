#pragma once

namespace quadrille {

/// Gives a variable a value until the end of the scope.
template <typename T>
class [[nodiscard]] ScopedValue {
public:
    ScopedValue(T& variable, T value) : variable_(variable), earlier_(variable) { variable = value; }
    ~ScopedValue() { variable_ = earlier_; }
    ScopedValue(const ScopedValue&) = delete;
    ScopedValue& operator=(const ScopedValue&) = delete;

private:
    T& variable_;
    T earlier_;
};

} // namespace quadrille
