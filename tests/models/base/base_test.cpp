#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <random>

#include "models/base/error.h"
#include "models/base/escape.h"
#include "models/base/json_node.h"
#include "models/base/json_value.h"
#include "models/base/quantities.h"
#include "models/base/text.h"
#include "models/platform/files.h"
#include "tests/support/errors.h"
#include "tests/support/program.h"

namespace gluesim {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::refusal;
using testing::TemporaryFolder;

TEST(Quantities, AreReadAsPeopleTypeThem) {
  for (const char* text : {"90m", "1h 30m", "1h30m", "1.5 Hours", " 5400 s ", "1:30:00", "90\xC2\xA0min"}) {
    EXPECT_EQ(parse_duration(text), 90min) << text;
  }
  EXPECT_EQ(parse_duration("12.345678s"), 12'345'678us);
  EXPECT_EQ(parse_size("40 gb"), Bytes(40'000'000'000));
  EXPECT_EQ(parse_size("128MiB"), mib(128));
  for (const char* text : {"2500000", "2,500,000", "2.5M", "2.5 million", "2.5e6", "2_500_000"}) {
    EXPECT_EQ(parse_count(text), 2'500'000) << text;
  }
  EXPECT_EQ(parse_usd("$1,250.50").dollars, 1250.5);
  EXPECT_EQ(parse_usd("2.50 USD").dollars, 2.5);
  EXPECT_TRUE(parse_bool("TRUE"));
}

TEST(Quantities, WhatIsAmbiguousIsRefusedWithItsCause) {
  EXPECT_THAT(refusal([] { parse_number("1,5"); }), HasSubstr("comma"));
  EXPECT_THAT(refusal([] { parse_size("1,500 GB"); }), HasSubstr("comma"));
  EXPECT_THAT(refusal([] { parse_duration("30"); }), HasSubstr("needs a unit"));
  EXPECT_THAT(refusal([] { parse_duration("1:30"); }), HasSubstr("hours or minutes"));
  EXPECT_THAT(refusal([] { parse_size("40G"); }), HasSubstr("needs a unit"));
  EXPECT_THAT(refusal([] { parse_count("2.5"); }), HasSubstr("whole number"));
  EXPECT_THAT(refusal([] { parse_usd("-1"); }), HasSubstr("negative"));
  for (const char* text : {"nan", "inf", "1e999", "", "0x10"})
    EXPECT_THROW(parse_number(text), InputError) << text;
}

TEST(Quantities, NoTextGivesANegativeOrOverflowedValue) {
  const std::string pieces[] = {"9", "99999999999", "1", "0", ".",  ",", "e", "-",
                                " ", ":",           "s", "d", "PB", "M", "$"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string text;
    for (auto count = 1 + random() % 5; count > 0; --count) text += pieces[random() % std::size(pieces)];
    const auto check = [&](auto parse) {
      const std::string cause = refusal([&] {
        const double value = parse();
        EXPECT_TRUE(value >= 0 && value <= 1e17) << text;
      });
      accepted += cause.empty() ? 1 : 0;
    };
    check([&] { return parse_size(text).real(); });
    check([&] { return to_seconds(parse_duration(text)); });
    check([&] { return static_cast<double>(parse_count(text)); });
    check([&] { return parse_usd(text).dollars; });
  }
  EXPECT_GT(accepted, 500);
}

TEST(Quantities, RoundingCarriesIntoTheNextUnit) {
  EXPECT_EQ(format_duration(1570s), "26m 10s");
  EXPECT_EQ(format_duration(59'700ms), "1m");
  EXPECT_EQ(format_duration(7190s), "2h");
  EXPECT_EQ(format_duration(-2500ms), "-2.5s");
  EXPECT_EQ(format_size(Bytes(999'900)), "1 MB");
  EXPECT_EQ(format_usd({0.0293}), "$0.029");
  EXPECT_EQ(format_usd({999.999}), "$1,000");
  EXPECT_EQ(format_count(-123'456), "-123,456");
}

TEST(Text, SuggestsOnlyWordsThatAreClose) {
  const std::string known[] = {"join", "filter"};
  EXPECT_EQ(did_you_mean("jion", known), "; did you mean \"join\"?");
  EXPECT_EQ(did_you_mean("sort", known), "");
}

TEST(Text, IsCutBetweenCharacters) { EXPECT_EQ(shorten("a\xC3\xA9\xC3\xA9\xC3\xA9", 5), "a..."); }

TEST(Redact, RemovesSecretsInEverySpelling) {
  for (const char* text :
       {"jdbc:mysql://db/x?user=a&password=hunter2&ssl=true", "jdbc:postgresql://bob:hunter2@db:5432/x",
        "https://bob:a@hunter2@db/x", "s3a://id:a/hunter2@bucket/x", "jdbc:oracle:thin:bob/hunter2@db:1521:x",
        "jdbc:sqlserver://db;PWD={a;hunter2};x=1", R"({"db_password": "a hunter2"})",
        R"({\"token\":\"hunter2\"})", "Map(password -> hunter2, url -> x)", "--api-key hunter2",
        "fs.s3a.secret.key=hunter2", "OPTIONS (password 'hunter2')", R"(option("password", "hunter2"))",
        "Authorization: Bearer hunter2", "https://b/k?X-Amz-Signature=hunter2"}) {
    EXPECT_THAT(redact(text), Not(HasSubstr("hunter2")));
  }
  EXPECT_EQ(redact("url?password=a&user=bob"), "url?password=***&user=bob");
}

TEST(Redact, LeavesOtherTextAlone) {
  for (const char* text :
       {"s3://lake/sales/key=7/date=2026-01-01", "map at Tokenizer.scala:12", "Filter (token#3 = 5)",
        "jdbc:mysql://db:3306/x?mail=a@b", "bypass=true", "the token expired", "password"}) {
    EXPECT_EQ(redact(text), text);
  }
}

TEST(Escape, KeepsTextAsText) {
  EXPECT_EQ(escape_terminal("\x1b[2J\xC2\x9B\xFF\n\xC3\xA9"),
            "\xEF\xBF\xBD[2J\xEF\xBF\xBD\xEF\xBF\xBD \xC3\xA9");
  EXPECT_EQ(escape_csv("=1+1"), "'=1+1");
  EXPECT_EQ(escape_csv("\t@a,\"b\""), "\"' @a,\"\"b\"\"\"");
  EXPECT_EQ(escape_markdown("a|<b>[c](d) my_job _e_"), R"(a\|\<b\>\[c\](d) my_job \_e\_)");
  EXPECT_EQ(escape_xml("</script><img src=\"x\">&'"),
            "&lt;/script&gt;&lt;img src=&quot;x&quot;&gt;&amp;&#39;");
}

TEST(Escape, AShellReadsAWordBackUnchanged) {
  for (const std::string word : {"a b", "$(echo x)", "it's", "", "*", "~", "a;b`c`\\"}) {
    EXPECT_EQ(testing::run_program({"sh", "-c", "printf '[%s]' " + escape_shell(word)}).output,
              '[' + word + ']');
  }
}

TEST(Json, ErrorsGiveTheFileLineAndCause) {
  const auto error = [](const std::string& text) {
    return refusal([&] { JsonNode::parse(text, "a.json"); });
  };
  EXPECT_EQ(error("// note\n{\"a\": 1 /* b */}"), "");
  EXPECT_THAT(error("{\n\"a\": 1,\n}"),
              HasSubstr("a.json: line 3, column 1: not valid JSON: remove the comma"));
  EXPECT_THAT(error("{\"a\": 1,\n\"a\": 2}"), HasSubstr("line 2, column 3: the key \"a\" is given twice"));
  EXPECT_THAT(error(std::string(100'000, '[')), HasSubstr("nested more than"));
  EXPECT_THAT(error("[1,\xC2\xA0 2]"), HasSubstr("no-break space"));
  EXPECT_THAT(error(" \n"), HasSubstr("empty"));
  EXPECT_THAT(error("{\"password\": \"hunter2"), Not(HasSubstr("hunter2")));
}

TEST(Json, IsWrittenInOrderAndHoldsOnlyFiniteNumbers) {
  JsonValue json = JsonValue::object(
      {{"z", Duration(1500ms)}, {"a", std::optional<int>()}, {"m", std::vector<int>{1, 2}}});
  EXPECT_EQ(json.set("a", "\xFF").dump_compact(), R"({"z":1.5,"a":"\ufffd","m":[1,2]})");
  EXPECT_THROW(json.set("n", std::nan("")), std::logic_error);
}

TEST(Files, ByteOrderMarksAreObeyed) {
  const TemporaryFolder folder;
  EXPECT_EQ(read_text_file(folder.write("a", "\xEF\xBB\xBF{}")), "{}");
  EXPECT_EQ(read_text_file(folder.write("b", std::string("\xFF\xFE{\0\xE9\0", 6))), "{\xC3\xA9");
  EXPECT_THAT(refusal([&] {
                read_text_file(folder.write("c", "12345"), {Bytes(4), "a test"});
              }),
              HasSubstr("larger than"));
  EXPECT_THAT(refusal([&] { read_text_file(folder.path()); }), HasSubstr("Is a directory"));
}

TEST(Files, AFailedWriteLeavesTheOldFileWhole) {
  const TemporaryFolder folder;
  const std::string path = folder.write("a", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit full{1000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  const std::string cause = refusal([&] { write_file(path, std::string(2000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(cause, HasSubstr("cannot write"));
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, PiecesReplaceAFileOnlyOnceAllHaveCome) {
  const TemporaryFolder folder;
  const std::string path = folder.write("a", "old");
  const auto fails_halfway = [](const WritePiece& write) {
    write("one");
    throw InputError("no more");
  };
  EXPECT_EQ(refusal([&] { write_file(path, fails_halfway); }), "no more");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  write_file(path, [&](const WritePiece& write) {
    write("one ");
    EXPECT_EQ(folder.read("a"), "old");
    write("two");
  });
  EXPECT_EQ(folder.read("a"), "one two");
}

TEST(Files, AnInterruptStopsALongWriteUnlessItIsIgnored) {
  const TemporaryFolder folder;
  const std::string path = folder.write("a", "old");
  const auto interrupted = [](const WritePiece& write) {
    write("one ");
    std::raise(SIGINT);
    write("two");
  };
  const auto before = std::signal(SIGINT, [](int) {});
  EXPECT_THAT(refusal([&] { write_file(path, interrupted); }), HasSubstr("Interrupted"));
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  std::signal(SIGINT, SIG_IGN);
  write_file(path, interrupted);
  std::signal(SIGINT, before);
  EXPECT_EQ(folder.read("a"), "one two");
}

TEST(Files, WritingKeepsLinksAndPermissions) {
  const TemporaryFolder folder;
  std::filesystem::permissions(folder.write("a", "old"), std::filesystem::perms(0600));
  std::filesystem::create_symlink("a", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(folder.read("a"), "new");
  EXPECT_EQ(std::filesystem::status(folder / "a").permissions(), std::filesystem::perms(0600));
}

}  // namespace
}  // namespace gluesim
