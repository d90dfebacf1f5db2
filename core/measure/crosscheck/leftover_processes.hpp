#pragma once

#include <countersign/stat.hpp>

namespace countersign {

/// Finds processes that a command has left running, by a variable that they inherit.
class LeftoverProcesses {
public:
    LeftoverProcesses();
    void tag(Command& command) const;
    [[nodiscard]] bool exist() const;

private:
    std::string value_;
};

}  // namespace countersign
