#include "profile.hpp"

#include "regions.hpp"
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

LiveProfile::Row LiveProfile::add_row(U32 site, ObjectId object, U64 address, Context context) {
    U64* const cells = append_row(ProfileRecord::row, site, object, address, context, cells_per_row_);
    publish();
    return {cells, sites_[site].strides};
}

SharedRow* LiveProfile::add_shared_row(U32 site, ObjectId object, U64 address, Context context,
                                       const SharedRow& first) {
    U64* const words =
        append_row(ProfileRecord::shared_row, site, object, address, context, sizeof first / sizeof(U64));
    auto* const row = new (words) SharedRow{first};
    publish();
    return row;
}

void LiveProfile::set_path(Row row, Path path) {
    const U32 number = declare_path(path);
    publish();
    (reinterpret_cast<RowHead*>(row.cells) - 1)->path = number;
}

void LiveProfile::move_counts(Row from, Row to) const {
    for (U32 cell = 0; cell < cells_per_row_; ++cell) to.cells[cell] += std::exchange(from.cells[cell], 0);
}

void LiveProfile::add_name_of(U32 region) {
    const char* const name = name_of_region(region);
    if (name == nullptr) return;
    *append_text(ProfileRecord::region_name, 1, name) = region;
    publish();
}

std::pair<ObjectAccesses*, U32> LiveProfile::add_accesses(U32 site, ObjectId object, U32 bytes, U64 offset) {
    const ObjectAccesses first{declare_module_of(place_of_site(site)), declare_object(object) - 1, bytes, 0,
                               Progression::of(offset)};
    auto* const accesses = new (append(ProfileRecord::accesses, sizeof first / sizeof(U64))) ObjectAccesses{first};
    publish();
    return {accesses, accesses_count_++};
}

OffsetSample* LiveProfile::add_offsets(U32 accesses, U64 first_offset) {
    U64* const record = append(ProfileRecord::offsets, 1 + std::tuple_size_v<OffsetSample>);
    record[0] = accesses;
    auto* const sample = new (record + 1) OffsetSample;
    sample->fill(first_offset);
    publish();
    return sample;
}

ReusesByClass* LiveProfile::add_reuses(ObjectId object) {
    const U32 number_plus_one = object == unknown_object ? 0 : declare_object(object);
    U64* const record = append(ProfileRecord::reuses, 1 + reuse_class::count);
    record[0] = number_plus_one;
    publish();
    return reinterpret_cast<ReusesByClass*>(record + 1);
}

void LiveProfile::update_heap() {
    for (U32 number = 0; number < subjects_.heap.size(); ++number) {
        if (subjects_.heap.blocks_of(heap_bit | number).count == 0) continue;
        declare_object(heap_bit | number);
        copy_heap_object(heap_bit | number);
    }
    if (chunks_.size() != 0) publish();
}

void LiveProfile::copy_heap_object(ObjectId object) {
    const HeapObjects& heap = subjects_.heap;
    auto* const calls =
        reinterpret_cast<HeapCall*>(new (heap_records_[object & ~heap_bit]) HeapBlocks{heap.blocks_of(object)} + 1);
    for (std::size_t call = 0; const U32 site : heap.sites_of(object)) {
        calls[call] = {sites_[site].number, heap.shared_peak_bytes(object, call)};
        ++call;
    }
}

U64* LiveProfile::append_row(ProfileRecord kind, U32 site, ObjectId object, U64 address, Context context, U64 words) {
    const RowHead head{declare_site(site).number, object == unknown_object ? 0 : declare_object(object, address),
                       declare_path(context.path), declare_regions(context.regions), context.thread};
    return reinterpret_cast<U64*>(new (append(kind, sizeof head / sizeof(U64) + words)) RowHead{head} + 1);
}

U64* LiveProfile::append_text(ProfileRecord kind, U64 words, const char* text) {
    const SizeT length = VG_(strlen)(text);
    U64* const record = append(kind, words + length / sizeof(U64) + 1);
    VG_(memcpy)(record + words, text, length);
    return record;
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

Place LiveProfile::declare_module_of(Place place) {
    const U64 number = place >> place_offset_bits;
    U64& number_plus_one = modules_plus_one_[number];
    if (number_plus_one == 0) {
        constexpr U64 identity_words = sizeof(FileIdentity) / sizeof(U64);
        const Module& module = module_numbered(number);
        U64* const record = append_text(ProfileRecord::module, identity_words + 1, module.path);
        new (record) FileIdentity{module.identity};
        record[identity_words] = static_cast<U64>(system_call(SYS_getpid));
        number_plus_one = ++module_count_;
    }
    return place_in(number_plus_one - 1, place - place_in(number, 0));
}

LiveProfile::Site LiveProfile::declare_site(U32 site) {
    sites_.reserve(site + 1);
    if (sites_[site].strides != nullptr) return sites_[site];
    const Place place = declare_module_of(place_of_site(site));
    U64* const record = append(ProfileRecord::site, 1 + sizeof(StrideVote) / sizeof(U64));
    record[0] = place;
    return sites_[site] = {site_count_++, reinterpret_cast<StrideVote*>(record + 1)};
}

U32 LiveProfile::declare_object(ObjectId object, U64 first_address) {
    // Within one page, an instruction nearly always keeps to one variable.
    const bool unnamed = (object & global_bit) != 0 && (object & unnamed_bit) != 0;
    const U64 offset = unnamed ? first_address % (U64{1} << page_shift) : 0;
    U32& number_plus_one = objects_plus_one_[offset << 32 | object];
    if (number_plus_one != 0) return number_plus_one;
    if ((object & heap_bit) != 0) {
        const std::span sites = subjects_.heap.sites_of(object);
        // Their records must come first.
        for (const U32 site : sites) declare_site(site);
        heap_records_.reserve(subjects_.heap.size());
        heap_records_[object & ~heap_bit] =
            append(ProfileRecord::heap, (sizeof(HeapBlocks) + sites.size() * sizeof(HeapCall)) / sizeof(U64));
        copy_heap_object(object);
    } else if ((object & global_bit) != 0) {
        const ObjectMap::Global global = subjects_.objects.global_of(object);
        const std::array words{declare_module_of(global.place + offset), global.bytes};
        std::ranges::copy(words, append(ProfileRecord::global, words.size()));
    } else {
        append(ProfileRecord::stack, 0);
    }
    return number_plus_one = ++object_count_;
}

U32 LiveProfile::declare_path(Path path) {
    const CallTree& tree = subjects_.paths;
    paths_.reserve(tree.size());
    for (Path shorter = path; shorter != empty_path && paths_[shorter] == 0; shorter = tree[shorter].caller)
        undeclared_.push(shorter);
    while (undeclared_.size() != 0) {
        const Path next = undeclared_.pop();
        const U32 site = declare_site(tree[next].site).number;
        U64* const record = append(ProfileRecord::path, 2);
        record[0] = paths_[tree[next].caller];
        record[1] = site;
        paths_[next] = ++path_count_;
    }
    return paths_[path];
}

U32 LiveProfile::declare_regions(U32 set) {
    const OpenRegions& regions = subjects_.regions;
    region_sets_.reserve(set + 1);
    for (U32 smaller = set; smaller != 0 && region_sets_[smaller] == 0; smaller = regions[smaller].outer)
        undeclared_.push(smaller);
    while (undeclared_.size() != 0) {
        const U32 next = undeclared_.pop();
        add_name_of(regions[next].region);
        U64* const record = append(ProfileRecord::region_set, 2);
        record[0] = region_sets_[regions[next].outer];
        record[1] = regions[next].region;
        region_sets_[next] = ++region_set_count_;
    }
    return region_sets_[set];
}

}  // namespace countersign::sim
