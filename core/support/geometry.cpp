#include <countersign/error.hpp>
#include <countersign/geometry.hpp>
#include "numbers.hpp"
#include "text.hpp"

#include <bit>
#include <cmath>

namespace countersign {
namespace {

constexpr std::uint64_t largest_cache_bytes = 4ULL << 30U;
constexpr std::string_view cache_syntax = "write LEVEL=SIZE:WAYS[:LINE], as in l1d=48K:12,llc=32M:16";

CacheGeometry parse_geometry(const std::string& item, std::string_view numbers) {
    const std::vector<std::string> parts = split(numbers, ':');
    if (parts.size() != 2 && parts.size() != 3)
        throw Error{"cache '" + item + "' needs a size and a number of ways", std::string{cache_syntax}};
    const auto whole = [&](const std::string& part) {
        if (const std::optional number = number_in<std::uint32_t>(part)) return *number;
        throw Error{"cache '" + item + "': '" + part + "' is no whole number", std::string{cache_syntax}};
    };
    CacheGeometry geometry{.size_bytes = parse_size(parts[0]), .ways = whole(parts[1])};
    if (parts.size() == 3) geometry.line_bytes = whole(parts[2]);
    return geometry;
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
    const std::string lowered = lower_case(trimmed(text));
    std::string_view unit = lowered;
    double number = take_number(unit, std::chars_format::fixed).value_or(-1);
    unit = trimmed(unit);
    if (const std::size_t power = unit.empty() ? unit.npos : std::string_view{"kmg"}.find(unit[0]);
        power != unit.npos) {
        number = std::ldexp(number, 10 * static_cast<int>(power + 1));
        unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
    }
    if ((!unit.empty() && unit != "b") || !(number >= 0 && number < 0x1p53) || number != std::floor(number))
        throw Error{"'" + std::string{text} + "' is not a size", "write whole bytes, as in 4096, 48K or 32M"};
    return static_cast<std::uint64_t>(number);
}

std::string format_size(std::uint64_t bytes) {
    std::string unit;
    for (const char larger : {'K', 'M', 'G'}) {
        if (bytes == 0 || bytes % 1024 != 0) break;
        bytes /= 1024;
        unit = larger;
    }
    return std::to_string(bytes) + unit;
}

Caches parse_caches(std::string_view text) {
    Caches caches;
    for (const std::string& item : split(text, ',')) {
        const std::size_t equals = item.find('=');
        const std::string name = lower_case(trimmed(item.substr(0, equals)));
        std::optional<CacheGeometry>* slot = nullptr;
        for_each_field<Caches>([&](const auto& level) {
            if (level.key == name) slot = &(caches.*level.member);
        });
        if (slot == nullptr || equals == std::string::npos)
            throw Error{"cache '" + item + "' names none of l1i, l1d, l2 and llc", std::string{cache_syntax}};
        if (*slot) throw Error{"cache " + name + " is given twice", "keep one"};
        *slot = parse_geometry(item, std::string_view{item}.substr(equals + 1));
        validate(name, **slot);
    }
    return caches;
}

std::string format_caches(const Caches& caches) {
    std::vector<std::string> items;
    for_each_field<Caches>([&](const auto& level) {
        const auto& cache = caches.*level.member;
        if (!cache) return;
        items.push_back(std::string{level.key} + '=' + format_size(cache->size_bytes) + ':' +
                        std::to_string(cache->ways));
        if (cache->line_bytes != CacheGeometry{}.line_bytes) items.back() += ':' + std::to_string(cache->line_bytes);
    });
    return joined(items, ",");
}

void validate(std::string_view level, const CacheGeometry& geometry) {
    const auto impossible = [&](const std::string& reason, const std::string& remedy) {
        return Error{"cache " + std::string{level} + " is impossible: " + reason, remedy};
    };
    if (!std::has_single_bit(geometry.line_bytes) || geometry.line_bytes < 16 || geometry.line_bytes > 4096)
        throw impossible("its lines have " + std::to_string(geometry.line_bytes) + " bytes",
                         "use a power of two from 16 to 4096");
    if (geometry.ways == 0) throw impossible("it has no ways", "give at least 1");
    if (geometry.size_bytes > largest_cache_bytes)
        throw impossible("it holds " + format_size(geometry.size_bytes),
                         "the limit is " + format_size(largest_cache_bytes));
    const std::uint64_t set_bytes = std::uint64_t{geometry.ways} * geometry.line_bytes;
    if (geometry.size_bytes == 0 || geometry.size_bytes % set_bytes != 0)
        throw impossible(format_size(geometry.size_bytes) + " is not a whole number of sets of " +
                             std::to_string(geometry.ways) + " ways x " + std::to_string(geometry.line_bytes) +
                             " bytes",
                         "use a multiple of " + format_size(set_bytes) + ", such as " +
                             format_size((geometry.sets() + 1) * set_bytes));
}

Caches completed(Caches caches, const Caches& fallback) {
    for_each_field<Caches>([&](const auto& level) {
        if (!(caches.*level.member)) caches.*level.member = fallback.*level.member;
    });
    return caches;
}

}  // namespace countersign
