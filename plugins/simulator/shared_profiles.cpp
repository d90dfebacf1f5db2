#include "shared_profiles.hpp"

#include "profile_joiner.hpp"

#include <sys/resource.h>
#include <sys/shm.h>

#include <atomic>
#include <filesystem>
#include <fstream>

namespace countersign::sim {
namespace {

/// Empty unless it is whole.
std::vector<U64> words_in(const std::string& path) {
    std::error_code missing;
    const std::uintmax_t bytes = std::filesystem::file_size(path, missing);
    std::vector<U64> words(missing ? 0 : bytes / sizeof(U64));
    std::ifstream file{path, std::ios::binary};
    file.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * sizeof(U64)));
    for (std::size_t at = 0; file && at + 2 <= words.size() && words[at + 1] < words.size(); at += 2 + words[at + 1])
        if (words[at] == static_cast<U64>(ProfileRecord::end)) return words;
    return {};
}

}  // namespace

SharedProfiles::SharedProfiles(Exchange& exchange) : store_{nullptr, [](ProfileStore* store) { ::shmdt(store); }} {
    // Only what is touched takes memory, but all of it counts against `ulimit -v`.
    rlimit addresses{};
    ::getrlimit(RLIMIT_AS, &addresses);
    exchange.profile_store_chunks =
        std::min<U64>(ProfileStore::most_chunks, addresses.rlim_cur / 16 / (ProfileStore::chunk_words * sizeof(U64)));
    // Unlike a descriptor or a path, its id outlasts an exec and a change of root, and takes no room on a disk.
    exchange.profile_store =
        ::shmget(IPC_PRIVATE, ProfileStore::bytes_for(exchange.profile_store_chunks), SHM_NORESERVE | 0600);
    void* const address = ::shmat(exchange.profile_store, nullptr, 0);
    // Linux lets others attach it still, and frees it when the last has gone.
    ::shmctl(exchange.profile_store, IPC_RMID, nullptr);
    shmid_ds status{};
    if (::shmctl(exchange.profile_store, IPC_STAT, &status) != 0) return;
    store_.reset(static_cast<ProfileStore*>(address));
    exchange.profile_store_time = status.shm_ctime;
}

Profile SharedProfiles::read(const Exchange& exchange, const std::string& folder,
                             const std::vector<CounterMask>& counters) const {
    // By profile, and then by position.
    std::map<U64, std::map<U64, std::span<const U64>>> stored;
    for (U64 index = 0; store_ && index < exchange.profile_store_chunks; ++index) {
        ProfileStore::Chunk& chunk = store_->chunks[index];
        if (const U64 used = std::min(std::atomic_ref{chunk.used_words}.load(), ProfileStore::chunk_words); used != 0)
            stored[chunk.profile_plus_one - 1][chunk.position] = {store_->words_of(index), used};
    }

    ProfileJoiner joiner{exchange, counters};
    U64 without_file = 0;
    for (U64 number = 0; number < exchange.profiles; ++number) {
        const std::string path = folder + '/' + profile_file_prefix + std::to_string(number);
        std::vector<U64> words;
        for (const auto& [position, chunk] : stored[number]) words.insert(words.end(), chunk.begin(), chunk.end());
        // Second, since a process that is still running writes its file before it clears its chunks.
        std::vector<U64> filed = words_in(path);
        without_file += filed.empty() ? 1 : 0;
        joiner.add(filed.empty() ? words : filed);
    }
    if (exchange.has_profile_outside_store && without_file > exchange.unfinished)
        throw Error{"the simulator could keep its profile neither in shared memory nor in " + folder,
                    "set TMPDIR to a folder with room, and do not let the program change its user"};
    return joiner.take(exchange.totals);
}

}  // namespace countersign::sim
