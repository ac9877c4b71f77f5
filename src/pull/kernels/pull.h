// From the centres to the forces on the atoms, in the order of the kernels here. It is compiled with all
// the others of the pull code.
#pragma once

#include "gpu_utils/kernels/lambdas.h"
#include "pull/kernels/centres.h"
#include "pull/kernels/constraints.h"
#include "pull/kernels/expression.h"
#include "pull/kernels/geometry.h"
#include "pull/kernels/potentials.h"

BEGIN_KERNELS

KERNEL void measureCoordinates(Items items, PullTask task, GLOBAL const CoordinatePlan* RESTRICT plans,
                               GLOBAL const float* RESTRICT forecast,
                               GLOBAL const StepLambdas* RESTRICT lambdas,
                               GLOBAL const Centre* RESTRICT centres,
                               GLOBAL const PeriodicBox* RESTRICT periodicBox,
                               GLOBAL Measurement* RESTRICT measurements, GLOBAL float* RESTRICT values,
                               GLOBAL float* RESTRICT forces, GLOBAL Int64* totals,
                               GLOBAL Trouble* RESTRICT troubles, GLOBAL const Status* status)
{
    const PeriodicBox box = *periodicBox;
    FOR_EACH_ITEM (coordinate) {
        GLOBAL const CoordinatePlan* plan = plans + coordinate;
        if (plan->geometry == transformationGeometry) continue;
        const float reference = referencesAt(forecast, task.coordinateCount, status->step)[coordinate];
        Float3 vectors[mostVectors], gradients[mostVectors];
        UNROLL
        for (int n = 0; n < mostVectors; ++n) {
            vectors[n] = gradients[n] = makeFloat3(0, 0, 0);
            if (n < plan->vectorCount) vectors[n] = vectorOf(box, plan, n, centres, reference);
        }
        const float value = valueOfGeometry(plan->geometry, xyz(plan->direction), vectors, gradients);
        UNROLL
        for (int n = 0; n < mostVectors; ++n) {
            if (n >= plan->vectorCount) continue;
            measurements[coordinate].vectors[n] = withW(vectors[n], 0);
            measurements[coordinate].gradients[n] = withW(gradients[n], 0);
            watchLength(box, plan, n, vectors[n], gradients[0], troubles + coordinate, status->step);
        }
        values[coordinate] = value;
        forces[coordinate] = applyPotential(plan, value, reference, lambdasNow(lambdas, status).restraint,
                                            task.wantsEnergies, totals);
    }
}

FUNCTION int isFiniteNumber(float x)
{
    return fabs(x) < 1e38F;
}

/// One item takes the transformations in turn, as each may use those before it.
KERNEL void transformCoordinates(Items items, PullTask task, GLOBAL const CoordinatePlan* RESTRICT plans,
                                 GLOBAL const float* RESTRICT forecast,
                                 GLOBAL const StepLambdas* RESTRICT lambdas,
                                 GLOBAL const Operation* RESTRICT tape, GLOBAL Float2* scratch,
                                 GLOBAL float* values, GLOBAL float* RESTRICT forces, GLOBAL Int64* totals,
                                 GLOBAL Trouble* RESTRICT troubles, GLOBAL const Status* status)
{
    GLOBAL const float* references = referencesAt(forecast, task.coordinateCount, status->step);
    FOR_EACH_ITEM (item)
        for (int coordinate = 0; coordinate < task.coordinateCount; ++coordinate) {
            GLOBAL const CoordinatePlan* plan = plans + coordinate;
            if (plan->geometry != transformationGeometry) continue;
            float value =
                evaluateExpression(tape + plan->firstOperation, plan->operationCount, values,
                                   references[task.coordinateCount], scratch + plan->firstOperation);
            if (!isFiniteNumber(value)) {
                noteTrouble(troubles + coordinate, status->step, valueNotFinite, 0, value, 0);
                value = references[coordinate];
            }
            values[coordinate] = value;
            forces[coordinate] =
                applyPotential(plan, value, references[coordinate], lambdasNow(lambdas, status).restraint,
                               task.wantsEnergies, totals);
        }
}

/// The chain rule, from the force on each transformation to those on its variables.
KERNEL void passForcesBack(Items items, PullTask task, GLOBAL const CoordinatePlan* RESTRICT plans,
                           GLOBAL const Operation* RESTRICT tape, GLOBAL Float2* scratch,
                           GLOBAL float* forces, GLOBAL Trouble* RESTRICT troubles,
                           GLOBAL const Status* status)
{
    FOR_EACH_ITEM (item)
        for (int coordinate = task.coordinateCount - 1; coordinate >= 0; --coordinate) {
            GLOBAL const CoordinatePlan* plan = plans + coordinate;
            if (!isFiniteNumber(forces[coordinate])) {
                noteTrouble(troubles + coordinate, status->step, slopeNotFinite, 0, 0, 0);
                forces[coordinate] = 0;
            }
            if (plan->geometry == transformationGeometry && forces[coordinate] != 0)
                addExpressionGradient(tape + plan->firstOperation, plan->operationCount, forces[coordinate],
                                      scratch + plan->firstOperation, forces);
        }
}

FUNCTION Float3 forceOnCentre(GroupPlan group, GLOBAL const int* uses, GLOBAL const CoordinatePlan* plans,
                              GLOBAL const Measurement* measurements, GLOBAL const float* forces,
                              GLOBAL const Centre* centres)
{
    Float3 force = makeFloat3(0, 0, 0);
    for (int n = group.firstUse; n < group.endUse; ++n) {
        const int coordinate = uses[n] / mostGroups, place = uses[n] % mostGroups;
        Float3 gradient = xyz(measurements[coordinate].gradients[place / 2]);
        if (place == 1 && plans[coordinate].geometry == cylinderGeometry)
            gradient += xyz(centres[plans[coordinate].groups[0]].lean);
        force += (place % 2 != 0 ? forces[coordinate] : -forces[coordinate]) * gradient;
    }
    return force;
}

FUNCTION void recordVector(GLOBAL float* record, int first, Float4 v)
{
    record[first] = v.x;
    record[first + 1] = v.y;
    record[first + 2] = v.z;
}

FUNCTION void recordDetails(GLOBAL float* record, GLOBAL const CoordinatePlan* plan,
                            GLOBAL const Measurement* measurement, GLOBAL const Centre* centres)
{
    for (int n = 0; n < plan->vectorCount; ++n)
        recordVector(record, recordedVectors + 3 * n, measurement->vectors[n]);
    for (int n = 0; n < 2 * plan->vectorCount; ++n)
        recordVector(record, recordedCentres + 3 * n,
                     centres[plan->groups[n]].anchor + centres[plan->groups[n]].offset);
}

/// As in GROMACS, the periodic geometry has no virial, and the torque on a relative direction adds none.
FUNCTION int vectorsInVirial(GLOBAL const CoordinatePlan* plan)
{
    return plan->geometry == periodicGeometry   ? 0
           : plan->geometry == relativeGeometry ? 1
                                                : plan->vectorCount;
}

/// Once the forces on the coordinates are known. An item for each group finds the force on its centre, and
/// then one for each coordinate adds to the virial and to the journal.
KERNEL void concludePulling(Items items, PullTask task, GLOBAL const GroupPlan* RESTRICT groups,
                            GLOBAL const int* RESTRICT uses, GLOBAL const CoordinatePlan* RESTRICT plans,
                            GLOBAL const Measurement* RESTRICT measurements,
                            GLOBAL const float* RESTRICT values, GLOBAL const float* RESTRICT forces,
                            GLOBAL Centre* centres, GLOBAL Float4* RESTRICT anchors,
                            GLOBAL float* RESTRICT journal, GLOBAL Int64* totals, GLOBAL const Status* status)
{
    FOR_EACH_ITEM (item) {
        if (item < task.groupCount) {
            centres[item].force =
                withW(forceOnCentre(groups[item], uses, plans, measurements, forces, centres), 0);
            if (task.followsCentres)
                anchors[anchorPlace(item, status->step + 1)] = centres[item].anchor + centres[item].offset;
            continue;
        }
        const int coordinate = item - task.groupCount;
        GLOBAL const Measurement* own = measurements + coordinate;
        for (int n = 0; task.wantsEnergies && n < vectorsInVirial(plans + coordinate); ++n)
            addPullVirial(totals, xyz(own->vectors[n]), forces[coordinate] * xyz(own->gradients[n]));
        GLOBAL float* record = journal + journalRecord(task.journal, status->step, coordinate);
        record[recordedValue] = values[coordinate];
        record[recordedForce] = forces[coordinate];
        if (task.journal.recordWidth == wholeRecord) recordDetails(record, plans + coordinate, own, centres);
    }
}

/// There is an item for each pulled atom, whose memberships begin at `starts`.
KERNEL void addPullForces(Items items, float inverseRadius2, GLOBAL const int* RESTRICT starts,
                          GLOBAL const Member* RESTRICT members, GLOBAL const GroupPlan* RESTRICT groups,
                          GLOBAL const Centre* RESTRICT centres, GLOBAL const Float4* RESTRICT positions,
                          GLOBAL const PeriodicBox* RESTRICT box, GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (item) {
        const int atom = members[starts[item]].atom;
        const Float3 pull = forceOnPulledAtom(*box, members, starts[item], starts[item + 1], groups, centres,
                                              inverseRadius2, xyz(positions[atom]));
        forces[atom] = withW(xyz(forces[atom]) + pull, 0);
    }
}

END_KERNELS
