// The search for the pairs that have a perturbed atom. Those atoms are few, so each home atom looks at them
// all.
#pragma once

#include "alchemy/kernels/layout.h"
#include "gpu_utils/kernels/nearest_image.h"
#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/scalar_potential.h"

BEGIN_KERNELS

/// An atom in the states A and B. The charges are times the square root of the Coulomb factor.
STRUCT(AtomEnds)
{
    float charges[2];
    int types[2];
};

STRUCT(SearchTask)
{
    float radius2; ///< nm^2
    int perturbedCount, typeCount;
    int firstPack, packRoom;
    int keepsRoom; ///< a lack of room is a fault
};

STRUCT(PairTables)
{
    GLOBAL const AtomEnds* atoms;
    GLOBAL const Float2* ljTable;    ///< 6 C6 and 12 C12, for each two types
    GLOBAL const Float2* meshOfType; ///< what `combineLj` takes for the mesh
    int typeCount;
};

/// A pack that is being filled. There is none while it is full.
STRUCT(OpenPack)
{
    int index, size;
};

/// An atom is its own excluded partner, at half the strength, which gives the self energies.
FUNCTION OpenPack addPartner(OpenPack open, int kind, int atom, int partner, SearchTask task,
                             PairTables tables, GLOBAL PairPack* packs, GLOBAL int* foundCount)
{
    if (open.size == packSize) {
        open.index = task.firstPack + atomicAddInt(foundCount, 1);
        open.size = 0;
    }
    const int lane = open.size++;
    if (open.index >= task.packRoom) return open;
    GLOBAL PairPack* pack = packs + open.index;
    pack->atom = atom;
    pack->kind = kind;
    pack->size = open.size;
    pack->partners[lane] = partner;
    const AtomEnds one = tables.atoms[atom], other = tables.atoms[partner];
    const float share = partner == atom ? 0.5F : 1;
    UNROLL
    for (int state = 0; state < 2; ++state) {
        const Float2 lj = tables.ljTable[one.types[state] * tables.typeCount + other.types[state]];
        const Float2 i = tables.meshOfType[one.types[state]], j = tables.meshOfType[other.types[state]];
        pack->qq[state][lane] = share * one.charges[state] * other.charges[state];
        pack->c6[state][lane] = lj.x;
        pack->c12[state][lane] = lj.y;
        pack->meshC6[state][lane] = share * combineLj(ljLorentzBerthelot, i.x, i.y, j.x, j.y).c6;
    }
    return open;
}

FUNCTION void closePack(OpenPack open, SearchTask task, GLOBAL PairPack* packs, GLOBAL Status* status)
{
    if (open.index >= task.packRoom) {
        if (task.keepsRoom) raiseFault(status, fullListFault, noAtom);
        return;
    }
    for (int lane = open.size; lane < packSize; ++lane) {
        GLOBAL PairPack* pack = packs + open.index;
        pack->partners[lane] = pack->atom;
        for (int state = 0; state < 2; ++state)
            pack->qq[state][lane] = pack->c6[state][lane] = pack->c12[state][lane] =
                pack->meshC6[state][lane] = 0;
    }
}

/// An item is a home atom. One that is itself perturbed takes only those up to its own place, which every
/// rank agrees on. `excluded` has the places that each atom excludes, ascending, from its `starts` on.
KERNEL void findPerturbedPairs(Items items, SearchTask task, GLOBAL const int* RESTRICT perturbedAtoms,
                               GLOBAL const int* RESTRICT placeOfAtom, GLOBAL const int* RESTRICT starts,
                               GLOBAL const int* RESTRICT excluded, GLOBAL const AtomEnds* RESTRICT atoms,
                               GLOBAL const Float2* RESTRICT ljTable,
                               GLOBAL const Float2* RESTRICT meshOfType,
                               GLOBAL const PeriodicBox* RESTRICT boxes,
                               GLOBAL const Float4* RESTRICT positions, GLOBAL PairPack* packs,
                               GLOBAL int* foundCount, GLOBAL Status* status)
{
    const PairTables tables = {atoms, ljTable, meshOfType, task.typeCount};
    const PeriodicBox box = *boxes;
    const int isSimple = isBrickEnough(box, task.radius2);
    FOR_EACH_ITEM (atom) {
        const Float3 x = xyz(positions[atom]);
        const int end = placeOfAtom[atom] >= 0 ? placeOfAtom[atom] + 1 : task.perturbedCount;
        OpenPack near = {0, packSize}, bonded = {0, packSize};
        for (int place = 0, next = starts[atom], last = starts[atom + 1]; place < end; ++place) {
            const int partner = perturbedAtoms[place], isExcluded = next < last && excluded[next] == place;
            next += isExcluded;
            if (isExcluded || partner == atom) {
                bonded = addPartner(bonded, excludedPack, atom, partner, task, tables, packs, foundCount);
                continue;
            }
            const Float3 y = xyz(positions[partner]),
                         d = isSimple ? separation(box, x, y) : nearestSeparation(box, x, y);
            if (dot(d, d) < task.radius2)
                near = addPartner(near, interactingPack, atom, partner, task, tables, packs, foundCount);
        }
        closePack(near, task, packs, status);
        closePack(bonded, task, packs, status);
    }
}

END_KERNELS
