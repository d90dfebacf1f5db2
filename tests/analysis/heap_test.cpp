#include "fixtures.hpp"

namespace countersign::testing {
namespace {

class Heap : public ShellTest {
protected:
    void SetUp() override { REQUIRE_SIMULATOR(); }

    [[nodiscard]] SavedRun through(const std::string& get, const std::string& flags = "",
                                   const std::string& options = "") const {
        return run_of("gcc -O2 -g -o blocks '-DGET(size)=" + get + "' " + program_source("blocks.c") + ' ' + flags +
                      " && " + record_l1_misses + options + " ./blocks");
    }

    static void expect_two_blocks(const SavedRun& run) {
        for (std::size_t rank = 0; const auto& [mark, rounds] : {std::pair{"data: second", 30}, {"data: first", 10}}) {
            const DataObject& object = run.objects.at(rank++);
            EXPECT_EQ(object.line, marked_line("blocks.c", mark)) << object.name;
            EXPECT_THAT(object.name, ::testing::StartsWith("heap from blocks.c:" + std::to_string(object.line)));
            EXPECT_THAT(object.counts.at("l1d.load_misses"), sweeps(rounds));
        }
    }
};

TEST_F(Heap, HasAnObjectForEachCallerOfAWrapper) {
    for (const char* wrapper : {"inlined_wrapper(size)", "typed_wrapper(size)", "outer_wrapper(size)"})
        for (const char* flags : {"", "-O0"}) {
            SCOPED_TRACE(wrapper);
            expect_two_blocks(through(wrapper, flags));
        }
}

TEST_F(Heap, SeesThroughAWrapperWhoseSizeIsInAParameterPack) {
    write("pack.cpp", R"(#include <cstdlib>
template <class... Sizes> void* get(Sizes... sizes) { return std::malloc((sizes * ...)); }
int main() {
    auto* block = static_cast<volatile char*>(get(512, 512));
    for (int i = 0; i < 1 << 18; i += 64) block[i];
})");
    for (const std::string flags : {"-O0", "-O2"})
        EXPECT_THAT(run_of("g++ -std=c++17 -g pack.cpp " + flags + " && " + record_l1_misses + "./a.out").objects,
                    Contains(::testing::Field(&DataObject::name, "heap from pack.cpp:4")));
}

TEST_F(Heap, KnowsJemallocsEntryPoints) {
    REQUIRE_SUCCESS("echo 'int main() {}' | gcc -x c - -ljemalloc", "jemalloc is not installed");
    expect_two_blocks(through("mallocx(size, 0)", "-ljemalloc"));
}

TEST_F(Heap, KnowsMimallocsEntryPoints) {
    REQUIRE_SUCCESS("echo 'int main() {}' | gcc -x c - -lmimalloc", "mimalloc is not installed");
    expect_two_blocks(through("mi_malloc_aligned(size, 64)", "-lmimalloc"));
}

TEST_F(Heap, FollowsAPoolThatIsNamed) {
    EXPECT_THAT(through("take(&pool, size)", "-O0").objects.at(0).counts.at("l1d.load_misses"), sweeps(40));
    expect_two_blocks(through("take(&pool, size)", "-O0", "--allocator take:2"));
    EXPECT_THAT(through("malloc(size)", "", "--allocator Pool::take").caveats,
                Contains(HasSubstr("'Pool::take' was never called")));
    EXPECT_THAT(shell(record_l1_misses + "--allocator take:9 true").err, HasSubstr("give one from 1 to 6"));
}

TEST_F(Heap, FollowsAMethodThatIsNamed) {
    write("arena.cpp", R"(namespace mine { struct Arena { char* next; char* take(long size); }; }
char* mine::Arena::take(long size) { return (next += size) - size; }
int main() {
    mine::Arena arena{new char[1 << 20]};
    volatile char* block = arena.take(1 << 18);
    for (int i = 0; i < 1 << 18; i += 64) block[i];
})");
    EXPECT_EQ(run_of("g++ -g arena.cpp && " + record_l1_misses +
                     "--allocator Arena::take:2 -- ./a.out && countersign "
                     "report run.json --function main -o run.json")
                  .objects.at(0)
                  .name,
              "heap from arena.cpp:5");
}

}  // namespace
}  // namespace countersign::testing
