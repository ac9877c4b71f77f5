// Unless the coupling is anisotropic, the box only stretches along the axes, and keeps its proportions in the
// xy plane. The leans b.x, c.x and c.y, and shears, go with the elements xy, xz and yz of the pressure.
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
FUNCTION Float3 leansOf(PeriodicBox box) { return makeFloat3(box.b.x, box.c.x, box.c.y); }
FUNCTION Float3 slideOf(Float3 s, Float3 x) { return makeFloat3(s.x * x.y + s.y * x.z, s.z * x.z, 0); }
FUNCTION Float3 offDiagonal(SymmetricTensor p) { return makeFloat3(p.xy, p.xz, p.yz); }
// clang-format on

/// What a strain along the axes and a shear add to the leans.
FUNCTION Float3 leaningOf(PeriodicBox box, Float3 strain, Float3 shear)
{
    const Float3 c = byAxis(strain, xyz(box.c)) + slideOf(shear, xyz(box.c));
    return makeFloat3(strain.x * box.b.x + shear.x * box.b.y, c.x, c.y);
}

/// The inverse.
FUNCTION Float3 shearFor(PeriodicBox box, Float3 strain, Float3 leaning)
{
    const Float3 rest = leaning - leaningOf(box, strain, makeFloat3(0, 0, 0));
    return makeFloat3(rest.x * box.b.w, (rest.y - rest.x * box.b.w * box.c.y) * box.c.w, rest.z * box.c.w);
}

/// The user's box within a cell: see core/slab_cell.h.
FUNCTION PeriodicBox boxInCell(BarostatRule rule, PeriodicBox cell)
{
    cell.c.z /= rule.cellStretch;
    cell.c.w *= rule.cellStretch;
    return cell;
}

/// Each component becomes the mean of those that scale together with it.
FUNCTION Float3 shareOverAxes(BarostatRule rule, Float3 a)
{
    if (rule.isAnisotropic) return a;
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

/// A surface tension is the box's height times the pressure that the plane lacks against z. Berendsen's rule
/// takes both as they will be after the move.
FUNCTION Float3 excessPressure(BarostatRule rule, SymmetricTensor p, float height)
{
    if (!rule.hasTension) return makeFloat3(p.xx, p.yy, p.zz) - xyz(rule.pressure);
    const float alongZ = p.zz - rule.pressure.z;
    if (rule.kind == berendsenRule) height += rule.response.z * alongZ * height;
    const float target = p.zz - rule.relaxation * alongZ - rule.pressure.x / height;
    return makeFloat3(p.xx - target, p.yy - target, alongZ);
}

/// Parrinello-Rahman's strain over one period.
FUNCTION Float3 strainOfGrowth(BarostatRule rule, Float4 growth, PeriodicBox box)
{
    if (rule.isAnisotropic) return rule.period * byAxis(xyz(growth), makeFloat3(box.a.w, box.b.w, box.c.w));
    const float inPlane = rule.period * growth.x / box.a.x;
    return makeFloat3(inPlane, inPlane, rule.isSemiIsotropic ? rule.period * growth.z / box.c.z : inPlane);
}

/// The box with the strain and the leaning, or else the one of this shape that is nearest to that.
FUNCTION PeriodicBox stretch(BarostatRule rule, PeriodicBox shape, PeriodicBox box, Float3 strain,
                             Float3 leaning)
{
    const int isFree = !rule.keepsShape;
    const float width = box.a.x + strain.x * box.a.x;
    const float depth = isFree ? box.b.y + strain.y * box.b.y : width * shape.b.y;
    const float height = isFree || rule.isSemiIsotropic ? box.c.z + strain.z * box.c.z : width * shape.c.z;
    const Float3 leans = isFree ? leansOf(box) + leaning : width * leansOf(shape);
    const PeriodicBox stretched = {makeFloat4(width, 0, 0, 1 / width),
                                   makeFloat4(leans.x, depth, 0, 1 / depth),
                                   makeFloat4(leans.y, leans.z, height, 1 / height)};
    return stretched;
}

/// Parrinello-Rahman, before the atoms move. The force on the box is V h^-T (P - P0), where the rows of h are
/// the box vectors; its diagonal is shared over the axes as relative accelerations. A lean feels the elements
/// on both sides of the diagonal. There is one item.
KERNEL void accelerateBox(Items items, BarostatRule rule, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                          GLOBAL BarostatState* RESTRICT states, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    const PeriodicBox box = boxInCell(rule, *periodicBox);
    FOR_EACH_ITEM (only) {
        const SymmetricTensor p = states[only].pressure;
        const Float3 excess = excessPressure(rule, p, box.c.z),
                     off = offDiagonal(p) - xyz(rule.shearPressure);
        const Float3 inverse = makeFloat3(box.a.w, box.b.w, box.c.w);
        const float alongY = excess.y - box.c.y * inverse.z * off.z;
        const float alongX = excess.x - box.c.x * inverse.z * off.y -
                             box.b.x * inverse.y * (off.x - box.c.y * inverse.z * off.y);
        const Float3 relative =
            shareOverAxes(rule, byAxis(makeFloat3(alongX, alongY, excess.z), byAxis(inverse, inverse)));
        const float longest = fmax(box.a.x, fmax(box.b.y, box.c.z));
        const Float3 sides = makeFloat3(box.a.x, rule.isAnisotropic ? box.b.y : box.a.x, box.c.z);
        const Float3 push = (volumeOf(box) / longest) * byAxis(relative, sides);
        const Float4 growth = withW(xyz(states[only].growth) + byAxis(xyz(rule.response), push), 0);
        states[only].growth = growth;
        const Float3 strain = strainOfGrowth(rule, growth, box);
        states[only].strain = withW(strain, 0);
        if (!rule.isAnisotropic) continue;

        const Float3 x = fractionsOfBox(box, makeFloat3(excess.x, off.x, off.y)),
                     y = fractionsOfBox(box, makeFloat3(off.x, excess.y, off.z)),
                     z = fractionsOfBox(box, makeFloat3(off.y, off.z, excess.z));
        const Float3 onLeans = (volumeOf(box) / longest) * makeFloat3(x.y + y.x, x.z + z.x, y.z + z.y);
        const Float3 leanGrowth = xyz(states[only].leanGrowth) + byAxis(xyz(rule.shearResponse), onLeans);
        states[only].leanGrowth = withW(leanGrowth, 0);
        states[only].shear = withW(shearFor(box, strain, rule.period * leanGrowth), 0);
    }
}

/// The strain that Berendsen's barostat, or C-rescale, asks for. `noise` is times the root of the volume.
FUNCTION Float3 strainOfRescaling(BarostatRule rule, SymmetricTensor pressure, Float2 noise, PeriodicBox box)
{
    const float volume = volumeOf(box);
    const Float3 drive =
        byAxis(xyz(rule.response), shareOverAxes(rule, excessPressure(rule, pressure, box.c.z)));
    if (rule.kind == berendsenRule) return drive;
    const float inPlane = exponentialMinusOne(drive.x + noise.x / sqrt(volume));
    return makeFloat3(inPlane, inPlane, exponentialMinusOne(drive.z + noise.y / sqrt(volume)));
}

/// To first order in the strain, the energy that a rescaling adds.
FUNCTION float workOfStrain(BarostatRule rule, GLOBAL const Tally* tallies, float volume, Float3 strain,
                            Float3 shear)
{
    float slopes[symmetricTensorSlots];
    for (int n = 0; n < symmetricTensorSlots; ++n)
        slopes[n] = virialOf(rule, tallies, volume, n) -
                    (rule.kind == cellRescaleRule ? kineticOf(rule, tallies, n).x : 0);
    return 2 * dot(strain, makeFloat3(slopes[0], slopes[1], slopes[2])) +
           2 * dot(shear, makeFloat3(slopes[3], slopes[4], slopes[5]));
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
        const float volume = volumeOf(boxInCell(rule, box));
        if (samples) state->pressure = pressureOf(rule, tallies, volume);
        if (!moves) continue;

        const int rescales = rule.kind != parrinelloRahmanRule;
        const Float2 noise = noises[forecastRow(status->step - 1, rule.interval)];
        const Float3 wanted = rescales ? strainOfRescaling(rule, state->pressure, noise, boxInCell(rule, box))
                                       : xyz(state->strain);
        const Float3 stress = offDiagonal(state->pressure) - xyz(rule.shearPressure);
        Float3 shear = rescales ? byAxis(xyz(rule.shearResponse), stress) : xyz(state->shear);
        if (!(dot(wanted, wanted) + dot(shear, shear) < 0.25F)) {
            raiseFault(status, boxFault, noAtom);
            continue;
        }
        const Float3 leaning = rule.isAnisotropic && !rescales ? rule.period * xyz(state->leanGrowth)
                                                               : leaningOf(box, wanted, shear);
        // The atoms follow the box as it was rounded.
        const PeriodicBox next = stretch(rule, state->shape, box, wanted, leaning);
        const Float3 strain = makeFloat3((next.a.x - box.a.x) * box.a.w, (next.b.y - box.b.y) * box.b.w,
                                         (next.c.z - box.c.z) * box.c.w);
        if (rule.isAnisotropic) shear = shearFor(box, strain, leansOf(next) - leansOf(box));
        const float work = rescales ? workOfStrain(rule, tallies, volume, strain, shear) : 0;
        state->work += roundToInt64(work * TOTAL_SCALE);
        state->strain = withW(strain, work);
        state->shear = withW(shear, 0);
        state->lastBox = box;
        *periodicBox = next;
    }
}

/// Positions stretch with the box. Velocities shrink as much: exactly, or to first order for `isDrag`,
/// where they also lose the transpose of the shear.
KERNEL void strainAtoms(Items items, int ofPositions, int ofVelocities, int isDrag,
                        GLOBAL const BarostatState* RESTRICT state, GLOBAL const int* RESTRICT traits,
                        GLOBAL Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities,
                        GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    const Float3 e = xyz(state->strain), s = xyz(state->shear);
    const int shears = dot(s, s) > 0;
    const Float3 loss = isDrag ? e : makeFloat3(e.x / (1 + e.x), e.y / (1 + e.y), e.z / (1 + e.z));
    FOR_EACH_ITEM (atom) {
        if (ofPositions) {
            const Float3 x = xyz(positions[atom]);
            const Float3 move = shears ? byAxis(e, x) + slideOf(s, x) : byAxis(e, x);
            positions[atom] = withW(x + freePart(frozenAxesOf(traits[atom]), move), positions[atom].w);
        }
        if (ofVelocities) {
            const Float4 v = velocities[atom];
            Float3 left = xyz(v) - byAxis(loss, xyz(v));
            if (shears) left -= makeFloat3(0, s.x * v.x, s.y * v.x + s.z * v.y);
            velocities[atom] = withW(left, v.w);
        }
    }
}

END_KERNELS
