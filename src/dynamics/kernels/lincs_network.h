// The step of atoms in constraint networks of any size and shape, with a launch for each stage of LINCS.
// lincs_pieces.h does the same arithmetic in one launch.
// A term holds its g_i u_i, so that the next term needs one load for each coupling.
//
// Atoms from `homeCount` on are copies. Where a rank's piece of a network ends they go astray, which is no
// fault: the piece is so large that this never reaches a home atom.
#pragma once

#include "dynamics/kernels/atom_groups.h"
#include "dynamics/kernels/lincs.h"
#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

/// A link's direction before the step, with its length in w.
FUNCTION Float4 axisOf(Float3 before)
{
    const Float3 direction = inverseSqrt(fusedDot(before, before)) * before;
    return withW(direction, fusedDot(direction, before));
}

/// The first term of a pass.
FUNCTION float firstTerm(TimeStep step, int pass, Link link, Float3 before, Float4 axis, Float4 fromVelocity,
                         Float4 toVelocity)
{
    return link.reducedMass * lincsShortfall(pass, step.projects ? axis.w : link.length, xyz(axis),
                                             separationAfter(step, before, fromVelocity, toVelocity));
}

/// What an atom gathers from its links after a pass.
STRUCT(Gathered)
{
    Float3 correction;
    SymmetricTensor virial;
};

FUNCTION Gathered gatherLink(Gathered sum, TimeStep step, int isFarEnd, Float4 axis, float g)
{
    const Float3 correction = g * xyz(axis);
    sum.correction += isFarEnd ? correction : -correction;
    if (isFarEnd && step.wantsVirial)
        sum.virial = addConstraintVirial(sum.virial, step, axis.w * xyz(axis), correction);
    return sum;
}

KERNEL void kickNetwork(Items items, TimeStep step, int homeCount, GLOBAL const int* RESTRICT atoms,
                        GLOBAL Float4* RESTRICT velocities, GLOBAL const Float4* RESTRICT forces,
                        GLOBAL Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (item) {
        const int atom = atoms[item];
        const Float4 v = kick(step, velocities[atom], forces[atom]);
        if (isPlausible(step, v))
            velocities[atom] = v;
        else if (atom < homeCount)
            raiseFault(status, causeOfSpeed(step, v, forces[atom]), atom);
    }
}

KERNEL void lincsBeginPass(Items items, TimeStep step, int homeCount, int pass,
                           GLOBAL const Link* RESTRICT links, GLOBAL const Float4* RESTRICT positions,
                           GLOBAL const Float4* RESTRICT velocities, GLOBAL const PeriodicBox* RESTRICT box,
                           GLOBAL Float4* RESTRICT axes, GLOBAL Float4* RESTRICT terms,
                           GLOBAL float* RESTRICT sums, GLOBAL Status* status)
{
    FOR_EACH_ITEM (i) {
        const Link link = links[i];
        const Float3 before = separation(*box, xyz(positions[link.from]), xyz(positions[link.to]));
        const Float4 axis = axisOf(before);
        const float g = firstTerm(step, pass, link, before, axis, velocities[link.from], velocities[link.to]);
        if (!(g * g >= 0) && link.from < homeCount) raiseFault(status, constraintFault, link.from);
        axes[i] = axis;
        terms[i] = withW(g * xyz(axis), 0);
        sums[i] = g;
    }
}

/// The next term of the series.
KERNEL void lincsExpand(Items items, int trianglesOnly, GLOBAL const int* RESTRICT couplingStarts,
                        GLOBAL const LinkCoupling* RESTRICT couplings, GLOBAL const Float4* RESTRICT axes,
                        GLOBAL const Float4* RESTRICT lastTerms, GLOBAL Float4* RESTRICT terms,
                        GLOBAL float* RESTRICT sums)
{
    FOR_EACH_ITEM (i) {
        Float3 coupled = makeFloat3(0, 0, 0);
        for (int n = couplingStarts[i]; n < couplingStarts[i + 1]; ++n)
            if (!trianglesOnly || couplings[n].inTriangle)
                coupled = plusScaled(coupled, couplings[n].factor, xyz(lastTerms[couplings[n].other]));
        const float g = fusedDot(xyz(axes[i]), coupled);
        terms[i] = withW(g * xyz(axes[i]), 0);
        sums[i] += g;
    }
}

/// Each atom gathers the corrections of its links. After the last pass it drifts.
KERNEL void lincsEndPass(Items items, TimeStep step, int homeCount, int pass,
                         GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT linkStarts,
                         GLOBAL const int* RESTRICT linksOfAtom, GLOBAL const Link* RESTRICT links,
                         GLOBAL const Float4* RESTRICT axes, GLOBAL const float* RESTRICT sums,
                         GLOBAL Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities,
                         GLOBAL Int64* totals, GLOBAL Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (item) {
        const int atom = atoms[item];
        Gathered sum = {makeFloat3(0, 0, 0), zeroTensor()};
        for (int n = linkStarts[item]; n < linkStarts[item + 1]; ++n) {
            const int i = linksOfAtom[n];
            sum = gatherLink(sum, step, links[i].to == atom, axes[i], sums[i]);
            if (step.wantsVirial && links[i].to == atom && atom < homeCount)
                addConstraintSlope(totals, step, links[i].ends, sums[i]);
        }
        const Float4 v = correct(step, velocities[atom], sum.correction);
        if (!isPlausible(step, v)) {
            if (atom < homeCount) raiseFault(status, constraintFault, atom);
            continue;
        }
        velocities[atom] = v;
        if (pass == step.lincsIterations) positions[atom] = drift(step, xyz(positions[atom]), v);
        if (step.wantsVirial && atom < homeCount) addTensorToTotal(totals, constraintVirialSlot, sum.virial);
    }
}

END_KERNELS
