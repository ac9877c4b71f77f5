// Sorts the active atoms into clusters. The kernels run in the order in which they stand.
#pragma once

#include "gpu_utils/kernels/status.h"
#include "nbnxm/kernels/grid.h"
#include "nbnxm/kernels/move_guard.h"
#include "nbnxm/kernels/slot_position.h"

BEGIN_KERNELS

/// An atom on its way through the sort.
STRUCT(SortedAtom)
{
    int atom;
    float z; ///< in the window
    int cell;
    int arrival; ///< its place in the cell, in the order that threads got there
};

/// The box vectors that bring x into the window, or else nearest to it. That image is never so far out of the
/// brick that the shifts would fail to cover `radius`.
FUNCTION Float3 imagesIntoWindow(PeriodicBox box, Window window, float radius, Float3 x)
{
    const Float3 inBrick = imagesIntoBrick(box, x), high = window.origin + window.size;
    float least = outside(translate(box, x, inBrick), window.origin, high);
    if (least < 1e-3F) return inBrick;

    const Float3 brick = makeFloat3(box.a.x, box.b.y, box.c.z);
    const float margin = 0.49F * (lesser(lesser(brick.x, brick.y), brick.z) - radius);
    const float middle = window.origin.x + 0.5F * window.size.x;
    Float3 best = inBrick;
    for (int c = -1; c <= 1; ++c) {
        for (int b = -1; b <= 1; ++b) {
            Float3 images = inBrick + makeFloat3(0, (float)b, (float)c);
            images.x += rint((middle - translate(box, x, images).x) * box.a.w);
            const Float3 image = translate(box, x, images);
            const float stray = outside(image, window.origin, high);
            if (stray < least && outside(image, makeFloat3(0, 0, 0), brick) < margin) {
                least = stray;
                best = images;
            }
        }
    }
    return best;
}

/// Leaves in `cellStarts` the number of atoms in each cell.
KERNEL void countAtomsInCells(Items items, Grid grid, float radius,
                              GLOBAL const PeriodicBox* RESTRICT periodicBox,
                              GLOBAL const int* RESTRICT activeAtoms, GLOBAL const Float4* RESTRICT positions,
                              GLOBAL int* cellStarts, GLOBAL SortedAtom* RESTRICT unsorted,
                              GLOBAL Status* status)
{
    const PeriodicBox box = *periodicBox;
    const Window window = windowOf(grid, box);
    FOR_EACH_ITEM (active) {
        const int atom = activeAtoms[active];
        Float3 x = xyz(positions[atom]);
        if (!(fabs(x.x) + fabs(x.y) + fabs(x.z) < 0.1F * FAR_AWAY)) {
            raiseFault(status, positionFault, atom);
            x = makeFloat3(0, 0, 0);
        }
        x = translate(box, x, imagesIntoWindow(box, window, radius, x)) - window.origin;
        const int column = cellAt(x.x * window.inverseSize.x, grid.nx) * grid.ny +
                           cellAt(x.y * window.inverseSize.y, grid.ny);
        const int cell = firstCellOf(grid, column) + cellAt(x.z * window.inverseSize.z, grid.nz);
        const SortedAtom counted = {atom, x.z, cell, atomicAddInt(cellStarts + cell, 1)};
        unsorted[active] = counted;
    }
}

/// `clustersAtX` gets the clusters in each sheet of columns, and after them their total.
KERNEL void sumColumns(Items items, Grid grid, GLOBAL int* RESTRICT cellStarts, GLOBAL int* clustersAtX)
{
    FOR_EACH_ITEM (column) {
        GLOBAL int* starts = cellStarts + firstCellOf(grid, column);
        int below = 0;
        for (int z = 0; z <= grid.nz; ++z) {
            const int inCell = starts[z];
            starts[z] = below;
            below += inCell;
        }
        if (below == 0) continue;
        atomicAddInt(clustersAtX + column / grid.ny, clustersFor(grid, below));
        atomicAddInt(clustersAtX + grid.nx, clustersFor(grid, below));
    }
}

/// Finds the first slot of each column that has atoms. If the clusters lack room it is -1, and they all stay
/// empty.
KERNEL void placeColumns(Items items, Grid grid, int clusterRoom, GLOBAL const int* RESTRICT cellStarts,
                         GLOBAL const int* RESTRICT clustersAtX, GLOBAL int* RESTRICT columnStarts,
                         GLOBAL Status* status)
{
    const int isFull = clustersAtX[grid.nx] >= clusterRoom;
    FOR_EACH_ITEM (column) {
        if (isFull) raiseFault(status, fullListFault, noAtom);
        if (cellStarts[firstCellOf(grid, column) + grid.nz] == 0) continue;
        int before = 0;
        for (int x = 0; x < column / grid.ny; ++x)
            before += clustersAtX[x];
        for (int other = column - column % grid.ny; other < column; ++other)
            before += clustersFor(grid, cellStarts[firstCellOf(grid, other) + grid.nz]);
        columnStarts[column] = isFull ? -1 : before * grid.clusterSize;
    }
}

FUNCTION int firstSlotOfCell(Grid grid, GLOBAL const int* columnStarts, GLOBAL const int* cellStarts,
                             int cell)
{
    return columnStarts[cell / (grid.nz + 1)] + cellStarts[cell];
}

KERNEL void groupByCell(Items items, Grid grid, GLOBAL const int* RESTRICT columnStarts,
                        GLOBAL const int* RESTRICT cellStarts, GLOBAL const SortedAtom* RESTRICT unsorted,
                        GLOBAL SortedAtom* RESTRICT byCell)
{
    FOR_EACH_ITEM (active) {
        const SortedAtom own = unsorted[active];
        if (columnStarts[own.cell / (grid.nz + 1)] < 0) continue;
        byCell[firstSlotOfCell(grid, columnStarts, cellStarts, own.cell) + own.arrival] = own;
    }
}

/// Ties go by atom number, so no trace is left of the order of arrival. `byHeight` gets atom + 1.
KERNEL void sortWithinCells(Items items, Grid grid, GLOBAL const int* RESTRICT columnStarts,
                            GLOBAL const int* RESTRICT cellStarts, GLOBAL const SortedAtom* RESTRICT unsorted,
                            GLOBAL const SortedAtom* RESTRICT byCell, GLOBAL int* RESTRICT byHeight)
{
    FOR_EACH_ITEM (active) {
        const SortedAtom own = unsorted[active];
        if (columnStarts[own.cell / (grid.nz + 1)] < 0) continue;
        const int begin = firstSlotOfCell(grid, columnStarts, cellStarts, own.cell);
        const int end = begin + cellStarts[own.cell + 1] - cellStarts[own.cell];
        int slot = begin;
        for (int other = begin; other < end; ++other)
            slot += (int)(byCell[other].z < own.z) |
                    ((int)(byCell[other].z == own.z) & (int)(byCell[other].atom < own.atom));
        byHeight[slot] = own.atom + 1;
    }
}

/// Moves each atom to its slot, those with LJ first in their cluster, and leaves the other slots unused.
KERNEL void fillSlots(Items items, Grid grid, float radius, int fillerSlot,
                      GLOBAL const PeriodicBox* RESTRICT periodicBox, GLOBAL const int* RESTRICT byHeight,
                      GLOBAL const Float4* RESTRICT positions, GLOBAL const float* RESTRICT chargeOfAtom,
                      GLOBAL const int* RESTRICT typeOfAtom, GLOBAL const Float2* RESTRICT ljOfType,
                      GLOBAL int* RESTRICT atomInSlot, GLOBAL int* RESTRICT slotOfAtom,
                      GLOBAL int* RESTRICT types, GLOBAL Float2* RESTRICT ljParameters,
                      GLOBAL Float4* RESTRICT imagesAndCharges, GLOBAL Float4* RESTRICT positionsAndCharges)
{
    const int clusterSize = grid.clusterSize;
    const PeriodicBox box = *periodicBox;
    const Window window = windowOf(grid, box);
    FOR_EACH_ITEM (place) {
        const int atom = byHeight[place] - 1;
        const int type = atom < 0 ? 0 : typeOfAtom[atom];
        int slot = place;
        if (atom < 0) {
            const float far = slot < fillerSlot ? FAR_AWAY : -FAR_AWAY;
            positionsAndCharges[slot] = makeFloat4(far, far, far, 0);
        } else {
            const int first = place & -clusterSize;
            for (int other = first; other < first + clusterSize && byHeight[other] != 0; ++other) {
                const int otherHasLj = (int)(typeOfAtom[byHeight[other] - 1] != 0);
                slot +=
                    type == 0 ? otherHasLj * (int)(other > place) : (otherHasLj - 1) * (int)(other < place);
            }
            slotOfAtom[atom] = slot;
            imagesAndCharges[slot] =
                withW(imagesIntoWindow(box, window, radius, xyz(positions[atom])), chargeOfAtom[atom]);
        }
        atomInSlot[slot] = atom;
        types[slot] = type;
        ljParameters[slot] = ljOfType[type];
    }
}

/// Keeps each atom in the image nearest to where its slot was, if it has since been moved by box vectors.
KERNEL void undoWrapping(Items items, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                         GLOBAL const Float4* RESTRICT positions, GLOBAL const int* RESTRICT atomInSlot,
                         GLOBAL const Float4* RESTRICT positionsAndCharges,
                         GLOBAL Float4* RESTRICT imagesAndCharges)
{
    const PeriodicBox box = *periodicBox;
    const Float3 middle = 0.5F * makeFloat3(box.a.x, box.b.y, box.c.z);
    FOR_EACH_ITEM (slot) {
        const int atom = atomInSlot[slot];
        if (atom < 0) continue;
        const Float3 move = xyz(positions[atom]) - xyz(positionsAndCharges[slot]);
        imagesAndCharges[slot] = withW(imagesIntoBrick(box, move + middle), imagesAndCharges[slot].w);
    }
}

/// For charges that change between searches.
KERNEL void rechargeSlots(Items items, GLOBAL const int* RESTRICT atomInSlot,
                          GLOBAL const float* RESTRICT chargeOfAtom, GLOBAL Float4* RESTRICT imagesAndCharges)
{
    FOR_EACH_ITEM (slot)
        if (atomInSlot[slot] >= 0) imagesAndCharges[slot].w = chargeOfAtom[atomInSlot[slot]];
}

KERNEL void takeChargesOfAtoms(Items items, float scale, GLOBAL const float* RESTRICT charges,
                               GLOBAL const int* RESTRICT slotOfAtom, GLOBAL float* RESTRICT chargeOfAtom,
                               GLOBAL Float4* RESTRICT imagesAndCharges,
                               GLOBAL Float4* RESTRICT positionsAndCharges)
{
    FOR_EACH_ITEM (atom) {
        chargeOfAtom[atom] = scale * charges[atom];
        const int slot = slotOfAtom[atom];
        if (slot >= 0) imagesAndCharges[slot].w = positionsAndCharges[slot].w = chargeOfAtom[atom];
    }
}

/// Runs at every step. An atom stays in the image that it was sorted in; its own position is never changed.
/// After the slots there is an item for each shift, since a barostat may have changed the box.
KERNEL void followAtoms(Items items, int slotCount, GLOBAL const PeriodicBox* RESTRICT periodicBox,
                        GLOBAL const Float4* RESTRICT positions, GLOBAL const int* RESTRICT atomInSlot,
                        GLOBAL const Float4* RESTRICT imagesAndCharges,
                        GLOBAL Float4* RESTRICT positionsAndCharges, GLOBAL Float4* RESTRICT shifts)
{
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (slot) {
        prefetchAfter(slot, slotCount, positions, atomInSlot, positionsAndCharges);
        if (slot >= slotCount) {
            shifts[slot - slotCount] = shiftVector(box, slot - slotCount);
            continue;
        }
        const int atom = atomInSlot[slot];
        const Float4 own = imagesAndCharges[slot];
        if (atom >= 0) positionsAndCharges[slot] = sortedImage(box, positions[atom], own);
    }
}

/// Takes its place in a run whose lists may miss pairs. `atSearch` has the box's limits after the slots.
KERNEL void followAndGuardAtoms(Items items, int slotCount, MoveGuard guard,
                                GLOBAL const PeriodicBox* RESTRICT periodicBox,
                                GLOBAL const Float4* RESTRICT positions,
                                GLOBAL const int* RESTRICT atomInSlot,
                                GLOBAL const Float4* RESTRICT imagesAndCharges,
                                GLOBAL Float4* RESTRICT positionsAndCharges, GLOBAL Float4* RESTRICT shifts,
                                GLOBAL Float4* RESTRICT atSearch, GLOBAL Float4* RESTRICT atPruning,
                                GLOBAL Status* status)
{
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (slot) {
        prefetchAfter(slot, slotCount, positions, atomInSlot, positionsAndCharges);
        int isStale = 0;
        if (slot >= slotCount) {
            shifts[slot - slotCount] = shiftVector(box, slot - slotCount);
            isStale = slot == slotCount && hasShrunkTooMuch(guard, box, atSearch + slot);
        } else {
            // These loads come first, so that a GPU waits for them together.
            const int atom = atomInSlot[slot];
            const Float4 own = imagesAndCharges[slot];
            const Float4 then = guard.isPruned ? atSearch[slot] : atPruning[slot];
            if (atom < 0) continue;
            const Float4 x = sortedImage(box, positions[atom], own);
            isStale = hasMovedTooFar(guard, box, xyz(x), then, atSearch + slot, atPruning + slot);
            positionsAndCharges[slot] = x;
        }
        if (isStale) raiseFault(status, staleListFault, noAtom);
    }
}

/// Takes its place on a reproducible device.
KERNEL void followAtomsExactly(Items items, int slotCount, float leastUnit,
                               GLOBAL const PeriodicBox* RESTRICT periodicBox,
                               GLOBAL const Float4* RESTRICT positions, GLOBAL const int* RESTRICT atomInSlot,
                               GLOBAL const Float4* RESTRICT imagesAndCharges,
                               GLOBAL Float4* RESTRICT positionsAndCharges, GLOBAL Float4* RESTRICT shifts,
                               GLOBAL Float4* RESTRICT fixedPositions, GLOBAL Float4* RESTRICT fixedShifts)
{
    const PeriodicBox box = *periodicBox;
    const FixedBox fixedBox = fixedBoxOf(box, leastUnit);
    FOR_EACH_ITEM (slot) {
        prefetchAfter(slot, slotCount, positions, atomInSlot, positionsAndCharges);
        if (slot >= slotCount) {
            const int shift = slot - slotCount;
            shifts[shift] = shiftVector(box, shift);
            fixedShifts[shift] = fixedShift(fixedBox, shift);
            continue;
        }
        const int atom = atomInSlot[slot];
        if (atom < 0)
            fixedPositions[slot] = makeFloat4(0, 0, 0, 0);
        else
            positionsAndCharges[slot] =
                fixedImage(box, fixedBox, positions[atom], imagesAndCharges[slot], fixedPositions + slot);
    }
}

/// Only the halo's fixed coordinates travel. An item is a slot of the halo.
KERNEL void floatHalo(Items items, int firstSlot, GLOBAL const int* RESTRICT atomInSlot,
                      GLOBAL const Float4* RESTRICT fixedPositions, GLOBAL const Float4* RESTRICT fixedShifts,
                      GLOBAL Float4* RESTRICT positionsAndCharges)
{
    FOR_EACH_ITEM (item) {
        const int slot = firstSlot + item;
        if (atomInSlot[slot] >= 0)
            positionsAndCharges[slot] = floatPosition(fixedPositions[slot], fixedShifts->w);
    }
}

KERNEL void boundClusters(Items items, int clusterSize, GLOBAL const int* RESTRICT atomInSlot,
                          GLOBAL const int* RESTRICT types, GLOBAL const Float4* RESTRICT positionsAndCharges,
                          GLOBAL ClusterBounds* RESTRICT bounds)
{
    FOR_EACH_ITEM (cluster) {
        Float4 low = makeFloat4(FAR_AWAY, FAR_AWAY, FAR_AWAY, 0);
        Float4 high = makeFloat4(-FAR_AWAY, -FAR_AWAY, -FAR_AWAY, 0);
        for (int slot = cluster * clusterSize; slot < (cluster + 1) * clusterSize && atomInSlot[slot] >= 0;
             ++slot) {
            const Float4 x = positionsAndCharges[slot];
            low = makeFloat4(lesser(low.x, x.x), lesser(low.y, x.y), lesser(low.z, x.z),
                             low.w + (types[slot] != 0 ? 1.0F : 0.0F));
            high = makeFloat4(greater(high.x, x.x), greater(high.y, x.y), greater(high.z, x.z), high.w + 1);
        }
        bounds[cluster].low = low;
        bounds[cluster].high = high;
    }
}

END_KERNELS
