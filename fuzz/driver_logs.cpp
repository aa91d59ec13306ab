#include "fuzz/support/sound_recording.h"
#include "models/inputs/driver_log/driver_log.h"

void gluesim::fuzz::try_input(std::string_view input) {
  inputs::looks_like_driver_log(input);
  expect_sound(inputs::parse_driver_log(input, "input"));
}
