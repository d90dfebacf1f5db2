#include "cpu_owners.hpp"

#include <countersign/error.hpp>
#include "support/affinity.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <mutex>

namespace countersign::likwid {

OwnedCpu::OwnedCpu() {
    pthread_mutexattr_t attributes;
    ::pthread_mutexattr_init(&attributes);
    ::pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    ::pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    ::pthread_mutex_init(&mutex_, &attributes);
    ::pthread_mutexattr_destroy(&attributes);
}

void OwnedCpu::lock() {
    if (::pthread_mutex_lock(&mutex_) == EOWNERDEAD) ::pthread_mutex_consistent(&mutex_);
}

void OwnedCpu::unlock() { ::pthread_mutex_unlock(&mutex_); }

CpuOwners::CpuOwners(std::vector<int> cpus) : cpus_{std::move(cpus)}, main_thread_{::getpid()} {
    // One more than there are CPUs: the last one's lock guards the owners of all.
    const std::size_t count = cpus_.size() + 1;
    void* memory = ::mmap(nullptr, count * sizeof(OwnedCpu), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw os_error("cannot share LIKWID's counters among threads", errno);
    owned_ = {static_cast<OwnedCpu*>(memory), count};
    std::uninitialized_default_construct(owned_.begin(), owned_.end());
}

CpuOwners::~CpuOwners() { ::munmap(owned_.data(), owned_.size_bytes()); }

int CpuOwners::take() {
    const std::scoped_lock lock{owned_.back()};
    const pid_t thread = ::gettid();
    const int current_cpu = ::sched_getcpu();
    // The main thread is the best company, as it is the most likely to be waiting for the others.
    const auto crowding = [&](int index) {
        const pid_t owner = owned_[index].owner;
        const bool is_free = owner == 0 || owner == thread || (::kill(owner, 0) != 0 && errno == ESRCH);
        return std::pair{is_free ? 0 : owner == main_thread_ ? 1 : 2, cpus_[index] != current_cpu};
    };
    int best = 0;
    for (int index = 1; index < std::ssize(cpus_); ++index)
        if (crowding(index) < crowding(best)) best = index;
    if (!confine_to({&cpus_[best], 1}))
        throw os_error("cannot pin a thread to CPU " + std::to_string(cpus_[best]), errno, "use -b perf_event");
    owned_[best].owner = thread;
    return best;
}

void CpuOwners::leave(int index, pid_t thread) {
    const std::scoped_lock lock{owned_.back()};
    if (owned_[index].owner == thread) owned_[index].owner = 0;
}

}  // namespace countersign::likwid
