#include "simulated_run.hpp"

#include "events.hpp"
#include "model/vector/vector.hpp"
#include "named_allocators.hpp"
#include "outcome.hpp"
#include "shared_profiles.hpp"
#include "support/files.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"
#include "timing.hpp"
#include "tool/arch/arch.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <valgrind.h>

#include <fstream>

namespace countersign::sim {
namespace {

/// The second-level TLB of most x86 cores of the last ten years, or a little smaller.
constexpr Shape dtlb_shape{.sets = 128, .ways = 12, .line_bytes = 1U << page_shift};

Shape shape_of(std::string_view level, const std::optional<CacheGeometry>& cache) {
    if (!cache) throw Error{"the size of cache " + std::string{level} + " is not known", "give it with --cache"};
    validate(level, *cache);
    return {static_cast<U32>(cache->sets()), cache->ways, cache->line_bytes};
}

ModelConfig model_for(const Plan& plan, CounterMask wanted, bool with_profile) {
    ModelConfig model{.l1i = shape_of("l1i", plan.caches.l1i),
                      .l1d = shape_of("l1d", plan.caches.l1d),
                      .l2 = shape_of("l2", plan.caches.l2),
                      .llc = shape_of("llc", plan.caches.llc),
                      .dtlb = dtlb_shape,
                      .address_bits = arch::address_bits,
                      .scatter_pages = plan.pages == Pages::scattered,
                      .use_vectors = host_has_vectors()};
    for (bool ModelConfig::* analysis : {&ModelConfig::find_causes, &ModelConfig::find_strides,
                                         &ModelConfig::model_dtlb, &ModelConfig::predict_time}) {
        ModelConfig with = model;
        with.*analysis = true;
        if ((available_counters(with) & ~available_counters(model) & wanted) != 0) model = with;
    }
    if (model.predict_time) model.timing = timing_parameters(plan);
    // A site needs more samples than a total.
    if (environment_variable("COUNTERSIGN_TIME_EVERYTHING").empty()) model.sample_spacing = with_profile ? 1 : 3;
    return model;
}

/// This is no case for `why_unavailable`, as markers and counters use the backend from inside a simulation.
void refuse_nested_simulation() {
    if (VALGRIND_DO_CLIENT_REQUEST_EXPR(0, available_counters_request, 0, 0, 0, 0, 0) != 0)
        throw Error{"this countersign is itself running under the simulator, which cannot simulate itself",
                    "run it on its own, or give the outer countersign -b perf_event"};
}

class SimulatedRun : public Counting {
public:
    SimulatedRun(const Plan& plan, bool with_profile) : counters_{counters_of(plan)} {
        CounterMask wanted = 0;
        for (const CounterMask counters : counters_) wanted |= counters;
        exchange_.model = model_for(plan, wanted, with_profile);
        exchange_.unfinished = 1;
        exchange_.attributed = with_profile ? wanted & ~bit_of(variance_counter) : 0;
        exchange_.attributes_by_thread = plan.per_thread;
        exchange_.samples_layout = environment_variable("COUNTERSIGN_EXACT_LAYOUT").empty();
        exchange_.profile_store = -1;
        name_allocators(exchange_, plan.allocators);
        if (struct stat mounts{}; with_profile && ::stat("/proc/self/ns/mnt", &mounts) == 0)
            exchange_.mount_namespace = mounts.st_ino;
        if (with_profile) profiles_.emplace(exchange_);
        exchange_.check_translations = !environment_variable("COUNTERSIGN_CHECK_TRANSLATIONS").empty();
        exchange_.use_vex_optimiser = !environment_variable("COUNTERSIGN_VEX_OPTIMISER").empty();
    }

    void prepare(Launch& launch) override {
        folder_ = launch.scratch;
        program_ = launch.executable;
        const std::string path = folder_ + '/' + exchange_file;
        file_ = Descriptor{::open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)};
        if (!file_) throw os_error("cannot create " + path, errno, "set TMPDIR to a folder with room");
        write_all(file_.get(), {reinterpret_cast<const char*>(&exchange_), sizeof exchange_}, path);

        std::vector<std::string> arguments{
            tool_path(),
            "--tool=countersign",
            "--command-line-only=yes",
            "--quiet",
            "--log-fd=-1",
            "--vgdb=no",
            "--sanity-level=0",
            "--fair-sched=try",
            "--trace-children=yes",
            "--main-stacksize=34359738368",  // room for any `ulimit -s` that the program may set
            "--run-folder=" + folder_,
            "--argv0=" + launch.arguments.at(0),
            "--",
            program_};
        arguments.insert(arguments.end(), launch.arguments.begin() + 1, launch.arguments.end());
        launch.arguments = std::move(arguments);
        launch.executable = launch.environment["VALGRIND_LAUNCHER"] = tool_path();

        // How long a runtime spins before it sleeps depends on the machine, and the two take different paths.
        const std::string chosen = environment_variable("OMP_WAIT_POLICY");
        wait_policy_ =
            launch.environment.try_emplace("OMP_WAIT_POLICY", chosen.empty() ? "passive" : chosen).first->second;
    }

    std::vector<countersign::Tally> read() override {
        if (!finished_) refresh();
        read_live_ |= !finished_;
        std::vector<countersign::Tally> tallies;
        tallies.reserve(counters_.size());
        for (const CounterMask counters : counters_) tallies.push_back({.count = sum_of(exchange_.totals, counters)});
        return tallies;
    }

    Outcome finish(int exit_status) override {
        refresh();
        finished_ = true;
        // From here on, whatever a lingering process execs runs natively.
        ::unlink((folder_ + '/' + exchange_file).c_str());
        Outcome outcome = outcome_of({exchange_, program_, exit_status}, counters_.size());
        if (read_live_)
            outcome.caveats.emplace_back(
                "the timeline's times are the simulation's, which is much slower than a real run");
        if (exchange_.threads_started != 0) outcome.settings["omp_wait_policy"] = wait_policy_;
        if (profiles_ && outcome.missing.empty()) outcome.profile = profiles_->read(exchange_, folder_, counters_);
        if (outcome.missing.empty()) outcome.regions = counted_regions();
        return outcome;
    }

private:
    /// Those that Callgrind's client requests mark, in the order in which they first ended.
    [[nodiscard]] std::vector<BackendRegion> counted_regions() const {
        std::vector<BackendRegion> regions;
        std::map<std::string, std::size_t> indexes;
        std::ifstream file{folder_ + '/' + counted_regions_file, std::ios::binary};
        for (CountedRegion counted{}; file.read(reinterpret_cast<char*>(&counted), sizeof counted);) {
            const auto [known, is_new] = indexes.try_emplace(text_of(counted.name), regions.size());
            if (is_new) regions.push_back({known->first, 0, std::vector<countersign::Tally>(counters_.size())});
            BackendRegion& region = regions[known->second];
            region.calls += counted.calls;
            for (std::size_t i = 0; i < counters_.size(); ++i)
                region.tallies[i].count += sum_of(counted.counts, counters_[i]);
        }
        return regions;
    }

    void refresh() {
        if (::pread(file_.get(), &exchange_, sizeof exchange_, 0) != sizeof exchange_)
            throw Error{"the simulator's counts in " + folder_ + " were destroyed while the program ran"};
    }

    std::vector<CounterMask> counters_;
    Exchange exchange_{};
    std::optional<SharedProfiles> profiles_;
    Descriptor file_;
    std::string folder_;
    std::string program_;
    std::string wait_policy_;
    bool read_live_ = false;
    bool finished_ = false;
};

}  // namespace

std::string tool_path() { return helper_path("simulator"); }

std::unique_ptr<Counting> simulated_run(const Plan& plan, bool with_profile) {
    refuse_nested_simulation();
    return std::make_unique<SimulatedRun>(plan, with_profile);
}

}  // namespace countersign::sim
