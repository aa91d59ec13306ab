#include "fuzz/sound_recording.h"
#include "models/recording/event_log.h"

void gluesim::fuzz::try_input(std::string_view input) {
  expect_sound(recording::read_event_log(recording::ByteStream::from_string(std::string(input)), "input",
                                         {.threads = 1}));
}
