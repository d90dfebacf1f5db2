#pragma once

#include <countersign/export.h>
#include <countersign/fields.hpp>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace countersign {

/// Why something cannot be done, and what the user can do about it. One line each, without a full stop.
struct Obstacle {
    std::string reason;
    std::string remedy;
    /// The remedy is to simulate. A program that counts itself is told how to do that in its own terms.
    bool simulation_helps = false;

    [[nodiscard]] std::string text() const { return remedy.empty() ? reason : reason + "; " + remedy; }
    /// The same, with `context` and a colon before the reason.
    [[nodiscard]] Obstacle within(const std::string& context) const {
        return {context + ": " + reason, remedy, simulation_helps};
    }

    static constexpr auto fields() {
        return std::tuple{required_field("reason", &Obstacle::reason), field("remedy", &Obstacle::remedy)};
    }
};

/// Every failure of the library. The message names the cause, the place and the remedy.
class COUNTERSIGN_API Error : public std::runtime_error {
public:
    explicit Error(const Obstacle& obstacle);
    explicit Error(std::string reason, std::string remedy = {});

    [[nodiscard]] const Obstacle& obstacle() const noexcept { return *obstacle_; }

private:
    /// Shared, so that copying an exception cannot throw.
    std::shared_ptr<const Obstacle> obstacle_;
};

/// The program to measure could not be started.
class COUNTERSIGN_API LaunchError : public Error {
public:
    LaunchError(const std::string& message, int exit_status) : Error{message}, exit_status_{exit_status} {}
    /// 127 if the program was not found and 126 otherwise, as `env` has it.
    [[nodiscard]] int exit_status() const noexcept { return exit_status_; }

private:
    int exit_status_;
};

/// "ACTION: what `error_number` means", followed by the remedy if there is one.
[[nodiscard]] COUNTERSIGN_API Error os_error(std::string_view action, int error_number, std::string_view remedy = {});

}  // namespace countersign
