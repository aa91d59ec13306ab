#include <unistd.h>

#include <array>

#include "models/base/error.h"
#include "tests/models/inputs/event_log/packing.h"
#include "tests/support/log_writer.h"
#include "tests/support/program.h"

namespace gluesim::inputs {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// One job of 7 tasks, written by Spark 3.5.4 in each codec and by Spark 4.1.1 with its defaults.
const std::string real_logs = "tests/data/formats/";

Recording read_folder(const Files& files) {
  const testing::TemporaryFolder folder;
  for (const auto& [name, content] : files) folder.write(name, content);
  return read_event_log(folder.path().string());
}

/// Eleven parts of one job each, so that sorting their names would put them out of order.
Files rolling_parts() {
  Files files = {
      {"events_1_app-1.zstd", header() + executor_added("1", 4, 50) + execution_start(0, 60, "{}")}};
  for (int part = 2; part <= 11; ++part) {
    files.emplace_back("events_" + std::to_string(part) + "_app-1.zstd",
                       whole_job(part, 1000 * part) + plan_update(0, plan_node(std::to_string(part))));
  }
  files.back().second += execution_end(0, 11'500) + application_end(12'000);
  for (auto& file : files) file.second = pack(Codec::zstd, file.second);
  files.emplace_back("appstatus_app-1", "");
  files.emplace_back(".events_1_app-1.zstd.crc", "crc");
  return files;
}

TEST(Containers, WhatSparkWroteInEachCodecReads) {
  for (const char* name : {"local-1798767736979.lz4", "local-1798767740261.lzf", "local-1798767743506.snappy",
                           "local-1798767746771.zstd", "eventlog_v2_local-1798767756739"}) {
    const Recording run = read_event_log(real_logs + name);
    EXPECT_TRUE(run.complete()) << name;
    EXPECT_EQ(task_attempts(run), 7U) << name;
  }
  EXPECT_EQ(read_event_log(real_logs + "local-1798767746771.zstd.inprogress").ending,
            Ending::no_application_end);
  EXPECT_EQ(read_event_log(real_logs + "local-1798767736979.lz4.inprogress").ending, Ending::cut_off);
}

TEST(Containers, EachIsToldByContentAndReadsTheSame) {
  const std::string log = whole_log(), expected = outline(read(log));
  std::vector<std::string> forms = {zip({{"notes.txt", "hello"}, {"a/run", log}, {"__MACOSX/a/._run", "x"}}),
                                    tar({{"run", pack(Codec::lz4, log)}}),
                                    pack(Codec::gzip, tar({{"run", log}})),
                                    pack(Codec::gzip, log) + std::string(9, '\0'), log};
  for (const Codec codec : all_codecs) {
    forms.push_back(pack(codec, log));
    forms.push_back(pack(codec, log.substr(0, 777), 10) + pack(codec, log.substr(777)));
  }
  for (const std::string& form : forms) {
    EXPECT_EQ(outline(read(form)), expected);
    EXPECT_TRUE(looks_like_event_log(form.substr(0, telling_prefix_size)));
  }
}

TEST(Containers, OtherInputsDoNotLookLikeEventLogs) {
  const std::string driver_log = "24/09/13 10:06:13 INFO Finished task \"Event\": \"SparkListener\"\n";
  for (const std::string& other :
       {""s, driver_log, pack(Codec::gzip, driver_log), R"({"JobRun":{"Arguments":{"Event":"sale"}}})"s}) {
    EXPECT_FALSE(looks_like_event_log(other)) << other;
  }
}

TEST(Containers, APipeReadsAfterAPeek) {
  const std::string packed = pack(Codec::zstd, whole_log());
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], packed.data(), packed.size()), std::ssize(packed));
  close(ends[1]);
  ByteStream stream = ByteStream::from_descriptor(ends[0], "pipe");
  EXPECT_EQ(stream.peek(4), packed.substr(0, 4));
  EXPECT_TRUE(read_event_log(std::move(stream), "pipe").complete());
  close(ends[0]);
}

TEST(Containers, ALogCutAtAnyByteGivesAPartOfTheAnswerOrAClearError) {
  const std::string log = header() + executor_added("1", 4, 50) + execution_start(0, 60, plan_node("Scan")) +
                          whole_job(0, 100, 1) + execution_end(0, 300) + application_end(400);
  const std::string whole = outline(read(log));
  std::vector<std::string> forms = {log, zip({{"run", log}}), pack(Codec::gzip, tar({{"run", log}}), 5000)};
  for (const Codec codec : all_codecs) forms.push_back(pack(codec, log));
  for (const std::string& form : forms) {
    std::size_t tasks = 0;
    bool has_read = false;
    for (std::size_t size = 0; size <= form.size(); ++size) {
      try {
        const Recording run = read(form.substr(0, size));
        has_read = true;
        ASSERT_GE(task_attempts(run), std::exchange(tasks, task_attempts(run))) << size;
        ASSERT_LE(run.end, 400ms) << size;
        ASSERT_TRUE(run.complete() ? outline(run) == whole : !run.notes.warnings().empty()) << size;
      } catch (const InputError& error) {
        ASSERT_FALSE(has_read) << size << error.what();
        ASSERT_THAT(error.what(), StartsWith("run.log: ")) << size;
      }
    }
    EXPECT_EQ(tasks, 1U);
  }
}

TEST(Containers, DamagedCompressedDataIsRefusedWithItsPlace) {
  for (const Codec codec : all_codecs) {
    EXPECT_THAT(refusal(pack(codec, header()) + std::string(100, 'x')),
                HasSubstr("data is damaged near byte"));
  }
  std::string packed = pack(Codec::lz4, whole_log());
  packed[packed.find("nightly")] = 'N';
  EXPECT_THAT(refusal(packed), HasSubstr("checksum"));
}

TEST(Containers, WhatIsNoEventLogGetsOneClearError) {
  EXPECT_THAT(refusal(""), StartsWith("run.log: it is empty"));
  EXPECT_THAT(refusal("id,name\n1,a\n"), StartsWith("run.log: it is not a Spark event log"));
  EXPECT_THAT(refusal(zip({{"a.txt", "a"}})), HasSubstr("the archive holds no Spark event log"));
  EXPECT_THAT(refusal("{\n  \"Event\": \"SparkListenerLogStart\"\n}\n"), HasSubstr("one event a line"));
  EXPECT_THAT(refusal("\xff\xfe{\0\"\0E\0v\0e\0"s), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal(replaced(whole_log(), "\n", "\r")), HasSubstr("carriage return"));
  EXPECT_THAT(refusal("BZh91AY&SY"), HasSubstr("bzip2; unpack it first"));
  EXPECT_THAT(refusal(lines_of(header())[0]), HasSubstr("ends before the application starts"));
  const testing::TemporaryFolder empty;
  EXPECT_THAT(refusal_of_path(empty.path().string()), HasSubstr("the folder holds no Spark event log"));
  EXPECT_THAT(refusal_of_path(empty / "absent"), HasSubstr("absent: cannot be read: No such file"));
}

TEST(RollingLog, PartsJoinInAnyOrder) {
  Files files = rolling_parts();
  const Recording run = read_folder(files);
  EXPECT_TRUE(run.complete());
  EXPECT_EQ(run.jobs.size(), 10U);
  EXPECT_EQ(run.executions.at(0).plan.at(0).name, "11");
  std::reverse(files.begin(), files.end());
  EXPECT_EQ(outline(read(zip(files))), outline(run));
}

TEST(RollingLog, AMissingOrCutPartIsNamed) {
  const auto read_without = [](int part) {
    Files files = rolling_parts();
    files.erase(files.begin() + part - 1);
    return read_folder(files);
  };
  EXPECT_THAT(read_without(1).notes.warnings(), warns("lacks part 1,"));
  EXPECT_THAT(read_without(5).notes.warnings(), warns("lacks part 5,"));
  EXPECT_THAT(read_without(11).notes.warnings(), warns("its last part is missing"));
  for (const int part : {1, 5, 11}) EXPECT_TRUE(read_without(part).jobs_missing);

  Files files = rolling_parts();
  EXPECT_THAT(read(files[4].second).notes.warnings(), warns("give its folder"));
  files[4].second.resize(files[4].second.size() - 9);
  EXPECT_TRUE(read_folder(files).jobs_missing);
}

TEST(RollingLog, CompactionLosesJobs) {
  Files files = rolling_parts();
  files.erase(files.begin() + 1, files.begin() + 3);
  files[0].first = "events_3_app-1.zstd.compact";
  const Recording run = read_folder(files);
  EXPECT_TRUE(run.jobs_missing);
  EXPECT_FALSE(run.complete());
  EXPECT_THAT(run.notes.warnings(), ::testing::ElementsAre(HasSubstr("compacted up to part 3")));
}

TEST(RollingLog, APartThatIsThereTwiceCountsOnce) {
  Files files = rolling_parts();
  files.emplace_back("events_2_app-1", whole_job(2, 2000));
  EXPECT_EQ(outline(read_folder(files)), outline(read_folder(rolling_parts())));
}

TEST(RollingLog, DatabricksNumbersItsPartsInside) {
  const auto rollover = [](int number) {
    return R"({"Event":"DBCEventLoggingListenerMetadata","Spark Version":"3.4.1","Rollover Number":)" +
           std::to_string(number) + "}\n";
  };
  const Files files = {
      {"eventlog", rollover(2) + whole_job(1, 500)},
      {"eventlog-2022-01-14--17-00.gz",
       pack(Codec::gzip, rollover(0) + without(header(), "LogStart") + executor_added("1", 4, 5))},
      {"eventlog-2022-01-14--18-00.gz", pack(Codec::gzip, rollover(1) + whole_job(0, 100))}};
  for (const auto& file : files) EXPECT_TRUE(is_rolling_part(file.first));
  EXPECT_FALSE(is_rolling_part("events_today.json"));
  const Recording run = read(zip(files));
  EXPECT_EQ(run.spark_version, "3.4.1");
  EXPECT_EQ(task_attempts(run), 4U);
  EXPECT_FALSE(run.jobs_missing);
  EXPECT_THAT(read(zip({files[0], files[1]})).notes.warnings(), warns("lacks part 1,"));
}

TEST(Applications, TwoInOneInputAreRefused) {
  const std::string other = header("", "app-2", "", 5000) + whole_job(0, 5100) + application_end(6000);
  for (const std::string& both :
       {whole_log() + other, without(whole_log() + other, "LogStart"),
        zip({{"a", whole_log()}, {"b", other}}), zip({{"events_1_a", whole_log()}, {"events_1_b", other}})}) {
    EXPECT_THAT(refusal(both), ::testing::AllOf(HasSubstr("more than one application"), HasSubstr("(app-1)"),
                                                HasSubstr("(app-2)")));
  }
}

TEST(Applications, OfSeveralAttemptsTheLastIsRead) {
  const std::string first = header("", "app-1", "1") + executor_added("1", 4, 5) + whole_job(0, 100);
  const std::string second = header("", "app-1", "2", 5000) + executor_added("1", 4, 5005) +
                             whole_job(0, 5100, 3) + application_end(7000);
  for (const Recording& run : {read(first + second), read_folder({{"a", second}, {"b", first}})}) {
    EXPECT_EQ(run.end, 2s);
    EXPECT_EQ(task_attempts(run), 3U);
    EXPECT_THAT(run.notes.warnings(), ::testing::ElementsAre(HasSubstr("attempt 2")));
  }
}

TEST(Applications, OfTwoCopiesTheFullerIsRead) {
  const std::string log = whole_log();
  const Recording run = read_folder({{"jr_1", log}, {"spark-application-1.inprogress", log.substr(0, 2000)}});
  EXPECT_EQ(outline(run), outline(read(log)));
  EXPECT_EQ(outline(read(log + log)), outline(read(log)));
}

}  // namespace
}  // namespace gluesim::inputs
