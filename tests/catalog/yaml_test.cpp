#include "config/descriptions.hpp"
#include "config/yaml/yaml_copies.hpp"
#include "fixture.hpp"
#include "support/text.hpp"

#include <filesystem>

namespace countersign::testing {
namespace {

/// All that a tree holds, lines included.
std::string outline_of(const Yaml& node) {
    std::string text = fmt::format("{}@{}=", node.key(), node.place().line);
    if (node.is_null() || node.is_scalar()) return text + (node.is_null() ? "~" : node.text());
    for (const Yaml& child : node.is_map() ? node.entries() : node.items())
        text += (node.is_map() ? '{' : '[') + outline_of(child) + ')';
    return text;
}

std::string yaml_refusal(const std::string& text) {
    return refusal_of([&] { (void)Yaml::parse(text, "f.yaml"); });
}

using YamlFile = ShellTest;

TEST_F(YamlFile, IsTheSameHoweverItWasSaved) {
    const auto saved_with = [&](const std::string& mark, const std::string& line_end, const std::string& padding) {
        std::string bytes = mark;
        for (const char letter : "a: 1" + line_end + "b:" + line_end + "  - x" + line_end) bytes += letter + padding;
        write("f.yaml", bytes);
        return outline_of(Yaml::load(path("f.yaml")));
    };
    const std::string expected = "@1={a@1=1){b@2=[b@3=x))";
    EXPECT_EQ(saved_with("", "\n", ""), expected);
    EXPECT_EQ(saved_with("\xef\xbb\xbf", "\r\n", ""), expected);
    EXPECT_EQ(saved_with("", "\r", ""), expected);
    EXPECT_EQ(saved_with("\xff\xfe", "\r\n", std::string(1, '\0')), expected);
}

TEST(Yaml, KeepsQuotedTextAsItIsWritten) {
    const Yaml document = Yaml::parse("a: \"1\u00a0GHz\"\nb: \"x\n  ```y\"\n", "f.yaml");
    EXPECT_EQ(document.at("a").text(), "1\u00a0GHz");
    EXPECT_EQ(document.at("b").text(), "x ```y");
}

TEST(Yaml, RefusesWhatPastingFromAWebPageBringsAlong) {
    EXPECT_THAT(yaml_refusal("a:\n\u00a0 b: 1\n"), HasSubstr("f.yaml:2: the line has a no-break space"));
    EXPECT_THAT(yaml_refusal("```yaml\na: 1\n```\n"), HasSubstr("f.yaml:1: this is not YAML"));
}

TEST(Yaml, NamesTheLineOfAMistake) {
    EXPECT_THAT(yaml_refusal("a: 1\nb: 2\na: 3\n"), HasSubstr("f.yaml:3: key 'a' is repeated from line 1"));
    EXPECT_THAT(yaml_refusal("a: 1\nb: c: d\n"), HasSubstr("f.yaml:2: this is not YAML"));
    EXPECT_THAT(yaml_refusal("a: 1\nb: {c: 1\nd: 2\ne: 3\n"), HasSubstr("f.yaml:2: this is not YAML"));
    EXPECT_THAT(yaml_refusal("a: 1\nb: \"open\nc: 2\n"), HasSubstr("f.yaml:2: this is not YAML"));
    EXPECT_THAT(yaml_refusal("a:\n\tb: 1\n"), HasSubstr("f.yaml:2: this is not YAML: the line is indented with a tab"));
    EXPECT_THAT(yaml_refusal("a: 1\n---\na: 2\n"), HasSubstr("f.yaml:3: a second document"));
    EXPECT_THAT(yaml_refusal(","), HasSubstr("not YAML"));
}

TEST(Yaml, ExpandsAliasesAndMerges) {
    const Yaml document = Yaml::parse("base: &b {x: 1, y: 2}\nmine: {<<: *b, y: 3}\n", "f.yaml");
    EXPECT_EQ(document.at("mine").at("x").whole(), 1U);
    EXPECT_EQ(document.at("mine").at("y").whole(), 3U);
}

TEST(Yaml, RefusesAnAliasBombAndDeepNesting) {
    std::string bomb = "a0: &a0 [x]\n";
    for (int level = 1; level < 20; ++level)
        bomb += fmt::format("a{0}: &a{0} [{1}x]\n", level, repeated(fmt::format("*a{}, ", level - 1), 9));
    EXPECT_THAT(yaml_refusal(bomb), HasSubstr("aliases expand to more than 1M"));
    EXPECT_THAT(yaml_refusal("a: &a [*a]"), HasSubstr("inside its own anchor"));
    EXPECT_THAT(yaml_refusal("a: " + repeated("[", 1'000'000)), HasSubstr("nested more than 32 deep"));
    EXPECT_THAT(yaml_refusal(repeated("- ", 100) + "x"), HasSubstr("nested more than 32 deep"));
}

TEST(Yaml, ReadsNumbersAsTheyAreMeantOrNotAtAll) {
    const Yaml document = Yaml::parse("hex: 0X2E\npadded: 010\nbare: 2e\ncomma: 3,5\nminus: -1\n", "f.yaml");
    EXPECT_EQ(document.at("hex").whole(), 46U);
    EXPECT_EQ(document.at("padded").whole(), 10U);
    EXPECT_THAT(refusal_of([&] { (void)document.at("bare").whole(); }), AllOf(HasSubstr(":3:"), HasSubstr("0x")));
    EXPECT_THROW((void)document.at("comma").number(), Error);
    EXPECT_THROW((void)document.at("minus").whole(), Error);
}

TEST(YamlCopies, EqualWhatTheParserMakesOfEachShippedFile) {
    for (const auto& entry : std::filesystem::directory_iterator{source_path("configs/cpus")}) {
        const std::string text = read_file(entry.path());
        const std::optional<Yaml> copy = YamlCopies::find(YamlCopies::installed(), text, "here");
        ASSERT_TRUE(copy) << entry.path();
        EXPECT_EQ(*copy->place().file, "here");
        EXPECT_FALSE(YamlCopies::find(YamlCopies::installed(), text + '#', "here"));
        EXPECT_EQ(outline_of(*copy), outline_of(Yaml::parse(text + '#', "here")));
    }
}

TEST(YamlCopies, AreNotUsedWhenCutShort) {
    const std::string text = "a: [1, {b: 2}]";
    const std::string record = YamlCopies::record_of(text, Yaml::parse(text, "f.yaml"));
    EXPECT_TRUE(YamlCopies::find(record, text, "f.yaml"));
    for (std::size_t size = 0; size < record.size(); ++size)
        EXPECT_FALSE(YamlCopies::find(record.substr(0, size), text, "f.yaml")) << size;
}

TEST(Schema, HasTheKeysThatTheReadersTake) {
    const Yaml schema = Yaml::load(source_path("configs/schema.json"));
    // A reader lists its keys when it meets one that is like none of them.
    const std::vector<std::pair<std::string, std::string>> places{{"cpu", "{cpu: c, KEY}"},
                                                                  {"match", "{cpu: c, match: {KEY}}"},
                                                                  {"caches", "{cpu: c, caches: {KEY}}"},
                                                                  {"cache", "{cpu: c, caches: {l2: {KEY}}}"},
                                                                  {"event", "{cpu: c, events: {E: {KEY}}}"},
                                                                  {"mapping", "{cpu: c, portable: {loads: {KEY}}}"},
                                                                  {"erratum", "{cpu: c, errata: {E: {KEY}}}"},
                                                                  {"core_type", "{cpu: c, core_types: {t: {KEY}}}"},
                                                                  {"metric", "{cpu: c, metrics: {m: {KEY}}}"},
                                                                  {"embedded_set", "{cpu: c, sets: {s: {KEY}}}"},
                                                                  {"set", "{set: s, KEY}"}};
    for (auto [definition, text] : places) {
        const Yaml document = Yaml::parse(text.replace(text.find("KEY"), 3, "zzzzzzzzzz: 1"), "f.yaml");
        const bool is_set = definition == "set";
        const std::string refusal = refusal_of([&] { is_set ? (void)read_set(document) : (void)read_cpu(document); });
        std::vector<std::string> keys;
        for (const Yaml& key : schema.at("definitions").at(definition).at("properties").entries())
            keys.push_back(key.key());
        EXPECT_THAT(split(refusal.substr(refusal.find("use one of") + 10), ','),
                    ::testing::UnorderedElementsAreArray(keys))
            << definition;
    }
}

}  // namespace
}  // namespace countersign::testing
