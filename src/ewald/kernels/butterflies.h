// The arithmetic of Quadrille's own Fourier transform, which is the same on every back end. It is Stockham's
// method, which needs no reordering: each pass over a line joins transforms of length `done` into ones
// `radix` times as long. `roots` holds exp(-2 pi i k / n).
//
// On a GPU a Complex is a point of one line. On the host it has that point of several lines, one in each
// lane.
#pragma once

#include "ewald/kernels/line_tile.h"
#include "ewald/kernels/window.h"

BEGIN_KERNELS

// NOLINTBEGIN(performance-unnecessary-value-param,performance-no-automatic-move): OpenCL C reads this too

// clang-format off
#if ON_HOST
#define LOCAL
using OfEachLine [[gnu::vector_size(linesInTile * sizeof(float))]] = float;
/// GCC would copy a plain struct through memory in small pieces, which takes longer than all the arithmetic.
struct alignas(sizeof(OfEachLine)) Complex {
    Complex() = default;
    FUNCTION Complex(const OfEachLine& x, const OfEachLine& y) : x(x), y(y) {}
    FUNCTION Complex(const Complex& other) : x(other.x), y(other.y) {}
    FUNCTION Complex& operator=(const Complex& other) { x = other.x; y = other.y; return *this; }

    OfEachLine x, y;
};
FUNCTION Complex makeComplex(const OfEachLine& x, const OfEachLine& y) { return {x, y}; }
FUNCTION Complex complexZero() { return {OfEachLine{}, OfEachLine{}}; }
#else
typedef Float2 Complex;
FUNCTION Complex makeComplex(float x, float y) { return makeFloat2(x, y); }
FUNCTION Complex complexZero(void) { return makeFloat2(0, 0); }
#endif
FUNCTION Complex plus(Complex a, Complex b) { return makeComplex(a.x + b.x, a.y + b.y); }
FUNCTION Complex minus(Complex a, Complex b) { return makeComplex(a.x - b.x, a.y - b.y); }
FUNCTION Complex plusScaled(Complex sum, float s, Complex a) { return makeComplex(sum.x + s * a.x, sum.y + s * a.y); }
FUNCTION Complex product(Complex a, Float2 b) { return makeComplex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
/// Swapping the parts before and after a forward transform makes it a backward one.
FUNCTION Complex swapped(Complex a) { return makeComplex(a.y, a.x); }
// clang-format on

/// The points k and n - k of a line or of a butterfly.
STRUCT(Mirrored)
{
    Complex own, mirrored;
};

/// What two such outputs of a butterfly are made of: the sums of the terms with cosines, and with sines.
STRUCT(Halves)
{
    Complex even, odd;
};

/// Inputs r and radix - r meet the same cosines, and opposite sines. This adds them to the outputs k and
/// radix - k, for which `turn` is r k modulo the radix. The middle input has no partner, and is its own sum.
FUNCTION Halves addInputs(Halves h, int radix, int turn, GLOBAL const Float2* roots, int rootStride,
                          Complex sum, Complex difference)
{
    const int nearest = min(turn, radix - turn), angle = nearest * rootStride;
    const Float2 root = roots[angle];
    h.even = turn == 0 ? plus(h.even, sum) : plusScaled(h.even, root.x, sum);
    if (turn != 0 && 2 * turn != radix)
        h.odd = plusScaled(h.odd, turn == nearest ? root.y : -root.y, difference);
    return h;
}

FUNCTION Mirrored outputsOf(Halves h)
{
    const Mirrored outputs = {makeComplex(h.even.x - h.odd.y, h.even.y + h.odd.x),
                              makeComplex(h.even.x + h.odd.y, h.even.y - h.odd.x)};
    return outputs;
}

/// One of the `count` butterflies of a pass over a line whose points are `pitch` apart.
STRUCT(Butterfly)
{
    int radix, count, done, pitch;
    int number, place; ///< the second is the first modulo `done`
};

FUNCTION int inputOf(Butterfly b, int r)
{
    return (b.number + r * b.count) * b.pitch;
}

FUNCTION int outputOf(Butterfly b, int k)
{
    return ((b.number - b.place) * b.radix + b.place + k * b.done) * b.pitch;
}

FUNCTION Complex twiddled(Butterfly b, int r, GLOBAL const Float2* roots, Complex input)
{
    const int angle = r * b.place * (b.count / b.done);
    return r > 0 && b.done > 1 ? product(input, roots[angle]) : input;
}

/// For a constant radix of up to `largestRadix`, so that each loop unrolls and the inputs stay in registers.
FUNCTION void wholeButterfly(Butterfly b, GLOBAL const Float2* RESTRICT roots, LOCAL const Complex* from,
                             LOCAL Complex* to)
{
    Complex v[largestRadix];
    UNROLL
    for (int r = 0; r < b.radix; ++r)
        v[r] = twiddled(b, r, roots, from[inputOf(b, r)]);
    Complex total = v[0];
    UNROLL
    for (int r = 1; 2 * r <= b.radix; ++r) {
        const Complex low = v[r], high = v[b.radix - r];
        v[b.radix - r] = minus(low, high);
        v[r] = 2 * r == b.radix ? low : plus(low, high);
        total = plus(total, v[r]);
    }
    to[outputOf(b, 0)] = total;
    UNROLL
    for (int k = 1; 2 * k <= b.radix; ++k) {
        Halves h = {v[0], complexZero()};
        UNROLL
        for (int r = 1; 2 * r <= b.radix; ++r)
            h = addInputs(h, b.radix, r * k % b.radix, roots, b.count, v[r], v[b.radix - r]);
        const Mirrored outputs = outputsOf(h);
        to[outputOf(b, k)] = outputs.own;
        if (2 * k < b.radix) to[outputOf(b, b.radix - k)] = outputs.mirrored;
    }
}

/// Only the outputs k and radix - k, for any radix. They have the same bits.
FUNCTION void partOfButterfly(Butterfly b, int k, GLOBAL const Float2* roots, GLOBAL const Complex* from,
                              GLOBAL Complex* to)
{
    Halves h = {from[inputOf(b, 0)], complexZero()};
    for (int r = 1, turn = k; 2 * r <= b.radix; ++r, turn = wrapped(turn + k, b.radix)) {
        const Complex low = twiddled(b, r, roots, from[inputOf(b, r)]),
                      high = twiddled(b, b.radix - r, roots, from[inputOf(b, b.radix - r)]);
        h = addInputs(h, b.radix, turn, roots, b.count, 2 * r == b.radix ? low : plus(low, high),
                      minus(low, high));
    }
    const Mirrored outputs = outputsOf(h);
    to[outputOf(b, k)] = k == 0 ? h.even : outputs.own;
    if (k > 0 && 2 * k < b.radix) to[outputOf(b, b.radix - k)] = outputs.mirrored;
}

// Rows 2 j and 2 j + 1 of a plane are real, and are transformed along z as one complex line. An odd row at
// the end goes with a row of zeros.

/// Wave k of one of the two rows, from the points k and n - k of their transformed line.
FUNCTION Complex waveOfRow(Complex a, Complex b, int isSecond)
{
    return isSecond ? makeComplex(0.5F * (a.y + b.y), 0.5F * (b.x - a.x))
                    : makeComplex(0.5F * (a.x + b.x), 0.5F * (a.y - b.y));
}

/// The reverse, from wave k of both rows, and swapped for the transform back. A wave that is its own mirror
/// image `isReal`.
FUNCTION Mirrored pointsOfLine(Complex a, Complex b, int isReal)
{
    const Mirrored ofReal = {makeComplex(b.x, a.x), makeComplex(b.x, a.x)};
    const Mirrored points = {makeComplex(a.y + b.x, a.x - b.y), makeComplex(b.x - a.y, a.x + b.y)};
    return isReal ? ofReal : points;
}

// NOLINTEND(performance-unnecessary-value-param,performance-no-automatic-move)

END_KERNELS
