#pragma once

#include <countersign/error.hpp>

#include <functional>
#include <string>
#include <vector>

namespace countersign {

/// Reads like the first of a file's faults; `check` shows them all.
class COUNTERSIGN_API FaultsError : public Error {
public:
    explicit FaultsError(std::vector<std::string> messages) : Error{messages.front()}, all{std::move(messages)} {}
    std::vector<std::string> all;
};

/// Lets reading go on past a fault.
class Faults {
public:
    /// Runs `step`, and records the Error that it throws; false if it threw.
    bool attempt(const std::function<void()>& step) {
        try {
            step();
            return true;
        } catch (const FaultsError& error) {
            messages.insert(messages.end(), error.all.begin(), error.all.end());
        } catch (const Error& error) {
            messages.emplace_back(error.what());
        }
        return false;
    }

    void throw_if_any() const {
        if (!messages.empty()) throw FaultsError{messages};
    }

    std::vector<std::string> messages;
};

}  // namespace countersign
