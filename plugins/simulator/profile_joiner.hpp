#pragma once

#include "events.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <unordered_map>

namespace countersign::sim {

/// Gives equal modules, objects and rows of different processes one entry, so that a thousand compilers take no more
/// memory than one.
class ProfileJoiner {
public:
    ProfileJoiner(const Exchange& exchange, const std::vector<CounterMask>& counters)
        : attributed_{exchange.attributed}, line_bytes_{exchange.model.l1d.line_bytes}, counters_{counters} {}

    /// Adds one process's profile. The program could write to it, so a number that names nothing throws.
    void add(std::span<const U64> words) {
        own_ = {};
        while (words.size() >= 2 && words[1] <= words.size() - 2) {
            const auto kind = static_cast<ProfileRecord>(words[0]);
            const std::span record = words.subspan(2, words[1]);
            words = words.subspan(2 + record.size());
            if (kind == ProfileRecord::module)
                add_module(record);
            else if (kind == ProfileRecord::site && record.size_bytes() == sizeof(Site))
                std::memcpy(&own_.sites.emplace_back(), record.data(), sizeof(Site));
            else if (kind == ProfileRecord::row)
                add_row(record);
            else if (kind == ProfileRecord::shared_row && record.size_bytes() == 2 * sizeof(U64) + sizeof(SharedRow))
                add_shared_row(record);
            else if (kind < ProfileRecord::site)
                own_.objects.push_back({kind, record, std::nullopt});
        }
    }

    /// Rows have only the samples of time, so those are scaled to the run's totals.
    Profile take(const Counts& totals) {
        for (std::size_t i = 0; i < counters_.size(); ++i) {
            if ((counters_[i] & time_counters) == 0) continue;
            __uint128_t sampled = 0;
            for (const ProfileRow& row : profile_.rows) sampled += row.counts[i];
            __uint128_t rest = 0;
            for (ProfileRow& row : profile_.rows) {
                if (row.counts[i] == 0) continue;
                rest += __uint128_t{row.counts[i]} * sum_of(totals, counters_[i]);
                row.counts[i] = static_cast<U64>(rest / sampled);
                rest %= sampled;
            }
        }
        return std::move(profile_);
    }

private:
    struct Site {
        Place code;
        StrideVote strides;
    };
    /// It joins the profile with its first row that has a count.
    struct Object {
        ProfileRecord kind;
        std::span<const U64> places;
        std::optional<U32> number;
    };
    struct RowKey {
        Place code;
        U64 object_plus_one;
        U64 thread;
        bool operator==(const RowKey&) const = default;
    };
    struct RowHash {
        std::size_t operator()(RowKey key) const noexcept {
            return key.code + (key.object_plus_one + (key.thread << 24)) * 0x9e3779b97f4a7c15U;
        }
    };

    [[nodiscard]] ModuleAddress address_of(Place place) const {
        return {own_.modules.at(place >> place_offset_bits), place & (place_in(1, 0) - 1)};
    }

    void add_module(std::span<const U64> words) {
        const auto* const text = reinterpret_cast<const char*>(words.data());
        const auto [known, added] =
            modules_.try_emplace({text, ::strnlen(text, words.size_bytes())}, static_cast<U32>(modules_.size()));
        if (added) profile_.modules.push_back(known->first);
        own_.modules.push_back(known->second);
    }

    U32 number_of(Object& own) {
        if (own.number) return *own.number;
        ProfiledObject object{.kind = own.kind == ProfileRecord::global ? ObjectKind::global
                                      : own.kind == ProfileRecord::heap ? ObjectKind::heap
                                                                        : ObjectKind::stack};
        for (const Place place : own.places) object.addresses.push_back(address_of(place));
        const auto [known, added] =
            objects_.try_emplace({object.kind, object.addresses}, static_cast<U32>(objects_.size()));
        if (added) profile_.objects.push_back(std::move(object));
        return own.number.emplace(known->second);
    }

    std::optional<U32> object_of(std::span<const U64> row) {
        return row[1] != 0 ? std::optional{number_of(own_.objects.at(row[1] - 1))} : std::nullopt;
    }

    void add_shared_row(std::span<const U64> words) {
        SharedRow row{};
        std::memcpy(&row, &words[2], sizeof row);
        ProfiledUse use{.code = address_of(own_.sites.at(words[0]).code),
                        .object = object_of(words),
                        .thread = static_cast<U32>(row.thread - 1),
                        .line = row.line};
        for (U32 byte = 0; row.line != 0 && byte < line_bytes_; ++byte)
            if ((row.bytes >> byte / std::max(line_bytes_ / 64, 1U) & 1) != 0) use.bytes.push_back(byte);
        if (!use.bytes.empty() && row.object_start != 0)
            use.offset = std::max(row.line + use.bytes.front(), row.object_start) - row.object_start;
        const auto [known, added] = uses_.try_emplace({use.code, use.object, use.thread, use.line}, uses_.size());
        ProfiledUse& sum = added ? profile_.shared_uses.emplace_back(use) : profile_.shared_uses[known->second];
        sum.reads += row.reads;
        sum.writes += row.writes;
        sum.misses += row.misses;
        sum.waits += row.waits;
        sum.false_misses += row.false_misses;
    }

    void add_row(std::span<const U64> words) {
        if (words.size() != 4 + static_cast<std::size_t>(std::popcount(attributed_))) return;
        Counts counts{};
        const U64* cell = &words[3];
        for (CounterMask rest = attributed_; rest != 0; rest &= rest - 1)
            counts[static_cast<unsigned>(std::countr_zero(rest))] = *cell++;
        if (std::all_of(&words[3], cell, [](U64 count) { return count == 0; })) return;

        const Site& site = own_.sites.at(words[0]);
        const ModuleAddress code = address_of(site.code);
        const std::optional<U32> object = object_of(words);
        const RowKey key{place_in(code.module, code.offset), object ? *object + 1 : 0, words[2]};
        const auto [known, added] = rows_.try_emplace(key, profile_.rows.size());
        if (added)
            profile_.rows.push_back({code, object, std::vector<U64>(counters_.size()),
                                     static_cast<std::int64_t>(site.strides.winner()),
                                     words[2] != 0 ? std::optional{static_cast<U32>(words[2] - 1)} : std::nullopt});
        for (std::size_t i = 0; i < counters_.size(); ++i)
            profile_.rows[known->second].counts[i] += sum_of(counts, counters_[i]);
    }

    CounterMask attributed_;
    U32 line_bytes_;
    const std::vector<CounterMask>& counters_;
    Profile profile_;
    std::map<std::string, U32> modules_;
    std::map<std::pair<ObjectKind, std::vector<ModuleAddress>>, U32> objects_;
    std::unordered_map<RowKey, std::size_t, RowHash> rows_;
    std::map<std::tuple<ModuleAddress, std::optional<U32>, U32, U64>, std::size_t> uses_;
    /// By the numbers of the process at hand.
    struct {
        std::vector<U32> modules;
        std::vector<Object> objects;
        std::vector<Site> sites;
    } own_;
};

}  // namespace countersign::sim
