#pragma once

#include <string>

/// The keys of `Run::settings` that one part of countersign writes and another reads. A backend may add others, which
/// are only saved. A key that stands for a fact is present exactly when it holds.
namespace countersign::setting_key {

/// Why `auto` chose its backend.
inline constexpr const char* backend_choice = "backend_choice";
/// The running process that was counted, or the file that `eval` read.
inline constexpr const char* pid = "pid";
inline constexpr const char* file = "file";

/// How many CPUs the command could use. Runs that differ in it are not comparable, unless a model knows of both that
/// they neither asked nor started a thread.
inline constexpr const char* cpus = "cpus";
inline constexpr const char* ignores_cpus = "ignores_cpus";

/// From a model: the instructions that the program could use. Runs that differ in it are not comparable.
inline constexpr const char* instruction_set = "instruction_set";
/// The version of the model that predicted time. Times are comparable only within one.
inline constexpr const char* timing_model = "timing_model";
/// Facts from a model: each thread had first levels of its own; the program kept reading the clock.
inline constexpr const char* private_caches = "private_caches";
inline constexpr const char* watches_clock = "watches_clock";
/// The work that `backend` left out of its totals, for which a crosscheck excuses it.
inline std::string omitted_by(const std::string& backend) { return backend + "_omits"; }

/// From a backend that samples.
inline constexpr const char* period = "period";
inline constexpr const char* samples = "samples";
inline constexpr const char* lost_samples = "lost_samples";
inline constexpr const char* skid = "skid";
/// The one region whose samples are told apart.
inline constexpr const char* sampled_region = "sampled_region";

/// The part of the program that the run was cut down to, as "region solve". Runs that differ in it are not comparable.
inline constexpr const char* part = "part";

/// From a crosscheck. `left_running` is the fact that the program left processes running when it ended.
inline constexpr const char* rounds = "rounds";
inline constexpr const char* left_running = "left_running";
/// The event that the tool behind `backend` calls LLC misses.
inline std::string own_llc_misses_of(const std::string& backend) { return backend + "_llc_misses"; }

/// From an experiment: its name, the parameters that were not swept, those of its baseline, and its CPUs.
inline constexpr const char* experiment = "experiment";
inline constexpr const char* parameters = "parameters";
inline constexpr const char* baseline = "baseline";
inline constexpr const char* pinned_to = "pinned_to";

}  // namespace countersign::setting_key
