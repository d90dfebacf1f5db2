// Takes its arguments in pairs: `touch PAGES`, `begin REGION`, `end REGION`, `sleep SECONDS`, and `clear ADDRESS`,
// which writes 0 to one of the mock's registers, as another user of the PMU would.

#include <countersign/countersign.h>

#include "fresh_pages.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <cstdint>
#include <string>

namespace {

void touch(long pages) {
    constexpr long pages_at_once = 100;
    for (; pages > 0; pages -= pages_at_once) touch_fresh_pages(pages_at_once);
}

void clear_register(off_t address) {
    if (std::getenv("MOCK_INTEL_ROOT") == nullptr) std::abort();
    const int device = ::open(("/dev/cpu/" + std::to_string(::sched_getcpu()) + "/msr").c_str(), O_RDWR);
    const std::uint64_t zero = 0;
    if (::pwrite(device, &zero, sizeof zero, address) < 0) std::abort();
}

}  // namespace

int main(int argc, char** argv) {
    touch_fresh_pages(1);
    for (int i = 1; i + 1 < argc; i += 2) {
        const std::string_view step = argv[i];
        const long number = std::strtol(argv[i + 1], nullptr, 0);
        if (step == "touch") touch(number);
        if (step == "begin") countersign_region_begin(argv[i + 1]);
        if (step == "end") countersign_region_end(argv[i + 1]);
        if (step == "sleep") ::sleep(number);
        if (step == "clear") clear_register(number);
    }
}
