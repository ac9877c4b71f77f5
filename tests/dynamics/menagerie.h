// A gas of every kind of constrained molecule, and a plain double-precision integrator to check against.
#pragma once

#include "core/run_input.h"
#include "core/units.h"
#include "dynamics/constraints/constraint_groups.h"
#include "dynamics/coupling/random_stream.h"

namespace quadrille {

inline Vec3 randomVector(RandomStream& random)
{
    return {random.normal(), random.normal(), random.normal()};
}

/// Each molecule straddles a face of a skewed box, and each atom lies in a periodic image of its own.
/// Velocities are thermal, and ignore the constraints.
class Menagerie {
public:
    static constexpr int copies = 8;

    RunInput input;
    std::vector<DistanceConstraint> constraints; ///< with three for each water

    Menagerie()
    {
        input.start.box = {{2.2, 0, 0}, {1.0, 2.1, 0}, {-1.1, 0.9, 2.3}};
        input.settings.timeStep = 0.002;
        input.settings.lincsOrder = 12;
        input.settings.lincsIterations = 3;
        input.settings.comRemovalInterval = 0;
        input.settings.thermostat.groups = {{.name = "System", .degreesOfFreedom = 1}};
        input.topology.names = {"X"};
        input.topology.interactions = {{.kind = Interaction::Constraint}, {.kind = Interaction::Settle}};

        const Vec3 o, p{0.06, 0.06, 0.06}, q{0.06, -0.06, -0.06}, r{-0.07, 0.07, -0.07},
            s{-0.06, -0.06, 0.06};
        for (int copy = 0; copy < copies; ++copy) {
            addWater(16, 1.008, {0.0816, 0.0577, 0});
            // A CPU steps waters together while they are alike.
            if (copy % 5 == 1)
                addWater(18, 2.014, {0.0757, 0.0586, 0});
            else
                addWater(16, 1.008, {0.0816, 0.0577, 0});
            add({40, 0}, {o, p}, {});
            add({1, 14}, {o, p}, {{1, 0}});
            add({1, 12, 2}, {p, o, q}, {{0, 1}, {1, 2}});
            add({12, 1, 1, 3}, {o, p, q, r}, {{0, 1}, {2, 0}, {0, 3}});
            add({12, 1, 1, 1, 1}, {o, p, q, r, s}, {{0, 1}, {0, 2}, {3, 0}, {0, 4}});
            add({15, 14, 14, 15}, {1.5 * p, o, 1.5 * q, 1.5 * (q - r)}, {{0, 1}, {2, 1}, {2, 3}});
            add({12, 7, 7, 14}, {o, 1.5 * p, {0.15, 0, 0}, 1.5 * r}, {{0, 1}, {1, 2}, {0, 2}, {3, 0}});
        }
    }

    /// A helix that is longer than the box.
    void addChain(int length)
    {
        std::vector<double> masses(length, 14);
        std::vector<Vec3> shape;
        std::vector<std::array<int, 2>> links;
        for (int n = 0; n < length; ++n) {
            shape.push_back({0.1 * std::cos(1.3 * n), 0.1 * std::sin(1.3 * n), 0.004 * n});
            if (n > 0) links.push_back({n - 1, n});
        }
        add(masses, shape, links);
    }

    [[nodiscard]] double mass(int atom) const { return input.topology.atoms[atom].mass; }

    [[nodiscard]] Vec3 bond(const std::vector<Vec3>& x, const DistanceConstraint& constraint) const
    {
        return input.start.box.minimumImage(x[constraint.to] - x[constraint.from]);
    }

    /// The largest error of a length, in nm.
    [[nodiscard]] double worstLength(const std::vector<Vec3>& x) const
    {
        double worst = 0;
        for (const DistanceConstraint& constraint : constraints) {
            const double error = std::abs(norm(bond(x, constraint)) - constraint.length);
            if (!(error <= worst)) worst = error;
        }
        return worst;
    }

    [[nodiscard]] Vec3 momentum(const std::vector<Vec3>& v) const
    {
        Vec3 sum;
        for (int atom = 0; atom < std::ssize(v); ++atom)
            sum += mass(atom) * v[atom];
        return sum;
    }

    [[nodiscard]] Tensor kinetic(const std::vector<Vec3>& v) const
    {
        Tensor sum;
        for (int atom = 0; atom < std::ssize(v); ++atom)
            sum += 0.5 * mass(atom) * outer(v[atom], v[atom]);
        return sum;
    }

    /// A leap-frog step with SHAKE: Ryckaert, Ciccotti and Berendsen, J. Comput. Phys. 23, 327 (1977).
    /// Returns the constraint virial.
    Tensor shakeStep(std::vector<Vec3>& x, std::vector<Vec3>& v, const std::vector<Vec3>& forces) const
    {
        const double dt = input.settings.timeStep;
        const std::vector<Vec3> old = x;
        for (int atom = 0; atom < std::ssize(x); ++atom)
            if (mass(atom) > 0) x[atom] += dt * (v[atom] + dt / mass(atom) * forces[atom]);
        Tensor virial;
        for (int sweep = 0; sweep < 300; ++sweep)
            for (const DistanceConstraint& c : constraints) {
                const Vec3 before = bond(old, c), now = bond(x, c);
                const double g = (c.length * c.length - dot(now, now)) /
                                 (2 * dot(before, now) * (1 / mass(c.from) + 1 / mass(c.to)));
                x[c.to] += g / mass(c.to) * before;
                x[c.from] -= g / mass(c.from) * before;
                virial += -0.5 * g / (dt * dt) * outer(before, before);
            }
        for (int atom = 0; atom < std::ssize(x); ++atom)
            v[atom] = 1 / dt * (x[atom] - old[atom]);
        return virial;
    }

private:
    static void append(InteractionList& list, std::initializer_list<int> atoms,
                       InteractionParameters parameters)
    {
        list.atoms.insert(list.atoms.end(), atoms);
        list.parameterSet.push_back(list.size());
        list.parameterSets.push_back(parameters);
    }

    void add(const std::vector<double>& masses, const std::vector<Vec3>& shape,
             const std::vector<std::array<int, 2>>& links)
    {
        const int first = input.topology.atomCount();
        const Box& box = input.start.box;
        const Vec3 ex = unit(randomVector(random_)), ey = unit(cross(ex, randomVector(random_)));
        const Vec3 origin = random_.uniform() * box.a + random_.uniform() * box.b;
        const auto image = [&] { return std::floor(2 * random_.uniform()); };
        for (size_t n = 0; n < masses.size(); ++n) {
            const Vec3 offset = shape[n].x * ex + shape[n].y * ey + shape[n].z * cross(ex, ey);
            const Vec3 images{image(), image(), image()};
            input.topology.atoms.push_back({.mass = masses[n]});
            input.topology.labels.emplace_back();
            input.start.positions.push_back(origin + offset - images.x * box.a - images.y * box.b +
                                            images.z * box.c);
            const double speed = masses[n] > 0 ? std::sqrt(boltzmann * 300 / masses[n]) : 0;
            input.start.velocities.push_back(speed * randomVector(random_));
        }
        for (const auto& [a, b] : links) {
            constraints.push_back({first + a, first + b, norm(shape[a] - shape[b])});
            append(input.topology.interactions[0], {first + a, first + b}, {constraints.back().length});
        }
    }

    void addWater(double oxygenMass, double hydrogenMass, Vec3 h)
    {
        const int o = input.topology.atomCount();
        add({oxygenMass, hydrogenMass, hydrogenMass}, {{}, h, {-h.x, h.y, 0}}, {});
        append(input.topology.interactions[1], {o, o + 1, o + 2}, {norm(h), 2 * h.x});
        constraints.insert(constraints.end(),
                           {{o, o + 1, norm(h)}, {o, o + 2, norm(h)}, {o + 1, o + 2, 2 * h.x}});
    }

    static Vec3 unit(Vec3 a) { return 1 / norm(a) * a; }

    RandomStream random_{1, 0, 0};
};

} // namespace quadrille
