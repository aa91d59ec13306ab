// CloudFormation templates, in JSON and YAML, and Terraform plans.
#include <string>

#include "fuzz/support/scratch_file.h"
#include "fuzz/support/target.h"
#include "models/inputs/templates/planned_job.h"

void gluesim::fuzz::try_input(std::string_view input) {
  const inputs::InfrastructurePlan plan = inputs::read_plan(scratch_file(input), {.region = "eu-west-1"});
  for (const inputs::PlannedJob& job : plan.jobs) {
    inputs::is_named_by(job, "module.etl");
    inputs::is_changed(job);
    if (job.after) accepts([&] { glue::to_config(job.after->definition); });
  }
}
