#include "sample_log.hpp"

#include "support/region_signals.hpp"
#include "unwinder.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <ranges>

namespace countersign::perf {
namespace {

constexpr std::size_t most_exact_addresses = 65536;
constexpr std::uint64_t near_bytes = 65536;

// The layouts are those of perf_event_open(2), for `SampleLog::sample_type`.
struct SampleRecord {
    perf_event_header header;
    std::uint64_t id, instruction;
    std::uint32_t pid, thread;
    std::uint64_t time, data;
};
struct MappingRecord {
    perf_event_header header;
    std::uint32_t pid, thread;
    std::uint64_t start, length, file_offset;
    /// In place of these three there may be a build ID, after its size and three more bytes.
    std::uint64_t device, inode, generation;
    std::uint32_t protection, flags;
};
/// A fork or an exit. A change of name starts the same way.
struct TaskRecord {
    perf_event_header header;
    std::uint32_t pid, parent_pid, thread, parent_thread;
};
struct LostRecord {
    perf_event_header header;
    std::uint64_t id, count;
};
struct ThrottleRecord {
    perf_event_header header;
    std::uint64_t time, id;
};
/// Ends every record but a sample.
struct RecordTrailer {
    std::uint64_t time, id;
};

template <class Record>
Record decoded(std::string_view bytes) {
    Record record{};
    bytes.copy(reinterpret_cast<char*>(&record), sizeof record);
    return record;
}

std::uint64_t time_of(std::string_view record) {
    return decoded<perf_event_header>(record).type == PERF_RECORD_SAMPLE
               ? decoded<SampleRecord>(record).time
               : decoded<RecordTrailer>(record.substr(record.size() - sizeof(RecordTrailer))).time;
}

std::string mapped_name_in(std::string_view record) {
    const std::string_view padded = record.substr(std::min(sizeof(MappingRecord), record.size()));
    return std::string{padded.substr(0, padded.find('\0'))};
}

template <class Mappings>
const typename Mappings::value_type* mapping_at(const Mappings& mappings, std::uint64_t address) {
    const auto after = mappings.upper_bound(address);
    return after != mappings.begin() && address < std::prev(after)->second.end ? &*std::prev(after) : nullptr;
}

template <class Entry>
ModuleAddress place_in(const Entry& mapping, std::uint64_t address) {
    return {mapping.second.module, mapping.second.file_offset + (address - mapping.first)};
}

}  // namespace

SampleLog::SampleLog(std::size_t counters, std::optional<std::string> region) : region_{std::move(region)} {
    totals_.samples.resize(counters);
    totals_.exact_samples.resize(counters);
}

void SampleLog::add(std::string records) {
    std::string_view rest = buffers_.emplace_back(std::move(records));
    while (rest.size() >= sizeof(perf_event_header) + sizeof(RecordTrailer)) {
        const auto header = decoded<perf_event_header>(rest);
        if (header.size < sizeof header + sizeof(RecordTrailer) || header.size > rest.size()) return;
        const std::string_view record = rest.substr(0, header.size);
        pending_.push_back({time_of(record), record});
        // At once, while its process may still be there.
        if (header.type == PERF_RECORD_MMAP2) file_in(record);
        rest.remove_prefix(header.size);
    }
}

// A sample may be read before a mapping that another CPU recorded earlier, but at most one round before it.
void SampleLog::end_round() {
    std::ranges::stable_sort(pending_, {}, &Pending::time);
    const auto unsettled = std::ranges::upper_bound(pending_, settled_time_, {}, &Pending::time);
    if (!pending_.empty()) settled_time_ = std::max(settled_time_, pending_.back().time);
    std::for_each(pending_.begin(), unsettled, [&](const Pending& each) { apply(each.record); });
    pending_.erase(pending_.begin(), unsettled);
    for (; settled_buffers_ > 0; --settled_buffers_) buffers_.pop_front();
    settled_buffers_ = buffers_.size();
}

void SampleLog::apply(std::string_view record) {
    const auto task = decoded<TaskRecord>(record);
    switch (task.header.type) {
        case PERF_RECORD_SAMPLE:
            return apply_sample(record);
        case PERF_RECORD_MMAP2:
            return apply_mapping(record);
        case PERF_RECORD_COMM:
            if ((task.header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) processes_[task.pid] = {};
            return;
        case PERF_RECORD_FORK:
            if (Process& parent = processes_[task.parent_pid]; task.pid == task.parent_pid)
                ++parent.threads;
            else
                processes_[task.pid] = {.mappings = parent.mappings,
                                        .region_depths = {{0, parent.region_depths[0]},
                                                          {task.thread, parent.region_depths[task.parent_thread]}}};
            return;
        case PERF_RECORD_EXIT:
            processes_[task.pid].region_depths.erase(task.thread);
            // After a loss the count of threads may be too low, and the mappings still needed.
            if (--processes_[task.pid].threads <= 0 && totals_.lost == 0) processes_.erase(task.pid);
            return;
        case PERF_RECORD_LOST:
            if (const auto source = sources_.find(decoded<LostRecord>(record).id);
                source == sources_.end() || source->second.counts)
                totals_.lost += decoded<LostRecord>(record).count;
            return;
        case PERF_RECORD_LOST_SAMPLES:
            totals_.lost += decoded<std::uint64_t>(record.substr(sizeof(perf_event_header)));
            return;
        case PERF_RECORD_THROTTLE:
            if (const auto source = sources_.find(decoded<ThrottleRecord>(record).id);
                source != sources_.end() && source->second.counts)
                totals_.throttled.insert(source->second.counter);
            return;
        default:
            return;
    }
}

void SampleLog::apply_sample(std::string_view record) {
    const auto sample = decoded<SampleRecord>(record);
    const auto source = sources_.find(sample.id);
    if (source == sources_.end()) return;
    const auto [counter, counts, has_stacks] = source->second;
    Process& process = processes_[sample.pid];
    const bool in_kernel = (sample.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    const auto* mapping = mapping_at(process.mappings, sample.instruction);
    const ModuleAddress code = mapping != nullptr ? place_in(*mapping, sample.instruction)
                                                  : ModuleAddress{files_.named(in_kernel ? "[kernel]" : "[unknown]")};
    const bool is_in_region = region_ && process.region_depths[0] + process.region_depths[sample.thread] != 0;
    const SampleRows::Place place{code, is_in_region ? std::optional{0U} : std::nullopt,
                                  object_at(process, sample.data), counter};
    if (has_stacks)
        rows_.add_stack(place, call_in(process, record.substr(std::min(sizeof sample, record.size())), in_kernel));
    if (!counts) return;
    rows_.add_sample(place);
    ++totals_.samples[counter];
    if ((sample.header.misc & PERF_RECORD_MISC_EXACT_IP) != 0) ++totals_.exact_samples[counter];
}

SampleRows::Call SampleLog::call_in(const Process& process, std::string_view stack_record, bool in_kernel) {
    const UnwoundStack stack = unwind(stack_in(stack_record), [&](std::uint64_t address) -> SampledCode {
        const auto* mapping = mapping_at(process.mappings, address);
        if (mapping == nullptr || !mapping->second.is_code) return {};
        return {true, files_.rule_at(place_in(*mapping, address))};
    });
    SampleRows::Call call = stack.is_whole ? std::nullopt : rows_.omitted_call();
    // The kernel's work counts as called by the program's instruction.
    for (const std::uint64_t address : std::views::reverse(std::views::drop(stack.addresses, in_kernel ? 0 : 1))) {
        const auto* mapping = mapping_at(process.mappings, address);
        call = rows_.call_of(call, mapping != nullptr
                                       ? place_in(*mapping, address)
                                       : ModuleAddress{files_.named(address == 0 ? module_name::signal : "[unknown]")});
    }
    return call;
}

std::optional<std::uint32_t> SampleLog::file_in(std::string_view record) {
    const auto added = decoded<MappingRecord>(record);
    MappedFiles::Identity identity{mapped_name_in(record)};
    const std::string& name = identity.path;
    if (!name.starts_with('/') || name.starts_with("//") || name.ends_with(" (deleted)")) return std::nullopt;
    if (const std::string_view id = record.substr(offsetof(MappingRecord, device));
        (added.header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0)
        identity.build_id = id.substr(sizeof(std::uint32_t), static_cast<unsigned char>(id.front()));
    else
        identity.inode = added.inode;
    return files_.file(identity, added.pid, time_of(record));
}

void SampleLog::apply_mapping(std::string_view record) {
    if (record.size() <= sizeof(MappingRecord)) return;
    const auto added = decoded<MappingRecord>(record);
    if (const auto signal =
            region_ ? RegionSignal::in_mapping(added.length, added.protection, added.flags) : std::nullopt) {
        std::uint64_t& depth = processes_[added.pid].region_depths[signal->covers_process ? 0 : added.thread];
        depth = signal->begins ? depth + 1 : depth - std::min<std::uint64_t>(depth, 1);
        return;
    }
    const std::string name = mapped_name_in(record);
    auto& mappings = processes_[added.pid].mappings;
    const std::optional<std::uint32_t> file = file_in(record);
    const bool is_code = (added.protection & PROT_EXEC) != 0;
    Mapping mapping{.end = added.start + added.length,
                    .file_offset = file ? added.file_offset : added.start,
                    .module = file                                                  ? *file
                              : name.starts_with('[') && !name.starts_with("[anon") ? files_.named(name)
                              : is_code                                             ? files_.generated_by(added.pid)
                                                                                    : files_.named("[anonymous]"),
                    .kind = file                ? ObjectKind::global
                            : name == "[stack]" ? ObjectKind::stack
                                                : ObjectKind::heap,
                    .is_writable_file = file && (added.protection & PROT_WRITE) != 0,
                    .is_code = is_code};
    // The part of .bss that does not fit the file's last page is an anonymous mapping right behind it.
    if (const auto* before = mapping_at(mappings, added.start - 1);
        mapping.kind == ObjectKind::heap && !is_code && before != nullptr && before->second.is_writable_file) {
        const ModuleAddress continued = place_in(*before, added.start);
        mapping = {mapping.end, continued.offset, continued.module, ObjectKind::global};
    }
    // The kernel does not report unmapping, so a new mapping replaces whatever it overlaps.
    for (const std::uint64_t edge : {added.start, mapping.end})
        if (const auto* cut = mapping_at(mappings, edge); cut != nullptr && cut->first < edge) {
            Mapping upper = cut->second;
            upper.file_offset = place_in(*cut, edge).offset;
            mappings[cut->first].end = edge;
            mappings[edge] = upper;
        }
    mappings.erase(mappings.lower_bound(added.start), mappings.lower_bound(mapping.end));
    mappings[added.start] = mapping;
}

std::optional<std::uint32_t> SampleLog::object_at(const Process& process, std::uint64_t address) {
    const auto* mapping = address != 0 ? mapping_at(process.mappings, address) : nullptr;
    if (mapping == nullptr) return std::nullopt;
    const ObjectKind kind = mapping->second.kind;
    const ModuleAddress place = kind == ObjectKind::global ? place_in(*mapping, address) : ModuleAddress{};
    // A large global has a new address in every sample. To bound memory, one between two near ones joins them.
    if (objects_.size() >= most_exact_addresses && kind == ObjectKind::global && !objects_.contains({kind, place})) {
        const auto after = objects_.upper_bound({kind, place});
        const auto is_near = [&](const auto& known) {
            const auto& [known_kind, at] = known.first;
            return known_kind == kind && at.module == place.module &&
                   std::max(at.offset, place.offset) - std::min(at.offset, place.offset) < near_bytes;
        };
        if (after != objects_.begin() && after != objects_.end() && is_near(*after) && is_near(*std::prev(after)))
            return after->second;
    }
    return objects_.try_emplace({kind, place}, static_cast<std::uint32_t>(objects_.size())).first->second;
}

Profile SampleLog::profile() {
    Profile profile{.modules = files_.modules()};
    if (region_) profile.region_sets = {{*region_}};
    profile.objects.resize(objects_.size());
    for (const auto& [key, index] : objects_) {
        profile.objects[index].kind = key.first;
        if (key.first == ObjectKind::global) profile.objects[index].addresses = {key.second};
    }
    totals_.with_borrowed_stack = rows_.fill(profile, totals_.samples.size());
    return profile;
}

}  // namespace countersign::perf
