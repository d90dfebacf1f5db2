#include "shipped.hpp"

#include "config/events.hpp"

#include <fmt/core.h>

#ifdef HAVE_LIBPFM
#include <perfmon/pfmlib.h>
#endif

#include <set>

namespace countersign::testing {
namespace {

#ifdef HAVE_LIBPFM
/// Parts of our names, and what libpfm4 writes for them on some CPU.
constexpr auto libpfm_respellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"INST_RETIRED.ANY", "INST_RETIRED.ANY_P"},
    {"UNHALTED.THREAD", "UNHALTED.THREAD_P"},
    {"CPU_CLK_UNHALTED.REF_TSC", "UNHALTED_REFERENCE_CYCLES"},
    {"CPU_CLK_UNHALTED.REF", "UNHALTED_REFERENCE_CYCLES"},
    {"LLC_", "L3_"},
    {"LONGEST_LAT", "L3_LAT"},
    {".REFERENCE", ".REFERENCES"},
    {"_GT_", ":ldlat="},
    {"THRESHOLD_", "THRESHOLD:ldlat="},
    {"LOAD_LATENCY:", "LATENCY_ABOVE_THRESHOLD:"},
    {"ALL_RFO", "RFO_ANY"},
    {"DEMAND_DATA_RD_HIT", "ALL_DEMAND_RD_HIT"},
    {"XSNP_NO_FWD", "XSNP_HIT"},
    {"XSNP_FWD", "XSNP_HITM"},
    {"OCR.DEMAND_DATA_RD.", "OCR.DEMAND_DATA_RD_"},
    {"OCR.DEMAND_RFO.", "OCR.DEMAND_RFO_"},
    {"RESPONSE_0.DEMAND_", "RESPONSE_0.DMND_"},
    {"ex_ret_instr", "RETIRED_INSTRUCTIONS"},
    {"ex_ret_brn_misp", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED"},
    {"ex_ret_brn", "RETIRED_BRANCH_INSTRUCTIONS"},
    {"ls_not_halted_cyc", "CYCLES_NOT_IN_HALT"},
    {"ic_cache_fill_l2", "INSTRUCTION_CACHE_REFILLS_FROM_L2"},
    {"ic_cache_fill_sys", "INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM"},
    {"ls_refills_from_sys", "DATA_CACHE_REFILLS_FROM_SYSTEM"},
    {"ls_dmnd_fills_from_sys", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM"},
    {"ls_any_fills_from_sys", "ANY_DATA_CACHE_FILLS_FROM_SYSTEM"},
    {"ls_mabresp_lcl_l2", "MABRESP_LCL_L2"},
    {"local_l2", "LCL_L2"},
    {"_local", "_LCL"},
    {"_remote", "_RMT"},
    {"near_cache", "NEAR_CACHE_NEAR_FAR"},
    {"far_cache", "FAR_CACHE_NEAR_FAR"},
    {"alternate_memories", "ALT_MEM_NEAR_FAR"},
    {"beyond_local_caches", "LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_CACHE:LS_MABRESP_RMT_DRAM"},
    {"beyond_l2", "LS_MABRESP_LCL_CACHE:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_CACHE:LS_MABRESP_RMT_DRAM"},
    {"beyond_l2", "INT_CACHE:beyond_ccx"},
    {"beyond_l2", "LOCAL_CCX:beyond_ccx"},
    {"beyond_ccx", "EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:MEM_IO_RMT"},
    {"beyond_ccx", "NEAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:FAR_CACHE_NEAR_FAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR"},
});

/// libpfm4's `config` and `config1` for one of our events, under any of the spellings that it might have there.
std::optional<std::pair<std::uint64_t, std::uint64_t>> libpfm_encoding(const std::string& pmu,
                                                                       const std::string& name) {
    std::vector<std::string> spellings{name};
    for (const auto& [ours, theirs] : libpfm_respellings)
        for (std::string spelling : std::vector{spellings})
            if (const auto at = spelling.find(ours); at != std::string::npos)
                spellings.push_back(spelling.replace(at, ours.size(), theirs));
    for (const std::string& spelling : spellings) {
        std::array<std::uint64_t, 4> codes{};
        pfm_pmu_encode_arg_t argument{.codes = codes.data(), .size = sizeof(argument), .count = codes.size()};
        if (pfm_get_os_event_encoding((pmu + "::" + spelling).c_str(), PFM_PLM3, PFM_OS_NONE, &argument) != PFM_SUCCESS)
            continue;
        constexpr std::uint64_t control_bits = 0x530000ULL | 3ULL << 40U;
        return std::pair{codes[0] & ~control_bits, codes[1]};
    }
    return std::nullopt;
}

TEST(ShippedCpus, EncodeEventsAsLibpfmDoesExceptWhereItDiffersFromIntel) {
    ::setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    if (pfm_initialize() != PFM_SUCCESS || !libpfm_encoding("skl", "L1D.REPLACEMENT"))
        GTEST_SKIP() << "this libpfm4 has no x86 tables";
    // docs/cpus.md explains each. libpfm4's code must be just the one given there.
    using Difference = std::pair<std::string, std::uint64_t>;
    const std::set<Difference> explained{{"nhm BR_INST_RETIRED.ALL_BRANCHES", 0xc4},
                                         {"nhm_ex BR_INST_RETIRED.ALL_BRANCHES", 0xc4},
                                         {"wsm BR_INST_RETIRED.ALL_BRANCHES", 0xc4},
                                         {"wsm_dp BR_INST_RETIRED.ALL_BRANCHES", 0xc4},
                                         {"wsm BR_MISP_RETIRED.ALL_BRANCHES", 0xc5},
                                         {"wsm_dp BR_MISP_RETIRED.ALL_BRANCHES", 0xc5},
                                         {"wsm INST_RETIRED.ANY", 0x1c0},
                                         {"wsm_dp INST_RETIRED.ANY", 0x1c0},
                                         {"snb BR_INST_RETIRED.ALL_BRANCHES", 0x4c4},
                                         {"snb_ep BR_INST_RETIRED.ALL_BRANCHES", 0x4c4},
                                         {"snb BR_MISP_RETIRED.ALL_BRANCHES", 0x4c5},
                                         {"snb_ep BR_MISP_RETIRED.ALL_BRANCHES", 0x4c5},
                                         {"snb LONGEST_LAT_CACHE.MISS", 0x12e},
                                         {"snb_ep LONGEST_LAT_CACHE.MISS", 0x12e},
                                         {"snb LONGEST_LAT_CACHE.REFERENCE", 0x22e},
                                         {"snb_ep LONGEST_LAT_CACHE.REFERENCE", 0x22e},
                                         {"ivb_ep MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM", 0x1d3},
                                         {"hsw L2_RQSTS.DEMAND_DATA_RD_HIT", 0x4124},
                                         {"hsw_ep L2_RQSTS.DEMAND_DATA_RD_HIT", 0x4124},
                                         {"bdw L2_RQSTS.DEMAND_DATA_RD_HIT", 0x4124},
                                         {"bdw_ep L2_RQSTS.DEMAND_DATA_RD_HIT", 0x4124},
                                         {"icl INST_RETIRED.ANY", 0x100},
                                         {"icx INST_RETIRED.ANY", 0x100},
                                         {"spr INST_RETIRED.ANY", 0x100},
                                         {"spr INST_RETIRED.ANY", 0x1c0},
                                         {"spr CPU_CLK_UNHALTED.THREAD", 0x200}};
    int compared = 0;
    for (const ShippedCore& core : shipped_cores) {
        if (core.pmu == nullptr) continue;
        const CpuDescription& cpu = shipped_cpu(core.cpu);
        for (const auto& [key, event] : cpu.core_types.front().events) {
            const auto theirs = libpfm_encoding(core.pmu, event.name);
            if (!theirs) continue;
            ++compared;
            const Encoding ours = resolve_event(cpu, EventSpelling{event.name}).terms.at(0).encoding;
            const std::string what = fmt::format("{} {}", core.pmu, event.name);
            EXPECT_TRUE(std::pair(ours.config, ours.config1) == *theirs || explained.contains({what, theirs->first}))
                << fmt::format("{}: {:x}+{:x} here, {:x}+{:x} in libpfm4", what, ours.config, ours.config1,
                               theirs->first, theirs->second);
        }
    }
    RecordProperty("compared", compared);
    EXPECT_GT(compared, 600);
}
#else
TEST(ShippedCpus, EncodeEventsAsLibpfmDoesExceptWhereItDiffersFromIntel) { GTEST_SKIP() << "built without libpfm4"; }
#endif

}  // namespace
}  // namespace countersign::testing
