#include "fileio/edr.h"

#include "core/errors.h"
#include "fileio/input_file.h"
#include "fileio/tpr/cursor.h"
#include "fileio/xdr.h"

#include <limits>

namespace quadrille {
namespace {

constexpr int fileMagic = -55555, fileVersion = 5;

std::vector<EnergyTerm> columnsOf(const Energies& energies)
{
    std::vector<EnergyTerm> columns = energies.terms;
    columns.insert(columns.end(), energies.boxTerms.begin(), energies.boxTerms.end());
    const auto addTensor = [&](const std::string& prefix, const Tensor& tensor, const std::string& unit) {
        for (int row = 0; row < 3; ++row)
            for (int column = 0; column < 3; ++column)
                columns.push_back({tensorColumn(prefix, row, column), tensor[row][column], unit});
    };
    if (hasPressure(energies)) {
        addTensor("Vir-", energies.virial, "kJ/mol");
        addTensor("Pres-", energies.pressure, "bar");
    }
    columns.insert(columns.end(), energies.groupEnergies.begin(), energies.groupEnergies.end());
    columns.insert(columns.end(), energies.groupTemperatures.begin(), energies.groupTemperatures.end());
    return columns;
}

void encodeNames(XdrEncoder& out, std::span<const EnergyTerm> columns)
{
    out.int32(fileMagic);
    out.int32(fileVersion);
    out.int32(std::ssize(columns));
    for (const EnergyTerm& column : columns) {
        out.string(column.name);
        out.string(column.unit);
    }
}

} // namespace

std::vector<std::string> readEnergyNames(const std::filesystem::path& path)
{
    constexpr std::int64_t longestHeader = 1 << 24;
    try {
        const std::string start = readBytes(path, 0, std::min(sizeOfFile(path), longestHeader));
        tpr::Cursor in(start);
        in.remedy = "";
        in.require(in.integer() == fileMagic && in.integer() == fileVersion, "it is not an energy file");
        std::vector<std::string> names(in.count("ii"));
        for (std::string& name : names) {
            name = in.opaque();
            in.opaque(); // the unit
        }
        return names;
    } catch (const InputError& error) {
        throw InputError("{}: {}", path.string(), error.what());
    }
}

EdrWriter::EdrWriter(const std::filesystem::path& path, const RunSettings& settings, EnergyHistory history,
                     std::int64_t keptBytes)
    : names_(keptBytes > 0 ? readEnergyNames(path) : std::vector<std::string>()), file_(path, keptBytes),
      timeStep_(settings.timeStep), energyInterval_(settings.energyInterval), hasHeader_(keptBytes > 0),
      history_(std::move(history))
{
}

void EdrWriter::takeColumns(const Energies& energies)
{
    const std::vector<EnergyTerm> columns = columnsOf(energies);
    if (names_.empty())
        for (const EnergyTerm& column : columns)
            names_.push_back(column.name);
    values_.resize(names_.size());
    isLacking_.resize(names_.size());
    for (size_t n = 0; n < names_.size(); ++n) {
        const auto column = n < columns.size() && columns[n].name == names_[n]
                                ? columns.begin() + static_cast<std::ptrdiff_t>(n)
                                : std::ranges::find(columns, names_[n], &EnergyTerm::name);
        isLacking_[n] = column == columns.end();
        values_[n] = isLacking_[n] ? 0 : column->value;
    }
    for (std::vector<double>* sums :
         {&history_.whole.sums, &history_.unwritten.sums, &history_.squaredDeviations}) {
        if (!sums->empty() && sums->size() != names_.size())
            throw OutputError("Can't write {}: the checkpoint has sums of other energy terms. Use -noappend.",
                              file_.path().string());
        sums->resize(names_.size());
    }
}

void EdrWriter::observe(const Energies& energies)
{
    takeColumns(energies);
    if (energyInterval_ == 0 || energies.step % energyInterval_ != 0) return;

    // Welford's update, which loses no digits to a large mean.
    const auto earlier = static_cast<double>(history_.unwritten.sampleCount++);
    ++history_.whole.sampleCount;
    for (size_t n = 0; n < values_.size(); ++n) {
        const double deviation = earlier > 0 ? values_[n] - history_.unwritten.sums[n] / earlier : 0;
        history_.squaredDeviations[n] += deviation * deviation * earlier / (earlier + 1);
        history_.unwritten.sums[n] += values_[n];
        history_.whole.sums[n] += values_[n];
    }
}

void EdrWriter::write(const Energies& energies)
{
    observe(energies);
    XdrEncoder out;
    if (!std::exchange(hasHeader_, true)) encodeNames(out, columnsOf(energies));

    EnergyHistory::Stretch& unwritten = history_.unwritten;
    constexpr double precisionProbe = -2e10; // readers tell single from double precision by it
    constexpr int frameMagic = -7777777, bytesPerColumn = 16;
    const bool hasSums = unwritten.sampleCount > 1;
    out.float32(precisionProbe);
    out.int32(frameMagic);
    out.int32(fileVersion);
    out.float64(energies.time);
    out.int64(energies.step);
    out.int32(hasSums ? unwritten.sampleCount : 0);
    out.int64(std::max<std::int64_t>(energies.step + 1 - unwritten.firstStep, 1));
    out.float64(timeStep_);
    out.int32(std::ssize(names_));
    out.int32(0); // reserved
    out.int32(0); // blocks of other data
    out.int32(std::ssize(names_) * bytesPerColumn);
    out.int64(0); // reserved
    for (size_t n = 0; n < names_.size(); ++n) {
        const auto put = [&](double value) {
            out.float32(isLacking_[n] ? std::numeric_limits<double>::quiet_NaN() : value);
        };
        put(values_[n]);
        if (!hasSums) continue;
        put(history_.squaredDeviations[n]);
        put(unwritten.sums[n]);
    }
    file_.write(out.bytes());

    unwritten = {energies.step + 1, 0, std::vector<double>(names_.size())};
    std::ranges::fill(history_.squaredDeviations, 0);
}

} // namespace quadrille
