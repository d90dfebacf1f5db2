#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <span>
#include <vector>

namespace countersign::likwid {

/// One CPU's counters, and the threads that use them. Lockable.
class OwnedCpu {
public:
    OwnedCpu();
    /// LIKWID stops a CPU's counters to read them and then restores what it found, so two readers could leave them off.
    void lock();
    void unlock();

    /// The thread that was last given this CPU, and the one that last read it.
    pid_t owner = 0;
    pid_t last_reader = 0;

private:
    pthread_mutex_t mutex_{};
};

/// Gives threads a CPU each, as far as there are enough. Forked children share the table.
class CpuOwners {
public:
    explicit CpuOwners(std::vector<int> cpus);
    CpuOwners(const CpuOwners&) = delete;
    CpuOwners& operator=(const CpuOwners&) = delete;
    ~CpuOwners();

    /// Pins the calling thread, where it is if nobody else is, and returns that CPU's index. Throws Error.
    int take();
    void leave(int index, pid_t thread);
    OwnedCpu& operator[](int index) { return owned_[index]; }
    [[nodiscard]] int cpu(int index) const { return cpus_[index]; }

private:
    std::vector<int> cpus_;
    std::span<OwnedCpu> owned_;
    pid_t main_thread_;
};

}  // namespace countersign::likwid
