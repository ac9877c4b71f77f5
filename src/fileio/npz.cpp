#include "fileio/npz.h"

#include "core/errors.h"
#include "fileio/file_kind.h"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zip.h>

#include <bit>
#include <charconv>

namespace quadrille {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are written as they lie in memory");

/// Of an .npy file of version 1.0. The length of the rest of the header follows, in two bytes.
constexpr std::string_view npyMagic("\x93NUMPY\x01\x00", 8);
constexpr size_t preambleSize = npyMagic.size() + 2;

/// The header is a Python dictionary, which NumPy always spells in this way.
constexpr std::string_view beforeDtype = "{'descr': '", beforeShape = "', 'fortran_order': False, 'shape': (";

std::string shapeName(const Shape& shape)
{
    std::vector<std::string> lengths;
    for (const std::int64_t length : shape)
        lengths.push_back(length == NpzReader::any ? "any" : std::to_string(length));
    return fmt::format("({}{})", fmt::join(lengths, ", "), shape.size() == 1 ? "," : "");
}

/// Takes `prefix` off the text, if it is there.
bool skip(std::string_view& text, std::string_view prefix)
{
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

bool parseHeader(std::string_view text, std::string& dtype, Shape& shape)
{
    if (!skip(text, beforeDtype)) return false;
    dtype = text.substr(0, text.find_first_not_of("<>|bfiuOSU0123456789"));
    text.remove_prefix(dtype.size());
    if (!skip(text, beforeShape)) return false;
    while (!skip(text, ")")) {
        const auto [end, error] =
            std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
        if (error != std::errc() || shape.back() < 0) return false;
        text.remove_prefix(end - text.data());
        skip(text, ",");
        skip(text, " ");
    }
    return true;
}

std::string nameOfZipError(int code)
{
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    std::string name = zip_error_strerror(&error);
    zip_error_fini(&error);
    return name;
}

void requireZipped(bool succeeded)
{
    if (!succeeded) throw OutputError("The arrays can't be compressed, most likely for want of memory.");
}

void addFile(zip_t* archive, const std::string& name, std::string_view header,
             std::span<const std::byte> data)
{
    const auto fragmentOf = [](const void* bytes, size_t size) {
        return zip_buffer_fragment_t{static_cast<zip_uint8_t*>(const_cast<void*>(bytes)), size};
    };
    const std::array fragments{fragmentOf(header.data(), header.size()),
                               fragmentOf(data.data(), data.size())};
    zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), data.empty() ? 1 : 2, 0);
    const zip_int64_t index = zip_file_add(archive, name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    // A fixed date, the first that the format has, makes equal arrays give equal files.
    constexpr zip_uint16_t firstOfJanuary1980 = 1 << 5 | 1;
    constexpr int fastestLevel = 1;
    requireZipped(index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, fastestLevel) == 0 &&
                  zip_file_set_dostime(archive, index, 0, firstOfJanuary1980, 0) == 0);
}

} // namespace

void NpzWriter::add(const std::string& name, const std::string& dtype, const Shape& shape,
                    std::span<const std::byte> data)
{
    constexpr size_t alignment = 64;
    std::string text =
        fmt::format("{}{}{}{}, }}", beforeDtype, dtype, beforeShape, shapeName(shape).substr(1));
    text.append(alignment - 1 - (preambleSize + text.size()) % alignment, ' ') += '\n';
    const std::string length{static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)};
    arrays_.push_back({name + ".npy", std::string(npyMagic) + length + text, data});
}

void NpzWriter::addText(const std::string& name, const std::string& text)
{
    std::u32string& wide = texts_.emplace_back(boost::locale::conv::utf_to_utf<char32_t>(text));
    if (wide.empty()) wide.push_back(0); // NumPy has no type without a length
    add(name, fmt::format("<U{}", wide.size()), {}, std::as_bytes(std::span(wide)));
}

std::string NpzWriter::bytes() const
{
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    requireZipped(memory != nullptr);
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
    requireZipped(archive != nullptr);
    zip_source_keep(memory.get()); // the archive frees it too
    for (const Array& array : arrays_)
        addFile(archive.get(), array.fileName, array.header, array.data);
    requireZipped(zip_close(archive.get()) == 0);
    std::ignore = archive.release();

    zip_stat_t status;
    requireZipped(zip_source_stat(memory.get(), &status) == 0 && zip_source_open(memory.get()) == 0);
    std::string bytes(status.size, '\0');
    requireZipped(zip_source_read(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    return bytes;
}

void NpzReader::Closer::operator()(zip* archive) const
{
    zip_discard(archive);
}

void NpzReader::Closer::operator()(zip_file* file) const
{
    zip_fclose(file);
}

NpzReader::NpzReader(const std::filesystem::path& path)
{
    const InputFile file(path);
    fileSize_ = file.size();
    requireKind(file, FileKind::Dump);
    int code = 0;
    archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
    if (code == ZIP_ER_NOZIP)
        throw InputError("The file is cut off or damaged: its table of contents is missing.");
    if (!archive_) throw InputError("The file is cut off or damaged: {}.", nameOfZipError(code));
}

bool NpzReader::has(const std::string& name) const
{
    return zip_name_locate(archive_.get(), (name + ".npy").c_str(), 0) >= 0;
}

NpzReader::OpenArray NpzReader::open(const std::string& name)
{
    const std::string fileName = name + ".npy";
    zip_stat_t status;
    if (zip_stat(archive_.get(), fileName.c_str(), 0, &status) != 0)
        throw InputError("The file is damaged: it lacks the array '{}'.", name);
    if (status.comp_method != ZIP_CM_STORE && status.comp_method != ZIP_CM_DEFLATE)
        throw InputError("The file is damaged: '{}' is compressed in a way that NumPy does not use.", name);
    const std::uint64_t greatestRatio = status.comp_method == ZIP_CM_DEFLATE ? 1032 : 1;
    if (status.comp_size > fileSize_ || status.size > status.comp_size * greatestRatio)
        throw InputError("The file is damaged: it is too short for the {} bytes of '{}'.", status.size, name);

    OpenArray array{name, std::unique_ptr<zip_file, Closer>(zip_fopen(archive_.get(), fileName.c_str(), 0))};
    if (!array.file)
        throw InputError("The file is damaged, in '{}': {}.", name, zip_strerror(archive_.get()));
    std::string preamble(preambleSize, '\0');
    array.readBytes(std::as_writable_bytes(std::span(preamble)));
    const auto byteAt = [&](size_t place) { return size_t{static_cast<unsigned char>(preamble[place])}; };
    std::string header(preamble.starts_with(npyMagic) ? byteAt(8) + 256 * byteAt(9) : 0, '\0');
    array.readBytes(std::as_writable_bytes(std::span(header)));
    if (status.size < preambleSize + header.size() || !parseHeader(header, array.dtype, array.shape))
        throw InputError("The file is damaged: '{}' is not a plain array in C order.", name);
    array.dataSize = status.size - preambleSize - header.size();
    return array;
}

void NpzReader::OpenArray::require(const std::string& wantedDtype, size_t elementSize,
                                   Shape& wantedShape) const
{
    const auto fits = [](std::int64_t found, std::int64_t wanted) {
        return wanted == any || found == wanted;
    };
    if (dtype != wantedDtype || !std::ranges::equal(shape, wantedShape, fits))
        throw InputError("The file is damaged: '{}' has type '{}' and shape {}, but should have '{}' and {}.",
                         name, dtype, shapeName(shape), wantedDtype, shapeName(wantedShape));
    // A double can't overflow here, and is exact for any size that a file can have.
    auto size = static_cast<double>(elementSize);
    for (const std::int64_t length : shape)
        size *= static_cast<double>(length);
    if (size != static_cast<double>(dataSize))
        throw InputError("The file is damaged: '{}' has shape {}, but {} bytes.", name, shapeName(shape),
                         dataSize);
    wantedShape = shape;
}

void NpzReader::OpenArray::readBytes(std::span<std::byte> bytes) const
{
    const zip_int64_t count = zip_fread(file.get(), bytes.data(), bytes.size());
    if (count != std::ssize(bytes))
        throw InputError("The file is damaged, in '{}': {}.", name,
                         count < 0 ? zip_file_strerror(file.get()) : "it ends too soon");
}

void NpzReader::OpenArray::readData(std::span<std::byte> bytes) const
{
    readBytes(bytes);
    // libzip compares the checksum only once it is asked for more than there is.
    std::byte beyond{};
    if (zip_fread(file.get(), &beyond, 1) != 0)
        throw InputError("The file is damaged: '{}' does not match its checksum.", name);
}

std::string NpzReader::readText(const std::string& name)
{
    const OpenArray array = open(name);
    const size_t length = array.dataSize / sizeof(char32_t);
    Shape single;
    array.require(fmt::format("<U{}", length), length * sizeof(char32_t), single);
    std::u32string wide(length, 0);
    array.readData(std::as_writable_bytes(std::span(wide)));
    std::erase_if(wide,
                  [](char32_t letter) { return letter < U' '; }); // padding, and what would upset a terminal
    return boost::locale::conv::utf_to_utf<char>(wide);
}

} // namespace quadrille
