// Seeded systems for the nonbonded tests.
#pragma once

#include "core/run_input.h"
#include "nbnxm/kernels/pair_constants.h"

#include <random>

namespace quadrille::test {

/// The same numbers from every standard library, which its distributions don't promise.
class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    double between(double low, double high)
    {
        return low + (high - low) * 0x1p-32 * static_cast<double>(engine_());
    }
    int below(int count) { return static_cast<int>(engine_() % count); }
    Vec3 inCube(double half) { return {between(-half, half), between(-half, half), between(-half, half)}; }

private:
    std::mt19937 engine_;
};

inline Box cube(double edge)
{
    return {{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}};
}

/// By default a plain cut-off, whose large force at the cut-off shows up any one missed pair.
struct Recipe {
    unsigned seed = 1;
    int atomCount = 400;
    Box box = cube(2.7);
    Vec3 filled; ///< the size of the block that holds the atoms, nm; all of the box if zero
    bool charges = true;
    int ljRule = ljGeometric;
    NonbondedSettings settings{.coulombCutoff = 0.8, .vdwCutoff = 0.8, .vdwSwitch = 0.5};
};

/// Atoms in random order, no closer than 0.6 of their mean spacing unless excluded. Some lack LJ, a charge or
/// both. Exclusions join neighbours, atoms far apart, atoms that coincide, and one atom to a great many.
RunInput randomSystem(const Recipe& recipe);

/// Atoms of one LJ type, with charges of +-`charge` in turn and no exclusions.
RunInput uniformSystem(const Recipe& recipe, LennardJones lj, double charge);

/// Moves each atom by up to `most` of each box vector.
void scatterOverImages(Frame& frame, int most, Random& random);

} // namespace quadrille::test
