// The step of rigid waters on a CPU, with one in each SIMD lane.
#pragma once

#include "dynamics/kernels/leap_frog.h"
#include "gpu_utils/kernels/fixed_sums.h"

namespace quadrille {

class WaterLanes {
public:
    static constexpr int laneCount = 16;

    /// The lanes beyond these waters repeat the last.
    FUNCTION WaterLanes(const StepArrays& arrays, const Int4* members, int count)
    {
        for (int lane = 0; lane < laneCount; ++lane) {
            const std::array atoms = atomsOf(members[min(lane, count - 1)]);
            UNROLL
            for (int i = 0; i < atomCount; ++i) {
                positions_[i].set(lane, xyz(arrays.positions[atoms[i]]));
                velocities_[i].set(lane, xyz(arrays.velocities[atoms[i]]));
                inverseMasses_[i][lane] = arrays.velocities[atoms[i]].w;
                forces_[i].set(lane, xyz(arrays.forces[atoms[i]]));
            }
        }
    }

    /// The loop is free of branches and indexed loads, so that the compiler vectorises it.
    FUNCTION void advance(TimeStep step, PeriodicBox box, WaterShape shape)
    {
        for (int lane = 0; lane < laneCount; ++lane) {
            Float3 x[atomCount], before[starArms], corrections[starArms];
            Float4 v[atomCount];
            int isSound = 1;
            UNROLL
            for (int i = 0; i < atomCount; ++i) {
                x[i] = positions_[i][lane];
                v[i] = kick(step, velocity(i, lane), withW(forces_[i][lane], 0));
                isSound &= isPlausible(step, v[i]);
            }
            isSound_[lane] =
                isSound & constrainGroup(step, box, true, &shape, nullptr, x, v, before, corrections);
            UNROLL
            for (int i = 0; i < atomCount; ++i) {
                positions_[i].set(lane, xyz(drift(step, x[i], v[i])));
                velocities_[i].set(lane, xyz(v[i]));
                if (i == 0) continue;
                bonds_[i - 1].set(lane, before[i - 1]);
                corrections_[i - 1].set(lane, corrections[i - 1]);
            }
        }
    }

    [[nodiscard]] FUNCTION bool isSound(int lane) const { return isSound_[lane] != 0; }

    FUNCTION void store(int lane, const StepArrays& arrays, const TimeStep& step, Int4 members) const
    {
        const std::array atoms = atomsOf(members);
        UNROLL
        for (int i = 0; i < atomCount; ++i) {
            arrays.positions[atoms[i]] = withW(positions_[i][lane], step.staysInPlace ? 0 : step.stamp);
            arrays.velocities[atoms[i]] = velocity(i, lane);
        }
    }

    [[nodiscard]] FUNCTION SymmetricTensor virial(int lane, const TimeStep& step) const
    {
        const SymmetricTensor first =
            addConstraintVirial(zeroTensor(), step, bonds_[0][lane], corrections_[0][lane]);
        return addConstraintVirial(first, step, bonds_[1][lane], corrections_[1][lane]);
    }

private:
    static constexpr int atomCount = 3;

    struct Vectors {
        float x[laneCount], y[laneCount], z[laneCount];

        FUNCTION Float3 operator[](int lane) const { return {x[lane], y[lane], z[lane]}; }
        FUNCTION void set(int lane, Float3 v)
        {
            x[lane] = v.x;
            y[lane] = v.y;
            z[lane] = v.z;
        }
    };

    FUNCTION static std::array<int, atomCount> atomsOf(Int4 members)
    {
        return {members.x, members.y, members.z};
    }
    [[nodiscard]] FUNCTION Float4 velocity(int i, int lane) const
    {
        return withW(velocities_[i][lane], inverseMasses_[i][lane]);
    }

    Vectors positions_[atomCount], velocities_[atomCount], forces_[atomCount];
    float inverseMasses_[atomCount][laneCount];
    Vectors bonds_[atomCount - 1], corrections_[atomCount - 1];
    int isSound_[laneCount];
};

/// Takes the waters, which start at `first` in `members` and `shapeOf`, off the hands of `leapFrog`. A
/// water's bits don't depend on which others share its vectors.
KERNEL void leapFrogWaters(Items items, int first, TimeStep step, int stepTag, const Int4* members,
                           const int* shapeOf, const WaterShape* shapes, Float4* positions,
                           Float4* velocities, const Float4* forces, const PeriodicBox* box, Int64* totals,
                           Status* status)
{
    const StepArrays arrays = {positions, velocities, forces, box, totals, {}};
    if (status->faultCount != 0) return;
    for (int begin = first + items.begin, count = 0; begin < first + items.end; begin += count) {
        const int most = min(WaterLanes::laneCount, first + items.end - begin);
        for (count = 1; count < most && shapeOf[begin + count] == shapeOf[begin];)
            ++count;
        const WaterShape* shape = shapes + shapeOf[begin];
        WaterLanes lanes(arrays, members + begin, count);
        lanes.advance(step, *box, *shape);

        FixedTensor virial = zeroFixedTensor();
        for (int lane = 0; lane < count; ++lane) {
            const Int4 atoms = members[begin + lane];
            if (lanes.isSound(lane)) [[likely]] {
                lanes.store(lane, arrays, step, atoms);
                if (step.wantsVirial) virial = addTensorTerm(totals, virial, lanes.virial(lane, step));
            } else { // to learn what is to blame
                report(advanceGroup(arrays, step, atoms, true, shape, nullptr), stepTag, status);
            }
        }
        if (step.wantsVirial) addFixedTensorToTotal(totals, constraintVirialSlot, virial);
    }
}

} // namespace quadrille
