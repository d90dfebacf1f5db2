#include "host.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign {
namespace {

struct MatchKey {
    std::string_view key;
    CpuMatch::Ranges CpuMatch::* ranges;
    std::uint32_t CpuIdentity::* number;
    bool arm;
};

constexpr std::array<MatchKey, 5> match_keys{{{"family", &CpuMatch::families, &CpuIdentity::family, false},
                                              {"models", &CpuMatch::models, &CpuIdentity::model, false},
                                              {"steppings", &CpuMatch::steppings, &CpuIdentity::stepping, false},
                                              {"implementer", &CpuMatch::implementers, &CpuIdentity::implementer, true},
                                              {"parts", &CpuMatch::parts, &CpuIdentity::part, true}}};

CpuMatch only(const CpuIdentity& identity) {
    CpuMatch match{.vendor = std::string{trimmed(identity.vendor)}};
    for (const MatchKey& key : match_keys)
        if (key.arm == identity.vendor.empty()) match.*key.ranges = {{identity.*key.number, identity.*key.number}};
    return match;
}

bool is_for_arm(const CpuMatch& match) { return !match.implementers.empty() || !match.parts.empty(); }

}  // namespace

bool fits(const CpuMatch& match, const CpuIdentity& identity) { return overlap(match, only(identity)); }

bool overlap(const CpuMatch& left, const CpuMatch& right) {
    if (is_for_arm(left) != is_for_arm(right)) return false;
    if (!left.vendor.empty() && !right.vendor.empty() && lower_case(left.vendor) != lower_case(right.vendor))
        return false;
    return std::ranges::all_of(match_keys, [&](const MatchKey& key) {
        for (const auto& one : left.*key.ranges)
            for (const auto& other : right.*key.ranges)
                if (one.first <= other.second && other.first <= one.second) return true;
        return (left.*key.ranges).empty() || (right.*key.ranges).empty();
    });
}

int narrowness(const CpuMatch& match) {
    int level = 0;
    for (std::size_t i = 0; i < match_keys.size(); ++i)
        if (!(match.*match_keys[i].ranges).empty()) level |= 1 << i;
    return level;
}

std::string text_of(const CpuMatch& match) {
    std::vector<std::string> parts;
    if (!match.vendor.empty()) parts.push_back("vendor: " + match.vendor);
    for (const MatchKey& key : match_keys) {
        std::vector<std::string> numbers;
        for (const auto& [first, last] : match.*key.ranges)
            numbers.push_back(first == last ? fmt::format("{:#x}", first) : fmt::format("{:#x}-{:#x}", first, last));
        if (numbers.empty()) continue;
        const bool bare = numbers.size() == 1 && !key.key.ends_with('s');
        parts.push_back(fmt::format("{}: {}", key.key, bare ? numbers.front() : '[' + joined(numbers, ", ") + ']'));
    }
    return '{' + joined(parts, ", ") + '}';
}

std::string match_text(const CpuIdentity& identity) {
    CpuMatch match = only(identity);
    match.steppings.clear();
    return text_of(match);
}

}  // namespace countersign
