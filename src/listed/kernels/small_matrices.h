// Linear algebra on matrices of a few rows, within one thread.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// Turns two rows or columns, whose `count` elements lie `stride` apart, in their plane.
FUNCTION void turnLines(float* one, float* other, int count, int stride, float cosine, float sine)
{
    for (int k = 0; k < count * stride; k += stride) {
        const float a = one[k], b = other[k];
        one[k] = cosine * a - sine * b;
        other[k] = sine * a + cosine * b;
    }
}

/// Jacobi's method for a symmetric matrix of n rows. It leaves the eigenvalues on the diagonal, and gives
/// their vectors as rows.
FUNCTION void diagonalise(float* a, float* vectors, int n)
{
    for (int k = 0; k < n * n; ++k)
        vectors[k] = k % (n + 1) == 0 ? 1 : 0;
    for (int sweep = 0; sweep < 12; ++sweep)
        for (int p = 0; p < n; ++p)
            for (int q = p + 1; q < n; ++q) {
                const int rowP = p * n, rowQ = q * n;
                const float app = a[rowP + p], aqq = a[rowQ + q], apq = a[rowP + q];
                if (fabs(apq) <= 1e-9F * (fabs(app) + fabs(aqq))) continue;
                const float ratio = (aqq - app) / (2 * apq);
                const float tangent = (ratio < 0 ? -1.0F : 1.0F) / (fabs(ratio) + sqrt(ratio * ratio + 1));
                const float cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
                turnLines(a + p, a + q, n, n, cosine, sine);
                turnLines(a + rowP, a + rowQ, n, 1, cosine, sine);
                turnLines(vectors + rowP, vectors + rowQ, n, 1, cosine, sine);
                a[rowP + q] = a[rowQ + p] = 0;
            }
}

/// By a unit quaternion, whose real part is w.
FUNCTION Float3 rotated(Float4 turn, Float3 v)
{
    return v + 2.0F * cross(xyz(turn), cross(xyz(turn), v) + turn.w * v);
}

/// The quaternion that gives the greatest sum of the products of each target with its rotated vector: Horn,
/// J. Opt. Soc. Am. A 4, 629 (1987). Without any vectors, it turns nothing.
FUNCTION Float4 bestRotation(GLOBAL const Float4* vectors, GLOBAL const Float4* targets, int count)
{
    Float3 x = makeFloat3(0, 0, 0), y = x, z = x;
    for (int n = 0; n < count; ++n) {
        x += vectors[n].x * xyz(targets[n]);
        y += vectors[n].y * xyz(targets[n]);
        z += vectors[n].z * xyz(targets[n]);
    }
    // clang-format off
    float a[16] = {x.x + y.y + z.z, y.z - z.y,       z.x - x.z,       x.y - y.x,
                   y.z - z.y,       x.x - y.y - z.z, x.y + y.x,       z.x + x.z,
                   z.x - x.z,       x.y + y.x,       y.y - x.x - z.z, y.z + z.y,
                   x.y - y.x,       z.x + x.z,       y.z + z.y,       z.z - x.x - y.y};
    // clang-format on
    float turns[16];
    diagonalise(a, turns, 4);
    int best = 0; // the start of its row
    for (int row = 4; row < 16; row += 4)
        if (a[row + row / 4] > a[best + best / 4]) best = row;
    return makeFloat4(turns[best + 1], turns[best + 2], turns[best + 3], turns[best]);
}

END_KERNELS
