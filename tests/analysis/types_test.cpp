#include "fixtures.hpp"

#include <fmt/core.h>

namespace countersign::testing {
namespace {

class Types : public ShellTest {
protected:
    void SetUp() override { REQUIRE_SIMULATOR(); }

    [[nodiscard]] SavedRun recorded(const std::string& compiler, const std::string& source) const {
        return run_of(compiler + " -g -o app " + source + " && countersign record -e l1d.load_misses,l1d.store_misses" +
                      small_caches + "-o run.json ./app");
    }

    /// No line with a comment "type: NAME" may get another type, and this share of those that have one must get it.
    void expect_share(const std::string& compiler, const std::string& program, double least_share) const {
        SCOPED_TRACE(compiler);
        const SavedRun run = recorded(compiler, program_source(program));
        const std::string text = read_file(source_path("tests/analysis/programs/" + program));
        const std::string mark = "// type: ";
        double sites = 0;
        double right = 0;
        std::string untyped;
        for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos; ++at) {
            const std::string expected = text.substr(at + mark.size(), text.find('\n', at) - at - mark.size());
            const auto line = static_cast<std::uint32_t>(1 + std::ranges::count(text.substr(0, at), '\n'));
            bool is_right = false;
            for (const DataObject& object : run.objects) {
                if (object.line != line || !object.file.ends_with(program) || object.type.empty()) continue;
                EXPECT_THAT(expected, ::testing::AnyOf(object.type, "none or " + object.type)) << object.name;
                is_right |= object.type == expected;
            }
            if (expected.starts_with("none")) continue;
            ++sites;
            right += is_right ? 1 : 0;
            if (!is_right) untyped += fmt::format(" {}", line);
        }
        EXPECT_GE(right / sites, least_share) << "these lines have no type:" << untyped;
    }

    /// Each as "name offset+bytes".
    static std::vector<std::string> members_of(const DataObject& object) {
        std::vector<std::string> members;
        members.reserve(object.element_fields.size());
        for (const ObjectField& field : object.element_fields)
            members.push_back(fmt::format("{} {}+{}", field.name, field.offset, field.bytes));
        return members;
    }
};

/// Elsewhere, only globals and the standard libraries' blocks get a type.
#ifdef __x86_64__
constexpr double share_in_c = 0.7;
constexpr double share_in_cpp = 0.9;
#else
constexpr double share_in_c = 0;
constexpr double share_in_cpp = 0.4;
#endif

TEST_F(Types, OfCAreFoundWithGcc) {
    for (const char* compiler : {"gcc -O2", "gcc -O0", "gcc -O3 -no-pie -fno-pie -gdwarf-4"})
        expect_share(compiler, "types.c", share_in_c);
}

TEST_F(Types, OfCAreFoundWithClang) {
    REQUIRE_PROGRAM("clang-19");
    for (const char* compiler : {"clang-19 -O2", "clang-19 -O0"}) expect_share(compiler, "types.c", share_in_c);
}

TEST_F(Types, OfCppAreFoundWithGcc) { expect_share("g++ -std=c++20 -O2", "types.cpp", share_in_cpp); }

TEST_F(Types, OfCppAreFoundWithClang) {
    REQUIRE_PROGRAM("clang++-19");
    expect_share("clang++-19 -std=c++20 -O2", "types.cpp", share_in_cpp);
}

TEST_F(Types, OfRustAreFound) {
    REQUIRE_PROGRAM("rustc");
    expect_share("rustc -O", "types.rs", 0.9);
}

TEST_F(Types, AreNeverWrongWithOtherFormsOfDebugInformation) {
    for (const char* compiler : {"gcc -O2 -gsplit-dwarf", "gcc -O2 -flto"}) expect_share(compiler, "types.c", 0);
    expect_share("g++ -std=c++20 -O2 -fdebug-types-section", "types.cpp", 0);
}

TEST_F(Types, HaveTheirMembersFlattened) {
    if (share_in_c == 0) GTEST_SKIP() << "C's blocks get no type on this architecture";
    for (const char* compiler : {"gcc -O2", "gcc -O2 -gdwarf-4"}) {
        const SavedRun run = recorded(compiler, program_source("types.c"));
        EXPECT_THAT(members_of(object_at(run, "types.c", "particle* all =")),
                    ElementsAre("position.x 0+8", "position.y 8+8", "position.z 16+8", "id 24+4", "tag 28+4"));
        EXPECT_THAT(members_of(object_at(run, "types.c", "flags* bits =")),
                    ElementsAre("ready|busy|rest 0+2", "count 2+2", "real|whole 4+4"));
        EXPECT_THAT(members_of(object_at(run, "types.c", "text* text =")), ElementsAre("length 0+8", "letters 8+0"));
    }
}

TEST_F(Types, AreUnwrappedFromTheirNodes) {
    const SavedRun run = recorded("g++ -std=c++20 -O2", program_source("types.cpp"));
    const auto node_at = [&](const std::string& mark) {
        const ContainerNode node = object_at(run, "types.cpp", mark).node.value_or(ContainerNode{});
        return fmt::format("{} {}/{}", node.container, node.offset, node.bytes);
    };
    EXPECT_EQ(node_at("list.push_back"), "std::list 16/32");
    EXPECT_EQ(node_at("map[i].id"), "std::map 32/64");
    EXPECT_EQ(node_at("multimap.emplace"), "std::multimap 32/56");
    EXPECT_EQ(node_at("hashed_set.insert"), "std::unordered_set 8/16");
    EXPECT_EQ(node_at("make_shared<Body>"), "std::shared_ptr 16/40");
    EXPECT_THAT(members_of(object_at(run, "types.cpp", "multimap.emplace")),
                ElementsAre("first 0+8", "second.x 8+8", "second.y 16+8"));
    EXPECT_THAT(members_of(object_at(run, "types.cpp", "make_unique<Square>")),
                ElementsAre("(vtable pointer) 0+8", "id 8+8"));
}

TEST_F(Types, MayBeDefinedInAnotherUnit) {
    if (share_in_c == 0) GTEST_SKIP() << "C's blocks get no type on this architecture";
    write("main.c", R"(#include <stdlib.h>
struct hidden* all;
void fill(void);
int main(void) { all = malloc(16 << 12); fill(); })");
    write("fill.c", R"(extern struct hidden { long key, value; }* all;
void fill(void) { for (int i = 0; i < 1 << 12; ++i) all[i].key = i; })");
    const SavedRun run = recorded("gcc -O2", "main.c fill.c");
    EXPECT_THAT(members_of(row_named(run.objects, &DataObject::name, "heap from main.c:4")),
                ElementsAre("key 0+8", "value 8+8"));
}

}  // namespace
}  // namespace countersign::testing
