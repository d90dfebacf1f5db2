#include <countersign/error.hpp>

#include <system_error>

namespace countersign {

Error::Error(const Obstacle& obstacle)
    : std::runtime_error{obstacle.text()}, obstacle_{std::make_shared<Obstacle>(obstacle)} {}

Error::Error(std::string reason, std::string remedy) : Error{Obstacle{std::move(reason), std::move(remedy)}} {}

Error os_error(std::string_view action, int error_number, std::string_view remedy) {
    return Error{std::string{action} + ": " + std::generic_category().message(error_number), std::string{remedy}};
}

}  // namespace countersign
