#include <countersign/catalog.hpp>

#include <fmt/core.h>

namespace countersign {

std::string starter_cpu_file(const CpuIdentity& identity, const std::string& base) {
    const bool arm = identity.vendor.empty();
    const std::string name = arm ? fmt::format("arm-{:x}-{:x}", identity.implementer, identity.part)
                                 : fmt::format("x86-{:x}-{:x}", identity.family, identity.model);
    return fmt::format(R"(cpu: {0}
match: {1}
extends: {3}  # its nearest relative in `countersign list cpus` may have all the events already
# counters: 4
events:             # from the vendor's event list; `countersign check FILE` finds mistakes
  # MY_LLC_MISS: {{event: 0x00{2}}}
portable:           # `countersign list events portable` shows what each name must count
  # llc.misses: MY_LLC_MISS
)",
                       name, match_text(identity), arm ? "" : ", umask: 0x00", base);
}

}  // namespace countersign
