#include "sites.hpp"

#include "model/paths/call_tree.hpp"
#include "tool/system/kept_files.hpp"

namespace countersign::sim {
namespace {

constexpr U64 most_modules = U64{1} << (64 - place_offset_bits);

struct Modules {
    StableList<Module> all;
    /// By device and inode.
    HashMap<U64> latest;
    HashMap<U32> site_numbers_plus_one;
    StableList<Place> sites;
};
constinit Modules* modules = nullptr;

/// Null for memory, which a JIT may map as a file so as to see it twice.
const NSegment* file_mapping_at(U64 address) {
    const NSegment* const mapping = VG_(am_find_nsegment)(address);
    const char* const path = mapping != nullptr && mapping->kind == SkFileC ? VG_(am_get_filename)(mapping) : nullptr;
    return path != nullptr && after_prefix(path, "/memfd:") == nullptr ? mapping : nullptr;
}

U64 module_of(const NSegment& mapping, bool may_have_changed) {
    U64& number = modules->latest[mixed(mapping.dev, mapping.ino)];
    if (number != generated_code && !may_have_changed) return number;
    const char* const path = VG_(am_get_filename)(&mapping);
    const FileIdentity identity = is_recording() ? keep_file(path, mapping) : FileIdentity{};
    if (number != generated_code && modules->all[number].identity == identity) return number;
    if (modules->all.size() == most_modules) return number = generated_code;
    modules->all.push({VG_(strdup)("module", path), identity});
    return number = modules->all.size() - 1;
}

void add_site_of_no_code(const char* name) {
    modules->sites.push(place_in(modules->all.size(), 0));
    modules->all.push({name});
}

}  // namespace

void start_sites() {
    modules = create<Modules>();
    modules->all.push({module_name::generated_code});
    static_assert(omitted_calls_site == 0 && signal_site == 1);
    add_site_of_no_code(module_name::omitted_calls);
    add_site_of_no_code(module_name::signal);
}

void check_module_at(U64 address) {
    if (const NSegment* const mapping = file_mapping_at(address)) module_of(*mapping, true);
}

Place place_of_code(U64 address) {
    const NSegment* const mapping = file_mapping_at(address);
    const U64 module = mapping != nullptr ? module_of(*mapping, false) : generated_code;
    if (module == generated_code) return place_in(generated_code, entry::address.read(address));
    return place_in(module, static_cast<U64>(mapping->offset) + (address - mapping->start));
}

U32 site_at(U64 address) {
    const Place place = place_of_code(address);
    U32& number_plus_one = modules->site_numbers_plus_one[place];
    if (number_plus_one == 0) {
        modules->sites.push(place);
        number_plus_one = static_cast<U32>(modules->sites.size());
    }
    return number_plus_one - 1;
}

Place place_of_site(U32 site) { return modules->sites[site]; }

const Module& module_numbered(U64 number) { return modules->all[number]; }

}  // namespace countersign::sim
