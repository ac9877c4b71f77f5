// The readers, as the fuzzers and the replay of damaged files both drive them.
#pragma once

#include "core/run_input.h"

#include <filesystem>
#include <random>
#include <span>
#include <string>
#include <string_view>

namespace quadrille::test {

struct FuzzedReader {
    std::string_view name;

    /// Small valid files, which between them have every section of the format.
    std::vector<std::string> (*seeds)();

    /// Makes sizes and checksums agree with the rest again, so that they don't hide damage from the parser.
    void (*repair)(std::string& bytes);

    /// Reads the whole file, and throws std::logic_error if what it gets is not safe to use.
    void (*read)(const std::filesystem::path& path);

    bool isText = false;

    /// False if the reader refuses the bytes as it should: with InputError or UnsupportedError, and the
    /// file's name. Any other exception passes through.
    [[nodiscard]] bool accepts(std::string_view bytes) const;
};

std::span<const FuzzedReader> fuzzedReaders();
const FuzzedReader& fuzzedReader(std::string_view name);

/// A file that lives in memory for as long as this object.
class MemoryFile {
public:
    explicit MemoryFile(std::string_view bytes);
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile();

    [[nodiscard]] std::filesystem::path path() const;

private:
    int descriptor_;
};

/// The big-endian word at a place, or zero past the end.
std::uint32_t wordAt(std::string_view bytes, size_t place);
void setWord(std::string& bytes, size_t place, std::uint32_t word);

/// Changes one number, most often to a value at the edge of some range, and keeps the length.
void mutate(std::string& bytes, std::minstd_rand& random);

/// The runs that the seeds among the checkpoints belong to.
std::span<const RunInput> checkpointedRuns();

std::vector<std::string> tprSeeds();
std::vector<std::string> cptSeeds();
std::vector<std::string> trrSeeds();
std::vector<std::string> xtcSeeds();
std::vector<std::string> dumpSeeds();
std::vector<std::string> groSeeds();
std::vector<std::string> pdbSeeds();
std::vector<std::string> g96Seeds();
std::vector<std::string> xvgSeeds();
std::vector<std::string> tableSeeds();

/// Of every frame of the .gro, .pdb and .g96 seeds.
inline constexpr int atomsInTextSeeds = 3;

} // namespace quadrille::test
