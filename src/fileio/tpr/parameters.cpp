#include "fileio/tpr/parameters.h"

#include "fileio/text_reader.h"

namespace quadrille::tpr {
namespace {

/// The names of the values and of the sections of rows. A word with a colon is a heading.
constexpr std::string_view orderOfListing =
    "integrator tinit dt nsteps init-step simulation-part mts mts-level2-forces mts-level2-factor "
    "mass-repartition-factor comm-mode nstcomm "
    "bd-fric ld-seed emtol emstep niter fcstep nstcgsteep nbfgscorr rtpi "
    "nstxout nstvout nstfout nstlog nstcalcenergy nstenergy nstxout-compressed compressed-x-precision "
    "cutoff-scheme nstlist pbc periodic-molecules verlet-buffer-tolerance verlet-buffer-pressure-tolerance "
    "rlist coulombtype coulomb-modifier rcoulomb-switch rcoulomb epsilon-r epsilon-rf "
    "vdw-type vdw-modifier rvdw-switch rvdw DispCorr table-extension "
    "fourierspacing fourier-nx fourier-ny fourier-nz pme-order ewald-rtol ewald-rtol-lj lj-pme-comb-rule "
    "ewald-geometry epsilon-surface ensemble-temperature-setting ensemble-temperature "
    "tcoupl nsttcouple nh-chain-length print-nose-hoover-chain-variables "
    "pcoupl pcoupltype nstpcouple tau-p compressibility ref-p refcoord-scaling posres-com posres-comB "
    "QMMM qm-opts: ngQM "
    "constraint-algorithm continuation Shake-SOR shake-tol lincs-order lincs-iter lincs-warnangle "
    "nwall wall-type wall-r-linpot wall-atomtype[0] wall-atomtype[1] wall-density[0] wall-density[1] "
    "wall-ewald-zfac pull pull-cylinder-r pull-constr-tol pull-print-COM pull-print-ref-value "
    "pull-print-components pull-nstxout pull-nstfout pull-pbc-ref-prev-step-com pull-xout-average "
    "pull-fout-average pull-ngroups pull-groups pull-ncoords pull-coords "
    "awh awh-options rotation interactiveMD "
    "disre disre-weighting disre-mixed dr-fc dr-tau nstdisreout orire-fc orire-tau nstorireout "
    "free-energy init-lambda init-lambda-state delta-lambda nstdhdl n-lambdas lambdas calc-lambda-neighbors "
    "dhdl-print-energy sc-alpha sc-power sc-r-power sc-sigma sc-sigma-min sc-coul "
    "dh-hist-size dh-hist-spacing separate-dhdl-file dhdl-derivatives "
    "sc-function sc-gapsys-scale-linpoint-lj sc-gapsys-scale-linpoint-q sc-gapsys-sigma-lj "
    "cos-acceleration deform simulated-tempering swapcoords "
    "userint1 userint2 userint3 userint4 userreal1 userreal2 userreal3 userreal4 "
    "modules grpopts: tc-grps annealing acc nfreeze energygrp-flags";

} // namespace

std::vector<Vec3> ParameterCursor::rows(std::string_view name, size_t count)
{
    std::vector<Vec3> values = vectors(count);
    startRow(name, count == 0 ? fmt::format("   {}: not available", name)
                              : fmt::format("   {} ({}x3):", name, count));
    for (size_t n = 0; n < count; ++n)
        startRow(name, fmt::format("      {}[{:5}]={{{:12.5e}, {:12.5e}, {:12.5e}}}", name, n, values[n].x,
                                   values[n].y, values[n].z));
    return values;
}

void ParameterCursor::forget(Names names)
{
    for (const std::string_view name : names)
        lines_[std::string(name)].clear();
}

void ParameterCursor::startRow(std::string_view section, std::string_view start)
{
    section_ = &lines_[std::string(section)];
    section_->append("\n").append(start);
}

void ParameterCursor::addCell(std::string_view cell)
{
    *section_ += fmt::format("  {:>10}", cell);
}

double ParameterCursor::realCell()
{
    const double value = real();
    addCell(fmt::format("{:g}", value));
    return value;
}

std::string ParameterCursor::listing() const
{
    std::string text;
    for (const std::string_view name : wordsOf(orderOfListing)) {
        if (name.ends_with(':')) text.append("\n").append(name);
        if (const auto found = lines_.find(name); found != lines_.end()) text += found->second;
    }
    return text.substr(1) + '\n';
}

} // namespace quadrille::tpr
