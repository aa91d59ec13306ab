#include "models/base/progress.h"

#include <fmt/core.h>

#include <utility>

#include "models/base/quantities.h"

namespace gluesim {
namespace {

const void* this_thread() {
  thread_local const char mark = 0;
  return &mark;
}

}  // namespace

Progress::Progress(std::function<void()> pulse) : pulse_(std::move(pulse)), thread_(this_thread()) {}

std::string Progress::line() const {
  const auto age = Clock::now() - started_;
  if (age < std::chrono::milliseconds(500)) return "";
  const auto shown = [&](std::int64_t amount) {
    return in_bytes_ ? format_size(Bytes(amount)) : format_count(amount);
  };
  std::string text = "Working";
  if (const char* doing = doing_) {
    text = doing;
    if (done_ > 0 || total_ > 0) text += ": " + shown(done_);
    if (total_ > 0) text += " of " + shown(total_);
  } else if (simulations_ > 0) {
    text = "Simulating: run " + format_count(simulations_);
  }
  return fmt::format("{} ({})", text, format_duration(std::chrono::round<std::chrono::seconds>(age)));
}

void checkpoint(bool after_signal) {
  Progress* progress = Ambient<Progress>::current();
  if (progress == nullptr) return;
  if (progress->pulse_ && progress->thread_ == this_thread() && !progress->stopped_ &&
      (after_signal || Progress::Clock::now() - progress->pulsed_ > std::chrono::milliseconds(100))) {
    progress->pulse_();
    progress->pulsed_ = Progress::Clock::now();
  }
  if (progress->stopped_) throw Stopped();
}

void count_simulation() {
  if (Progress* progress = Ambient<Progress>::current()) ++progress->simulations_;
  checkpoint();
}

Activity::Activity(const char* doing, std::size_t total) {
  Progress* progress = Ambient<Progress>::current();
  const char* nothing = nullptr;
  if (progress == nullptr || doing == nullptr || !progress->doing_.compare_exchange_strong(nothing, doing))
    return;
  shown_in_ = progress;
  progress->total_ = static_cast<std::int64_t>(total);
}

Activity::Activity(const char* doing, Bytes total)
    : Activity(doing, static_cast<std::size_t>(total.count())) {
  if (shown_in_ != nullptr) shown_in_->in_bytes_ = true;
}

Activity::~Activity() {
  if (shown_in_ == nullptr) return;
  shown_in_->done_ = shown_in_->total_ = 0;
  shown_in_->in_bytes_ = false;
  shown_in_->doing_ = nullptr;
}

void Activity::advance(std::int64_t amount) const {
  if (shown_in_ != nullptr) shown_in_->done_ += amount;
}

}  // namespace gluesim
