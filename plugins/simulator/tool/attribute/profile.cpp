#include "profile.hpp"

#include "allocations.hpp"
#include "tool/pipeline/sites.hpp"

#include <linux/mman.h>

#include <algorithm>

namespace countersign::sim {
namespace {

constexpr U64 chunk_bytes = ProfileStore::chunk_words * sizeof(U64);
constinit ProfileStore* profile_store = nullptr;

bool write_words(int file, std::span<const U64> words) {
    for (std::span rest = std::as_bytes(words); !rest.empty();) {
        const long written = system_call(SYS_write, file, rest.data(), rest.size());
        if (written <= 0) return false;
        rest = rest.subspan(static_cast<std::size_t>(written));
    }
    return true;
}

}  // namespace

void LiveProfile::attach_store() {
    // In another IPC namespace the id means something else.
    vki_shmid64_ds status{};
    if (system_call(SYS_shmctl, exchange().profile_store, VKI_IPC_STAT, &status) < 0 ||
        status.shm_segsz != ProfileStore::bytes_for(exchange().profile_store_chunks) ||
        status.shm_ctime != exchange().profile_store_time)
        return;
    const long address = system_call(SYS_shmat, exchange().profile_store, 0, 0);
    if (address >= 0) profile_store = pointer_to<ProfileStore>(static_cast<U64>(address));
}

LiveProfile::~LiveProfile() {
    for (const Chunk& chunk : chunks_)
        if (chunk.listing == nullptr) unmap(chunk.words, chunk_bytes);
}

LiveProfile::Row LiveProfile::add_row(U32 site, ObjectId object, U64 address, U32 thread) {
    U64* const words = append_row(ProfileRecord::row, site, object, address, 1 + cells_per_row_);
    words[0] = thread;
    publish();
    return {words + 1, sites_[site].strides};
}

SharedRow* LiveProfile::add_shared_row(U32 site, ObjectId object, U64 address, const SharedRow& first) {
    U64* const words = append_row(ProfileRecord::shared_row, site, object, address, sizeof first / sizeof(U64));
    auto* const row = new (words) SharedRow{first};
    publish();
    return row;
}

U64* LiveProfile::append_row(ProfileRecord kind, U32 site, ObjectId object, U64 address, U64 words) {
    Site& known = sites_[site];
    if (known.strides == nullptr) {
        const Place place = declare(place_of_site(site));
        U64* const record = append(ProfileRecord::site, 1 + sizeof(StrideVote) / sizeof(U64));
        record[0] = place;
        known = {site_count_++, reinterpret_cast<StrideVote*>(record + 1)};
    }
    const U64 object_plus_one = object == unknown_object ? 0 : declare(object, address);
    U64* const record = append(kind, 2 + words);
    record[0] = known.number;
    record[1] = object_plus_one;
    return record + 2;
}

void LiveProfile::move_to_file() {
    if (chunks_.size() == 0) return;
    std::array<char, 64> name{};
    VG_(sprintf)(name.data(), "%s%llu", profile_file_prefix, ULong{number_});
    const int file = open_in_run_folder(name.data(), O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0) return;
    // A file that could not be written whole lacks its last record, which tells the plugin.
    const bool is_whole =
        std::all_of(chunks_.begin(), chunks_.end(),
                    [&](const Chunk& chunk) { return write_words(file, {chunk.words, chunk.used_words}); }) &&
        write_words(file, std::array{static_cast<U64>(ProfileRecord::end), U64{0}});
    // Otherwise the room goes back to the program, and to the result.
    if (!is_whole) system_call(SYS_ftruncate, file, 0);
    if (system_call(SYS_close, file) < 0 || !is_whole) return;
    for (const Chunk& chunk : chunks_) {
        if (chunk.listing == nullptr || system_call(SYS_madvise, chunk.words, chunk_bytes, MADV_REMOVE) < 0) continue;
        chunk.listing->used_words = 0;
        std::atomic_ref{chunk.listing->profile_plus_one}.store(0);
    }
}

U64* LiveProfile::append(ProfileRecord kind, U64 words) {
    if (chunks_.size() == 0 || chunks_.end()[-1].used_words + 2 + words > ProfileStore::chunk_words) {
        if (chunks_.size() != 0) publish();
        chunks_.push(new_chunk());
    }
    Chunk& chunk = chunks_.end()[-1];
    U64* const record = chunk.words + std::exchange(chunk.used_words, chunk.used_words + 2 + words);
    record[0] = static_cast<U64>(kind);
    record[1] = words;
    return record + 2;
}

void LiveProfile::publish() const {
    const Chunk& chunk = chunks_.end()[-1];
    if (chunk.listing != nullptr)
        std::atomic_ref{chunk.listing->used_words}.store(chunk.used_words, std::memory_order_release);
}

LiveProfile::Chunk LiveProfile::new_chunk() {
    if (chunks_.size() == 0) number_ = add_shared(exchange().profiles, 1);
    for (U64 index = 0; profile_store != nullptr && index < exchange().profile_store_chunks; ++index) {
        ProfileStore::Chunk& listing = profile_store->chunks[index];
        const std::atomic_ref owner{listing.profile_plus_one};
        if (U64 none = 0; owner.load() != 0 || !owner.compare_exchange_strong(none, number_ + 1)) continue;
        listing.position = chunks_.size();
        return {profile_store->words_of(index), &listing, 0};
    }
    exchange().has_profile_outside_store = true;
    return {static_cast<U64*>(map_zeroed(chunk_bytes)), nullptr, 0};
}

Place LiveProfile::declare(Place place) {
    const U64 module = place >> place_offset_bits;
    U64& number_plus_one = modules_plus_one_[module];
    if (number_plus_one == 0) {
        const SizeT length = VG_(strlen)(path_of_module(module));
        VG_(memcpy)(append(ProfileRecord::module, length / sizeof(U64) + 1), path_of_module(module), length);
        number_plus_one = ++module_count_;
    }
    return place_in(number_plus_one - 1, place - place_in(module, 0));
}

U64 LiveProfile::declare(ObjectId object, U64 first_address) {
    // Within one page, an instruction nearly always keeps to one variable.
    const bool unnamed = (object & global_bit) != 0 && (object & unnamed_bit) != 0;
    const U64 offset = unnamed ? first_address % (U64{1} << page_shift) : 0;
    U64& number_plus_one = objects_plus_one_[offset << 32 | object];
    if (number_plus_one != 0) return number_plus_one;
    if ((object & heap_bit) != 0) {
        const std::span stack = call_stack_of(object);
        // A module's record must come first.
        for (const Place place : stack) declare(place);
        std::ranges::transform(stack, append(ProfileRecord::heap, stack.size()),
                               [&](Place place) { return declare(place); });
    } else if ((object & global_bit) != 0) {
        const Place place = declare(objects_.place_of_global(object) + offset);
        *append(ProfileRecord::global, 1) = place;
    } else {
        append(ProfileRecord::stack, 0);
    }
    return number_plus_one = ++object_count_;
}

}  // namespace countersign::sim
