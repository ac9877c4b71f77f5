#include "core/awh_history.h"
#include "core/errors.h"
#include "core/pull_tables.h"
#include "core/slab_cell.h"
#include "fileio/cpt.h"
#include "fileio/cpt/awh.h"
#include "fileio/cpt/layout.h"
#include "fileio/digest.h"
#include "fileio/file_kind.h"
#include "fileio/tpr/cursor.h"

#include <fmt/ranges.h>

#include <bit>
#include <functional>
#include <limits>

namespace quadrille {
namespace {

using namespace cpt;

constexpr std::int64_t mostSteps = std::int64_t{1} << 61;

class CheckpointReader {
public:
    CheckpointReader(std::string_view bytes, const RunInput& input)
        : bytes_(bytes), in_(bytes), input_(input), groupCount_(input.settings.thermostat.groups.size())
    {
        in_.remedy = " Copy it again, or use an earlier checkpoint.";
    }

    Checkpoint read()
    {
        readOrigin();
        if (version_ < since::continuable)
            throw InputError(
                "Its file version, {}, is too old to continue from, being from before GROMACS 4.5. "
                "`gmx grompp -t` can start a new run from it.",
                version_);
        requireSameAlgorithms(readHeader());
        readState();
        // GROMACS's kinetic energies may be those of an earlier step, so they are measured again.
        for (int bit = 0; bit < 31; ++bit) {
            constexpr int listsOfTensors = 1 << 1 | 1 << 4 | 1 << 5;
            if (!has(kineticMask_, bit)) continue;
            if (has(listsOfTensors, bit)) in_.skip("i");
            lenientArray();
        }
        readEnergies();
        if (hasPullSums_) skipPullSums();
        if (const auto& awh = input_.settings.awh) decodeAwh(in_, version_, *awh, checkpoint_.state.forces);
        readOutputs();
        // These are the sizes of two key-value trees.
        requireSameAlgorithms(integerSince(since::modules) == 0 &&
                              integerSince(since::modularSimulator) == 0);
        in_.require(in_.integer() == closingNumber, "it does not close as a checkpoint should");
        if (isOurs_) readTrailer();
        in_.require(in_.remaining() == 0, "it goes on after its end");
        if (const auto& awh = input_.settings.awh)
            for (int bias = 0; bias < std::ssize(awh->biases); ++bias)
                loadAwhHistory(checkpoint_.state.forces,
                               bias); // Damage is best found while the file can be named.
        if (has(stateMask_, LambdaStateBit) && !checkpoint_.state.forces.contains(chosenLambdasName))
            checkLambdas(storedState_, storedLambdas_);
        if (lambdaState_) storeLambdaState(checkpoint_.state.forces, *lambdaState_);
        checkpoint_.state.frame.box = cellOfBox(checkpoint_.state.frame.box, input_);
        checkpoint_.state.frame.box.check(input_.settings.nonbonded.cutoff());
        return std::move(checkpoint_);
    }

    Frame readFrame()
    {
        readOrigin();
        readHeader();
        Frame frame = checkpoint_.state.frame;
        in_.require(has(stateMask_, BoxBit) && has(stateMask_, PositionsBit),
                    "it lacks the box or the positions");
        for (int bit = 0; bit < PositionsBit; ++bit) {
            if (bit == BoxBit)
                frame.box = box();
            else if (has(stateMask_, bit))
                array();
        }
        frame.positions = toVectors(array(size_t{3} * input_.topology.atomCount()));
        if (isOurs_ || version_ < since::closing) return frame;
        in_.take(in_.remaining() - std::min<size_t>(in_.remaining(), 4));
        in_.require(in_.integer() == closingNumber, "it does not close as a checkpoint should");
        return frame;
    }

private:
    static void requireSameAlgorithms(bool same)
    {
        if (!same)
            throw InputError(
                "It was written with another integrator, other coupling or other methods than the run "
                "input has. To change those, start a new run with `gmx grompp -t`.");
    }

    int integerSince(int first) { return version_ >= first ? in_.integer() : 0; }

    /// For numbers that the motion does not depend on. One that no float holds becomes NaN.
    std::vector<double> lenientArray()
    {
        const int count = in_.count("i");
        const int type = in_.index(Double + 1, "the type of an array");
        lastType_ = type;
        std::vector<double> values(count);
        for (double& value : values) {
            value = type == Integer  ? static_cast<double>(in_.integer())
                    : type == Single ? std::bit_cast<float>(in_.integer())
                                     : std::bit_cast<double>(in_.integer64());
            if (!(std::abs(value) <= std::numeric_limits<float>::max()))
                value = std::numeric_limits<double>::quiet_NaN();
        }
        return values;
    }

    std::vector<double> lenientArray(size_t count)
    {
        std::vector<double> values = lenientArray();
        in_.require(values.size() == count, "an array has the wrong length");
        return values;
    }

    /// An entry that is not finite becomes zero if `isIdle(index)`, and is an error otherwise.
    std::vector<double> finite(std::vector<double> values,
                               const std::function<bool(size_t)>& isIdle = {}) const
    {
        for (size_t n = 0; n < values.size(); ++n) {
            if (!std::isnan(values[n])) continue;
            in_.require(isIdle && isIdle(n), "a number is not finite");
            values[n] = 0;
        }
        return values;
    }

    std::vector<double> array() { return finite(lenientArray()); }
    std::vector<double> array(size_t count) { return finite(lenientArray(count)); }

    /// Of integrals that only set the level of the conserved energy.
    std::vector<double> offsets(size_t count)
    {
        return finite(lenientArray(count), [](size_t) { return true; });
    }

    Tensor tensor()
    {
        const std::vector<Vec3> rows = toVectors(array(9));
        return {{rows[0], rows[1], rows[2]}};
    }

    Box box()
    {
        const Tensor rows = tensor();
        return {rows[0], rows[1], rows[2]};
    }

    std::int64_t stepCount()
    {
        const std::int64_t count = in_.integer64();
        in_.require(count >= 0 && count < mostSteps, "a number of steps is impossible");
        return count;
    }

    void readOrigin()
    {
        in_.skip("i");
        isOurs_ = in_.opaque().starts_with(signature);
        checkpoint_.isByGromacs = !isOurs_;
        if (isOurs_) {
            const size_t size = bytes_.size() - digestSize; // the signature alone makes the file longer
            if (digestOf(bytes_.substr(0, size)) != bytes_.substr(size))
                throw InputError("The file is cut off or damaged: its checksum is wrong.{}", in_.remedy);
            in_.expect("i", digestSize / 4);
            in_.endAfter(in_.remaining() - digestSize);
        }
        for (int text = 0; text < 5; ++text)
            in_.opaque();
        version_ = in_.integer();
        in_.require(version_ > 0, "its file version is impossible");
        if (version_ > newestVersion)
            throw InputError(
                "Its file version, {}, is too new: Quadrille reads up to {}. Update Quadrille, or start "
                "a new run from it with `gmx grompp -t`.",
                version_, newestVersion);
        checkpoint_.isDouble = version_ >= since::precision && in_.boolean();
        if (version_ >= since::host) in_.opaque();
    }

    /// Returns whether it is that of a run with the input's algorithms.
    bool readHeader()
    {
        if (const int count = in_.integer(); count != input_.topology.atomCount())
            throw InputError("It is for another system, of {} atoms: the run input has {}. {}", count,
                             input_.topology.atomCount(), checkPairing);
        bool isSame = in_.integer() == static_cast<int>(groupCount_);
        for (const int first : {since::chains, since::barostatChains, since::lambdaHistory})
            integerSince(first); // the lengths of arrays, which repeat them
        isSame &= in_.integer() == integratorOf(input_.settings);
        if (version_ >= since::parts)
            checkpoint_.part = in_.index(std::numeric_limits<int>::max(), "the number of a part");
        checkpoint_.state.frame.step =
            version_ >= since::longSteps ? stepCount() : in_.index(std::numeric_limits<int>::max(), "a step");
        checkpoint_.state.frame.time = in_.floating(8);
        in_.skip("i iii i"); // ranks, domains and PME ranks
        stateMask_ = in_.integer();
        isSame &= ((stateMask_ ^ stateMaskFor(input_.settings)) & ~optionalStates()) == 0;
        kineticMask_ = integerSince(since::energies);
        energyMask_ = integerSince(since::energies);
        for (const int first : {since::lambdaHistory, since::essentialDynamics, since::swapping})
            isSame &= integerSince(first) == 0;
        isSame &= integerSince(since::awh) == awhMaskFor(input_.settings);
        hasPullSums_ = integerSince(since::pullSums) != 0;
        if (integerSince(since::modularSimulator) != 0)
            throw InputError(
                "GROMACS's modular simulator wrote it, as it does for most runs with md-vv, in a form "
                "of its own. `gmx grompp -t` can start a new run from it.");
        return isSame && energyMask_ >> EnergyBitCount == 0;
    }

    /// Before 2018, GROMACS kept no account of the work of Berendsen's couplings, and kept arrays that no run
    /// needs now.
    [[nodiscard]] int optionalStates() const
    {
        if (version_ >= since::awh) return 0;
        const bool isBerendsen = input_.settings.thermostat.kind == ThermostatKind::Berendsen;
        return 1 << RandomStateBit | 1 << RandomIndexBit | 1 << PressureBit | 1 << BarostatWorkBit |
               (isBerendsen ? 1 << HeatBit : 0);
    }

    void readState()
    {
        const auto holds = [&](StateBit bit) { return has(stateMask_, bit); };
        const size_t coordinateCount = size_t{3} * input_.topology.atomCount();
        Frame& frame = checkpoint_.state.frame;
        CouplingState& coupling = checkpoint_.state.coupling;
        const size_t chainLength = input_.settings.thermostat.chainLength;
        coupling.isOnStep = !isOurs_ && input_.settings.integrator == IntegratorKind::VelocityVerlet;
        if (holds(LambdasBit)) storedLambdas_ = array(lambdaKinds.size());
        frame.box = box();
        if (holds(BoxShapeBit)) tensor();
        if (holds(BoxVelocityBit)) coupling.boxVelocity = tensor();
        if (holds(PressureBit)) coupling.previousPressure = tensor();
        if (holds(FrictionIntegralBit)) coupling.frictionIntegral = offsets(groupCount_ * chainLength);
        if (holds(HeatBit))
            for (const double removed : offsets(groupCount_))
                coupling.heat.push_back(-removed);
        frame.positions = toVectors(array(coordinateCount));
        const auto isOfSite = [&](size_t n) { return input_.topology.atoms[n / 3].mass == 0; };
        frame.velocities = toVectors(finite(lenientArray(coordinateCount), isOfSite));
        if (version_ < since::precision) checkpoint_.isDouble = lastType_ == Double;
        for (const StateBit bit : {RandomStateBit, RandomIndexBit})
            if (holds(bit)) lenientArray();
        readAverages(distanceHistoryName, input_.settings.distanceRestraints.averageCount());
        readAverages(orientationHistoryName, input_.settings.orientationRestraints.averageCount());
        const auto isUncoupled = [&](size_t n) {
            const TemperatureGroup& group = input_.settings.thermostat.groups[n / chainLength];
            return group.couplingTime <= 0 || group.degreesOfFreedom <= 0;
        };
        if (holds(FrictionBit))
            coupling.friction = finite(lenientArray(groupCount_ * chainLength), isUncoupled);
        if (holds(LambdaStateBit)) storedState_ = array(1)[0];
        if (holds(BarostatWorkBit)) coupling.barostatWork = -offsets(1)[0];
        if (holds(PullAnchorsBit))
            checkpoint_.state.forces[pullAnchorsName] =
                offsets(3 * input_.settings.pulling.value().groups.size());
    }

    /// Those of NMR restraints.
    void readAverages(const char* name, size_t count)
    {
        if (count == 0) return;
        std::vector<double>& history = checkpoint_.state.forces[name] = array(1);
        in_.require(history[0] >= 0 && history[0] <= 1, "the weight of an average is impossible");
        std::ranges::copy(array(count), std::back_inserter(history));
    }

    /// Unless it jumps or was chosen, lambda follows from the input and the step, and the checkpoint's can
    /// only show a mistake.
    void checkLambdas(double state, const std::vector<double>& lambdas)
    {
        const AlchemySettings& alchemy = input_.settings.alchemy.value();
        if (input_.settings.lambdasJump()) {
            if (state < 0 || state >= static_cast<double>(alchemy.states.size()))
                throw InputError("It is in lambda state {:g}, which the run input lacks. {}", state,
                                 checkPairing);
            lambdaState_ = static_cast<int>(state);
        }
        const Lambdas expected = input_.settings.lambdasAt(checkpoint_.state.frame.step, lambdaState_);
        const auto agree = [](double stored, double exact) {
            return std::abs(stored - exact) <=
                   1e-5 * std::max(1.0, exact); // GROMACS computes them as floats.
        };
        const std::string_view remedy = "To start from it even so, use `gmx grompp -t`.";
        if (!lambdaState_ && state != alchemy.state)
            throw InputError("It is for init-lambda-state = {:g}, but the run input has {}. {}", state,
                             alchemy.state, remedy);
        if (!std::ranges::equal(lambdas, expected.values, agree))
            throw InputError("Its lambdas are ({:g}), but at its step the run input has ({:g}). {}",
                             fmt::join(lambdas, ", "), fmt::join(expected.values, ", "), remedy);
    }

    /// GROMACS's conserved energy is NaN if a Nose-Hoover group is not coupled. Its average stays unknown.
    void readEnergies()
    {
        EnergyHistory& history = checkpoint_.energies =
            EnergyHistory::startingAt(checkpoint_.state.frame.step);
        const auto holds = [&](EnergyBit bit) { return has(energyMask_, bit); };
        if (holds(ColumnCountBit)) array(1);
        if (holds(SquaredDeviationsBit)) history.squaredDeviations = lenientArray();
        if (holds(UnwrittenSumsBit)) history.unwritten.sums = lenientArray(history.squaredDeviations.size());
        if (holds(UnwrittenSamplesBit)) history.unwritten.sampleCount = stepCount();
        if (holds(WholeSumsBit)) history.whole.sums = lenientArray();
        if (holds(WholeSamplesBit)) history.whole.sampleCount = stepCount();
        if (holds(UnwrittenStepsBit)) history.unwritten.firstStep -= stepCount();
        if (holds(WholeStepsBit)) history.whole.firstStep -= stepCount();
        for (const EnergyHistory::Stretch* stretch : {&history.unwritten, &history.whole})
            in_.require(stretch->sampleCount == 0 || !stretch->sums.empty(),
                        "the sums of energies are missing");
        if (holds(DhdlColumnCountBit)) readDhdlSamples(history);
    }

    void readDhdlSamples(EnergyHistory& history)
    {
        std::vector<std::vector<float>>& columns = history.dhdl.columns;
        columns.resize(in_.count("ii"));
        for (std::vector<float>& column : columns) {
            const std::vector<double> samples = lenientArray();
            column.assign(samples.begin(), samples.end());
            in_.require(column.size() == columns[0].size(), "an array has the wrong length");
        }
        history.dhdl.firstTime = array(1)[0];
        array(1); // init-lambda
        if (!isOurs_ && input_.settings.alchemy)
            dropWrittenSamples(history, input_.settings.alchemy->dhdl.interval);
    }

    /// GROMACS puts the samples of a run's earlier checkpoints before those that are still to be written.
    void dropWrittenSamples(EnergyHistory& history, int interval) const
    {
        if (interval == 0) return;
        const auto samplesBefore = [&](std::int64_t step) { return (step + interval - 1) / interval; };
        const std::int64_t unwritten =
            samplesBefore(checkpoint_.state.frame.step) - samplesBefore(history.unwritten.firstStep);
        for (std::vector<float>& column : history.dhdl.columns)
            if (std::ssize(column) > unwritten) column.erase(column.begin(), column.end() - unwritten);
    }

    /// GROMACS's sums towards the next averages in pullx.xvg and pullf.xvg. Without them, those are over the
    /// steps since the checkpoint.
    void skipPullSums()
    {
        constexpr int mostItems = std::numeric_limits<int>::max();
        const int coordinateCount = in_.index(mostItems, "a number of pull coordinates"),
                  groupCount = in_.index(mostItems, "a number of pull groups");
        const bool hasPositions = in_.integer() > 0, hasForces = in_.integer() > 0;
        if (!hasPositions && !hasForces) return;
        constexpr std::int64_t sumsOfCoordinate = 15, sumsOfGroup = 3;
        in_.skip("iid", sumsOfCoordinate * coordinateCount + sumsOfGroup * groupCount);
    }

    void readOutputs()
    {
        if (version_ < since::checksums) { // Outputs that can't be checked are not appended to.
            for (int left = in_.count("i l"); left > 0; --left) {
                in_.opaque();
                in_.skip("l");
            }
            return;
        }
        checkpoint_.outputs.resize(in_.count("i l i iiii iiii iiii iiii"));
        for (OutputMark& mark : checkpoint_.outputs) {
            mark = {in_.opaque(), in_.integer64(), in_.integer()};
            in_.require(mark.digestedSize >= 0 && mark.digestedSize <= mark.size,
                        "an output has no checksum");
            for (const int byte : in_.integers(digestSize))
                mark.digest.push_back(static_cast<char>(byte));
        }
    }

    SeenMotion seenMotion()
    {
        const std::vector<double> values = array(7);
        constexpr double mostWidenings = 1e9, mostOfOthers = 0x1p62;
        in_.require(
            std::ranges::all_of(values, [](double value) { return std::abs(value) < mostOfOthers; }) &&
                values[6] >= 0 && values[6] < mostWidenings,
            "what it says of the atoms' motion is out of range");
        return {values[0],
                values[1],
                static_cast<std::int64_t>(values[2]),
                values[3] != 0,
                static_cast<std::int64_t>(values[4]),
                values[5],
                static_cast<int>(values[6])};
    }

    void readTrailer()
    {
        if (in_.integer() != trailerVersion)
            throw InputError("A newer Quadrille wrote it. `gmx grompp -t` can start a new run from it.");
        if (in_.opaque() != digestOfSystem(input_.topology))
            throw InputError(
                "It is for another system: the masses or charges are not those of the run input. {}",
                checkPairing);
        CouplingState& coupling = checkpoint_.state.coupling;
        for (int left = in_.count("iii"); left > 0; --left) {
            const std::string_view name = in_.opaque();
            if (name == "box") {
                checkpoint_.state.frame.box = box();
            } else if (name == "box-velocity") {
                coupling.boxVelocity = tensor();
            } else if (name == "previous-pressure") {
                coupling.previousPressure = tensor();
            } else if (name == "half-step-dekin-dl") {
                coupling.halfStepByMassLambda = array(1)[0];
            } else if (name == "seen-motion") {
                checkpoint_.state.motion = seenMotion();
            } else if (name == "replica-exchanges") {
                checkpoint_.exchanges = array();
            } else if (name.starts_with(historyPrefix)) {
                checkpoint_.state.forces[std::string(name.substr(sizeof historyPrefix - 1))] = array();
            } else if (const std::vector<Vec3> rows = toVectors(array()); name == "velocities-on-step") {
                coupling.isOnStep = true;
            } else if (name == "half-step-kinetic") {
                in_.require(rows.empty() || rows.size() == 3 * groupCount_, "an array has the wrong length");
                coupling.halfStepKinetic.resize(rows.size() / 3);
                for (size_t row = 0; row < rows.size(); ++row)
                    coupling.halfStepKinetic[row / 3].rows[row % 3] = rows[row];
            }
        }
    }

    std::string_view bytes_;
    tpr::Cursor in_;
    const RunInput& input_;
    size_t groupCount_;
    bool isOurs_ = false;
    int version_ = 0, lastType_ = 0, stateMask_ = 0, kineticMask_ = 0, energyMask_ = 0;
    std::vector<double> storedLambdas_;
    double storedState_ = 0;
    std::optional<int> lambdaState_; ///< if it jumps
    bool hasPullSums_ = false;
    Checkpoint checkpoint_;
};

template <typename Part>
Part readFromCheckpoint(const std::filesystem::path& path, const RunInput& input,
                        Part (CheckpointReader::*read)())
{
    return namingFile(path, [&] {
        const InputFile file(path);
        requireKind(file, FileKind::Checkpoint);
        return (CheckpointReader(file.read(0, file.size()), input).*read)();
    });
}

} // namespace

Checkpoint readCheckpoint(const std::filesystem::path& path, const RunInput& input)
{
    return readFromCheckpoint(path, input, &CheckpointReader::read);
}

Frame readCheckpointFrame(const std::filesystem::path& path, const RunInput& input)
{
    return readFromCheckpoint(path, input, &CheckpointReader::readFrame);
}

} // namespace quadrille
