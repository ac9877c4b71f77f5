// The options of free-energy runs.
#include "fileio/tpr/parts.h"

namespace quadrille::tpr {
namespace {

void readLambdaVectors(ParameterCursor& in, AlchemySettings& alchemy)
{
    const int stateCount = in.note("n-lambdas", in.count("ddddddd"));
    alchemy.states.resize(stateCount);
    alchemy.isSeparate[LambdaKind::Rest] = true;
    if (stateCount == 0) return;
    for (const LambdaKind kind : lambdaKinds) {
        for (Lambdas& state : alchemy.states)
            state[kind] = in.Cursor::floating(8);
        for (bool& isSeparate : alchemy.isSeparate.values) // All the flags follow each vector.
            isSeparate = in.boolean();
    }

    in.startRow("lambdas", "   separate-dvdl:");
    for (const LambdaKind kind : lambdaKinds)
        in.startRow("lambdas", fmt::format("{:>10}-lambdas =   {}", nameOf(kind),
                                           alchemy.isSeparate[kind] ? "TRUE" : "FALSE"));
    in.startRow("lambdas", "all-lambdas:");
    for (const LambdaKind kind : lambdaKinds) {
        in.startRow("lambdas", fmt::format("{:>10}-lambdas = ", nameOf(kind)));
        for (const Lambdas& state : alchemy.states)
            in.addCell(fmt::format("{:g}", state[kind]));
    }
}

void readDhdl(ParameterCursor& in, DhdlSettings& dhdl)
{
    dhdl.interval = in.integer("nstdhdl");
    dhdl.hasOwnFile = in.choice({"yes", "no"}, "separate-dhdl-file") == "yes";
    dhdl.hasDerivatives = in.choice({"yes", "no"}, "dhdl-derivatives") == "yes";
    dhdl.histogramSize = in.integer("dh-hist-size");
    dhdl.histogramSpacing = in.floating(8, "dh-hist-spacing");
    const std::string_view energy = in.choice({"no", "total", "potential", "yes"}, "dhdl-print-energy");
    dhdl.energy = energy == "no"          ? DhdlEnergy::None
                  : energy == "potential" ? DhdlEnergy::Potential
                                          : DhdlEnergy::Total;
}

void readGapsys(ParameterCursor& in, SoftCore& softCore)
{
    if (in.version >= since::gapsysSoftCore) {
        if (in.choice({"beutler", "gapsys"}, "sc-function") == "gapsys") softCore.kind = SoftCoreKind::Gapsys;
        softCore.vdwScale = in.real();
        softCore.coulombScale = in.real();
        softCore.gapsysSigma = in.real();
    } else {
        in.note("sc-function", "beutler");
    }
    in.note("sc-gapsys-scale-linpoint-lj", softCore.vdwScale);
    in.note("sc-gapsys-scale-linpoint-q", softCore.coulombScale);
    in.note("sc-gapsys-sigma-lj", softCore.gapsysSigma);
}

AlchemySettings readAlchemy(ParameterCursor& in, Refusals& refusals)
{
    AlchemySettings alchemy;
    alchemy.state = in.integer("init-lambda-state");
    alchemy.start = in.floating(8, "init-lambda");
    alchemy.perStep = in.floating(8, "delta-lambda");
    readLambdaVectors(in, alchemy);

    SoftCore& softCore = alchemy.softCore;
    softCore.alpha = in.real("sc-alpha");
    softCore.power = in.integer("sc-power");
    refusals.addIf(in.real("sc-r-power") != 6 && softCore.alpha != 0, "sc-r-power other than 6");
    softCore.sigma = in.real("sc-sigma");
    in.note("sc-sigma-min", softCore.sigma);
    softCore.softensCoulomb = in.boolean("sc-coul");
    softCore.leastSigma = softCore.softensCoulomb ? softCore.sigma : 0;
    readDhdl(in, alchemy.dhdl);
    readGapsys(in, softCore);
    in.note("calc-lambda-neighbors", "0");
    const bool hasNeighbours = in.version < since::flatBottoms || in.version >= since::mergedBranches;
    alchemy.dhdl.neighbours = hasNeighbours ? in.integer("calc-lambda-neighbors") : -1;
    return alchemy;
}

} // namespace

void readFreeEnergy(ParameterCursor& in, RunSettings& settings, Refusals& refusals)
{
    const std::string_view mode =
        in.choice({"no", "yes", "static", "slow-growth", "expanded"}, "free-energy");
    refusals.addIf(mode == "expanded", "free-energy = expanded");
    // Without free energy, the options that follow are in the file but mean nothing.
    ParameterCursor unlisted(static_cast<const Cursor&>(in));
    Refusals ignored;
    const AlchemySettings alchemy = mode != "no" ? readAlchemy(in, refusals) : readAlchemy(unlisted, ignored);
    if (mode != "no")
        settings.alchemy = alchemy;
    else
        in.take(in.remaining() - unlisted.remaining());
    readExtendedEnsembles(in, std::ssize(alchemy.states), refusals);
}

} // namespace quadrille::tpr
