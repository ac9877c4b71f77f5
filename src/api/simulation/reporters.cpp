#include "api/simulation/reporters.h"

namespace quadrille::api {
namespace {

/// No run gets so far, and sums of a few such numbers can't overflow.
constexpr std::int64_t farthestStep = std::int64_t{1} << 53;

std::int64_t dueAfter(std::int64_t step, std::int64_t interval, std::int64_t offset)
{
    return step + interval - ((step - offset) % interval + interval) % interval;
}

} // namespace

void Reporters::add(std::int64_t step, std::int64_t interval, std::int64_t offset,
                    qdr_report_callback callback, void* data)
{
    failTogether(ranks_, [&] {
        if (interval < 1) throw InputError("interval is {}, but must be at least 1.", interval);
        if (callback == nullptr) throw InputError("callback is null.");
    });
    requireSame(ranks_, fingerprintOf<std::int64_t>(std::array{interval, offset}),
                "Each of interval and offset");
    interval = std::min(interval, farthestStep);
    offset %= interval;
    all_.push_back({interval, offset, dueAfter(step, interval, offset), callback, data});
}

std::int64_t Reporters::nextDue() const
{
    return all_.empty() ? never : std::ranges::min(all_, {}, &Reporter::dueStep).dueStep;
}

bool Reporters::call(std::int64_t step)
{
    bool stops = false;
    std::string failure;
    for (size_t n = 0; n < all_.size(); ++n) {
        Reporter& reporter = all_[n];
        if (reporter.dueStep > step) continue;
        const std::int64_t usual = dueAfter(step, reporter.interval, reporter.offset);
        std::int64_t next = usual;
        const int code = reporter.callback(reporter.data, step, &next);
        stops |= code == QDR_STOP;
        if (code != 0 && code != QDR_STOP)
            failure = fmt::format("Reporter {} failed at step {}, with the code {}.", n, step, code);
        else if (next <= step)
            failure = fmt::format("At step {}, reporter {} asks to be due at step {}.", step, n, next);
        // The ranks must stop together, so the earliest wish counts.
        const auto wait = static_cast<double>(std::min((next > step ? next : usual) - step, farthestStep));
        reporter.dueStep = step + static_cast<std::int64_t>(-ranks_.maximumOf(-wait));
    }
    failure = ranks_.firstText(failure);
    if (!failure.empty()) throw ReporterFailure("{}", failure);
    return ranks_.sumOf(stops ? 1 : 0) > 0;
}

} // namespace quadrille::api
