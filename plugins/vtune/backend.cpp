#include <countersign/plugin.hpp>
#include "readers.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace countersign::vtune {
namespace {

constexpr std::uint64_t largest_report_bytes = 256ULL << 20U;

class VtuneBackend final : public CounterBackend {
public:
    [[nodiscard]] std::string_view name() const noexcept override { return "vtune"; }
    [[nodiscard]] std::string_view summary() const noexcept override {
        return "reads counts that VTune or perf stat saved, for eval";
    }
    [[nodiscard]] Traits traits() const override { return {.loads = true}; }
    [[nodiscard]] std::optional<Obstacle> why_not(const Counter& /*counter*/) const override { return std::nullopt; }

    [[nodiscard]] std::vector<SavedCount> load(const std::string& path) override {
        const std::string text = with_plain_spaces(without_colours(read_text_file(path, largest_report_bytes)));
        const SavedText file{path, without_progress(lines_of(text))};
        auto counts = read_vtune_report(file);
        if (counts.empty()) counts = read_perf_stat(file);
        if (counts.empty())
            throw Error{path + " holds no counts",
                        "save them with 'vtune -report hw-events -format csv' or with "
                        "'perf stat -o FILE' (as text, -x or -j)"};
        return counts;
    }
};

}  // namespace
}  // namespace countersign::vtune

COUNTERSIGN_BACKEND_PLUGIN(countersign::vtune::VtuneBackend);
