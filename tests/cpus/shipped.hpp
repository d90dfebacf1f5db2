#pragma once

#include "config/config_files.hpp"
#include "support/shell.hpp"

#include <array>

namespace countersign::testing {

/// One core type of a shipped CPU file, and where others describe it.
struct ShippedCore {
    const char* cpu;
    std::size_t type;
    /// Below Intel's repository; null for other vendors.
    const char* json;
    /// libpfm4's name for it; null if version 4.13 has none.
    const char* pmu;
};

inline void PrintTo(const ShippedCore& core, std::ostream* out) { *out << core.cpu; }

inline constexpr auto shipped_cores = std::to_array<ShippedCore>({
    {"intel-nehalem", 0, "NHM-EP/events/NehalemEP_core.json", "nhm"},
    {"intel-nehalem-ex", 0, "NHM-EX/events/NehalemEX_core.json", "nhm_ex"},
    {"intel-westmere", 0, "WSM-EP-SP/events/WestmereEP-SP_core.json", "wsm"},
    {"intel-westmere-ep", 0, "WSM-EP-DP/events/WestmereEP-DP_core.json", "wsm_dp"},
    {"intel-westmere-ex", 0, "WSM-EX/events/WestmereEX_core.json", "wsm_dp"},
    {"intel-sandybridge", 0, "SNB/events/sandybridge_core.json", "snb"},
    {"intel-sandybridge-ep", 0, "JKT/events/Jaketown_core.json", "snb_ep"},
    {"intel-ivybridge", 0, "IVB/events/ivybridge_core.json", "ivb"},
    {"intel-ivybridge-ep", 0, "IVT/events/ivytown_core.json", "ivb_ep"},
    {"intel-haswell", 0, "HSW/events/haswell_core.json", "hsw"},
    {"intel-haswell-ep", 0, "HSX/events/haswellx_core.json", "hsw_ep"},
    {"intel-broadwell", 0, "BDW/events/broadwell_core.json", "bdw"},
    {"intel-broadwell-ep", 0, "BDX/events/broadwellx_core.json", "bdw_ep"},
    {"intel-broadwell-de", 0, "BDW-DE/events/broadwellde_core.json", "bdw_ep"},
    {"intel-skylake", 0, "SKL/events/skylake_core.json", "skl"},
    {"intel-skylake-sp", 0, "SKX/events/skylakex_core.json", "skx"},
    {"intel-cannonlake", 0, "SKL/events/skylake_core.json", nullptr},
    {"intel-icelake", 0, "ICL/events/icelake_core.json", "icl"},
    {"intel-icelake-sp", 0, "ICX/events/icelakex_core.json", "icx"},
    {"intel-tigerlake", 0, "TGL/events/tigerlake_core.json", "icl"},
    {"intel-rocketlake", 0, "RKL/events/rocketlake_core.json", "icl"},
    {"intel-lakefield", 0, "EHL/events/elkhartlake_core.json", nullptr},
    {"intel-sapphirerapids", 0, "SPR/events/sapphirerapids_core.json", "spr"},
    {"intel-emeraldrapids", 0, "EMR/events/emeraldrapids_core.json", nullptr},
    {"intel-graniterapids", 0, "GNR/events/graniterapids_core.json", nullptr},
    {"intel-alderlake", 0, "ADL/events/alderlake_goldencove_core.json", nullptr},
    {"intel-alderlake", 1, "ADL/events/alderlake_gracemont_core.json", nullptr},
    {"intel-alderlake-n", 0, "ADL/events/alderlake_gracemont_core.json", nullptr},
    {"intel-bartlettlake", 0, "ADL/events/alderlake_goldencove_core.json", nullptr},
    {"intel-meteorlake", 0, "MTL/events/meteorlake_redwoodcove_core.json", nullptr},
    {"intel-meteorlake", 1, "MTL/events/meteorlake_crestmont_core.json", nullptr},
    {"intel-arrowlake", 0, "ARL/events/arrowlake_lioncove_core.json", nullptr},
    {"intel-arrowlake", 1, "ARL/events/arrowlake_skymont_core.json", nullptr},
    {"intel-arrowlake-h", 0, "ARL/events/arrowlake_lioncove_core.json", nullptr},
    {"intel-arrowlake-h", 1, "ARL/events/arrowlake_skymont_core.json", nullptr},
    {"intel-arrowlake-h", 2, "ARL/events/arrowlake_crestmont_core.json", nullptr},
    {"intel-lunarlake", 0, "LNL/events/lunarlake_lioncove_core.json", nullptr},
    {"intel-lunarlake", 1, "LNL/events/lunarlake_skymont_core.json", nullptr},
    {"intel-pantherlake", 0, "PTL/events/pantherlake_cougarcove_core.json", nullptr},
    {"intel-pantherlake", 1, "PTL/events/pantherlake_darkmont_core.json", nullptr},
    {"intel-sierraforest", 0, "SRF/events/sierraforest_core.json", nullptr},
    {"intel-grandridge", 0, "GRR/events/grandridge_core.json", nullptr},
    {"intel-clearwaterforest", 0, "CWF/events/clearwaterforest_core.json", nullptr},
    {"amd-zen1", 0, nullptr, "amd64_fam17h_zen1"},
    {"amd-zen2", 0, nullptr, "amd64_fam17h_zen2"},
    {"amd-zen3", 0, nullptr, "amd64_fam19h_zen3"},
    {"amd-zen4", 0, nullptr, "amd64_fam19h_zen4"},
});

inline ConfigFiles& shipped_library() {
    static ConfigFiles configs{{source_path("configs")}};
    return configs;
}

inline const CpuDescription& shipped_cpu(const std::string& name) {
    return shipped_library().cpu(shipped_library().cpu_file_named(name));
}

}  // namespace countersign::testing
