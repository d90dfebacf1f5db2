#include "runtime/catalog_link.hpp"

#include <countersign/catalog.hpp>

void countersign_schedule(const countersign::ScheduleRequest& request, const std::vector<std::string>& config_folders,
                          const countersign::CounterBackend& backend, countersign::Schedule& schedule) {
    schedule = countersign::Catalog{config_folders}.schedule(request, backend);
}
