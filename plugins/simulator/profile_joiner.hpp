#pragma once

#include "events.hpp"
#include "layout_joiner.hpp"
#include "module_files.hpp"
#include "support/numbering.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <ranges>

namespace countersign::sim {

/// Gives equal modules, objects and rows of different processes one entry, so that a thousand compilers take no more
/// memory than one.
class ProfileJoiner {
public:
    ProfileJoiner(const Exchange& exchange, const std::vector<CounterMask>& counters, const ModuleFiles& files)
        : line_bytes_{exchange.model.l1d.line_bytes}, counters_{counters}, files_{files} {
        for (CounterMask rest = exchange.attributed; rest != 0; rest &= rest - 1) {
            std::vector<std::size_t>& users = counters_by_cell_.emplace_back();
            for (std::size_t i = 0; i < counters.size(); ++i)
                if ((counters[i] & rest & -rest) != 0) users.push_back(i);
        }
    }

    /// Adds one process's profile. The program could write to it, so a number that names nothing throws.
    void add(std::span<const U64> words) {
        own_ = {};
        // A region's name may follow its sets, and a path its rows.
        std::vector<std::span<const U64>> region_sets;
        std::vector<std::span<const U64>> rows;
        std::vector<std::span<const U64>> shared_rows;
        for (; words.size() >= 2 && words[1] <= words.size() - 2; words = words.subspan(2 + words[1])) {
            const auto kind = static_cast<ProfileRecord>(words[0]);
            const std::span record = words.subspan(2, words[1]);
            if (kind == ProfileRecord::row)
                rows.push_back(record);
            else if (kind == ProfileRecord::shared_row)
                shared_rows.push_back(record);
            else if (kind == ProfileRecord::region_set)
                region_sets.push_back(record);
            else
                declare(kind, record);
        }
        for (const std::span record : region_sets) add_region_set(record);
        for (const std::span record : rows) add_row(record);
        for (const std::span record : shared_rows) add_shared_row(record);
        for (const auto& [accesses, sample] : own_.accesses)
            layout_.add_accesses(own_.objects.at(accesses.object), address_of(accesses.code), accesses, sample);
    }

    /// Rows have only the samples of time, so those are scaled to the run's totals.
    Profile take(const Counts& totals) {
        layout_.set_line_use();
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
        U32 number;
        std::int64_t stride_bytes;
    };
    struct Path {
        U32 caller;
        U32 site;
        std::optional<U32> call;
    };
    struct RegionSet {
        std::vector<std::string> names;
        std::optional<U32> number;
    };

    static Error overwritten() { return Error{"the program has overwritten the simulator's profile"}; }

    /// Takes it off the front.
    template <class T>
    static T take_from(std::span<const U64>& words) {
        if (words.size_bytes() < sizeof(T)) throw overwritten();
        T value;
        std::memcpy(&value, words.data(), sizeof value);
        words = words.subspan(std::span{&value, 1}.size_bytes() / sizeof(U64));
        return value;
    }

    static std::string text_in(std::span<const U64> words) {
        const auto* const text = reinterpret_cast<const char*>(words.data());
        return {text, ::strnlen(text, words.size_bytes())};
    }

    template <class Key, class Item>
    static U32 number_among(std::map<Key, U32>& numbers, const Key& key, std::vector<Item>& items, const Item& item) {
        const auto [known, added] = numbers.try_emplace(key, static_cast<U32>(items.size()));
        if (added) items.push_back(item);
        return known->second;
    }

    void declare(ProfileRecord kind, std::span<const U64> words) {
        switch (kind) {
            case ProfileRecord::module:
                return add_module(words);
            case ProfileRecord::global:
            case ProfileRecord::heap:
            case ProfileRecord::stack:
                return add_object(kind, words);
            case ProfileRecord::site:
                return add_site(words);
            case ProfileRecord::path:
                return add_path(words);
            case ProfileRecord::accesses:
                return own_.accesses.push_back({take_from<ObjectAccesses>(words), {}});
            case ProfileRecord::offsets: {
                const auto number = take_from<U64>(words);
                own_.accesses.at(number).second = words;
                return;
            }
            case ProfileRecord::reuses: {
                const std::optional<U32> object = object_of(take_from<U64>(words));
                return layout_.add_reuses(object, take_from<ReusesByClass>(words));
            }
            case ProfileRecord::region_name: {
                const auto region = take_from<U64>(words);
                own_.region_names[region] = text_in(words);
                return;
            }
            default:
                return;
        }
    }

    [[nodiscard]] ModuleAddress address_of(Place place) const {
        return {own_.modules.at(place >> place_offset_bits), place & (place_in(1, 0) - 1)};
    }

    void add_module(std::span<const U64> words) {
        const auto identity = take_from<FileIdentity>(words);
        const auto process = take_from<U64>(words);
        const ProfiledModule module = files_.find(text_in(words), identity, process);
        own_.modules.push_back(number_among(modules_, module, profile_.modules, module));
    }

    void add_site(std::span<const U64> words) {
        const ModuleAddress code = address_of(take_from<Place>(words));
        const U32 number =
            site_numbers_({code.module, static_cast<U32>(code.offset >> 32), static_cast<U32>(code.offset)});
        if (number == sites_.size()) sites_.push_back(code);
        own_.sites.push_back({number, static_cast<std::int64_t>(take_from<StrideVote>(words).winner())});
    }

    void add_path(std::span<const U64> words) {
        const auto caller = take_from<U64>(words);
        if (caller >= own_.paths.size()) throw overwritten();
        own_.paths.push_back({static_cast<U32>(caller), own_.sites.at(take_from<U64>(words)).number});
    }

    /// A path joins the profile with its first row. One of a process that still runs may be too new to be known.
    std::optional<U32> call_of(U32 number) {
        if (number == 0 || number >= own_.paths.size()) return std::nullopt;
        std::vector<Path*> unknown;
        for (U32 path = number; path != 0 && !own_.paths[path].call; path = own_.paths[path].caller)
            unknown.push_back(&own_.paths[path]);
        for (Path* path : std::views::reverse(unknown)) {
            const std::optional<U32> caller = own_.paths[path->caller].call;
            path->call = calls_({key_word(caller), path->site});
            if (path->call == profile_.calls.size()) profile_.calls.push_back({caller, sites_[path->site]});
        }
        return own_.paths[number].call;
    }

    void add_region_set(std::span<const U64> words) {
        RegionSet set = own_.region_sets.at(take_from<U64>(words));
        if (const auto name = own_.region_names.find(take_from<U64>(words)); name != own_.region_names.end()) {
            set.names.push_back(name->second);
            set.number = number_among(region_sets_, set.names, profile_.region_sets, set.names);
        }
        own_.region_sets.push_back(std::move(set));
    }

    void add_object(ProfileRecord kind, std::span<const U64> words) {
        ProfiledObject object{.kind = ObjectKind::stack};
        HeapBlocks blocks{};
        std::vector<U64> peaks;
        if (kind == ProfileRecord::global) {
            object = {ObjectKind::global, {address_of(take_from<Place>(words))}};
            const auto bytes = take_from<U64>(words);
            blocks = {1, Progression::of(bytes), bytes};
        } else if (kind == ProfileRecord::heap) {
            object.kind = ObjectKind::heap;
            for (blocks = take_from<HeapBlocks>(words); !words.empty();) {
                const auto call = take_from<HeapCall>(words);
                object.addresses.push_back(sites_[own_.sites.at(call.site).number]);
                peaks.push_back(call.peak_bytes);
            }
        }
        own_.objects.push_back(number_among(objects_, {object.kind, object.addresses}, profile_.objects, object));
        ProfiledObject& sum = profile_.objects[own_.objects.back()];
        // A variable is one block, however many processes have it.
        if (object.kind == ObjectKind::global) sum.sizes = {};
        LayoutJoiner::add_blocks(sum, blocks, peaks);
    }

    [[nodiscard]] std::optional<U32> object_of(U64 number_plus_one) const {
        return number_plus_one != 0 ? std::optional{own_.objects.at(number_plus_one - 1)} : std::nullopt;
    }

    void add_shared_row(std::span<const U64> words) {
        const auto head = take_from<RowHead>(words);
        const auto row = take_from<SharedRow>(words);
        ProfiledUse use{.code = sites_[own_.sites.at(head.site).number],
                        .call = call_of(head.path),
                        .object = object_of(head.object_plus_one),
                        .thread = static_cast<U32>(head.thread - 1),
                        .line = row.line};
        const auto [known, added] =
            uses_.try_emplace({use.code, use.call, use.object, use.thread, use.line}, uses_.size());
        for (U32 byte = 0; added && row.line != 0 && byte < line_bytes_; ++byte)
            if ((row.bytes >> byte / std::max(line_bytes_ / 64, 1U) & 1) != 0) use.bytes.push_back(byte);
        if (!use.bytes.empty() && row.object_start != 0)
            use.offset = std::max(row.line + use.bytes.front(), row.object_start) - row.object_start;
        ProfiledUse& sum = added ? profile_.shared_uses.emplace_back(use) : profile_.shared_uses[known->second];
        sum.reads += row.reads;
        sum.writes += row.writes;
        sum.misses += row.misses;
        sum.waits += row.waits;
        sum.false_misses += row.false_misses;
    }

    void add_row(std::span<const U64> words) {
        const auto head = take_from<RowHead>(words);
        const auto lines = take_from<LineCounts>(words);
        const std::span cells = words.first(std::min(words.size(), counters_by_cell_.size()));
        if (std::ranges::none_of(cells, std::identity{})) return;

        const Site site = own_.sites.at(head.site);
        ProfileRow row{.code = sites_[site.number],
                       .object = object_of(head.object_plus_one),
                       .stride_bytes = site.stride_bytes,
                       .thread = head.thread != 0 ? std::optional{static_cast<U32>(head.thread - 1)} : std::nullopt,
                       .call = call_of(head.path),
                       .regions = own_.region_sets.at(head.regions).number};
        const U32 number =
            rows_({site.number, key_word(row.object), key_word(row.thread), key_word(row.call), key_word(row.regions)});
        if (number == profile_.rows.size()) profile_.rows.emplace_back(std::move(row)).counts.resize(counters_.size());
        layout_.add_lines(number, site.number, lines);
        std::vector<U64>& counts = profile_.rows[number].counts;
        for (std::size_t cell = 0; cell < cells.size(); ++cell)
            if (cells[cell] != 0)
                for (const std::size_t counter : counters_by_cell_[cell]) counts[counter] += cells[cell];
    }

    U32 line_bytes_;
    const std::vector<CounterMask>& counters_;
    const ModuleFiles& files_;
    /// The plan's counters that each of a row's cells is part of.
    std::vector<std::vector<std::size_t>> counters_by_cell_;
    Profile profile_;
    LayoutJoiner layout_{profile_, line_bytes_};
    std::map<ProfiledModule, U32> modules_;
    Numbering<3> site_numbers_;
    std::vector<ModuleAddress> sites_;
    Numbering<2> calls_;
    std::map<std::vector<std::string>, U32> region_sets_;
    std::map<std::pair<ObjectKind, std::vector<ModuleAddress>>, U32> objects_;
    Numbering<5> rows_;
    std::map<std::tuple<ModuleAddress, std::optional<U32>, std::optional<U32>, U32, U64>, std::size_t> uses_;
    /// By the numbers of the process at hand.
    struct {
        std::vector<U32> modules;
        std::vector<U32> objects;
        std::vector<std::pair<ObjectAccesses, std::span<const U64>>> accesses;
        std::vector<Site> sites;
        std::vector<Path> paths{1};
        std::map<U64, std::string> region_names;
        std::vector<RegionSet> region_sets{1};
    } own_;
};

}  // namespace countersign::sim
