// The step of atoms in constraint networks, in one launch on a GPU. Each stage of LINCS reaches only one link
// further, so a group that has enough of the surroundings of its own atoms needs nothing from other groups
// (Hess, J. Chem. Theory Comput. 4, 116, 2008). Those read its atoms meanwhile, so it stages their step for
// `leapFrog`.
//
// A group has PIECE_SIZE threads. Unless `bathCount` is zero, it solves a second time, after the impulse of
// stochastic dynamics.
#pragma once

#include "dynamics/kernels/impulse.h"
#include "dynamics/kernels/lincs_network.h"

GROUP_KERNEL(PIECE_SIZE)
void lincsInPieces(TimeStep step, int termCount, int homeCount, GLOBAL const PieceLink* RESTRICT links,
                   GLOBAL const PieceAtom* RESTRICT atoms, GLOBAL const Float4* RESTRICT positions,
                   GLOBAL const Float4* RESTRICT velocities, GLOBAL const Float4* RESTRICT forces,
                   GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Float4* RESTRICT axes,
                   GLOBAL StagedAtom* RESTRICT staged, GLOBAL Int64* totals, Int64 seed, int bathCount,
                   GLOBAL const Float2* RESTRICT forecast, GLOBAL const int* RESTRICT traits,
                   GLOBAL const int* RESTRICT globalNumbers, GLOBAL Status* status)
{
    SHARED Float4 ownVelocities[PIECE_SIZE], ownAxes[PIECE_SIZE], terms[2][PIECE_SIZE];
    SHARED float sums[PIECE_SIZE];
    const int own = placeInGroup();
    const PieceLink link = links[threadNumber()];
    const PieceAtom atom = atoms[threadNumber()];
    const int number = max(atom.atom, 0), isSound = status->faultCount == 0;
    const int answers = isSound && atom.isOwned && number < homeCount;
    const Float4 x = positions[number];
    Float4 v = kick(step, velocities[number], forces[number]);
    if (answers && !isPlausible(step, v)) raiseFault(status, causeOfSpeed(step, v, forces[number]), number);
    ownVelocities[own] = v;
    terms[1][own] = x;
    syncGroup();

    // A thread without a link has one of no length and no mass, which adds nothing to any other.
    const int isLink = link.link.length > 0;
    const Float3 before = isLink
                              ? separation(*box, xyz(terms[1][link.link.from]), xyz(terms[1][link.link.to]))
                              : makeFloat3(1, 0, 0);
    const Float4 axis = axisOf(before);
    ownAxes[own] = axis;
    if (link.number >= 0) axes[link.number] = axis;

    const int passCount = step.lincsIterations + 1;
    Float4 kicked = v;
    for (int turn = 0; turn < (bathCount > 0 ? 2 : 1) * passCount; ++turn) {
        if (turn == passCount) {
            const Impulses impulses = {seed, status->step, bathCount, forecast, traits, globalNumbers};
            kicked = v;
            ownVelocities[own] = v = meanOverImpulse(impulses, number, v);
            step.wantsVirial = 0;
        }
        if (bathCount > 0) syncGroup();
        const int pass = turn < passCount ? turn : turn - passCount;
        float g = firstTerm(step, pass, link.link, before, axis, ownVelocities[link.link.from],
                            ownVelocities[link.link.to]);
        float sum = g;
        for (int term = 0; term < termCount; ++term) {
            terms[term % 2][own] = withW(g * xyz(axis), 0);
            syncGroup();
            const int taken = term < step.lincsOrder ? ~0 : link.triangles;
            Float3 coupled = makeFloat3(0, 0, 0);
            UNROLL
            for (int n = 0; n < COUPLINGS; ++n)
                if (link.factors[n] != 0 && (taken >> n & 1) != 0)
                    coupled = plusScaled(coupled, link.factors[n], xyz(terms[term % 2][link.others[n]]));
            g = fusedDot(xyz(axis), coupled);
            sum += g;
        }
        sums[own] = sum;
        if (isSound && step.wantsVirial && link.number >= 0 &&
            atoms[threadNumber() - own + link.link.from].atom < homeCount)
            addConstraintSlope(totals, step, link.link.ends, sum);
        syncGroup();

        Gathered gathered = {makeFloat3(0, 0, 0), zeroTensor()};
        UNROLL
        for (int n = 0; n < mostLinksOfAtom; ++n)
            if (n < atom.linkCount)
                gathered = gatherLink(gathered, step, atom.links[n] % 2, ownAxes[atom.links[n] / 2],
                                      sums[atom.links[n] / 2]);
        v = correct(step, v, gathered.correction);
        ownVelocities[own] = v;
        if (answers && step.wantsVirial && isPlausible(step, v))
            addTensorToTotal(totals, constraintVirialSlot, gathered.virial);
        syncGroup();
    }
    if (!atom.isOwned) return;
    const StagedAtom next = {drift(step, xyz(x), v), bathCount > 0 ? afterImpulse(v, kicked) : v};
    staged[number] = next;
}
