#include "dynamics/coupling/driving.h"

#include "core/errors.h"
#include "domdec/first_rank.h"

namespace quadrille {

Driving::Driving(const RunInput& input, const Domain& domain, Particles& particles,
                 Buffer<Float4>& velocities, Kinetics& kinetics)
    : input_(input), domain_(domain), particles_(particles), velocities_(velocities), kinetics_(kinetics)
{
    const RunSettings& run = input.settings;
    const auto& [a, b, c] = own_.deformation;
    const double time = run.thermostat.groups[0].couplingTime, dt = run.timeStep;
    const bool hasFriction = run.integrator == IntegratorKind::Stochastic && time > 0;
    drive_ = {.boxVelocity = {toFloat4(a), toFloat4(b), toFloat4(c)},
              .cosine = static_cast<float>(own_.cosineAcceleration),
              .dt = static_cast<float>(dt),
              .friction = hasFriction ? static_cast<float>(std::expm1(dt / time) / dt) : 0,
              .hasGroups = !own_.accelerations.empty(),
              .bathCount = kinetics.bathCount(),
              .flowSlot = momentumSlot(kinetics.bathCount(), run.comGroupCount + 1)};
    adopt();
}

void Driving::adopt()
{
    std::vector<Float4> values(domain_.topology().atomCount());
    for (int atom = 0; atom < homeCount() && !hasFlow_; ++atom)
        values[atom] = toFloat4(own_.accelerations.at(domain_.topology().atoms[atom].accelerationGroup));
    byAtom_.store(values);
}

void Driving::accelerate()
{
    if (own_.deforms() && drive_.friction == 0) return;
    program_.launch(NAMED(accelerateAtoms), homeCount(), drive_, byAtom_, particles_.box,
                    particles_.positions, velocities_, particles_.forces, particles_.status);
}

void Driving::addFlow(float sign)
{
    program_.launch(NAMED(addFlowToAtoms), hasFlow_ ? homeCount() : 0, drive_, sign, flow_,
                    kinetics_.traits(), particles_.box, particles_.positions, velocities_, particles_.status);
}

const Buffer<Float4>& Driving::beginMeasurement()
{
    if (!hasFlow_) return velocities_;
    program_.launch(NAMED(separateFlow), homeCount(), drive_, flow_, kinetics_.traits(), particles_.box,
                    particles_.positions, velocities_, byAtom_, kinetics_.totals().buffer());
    return byAtom_;
}

void Driving::endMeasurement(bool renewsCosine)
{
    if (renewsCosine || own_.deforms())
        program_.launch(NAMED(noteFlow), 1, drive_, kinetics_.tallies(), flow_, particles_.status);
}

/// A step's move of the box may be less than the last bit of a float. So the whole way since the start is
/// rounded to those bits, and the moves are its differences, which the box takes on exactly.
void Driving::prepare(std::int64_t first, std::int64_t end)
{
    const auto wayOf = [&](Vec3 v, std::int64_t step) {
        const double time = static_cast<double>(step - input_.start.step) * input_.settings.timeStep;
        for (int axis = 0; axis < 3; ++axis) {
            const double growth = std::max(time * own_.deformation.heights()[axis], 0.0);
            const int lastBit = std::ilogb(input_.start.box.heights()[axis] + growth) - 23;
            v[axis] = std::ldexp(std::rint(std::ldexp(time * v[axis], -lastBit)), lastBit);
        }
        return v;
    };
    moves_.prepare(first, end, [&](std::int64_t step, int /*column*/) {
        const auto moveOf = [&](Vec3 v) { return toFloat4(wayOf(v, step + 1) - wayOf(v, step)); };
        return PeriodicBox{moveOf(own_.deformation.a), moveOf(own_.deformation.b),
                           moveOf(own_.deformation.c)};
    });
}

void Driving::moveBox()
{
    program_.launch(NAMED(deformBox), 1, moves_.ring(), particles_.box, lastBox_, particles_.status);
}

void Driving::wrap(bool intoBox)
{
    const Topology& whole = input_.topology;
    const Box box = particles_.readBox();
    std::vector<Vec3> x = domain_.gather(particles_.positions);
    onFirst(domain_.ranks(), [&] {
        if (walk_.empty()) walk_ = walkMolecules(whole, isConstraint);
        const PeriodicBox brick = toPeriodicBox(box);
        for (const auto [atom, parent] : walk_) {
            const Float3 n =
                freePart(whole.atoms[atom].frozenAxes, imagesIntoBrick(brick, xyz(toFloat4(x[atom]))));
            if (atom != parent)
                x[atom] = x[parent] + box.minimumImage(x[atom] - x[parent]);
            else if (intoBox)
                x[atom] += n.x * box.a + n.y * box.b + n.z * box.c;
        }
        const InteractionList* list = whole.find(Interaction::Constraint);
        for (size_t n = 0; list != nullptr && n < list->atoms.size(); n += 2)
            if (norm(x[list->atoms[n]] - x[list->atoms[n + 1]]) > box.smallestHeight() / 2)
                throw UnsupportedError("deform can't follow constraints that join {} to its own image.",
                                       whole.describe(list->atoms[n]));
    });
    byAtom_.store(toFloat4s(domain_.select(x)));
    program_.launch(NAMED(moveToImages), homeCount(), drive_, byAtom_, kinetics_.traits(), particles_.box,
                    particles_.positions, velocities_);
}

void Driving::save(ForceHistory& history) const
{
    if (const Float4 flow = flow_.read().front(); hasFlow_)
        history["flow"] = {flow.x, flow.y, flow.z, flow.w};
}

void Driving::resume(const ForceHistory& history)
{
    if (!history.contains("flow") || history.at("flow").size() != 4) return;
    const std::vector<double>& flow = history.at("flow");
    flow_.write(std::array{own_.deforms() ? toFloat4({flow[0], flow[1], flow[2]}) : toFloat4({}, flow[3])});
}

} // namespace quadrille
