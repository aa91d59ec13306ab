#include "models/workload/config.h"

namespace gluesim::workload {

Config overlay(Config base, const Config& changes) {
  const auto take = [&](auto... members) {
    ((base.*members = changes.*members ? changes.*members : base.*members), ...);
  };
  take(&Config::worker_type, &Config::workers, &Config::data_scale, &Config::auto_scaling,
       &Config::execution_class, &Config::glue_version, &Config::region, &Config::price_per_dpu_hour,
       &Config::executor_cores, &Config::timeout, &Config::max_retries, &Config::s3_shuffle,
       &Config::lake_formation, &Config::seed);
  for (const auto& [key, value] : changes.conf) base.conf[key] = value;
  for (const auto& [name, value] : changes.assume) base.assume[name] = value;
  if (!changes.grow.empty()) base.grow = changes.grow;
  return base;
}

}  // namespace gluesim::workload
