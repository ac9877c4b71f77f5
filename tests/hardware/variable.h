#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace quadrille {

/// Sets an environment variable, or unsets it if the value is null, until the end of the scope.
class Variable {
public:
    Variable(const char* name, const char* value) : name_(name)
    {
        if (const char* earlier = std::getenv(name)) earlier_ = earlier;
        set(value);
    }
    ~Variable() { set(earlier_ ? earlier_->c_str() : nullptr); }
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;

    void set(const char* value) const { value != nullptr ? setenv(name_, value, 1) : unsetenv(name_); }

private:
    const char* name_;
    std::optional<std::string> earlier_;
};

} // namespace quadrille
