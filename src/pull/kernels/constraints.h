// Holds coordinates at their reference values by SHAKE on the centres, after the atoms' own constraints.
#pragma once

#include "pull/kernels/geometry.h"
#include "pull/kernels/potentials.h"

BEGIN_KERNELS

/// A move of the centres, from where its forces act to where the constraints must hold. Both are given as
/// times from the atoms' positions along their velocities, in ps.
STRUCT(CentreMove)
{
    float start, end;
    int stepsToEnd;      ///< from Status::step
    float positionShare; ///< of a correction that goes to the positions
    float inverseDt;     ///< by which it goes to the velocities
    int isStep;          ///< whose forces are recorded
    float tolerance;     ///< nm
};

/// How far to move the vector along a unit `axis` to give it this length, by the shorter way. NaN if there is
/// none.
FUNCTION float moveToLength(Float3 vector, Float3 axis, float length)
{
    const float now = sqrt(dot(vector, vector)), excess = (length - now) * (length + now),
                along = dot(vector, axis);
    const float root = sqrt(along * along + excess);
    return excess / (along < 0 ? along - root : along + root);
}

STRUCT(PullConstraint)
{
    Float4 axis;   ///< along which its force acts
    Float4 vector; ///< before any correction
    float lever;   ///< the vector along the axis, where the force acts
    float impulse; ///< times dt, in u nm
    int coordinate, unused;
};

FUNCTION void beginConstraint(PeriodicBox box, CentreMove move, GLOBAL const CoordinatePlan* plan,
                              float reference, GLOBAL const Centre* centres, GLOBAL PullConstraint* own)
{
    const Float3 now = vectorOf(box, plan, 0, centres, reference);
    const Float3 v = partAlong(plan->axes, xyz(centres[plan->groups[1]].velocity) -
                                               xyz(centres[plan->groups[0]].velocity));
    const Float3 before = now + move.start * v;
    const Float3 axis =
        plan->geometry == distanceGeometry ? (1 / sqrt(dot(before, before))) * before : xyz(plan->direction);
    own->axis = withW(axis, 0);
    own->vector = withW(now + move.end * v, 0);
    own->lever = dot(before, axis);
    own->impulse = 0;
}

/// Returns whether the coordinate was within the tolerance already.
FUNCTION int correctConstraint(GLOBAL const CoordinatePlan* plan, float reference, float tolerance,
                               GLOBAL Centre* centres, GLOBAL PullConstraint* own)
{
    GLOBAL Centre* from = centres + plan->groups[0];
    GLOBAL Centre* to = centres + plan->groups[1];
    const Float3 axis = xyz(own->axis);
    const Float3 vector = xyz(own->vector) + partAlong(plan->axes, to->velocity.w * xyz(to->force) -
                                                                       from->velocity.w * xyz(from->force));
    const float move = plan->geometry == distanceGeometry ? moveToLength(vector, axis, reference)
                                                          : reference - dot(vector, axis);
    const float impulse = move / (from->velocity.w + to->velocity.w);
    own->impulse += impulse;
    to->force = withW(xyz(to->force) + impulse * axis, 0);
    from->force = withW(xyz(from->force) - impulse * axis, 0);
    // A float can't tell lengths apart that are nearer than the second term.
    return fabs(move) <= tolerance + 3e-7F * sqrt(dot(vector, vector));
}

/// One item solves for all the constraints, and leaves on each centre that can move its impulse times dt.
KERNEL void constrainCentres(Items items, PullTask task, CentreMove move, int count,
                             GLOBAL PullConstraint* RESTRICT constraints,
                             GLOBAL const CoordinatePlan* RESTRICT plans,
                             GLOBAL const float* RESTRICT forecast, GLOBAL const PeriodicBox* RESTRICT box,
                             GLOBAL Centre* centres, GLOBAL float* RESTRICT journal, GLOBAL Int64* totals,
                             GLOBAL Trouble* RESTRICT troubles, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    GLOBAL const float* references =
        referencesAt(forecast, task.coordinateCount, status->step + move.stepsToEnd);
    FOR_EACH_ITEM (item) {
        for (int n = 0; n < count; ++n) {
            const int coordinate = constraints[n].coordinate;
            beginConstraint(*box, move, plans + coordinate, references[coordinate], centres, constraints + n);
        }
        const int mostRounds = 1000;
        int unmet = 0;
        for (int round = 0; round < mostRounds && unmet >= 0; ++round) {
            unmet = -1;
            for (int n = 0; n < count; ++n) {
                const int coordinate = constraints[n].coordinate;
                if (!correctConstraint(plans + coordinate, references[coordinate], move.tolerance, centres,
                                       constraints + n))
                    unmet = coordinate;
            }
        }
        if (unmet >= 0) noteTrouble(troubles + unmet, status->step - move.isStep, constraintUnmet, 0, 0, 0);
        for (int group = 0; group < task.groupCount; ++group)
            if (unmet >= 0 || centres[group].velocity.w == 0) centres[group].force = makeFloat4(0, 0, 0, 0);

        for (int n = 0; n < count && move.isStep && unmet < 0; ++n) {
            const PullConstraint own = constraints[n];
            const float force = move.inverseDt * move.inverseDt * own.impulse;
            journal[journalRecord(task.journal, status->step - 1, own.coordinate) + recordedForce] = force;
            if (task.wantsEnergies && plans[own.coordinate].geometry != periodicGeometry)
                addPullVirial(totals, own.lever * xyz(own.axis), force * xyz(own.axis));
        }
    }
}

/// Its items are those of addPullForces.
KERNEL void shiftPulledAtoms(Items items, CentreMove move, GLOBAL const int* RESTRICT starts,
                             GLOBAL const Member* RESTRICT members, GLOBAL const GroupPlan* RESTRICT groups,
                             GLOBAL const Centre* RESTRICT centres, GLOBAL const PeriodicBox* RESTRICT box,
                             GLOBAL Float4* RESTRICT positions, GLOBAL Float4* RESTRICT velocities,
                             GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (item) {
        const int atom = members[starts[item]].atom;
        const Float4 x = positions[atom], v = velocities[atom];
        const Float3 shift = v.w * forceOnPulledAtom(*box, members, starts[item], starts[item + 1], groups,
                                                     centres, 0, xyz(x));
        positions[atom] = withW(xyz(x) + move.positionShare * shift, x.w);
        velocities[atom] = withW(xyz(v) + move.inverseDt * shift, v.w);
    }
}

END_KERNELS
