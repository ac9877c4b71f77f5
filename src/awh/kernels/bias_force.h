// The force of one AWH bias on its pull coordinates. A step reads the note of the sample before it, and
// writes only its own. So a step that is run again gives the same, and nothing is counted twice.
#pragma once

#include "awh/kernels/tree.h"
#include "gpu_utils/kernels/fixed_sums.h"
#include "gpu_utils/kernels/forecast.h"
#include "gpu_utils/kernels/ledger_layout.h"

BEGIN_KERNELS

/// The notes are a ring. After it comes that of the first step at which the values had strayed.
enum { awhNoteRows = 128, strayNoteRow = awhNoteRows };

/// The slots before it are a virial of zero: the pull code has the real one.
enum { awhEnergySlot = symmetricTensorSlots };

/// What a step leaves to later ones, and to the host.
STRUCT(AwhNote)
{
    Int64 step;
    Int64 offset; ///< of the energy, in units of 1/TOTAL_SCALE
    float values[mostAwhAxes];
    int umbrella; ///< its point
    int hasStrayed;
};

STRUCT(AwhTask)
{
    int axisCount, sampleInterval, isConvolved, wantsEnergy;
    float kT; ///< kJ/mol
};

/// The row of the last sample before this step.
FUNCTION int noteRowBefore(Int64 step, int sampleInterval)
{
    return ledgerRow(step, sampleInterval, awhNoteRows);
}

/// The items are the nodes of one level, from `firstNode` on.
KERNEL void weighAwhLevel(Items items, AwhTask task, int level, int firstNode,
                          GLOBAL const AwhAxis* RESTRICT axes, GLOBAL const float* RESTRICT values,
                          GLOBAL const float* RESTRICT biases, GLOBAL AwhBranch* branches,
                          GLOBAL const Status* status)
{
    if (!task.isConvolved && status->step % task.sampleInterval != 0) return;
    const AwhTree tree = {task.axisCount, axes, values, biases, branches};
    FOR_EACH_ITEM (item)
        branches[firstNode + item] = branchOfNode(tree, level, firstNode + item);
}

/// Moves the umbrella of the `note`, and returns what acts during that step. The velocities are kicked for
/// half a step on either side of the jump, so the force is the mean of the two umbrellas'.
FUNCTION AwhBranch jumpUmbrella(AwhTree tree, float kT, float draw, AwhBranch before, AwhNote* note)
{
    note->umbrella = drawPoint(tree, draw);
    const AwhBranch after = umbrellaAt(tree, note->umbrella);
    note->offset += roundToInt64(kT * (after.logWeight - before.logWeight) * TOTAL_SCALE);
    UNROLL
    for (int a = 0; a < mostAwhAxes; ++a)
        before.deviations[a] = 0.5F * (before.deviations[a] + after.deviations[a]);
    return before;
}

/// It has one item, and follows all levels but the root's. `draws` is the ring of a Forecast.
KERNEL void applyAwhBias(Items items, AwhTask task, GLOBAL const AwhAxis* RESTRICT axes,
                         GLOBAL const float* RESTRICT values, GLOBAL const float* RESTRICT biases,
                         GLOBAL const AwhBranch* RESTRICT branches, GLOBAL const float* RESTRICT draws,
                         GLOBAL AwhNote* RESTRICT notes, GLOBAL float* RESTRICT forces, GLOBAL Int64* totals,
                         GLOBAL const Status* status)
{
    const AwhTree tree = {task.axisCount, axes, values, biases, branches};
    FOR_EACH_ITEM (item) {
        const Int64 step = status->step;
        const int isSample = step % task.sampleInterval == 0;
        AwhNote note = notes[noteRowBefore(step, task.sampleInterval)];
        const Int64 offset = note.offset;
        note.step = step;

        AwhBranch acting = {0, {0, 0, 0, 0}};
        if (task.isConvolved || isSample) acting = branchOfNode(tree, 0, 0);
        note.hasStrayed = !(acting.logWeight > 0.5F * LOG_OF_NO_WEIGHT);
        UNROLL
        for (int a = 0; a < mostAwhAxes; ++a) {
            if (a >= task.axisCount) continue;
            note.values[a] = values[axes[a].coordinate];
            note.hasStrayed |= isFarOffAxis(axes[a], note.values[a]);
        }
        if (!task.isConvolved) acting = umbrellaAt(tree, note.umbrella);
        if (!task.isConvolved && isSample && !note.hasStrayed)
            acting =
                jumpUmbrella(tree, task.kT, draws[forecastRow(step, task.sampleInterval)], acting, &note);

        // The host ends a run that has strayed. Until then no force acts, lest a blow-up hide the cause.
        UNROLL
        for (int a = 0; a < mostAwhAxes; ++a)
            if (a < task.axisCount)
                forces[axes[a].coordinate] =
                    note.hasStrayed ? 0 : -task.kT * axes[a].stiffness * acting.deviations[a];
        if (task.wantsEnergy && !note.hasStrayed)
            addFixedToTotal(totals, awhEnergySlot, offset + fixedTerm(totals, -task.kT * acting.logWeight));
        if (isSample) notes[noteRowBefore(step + 1, task.sampleInterval)] = note;
        if (note.hasStrayed && status->faultCount == 0 && !notes[strayNoteRow].hasStrayed)
            notes[strayNoteRow] = note;
    }
}

END_KERNELS
