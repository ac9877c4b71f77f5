// What comm-mode removes from a group besides its mean velocity.
#pragma once

#include "dynamics/kernels/atom_traits.h"
#include "dynamics/kernels/tally.h"
#include "dynamics/kernels/three_equations.h"
#include "gpu_utils/kernels/periodic_box.h"
#include "gpu_utils/kernels/status.h"

BEGIN_KERNELS

/// A group's slots hold the sums of m, m v, m r, m r x v and m r (x) r.
enum { massPart = 0, momentumPart = 1, momentPart = 4, spinPart = 7, spreadPart = 10, groupMotionSlots = 16 };

/// From the middle of the box, which keeps the sums small.
FUNCTION Float3 armOf(Float4 position, PeriodicBox box)
{
    return xyz(position) - 0.5F * makeFloat3(box.a.x, box.b.y, box.c.z);
}

FUNCTION void addVectorToTotal(GLOBAL Int64* totals, int slot, Float3 a)
{
    addToTotal(totals, slot, a.x);
    addToTotal(totals, slot + 1, a.y);
    addToTotal(totals, slot + 2, a.z);
}

KERNEL void sumGroupMotion(Items items, int firstSlot, int groupCount, GLOBAL const int* RESTRICT traits,
                           GLOBAL const Float4* RESTRICT positions, GLOBAL const Float4* RESTRICT velocities,
                           GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Int64* totals,
                           GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const int group = comGroupOf(traits[atom]), slot = firstSlot + groupMotionSlots * group;
        const Float4 v = velocities[atom];
        if (group == groupCount || v.w == 0) continue;
        const float mass = 1 / v.w;
        const Float3 arm = armOf(positions[atom], *box);
        addToTotal(totals, slot + massPart, mass);
        addVectorToTotal(totals, slot + momentumPart, mass * xyz(v));
        addVectorToTotal(totals, slot + momentPart, mass * arm);
        addVectorToTotal(totals, slot + spinPart, mass * cross(arm, xyz(v)));
        addTensorToTotal(totals, slot + spreadPart, addOuter(zeroTensor(), mass * arm, arm));
    }
}

/// Three of a group's sums, over its mass.
FUNCTION Float3 meanOfGroup(GLOBAL const Tally* sums, int part)
{
    return (1 / latestOf(sums, massPart)) *
           makeFloat3(latestOf(sums, part), latestOf(sums, part + 1), latestOf(sums, part + 2));
}

/// The angular velocity about the centre of mass, in 1/ps.
FUNCTION Float3 spinOfGroup(GLOBAL const Tally* sums)
{
    const Float3 c = meanOfGroup(sums, momentPart);
    const Float3 squares = meanOfGroup(sums, spreadPart), products = meanOfGroup(sums, spreadPart + 3);
    const SymmetricTensor aboutMiddle = {squares.x, squares.y, squares.z, products.x, products.y, products.z};
    const SymmetricTensor t = addOuter(aboutMiddle, -c, c);
    // A straight line has no inertia about its axis, and so is given a little.
    const float trace = 1.00001F * (t.xx + t.yy + t.zz);
    const Float3 inertia[3] = {makeFloat3(trace - t.xx, -t.xy, -t.xz), makeFloat3(-t.xy, trace - t.yy, -t.yz),
                               makeFloat3(-t.xz, -t.yz, trace - t.zz)};
    return solveThree(inertia, meanOfGroup(sums, spinPart) - cross(c, meanOfGroup(sums, momentumPart)));
}

/// Stops each group's rotation or, if there is a `lag` in ps, moves the group back by its drift in that time.
KERNEL void undoGroupMotion(Items items, int firstSlot, int groupCount, float lag,
                            GLOBAL const int* RESTRICT traits, GLOBAL const Tally* RESTRICT tallies,
                            GLOBAL Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities,
                            GLOBAL const PeriodicBox* RESTRICT box, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const int group = comGroupOf(traits[atom]), frozenAxes = frozenAxesOf(traits[atom]);
        const Float4 x = positions[atom], v = velocities[atom];
        if (group == groupCount || v.w == 0) continue;
        GLOBAL const Tally* sums = tallies + (firstSlot + groupMotionSlots * group);
        if (lag > 0) {
            positions[atom] =
                withW(xyz(x) - freePart(frozenAxes, lag * meanOfGroup(sums, momentumPart)), x.w);
        } else {
            const Float3 turn = cross(spinOfGroup(sums), armOf(x, *box) - meanOfGroup(sums, momentPart));
            velocities[atom] = withW(xyz(v) - freePart(frozenAxes, turn), v.w);
        }
    }
}

END_KERNELS
