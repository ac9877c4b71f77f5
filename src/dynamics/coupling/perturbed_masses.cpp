#include "dynamics/coupling/perturbed_masses.h"

#include "domdec/first_rank.h"

namespace quadrille {
namespace {

PerturbedMass perturbedMass(int index, const std::array<double, 2>& ends)
{
    return {index, static_cast<float>(ends[0]), static_cast<float>(ends[1] - ends[0])};
}

std::vector<std::array<double, 2>> massesOfGroups(const RunInput& input)
{
    std::vector<std::array<double, 2>> masses(input.settings.comGroupCount + 1);
    for (const Atom& atom : input.topology.atoms)
        for (const int state : {0, 1})
            masses[atom.comGroup][state] += input.topology.endsOf(atom).mass[state];
    return masses;
}

} // namespace

PerturbedMasses::PerturbedMasses(Device& device, const RunInput& input, const Domain& domain)
    : settings_(input.settings), domain_(domain), program_(device, "dynamics/kernels/perturbed_masses.h"),
      lambdas_(device, settings_), massOfInput_(input.topology.mass()),
      ofGroups_(fromFirst(domain.ranks(), [&] { return massesOfGroups(input); })), masses_(device, 0)
{
}

void PerturbedMasses::adopt()
{
    const Topology& share = domain_.topology();
    std::vector<PerturbedMass> masses;
    for (int atom = 0; atom < share.homeCount(); ++atom) {
        const std::array ends = share.endsOf(share.atoms[atom]).mass;
        if (ends[0] != ends[1] && share.atoms[atom].inverseMass() > 0)
            masses.push_back(perturbedMass(atom, ends));
    }
    atomCount_ = static_cast<int>(masses.size());
    for (int group = 0; group < settings_.comGroupCount; ++group)
        if (ofGroups_[group][0] != ofGroups_[group][1])
            masses.push_back(perturbedMass(group, ofGroups_[group]));
    groupCount_ = static_cast<int>(masses.size()) - atomCount_;
    masses_.store(masses);
}

void PerturbedMasses::follow(const Particles& particles, Buffer<Float4>& velocities,
                             Buffer<float>& inverseGroupMasses) const
{
    if (settings_.lambdasMove())
        program_.launch(NAMED(followMasses), atomCount_ + groupCount_, atomCount_, lambdas_.ring(), masses_,
                        velocities, inverseGroupMasses, particles.status);
}

void PerturbedMasses::measure(const Buffer<Float4>& velocities, Totals& totals) const
{
    program_.launch(NAMED(sumMassSlope), atomCount_, masses_, velocities, totals.buffer());
}

double PerturbedMasses::gainAt(std::int64_t step) const
{
    double change = 0, wholeInA = 0;
    for (const auto& [inA, inB] : ofGroups_) {
        change += inB - inA;
        wholeInA += inA;
    }
    const double lambda = settings_.lambdasAt(step)[LambdaKind::Mass];
    if (settings_.alchemy->chosen) return wholeInA + change * lambda - massOfInput_;
    return change * (lambda - settings_.lambdasAt(settings_.firstStep)[LambdaKind::Mass]);
}

} // namespace quadrille
