#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace quadrille {

/// A temperature that is linear between given times, and constant before the first and after the last.
struct Annealing {
    struct Point {
        double time = 0, temperature = 0; ///< ps, K
    };

    std::vector<Point> points; ///< in order of time; none for no annealing
    bool periodic = false;     ///< whether it starts again at the last point

    [[nodiscard]] double temperatureAt(double time) const
    {
        const double period = points.back().time;
        if (periodic && period > 0) time -= std::floor(time / period) * period;
        const auto next = std::ranges::upper_bound(points, time, {}, &Point::time);
        if (next == points.begin()) return next->temperature;
        const Point& last = next[-1];
        if (next == points.end()) return last.temperature;
        return std::lerp(last.temperature, next->temperature, (time - last.time) / (next->time - last.time));
    }
};

} // namespace quadrille
