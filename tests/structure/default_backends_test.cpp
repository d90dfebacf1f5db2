#include "support/shell.hpp"

#include <gmock/gmock.h>

namespace countersign::testing {
namespace {

class DefaultBackends : public ShellTest {
protected:
    /// `tree/bin/countersign` has the example plugin, and no other, for hardware.
    void SetUp() override {
        const std::string build = quoted_word(COUNTERSIGN_BUILD_DIR);
        const ShellResult made =
            shell("set -e; mkdir tree; cp -a " + build + "/{bin,lib,share} tree; cd tree/lib/countersign; rm *.so\n" +
                  "c++ -std=c++20 -shared -fPIC -I" + quoted_word(source_path("core/include")) + ' ' +
                  quoted_word(source_path("examples/plugin/rusage.cpp")) + " -o rusage.so\n" +
                  "echo rusage >default/hardware; echo other >default/simulation");
        ASSERT_EQ(made.status, 0) << made.err;
    }
};

TEST_F(DefaultBackends, AreWhateverTheInstalledTreeSays) {
    const countersign::Run run = run_of("tree/bin/countersign stat --kernel -e page_faults -o run.json -- true");
    EXPECT_EQ(run.reading("page_faults")->backend, "rusage");
    EXPECT_THAT(shell("tree/bin/countersign record -b rusage -- true").err,
                ::testing::HasSubstr("; use -b other or -b rusage"));
}

}  // namespace
}  // namespace countersign::testing
