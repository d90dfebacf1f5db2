#include "scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>

namespace countersign::plot {
namespace {

std::string tick_label(double value, bool bytes) {
    const double thousand = bytes ? 1024 : 1000;
    for (const char* suffix : {"", bytes ? "K" : "k", "M", "G"}) {
        if (std::abs(value) < thousand) return fmt::format("{:.6g}{}", value, suffix);
        value /= thousand;
    }
    return fmt::format("{:.6g}T", value);
}

bool drawable(double value, const Plot::Axis& axis) {
    constexpr double limit = 1e150;  // ranges and their ratios stay finite
    return std::abs(value) < limit && (!axis.logarithmic || value > 1 / limit);
}

}  // namespace

Scale::Scale(const Plot::Axis& axis, const std::vector<double>& values, bool from_zero, std::size_t most_ticks)
    : logarithmic_{axis.logarithmic}, low_{std::ranges::min(values)}, high_{std::ranges::max(values)} {
    if (!axis.categories.empty()) {
        logarithmic_ = false;
        low_ = -0.5;
        high_ = static_cast<double>(axis.categories.size()) - 0.5;
        for (const std::string& name : axis.categories) ticks_.push_back({static_cast<double>(ticks_.size()), name});
        return;
    }
    if (!from_zero && choose_ticks_at(values, most_ticks)) {
        for (Tick& tick : ticks_) tick.label = tick_label(tick.value, axis.bytes || std::fmod(tick.value, 1024) == 0);
        return;
    }
    if (logarithmic_) {
        constexpr double widest_binary_range = 4096;
        choose_power_ticks(axis.bytes || high_ / low_ <= widest_binary_range ? 2 : 10, most_ticks);
    } else {
        if (from_zero) {
            low_ = std::min(low_, 0.0);
            high_ = std::max(high_, 0.0);
        }
        choose_linear_ticks(most_ticks, axis.bytes);
    }
    const bool binary =
        axis.bytes || (logarithmic_ && high_ >= 1024 && std::fmod(high_, 1024) == 0 && std::fmod(high_, 1000) != 0);
    for (Tick& tick : ticks_) tick.label = tick_label(tick.value, binary);
}

bool Scale::choose_ticks_at(const std::vector<double>& values, std::size_t most_ticks) {
    const std::set<double> distinct{values.begin(), values.end()};
    const auto crowded = [&](double left, double right) {
        return !(position(right) - position(left) > 0.8 / static_cast<double>(most_ticks));
    };
    if (distinct.size() < 2 || std::ranges::adjacent_find(distinct, crowded) != distinct.end()) return false;
    for (const double value : distinct) ticks_.push_back({value, {}});
    return true;
}

void Scale::choose_linear_ticks(std::size_t most_ticks, bool bytes) {
    if (high_ - low_ <= std::max(std::abs(high_) * 1e-9, 1e-100)) high_ = low_ + std::max(1.0, std::abs(low_));
    const double least_step = (high_ - low_) / static_cast<double>(most_ticks - 1);
    double step = std::exp2(std::ceil(std::log2(least_step)));
    if (!bytes) {
        const double decade = std::pow(10, std::floor(std::log10(least_step)));
        constexpr std::array factors{1.0, 2.0, 5.0};
        const auto* factor = std::ranges::find_if(factors, [&](double by) { return by * decade >= least_step; });
        step = (factor == factors.end() ? 10 : *factor) * decade;
    }
    const auto first = std::llround(std::floor(low_ / step));
    const auto last = std::llround(std::ceil(high_ / step));
    for (auto index = first; index <= last; ++index) ticks_.push_back({static_cast<double>(index) * step, {}});
    low_ = ticks_.front().value;
    high_ = ticks_.back().value;
}

void Scale::choose_power_ticks(double base, std::size_t most_ticks) {
    constexpr double rounding = 1e-9;
    const auto first = std::lround(std::floor((std::log(low_) / std::log(base)) + rounding));
    const auto last = std::max(first + 1, std::lround(std::ceil((std::log(high_) / std::log(base)) - rounding)));
    const auto step = ((last - first) / static_cast<long>(most_ticks)) + 1;
    for (auto power = first; power <= last; power += step) ticks_.push_back({std::pow(base, power), {}});
    low_ = std::pow(base, first);
    high_ = std::pow(base, last);
}

double Scale::position(double value) const {
    value = std::clamp(value, low_, high_);
    return logarithmic_ ? std::log(value / low_) / std::log(high_ / low_) : (value - low_) / (high_ - low_);
}

Layout lay_out(const Plot& plot, std::size_t most_x_ticks, std::size_t most_y_ticks) {
    std::vector<Plot::Series> series = plot.series;
    std::vector<double> xs;
    std::vector<double> ys;
    for (Plot::Series& one : series) {
        std::erase_if(one.points, [&](const auto& at) { return !drawable(at.x, plot.x) || !drawable(at.y, plot.y); });
        std::ranges::stable_sort(one.points, {}, &Plot::Point::x);
        for (Plot::Point& point : one.points) {
            if (!(point.high > point.low) || !drawable(point.low, plot.y) || !drawable(point.high, plot.y))
                point.low = point.high = point.y;
            xs.push_back(point.x);
            ys.insert(ys.end(), {point.y, point.low, point.high});
        }
    }
    if (xs.empty()) xs = ys = {1};
    Layout layout{.series = std::move(series),
                  .x = {plot.x, xs, false, most_x_ticks},
                  .y = {plot.y, ys, true, most_y_ticks},
                  .marks = plot.marks};
    std::erase_if(layout.marks, [&](const Plot::Mark& mark) { return !layout.x.contains(mark.x); });
    return layout;
}

}  // namespace countersign::plot
