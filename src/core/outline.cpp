#include "core/outline.h"

namespace quadrille {

Topology outlineOf(const Topology& topology)
{
    Topology outline{.title = topology.title,
                     .lennardJones = topology.lennardJones,
                     .coulomb14Scale = topology.coulomb14Scale,
                     .periodicMolecules = topology.periodicMolecules,
                     .hasBondConstraints = topology.hasBondConstraints,
                     .correctionMaps = topology.correctionMaps,
                     .splinePieces = topology.splinePieces,
                     .energyGroups = topology.energyGroups,
                     .perturbations = topology.perturbations,
                     .names = topology.names,
                     .omitted = {topology.atomCount(), topology.mass()}};
    for (const InteractionList& list : topology.interactions) {
        outline.interactions.push_back(
            {.kind = list.kind, .parameterSets = list.parameterSets, .parameterSetsB = list.parameterSetsB});
        outline.omitted.interactionCounts[static_cast<size_t>(list.kind)] = topology.countOf(list.kind);
    }
    return outline;
}

Frame outlineOf(const Frame& frame)
{
    return {frame.step, frame.time, frame.box};
}

RunInput outlineOf(const RunInput& input)
{
    RunInput outline{outlineOf(input.topology), input.settings, outlineOf(input.start)};
    outline.settings.thermostat.groupOfAtom = std::vector<int>();
    outline.settings.output.compressedAtoms = std::vector<int>();
    return outline;
}

RunState outlineOf(const RunState& state)
{
    return {outlineOf(state.frame), state.coupling, state.motion, state.forces};
}

CARRY_FIELDS(LennardJonesTable, typeCount, pairs)
CARRY_FIELDS(Exclusions, starts, partners)
CARRY_FIELDS(InteractionList, kind, atoms, parameterSet, parameterSets, parameterSetsB)
CARRY_FIELDS(CorrectionMap, width, points)
CARRY_FIELDS(Topology, title, atoms, lennardJones, exclusions, interactions, coulomb14Scale,
             periodicMolecules, hasBondConstraints, correctionMaps, splinePieces, energyGroups, perturbations,
             labels, names, globalNumbers, copyCount, omitted)
CARRY_FIELDS(Annealing, points, periodic)
CARRY_FIELDS(TemperatureGroup, name, degreesOfFreedom, temperature, couplingTime, annealing)
CARRY_FIELDS(ThermostatSettings, kind, interval, seed, groups, groupOfAtom, reportsFriction, chainLength)
CARRY_FIELDS(MinimiserSettings, firstMove, forceTolerance, frozenOverlaps, restartInterval, memory)
CARRY_FIELDS(OutputSettings, positions, velocities, forces, compressed, energies, log, compressedPrecision,
             compressedAtoms)
CARRY_FIELDS(AlchemySettings, states, isSeparate, state, start, perStep, jumpInterval, softCore, dhdl, chosen)
CARRY_FIELDS(PullGroup, atoms, weights, pbcAtom)
CARRY_FIELDS(PullCoordinate, type, geometry, groups, axes, origin, direction, start, rate, forceConstant,
             expression)
CARRY_FIELDS(PullSettings, groups, coordinates, cylinderRadius, constraintTolerance, followsCentres,
             positions, forces, printsCentres, printsReference, printsComponents)
CARRY_FIELDS(AwhUserData, file, axes, pmf, target)
CARRY_FIELDS(AwhBiasSettings, dimensions, target, betaScaling, cutoff, hasInitialStage, growthFactor,
             hasUserData, scalesByMetric, metricScalingLimit, initialError, shareGroup, equilibratesHistogram,
             histogramTolerance, userData)
CARRY_FIELDS(AwhSettings, biases, isConvolved, seed, outputInterval, sampleInterval, samplesPerUpdate,
             isShared, temperature)
CARRY_FIELDS(DrivingSettings, accelerations, cosineAcceleration, deformation)
CARRY_FIELDS(DistanceRestraintSettings, weighsEqually, mixesViolations, forceConstant, memory, outputInterval,
             pairs)
CARRY_FIELDS(OrientationRestraintSettings, forceConstant, memory, outputInterval, fitAtoms, pairs)
CARRY_FIELDS(RunSettings, timeStep, stepCount, firstStep, timeAtStepZero, continuation, energyInterval,
             comRemovalInterval, lincsOrder, lincsIterations, nonbonded, dispersionCorrection, listAccuracy,
             thermostat, output, integrator, barostat, minimiser, comGroupCount, lincsWarnAngle,
             electricField, alchemy, exchangeInterval, pulling, awh, externalTerms, comMode, shakeTolerance,
             multipleTimeSteps, correctsRepulsion, slab, driving, distanceRestraints, orientationRestraints)
CARRY_FIELDS(CouplingState, halfStepKinetic, halfStepByMassLambda, heat, friction, frictionIntegral,
             barostatWork, boxVelocity, previousPressure, isOnStep)
CARRY_FIELDS(Frame, step, time, box, positions, velocities, forces)
CARRY_FIELDS(RunInput, topology, settings, start)
CARRY_FIELDS(RunState, frame, coupling, motion, forces)

} // namespace quadrille
