#include "fuzz/target.h"
#include "models/spark/settings.h"

void gluesim::fuzz::try_input(std::string_view input) {
  const spark::Settings settings = spark::with_properties({}, spark::parse_conf(input));
  expect(settings.task_cpus > 0, "a task takes at least one core");
}
