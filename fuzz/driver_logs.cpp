#include "fuzz/sound_recording.h"
#include "models/recording/driver_log.h"

void gluesim::fuzz::try_input(std::string_view input) {
  recording::looks_like_driver_log(input);
  expect_sound(recording::parse_driver_log(input, "input"));
}
