#include "vfork.hpp"

#include <linux/mman.h>
#include <linux/sched.h>

namespace countersign::sim {
namespace {

/// Shared between a parent and one child.
struct Report {
    struct Word {
        U64 address;
        std::array<U8, sizeof(U64)> bytes;
        U8 written;  ///< a bit for each byte
    };

    bool is_only_for_stack;
    std::size_t count;
    std::array<Word, std::size_t{1} << 20> words;
};

constinit Report* from_next_child = nullptr;
constinit Report* to_parent = nullptr;

class VforkStores final : public Analysis {
public:
    [[nodiscard]] Sites needed_sites() const override { return Sites::none; }

    void take(Trace trace, const Hierarchy& /*model*/, const Charges& /*charges*/,
              std::span<const Change> /*changes*/) override {
        if (to_parent == nullptr) return;
        for (const Entry step : std::span{trace.entries, trace.size})
            if (writes(entry::kind_of(step))) add(entry::address_of(step), entry::last_address_of(step) + 1);
    }

    void add(U64 start, U64 end) {
        for (U64 byte = start; byte < end; ++byte)
            written_[byte / sizeof(U64)] |= static_cast<U8>(1U << byte % sizeof(U64));
    }

    void save() override {
        if (to_parent == nullptr) return;
        Report& report = *to_parent;
        report.count = 0;
        written_.for_each([&](U64 word, U8 written) {
            const U64 address = word * sizeof(U64);
            if (!is_readable(address, sizeof(U64))) return;
            if (report.count == report.words.size())
                fail("the child of a vfork changed more than 8 MiB of its parent's memory",
                     "use fork, or -b perf_event");
            report.words[report.count++] = {address, *pointer_to<std::array<U8, sizeof(U64)>>(address), written};
        });
    }

    /// It keeps its findings, since an exec may fail and the parent waits for the last.
    void forget() override {}
    void clear() { written_ = {}; }

private:
    HashMap<U8> written_;
};
constinit VforkStores* stores = nullptr;

void note_store_by_kernel(CorePart part, ThreadId /*thread*/, Addr start, SizeT bytes) {
    if (to_parent == nullptr || part != Vg_CoreSysCall) return;
    catch_up();
    stores->add(start, start + bytes);
}

void repeat_stores(const Report& report, U64 sp) {
    constexpr U64 callers_bytes = 65536;
    for (const auto& [address, bytes, written] : std::span{report.words.data(), report.count}) {
        if ((report.is_only_for_stack && address - sp >= callers_bytes) || !is_writable(address, sizeof(U64))) continue;
        for (unsigned i = 0; i < bytes.size(); ++i) {
            U8& target = *pointer_to<U8>(address + i);
            if ((written >> i & 1U) != 0 && target != bytes[i]) target = bytes[i];
        }
    }
}

}  // namespace

Analysis* start_vfork_stores() { return stores = create<VforkStores>(); }

void before_clone(UWord flags) {
    if ((flags & (CLONE_VM | CLONE_VFORK)) != (CLONE_VM | CLONE_VFORK)) return;
    const long address = system_call(SYS_mmap, 0, sizeof(Report), PROT_READ | PROT_WRITE,
                                     MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0) fail("it ran out of memory", "raise `ulimit -v`");
    from_next_child = pointer_to<Report>(static_cast<U64>(address));
}

void in_cloned_child() {
    to_parent = std::exchange(from_next_child, nullptr);
    stores->clear();
    if (to_parent != nullptr) VG_(track_post_mem_write)(note_store_by_kernel);
}

void after_clone(ThreadId thread) {
    if (from_next_child == nullptr) return;
    repeat_stores(*from_next_child, VG_(get_SP)(thread));
    system_call(SYS_munmap, std::exchange(from_next_child, nullptr), sizeof(Report));
}

void note_memory_of_its_own() {
    if (to_parent != nullptr) to_parent->is_only_for_stack = true;
}

}  // namespace countersign::sim
