#include "event_set.hpp"

#include "support/default_backends.hpp"
#include "support/pmu_checks.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <sstream>

namespace countersign::papi {
namespace {

void require(int code, const std::string& action) {
    if (code == PAPI_OK) return;
    static const std::map<int, std::string> remedies{

        {PAPI_ENOEVNT, "`papi_avail` and `papi_native_avail` list PAPI's names for this CPU"},
        {PAPI_EISRUN, "PAPI runs one event set in a thread, so count the same events throughout or use -b perf_event"}};
    const char* text = PAPI_strerror(code);
    const std::string reason =
        "PAPI cannot " + action + ": " + (text != nullptr ? text : "error " + std::to_string(code));
    if (code == PAPI_EPERM)
        throw Error{or_simulate(
            reason,
            "check kernel.perf_event_paranoid (2 allows user space, 1 the kernel too) and the security policy")};
    throw Error{reason, remedies.contains(code) ? remedies.at(code) : "use -b perf_event"};
}

int cpu_component() { return std::max(0, PAPI_get_component_index("perf_event")); }

}  // namespace

std::string event_name(const Counter& counter) {
    static const std::map<std::string, std::string> kernel_names{{"instructions", "perf::INSTRUCTIONS"},
                                                                 {"cycles", "perf::CYCLES"},
                                                                 {"branches", "perf::BRANCH-INSTRUCTIONS"},
                                                                 {"branch_misses", "perf::BRANCH-MISSES"},
                                                                 {"task_clock", "perf::TASK-CLOCK"},
                                                                 {"page_faults", "perf::PAGE-FAULTS"},
                                                                 {"context_switches", "perf::CONTEXT-SWITCHES"}};
    if (!counter.encoding && counter.name.starts_with("PAPI_")) return counter.name;
    std::ostringstream name;
    name.imbue(std::locale::classic());
    if (counter.encoding)
        name << "perf_raw::r" << std::hex << counter.encoding->config;
    else
        name << (kernel_names.contains(counter.name) ? kernel_names.at(counter.name) : counter.name);
    name << ":u=" << (counter.privilege != Privilege::kernel) << ":k=" << (counter.privilege != Privilege::user);
    return name.str();
}

std::vector<std::string> distinct_names(std::span<const Counter> counters) {
    std::vector<std::string> names;
    for (const Counter& counter : counters)
        if (std::string name = event_name(counter); std::ranges::count(names, name) == 0)
            names.push_back(std::move(name));
    return names;
}

void initialise() {
    static std::mutex mutex;
    static pid_t initialised_in = 0;
    const std::scoped_lock lock{mutex};
    if (initialised_in == ::getpid() && PAPI_is_initialized() != PAPI_NOT_INITED) return;
    if (const int version = PAPI_library_init(PAPI_VER_CURRENT); version != PAPI_VER_CURRENT)
        throw Error{"PAPI does not start (code " + std::to_string(version) + ")",
                    "build countersign against the PAPI that is installed"};
    // Kernel thread ids, because a pthread_t is reused as soon as its thread has been joined.
    require(PAPI_thread_init([] { return static_cast<unsigned long>(::gettid()); }), "follow threads");
    if (const PAPI_component_info_t* component = PAPI_get_component_info(cpu_component()); component->disabled != 0)
        throw Error{
            simulate_instead(std::string{"PAPI finds no CPU counters here ("} + component->disabled_reason + ")",
                             "-b perf_event on a PMU that is newer than PAPI")};
    initialised_in = ::getpid();
}

EventSet::EventSet(Privilege privilege) : handle_{PAPI_NULL}, process_{::getpid()} {
    initialise();
    require(PAPI_create_eventset(&handle_), "create an event set");
    require(PAPI_assign_eventset_component(handle_, cpu_component()), "create an event set");
    PAPI_option_t option{};
    option.domain.eventset = handle_;
    option.domain.domain =
        (privilege != Privilege::kernel ? PAPI_DOM_USER : 0) | (privilege != Privilege::user ? PAPI_DOM_KERNEL : 0);
    // PAPI checks the domain by opening the instruction counter, which every PMU has.
    const int code = PAPI_set_opt(PAPI_DOMAIN, &option);
    if (code == PAPI_ENOEVNT) throw Error{no_pmu("PAPI")};
    require(code, "count " + std::string{name_of(privilege)} + " code");
}

EventSet::~EventSet() {
    // A forked child would stop its parent's counters, and a handle is dangling after the program's own PAPI_shutdown.
    if (process_ != ::getpid() || PAPI_is_initialized() == PAPI_NOT_INITED) return;
    PAPI_stop(handle_, counts_.data());
    PAPI_cleanup_eventset(handle_);
    PAPI_destroy_eventset(&handle_);
}

void EventSet::attach(pid_t pid) const {
    // Any other set is pinned to the PMU, and does not ask the kernel for how long it ran.
    require(PAPI_multiplex_init(), "multiplex");
    require(PAPI_set_multiplex(handle_), "multiplex");
    PAPI_option_t option{};
    option.inherit = {.eventset = handle_, .inherit = PAPI_INHERIT_ALL};
    require(PAPI_set_opt(PAPI_INHERIT, &option), "follow child processes");
    require(PAPI_attach(handle_, pid), "attach to the program");
}

void EventSet::add(const std::string& name) {
    require(PAPI_add_named_event(handle_, name.c_str()), "count " + name);
    counts_.push_back(0);
}

bool EventSet::add_if_it_fits(const std::string& name) {
    const int code = PAPI_add_named_event(handle_, name.c_str());
    // The kernel refuses a group that can never fit with EINVAL.
    if (!counts_.empty() && (code == PAPI_ECNFLCT || code == PAPI_ECOUNT || code == PAPI_EINVAL)) return false;
    require(code, "count " + name);
    counts_.push_back(0);
    return true;
}

void EventSet::start() const { require(PAPI_start(handle_), "start counting"); }

}  // namespace countersign::papi
