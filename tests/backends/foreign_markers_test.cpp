#include "mock_test.hpp"

namespace countersign::testing {
namespace {

class ForeignMarkers : public MockTest {
protected:
    void SetUp() override {
        if (is_sanitized) GTEST_SKIP() << "a program without the sanitizer cannot load a sanitized runtime";
        MockTest::SetUp();
    }
    [[nodiscard]] std::vector<std::string> backends() const override { return {"papi", "likwid", "simulator"}; }

    /// The page faults of the region "work" in `command`.
    double faults_in(const std::string& command) {
        return reading_value(run_of("countersign stat -b perf_event -e page_faults -o run.json -- " + command),
                             "page_faults", "work");
    }
};

TEST_F(ForeignMarkers, BecomeRegionsUnderTheSimulator) {
    for (const std::string program : {"likwid_marked", "papi_marked"}) {
        const ShellResult result =
            shell("countersign stat -b simulator -e l1d.store_misses -o run.json -- " + program + " && ls");
        EXPECT_EQ(result.out, "run.json\ntmp\n");
        EXPECT_EQ(result.err, "");
        const countersign::Run run = load_run(path("run.json"));
        EXPECT_NEAR(reading_value(run, "l1d.store_misses", "work"), 2000, 40) << program;
        EXPECT_EQ(run.regions.at(0).calls, 2U);
    }
}

TEST_F(ForeignMarkers, WorkThroughTheirOwnToolAndTheOther) {
    for (const std::string pair :
         {"likwid -- likwid_marked", "likwid -- papi_marked", "papi -- papi_marked", "papi -- likwid_marked"}) {
        const countersign::Run run = run_of("mock-intel -- countersign stat -e llc.misses -o run.json -b " + pair);
        EXPECT_THAT(reading_value(run, "llc.misses", "work"), mock_count(70, 2000, 10)) << pair;
    }
}

TEST_F(ForeignMarkers, AreFoundBehindLaunchersAndScripts) {
    write("job/run", "#!/bin/sh\nexec \"$(dirname \"$0\")/solver\" \"$@\"\n");
    shell("chmod +x job/run; ln -s \"$(command -v papi_marked)\" job/solver");
    for (const char* command : {"env A=1 nice likwid_marked", "sh -c 'true && job/solver >/dev/null'", "job/run"})
        EXPECT_THAT(faults_in(command), mock_count(1, 2000, 10)) << command;
}

TEST_F(ForeignMarkers, AreFoundInASharedLibraryAndUnderAddressSanitizer) {
    REQUIRE_SUCCESS("echo 'int main(void) {}' | cc -fsanitize=address -x c - -lpapi",
                    "cc cannot link with AddressSanitizer and PAPI");
    write("main.c", "int marked(void); int main(void) { return marked(); }\n");
    const std::string source = quoted_word(source_path("tests/backends/programs/foreign_marked.c"));
    const ShellResult built = shell("cc -shared -fPIC -Dmain=marked " + source + R"( -o libmarked.so -lpapi &&
        cc -fsanitize=address main.c -o app -L. -lmarked -Wl,-rpath,'$ORIGIN')");
    ASSERT_EQ(built.status, 0) << built.err;
    EXPECT_THAT(faults_in("./app"), mock_count(1, 2000, 100));
}

TEST_F(ForeignMarkers, WorkFromFortran) {
    REQUIRE_PROGRAM("gfortran");
    REQUIRE_SUCCESS(
        "echo end >empty.f90; gfortran empty.f90 -Wl,--no-as-needed -llikwid -lpapi "
        "-Wl,--require-defined=likwid_markerinit_,--require-defined=papif_hl_region_begin_",
        "LIKWID or PAPI has no Fortran interface");
    write("app.f90", R"(program app
  character(len=12) :: padded = "work"
  integer, allocatable :: cells(:)
  integer :: status = 1
  call likwid_markerInit()
  call likwid_markerStartRegion(padded)
  call PAPIf_hl_region_begin("inner", status)
  allocate(cells(256000), source=1)
  call PAPIf_hl_region_end("inner", status)
  call likwid_markerStopRegion(padded)
  call likwid_markerClose()
  call exit(status)
end program
)");
    const ShellResult built = shell("gfortran app.f90 -o app -llikwid -lpapi");
    ASSERT_EQ(built.status, 0) << built.err;
    EXPECT_THAT(faults_in("./app"), mock_count(1, 249, 20));
    EXPECT_THAT(reading_value(load_run(path("run.json")), "page_faults", "inner"), mock_count(1, 249, 20));
}

TEST_F(ForeignMarkers, AreOnlyInterceptedWhereTheyAreFoundOrAskedFor) {
    const ShellResult result = shell(R"(preloads() { countersign stat -b perf_event -e page_faults -o run.json -- \
            sh -c 'echo ${LD_PRELOAD##*/}' "$@"; }
        preloads; preloads papi_marked
        COUNTERSIGN_FOREIGN_MARKERS=always preloads; COUNTERSIGN_FOREIGN_MARKERS=never preloads papi_marked)");
    EXPECT_EQ(result.out, "\nlibcountersign_foreign_markers.so\nlibcountersign_foreign_markers.so\n\n");
}

}  // namespace
}  // namespace countersign::testing
