#include <countersign/error.hpp>

#include <system_error>

namespace countersign {

Error os_error(std::string_view action, int error_number, std::string_view remedy) {
    return Error{
        Obstacle{std::string{action} + ": " + std::generic_category().message(error_number), std::string{remedy}}};
}

}  // namespace countersign
