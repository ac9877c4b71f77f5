#include "fileio/tpr/cursor.h"

#include "core/errors.h"

#include <bit>
#include <limits>

namespace quadrille::tpr {

void Cursor::fail(std::string_view problem) const
{
    throw InputError("The file is cut off or damaged: {} (near byte {}).{}", problem, place(), remedy);
}

size_t Cursor::sizeOf(char field) const
{
    switch (field) {
    case ' ': return 0;
    case 'b': return packed ? 1 : 4;
    case 'h': return packed ? 2 : 4;
    case 'r': return realSize;
    case 'i':
    case 'f': return 4;
    default: return 8; // which is also the size of an empty string
    }
}

std::string_view Cursor::take(size_t size)
{
    require(size <= remaining(), "it ends too soon");
    position_ += size;
    return {bytes_.data() + position_ - size, size};
}

std::uint64_t Cursor::bits(size_t size)
{
    std::uint64_t value = 0;
    for (const char byte : take(size))
        value = value << 8 | static_cast<std::uint8_t>(byte);
    return value;
}

bool Cursor::boolean()
{
    const std::uint64_t value = bits(sizeOf('b'));
    const bool isInteger =
        version >= since::oldest && version < since::pullAverages; // as flags were before 2019
    require(value <= 1 || isInteger, "a flag is neither true nor false");
    return value != 0;
}

double Cursor::floating(int size)
{
    const double value = size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits(4)))
                                   : std::bit_cast<double>(bits(8));
    require(std::abs(value) <= std::numeric_limits<float>::max(), "a number is not finite");
    return value;
}

std::string Cursor::string()
{
    if (packed) return std::string(take(bits(8)));
    take(4); // the size of the writer's buffer
    return std::string(opaque());
}

std::string_view Cursor::opaque()
{
    const size_t length = bits(4);
    return take((length + 3) / 4 * 4).substr(0, length);
}

int Cursor::checkIndex(int value, size_t limit, std::string_view what) const
{
    if (value < 0 || static_cast<size_t>(value) >= limit)
        fail(fmt::format("{} is out of range for {}", value, what));
    return value;
}

std::string_view Cursor::choice(std::initializer_list<std::string_view> names, std::string_view option)
{
    return names.begin()[index(names.size(), option)];
}

void Cursor::expect(std::string_view layout, std::int64_t times) const
{
    size_t size = 0;
    for (const char field : layout)
        size += sizeOf(field);
    require(times >= 0, "a count is negative");
    require(size == 0 || static_cast<size_t>(times) <= remaining() / size, "it ends too soon");
}

int Cursor::count(std::string_view layout)
{
    const int value = integer();
    expect(layout, value);
    return value;
}

std::vector<int> Cursor::integers(size_t count)
{
    expect("i", static_cast<std::int64_t>(count));
    std::vector<int> values(count);
    for (int& value : values)
        value = integer();
    return values;
}

std::vector<Vec3> Cursor::vectors(size_t count)
{
    expect("rrr", static_cast<std::int64_t>(count));
    std::vector<Vec3> values(count);
    for (Vec3& value : values)
        value = vector();
    return values;
}

void Cursor::skip(std::string_view layout, std::int64_t times)
{
    expect(layout, times);
    for (std::int64_t n = 0; n < times; ++n)
        for (const char field : layout) {
            if (field == 's')
                string();
            else
                take(sizeOf(field));
        }
}

} // namespace quadrille::tpr
