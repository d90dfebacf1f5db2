#include "support/statistics.hpp"

#include <countersign/crosscheck.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace countersign {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Reading reading_of(const std::string& backend, const std::vector<double>& samples) {
    Reading reading{Slice{.backend = backend}, Value::of(median(samples), Quality::counted), "llc.misses", samples};
    reading.encoding = "r412e";
    reading.scope = Scope::task;
    reading.privilege = Privilege::user;
    return reading;
}

Reading steady(const std::string& backend, double value) { return reading_of(backend, std::vector(13, value)); }

Judgement judged(std::vector<Reading> readings) {
    Run run;
    run.readings = std::move(readings);
    return judge(run, 0.05);
}

Verdict only_verdict(std::vector<Reading> readings) {
    const std::vector<Verdict> verdicts = judged(std::move(readings)).verdicts;
    EXPECT_EQ(verdicts.size(), 1U);
    return verdicts.at(0);
}

/// The share of crosschecks with a `disagree`, each of as many rounds as the judge wants.
double disagreement_rate(int crosschecks, std::size_t backends, std::size_t events,
                         const std::function<double(std::size_t backend)>& sample) {
    int disagreements = 0;
    for (int i = 0; i < crosschecks; ++i) {
        std::vector<std::vector<double>> samples(backends * events);
        Judgement judgement;
        for (std::uint32_t round = 1; round <= 3 || (round <= deciding_rounds && judgement.wants_more_repeats);
             ++round) {
            std::vector<Reading> readings;
            for (std::size_t cell = 0; cell < samples.size(); ++cell) {
                samples[cell].push_back(sample(cell % backends));
                readings.push_back(reading_of(std::to_string(cell % backends), samples[cell]));
                readings.back().event = std::to_string(cell / backends);
            }
            if (round >= 3) judgement = judged(std::move(readings));
        }
        disagreements += std::ranges::count(judgement.verdicts, Agreement::disagree, &Verdict::verdict) != 0 ? 1 : 0;
    }
    return static_cast<double>(disagreements) / crosschecks;
}

TEST(Judge, AgreesUpToTheToleranceAndNoFurther) {
    EXPECT_EQ(only_verdict({steady("a", 95'000), steady("b", 100'000)}).verdict, Agreement::agree);
    EXPECT_EQ(only_verdict({steady("a", 94'900), steady("b", 100'000)}).verdict, Agreement::disagree);
}

TEST(Judge, LetsSmallCountsDifferByAFewEvents) {
    EXPECT_EQ(only_verdict({steady("a", 0), steady("b", 200)}).verdict, Agreement::agree);
    EXPECT_EQ(only_verdict({steady("a", 0), steady("b", 201)}).verdict, Agreement::disagree);
}

TEST(Judge, WantsMoreRepeatsBeforeItDisagrees) {
    // Two sets of n fall wholly apart 2 times in C(2n, n): 1 in 1,716 for n = 7, and 1 in 6,435 for n = 8.
    const auto apart = [](std::size_t n) {
        return judged({reading_of("a", std::vector(n, 1e5)), reading_of("b", std::vector(n, 2e5))});
    };
    EXPECT_TRUE(apart(7).wants_more_repeats);
    EXPECT_EQ(apart(7).verdicts.at(0).verdict, Agreement::not_comparable);
    EXPECT_FALSE(apart(8).wants_more_repeats);
    EXPECT_EQ(apart(8).verdicts.at(0).verdict, Agreement::disagree);
    EXPECT_EQ(apart(100).verdicts.at(0).verdict, Agreement::disagree);
}

TEST(Judge, SeesPastOneOutlier) {
    std::vector<double> samples(13, 1e5);
    samples[3] = 9e5;
    EXPECT_EQ(only_verdict({reading_of("a", samples), steady("b", 1.2e5)}).verdict, Agreement::disagree);
}

TEST(Judge, NoiseAloneDisagreesInUnderOneRunInAHundred) {
    std::mt19937_64 random{1};
    std::normal_distribution normal{1e6, 2e5};
    std::lognormal_distribution heavy_tailed{14.0, 1.0};
    std::bernoulli_distribution coin;
    const std::map<std::string, std::function<double(std::size_t)>> noises{
        {"normal", [&](std::size_t) { return normal(random); }},
        {"heavy_tailed", [&](std::size_t) { return heavy_tailed(random); }},
        {"two_valued", [&](std::size_t) { return coin(random) ? 1e6 : 2e6; }}};
    for (const auto& [name, noise] : noises) {
        for (const auto& [crosschecks, backends, events] : {std::tuple{2000, 2, 1}, {400, 4, 4}}) {
            const double rate = disagreement_rate(crosschecks, backends, events, noise);
            RecordProperty(name + '_' + std::to_string(backends), std::to_string(rate));
            EXPECT_LT(rate, 0.01) << name << " through " << backends;
        }
    }
}

TEST(Judge, GoesOnPastTenRoundsWhereManyRegionsCouldRaiseAFalseAlarm) {
    const auto among_many = [](std::size_t rounds) {
        std::vector<Reading> readings;
        for (int region = 0; region < 1000; ++region) {
            readings.push_back(reading_of("a", std::vector(rounds, 1e5)));
            readings.push_back(reading_of("b", std::vector(rounds, region == 0 ? 2e5 : 1e5)));
            readings.end()[-2].region = readings.back().region = std::to_string(region);
        }
        return judged(std::move(readings));
    };
    EXPECT_TRUE(among_many(12).wants_more_repeats);
    EXPECT_EQ(among_many(13).verdicts.at(0).verdict, Agreement::disagree);
}

TEST(Judge, FindsASkewOfAFifthThroughNoise) {
    std::mt19937_64 random{1};
    std::normal_distribution normal{1e6, 5e4};
    EXPECT_EQ(
        disagreement_rate(100, 4, 1, [&](std::size_t backend) { return normal(random) * (backend == 2 ? 1.2 : 1); }),
        1);
}

TEST(Judge, NamesTheEncodingOrPrivilegeThatDiffers) {
    Reading other = steady("b", 1e5);
    other.encoding = "r20d1";
    other.meaning = "retired loads";
    Verdict verdict = only_verdict({steady("a", 1e5), other});
    EXPECT_EQ(verdict.verdict, Agreement::not_comparable);
    EXPECT_THAT(verdict.reason, HasSubstr("b counts D1.20 (r20d1), retired loads"));

    other = steady("b", 1e5);
    other.privilege = Privilege::user_and_kernel;
    verdict = only_verdict({steady("a", 1e5), other});
    EXPECT_EQ(verdict.verdict, Agreement::not_comparable);
    EXPECT_THAT(verdict.reason, HasSubstr("b counts user+kernel code"));
}

TEST(Judge, GivesOnlyTheRatioOfAModelToHardware) {
    Reading model = steady("model", 25'000);
    model.quality = Quality::simulated;
    const std::vector<Verdict> verdicts = judged({steady("a", 1e5), steady("b", 1e5), model}).verdicts;
    ASSERT_EQ(verdicts.size(), 2U);
    EXPECT_EQ(verdicts[0].verdict, Agreement::agree);
    EXPECT_THAT(verdicts[0].backends, ElementsAre("a", "b"));
    EXPECT_EQ(verdicts[1].verdict, Agreement::not_comparable);
    EXPECT_THAT(verdicts[1].reason, HasSubstr("model is 0.25x a"));
}

TEST(Judge, ExcusesACpusCountOnlyForBeingHigher) {
    const auto against_cpu = [](double value) {
        Reading cpu = steady("cpu", value);
        cpu.scope = Scope::cpu;
        return only_verdict({steady("task", 1e5), cpu}).verdict;
    };
    EXPECT_EQ(against_cpu(1.01e5), Agreement::agree);
    EXPECT_EQ(against_cpu(1.2e5), Agreement::not_comparable);
    EXPECT_EQ(against_cpu(0.8e5), Agreement::disagree);
}

TEST(Judge, DoesNotHoldAMultiplexedEstimateAgainstABackend) {
    Reading scaled = steady("b", 2e5);
    scaled.quality = Quality::scaled;
    EXPECT_EQ(only_verdict({steady("a", 1e5), scaled}).verdict, Agreement::not_comparable);
}

TEST(Judge, SeesPastAMultiplexedEstimateToTwoCountsThatDiffer) {
    Reading scaled = steady("c", 2e5);
    scaled.quality = Quality::scaled;
    EXPECT_EQ(only_verdict({steady("a", 1e5), steady("b", 1.2e5), scaled}).verdict, Agreement::disagree);
}

TEST(Judge, ExcusesAnOmissionOnlyInTheLowerCount) {
    for (const auto& [setting, expected] : {std::pair{"a_omits", Agreement::not_comparable},
                                            {"b_omits", Agreement::disagree},
                                            {setting_key::left_running, Agreement::not_comparable}}) {
        countersign::Run run;
        run.readings = {steady("a", 1e5), steady("b", 2e5)};
        run.settings[setting] = "some work";
        EXPECT_EQ(judge(run, 0.05).verdicts.at(0).verdict, expected) << setting;
    }
}

TEST(CrosscheckTable, ShowsValuesSpreadAndReasonsAndKeepsNamesAsText) {
    countersign::Run run;
    run.readings = {reading_of("a", {99'000, 100'000, 101'000}), reading_of("b", {102'000, 102'000, 102'000})};
    for (Reading& reading : run.readings) reading.region = "\x1b[2J";
    run.verdicts = judge(run, 0.05).verdicts;
    const std::string table = crosscheck_table(run, false);
    EXPECT_THAT(table, HasSubstr("llc.misses  100,000  ±1.0%  102,000  ±0.0%  agree\n"));
    EXPECT_THAT(table, HasSubstr("a, b: within the tolerance of 5%"));
    EXPECT_THAT(table, ::testing::Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace countersign
