#pragma once

#include <string_view>

#include "models/workload/config.h"

namespace gluesim::glue {

/// It shapes the cluster, before any of Spark's rules apply.
constexpr std::string_view cores_setting = "spark.executor.cores";

/// Whether a Config's setting can change a prediction.
bool is_used_setting(std::string_view key);

/// Those settings alone. Any other could be a secret.
workload::Properties used_settings(const workload::Config& config);

}  // namespace gluesim::glue
