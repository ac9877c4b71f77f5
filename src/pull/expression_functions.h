// The functions of an expression, each in terms of the few operations that a device knows.
#pragma once

#include "pull/kernels/expression.h"

#include <span>
#include <vector>

namespace quadrille {

/// A result on a tape that is being written. Whatever is derived from it is appended to that tape.
class TapeEntry {
public:
    TapeEntry(std::vector<Operation>& tape, Operation operation)
        : tape_(&tape), place_(static_cast<int>(tape.size()))
    {
        tape.push_back(operation);
    }

    [[nodiscard]] TapeEntry constant(double value) const
    {
        return {*tape_, {.kind = constantOperation, .number = static_cast<float>(value)}};
    }
    /// The operation `kind` on this entry, and on `b` if it takes two.
    [[nodiscard]] TapeEntry apply(OperationKind kind, TapeEntry b) const
    {
        return {*tape_, {.kind = kind, .a = place_, .b = b.place_}};
    }
    [[nodiscard]] TapeEntry apply(OperationKind kind) const { return apply(kind, *this); }
    /// `a` unless this entry is zero, and `b` if it is.
    [[nodiscard]] TapeEntry choose(TapeEntry a, TapeEntry b) const
    {
        return {*tape_, {.kind = choiceOperation, .a = a.place_, .b = b.place_, .condition = place_}};
    }

private:
    std::vector<Operation>* tape_;
    int place_;
};

struct ExpressionFunction {
    static constexpr int anyCount = -1;

    const char* name;
    int argumentCount;
    TapeEntry (*write)(std::span<const TapeEntry> arguments);
};

std::span<const ExpressionFunction> expressionFunctions();

} // namespace quadrille
