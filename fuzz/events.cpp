#include "fuzz/support/sound_recording.h"
#include "models/inputs/event_log/event_log.h"

void gluesim::fuzz::try_input(std::string_view input) {
  expect_sound(inputs::read_event_log(ByteStream::from_string(std::string(input)), "input", {.threads = 1}));
}
