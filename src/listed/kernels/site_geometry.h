// The constructions of the GROMACS manual's "Virtual interaction sites", on the chain i, j, k, l of the
// atoms that a site is built on. Each returns the site's offset from i, and turns the force f0 on the site
// into forces on the links by the chain rule. A caller pays only for the half that it uses.
#pragma once

#include "listed/kernels/chains.h"

BEGIN_KERNELS

FUNCTION Float3 directionOf(Float3 v)
{
    return inverseSqrt(dot(v, v)) * v;
}

FUNCTION Float3 perpendicularPart(Float3 v, Float3 direction)
{
    return v - dot(v, direction) * direction;
}

/// The force on v that amounts to `force` on its direction.
FUNCTION Float3 throughDirection(Float3 v, Float3 force)
{
    return inverseSqrt(dot(v, v)) * perpendicularPart(force, directionOf(v));
}

/// a, b: a r_ij + b r_ik
FUNCTION Float3 linearSite(Chain* chain, GLOBAL const float* p)
{
    const float a = parameter(p, 0), b = parameter(p, 1);
    chain->f1 = (a + b) * chain->f0;
    chain->f2 = b * chain->f0;
    return (a + b) * chain->b1 + b * chain->b2;
}

/// d: a distance d along r_ij
FUNCTION Float3 site2fd(Chain* chain, GLOBAL const float* p)
{
    const float d = parameter(p, 0);
    chain->f1 = throughDirection(chain->b1, d * chain->f0);
    return d * directionOf(chain->b1);
}

/// a, d: a distance d along r_ij + a r_jk
FUNCTION Float3 site3fd(Chain* chain, GLOBAL const float* p)
{
    const float a = parameter(p, 0), d = parameter(p, 1);
    const Float3 axis = chain->b1 + a * chain->b2;
    chain->f1 = throughDirection(axis, d * chain->f0);
    chain->f2 = a * chain->f1;
    return d * directionOf(axis);
}

/// a, b: a distance a along r_ij, and b along the part of r_jk that is perpendicular to it
FUNCTION Float3 site3fad(Chain* chain, GLOBAL const float* p)
{
    const float a = parameter(p, 0), b = parameter(p, 1);
    const Float3 along = directionOf(chain->b1);
    const Float3 across = perpendicularPart(chain->b2, along);
    const Float3 onAcross = throughDirection(across, b * chain->f0);
    const Float3 onAlong = a * chain->f0 - dot(chain->b2, along) * onAcross - dot(onAcross, along) * across;
    chain->f1 = throughDirection(chain->b1, onAlong);
    chain->f2 = perpendicularPart(onAcross, along);
    return a * along + b * directionOf(across);
}

/// a, b, c: a r_ij + b r_ik + c r_ij x r_ik
FUNCTION Float3 site3out(Chain* chain, GLOBAL const float* p)
{
    const float c = parameter(p, 2);
    const Float3 inPlane = linearSite(chain, p);
    chain->f1 += c * cross(chain->b2, chain->f0);
    chain->f2 += c * cross(chain->f0, chain->b1);
    return inPlane + c * cross(chain->b1, chain->b2);
}

/// a, b, d: a distance d along r_ij + a r_jk + b r_jl
FUNCTION Float3 site4fd(Chain* chain, GLOBAL const float* p)
{
    const float a = parameter(p, 0), b = parameter(p, 1), d = parameter(p, 2);
    const Float3 axis = chain->b1 + (a + b) * chain->b2 + b * chain->b3;
    chain->f1 = throughDirection(axis, d * chain->f0);
    chain->f2 = (a + b) * chain->f1;
    chain->f3 = b * chain->f1;
    return d * directionOf(axis);
}

/// a, b, d: a distance d along (a r_ik - r_ij) x (b r_il - r_ij)
FUNCTION Float3 site4fdn(Chain* chain, GLOBAL const float* p)
{
    const float a = parameter(p, 0), b = parameter(p, 1), d = parameter(p, 2);
    const Float3 u = a * (chain->b1 + chain->b2) - chain->b1;
    const Float3 v = b * (chain->b1 + chain->b2 + chain->b3) - chain->b1;
    const Float3 normal = cross(u, v);
    const Float3 onNormal = throughDirection(normal, d * chain->f0);
    const Float3 onU = cross(v, onNormal), onV = cross(onNormal, u);
    chain->f3 = b * onV;
    chain->f2 = a * onU + chain->f3;
    chain->f1 = chain->f2 - onU - onV;
    return d * directionOf(normal);
}

/// Expands `USE(construction)`, which must return, for the function above that a SiteForm stands for.
#define SWITCH_ON_SITE_FORM(form, USE)                                                                       \
    switch ((enum SiteForm)(form)) {                                                                         \
    case site2fdForm: USE(site2fd);                                                                          \
    case site3fdForm: USE(site3fd);                                                                          \
    case site3fadForm: USE(site3fad);                                                                        \
    case site3outForm: USE(site3out);                                                                        \
    case site4fdForm: USE(site4fd);                                                                          \
    case site4fdnForm: USE(site4fdn);                                                                        \
    case linearSiteForm: break;                                                                              \
    }                                                                                                        \
    USE(linearSite);

END_KERNELS
