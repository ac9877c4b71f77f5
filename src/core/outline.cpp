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

// The fields are bound by their places, so that a new one does not compile until it is carried too.

static void carryFields(Parcel& parcel, LennardJonesTable& table)
{
    auto& [typeCount, pairs] = table;
    parcel(typeCount, pairs);
}

static void carryFields(Parcel& parcel, Exclusions& exclusions)
{
    auto& [starts, partners] = exclusions;
    parcel(starts, partners);
}

static void carryFields(Parcel& parcel, InteractionList& list)
{
    auto& [kind, atoms, parameterSet, parameterSets, parameterSetsB] = list;
    parcel(kind, atoms, parameterSet, parameterSets, parameterSetsB);
}

static void carryFields(Parcel& parcel, CorrectionMap& map)
{
    auto& [width, points] = map;
    parcel(width, points);
}

static void carryFields(Parcel& parcel, Topology& topology)
{
    auto& [title, atoms, lennardJones, exclusions, interactions, coulomb14Scale, periodicMolecules,
           hasBondConstraints, correctionMaps, splinePieces, energyGroups, perturbations, labels, names,
           globalNumbers, copyCount, omitted] = topology;
    parcel(title, atoms, lennardJones, exclusions, interactions, coulomb14Scale, periodicMolecules,
           hasBondConstraints, correctionMaps, splinePieces, energyGroups, perturbations, labels, names,
           globalNumbers, copyCount, omitted);
}

static void carryFields(Parcel& parcel, Annealing& annealing)
{
    auto& [points, periodic] = annealing;
    parcel(points, periodic);
}

static void carryFields(Parcel& parcel, TemperatureGroup& group)
{
    auto& [name, degreesOfFreedom, temperature, couplingTime, annealing] = group;
    parcel(name, degreesOfFreedom, temperature, couplingTime, annealing);
}

static void carryFields(Parcel& parcel, ThermostatSettings& settings)
{
    auto& [kind, interval, seed, groups, groupOfAtom, reportsFriction, chainLength] = settings;
    parcel(kind, interval, seed, groups, groupOfAtom, reportsFriction, chainLength);
}

static void carryFields(Parcel& parcel, MinimiserSettings& settings)
{
    auto& [firstMove, forceTolerance, frozenOverlaps, restartInterval, memory] = settings;
    parcel(firstMove, forceTolerance, frozenOverlaps, restartInterval, memory);
}

static void carryFields(Parcel& parcel, OutputSettings& settings)
{
    auto& [positions, velocities, forces, compressed, energies, log, compressedPrecision, compressedAtoms] =
        settings;
    parcel(positions, velocities, forces, compressed, energies, log, compressedPrecision, compressedAtoms);
}

static void carryFields(Parcel& parcel, AlchemySettings& settings)
{
    auto& [states, isSeparate, state, start, perStep, jumpInterval, softCore, dhdl] = settings;
    parcel(states, isSeparate, state, start, perStep, jumpInterval, softCore, dhdl);
}

static void carryFields(Parcel& parcel, PullGroup& group)
{
    auto& [atoms, weights, pbcAtom] = group;
    parcel(atoms, weights, pbcAtom);
}

static void carryFields(Parcel& parcel, PullCoordinate& coordinate)
{
    auto& [type, geometry, groups, axes, origin, direction, start, rate, forceConstant, expression] =
        coordinate;
    parcel(type, geometry, groups, axes, origin, direction, start, rate, forceConstant, expression);
}

static void carryFields(Parcel& parcel, PullSettings& settings)
{
    auto& [groups, coordinates, cylinderRadius, constraintTolerance, followsCentres, positions, forces,
           printsCentres, printsReference, printsComponents] = settings;
    parcel(groups, coordinates, cylinderRadius, constraintTolerance, followsCentres, positions, forces,
           printsCentres, printsReference, printsComponents);
}

static void carryFields(Parcel& parcel, AwhUserData& data)
{
    auto& [file, axes, pmf, target] = data;
    parcel(file, axes, pmf, target);
}

static void carryFields(Parcel& parcel, AwhBiasSettings& settings)
{
    auto& [dimensions, target, betaScaling, cutoff, hasInitialStage, growthFactor, hasUserData,
           scalesByMetric, metricScalingLimit, initialError, shareGroup, equilibratesHistogram,
           histogramTolerance, userData] = settings;
    parcel(dimensions, target, betaScaling, cutoff, hasInitialStage, growthFactor, hasUserData,
           scalesByMetric, metricScalingLimit, initialError, shareGroup, equilibratesHistogram,
           histogramTolerance, userData);
}

static void carryFields(Parcel& parcel, AwhSettings& settings)
{
    auto& [biases, isConvolved, seed, outputInterval, sampleInterval, samplesPerUpdate, isShared,
           temperature] = settings;
    parcel(biases, isConvolved, seed, outputInterval, sampleInterval, samplesPerUpdate, isShared,
           temperature);
}

static void carryFields(Parcel& parcel, DrivingSettings& settings)
{
    auto& [accelerations, cosineAcceleration, deformation] = settings;
    parcel(accelerations, cosineAcceleration, deformation);
}

static void carryFields(Parcel& parcel, DistanceRestraintSettings& settings)
{
    auto& [weighsEqually, mixesViolations, forceConstant, memory, outputInterval, pairs] = settings;
    parcel(weighsEqually, mixesViolations, forceConstant, memory, outputInterval, pairs);
}

static void carryFields(Parcel& parcel, OrientationRestraintSettings& settings)
{
    auto& [forceConstant, memory, outputInterval, fitAtoms, pairs] = settings;
    parcel(forceConstant, memory, outputInterval, fitAtoms, pairs);
}

static void carryFields(Parcel& parcel, RunSettings& settings)
{
    auto& [timeStep, stepCount, firstStep, timeAtStepZero, continuation, energyInterval, comRemovalInterval,
           lincsOrder, lincsIterations, nonbonded, dispersionCorrection, listAccuracy, thermostat, output,
           integrator, barostat, minimiser, comGroupCount, lincsWarnAngle, electricField, alchemy,
           exchangeInterval, pulling, awh, externalTerms, comMode, shakeTolerance, multipleTimeSteps,
           correctsRepulsion, slab, driving, distanceRestraints, orientationRestraints] = settings;
    parcel(timeStep, stepCount, firstStep, timeAtStepZero, continuation, energyInterval, comRemovalInterval,
           lincsOrder, lincsIterations, nonbonded, dispersionCorrection, listAccuracy, thermostat, output,
           integrator, barostat, minimiser, comGroupCount, lincsWarnAngle, electricField, alchemy,
           exchangeInterval, pulling, awh, externalTerms, comMode, shakeTolerance, multipleTimeSteps,
           correctsRepulsion, slab, driving, distanceRestraints, orientationRestraints);
}

void carryFields(Parcel& parcel, CouplingState& state)
{
    auto& [halfStepKinetic, halfStepByMassLambda, heat, friction, frictionIntegral, barostatWork, boxVelocity,
           previousPressure, isOnStep] = state;
    parcel(halfStepKinetic, halfStepByMassLambda, heat, friction, frictionIntegral, barostatWork, boxVelocity,
           previousPressure, isOnStep);
}

void carryFields(Parcel& parcel, Frame& frame)
{
    auto& [step, time, box, positions, velocities, forces] = frame;
    parcel(step, time, box, positions, velocities, forces);
}

void carryFields(Parcel& parcel, RunInput& input)
{
    auto& [topology, settings, start] = input;
    parcel(topology, settings, start);
}

void carryFields(Parcel& parcel, RunState& state)
{
    auto& [frame, coupling, motion, forces] = state;
    parcel(frame, coupling, motion, forces);
}

} // namespace quadrille
