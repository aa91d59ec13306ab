#include "fuzz/support/target.h"
#include "models/inputs/event_log/event_log.h"
#include "models/platform/codecs.h"

void gluesim::fuzz::try_input(std::string_view input) {
  inputs::looks_like_event_log(input);
  if (const auto codec = codec_of(input)) {
    // Read in two sizes, the content must be the same.
    constexpr std::size_t most = 1 << 16;
    ByteStream whole = decompress(*codec, ByteStream::from_string(std::string(input)));
    ByteStream pieces = decompress(*codec, ByteStream::from_string(std::string(input)));
    std::string text(most, '\0');
    std::size_t size = 0;
    for (std::size_t count = 1; count > 0; size += count) {
      count = pieces.read(text.data() + size, std::min<std::size_t>(777, most - size));
    }
    expect(whole.peek(most) == std::string_view(text).substr(0, size), "the size of reads does not matter");
  }
  inputs::read_event_log(ByteStream::from_string(std::string(input)), "input", {.threads = 1});
}
