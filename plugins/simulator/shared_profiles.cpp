#include "shared_profiles.hpp"

#include "profile_joiner.hpp"
#include "support/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include <atomic>

namespace countersign::sim {
namespace {

/// The file to which a process moved its profile.
class FiledProfile {
public:
    explicit FiledProfile(const std::string& path) {
        const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
        constexpr std::array end_record{static_cast<U64>(ProfileRecord::end), U64{0}};
        std::array<U64, end_record.size()> last{};
        const off_t bytes = ::lseek(file.get(), 0, SEEK_END);
        if (::pread(file.get(), last.data(), sizeof last, bytes - off_t{sizeof last}) != sizeof last ||
            last != end_record)
            return;
        const auto size = static_cast<std::size_t>(bytes);
        void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.get(), 0);
        if (start == MAP_FAILED) throw os_error("cannot read " + path, errno, "raise `ulimit -v`");
        words_ = {static_cast<U64*>(start), size / sizeof(U64)};
    }
    FiledProfile(const FiledProfile&) = delete;
    FiledProfile& operator=(const FiledProfile&) = delete;
    ~FiledProfile() { ::munmap(words_.data(), words_.size_bytes()); }

    /// Empty unless it is whole.
    [[nodiscard]] std::span<const U64> words() const { return words_; }

private:
    std::span<U64> words_;
};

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

    const ModuleFiles files{folder, start_};
    ProfileJoiner joiner{exchange, counters, files};
    U64 without_file = 0;
    for (U64 number = 0; number < exchange.profiles; ++number) {
        const std::string path = folder + '/' + profile_file_prefix + std::to_string(number);
        std::vector<U64> copied;
        for (const auto& [position, chunk] : stored[number]) copied.insert(copied.end(), chunk.begin(), chunk.end());
        // Second, since a process that is still running writes its file before it clears its chunks.
        const FiledProfile filed{path};
        without_file += filed.words().empty() ? 1 : 0;
        joiner.add(filed.words().empty() ? copied : filed.words());
    }
    if (exchange.has_profile_outside_store && without_file > exchange.unfinished)
        throw Error{"the simulator could keep its profile neither in shared memory nor in " + folder,
                    "set TMPDIR to a folder with room, and do not let the program change its user"};
    return joiner.take(exchange.totals);
}

}  // namespace countersign::sim
