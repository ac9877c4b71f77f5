// The box only ever stretches along the axes, and keeps its proportions in the xy plane. So it leans as far
// at the end of a run as at the start, and never has to be folded back.
#pragma once

#include "dynamics/kernels/atom_traits.h"
#include "dynamics/kernels/barostat_state.h"
#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/elementary.h"
#include "gpu_utils/kernels/forecast.h"

BEGIN_KERNELS

// clang-format off
FUNCTION float volumeOf(PeriodicBox box) { return box.a.x * box.b.y * box.c.z; }
FUNCTION Float3 byAxis(Float3 a, Float3 b) { return makeFloat3(a.x * b.x, a.y * b.y, a.z * b.z); }
// clang-format on

/// Each component becomes the mean of those that scale together with it.
FUNCTION Float3 shareOverAxes(BarostatRule rule, Float3 a)
{
    const float inPlane = rule.isSemiIsotropic ? (a.x + a.y) / 2 : (a.x + a.y + a.z) / 3;
    return makeFloat3(inPlane, inPlane, rule.isSemiIsotropic ? a.z : inPlane);
}

/// One component of the virial of forces and constraints, in kJ/mol.
FUNCTION float virialOf(BarostatRule rule, GLOBAL const Tally* tallies, float volume, int component)
{
    return 0.5F * latestOf(tallies, forceVirialSlot + component) +
           latestOf(tallies, constraintVirialSlot + component) +
           (component < 3 ? rule.virialTimesVolume / volume : 0);
}

/// One component of the kinetic energy at the last two measurements, in kJ/mol.
FUNCTION Float2 kineticOf(BarostatRule rule, GLOBAL const Tally* tallies, int component)
{
    Int64 latest = 0, previous = 0;
    for (int bath = 0; bath < rule.bathCount; ++bath) {
        latest += tallies[kineticSlot(bath) + component].latest;
        previous += tallies[kineticSlot(bath) + component].previous;
    }
    return makeFloat2((float)latest / TOTAL_SCALE, (float)previous / TOTAL_SCALE);
}

FUNCTION SymmetricTensor pressureOf(BarostatRule rule, GLOBAL const Tally* tallies, float volume)
{
    float p[symmetricTensorSlots];
    for (int n = 0; n < symmetricTensorSlots; ++n) {
        const Float2 kinetic = kineticOf(rule, tallies, n);
        p[n] = (kinetic.x + kinetic.y - 2 * virialOf(rule, tallies, volume, n)) * rule.barPerPressureUnit /
               volume;
    }
    const SymmetricTensor pressure = {p[0], p[1], p[2], p[3], p[4], p[5]};
    return pressure;
}

FUNCTION Float3 excessPressure(BarostatRule rule, SymmetricTensor p)
{
    return makeFloat3(p.xx, p.yy, p.zz) - xyz(rule.pressure);
}

/// Parrinello-Rahman's strain over one period.
FUNCTION Float3 strainOfGrowth(BarostatRule rule, Float4 growth, PeriodicBox box)
{
    const float inPlane = rule.period * growth.x / box.a.x;
    return makeFloat3(inPlane, inPlane, rule.isSemiIsotropic ? rule.period * growth.z / box.c.z : inPlane);
}

/// The box of this shape that is nearest to this one with the strain.
FUNCTION PeriodicBox stretch(BarostatRule rule, PeriodicBox shape, PeriodicBox box, Float3 strain)
{
    const float width = box.a.x + strain.x * box.a.x, depth = width * shape.b.y;
    const float height = rule.isSemiIsotropic ? box.c.z + strain.z * box.c.z : width * shape.c.z;
    const PeriodicBox stretched = {makeFloat4(width, 0, 0, 1 / width),
                                   makeFloat4(width * shape.b.x, depth, 0, 1 / depth),
                                   makeFloat4(width * shape.c.x, width * shape.c.y, height, 1 / height)};
    return stretched;
}

/// Parrinello-Rahman, before the atoms move. The force on the box is V h^-T (P - P0), where the rows of h are
/// the box vectors; its diagonal is shared over the axes as relative accelerations. There is one item.
KERNEL void accelerateBox(Items items, BarostatRule rule, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                          GLOBAL BarostatState* RESTRICT states, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (only) {
        const SymmetricTensor p = states[only].pressure;
        const Float3 excess = excessPressure(rule, p), inverse = makeFloat3(box.a.w, box.b.w, box.c.w);
        const float alongY = excess.y - box.c.y * inverse.z * p.yz;
        const float alongX =
            excess.x - box.c.x * inverse.z * p.xz - box.b.x * inverse.y * (p.xy - box.c.y * inverse.z * p.xz);
        const Float3 relative =
            shareOverAxes(rule, byAxis(makeFloat3(alongX, alongY, excess.z), byAxis(inverse, inverse)));
        const float longest = fmax(box.a.x, fmax(box.b.y, box.c.z));
        const Float3 push =
            (volumeOf(box) / longest) * byAxis(relative, makeFloat3(box.a.x, box.a.x, box.c.z));
        const Float4 growth = withW(xyz(states[only].growth) + byAxis(xyz(rule.response), push), 0);
        states[only].growth = growth;
        states[only].strain = withW(strainOfGrowth(rule, growth, box), 0);
    }
}

/// The strain that Berendsen's barostat, or C-rescale, asks for. `noise` is times the root of the volume.
FUNCTION Float3 strainOfRescaling(BarostatRule rule, SymmetricTensor pressure, Float2 noise, float volume)
{
    const Float3 drive = byAxis(xyz(rule.response), shareOverAxes(rule, excessPressure(rule, pressure)));
    if (rule.kind == berendsenRule) return drive;
    const float inPlane = exponentialMinusOne(drive.x + noise.x / sqrt(volume));
    return makeFloat3(inPlane, inPlane, exponentialMinusOne(drive.z + noise.y / sqrt(volume)));
}

/// To first order in the strain, the energy that a rescaling adds.
FUNCTION float workOfStrain(BarostatRule rule, GLOBAL const Tally* tallies, float volume, Float3 strain)
{
    float slopes[3];
    for (int n = 0; n < 3; ++n)
        slopes[n] = virialOf(rule, tallies, volume, n) -
                    (rule.kind == cellRescaleRule ? kineticOf(rule, tallies, n).x : 0);
    return 2 * dot(strain, makeFloat3(slopes[0], slopes[1], slopes[2]));
}

/// After the step has been counted and measured. There is one item.
KERNEL void driveBox(Items items, BarostatRule rule, int samples, int moves,
                     GLOBAL const Float2* RESTRICT noises, GLOBAL const Tally* RESTRICT tallies,
                     GLOBAL PeriodicBox* RESTRICT periodicBox, GLOBAL BarostatState* RESTRICT states,
                     GLOBAL Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (only) {
        GLOBAL BarostatState* state = states + only;
        const PeriodicBox box = *periodicBox;
        const float volume = volumeOf(box);
        if (samples) state->pressure = pressureOf(rule, tallies, volume);
        if (!moves) continue;

        const int rescales = rule.kind != parrinelloRahmanRule;
        const Float2 noise = noises[forecastRow(status->step - 1, rule.interval)];
        const Float3 wanted =
            rescales ? strainOfRescaling(rule, state->pressure, noise, volume) : xyz(state->strain);
        if (!(dot(wanted, wanted) < 0.25F)) {
            raiseFault(status, boxFault, noAtom);
            continue;
        }
        // The atoms follow the box as it was rounded.
        const PeriodicBox next = stretch(rule, state->shape, box, wanted);
        const Float3 strain = makeFloat3((next.a.x - box.a.x) * box.a.w, (next.b.y - box.b.y) * box.b.w,
                                         (next.c.z - box.c.z) * box.c.w);
        if (rescales) state->work += roundToInt64(workOfStrain(rule, tallies, volume, strain) * TOTAL_SCALE);
        state->strain = withW(strain, 0);
        state->lastBox = box;
        *periodicBox = next;
    }
}

/// Positions stretch with the box. Velocities shrink as much: exactly, or to first order for `isDrag`.
KERNEL void strainAtoms(Items items, int ofPositions, int ofVelocities, int isDrag,
                        GLOBAL const BarostatState* RESTRICT state, GLOBAL const int* RESTRICT traits,
                        GLOBAL Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities,
                        GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    const Float3 e = xyz(state->strain);
    const Float3 loss = isDrag ? e : makeFloat3(e.x / (1 + e.x), e.y / (1 + e.y), e.z / (1 + e.z));
    FOR_EACH_ITEM (atom) {
        if (ofPositions) {
            const Float3 x = xyz(positions[atom]);
            positions[atom] =
                withW(x + freePart(frozenAxesOf(traits[atom]), byAxis(e, x)), positions[atom].w);
        }
        if (ofVelocities) {
            const Float4 v = velocities[atom];
            velocities[atom] = withW(xyz(v) - byAxis(loss, xyz(v)), v.w);
        }
    }
}

END_KERNELS
