// The thermostats of velocity Verlet, which act on the velocities of the step itself.
#pragma once

#include "dynamics/kernels/thermostat.h"
#include "gpu_utils/kernels/elementary.h"

BEGIN_KERNELS

/// A group's Nose-Hoover chain: Martyna, Tuckerman, Tobias and Klein, Mol. Phys. 87, 1117 (1996).
STRUCT(BathChain)
{
    GLOBAL Bath* links; ///< `bathCount` apart
    BathRule rule;
    Rescaling drive; ///< of the first link, with the group's degrees of freedom as its `swing`
};

FUNCTION GLOBAL Bath* linkOf(BathChain chain, int link)
{
    return chain.links + (Int64)link * chain.rule.bathCount;
}

/// The first link answers to the atoms' kinetic energy, and each later one to that of the link before it.
FUNCTION void pushLink(BathChain chain, int link, float kinetic, float time)
{
    GLOBAL Bath* own = linkOf(chain, link);
    const float before = link > 0 ? linkOf(chain, link - 1)->friction : 0;
    const float excess = link == 0   ? chain.drive.decay * kinetic / chain.rule.period
                         : link == 1 ? chain.drive.swing * before * before
                                     : before * before;
    const float kept =
        link + 1 < chain.rule.chainLength ? exponential(-0.5F * time * linkOf(chain, link + 1)->friction) : 1;
    own->friction = kept * (kept * own->friction + time * (excess - chain.drive.inflow / chain.rule.period));
}

/// Advances a chain by half a period, and gives the factor by which that scales the velocities.
FUNCTION float driveChain(BathChain chain, float kinetic)
{
    const int length = chain.rule.chainLength;
    // Suzuki's five stages are of fourth order. Only far from equilibrium do they need shorter rounds.
    float rate = sqrt(chain.drive.swing) * fabs(chain.links->friction);
    for (int link = 1; link < length; ++link)
        rate = fmax(rate, fabs(linkOf(chain, link)->friction));
    const int rounds = 1 + (int)fmin(2 * rate * chain.rule.period, 4.0F);
    const float outer = 0.41449077F, roundTime = 0.5F * chain.rule.period / (float)rounds;

    float exponent = 0;
    for (int stage = 0; stage < 5 * rounds; ++stage) {
        const float time = roundTime * (stage % 5 == 2 ? 1 - 4 * outer : outer);
        for (int link = length - 1; link >= 0; --link)
            pushLink(chain, link, kinetic * exponential(2 * exponent), time / 2);
        exponent -= time * chain.links->friction;
        for (int link = 0; link < length; ++link) {
            GLOBAL Bath* own = linkOf(chain, link);
            own->frictionIntegral += roundToInt64(time * own->friction * FRICTION_INTEGRAL_SCALE);
            pushLink(chain, link, kinetic * exponential(2 * exponent), time / 2);
        }
    }
    return exponential(exponent);
}

/// One item for each group. A chain `closes` its last period before the step is reported, and `shown` gets
/// the baths as they are then. Any thermostat `opens` a period after that. Both act on the first half of the
/// kick.
KERNEL void chooseScalesOnStep(Items items, BathRule rule, int closes, int opens,
                               GLOBAL const Rescaling* RESTRICT forecast,
                               GLOBAL const Tally* RESTRICT tallies, GLOBAL Bath* baths,
                               GLOBAL Bath* RESTRICT shown, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (group) {
        const BathChain chain = {baths + group, rule,
                                 forecast[forecastRow(status->step, rule.interval) * rule.bathCount + group]};
        const float kinetic = kineticOfBath(tallies, group);
        float scale = closes ? driveChain(chain, kinetic) : 1;
        for (int link = group; link < rule.chainLength * rule.bathCount; link += rule.bathCount)
            shown[link] = baths[link];
        shown[group].scale = scale;
        shown[group].lostKick = 0;
        if (opens && rule.isNoseHoover) scale *= driveChain(chain, kinetic * scale * scale);
        if (opens && !rule.isNoseHoover) {
            baths[group] = rescaleBy(rule, baths[group], kinetic, changeBy(chain.drive, kinetic));
            scale = baths[group].scale;
        }
        baths[group].scale = scale;
        baths[group].lostKick = (1 - scale) / 2;
    }
}

END_KERNELS
