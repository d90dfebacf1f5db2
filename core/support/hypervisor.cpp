#include "files.hpp"
#include "machine.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace countersign {

bool under_hypervisor() {
#if defined(__x86_64__)
    // Asked once, since a hypervisor takes microseconds to answer.
    static const bool found = [] {
        unsigned features = 0;
        unsigned ignored = 0;
        constexpr unsigned hypervisor_bit = 1U << 31U;
        return __get_cpuid(1, &ignored, &ignored, &features, &ignored) != 0 && (features & hypervisor_bit) != 0;
    }();
    return found;
#else
    return first_line_of("/sys/hypervisor/type").has_value() ||
           first_line_of("/sys/class/dmi/id/sys_vendor").value_or("") == "QEMU";
#endif
}

}  // namespace countersign
