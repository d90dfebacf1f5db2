#include "layout.hpp"

namespace countersign::sim {

void Layout::begin(Trace trace, const Requests& l1_misses) {
    trace_ = trace;
    samples_ = sampler_.take(trace);
    distances_.make_room(l1_misses.size);
    Request* end = kept_misses_.begin();
    for (const Request& miss : l1_misses) {
        const Kind kind = miss.what.kind();
        *end = miss;
        end += both(both(kind != Kind::fetch, kind != Kind::flush), distances_.keeps(miss.address)) ? 1 : 0;
    }
    reuses_ = {kept_misses_.begin(), end};
}

void Layout::find_objects_before(U32 position) {
    for (; !samples_.empty() && samples_.front().position < position; samples_ = samples_.subspan(1))
        add_access(samples_.front());
    for (; !reuses_.empty() && reuses_.front().position < position; reuses_ = reuses_.subspan(1))
        add_reuse(reuses_.front().address);
}

void Layout::finish() {
    follower_.settle_all();
    for (U32 site = 0; site < last_by_site_.size(); ++site)
        if (ObjectAccesses* const last = std::exchange(last_by_site_[site], nullptr))
            last->count -= sampler_.unspent(site);
    profile_.update_heap();
}

void Layout::add_access(AccessSampler::Sample sample) {
    const Entry step = trace_.entries[sample.position];
    const auto site = static_cast<U32>(trace_.sites[sample.position]);
    const U64 address = entry::address_of(step);
    last_by_site_.reserve(site + 1);
    last_by_site_[site] = nullptr;
    const U64 start = subjects_.objects.start_of(address);
    if (start == 0) return;
    // Blocks of a pool may share a granule.
    const ObjectId object = subjects_.objects.object_at(start);
    if (object == unknown_object) return;
    Accesses& accesses = accesses_[U64{site} << 32 | object];
    if (accesses.saved == nullptr)
        std::tie(accesses.saved, accesses.number) =
            profile_.add_accesses(site, object, static_cast<U32>(entry::size_less_one.read(step)) + 1, address - start);
    last_by_site_[site] = accesses.saved;
    accesses.saved->count += sample.weight;
    accesses.saved->offsets.add(address - start);
    // Most instructions of a large program are hardly run, and their progression will do.
    constexpr U64 least_for_offsets = 256;
    if (accesses.saved->offsets.step != 0 && accesses.saved->count >= least_for_offsets)
        add_offset(accesses, address - start, sample.weight);
}

void Layout::add_offset(Accesses& accesses, U64 offset, U32 weight) {
    constexpr U64 size = std::tuple_size_v<OffsetSample>;
    if (accesses.offsets == nullptr) accesses.offsets = profile_.add_offsets(accesses.number, offset);
    // It takes its share of the places, rounded by lot.
    accesses.offsets_weight += weight;
    random_ = mixed(random_, 1);
    const auto lot = static_cast<U64>(__uint128_t{random_} * accesses.offsets_weight >> 64);
    const U64 places = (size * weight + lot) / accesses.offsets_weight;
    const U64 first = mixed(random_, 2) >> 32;
    for (U64 place = first; place < first + places; ++place) (*accesses.offsets)[place % size] = offset;
}

void Layout::add_reuse(U64 address) {
    ObjectId object = subjects_.objects.object_at(address);
    // Such a page may hold several variables.
    if ((object & unnamed_bit) != 0) object = unknown_object;
    ReusesByClass*& counts = reuses_by_object_[object];
    if (counts == nullptr) counts = profile_.add_reuses(object);
    (*counts)[distances_.take(address)] += distances_.weight();
}

}  // namespace countersign::sim
