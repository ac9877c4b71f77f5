#include "nbnxm/potential/dispersion_correction.h"

#include "core/errors.h"
#include "core/slab_cell.h"
#include "core/units.h"
#include "domdec/first_rank.h"
#include "gpu_utils/lambda_forecast.h"
#include "gpu_utils/program.h"
#include "nbnxm/kernels/tail_virial.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"
#include "nbnxm/potential/radial_terms.h"

#include <numbers>

namespace quadrille {
namespace {

/// With only the C6 that LJ-PME's mesh, if there is one, does not account for.
LennardJonesTable beyondMesh(const LennardJonesTable& table, DispersionMesh rule)
{
    LennardJonesTable rest = table;
    for (int a = 0; a < table.typeCount; ++a)
        for (int b = 0; b < table.typeCount; ++b)
            rest.pairs[static_cast<size_t>(a) * table.typeCount + b].c6 -=
                MeshDispersion(table(a, a), rule).c6With({table(b, b), rule});
    return rest;
}

/// Over the pairs of atoms that are not excluded.
double meanOf(double LennardJones::*coefficient, const Topology& topology, DispersionMesh rule, int state)
{
    const auto typeOf = [&](int atom) { return topology.endsOf(topology.atoms[atom]).type[state]; };
    const LennardJonesTable table = beyondMesh(topology.lennardJones, rule);
    std::vector<double> atomsOfType(table.typeCount);
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        ++atomsOfType[typeOf(atom)];

    // Each pair is counted in both orders.
    double sum = 0;
    for (int a = 0; a < table.typeCount; ++a)
        for (int b = 0; b < table.typeCount; ++b)
            sum += atomsOfType[a] * (atomsOfType[b] - (a == b ? 1 : 0)) * (table(a, b).*coefficient);
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        for (const int partner : topology.exclusions.of(atom))
            sum -= table(typeOf(atom), typeOf(partner)).*coefficient;

    const double atoms = topology.atomCount();
    const double pairs = atoms * (atoms - 1) - static_cast<double>(topology.exclusions.partners.size());
    return pairs > 0 ? sum / pairs : 0;
}

class TailProvider final : public ForceProvider {
public:
    explicit TailProvider(const ForceSetup& setup) : ForceProvider(setup)
    {
        if (!input_.settings.lambdasChange() || virialIn(0) == virialIn(1)) return;
        growth_.emplace(Growth{{device_, "nbnxm/kernels/tail_virial.h"},
                               {device_, input_.settings},
                               {device_, symmetricTensorSlots, "the dispersion correction"}});
    }

    void prepare(const Steps& steps) override
    {
        if (growth_) growth_->lambdas.prepare(steps.first, steps.end, steps.lambdaState);
    }

    void add(const ForceCall& call) override
    {
        if (!growth_ || !call.work.energies) return;
        growth_->totals.zero();
        growth_->program.launch(
            NAMED(sumTailVirial), domain_.ranks().isFirst() ? 3 : 0,
            static_cast<float>(cellStretch(input_.settings) * (virialIn(1) - virialIn(0))),
            growth_->lambdas.ring(), call.particles.box, growth_->totals.buffer(), call.particles.status);
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return growth_ ? std::optional(VirialPart{&growth_->totals, 0}) : std::nullopt;
    }

    [[nodiscard]] double uniformVirial() const override
    {
        const RunSettings& settings = input_.settings;
        return between({virialIn(0), virialIn(1)},
                       growth_ ? 0 : settings.lambdasAt(settings.firstStep)[LambdaKind::Vdw]);
    }

    void report(const TotalValues& /*sums*/, const Box& box, PotentialEnergy& energy) override
    {
        const double volume = box.volume(),
                     lambda = energy.alchemy ? energy.alchemy->lambdas[LambdaKind::Vdw] : 0;
        const auto& [a, b] = tails_;
        addTerms(energy, between({a.energy(volume), b.energy(volume)}, lambda),
                 between({a.pressure(volume), b.pressure(volume)}, lambda));
        energy.linearSlopes[LambdaKind::Vdw] += b.energy(volume) - a.energy(volume);
    }

    static void addTerms(PotentialEnergy& energy, double value, double pressure)
    {
        energy.add(TermPlace::DispersionCorrection, "Disper. corr.", value);
        energy.pressureTerms = {{"Pres. DC", pressure, "bar"}};
    }

private:
    /// If lambda changes, a barostat needs the virial of each step on the device.
    struct Growth {
        Program program;
        LambdaForecast lambdas;
        Totals totals;
    };

    [[nodiscard]] double virialIn(int state) const { return tails_[state].virial(1)[0].x; }

    /// In the states A and B.
    std::array<DispersionTail, 2> tails_ = fromFirst(domain_.ranks(), [&] {
        const auto tailIn = [&](int state) {
            return DispersionTail(input_.topology, input_.settings.nonbonded,
                                  input_.settings.dispersionCorrection, state,
                                  input_.settings.correctsRepulsion);
        };
        const DispersionTail a = tailIn(0);
        return std::array{a, input_.topology.perturbations.empty() ? a : tailIn(1)};
    });
    std::optional<Growth> growth_;
};

} // namespace

const ForceKind dispersionCorrection{
    .isIn =
        [](const RunInput& input) {
            return input.settings.dispersionCorrection != DispersionCorrection::None;
        },
    .make = makeProvider<TailProvider>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { TailProvider::addTerms(energy, 0, 0); },
    .addToSample = addNoForce};

DispersionTail::DispersionTail(const Topology& topology, const NonbondedSettings& settings,
                               DispersionCorrection kind, int state, bool hasRepulsion)
{
    if (kind == DispersionCorrection::None) return;
    const DispersionMesh rule = settings.mesh.dispersion;
    const double atoms = topology.atomCount();
    addPower(6, atoms, meanOf(&LennardJones::c6, topology, rule, state), settings);
    if (hasRepulsion) addPower(12, atoms, meanOf(&LennardJones::c12, topology, rule, state), settings);
    if (kind == DispersionCorrection::Energy) virialTimesVolume_ = 0;
}

void DispersionTail::addPower(int power, double atoms, double meanCoefficient,
                              const NonbondedSettings& settings)
{
    const int ending = ljEndingOf(settings.vdwModifier);
    const double cutoff = settings.vdwCutoff, start = ending == ljCutOff ? cutoff : settings.vdwSwitch;
    if (start <= 0) throw InputError("DispCorr with a switched potential needs rvdw-switch above zero.");

    // What the kernels leave out of -1/r^6 or 1/r^12. It is constant up to `start`, and all of it beyond the
    // cut-off.
    const PairConstants constants = pairConstants(settings);
    const double c6 = power == 6 ? 1 : 0, c12 = 1 - c6;
    const auto omitted = [&](double r) {
        return radial::lennardJonesAt({}, ljCutOff, c6, c12, r).energy -
               radial::lennardJonesAt(constants, ending, c6, c12, r).energy;
    };
    const double shift = omitted(start), tail = (c12 - c6) / ((power - 3) * std::pow(cutoff, power - 3));

    // The integral of that times r^2, by the midpoint rule across the switch.
    constexpr int sliceCount = 2000;
    const double slice = (cutoff - start) / sliceCount;
    double integral = shift * std::pow(start, 3) / 3 + tail;
    for (int n = 0; n < sliceCount; ++n) {
        const double r = start + (n + 0.5) * slice;
        integral += omitted(r) * r * r * slice;
    }

    const double perPartner = 0.5 * atoms * meanCoefficient,
                 scale = 4 * std::numbers::pi * atoms * perPartner;
    energyTimesVolume_ += scale * integral;
    // A uniform density counts each atom among its own neighbours.
    selfEnergy_ -= perPartner * shift;
    // By parts, the virial of a continuous potential is -1/2 of its energy. An unshifted one has the forces,
    // and so the virial, of a shifted one.
    virialTimesVolume_ -= 0.5 * scale * (ending == ljCutOff ? power / 3.0 * tail : integral);
}

double DispersionTail::pressure(double volume) const
{
    return -2 * barPerPressureUnit * virialTimesVolume_ / (volume * volume);
}

} // namespace quadrille
