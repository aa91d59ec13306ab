#include <algorithm>

#include "models/base/text.h"

namespace gluesim {
namespace {

constexpr std::size_t none = std::string_view::npos;

struct Span {
  std::size_t begin = 0, end = 0;
};

bool in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
         c == '-';
}

bool is_quote(char c) { return c == '"' || c == '\''; }

/// Removes `ending`, and a separator before it, if the word ends so.
bool strip_ending(std::string_view& word, std::string_view ending) {
  if (word.size() < ending.size() || (word.back() | 0x20) != ending.back()) return false;
  if (!equal_ignoring_case(word.substr(word.size() - ending.size()), ending)) return false;
  word.remove_suffix(ending.size());
  if (!word.empty() && contains("._-", word.substr(word.size() - 1))) word.remove_suffix(1);
  return true;
}

bool names_a_secret(std::string_view word) {
  static constexpr std::string_view secrets[] = {"password",  "passwd",       "passphrase", "pwd",
                                                 "secret",    "token",        "credential", "credentials",
                                                 "signature", "authorization"};
  static constexpr std::string_view keys[] = {"api", "access", "secret", "private", "account", "encryption"};
  const auto ends_it = [&](std::string_view ending) { return strip_ending(word, ending); };
  if (std::any_of(std::begin(secrets), std::end(secrets), ends_it)) return true;
  if (ends_it("sig")) return word.empty();
  if (ends_it("pass")) return !ends_it("by");
  ends_it("id");
  return ends_it("key") && std::any_of(std::begin(keys), std::end(keys), ends_it);
}

/// Rules out most words cheaply, since all the text of a log's plans passes through here.
bool may_have_value(std::string_view word, std::string_view rest) {
  if (word.size() < 3 || rest.size() < 2) return false;
  if (rest[0] == ' ' && word.starts_with("--")) return true;
  const char next = rest[0] == ' ' ? rest[1] : rest[0];
  return next == '=' || next == ':' || next == '-' || next == ' ' || next == '\\' || is_quote(next);
}

/// The value that follows a key: k=v, "k": "v", k -> v, ("k", "v"), K 'v', and --k v for a flag.
std::optional<Span> value_after(std::string_view text, std::size_t at, bool is_flag) {
  const auto skip = [&](std::string_view characters) {
    at = std::min(text.find_first_not_of(characters, at), text.size());
  };
  const std::size_t key_end = at;
  skip("\\\"'");
  const bool quoted_key = at > key_end;
  skip(" ");
  const std::size_t before_sign = at;
  skip(quoted_key ? "=:," : "=:->");
  const bool has_sign = at > before_sign;
  skip(" \\");
  if (at == text.size() || at == key_end) return std::nullopt;
  if (is_quote(text[at]) || (has_sign && text[at] == '{')) {
    const char closing = text[at] == '{' ? '}' : text[at];
    const bool escaped_quotes = text[at - 1] == '\\';
    std::size_t end = at + 1;
    while (end < text.size() && text[end] != closing) end += text[end] == '\\' && !escaped_quotes ? 2 : 1;
    return Span{at + 1, std::min(end, text.size())};
  }
  if (!has_sign && !is_flag) return std::nullopt;
  for (const std::string_view scheme : {"Bearer ", "Basic "}) {
    if (text.substr(at).starts_with(scheme)) at += scheme.size();
  }
  std::size_t end = std::min(text.find_first_of(" \t\r\n&;\"'", at), text.size());
  while (end > at && contains(",)]}", text.substr(end - 1, 1))) --end;
  return Span{at, end};
}

/// The password of scheme://user:password@host, or of Oracle's thin:user/password@host.
std::optional<Span> password_in_url(std::string_view text, std::string_view scheme, std::size_t at) {
  const bool oracle = (scheme == "thin" || scheme == "oci") && text.substr(at).starts_with(':');
  if (!oracle && !text.substr(at).starts_with("://")) return std::nullopt;
  at += oracle ? 1 : 3;
  constexpr std::size_t longest_login = 512;
  std::string_view url = text.substr(at, longest_login);
  url = url.substr(0, url.find_first_of(" \t\r\n\"'"));
  const std::size_t user_end = url.find_first_of(oracle ? "/@" : ":/");
  if (user_end == none || url[user_end] != (oracle ? '/' : ':')) return std::nullopt;
  const std::size_t after_digits = url.find_first_not_of("0123456789", user_end + 1);
  const bool is_port = after_digits == none || contains("/;?", url.substr(after_digits, 1));
  const std::size_t first_at = url.find('@', user_end);
  if ((is_port && !oracle) || first_at == none) return std::nullopt;
  // A password may hold an @ of its own.
  return Span{at + user_end + 1, at + url.rfind('@', url.find_first_of("/?;", first_at))};
}

bool is_access_key_id(std::string_view word) {
  return word.size() == 20 && (word.starts_with("AKIA") || word.starts_with("ASIA"));
}

}  // namespace

std::string redact(std::string_view text) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t begin = at;
    while (at < text.size() && in_word(text[at])) ++at;
    if (at == begin) {
      ++at;
      continue;
    }
    const std::string_view word = text.substr(begin, at - begin);
    std::optional<Span> secret;
    if (is_access_key_id(word)) {
      secret = Span{begin, at};
    } else if (may_have_value(word, text.substr(at)) && names_a_secret(word)) {
      secret = value_after(text, at, word.starts_with("--"));
    } else if (at < text.size() && text[at] == ':') {
      secret = password_in_url(text, word, at);
    }
    if (secret && secret->end > secret->begin) {
      result.append(text.substr(copied, secret->begin - copied)).append("***");
      at = copied = secret->end;
    }
  }
  return result.append(text.substr(copied));
}

}  // namespace gluesim
