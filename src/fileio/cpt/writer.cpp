#include "core/awh_history.h"
#include "core/pull_tables.h"
#include "fileio/cpt.h"
#include "fileio/cpt/awh.h"
#include "fileio/cpt/layout.h"
#include "fileio/dhdl_table.h"
#include "fileio/digest.h"
#include "fileio/xdr.h"

#include <fmt/format.h>

namespace quadrille {
namespace {

using namespace cpt;

void encodeArray(XdrEncoder& out, ElementType type, std::span<const double> values)
{
    out.int32(std::ssize(values));
    out.int32(type);
    for (const double value : values)
        type == Double   ? out.float64(value)
        : type == Single ? out.float32(value)
                         : out.int32(std::lround(value));
}

std::vector<double> rowsOf(const Box& box)
{
    return flatten(std::array{box.a, box.b, box.c});
}

/// What GROMACS holds a box to, against rounding: the components that scale with a.x, as multiples of it.
std::vector<double> shapeOf(Box box, const BarostatSettings& barostat)
{
    if (barostat.isSemiIsotropic()) box.c.z = 0;
    return flatten(std::array{Vec3{}, (1 / box.a.x) * box.b, (1 / box.a.x) * box.c});
}

void encodeState(XdrEncoder& out, const RunState& state, const RunSettings& settings)
{
    const auto add = [&, mask = stateMaskFor(settings)](StateBit bit, ElementType type,
                                                        const std::vector<double>& values) {
        if (has(mask, bit)) encodeArray(out, type, values);
    };
    const auto byGroup = [&](std::vector<double> values, double sign) {
        values.resize(settings.thermostat.groups.size() * settings.thermostat.chainLength);
        for (double& value : values)
            value *= sign;
        return values;
    };
    const CouplingState& coupling = state.coupling;
    const std::optional<int> lambdaState = loadLambdaState(state.forces);
    const Lambdas lambdas = settings.lambdasAt(state.frame.step, lambdaState);
    add(LambdasBit, Single, {lambdas.values.begin(), lambdas.values.end()});
    add(BoxBit, Single, rowsOf(state.frame.box));
    add(BoxShapeBit, Single, shapeOf(state.frame.box, settings.barostat));
    add(BoxVelocityBit, Single, flatten(coupling.boxVelocity.rows));
    add(PressureBit, Single, flatten(coupling.previousPressure.rows));
    add(FrictionIntegralBit, Double, byGroup(coupling.frictionIntegral, 1));
    add(HeatBit, Double, byGroup(coupling.heat, -1));
    add(PositionsBit, Single, flatten(state.frame.positions));
    add(VelocitiesBit, Single, flatten(state.frame.velocities));
    for (const char* name : {distanceHistoryName, orientationHistoryName})
        if (const auto found = state.forces.find(name); found != state.forces.end()) {
            encodeArray(out, Single, std::span(found->second).first(1));
            encodeArray(out, Single, std::span(found->second).subspan(1));
        }
    add(FrictionBit, Double, byGroup(coupling.friction, 1));
    add(LambdaStateBit, Integer, {settings.alchemy ? lambdaState.value_or(settings.alchemy->state) : 0.0});
    add(BarostatWorkBit, Double, {-coupling.barostatWork});
    if (state.forces.contains(pullAnchorsName)) add(PullAnchorsBit, Double, state.forces.at(pullAnchorsName));
}

void encodeHeader(XdrEncoder& out, const Checkpoint& checkpoint, const RunInput& input,
                  std::string_view release)
{
    const int stateMask = stateMaskFor(input.settings);
    out.int32(openingNumber);
    out.string(fmt::format("{} {}", signature, release));
    for (const char* text : {"", "", "", "quadrille", ""}) // three unused; the program; the date
        out.string(text);
    out.int32(writtenVersion);
    out.int32(0);   // single precision
    out.string(""); // the host
    out.int32(input.topology.atomCount());
    out.int32(std::ssize(input.settings.thermostat.groups));
    out.int32(has(stateMask, FrictionBit) ? input.settings.thermostat.chainLength : 0);
    out.int64(0); // a barostat's chains; lambda states
    out.int32(integratorOf(input.settings));
    out.int32(checkpoint.part);
    out.int64(checkpoint.state.frame.step);
    out.float64(checkpoint.state.frame.time);
    for (const int count : {1, 1, 1, 1, 0}) // ranks, domains and PME ranks, on which nothing depends
        out.int32(count);
    out.int32(stateMask);
    out.int32(0); // no kinetic energies: GROMACS then takes them from the velocities
    out.int32((1 << (hasDhdlBlocks(input.settings) ? EnergyBitCount : DhdlColumnCountBit)) - 1);
    for (const int method : {0, 0, 0, awhMaskFor(input.settings), 0, 0}) // We lack the others.
        out.int32(method);
}

void encodeEnergies(XdrEncoder& out, const EnergyHistory& history, std::int64_t step)
{
    encodeArray(out, Integer, std::array{static_cast<double>(history.whole.sums.size())});
    encodeArray(out, Double, history.squaredDeviations);
    for (const EnergyHistory::Stretch* stretch : {&history.unwritten, &history.whole}) {
        encodeArray(out, Double, stretch->sums);
        out.int64(stretch->sampleCount);
    }
    out.int64(step - history.unwritten.firstStep);
    out.int64(step - history.whole.firstStep);
}

void encodeDhdlSamples(XdrEncoder& out, const DhdlSamples& samples, const AlchemySettings& alchemy)
{
    out.int32(std::ssize(samples.columns));
    for (const std::vector<float>& column : samples.columns)
        encodeArray(out, Single, std::vector<double>(column.begin(), column.end()));
    encodeArray(out, Double, std::array{samples.firstTime});
    encodeArray(out, Double, std::array{alchemy.start});
}

void encodeOutputs(XdrEncoder& out, std::span<const OutputMark> outputs)
{
    constexpr size_t longestName = 1000; // GROMACS reads no more, and we go by the extension alone
    out.int32(std::ssize(outputs));
    for (const OutputMark& mark : outputs) {
        out.string((mark.name.native().size() > longestName ? mark.name.filename() : mark.name).native());
        out.int64(mark.size);
        out.int32(mark.digestedSize);
        for (const unsigned char byte : mark.digest)
            out.int32(byte);
    }
}

void encodeTrailer(XdrEncoder& out, const Checkpoint& checkpoint, const Topology& topology)
{
    const RunState& state = checkpoint.state;
    std::vector<Vec3> kinetic;
    for (const Tensor& tensor : state.coupling.halfStepKinetic)
        kinetic.insert(kinetic.end(), tensor.rows.begin(), tensor.rows.end());
    std::map<std::string, std::vector<double>> arrays = {
        {"box", rowsOf(state.frame.box)},
        {"box-velocity", flatten(state.coupling.boxVelocity.rows)},
        {"previous-pressure", flatten(state.coupling.previousPressure.rows)},
        {"half-step-kinetic", flatten(kinetic)}};
    if (state.coupling.halfStepByMassLambda != 0)
        arrays["half-step-dekin-dl"] = {state.coupling.halfStepByMassLambda};
    if (const SeenMotion& seen = state.motion; seen != SeenMotion{})
        arrays["seen-motion"] = {seen.temperature,
                                 seen.topSpeed,
                                 static_cast<double>(seen.readStep),
                                 seen.isViolent ? 1.0 : 0.0,
                                 static_cast<double>(seen.staleStep),
                                 seen.recentStaleLists,
                                 static_cast<double>(seen.widenings)};
    if (state.coupling.isOnStep) arrays["velocities-on-step"] = {};
    if (!checkpoint.exchanges.empty()) arrays["replica-exchanges"] = checkpoint.exchanges;
    for (const auto& [name, values] : state.forces)
        arrays[historyPrefix + name] = values;
    out.int32(trailerVersion);
    out.string(digestOfSystem(topology));
    out.int32(std::ssize(arrays));
    for (const auto& [name, values] : arrays) {
        out.string(name);
        encodeArray(out, Double, values);
    }
}

} // namespace

std::string encodeCheckpoint(const Checkpoint& checkpoint, const RunInput& input, std::string_view release)
{
    XdrEncoder out;
    encodeHeader(out, checkpoint, input, release);
    encodeState(out, checkpoint.state, input.settings);
    encodeEnergies(out, checkpoint.energies, checkpoint.state.frame.step);
    if (hasDhdlBlocks(input.settings))
        encodeDhdlSamples(out, checkpoint.energies.dhdl, input.settings.alchemy.value());
    if (input.settings.awh) encodeAwh(out, checkpoint.state.forces, input.settings);
    encodeOutputs(out, checkpoint.outputs);
    out.int64(0); // two key-value trees, both empty
    out.int32(closingNumber);
    encodeTrailer(out, checkpoint, input.topology);
    return std::string(out.bytes()) + digestOf(out.bytes());
}

} // namespace quadrille
