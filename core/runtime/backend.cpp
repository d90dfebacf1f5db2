#include <countersign/backend.hpp>

namespace countersign {
namespace {

Error lacks_ability(const CounterBackend& backend, const std::string& ability) {
    return Error{"backend '" + std::string{backend.name()} + "' cannot " + ability,
                 "`countersign list backends` shows which can"};
}

}  // namespace

std::unique_ptr<Counting> CounterBackend::count(const Plan& /*plan*/) {
    throw lacks_ability(*this, "count a running program");
}

std::unique_ptr<Counting> CounterBackend::attribute(const Plan& /*plan*/) {
    throw lacks_ability(*this, "say where events happen");
}

std::unique_ptr<Snapshotter> CounterBackend::snapshot(const Plan& /*plan*/, Coverage /*coverage*/) {
    throw lacks_ability(*this, "count regions of a program");
}

std::vector<SavedCount> CounterBackend::load(const std::string& /*path*/) {
    throw lacks_ability(*this, "read saved counts");
}

}  // namespace countersign
