// Each launch works on one level of sites, none of which is built on another.
#pragma once

#include "listed/kernels/site_geometry.h"

BEGIN_KERNELS

/// Sets the forces on the links of `chains`, and writes each site's offset from its chain's origin.
FUNCTION void evaluateSites(int form, GLOBAL const float* parameters, ChainLanes* chains,
                            VectorLanes* offsets){
#define IN_EACH_LANE(site)                                                                                   \
    FOR_EACH_LANE (lane) {                                                                                   \
        Chain chain = chainIn(chains, lane);                                                                 \
        setVector(offsets, lane, site(&chain, parameters + lane));                                           \
        setLinkForces(chains, lane, chain);                                                                  \
    }                                                                                                        \
    return

    SWITCH_ON_SITE_FORM(form, IN_EACH_LANE)
#undef IN_EACH_LANE
}

KERNEL void constructSites(Items items, GLOBAL const Batch* RESTRICT batches,
                           GLOBAL const BatchTerm* RESTRICT terms, GLOBAL const float* RESTRICT parameters,
                           GLOBAL const int* RESTRICT atoms, GLOBAL Float4* RESTRICT positions,
                           GLOBAL const PeriodicBox* RESTRICT box)
{
    FOR_EACH_ITEM (item) {
        const Share share = shareOfItem(batches, item);
        if (share.size <= 0) continue;
        const BatchTerm term = terms[share.firstTerm];
        ChainLanes chains;
        VectorLanes offsets;
        loadChains(&chains, share, atoms, positions, *box);
        evaluateSites(term.form, parameters + term.firstParameter + share.column, &chains, &offsets);

        VectorLanes placed;
        FOR_EACH_LANE (lane)
            setVector(&placed, lane, vectorIn(&chains.origins, lane) + vectorIn(&offsets, lane));
        storeVectors(&placed, share, atoms + rowStart(share, share.atomCount), positions, 0);
    }
}

/// Adds each atom's force as a ForceSum of that one term would.
FUNCTION void addRoundedForces(const ChainLanes* chains, Share share, GLOBAL const int* atoms,
                               GLOBAL Float4* forces, GLOBAL Status* status)
{
    UNROLL
    for (int atom = 0; atom < longestChain; ++atom) {
        if (atom >= share.atomCount) continue;
        VectorLanes own;
        findAtomForces(chains, share, atom, &own);
        int fits[lanesPerItem];
        FOR_EACH_LANE (lane) {
            const Float3 force = vectorIn(&own, lane), units = TOTAL_SCALE * force;
            fits[lane] = dot(force, force) < LARGEST_TERM * LARGEST_TERM ? 1 : 0;
            setVector(&own, lane,
                      (1 / TOTAL_SCALE) * makeFloat3(rint(units.x), rint(units.y), rint(units.z)));
        }
        storeVectors(&own, share, atoms + rowStart(share, atom), forces, 1);
        for (int lane = 0; lane < share.size; ++lane)
            if (!fits[lane]) raiseFault(status, forceFault, atoms[rowStart(share, atom) + lane]);
    }
}

/// The slots can be left out only if no two sites share an atom.
enum SpreadTarget { toSlots, toForces, toForcesRounded };

KERNEL void spreadSiteForces(Items items, GLOBAL const Batch* RESTRICT batches,
                             GLOBAL const BatchTerm* RESTRICT terms, GLOBAL const float* RESTRICT parameters,
                             GLOBAL const int* RESTRICT atoms, GLOBAL const Float4* RESTRICT positions,
                             GLOBAL const PeriodicBox* RESTRICT box, GLOBAL const int* RESTRICT places,
                             GLOBAL Float4* RESTRICT slots, int target, GLOBAL Float4* RESTRICT forces,
                             int wantVirial, GLOBAL Int64* RESTRICT totals, GLOBAL Status* status)
{
    FOR_EACH_ITEM (item) {
        const Share share = shareOfItem(batches, item);
        if (share.size <= 0) continue;
        const BatchTerm term = terms[share.firstTerm];
        GLOBAL const int* sites = atoms + rowStart(share, share.atomCount);
        ChainLanes chains;
        VectorLanes offsets;
        loadChains(&chains, share, atoms, positions, *box);
        loadVectors(&chains.forces[0], forces, sites);
        evaluateSites(term.form, parameters + term.firstParameter + share.column, &chains, &offsets);

        UNROLL
        for (int lane = 0; lane < share.size; ++lane)
            forces[sites[lane]] = makeFloat4(0, 0, 0, 0);
        if (target == toForcesRounded)
            addRoundedForces(&chains, share, atoms, forces, status);
        else if (target == toForces)
            storeForces(&chains, share, atoms, forces, 1);
        else
            storeForces(&chains, share, places, slots, 0);

        // The virial of the spread forces takes the place of that of the force on the site.
        if (!wantVirial || term.form == linearSiteForm) continue;
        FixedTensor virial = zeroFixedTensor();
        for (int lane = 0; lane < share.size; ++lane) {
            const Chain chain = chainIn(&chains, lane);
            virial = addTensorTerm(totals, virial,
                                   addOuter(linkVirial(chain), 0.5F * vectorIn(&offsets, lane), chain.f0));
        }
        addFixedTensorToTotal(totals, chainVirialSlot, virial);
    }
}

END_KERNELS
