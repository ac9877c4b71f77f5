// acc-grps, cos-acceleration and deform. Unless it says otherwise, an item is a home atom.
#pragma once

#include "dynamics/kernels/atom_traits.h"
#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/elementary.h"
#include "gpu_utils/kernels/forecast.h"
#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

/// After the momenta come sums by mass: of v less deform's flow, or of 2 v.x cos(2 pi z / height); then of 1.
enum { flowSlots = 4 };

/// A run has only one of the three.
STRUCT(Drive)
{
    PeriodicBox boxVelocity; ///< nm/ps, with each w unused
    float cosine, dt;        ///< nm/ps^2, ps
    float friction;          ///< 1/ps: times a velocity, the acceleration that keeps it up against sd
    int hasGroups, bathCount, flowSlot, padding[2];
};

/// How much faster than an atom its image moves.
FUNCTION Float3 gainOf(Drive drive, Float3 images)
{
    return translate(drive.boxVelocity, makeFloat3(0, 0, 0), images);
}

/// The flow of deform is the one that grompp starts: in the brick, it grows along each axis by the velocity
/// of that box vector.
FUNCTION Float3 flowAt(Drive drive, PeriodicBox box, float amplitude, Float3 x)
{
    if (drive.cosine != 0)
        return makeFloat3(amplitude * pointOnCircle((UInt)roundToInt64(x.z * box.c.w * 0x1p32F)).x, 0, 0);
    const Float3 images = imagesIntoBrick(box, x), inBrick = translate(box, x, images);
    return gainOf(drive, makeFloat3(inBrick.x * box.a.w, inBrick.y * box.b.w, inBrick.z * box.c.w) - images);
}

/// It goes by the forces, as a small gain of a velocity would be rounded the same way at every step. As in
/// GROMACS, sd brings the image in the brick to rest, for which an atom outside it needs a push.
KERNEL void accelerateAtoms(Items items, Drive drive, GLOBAL const Float4* RESTRICT ofGroup,
                            GLOBAL const PeriodicBox* RESTRICT box, GLOBAL const Float4* RESTRICT positions,
                            GLOBAL const Float4* RESTRICT velocities, GLOBAL Float4* RESTRICT forces,
                            GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const Float3 x = xyz(positions[atom]);
        const Float3 a = drive.hasGroups     ? xyz(ofGroup[atom])
                         : drive.cosine != 0 ? flowAt(drive, *box, drive.cosine, x)
                                             : -drive.friction * gainOf(drive, imagesIntoBrick(*box, x));
        if (velocities[atom].w > 0) forces[atom] = withW(xyz(forces[atom]) + (1 / velocities[atom].w) * a, 0);
    }
}

/// With the drift's sign as GROMACS has it. That only decides how the system moves as a whole.
KERNEL void addFlowToAtoms(Items items, Drive drive, float sign, GLOBAL const Float4* RESTRICT flow,
                           GLOBAL const int* RESTRICT traits, GLOBAL const PeriodicBox* RESTRICT box,
                           GLOBAL const Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities,
                           GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const Float4 v = velocities[atom];
        const Float3 u = flowAt(drive, *box, flow->w, xyz(positions[atom])) - xyz(*flow);
        if (v.w > 0) velocities[atom] = withW(xyz(v) + sign * freePart(frozenAxesOf(traits[atom]), u), v.w);
    }
}

/// Gives the `thermal` velocities, which are measured next. It adds to their momentum what makes it that of
/// the images in which the step began.
KERNEL void separateFlow(Items items, Drive drive, GLOBAL const Float4* RESTRICT flow,
                         GLOBAL const int* RESTRICT traits, GLOBAL const PeriodicBox* RESTRICT box,
                         GLOBAL const Float4* RESTRICT positions, GLOBAL const Float4* RESTRICT velocities,
                         GLOBAL Float4* RESTRICT thermal, GLOBAL Int64* totals)
{
    FOR_EACH_ITEM (atom) {
        const Float4 v = thermal[atom] = velocities[atom];
        if (!(v.w > 0)) continue;
        const int frozenAxes = frozenAxesOf(traits[atom]);
        const float mass = 1 / v.w;
        const Float3 x = xyz(positions[atom]), u = freePart(frozenAxes, flowAt(drive, *box, flow->w, x));
        thermal[atom] = withW(xyz(v) - u, v.w);
        const Float3 rest =
            u + freePart(frozenAxes, gainOf(drive, imagesIntoBrick(*box, x - drive.dt * xyz(v))));
        const Float3 own = drive.cosine != 0 ? flowAt(drive, *box, 2 * v.x, x) : xyz(v) - u;
        const float terms[] = {own.x, own.y, own.z, 1, rest.x, rest.y, rest.z};
        const int restSlot = momentumSlot(drive.bathCount, comGroupOf(traits[atom])) - flowSlots;
        for (int n = 0; n < flowSlots + 3; ++n)
            if (terms[n] != 0)
                addToTotal(totals, (n < flowSlots ? drive.flowSlot : restSlot) + n, mass * terms[n]);
    }
}

/// After the measurement. The flow of deform has no natural origin, so the drift against it is no heat
/// either. There is one item.
KERNEL void noteFlow(Items items, Drive drive, GLOBAL Tally* RESTRICT tallies, GLOBAL Float4* RESTRICT flow,
                     GLOBAL const Status* status)
{
    const int slot = drive.flowSlot;
    if (status->faultCount != 0 || tallies[slot + 3].latest == 0) return;
    FOR_EACH_ITEM (only) {
        const Float3 sum =
            makeFloat3(latestOf(tallies, slot), latestOf(tallies, slot + 1), latestOf(tallies, slot + 2));
        const Float3 mean = (1 / latestOf(tallies, slot + 3)) * sum;
        flow[only] = drive.cosine != 0 ? makeFloat4(0, 0, 0, mean.x) : withW(mean, 0);
        const SymmetricTensor t = addOuter(zeroTensor(), 0.5F * sum, xyz(flow[only]));
        const float ofDrift[] = {t.xx, t.yy, t.zz, t.xy, t.xz, t.yz};
        for (int n = 0; n < symmetricTensorSlots; ++n)
            tallies[kineticSlot(0) + n].latest -= roundToInt64(ofDrift[n] * TOTAL_SCALE);
    }
}

/// After the step has been counted. There is one item.
KERNEL void deformBox(Items items, GLOBAL const PeriodicBox* RESTRICT moves, GLOBAL PeriodicBox* RESTRICT box,
                      GLOBAL PeriodicBox* RESTRICT lastBox, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (only) {
        const PeriodicBox last = lastBox[only] = *box, move = moves[forecastRow(status->step - 1, 1)];
        const Float3 a = xyz(last.a + move.a), b = xyz(last.b + move.b), c = xyz(last.c + move.c);
        const PeriodicBox next = {withW(a, 1 / a.x), withW(b, 1 / b.y), withW(c, 1 / c.z)};
        *box = next;
    }
}

/// Moves each atom to its image at the target, and gives it the velocity of that image.
KERNEL void moveToImages(Items items, Drive drive, GLOBAL const Float4* RESTRICT targets,
                         GLOBAL const int* RESTRICT traits, GLOBAL const PeriodicBox* RESTRICT box,
                         GLOBAL Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities)
{
    FOR_EACH_ITEM (atom) {
        const Float3 x = xyz(positions[atom]), way = fractionsOfBox(*box, xyz(targets[atom]) - x);
        const Float3 images = makeFloat3(rint(way.x), rint(way.y), rint(way.z));
        positions[atom] = withW(translate(*box, x, images), 0);
        const Float4 v = velocities[atom];
        if (v.w > 0)
            velocities[atom] =
                withW(xyz(v) + freePart(frozenAxesOf(traits[atom]), gainOf(drive, images)), v.w);
    }
}

END_KERNELS
