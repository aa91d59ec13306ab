#include "models/glue/used_settings.h"

#include "models/spark/settings.h"

namespace gluesim::glue {

bool is_used_setting(std::string_view key) { return key == cores_setting || spark::is_modelled(key); }

workload::Properties used_settings(const workload::Config& config) {
  workload::Properties used = config.conf;
  std::erase_if(used, [](const auto& setting) { return !is_used_setting(setting.first); });
  return used;
}

}  // namespace gluesim::glue
