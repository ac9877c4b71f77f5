#include "pull/expression.h"

#include "core/errors.h"
#include "gpu_utils/program.h"
#include "pull/kernels/expression_probe.h"
#include "support/on_every_backend.h"

#include <gmock/gmock.h>
#include <muParser.h>

#include <random>

namespace quadrille {
namespace {

using testing::ElementsAre, testing::FloatEq, testing::HasSubstr, testing::IsNan, testing::ThrowsMessage;

constexpr int variableCount = 3;
constexpr float now = 1.75F;
constexpr float endless = std::numeric_limits<float>::infinity();

/// muParser's own evaluation, in double precision.
class Reference {
public:
    explicit Reference(const std::string& text)
    {
        for (int n = 0; n < variableCount; ++n)
            parser_.DefineVar(fmt::format("x{}", n + 1), &x_[n]);
        parser_.DefineVar("t", &time_);
        parser_.SetExpr(text);
    }

    double valueAt(const float* point, int shifted = 0, double shift = 0)
    {
        std::copy_n(point, variableCount, x_.begin());
        x_[shifted] += shift;
        return parser_.Eval();
    }

    double slopeAt(const float* point, int variable)
    {
        constexpr double step = 1e-5;
        return (valueAt(point, variable, step) - valueAt(point, variable, -step)) / (2 * step);
    }

private:
    mu::Parser parser_;
    std::array<double, variableCount> x_{};
    double time_ = now;
};

struct Evaluated {
    std::vector<float> values, gradients;
};

/// The gradients are multiplied by `factor` and added to `start`.
Evaluated evaluateOn(Device& device, const std::string& text, const std::vector<float>& points,
                     float factor = 1, float start = 0)
{
    const std::vector<Operation> tape = compileExpression(text, variableCount);
    const int count = static_cast<int>(points.size()) / variableCount, length = static_cast<int>(tape.size());
    Buffer<Float2> scratch(device, count * tape.size());
    Buffer<float> values(device, count), gradients(device, std::vector(points.size(), start));
    Program(device, "pull/kernels/expression_probe.h")
        .launch(NAMED(probeExpression), count, Buffer<Operation>(device, tape), length,
                Buffer<float>(device, points), variableCount, now, factor, scratch, values, gradients);
    return {values.read(), gradients.read()};
}

/// x1 is within (-0.95, 0.95), x2 within (0.2, 3) and x3 within (-4, 4).
std::vector<float> randomPoints()
{
    std::mt19937 random(5);
    const auto within = [&](float low, float high) {
        return low + (high - low) * 0x1p-32F * static_cast<float>(random());
    };
    std::vector<float> points;
    for (int n = 0; n < 200; ++n)
        points.insert(points.end(), {within(-0.95F, 0.95F), within(0.2F, 3), within(-4, 4)});
    return points;
}

// clang-format off
constexpr std::array everyOperation{
    "x2", "t", "2.5e-1", "_pi * x1 + _e", "x1 + x2 - x3", "-x1 * +x2 / (x2 + t)", "-x2^2", "2^x1^2",
    "x3^2", "x3^3", "x3^0", "(-x2)^-3", "x2^x1", "x2^0.5", "x3^(1 + 1)", "(-x2)^rint(x3)",
    "sin(x3)", "cos(x3)", "tan(x1)", "asin(x1)", "acos(x1)", "atan(x3)", "atan2(x1, x3)",
    "sinh(x3)", "cosh(x3)", "tanh(x3)", "asinh(30 * x3)", "acosh(1 + x2)", "atanh(x1)",
    "exp(x3)", "log(x2)", "ln(x2)", "log2(x2)", "log10(x2)", "sqrt(x2)",
    "abs(x3)", "sign(x3) * x2", "rint(x3) * x1",
    "min(x1, x2, x3)", "max(x1, x3)", "min(x3)", "sum(x1, x2, x3, t)", "avg(x1, x2 * x2, x3)",
    "(x1 < x3) + 2 * (x2 > x3) + 4 * (rint(x1) <= 0) + 8 * (rint(x1) >= 0)",
    "(rint(x3) == 1) + 2 * (rint(x1) != 0)", "x1 < 0 && x3", "rint(x1) || rint(x3 / 4)",
    "x1 < 0 ? x2 * x2 : x3 < 0 ? sin(x3) : x1", "x1 < 0 ? (x3 < 0 ? x2 : 2 * x2) : max(x3 < 1 ? x1 : t, x2)",
    "1 / (1 + (x2 / 0.8)^6) - 0.1 * t * cos(x3 - x1)", "-log(exp(-5 * x1) + exp(-5 * x2)) / 5"};
// clang-format on

using Expressions = OnEveryBackend;
ON_EVERY_BACKEND(Expressions);

TEST_P(Expressions, HaveMuParsersValuesAndTheSlopesOfFiniteDifferences)
{
    const std::vector<float> points = randomPoints();
    for (const char* text : everyOperation) {
        const auto [values, gradients] = evaluateOn(device(), text, points);
        Reference reference(text);
        for (size_t n = 0; n < values.size(); ++n) {
            const float* point = &points[variableCount * n];
            const double value = reference.valueAt(point);
            ASSERT_NEAR(values[n], value, 5e-7 * (1 + std::abs(value))) << text << " at point " << n;
            for (int i = 0; i < variableCount; ++i) {
                const double slope = reference.slopeAt(point, i);
                ASSERT_NEAR(gradients[variableCount * n + i], slope, 2e-6 * (1 + std::abs(slope)))
                    << text << " by x" << i + 1 << " at point " << n;
            }
        }
    }
}

TEST_P(Expressions, KeepTheDigitsOfSmallResults)
{
    for (const char* text : {"sin(x1)", "tan(x1)", "asin(x1)", "atan(x1)", "sinh(x1)", "tanh(x1)"})
        for (const float x : {-1e-12F, 1e-5F, 0.029F, -0.031F}) {
            const std::vector<float> point{x, 0, 0};
            EXPECT_NEAR(evaluateOn(device(), text, point).values[0] / Reference(text).valueAt(point.data()),
                        1, 5e-7)
                << text << " at " << x;
        }
}

TEST_P(Expressions, AddAMultipleOfTheirGradient)
{
    EXPECT_THAT(evaluateOn(device(), "x1 * x3", {2, 3, 5}, -2, 100).gradients, ElementsAre(90, 100, 96));
}

TEST_P(Expressions, AreNotFiniteWhereTheyAreUndefined)
{
    const auto valueOf = [&](const char* text) { return evaluateOn(device(), text, {-2, 0, 200}).values[0]; };
    for (const char* text :
         {"sqrt(x1)",      "log(x1)",          "log10(x1)",        "x1^0.5",           "asin(x1)",
          "acos(x1)",      "acosh(x1)",        "acosh(x2)",        "atanh(x1)",        "x2 / x2",
          "sin(1 / x2)",   "cos(1e5 * x3)",    "min(sqrt(x1), 1)", "max(1, sqrt(x1))", "sqrt(x1) < 1",
          "sqrt(x1) != 1", "sqrt(x1) ? 1 : 2", "sign(sqrt(x1))",   "abs(sqrt(x1))",    "atan(sqrt(x1))",
          "sqrt(x1)^0",    "exp(sqrt(x1))",    "1 && sqrt(x1)",    "sqrt(x1) || 1"})
        EXPECT_THAT(valueOf(text), IsNan()) << text;
    for (const char* text : {"1 / x2", "-log(x2)", "exp(x3)", "log(exp(x3))", "cosh(x3)", "-sinh(-x3)",
                             "x2^-1", "x2^-0.5", "x3^100", "x3^100.5", "atanh(1)"})
        EXPECT_EQ(valueOf(text), endless) << text;
    EXPECT_EQ(evaluateOn(device(), "sqrt(x2)", {0, 0, 0}).gradients[1], endless);
}

TEST_P(Expressions, AreNotSpoiltByWhatDoesNotReachTheResult)
{
    for (const char* text :
         {"x1 + (x1 > 0 ? sqrt(x1) : 0)", "x1 < 0 ? x1 : 1 / x2", "x1 + (x1 > 0 && log(x1) > 1)",
          "x1 * (x1 < 0 || log(x1))", "x1 + 1 / (1 + exp(x3))", "x1 * tanh(x3)", "x1 + sqrt(x2^2)",
          "x1 + sqrt(max(0, x1))", "x1 + x2^x3", "x1^1"}) {
        const auto [values, gradients] = evaluateOn(device(), text, {-2, 0, 200});
        EXPECT_THAT(values, ElementsAre(-2)) << text;
        EXPECT_THAT(gradients, ElementsAre(1, 0, 0)) << text;
    }
}

TEST_P(Expressions, GiveTheHostsBitsIfReproducible)
{
    if (GetParam() == Backend::Host) GTEST_SKIP() << "it is the reference";
    const auto host = openTestDevice(Backend::Host, 0, 0, true), gpu = openTestDevice(GetParam(), 0, 0, true);
    const std::vector<float> points = randomPoints();
    for (const char* text : everyOperation) {
        const Evaluated expected = evaluateOn(*host, text, points), found = evaluateOn(*gpu, text, points);
        EXPECT_TRUE(found.values == expected.values && found.gradients == expected.gradients) << text;
    }
}

TEST(ExpressionText, IsRefusedWithItsCause)
{
    const std::vector<std::pair<std::string, const char*>> cases{
        {"x1 + x3",
         "x3 at position 5, which is not an earlier coordinate. The variables are x1 to x2 and t."},
        {"x0", "x0 at position 0, which is not an earlier coordinate"},
        {"2 * pi", "pi at position 4, which is no variable, constant or function"},
        {"erf(x1)", "erf at position 0, which is no variable, constant or function"},
        {"sin (x1)", "sin at position 0, a function"},
        {"x1 + rnd()", "rnd at position 5, but a random number"},
        {"x1 = 2", "assigns to a variable"},
        {"x1, x2", "has 2 results"},
        {"0,5 * x1", "has 2 results"},
        {"", "is empty"},
        {"  ", "is empty"},
        {"x1 * 1e39", "the number 1e+39"},
        {"x1 * 1e-39", "the number 1e-39"},
        {"x1 +", "Unexpected end of expression at position"},
        {"(x1", "Missing parenthesis"},
        {"x1 x2", "Unexpected variable \"x2\" found at position 3"},
        {"x1 $ x2", "at position 3"},
        {"x1 < 0 ? 1", "missing an else clause"},
        {"atan2(x1)", "Too few parameters for function \"atan2\""},
        {"sin(x1, x2)", "Too many parameters for function \"sin\""},
        {"sum()", "is malformed"},
        {std::string(20'000, '1'), "has 20000 characters"}};
    for (const auto& [text, cause] : cases) {
        const auto compile = [&written = text] { compileExpression(written, 2); };
        EXPECT_THAT(compile, ThrowsMessage<InputError>(HasSubstr(cause))) << text;
    }
}

TEST(ExpressionText, IsEitherRefusedOrMeansWhatItDoesToMuParser)
{
    constexpr std::array words{"x1", "x2", "t", "2", "0", "+", "-",    "*",    "<",   "&&",
                               "?",  ":",  "(", ")", ",", "=", "max(", "abs(", "sum("};
    constexpr std::array<float, variableCount> point{-3, 0.5F, 0};
    std::mt19937 random(7);
    int acceptedCount = 0;
    for (int trial = 0; trial < 20'000; ++trial) {
        std::string text;
        for (auto left = 1 + random() % 8; left > 0; --left)
            text += fmt::format("{} ", words[random() % words.size()]);
        try {
            const std::vector<Operation> tape = compileExpression(text, variableCount);
            std::vector<Float2> scratch(tape.size());
            const float value = evaluateExpression(tape.data(), static_cast<int>(tape.size()), point.data(),
                                                   now, scratch.data());
            ASSERT_THAT(value, FloatEq(static_cast<float>(Reference(text).valueAt(point.data())))) << text;
            ++acceptedCount;
        } catch (const InputError&) {
            continue;
        }
    }
    EXPECT_GT(acceptedCount, 500);
}

} // namespace
} // namespace quadrille
