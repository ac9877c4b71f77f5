#include "fileio/edr.h"

#include "core/errors.h"
#include "fileio/energy_columns.h"
#include "fileio/input_file.h"
#include "fileio/tpr/cursor.h"
#include "fileio/xdr.h"

#include <map>

namespace quadrille {
namespace {

constexpr int fileMagic = -55555, fileVersion = 5;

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
            name = presentName(std::string(in.opaque()));
            in.opaque(); // the unit
        }
        return names;
    } catch (const InputError& error) {
        throw InputError("{}: {}", path.string(), error.what());
    }
}

EdrWriter::EdrWriter(const std::filesystem::path& path, const RunSettings& settings, EnergyHistory history,
                     std::int64_t keptBytes, std::vector<std::string> names)
    : names_(std::move(names)), file_(path, keptBytes), timeStep_(settings.timeStep),
      energyInterval_(settings.energyInterval), hasHeader_(keptBytes > 0), history_(std::move(history))
{
}

void EdrWriter::placeColumns(std::span<const EnergyTerm> terms)
{
    // Names may repeat, as when the groups A and B-C, and A-B and C, make two pairs.
    const bool takesAll = names_.empty();
    std::multimap<std::string_view, size_t> unplaced;
    for (size_t n = 0; n < terms.size(); ++n) {
        unplaced.emplace(terms[n].name, n);
        if (takesAll) names_.push_back(terms[n].name);
    }
    for (const std::string& name : names_) {
        const auto found = unplaced.lower_bound(name);
        if (found == unplaced.end() || found->first != name)
            throw OutputError("Can't write {}: the run has no term {}.", file_.path().string(), name);
        places_.push_back(found->second);
        unplaced.erase(found);
    }
    for (std::vector<double>* byColumn :
         {&values_, &history_.whole.sums, &history_.unwritten.sums, &history_.squaredDeviations})
        byColumn->resize(names_.size());
    if (hasHeader_) return;

    // The first frame may be far off, and whoever appends to the file before then expects the names in it.
    XdrEncoder out;
    out.int32(fileMagic);
    out.int32(fileVersion);
    out.int32(std::ssize(places_));
    for (const size_t place : places_) {
        out.string(terms[place].name);
        out.string(terms[place].unit);
    }
    file_.write(out.bytes());
}

void EdrWriter::observe(const Energies& energies)
{
    const std::vector<EnergyTerm> terms = columnsOf(energies);
    if (places_.empty()) placeColumns(terms);
    for (size_t n = 0; n < places_.size(); ++n)
        values_[n] = terms[places_[n]].value;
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
        out.float32(values_[n]);
        if (!hasSums) continue;
        out.float32(history_.squaredDeviations[n]);
        out.float32(unwritten.sums[n]);
    }
    file_.write(out.bytes());

    unwritten = {energies.step + 1, 0, std::vector<double>(names_.size())};
    std::ranges::fill(history_.squaredDeviations, 0);
}

} // namespace quadrille
