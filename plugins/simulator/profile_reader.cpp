#include "events.hpp"
#include "outcome.hpp"

#include <bit>
#include <cstring>
#include <fstream>
#include <map>
#include <unordered_map>

namespace countersign::sim {
namespace {

/// Gives equal modules, objects and rows of different processes one entry, so that a thousand compilers take no more
/// memory than one.
class ProfileJoiner {
public:
    ProfileJoiner(CounterMask attributed, const std::vector<CounterMask>& counters)
        : attributed_{attributed}, counters_{counters} {}

    /// Returns whether the file was whole.
    bool add_file(const std::string& path) {
        constexpr U64 longest_record_words = 1024;
        file_modules_.clear();
        file_objects_.clear();
        std::ifstream file{path, std::ios::binary};
        const auto read = [&](std::span<U64> words) {
            return static_cast<bool>(
                file.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size_bytes())));
        };
        std::vector<U64> words;
        for (std::array<U64, 2> header{}; read(header) && header[1] <= longest_record_words;) {
            const auto kind = static_cast<ProfileRecord>(header[0]);
            if (kind == ProfileRecord::end) return true;
            words.resize(header[1]);
            if (!read(words)) break;
            if (kind == ProfileRecord::module)
                add_module(words);
            else if (kind == ProfileRecord::row)
                add_row(words);
            else
                add_object(kind, words);
        }
        return false;
    }

    Profile take() { return std::move(profile_); }

private:
    struct RowKey {
        Place code;
        U64 object_plus_one;
        bool operator==(const RowKey&) const = default;
    };
    struct RowHash {
        std::size_t operator()(RowKey key) const noexcept {
            return key.code + key.object_plus_one * 0x9e3779b97f4a7c15U;
        }
    };

    [[nodiscard]] ModuleAddress address_of(Place place) const {
        return {file_modules_.at(place >> place_offset_bits), place & (place_in(1, 0) - 1)};
    }

    void add_module(std::span<const U64> words) {
        const auto* const text = reinterpret_cast<const char*>(words.data());
        const auto [known, added] =
            modules_.try_emplace({text, ::strnlen(text, words.size_bytes())}, static_cast<U32>(modules_.size()));
        if (added) profile_.modules.push_back(known->first);
        file_modules_.push_back(known->second);
    }

    void add_object(ProfileRecord record, std::span<const U64> places) {
        ProfiledObject object{.kind = record == ProfileRecord::global ? ObjectKind::global
                                      : record == ProfileRecord::heap ? ObjectKind::heap
                                                                      : ObjectKind::stack};
        for (const Place place : places) object.addresses.push_back(address_of(place));
        const auto [known, added] =
            objects_.try_emplace({object.kind, object.addresses}, static_cast<U32>(objects_.size()));
        if (added) profile_.objects.push_back(std::move(object));
        file_objects_.push_back(known->second);
    }

    void add_row(const std::vector<U64>& words) {
        const ModuleAddress code = address_of(words.at(0));
        const std::optional<U32> object =
            words.at(1) != 0 ? std::optional{file_objects_.at(words[1] - 1)} : std::nullopt;
        const RowKey key{place_in(code.module, code.offset), object ? *object + 1 : 0};
        const auto [known, added] = rows_.try_emplace(key, profile_.rows.size());
        if (added)
            profile_.rows.push_back(
                {code, object, std::vector<U64>(counters_.size()), static_cast<std::int64_t>(words.at(2))});

        Counts counts{};
        std::size_t column = 3;
        for (CounterMask rest = attributed_; rest != 0; rest &= rest - 1)
            counts[static_cast<unsigned>(std::countr_zero(rest))] = words.at(column++);
        for (std::size_t i = 0; i < counters_.size(); ++i)
            profile_.rows[known->second].counts[i] += sum_of(counts, counters_[i]);
    }

    CounterMask attributed_;
    const std::vector<CounterMask>& counters_;
    Profile profile_;
    std::map<std::string, U32> modules_;
    std::map<std::pair<ObjectKind, std::vector<ModuleAddress>>, U32> objects_;
    std::unordered_map<RowKey, std::size_t, RowHash> rows_;
    std::vector<U32> file_modules_;
    std::vector<U32> file_objects_;
};

}  // namespace

Profile read_profile(const Exchange& exchange, const std::string& folder, const std::vector<CounterMask>& counters) {
    ProfileJoiner joiner{exchange.attributed, counters};
    U64 broken = 0;
    for (U64 number = 0; number < exchange.profiles; ++number)
        broken += joiner.add_file(folder + '/' + profile_file_prefix + std::to_string(number)) ? 0 : 1;
    // A process that was killed, is still running or has lost its rights may have left half a file: caveats say so.
    if (broken > exchange.unfinished + exchange.unsimulated)
        throw Error{"the simulator could not write its profile in " + folder,
                    "set TMPDIR to a folder with room, and do not let the program change its user"};
    return joiner.take();
}

}  // namespace countersign::sim
