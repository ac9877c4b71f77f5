#include "fileio/edr.h"

#include "core/errors.h"
#include "fileio/xdr.h"

namespace quadrille {
namespace {

constexpr int formatVersion = 5;

std::vector<EnergyTerm> columnsOf(const Energies& energies)
{
    std::vector<EnergyTerm> columns = energies.terms;
    const auto addTensor = [&](const std::string& prefix, const Tensor& tensor, const std::string& unit) {
        for (int row = 0; row < 3; ++row)
            for (int column = 0; column < 3; ++column)
                columns.push_back({prefix + "XYZ"[row] + "XYZ"[column], tensor[row][column], unit});
    };
    addTensor("Vir-", energies.virial, "kJ/mol");
    addTensor("Pres-", energies.pressure, "bar");
    columns.insert(columns.end(), energies.groupTemperatures.begin(), energies.groupTemperatures.end());
    return columns;
}

void encodeNames(XdrEncoder& out, std::span<const EnergyTerm> columns)
{
    constexpr int fileMagic = -55555;
    out.int32(fileMagic);
    out.int32(formatVersion);
    out.int32(std::ssize(columns));
    for (const EnergyTerm& column : columns) {
        out.string(column.name);
        out.string(column.unit);
    }
}

} // namespace

EdrWriter::EdrWriter(const std::filesystem::path& path, const RunSettings& settings)
    : file_(path), timeStep_(settings.timeStep), energyInterval_(settings.energyInterval),
      firstUnwrittenStep_(settings.firstStep)
{
}

void EdrWriter::observe(const Energies& energies)
{
    const std::vector<EnergyTerm> columns = columnsOf(energies);
    if (sums_.empty()) sums_.resize(columns.size());
    if (sums_.size() != columns.size())
        throw OutputError("Can't write {}: the energy terms changed at step {}.", file_.path().string(),
                          energies.step);
    if (energyInterval_ == 0 || energies.step % energyInterval_ != 0) return;

    // Welford's update, which loses no digits to a large mean.
    const double earlier = sampleCount_++;
    for (size_t n = 0; n < columns.size(); ++n) {
        const double deviation = earlier > 0 ? columns[n].value - sums_[n].values / earlier : 0;
        sums_[n].squaredDeviations += deviation * deviation * earlier / (earlier + 1);
        sums_[n].values += columns[n].value;
    }
}

void EdrWriter::write(const Energies& energies)
{
    observe(energies);
    const std::vector<EnergyTerm> columns = columnsOf(energies);
    XdrEncoder out;
    if (!std::exchange(hasHeader_, true)) encodeNames(out, columns);

    constexpr double precisionProbe = -2e10; // readers tell single from double precision by it
    constexpr int frameMagic = -7777777, bytesPerColumn = 16;
    const bool hasSums = sampleCount_ > 1;
    out.float32(precisionProbe);
    out.int32(frameMagic);
    out.int32(formatVersion);
    out.float64(energies.time);
    out.int64(energies.step);
    out.int32(hasSums ? sampleCount_ : 0);
    out.int64(energies.step + 1 - firstUnwrittenStep_);
    out.float64(timeStep_);
    out.int32(std::ssize(columns));
    out.int32(0); // reserved
    out.int32(0); // blocks of other data
    out.int32(std::ssize(columns) * bytesPerColumn);
    out.int64(0); // reserved
    for (size_t n = 0; n < columns.size(); ++n) {
        out.float32(columns[n].value);
        if (!hasSums) continue;
        out.float32(sums_[n].squaredDeviations);
        out.float32(sums_[n].values);
    }
    file_.write(out.bytes());

    firstUnwrittenStep_ = energies.step + 1;
    sampleCount_ = 0;
    std::ranges::fill(sums_, Sums{});
}

} // namespace quadrille
