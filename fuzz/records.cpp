#include "fuzz/target.h"
#include "models/recording/run_records.h"

void gluesim::fuzz::try_input(std::string_view input) {
  recording::looks_like_records(input);
  recording::parse_records(input, "input");
}
