#pragma once

#include <countersign/backend.hpp>
#include <countersign/schedule.hpp>

/// `Catalog::schedule`, under a name that the runtime can look up once it has loaded the catalog's library.
extern "C" COUNTERSIGN_API void countersign_schedule(const countersign::ScheduleRequest& request,
                                                     const std::vector<std::string>& config_folders,
                                                     const countersign::CounterBackend& backend,
                                                     countersign::Schedule& schedule);
