#include "support/shell.hpp"

#include <gmock/gmock.h>

namespace countersign::testing {
namespace {

class Includes : public ShellTest {
protected:
    /// Checks a copy of the sources in which `file` has only `#include NAME`.
    [[nodiscard]] ShellResult check(const std::string& file, const std::string& name) const {
        return shell("for part in core plugins cli examples; do [ -d $part ] || cp -r " + quoted_word(source_path("")) +
                     "/$part .; done; echo " + quoted_word("#include " + name) + " >" + file + "; " +
                     quoted_word(source_path("scripts/check-includes")) + ' ' + file);
    }
};

TEST_F(Includes, ThatGoTheWrongWayAreRefusedHoweverTheyAreSpelt) {
    for (const auto& [file, name, fault] : std::vector<std::array<std::string, 3>>{
             {"core/report/x.cpp", R"("measure/stat/pass.hpp")", "report may not use measure"},
             {"core/report/x.cpp", R"("../measure/stat/pass.hpp")", "report may not use measure"},
             {"core/report/x.cpp", "<measure/stat/pass.hpp>", "report may not use measure"},
             {"core/report/x.cpp", "<countersign/stat.hpp>", "report may not use measure"},
             {"core/config/x.cpp", R"("plan/planner.hpp")", "config may not use plan"},
             {"core/runtime/x.cpp", "<countersign/catalog.hpp>", "runtime may not use config"},
             {"core/support/x.hpp", "<countersign/run.hpp>", "support may not use run"},
             {"core/measure/stat/x.cpp", R"("../../../plugins/pcm/pcm_raw.hpp")", "measure may not use plugins/pcm"},
             {"core/include/countersign/x.hpp", R"("support/text.hpp")", "it is not installed"},
             {"core/include/countersign/x.hpp", "<unistd.h>", "only the C++ library"},
             {"examples/x.cpp", R"("support/text.hpp")", "it is not installed"},
             {"plugins/papi/x.cpp", R"("../pcm/pcm_raw.hpp")", "only the API and support"},
             {"plugins/simulator/model/x.hpp", R"("tool/arch/arch.hpp")", "may use only: model/\n"},
             {"plugins/simulator/tool/pipeline/x.cpp", R"("../translate/ir.hpp")", "tool/pipeline/\n"},
             {"plugins/simulator/tool/pipeline/x.cpp", R"("outcome.hpp")", "tool/pipeline/\n"},
             {"plugins/simulator/x.cpp", R"("tool/system/system.hpp")", "tool/arch/\n"},
             {"plugins/simulator/tool/process/x.cpp", R"("tool/valgrind/private_symbols.hpp")", "only tool/valgrind"},
             {"plugins/simulator/tool/process/x.cpp", R"("tool/arch/x86_64/machine.hpp")", "only tool/arch"},
             {"cli/x.cpp", R"("config/events.hpp")", "only the API and support"}}) {
        const ShellResult result = check(file, name);
        EXPECT_EQ(result.status, 1) << file << ' ' << name;
        EXPECT_THAT(result.err, ::testing::AllOf(::testing::StartsWith(file + ":1: "), ::testing::HasSubstr(fault)));
    }
}

TEST_F(Includes, ThatGoTheRightWayPass) {
    for (const auto& [file, name] : std::vector<std::array<std::string, 2>>{
             {"core/measure/stat/x.cpp", R"("plan/planner.hpp")"},
             {"core/report/x.cpp", R"("run/values.hpp")"},
             {"plugins/papi/x.cpp", R"("support/text.hpp")"},
             {"plugins/simulator/tool/translate/x.cpp", R"("tool/valgrind/valgrind.hpp")"},
             {"cli/x.cpp", "<countersign/stat.hpp>"}})
        EXPECT_EQ(check(file, name).status, 0) << file << ' ' << name;
}

}  // namespace
}  // namespace countersign::testing
