#pragma once

#include <countersign/plot.hpp>

#include <string>
#include <vector>

namespace countersign::plot {

struct Tick {
    double value = 0;
    std::string label;
};

/// Maps values on one axis to a share of its length, and chooses round ticks.
class Scale {
public:
    /// `values` must be drawable and not empty. With `from_zero`, a linear scale includes 0.
    Scale(const Plot::Axis& axis, const std::vector<double>& values, bool from_zero, std::size_t most_ticks);

    /// 0 at the low end, 1 at the high end, clamped to those.
    [[nodiscard]] double position(double value) const;
    [[nodiscard]] bool contains(double value) const { return value >= low_ && value <= high_; }
    [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

private:
    /// A tick at each of a few well separated values. False, with no ticks chosen, for any others.
    bool choose_ticks_at(const std::vector<double>& values, std::size_t most_ticks);
    void choose_linear_ticks(std::size_t most_ticks, bool bytes);
    void choose_power_ticks(double base, std::size_t most_ticks);

    bool logarithmic_;
    double low_;
    double high_;
    std::vector<Tick> ticks_;
};

/// A plot reduced to what can be drawn, with its scales.
struct Layout {
    std::vector<Plot::Series> series;
    Scale x;
    Scale y;
    std::vector<Plot::Mark> marks;
};

/// Points are in order of x. A plot with nothing to draw gets scales all the same.
[[nodiscard]] Layout lay_out(const Plot& plot, std::size_t most_x_ticks, std::size_t most_y_ticks);

}  // namespace countersign::plot
