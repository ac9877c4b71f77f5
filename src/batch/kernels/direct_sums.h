// Ewald's sum, term by term, for many small structures at once. Every sum has a fixed order, which follows
// from its own structure alone.
#pragma once

#include "batch/kernels/structure.h"
#include "gpu_utils/kernels/elementary.h"

BEGIN_KERNELS

#define WHOLE_TURN 6.283185307F
#define TWO_OVER_ROOT_PI 1.128379167F
/// In nm. Two atoms that are nearer count as being in one place.
#define NEAREST_ATOMS 1e-5F

/// One of each two opposite waves. The first of a structure is k = 0.
STRUCT(Wave)
{
    Int4 index;       ///< its multiples of the reciprocal basis. w is whether it is within the cut-off
    Float4 k;         ///< w is minus the slope of the logarithm of its weight, over k
    Float2 amplitude; ///< of the cosine and the sine in the potential
};

/// Waves are numbered through the upper half of a box of indices, from its centre on.
FUNCTION Wave waveOf(GLOBAL const Structure* s, int number)
{
    const int h = s->highestWave[0], k = s->highestWave[1], l = s->highestWave[2];
    const int place = s->waveCount - 1 + number, row = place / (2 * h + 1);
    Wave wave;
    wave.index = makeInt4(place % (2 * h + 1) - h, row % (2 * k + 1) - k, row / (2 * k + 1) - l, 0);
    const Float3 vector = (float)wave.index.x * xyz(s->waves[0]) + (float)wave.index.y * xyz(s->waves[1]) +
                          (float)wave.index.z * xyz(s->waves[2]);
    wave.index.w = dot(vector, vector) < s->waveCutoff2;
    wave.k = withW(vector, 0);
    wave.amplitude = makeFloat2(0, 0);
    return wave;
}

FUNCTION Float2 phaseAt(Int4 index, Int4 turns)
{
    return pointOnCircle((UInt)index.x * (UInt)turns.x + (UInt)index.y * (UInt)turns.y +
                         (UInt)index.z * (UInt)turns.z);
}

/// It is summed in blocks, as the terms of a crystal may all have one sign.
FUNCTION Float2 structureFactor(Int4 index, GLOBAL const Site* RESTRICT sites, int count)
{
    const int blockSize = 32;
    Float2 sum = makeFloat2(0, 0);
    for (int first = 0; first < count; first += blockSize) {
        Float2 block = makeFloat2(0, 0);
        for (int atom = first; atom < min(first + blockSize, count); ++atom) {
            const Float2 phase = phaseAt(index, sites[atom].turns);
            block.x += sites[atom].rest.w * phase.x;
            block.y += sites[atom].rest.w * phase.y;
        }
        sum = makeFloat2(sum.x + block.x, sum.y + block.y);
    }
    return sum;
}

/// A slab's waves get no amplitudes, as they don't factorise along the normal.
KERNEL void sumBatchWaves(Items items, int structureCount, GLOBAL const Structure* RESTRICT structures,
                          GLOBAL const Site* RESTRICT sites, GLOBAL Wave* RESTRICT waves)
{
    FOR_EACH_ITEM (item) {
        GLOBAL const Structure* s = structures + structureOfItem(structures, structureCount, waveItems, item);
        Wave wave = waveOf(s, item - s->first[waveItems]);
        if (wave.index.w && s->periodicAxes == 3) {
            const float k2 = dot(xyz(wave.k), xyz(wave.k)), width2 = 0.25F / (s->beta * s->beta);
            // What is left of k = 0 is the uniform background that cancels a net charge.
            const float weight = k2 > 0 ? 2 * exponential(-k2 * width2) / k2 : -width2;
            const float scale = 2 * WHOLE_TURN * s->inverseSize * weight;
            const Float2 factor = structureFactor(wave.index, sites + s->first[atomItems], s->atomCount);
            wave.amplitude = makeFloat2(scale * factor.x, scale * factor.y);
            wave.k.w = k2 > 0 ? 2 * (1 / k2 + width2) : 0;
        }
        waves[item] = wave;
    }
}

FUNCTION Field addToField(Field sum, float potential, Float3 field)
{
    sum.potential += potential;
    sum.x += field.x;
    sum.y += field.y;
    sum.z += field.z;
    return sum;
}

FUNCTION SymmetricTensor addDiagonal(SymmetricTensor t, float term)
{
    t.xx += term;
    t.yy += term;
    t.zz += term;
    return t;
}

FUNCTION Field addWave(Field sum, Wave wave, Int4 turns)
{
    const Float2 phase = phaseAt(wave.index, turns);
    const float potential = wave.amplitude.x * phase.x + wave.amplitude.y * phase.y;
    const Float3 k = xyz(wave.k);
    sum.strain = addDiagonal(addOuter(sum.strain, (potential * wave.k.w) * k, k), -potential);
    return addToField(sum, potential, (wave.amplitude.x * phase.y - wave.amplitude.y * phase.x) * k);
}

/// q erfc(beta r) / r, for a charge from which the atom is `d` away.
FUNCTION Field addScreenedCharge(Field sum, float beta, float charge, Float3 d)
{
    const float r2 = dot(d, d), rInv = inverseSqrt(r2), x = beta * r2 * rInv;
    const float gaussian = beta > 0 ? charge * exponential(-x * x) : 0;
    const float potential = (beta > 0 ? gaussian * scaledErfc(x) : charge) * rInv;
    const Float3 field = ((potential + TWO_OVER_ROOT_PI * beta * gaussian) * rInv * rInv) * d;
    sum.strain = addOuter(sum.strain, -field, d);
    return addToField(sum, potential, field);
}

/// The smooth part of a charge that is repeated in a plane, `z` below the atom: Parry, Surf. Sci. 49, 433
/// (1975). Far from the plane it tends to that of a charged sheet, -2 pi q |z| / area.
FUNCTION Field addSheet(Field sum, GLOBAL const Structure* s, GLOBAL const Wave* RESTRICT waves, float charge,
                        Int4 turns, float z)
{
    const float beta = s->beta, height = fabs(z), w = beta * height, gaussian = exponential(-w * w);
    const float scale = WHOLE_TURN * s->inverseSize * charge, erfOfW = 1 - gaussian * scaledErfc(w);
    float potential = -scale * (height * erfOfW + 0.5F * TWO_OVER_ROOT_PI * gaussian / beta);
    float outward = scale * erfOfW; // the field away from the plane
    Float3 along = makeFloat3(0, 0, 0);
    for (int n = 1; n < s->waveCount; ++n) {
        if (!waves[n].index.w) continue;
        const Float3 k = xyz(waves[n].k);
        const float length = sqrt(dot(k, k)), u = 0.5F * length / beta,
                    damping = gaussian * exponential(-u * u);
        // These are e^(k z) erfc(u + w) and e^(-k z) erfc(u - w), in forms that can't overflow.
        const float rising = damping * scaledErfc(u + w), tail = damping * scaledErfc(fabs(u - w));
        const float falling = u > w ? tail : 2 * exponential(-length * height) - tail;
        const Float2 phase = phaseAt(waves[n].index, turns);
        const float weight = scale / length, term = weight * (rising + falling);
        const float slopeWithK =
            weight * (height * (rising - falling) - TWO_OVER_ROOT_PI * damping / beta) - term / length;
        potential += term * phase.x;
        outward -= scale * (rising - falling) * phase.x;
        along += (term * phase.y) * k;
        sum.strain = addOuter(sum.strain, (-slopeWithK * phase.x / length) * k, k);
    }
    // Strain changes the area and the height, and shears the atom along the plane.
    const Float3 normal = xyz(s->normal);
    sum.strain =
        addDiagonal(addOuter(sum.strain, (potential - height * outward) * normal, normal), -potential);
    sum.strain = addOuter(addOuter(sum.strain, -z * normal, along), along, -z * normal);
    return addToField(sum, potential, along + (z < 0 ? -outward : outward) * normal);
}

FUNCTION Int4 turnsBetween(Int4 a, Int4 b)
{
    return makeInt4((int)((UInt)a.x - (UInt)b.x), (int)((UInt)a.y - (UInt)b.y), (int)((UInt)a.z - (UInt)b.z),
                    0);
}

/// The first and the last image along one vector that may be within the cut-off.
FUNCTION Float2 imagesInReach(float fraction, float reach)
{
    return makeFloat2(-floor(reach + fraction), floor(reach - fraction));
}

/// All images of a charge within the cut-off. `nearCount` counts those in the atom's own place, and they are
/// left out.
FUNCTION Field addImages(Field sum, GLOBAL const Structure* s, float charge, Int4 turns, Float3 rest,
                         int* nearCount)
{
    const Float4 a = s->basis[0], b = s->basis[1], c = s->basis[2];
    const Float3 f = 0x1p-32F * makeFloat3((float)turns.x, (float)turns.y, (float)turns.z);
    const Float2 alongA = imagesInReach(f.x, a.w), alongB = imagesInReach(f.y, b.w),
                 alongC = imagesInReach(f.z, c.w);
    for (int k = (int)alongC.x; k <= (int)alongC.y; ++k)
        for (int j = (int)alongB.x; j <= (int)alongB.y; ++j)
            for (int i = (int)alongA.x; i <= (int)alongA.y; ++i) {
                const Float3 d =
                    rest + (f.z + (float)k) * xyz(c) + (f.y + (float)j) * xyz(b) + (f.x + (float)i) * xyz(a);
                const float r2 = dot(d, d);
                if (r2 < NEAREST_ATOMS * NEAREST_ATOMS)
                    ++*nearCount;
                else if (r2 < s->cutoff2)
                    sum = addScreenedCharge(sum, s->beta, charge, d);
            }
    return sum;
}

/// Neighbouring items are neighbouring atoms with the same share, which read the same charges and waves.
KERNEL void sumBatchShares(Items items, int structureCount, GLOBAL const Structure* RESTRICT structures,
                           GLOBAL const Site* RESTRICT allSites, GLOBAL const Wave* RESTRICT allWaves,
                           GLOBAL Field* RESTRICT shares, GLOBAL int* faults)
{
    FOR_EACH_ITEM (item) {
        const int structure = structureOfItem(structures, structureCount, shareItems, item);
        GLOBAL const Structure* s = structures + structure;
        GLOBAL const Site* sites = allSites + s->first[atomItems];
        GLOBAL const Wave* waves = allWaves + s->first[waveItems];
        const int place = item - s->first[shareItems], atom = place % s->atomCount,
                  share = place / s->atomCount;
        const Site own = sites[atom];

        Field sum = {0, 0, 0, 0, {0, 0, 0, 0, 0, 0}};
        for (int n = share; n < s->waveCount && s->periodicAxes == 3; n += s->sharesPerAtom)
            if (waves[n].index.w) sum = addWave(sum, waves[n], own.turns);

        for (int partner = share; partner < s->atomCount; partner += s->sharesPerAtom) {
            const Site other = sites[partner];
            const float charge = other.rest.w;
            if (charge == 0) continue;
            const Int4 turns = turnsBetween(own.turns, other.turns);
            const Float3 rest = xyz(own.rest) - xyz(other.rest);
            int nearCount = 0;
            sum = addImages(sum, s, charge, turns, rest, &nearCount);
            if (s->periodicAxes == 2) sum = addSheet(sum, s, waves, charge, turns, dot(rest, xyz(s->normal)));
            if (partner == atom)
                sum.potential -= TWO_OVER_ROOT_PI * s->beta * charge; // the waves include its own cloud
            else if (nearCount > 0)
                noteFault(faults, structure, overlapFound, s->first[atomItems] + atom);
        }
        shares[item] = sum;
    }
}

KERNEL void joinBatchShares(Items items, int structureCount, GLOBAL const Structure* RESTRICT structures,
                            GLOBAL const Field* RESTRICT shares, GLOBAL Field* RESTRICT fields)
{
    FOR_EACH_ITEM (atom) {
        GLOBAL const Structure* s = structures + structureOfItem(structures, structureCount, atomItems, atom);
        GLOBAL const Field* own = shares + s->first[shareItems] + (atom - s->first[atomItems]);
        Field sum = own[0];
        for (int share = 1; share < s->sharesPerAtom; ++share) {
            const int n = share * s->atomCount;
            const SymmetricTensor t = sum.strain, u = own[n].strain;
            const SymmetricTensor strain = {t.xx + u.xx, t.yy + u.yy, t.zz + u.zz,
                                            t.xy + u.xy, t.xz + u.xz, t.yz + u.yz};
            sum = addToField(sum, own[n].potential, makeFloat3(own[n].x, own[n].y, own[n].z));
            sum.strain = strain;
        }
        fields[atom] = sum;
    }
}

END_KERNELS
