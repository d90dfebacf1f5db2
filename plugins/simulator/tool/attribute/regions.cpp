#include "regions.hpp"

namespace countersign::sim {
namespace {

struct RegionNames {
    StableList<const char*> all;
    HashMap<U32> numbers_plus_one;  ///< by hash
    Pool texts;

    const char* copy_of(const char* name, std::size_t bytes) {
        return static_cast<const char*>(VG_(memcpy)(texts.take<char>(bytes + 1), name, bytes));
    }
};

RegionNames& region_names() {
    static constinit RegionNames* names = nullptr;
    return *(names != nullptr ? names : names = create<RegionNames>());
}

}  // namespace

U32 region_named(const char* name, std::size_t bytes) {
    bytes = std::min(bytes, longest_region_name);
    U64 hash = 0;
    for (const char letter : std::span{name, bytes}) hash = mixed(hash, static_cast<U8>(letter));
    RegionNames& names = region_names();
    U32& number_plus_one = names.numbers_plus_one[hash >> 1];
    if (number_plus_one == 0) {
        names.all.push(names.copy_of(name, bytes));
        number_plus_one = static_cast<U32>(names.all.size());
    }
    return number_plus_one - 1;
}

U32 unnamed_region() {
    region_names().all.push(nullptr);
    return static_cast<U32>(region_names().all.size() - 1);
}

void name_region(U32 region, const char* name) {
    catch_up();
    region_names().all[region] = name_of_region(region_named(name, VG_(strlen)(name)));
    if (is_recording()) record({.kind = Change::Kind::name_region, .object = region});
}

const char* name_of_region(U32 region) { return region_names().all[region]; }

void mark_region(U32 region, bool begins, bool covers_process) {
    if (!is_recording()) return;
    record({.kind = begins ? Change::Kind::begin_region : Change::Kind::end_region,
            .size = covers_process ? 1U : 0U,
            .object = region});
}

}  // namespace countersign::sim
