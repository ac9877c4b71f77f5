#include "pull/expression.h"

#include "core/errors.h"
#include "pull/expression_functions.h"

#include <muParser.h>

#include <cctype>
#include <limits>

namespace quadrille {
namespace {

/// muParser only parses, so its functions need no bodies. Each carries our own as its data, which the
/// bytecode gives back. An expression therefore means the same with every release of muParser.
void defineFunctions(mu::Parser& parser)
{
    parser.ClearFun();
    for (const ExpressionFunction& function : expressionFunctions()) {
        const auto define = [&](auto* body) {
            parser.DefineFunUserData(function.name, body, const_cast<ExpressionFunction*>(&function));
        };
        if (function.argumentCount == 1)
            define(+[](void*, double) { return 0.0; });
        else if (function.argumentCount == 2)
            define(+[](void*, double, double) { return 0.0; });
        else
            define(+[](void*, const double*, int) { return 0.0; });
    }
}

/// Translates muParser's bytecode, which is in reverse Polish notation.
class ExpressionCompiler {
public:
    ExpressionCompiler(const std::string& text, int variableCount) : text_(text), variables_(variableCount) {}

    std::vector<Operation> compile() &&
    {
        mu::Parser parser;
        try {
            // The optimiser would fold constants with the maths library, whose bits vary between machines.
            parser.EnableOptimizer(false);
            defineFunctions(parser);
            parser.DefineVar("t", &time_);
            for (size_t n = 0; n < variables_.size(); ++n)
                parser.DefineVar(fmt::format("x{}", n + 1), &variables_[n]);
            parser.SetExpr(text_);
            // The bytecode is made by the first evaluation.
            parser.Eval();
        } catch (const mu::ParserError& error) {
            refuse(causeOf(error));
        }
        if (parser.GetNumResults() > 1)
            refuse(fmt::format("has {} results, separated by commas, but a coordinate has one value",
                               parser.GetNumResults()));
        for (const mu::SToken* token = parser.GetByteCode().GetBase(); token->Cmd != mu::cmEND; ++token)
            translate(*token);
        if (stack_.size() != 1) refuse("is malformed: an operator is missing");
        return std::move(tape_);
    }

private:
    [[noreturn]] void refuse(std::string_view cause) const
    {
        throw InputError("The expression \"{:.200}{}\" {}.", text_, text_.size() > 200 ? "..." : "", cause);
    }

    [[nodiscard]] std::string causeOf(const mu::ParserError& error) const
    {
        if (text_.find_first_not_of(" \t") == std::string::npos) return "is empty";
        const std::string& token = error.GetToken();
        if (error.GetCode() == mu::ecUNASSIGNABLE_TOKEN && !token.empty() &&
            std::isalpha(token[0] & 0xFF) != 0)
            return fmt::format("has {} at position {}, {}", token, error.GetPos(), whyUnknown(token));
        if (error.GetCode() == mu::ecEXPRESSION_TOO_LONG)
            return fmt::format("has {} characters, but must have fewer than {}", text_.size(),
                               mu::MaxLenExpression);
        const std::string& message = error.GetMsg();
        return "is malformed: " + message.substr(0, message.find_last_not_of(".!") + 1);
    }

    [[nodiscard]] std::string whyUnknown(const std::string& name) const
    {
        if (name == "rnd") return "but a random number has no gradient";
        if (std::ranges::count(expressionFunctions(), name, &ExpressionFunction::name) > 0)
            return "a function, which \"(\" must follow without a space";
        const std::string known = variables_.empty() ? "The only variable is t"
                                  : variables_.size() == 1
                                      ? "The variables are x1 and t"
                                      : fmt::format("The variables are x1 to x{} and t", variables_.size());
        const bool isCoordinate =
            name.size() > 1 && name[0] == 'x' && name.find_first_not_of("0123456789", 1) == std::string::npos;
        return fmt::format("which is {}. {}",
                           isCoordinate ? "not an earlier coordinate" : "no variable, constant or function",
                           known);
    }

    void translate(const mu::SToken& token)
    {
        switch (token.Cmd) {
        case mu::cmVAL: return pushConstant(token.Val.data2);
        case mu::cmVAR: return pushVariable(token.Val.ptr);
        case mu::cmFUNC: return call(token.Fun.cb, std::abs(token.Fun.argc));
        case mu::cmASSIGN: refuse("assigns to a variable with \"=\". To compare, write \"==\"");
        // A tape has no jumps. It computes both branches, and then chooses.
        case mu::cmIF:
        case mu::cmELSE: return;
        case mu::cmENDIF: {
            const std::vector<TapeEntry> x = pop(3);
            return stack_.push_back(x[0].choose(x[1], x[2]));
        }
        default: {
            const std::vector<TapeEntry> x = pop(2);
            return stack_.push_back(combine(token.Cmd, x[0], x[1]));
        }
        }
    }

    void pushConstant(double value)
    {
        using Limits = std::numeric_limits<float>;
        if (value != 0 && (std::abs(value) < Limits::min() || std::abs(value) > Limits::max()))
            refuse(fmt::format("has the number {}, which is beyond the range of single precision", value));
        stack_.emplace_back(tape_, Operation{.kind = constantOperation, .number = static_cast<float>(value)});
    }

    void pushVariable(const double* variable)
    {
        if (variable == &time_)
            stack_.emplace_back(tape_, Operation{.kind = timeOperation});
        else
            stack_.emplace_back(tape_, Operation{.kind = variableOperation,
                                                 .a = static_cast<int>(variable - variables_.data())});
    }

    void call(const mu::generic_callable_type& callback, int argumentCount)
    {
        const std::vector<TapeEntry> x = pop(argumentCount);
        const auto* function = static_cast<const ExpressionFunction*>(callback._pUserData);
        // The only calls that are not ours are those of the signs + and -.
        stack_.push_back(function != nullptr
                             ? function->write(x)
                             : x[0].apply(productOperation, x[0].constant(callback.call_fun<1>(1.0))));
    }

    [[nodiscard]] TapeEntry combine(mu::ECmdCode code, TapeEntry a, TapeEntry b) const
    {
        const auto isZero = [](TapeEntry x) { return x.apply(equalOperation, x.constant(0)); };
        switch (code) {
        case mu::cmADD: return a.apply(sumOperation, b);
        case mu::cmSUB: return a.apply(differenceOperation, b);
        case mu::cmMUL: return a.apply(productOperation, b);
        case mu::cmDIV: return a.apply(quotientOperation, b);
        case mu::cmPOW: return a.apply(powerOperation, b);
        case mu::cmLT: return a.apply(lessOperation, b);
        case mu::cmGT: return b.apply(lessOperation, a);
        case mu::cmLE: return a.apply(lessOrEqualOperation, b);
        case mu::cmGE: return b.apply(lessOrEqualOperation, a);
        case mu::cmEQ: return a.apply(equalOperation, b);
        case mu::cmNEQ: return isZero(a.apply(equalOperation, b));
        // These are choices, so that `a` can guard a `b` that is undefined.
        case mu::cmLAND: return isZero(isZero(a.choose(b, a)));
        case mu::cmLOR: return isZero(isZero(a.choose(a, b)));
        default:
            refuse(fmt::format("has an operation that is not supported, number {} of muParser's",
                               static_cast<int>(code)));
        }
    }

    std::vector<TapeEntry> pop(int count)
    {
        if (count == 0 || count > std::ssize(stack_)) refuse("is malformed: an operand is missing");
        std::vector<TapeEntry> entries(stack_.end() - count, stack_.end());
        stack_.erase(stack_.end() - count, stack_.end());
        return entries;
    }

    const std::string& text_;
    /// The bytecode names a variable by its address.
    std::vector<double> variables_;
    double time_ = 0;
    std::vector<Operation> tape_;
    std::vector<TapeEntry> stack_;
};

} // namespace

std::vector<Operation> compileExpression(const std::string& text, int variableCount)
{
    return ExpressionCompiler(text, variableCount).compile();
}

} // namespace quadrille
