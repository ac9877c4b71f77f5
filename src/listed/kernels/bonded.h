#pragma once

#include "listed/kernels/correction_maps.h"
#include "listed/kernels/position_restraints.h"
#include "listed/kernels/rare_potentials.h"

BEGIN_KERNELS

enum { firstBondedEnergySlot = symmetricTensorSlots };

/// Adds a term's forces to `chains`, and writes its energies.
FUNCTION void evaluateTerm(BatchTerm term, GLOBAL const float* parameters, ChainLanes* chains,
                           float* energies)
{
#define IN_EACH_LANE(potential)                                                                              \
    FOR_EACH_LANE (lane) {                                                                                   \
        Chain chain = chainIn(chains, lane);                                                                 \
        GLOBAL const float* p = parameters + lane;                                                           \
        energies[lane] = (potential);                                                                        \
        setLinkForces(chains, lane, chain);                                                                  \
    }                                                                                                        \
    return

    switch ((enum BondedForm)term.form) {
    case harmonicBondForm: IN_EACH_LANE(harmonicBond(&chain, p));
    case quarticBondForm: IN_EACH_LANE(quarticBond(&chain, p));
    case restraintBondForm: IN_EACH_LANE(restraintBond(&chain, p));
    case harmonicAngleForm: IN_EACH_LANE(harmonicAngle(&chain, p));
    case cosineAngleForm: IN_EACH_LANE(cosineAngle(&chain, p, 0));
    case restrictedAngleForm: IN_EACH_LANE(cosineAngle(&chain, p, 1));
    case harmonicEndsForm: IN_EACH_LANE(harmonicEnds(&chain, p));
    case cosinePowersForm: IN_EACH_LANE(cosinePowers(&chain, p));
    case harmonicDihedralForm: IN_EACH_LANE(harmonicDihedral(&chain, p));
    case lennardJonesEndsForm: IN_EACH_LANE(lennardJonesEnds(&chain, p));
    case coulombEndsForm: IN_EACH_LANE(coulombEnds(&chain, p));
    case correctionMapForm: // This and the wells share no chain with other terms, and never come here.
    case harmonicWellForm:
    case flatBottomedWellForm:
    case fourierSeriesForm: break;
    }
    switch (term.parameterCount / 2) {
    case lowFourierOrder: IN_EACH_LANE(fourierSeries(&chain, p, lowFourierOrder));
    case highFourierOrder: IN_EACH_LANE(fourierSeries(&chain, p, highFourierOrder));
    default: IN_EACH_LANE(fourierSeries(&chain, p, term.parameterCount / 2));
    }
#undef IN_EACH_LANE
}

/// As evaluateTerm, for the one term of the share's chains.
FUNCTION void evaluateCorrectionMaps(Share share, GLOBAL const float* parameters, GLOBAL const int* atoms,
                                     GLOBAL const Float4* positions, PeriodicBox box,
                                     GLOBAL const Float4* mapPoints, ChainLanes* chains, float* energies)
{
    VectorLanes fourth, fifth;
    loadVectors(&fourth, positions, atoms + rowStart(share, longestChain - 1));
    loadVectors(&fifth, positions, atoms + rowStart(share, longestChain));
    FOR_EACH_LANE (lane) {
        Chain chain = chainIn(chains, lane);
        const Float3 nextLink = separation(box, vectorIn(&fourth, lane), vectorIn(&fifth, lane));
        energies[lane] = halfCorrectionMap(&chain, parameters + lane, nextLink, mapPoints);
        setLinkForces(chains, lane, chain);
    }
}

/// As evaluateTerm. Unless `asymmetrySlot` is negative, it adds to those totals: see asymmetry.h.
FUNCTION void evaluateRareTerm(Share share, int form, GLOBAL const float* parameters, GLOBAL const int* atoms,
                               GLOBAL const Float4* pieces, ChainLanes* chains, float* energies,
                               int asymmetrySlot, GLOBAL Int64* totals, GLOBAL Status* status)
{
    for (int lane = 0; lane < share.size; ++lane) {
        float p[rareParameterCount];
        const float change[rareParameterCount] = {0};
        UNROLL
        for (int n = 0; n < rareParameterCount; ++n)
            p[n] = parameter(parameters + lane, n);
        Chain chain = chainIn(chains, lane);
        const Float3 before = chain.f1;
        if (isOverstretched(form, &chain, p))
            raiseFault(status, bondLengthFault, atoms[rowStart(share, 0) + lane]);
        energies[lane] = rareTerm(form, &chain, p, change, pieces).energy;
        setLinkForces(chains, lane, chain);
        if (form == angleToZForm && asymmetrySlot >= 0)
            addAsymmetry(totals, asymmetrySlot, chain.b1, chain.f1 - before);
    }
}

/// All the work on a share of position restraints, which have no links.
FUNCTION void restrainAtoms(Share share, BatchTerm term, GLOBAL const float* parameters,
                            GLOBAL const int* atoms, GLOBAL const Float4* positions, PeriodicBox box,
                            GLOBAL const int* places, GLOBAL Float4* slots, int wantEnergies,
                            GLOBAL Int64* totals)
{
    Int64 energy = 0;
    FixedTensor virial = zeroFixedTensor();
    for (int lane = 0; lane < share.size; ++lane) {
        const int entry = rowStart(share, 0) + lane;
        const Restraint restraint =
            restrain(term.form, parameters + term.firstParameter + share.column + lane,
                     xyz(positions[atoms[entry]]), box);
        slots[places[entry]] = withW(restraint.force, 0);
        if (!wantEnergies) continue;
        const SymmetricTensor diagonal = {
            restraint.virial.x, restraint.virial.y, restraint.virial.z, 0, 0, 0};
        energy += fixedTerm(totals, restraint.energy);
        virial = addTensorTerm(totals, virial, diagonal);
    }
    if (!wantEnergies) return;
    addFixedTensorToTotal(totals, chainVirialSlot, virial);
    addFixedToTotal(totals, firstBondedEnergySlot + term.energySlot, energy);
}

FUNCTION void addEnergies(Share share, BatchTerm term, const float* energies, GLOBAL Int64* totals)
{
    Int64 energy = 0;
    for (int lane = 0; lane < share.size; ++lane)
        energy += fixedTerm(totals, energies[lane]);
    addFixedToTotal(totals, firstBondedEnergySlot + term.energySlot, energy);
}

KERNEL void bondedForces(Items items, GLOBAL const Batch* RESTRICT batches,
                         GLOBAL const BatchTerm* RESTRICT terms, GLOBAL const float* RESTRICT parameters,
                         GLOBAL const Float4* RESTRICT mapPoints, GLOBAL const int* RESTRICT atoms,
                         GLOBAL const Float4* RESTRICT positions, GLOBAL const PeriodicBox* RESTRICT box,
                         GLOBAL const int* RESTRICT places, GLOBAL Float4* RESTRICT slots, int wantEnergies,
                         GLOBAL Int64* RESTRICT totals, GLOBAL const Float4* RESTRICT splinePieces,
                         int asymmetrySlot, GLOBAL Status* status)
{
    FOR_EACH_ITEM (item) {
        const Share share = shareOfItem(batches, item);
        if (share.size <= 0) continue;
        if (share.atomCount == 1) {
            restrainAtoms(share, terms[share.firstTerm], parameters, atoms, positions, *box, places, slots,
                          wantEnergies, totals);
            continue;
        }
        ChainLanes chains;
        loadChains(&chains, share, atoms, positions, *box);

        float energies[lanesPerItem];
        const BatchTerm first = terms[share.firstTerm];
        // Within the loop, CMAP would cost every chain a quarter more of a GPU's registers.
        if (first.form == correctionMapForm) {
            evaluateCorrectionMaps(share, parameters + first.firstParameter + share.column, atoms, positions,
                                   *box, mapPoints, &chains, energies);
            if (wantEnergies) addEnergies(share, first, energies, totals);
        } else {
            for (int n = share.firstTerm; n < share.endTerm; ++n) {
                const BatchTerm term = terms[n];
                GLOBAL const float* own = parameters + term.firstParameter + share.column;
                if (HAS_RARE_FORMS && term.form >= firstRareForm)
                    evaluateRareTerm(share, term.form, own, atoms, splinePieces, &chains, energies,
                                     wantEnergies ? asymmetrySlot : -1, totals, status);
                else
                    evaluateTerm(term, own, &chains, energies);
                if (wantEnergies) addEnergies(share, term, energies, totals);
            }
        }
        storeForces(&chains, share, places, slots, 0);

        if (!wantEnergies) continue;
        FixedTensor virial = zeroFixedTensor();
        for (int lane = 0; lane < share.size; ++lane)
            virial = addTensorTerm(totals, virial, linkVirial(chainIn(&chains, lane)));
        addFixedTensorToTotal(totals, chainVirialSlot, virial);
    }
}

END_KERNELS
