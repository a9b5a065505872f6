// Codecs, which changes to a program resume, and what is refused with the folder left as it was.

#include <fstream>

#include "pipeline/checkpoint_support.h"

namespace tenon::test {
namespace {

struct Unsaved {
  int key = 0;
  bool operator==(const Unsaved&) const = default;
};

/// Its codec is as `Tagged::form` says, as if the program had been changed between runs.
struct Tagged {
  enum class Form : std::uint8_t { key, key_and_tag, key_and_perhaps_tag, failing };
  static inline Form form = Form::key;

  int key = 0;
  int tag = 0;
};

class Tree {
 public:
  explicit Tree(int leaf = 0, std::vector<Tree> branches = {})
      : leaf_(leaf), branches_(std::move(branches)) {}
  bool operator==(const Tree&) const = default;

 private:
  friend struct Codec<Tree>;

  int leaf_;
  std::vector<Tree> branches_;
};

}  // namespace
}  // namespace tenon::test

template <>
struct tenon::Codec<tenon::test::Tree> : MemberCodec<test::Tree, &test::Tree::leaf_, &test::Tree::branches_> {
};

template <>
struct tenon::Codec<tenon::test::Tagged> {
  using Tagged = test::Tagged;
  using enum Tagged::Form;

  static void encode(Encoder& out, const Tagged& item) {
    if (Tagged::form == failing) throw std::runtime_error("no ink");
    out.write(item.key);
    if (Tagged::form != key) out.write(item.tag);
  }
  static Tagged decode(Decoder& in) {
    Tagged item{in.read<int>(), -1};
    if (Tagged::form == key_and_tag || (Tagged::form == key_and_perhaps_tag && in.bytes_left() > 0))
      item.tag = in.read<int>();
    return item;
  }
};

namespace tenon::test {
namespace {

using testing::AllOf;

class Fit : public Folder {
 protected:
  std::map<fs::path, std::string> files() const {
    std::map<fs::path, std::string> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(path())) {
      const fs::path& file = entry.path();
      std::string& bytes = found[file] = std::string(fs::file_size(file), ' ');
      std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
    }
    return found;
  }

  /// Pushes a few items, and stops. Returns what came out, or with `finishes` all that does.
  Lines run(const std::function<void(const Parts&)>& build, bool finishes = false) {
    Pipeline pipeline;
    pipeline.checkpoint_to(path());
    Lines out;
    pipeline.on_checkpoint(
        "resumes", {.mark = [] { return ""; }, .resume = [this](std::string_view /*mark*/) { ++resumes_; }});
    const auto a = pipeline.push_source<Event>("a", &Event::at, {.replays = false});
    const auto b = pipeline.push_source<Event>("b", &Event::at, {.replays = false});
    std::deque<std::pair<int, Reply<Event>>> questions;
    build({a.stream, b.stream, out, questions});
    Driver driver(pipeline);
    const auto at = static_cast<int>(pipeline.resume_position("a"));
    a.pusher.push({1, "a" + std::to_string(at), seconds(10 * at)});
    b.pusher.push({1, "b" + std::to_string(at), seconds((10 * at) + 1)});
    finishes ? driver.finish() : driver.stop();
    return sorted(out);
  }

  template <class Thrown = UsageError>
  std::string refusal(const std::function<void()>& action) {
    const auto before = files();
    const int resumes_before = resumes_;
    const std::string message = message_of<Thrown>(action);
    EXPECT_TRUE(files() == before) << message;
    EXPECT_EQ(resumes_, resumes_before) << message;
    return message;
  }
  std::string refusal_of(const std::function<void(const Parts&)>& build) {
    return refusal([&] { run(build); });
  }

  int resumes_ = 0;
};

void join_within(const Parts& parts, seconds bound, const JoinOptions& options = {}) {
  collect(parts.left().interval_join(parts.right(), {-bound, bound}, options).named("pairs"), parts.out);
}

TEST_F(Fit, AChangedFilterMapOrBoundResumes) {
  EXPECT_THAT(run([](const Parts& p) { join_within(p, seconds(1)); }), ElementsAre("a0-b0"));
  const auto changed = [](const Parts& p) {
    const auto shout = [](Event event) { return event.name += "!", event; };
    join_within(
        {p.a.map(shout), p.b.filter([](const Event& /*event*/) { return false; }), p.out, p.questions},
        seconds(20));
  };
  EXPECT_THAT(run(changed), ElementsAre("a1!-b0"));
  EXPECT_THAT(run([](const Parts& p) { join_within(p, seconds(11)); }, true), ElementsAre("a1!-b2", "a2-b2"));
  EXPECT_EQ(resumes_, 2);
}

TEST_F(Fit, ASmallerBatchSizeResumes) {
  const auto batches_of = [](std::size_t size) {
    return [size](const Parts& p) { p.print_batches(p.a.merge(p.b), {.size = size}); };
  };
  EXPECT_THAT(run(batches_of(9)), IsEmpty());
  EXPECT_THAT(run(batches_of(9)), IsEmpty());
  EXPECT_THAT(run(batches_of(3)), ElementsAre("a0 to a1: 3", "b1 to b2: 3"));
}

TEST_F(Fit, RefusesAJoinThatNoLongerFits) {
  run([](const Parts& p) { join_within(p, seconds(1)); });
  EXPECT_EQ(refusal_of([](const Parts& p) { join_within(p, seconds(1), {.type = JoinType::left}); }),
            "interval join \"pairs\" no longer fits the checkpoint in \"" + path() +
                "\": there is a change in its join type. Undo that, or name another folder to start the job "
                "from the beginning");
  EXPECT_THAT(refusal_of([](const Parts& p) { join_within(p, seconds(1), {.max_capacity = 5}); }),
              HasSubstr("max_capacity"));
  EXPECT_THAT(refusal_of([](const Parts& p) { join_within({p.b, p.a, p.out, p.questions}, seconds(1)); }),
              HasSubstr("its inputs"));
  EXPECT_THAT(refusal_of([](const Parts& p) { collect(p.left().join(p.right()).named("pairs"), p.out); }),
              HasSubstr("its kind was interval join"));
  EXPECT_THAT(refusal_of([](const Parts& p) { collect(p.left().join(p.right()), p.out); }),
              HasSubstr("its interval join \"pairs\" is gone"));
  EXPECT_THAT(refusal_of([](const Parts& p) {
                join_within(p, seconds(1));
                p.print_batches(p.a, {.size = 2});
              }),
              AllOf(HasSubstr("batcher"), HasSubstr("it is new")));
  EXPECT_THAT(refusal_of([](const Parts& p) {
                collect(p.a.key_by(&Event::key).interval_join(p.b.key_by(&Event::key), {}).named("pairs"),
                        p.out);
              }),
              HasSubstr("key"));
  EXPECT_THAT(refusal([&] {
                Pipeline pipeline;
                pipeline.checkpoint_to(path());
                Lines out;
                std::deque<std::pair<int, Reply<Event>>> questions;
                join_within({pipeline.source("a", Events(), &Event::at),
                             pipeline.source("b", Events(), &Event::at), out, questions},
                            seconds(1));
                pipeline.run();
              }),
              HasSubstr("hooks \"resumes\" are gone"));
}

TEST_F(Fit, RefusesOtherWindowsOrAccumulators) {
  run([](const Parts& p) { print_windows(p, tumbling(seconds(5)), Mean<&Event::key>()); });
  EXPECT_THAT(refusal_of([](const Parts& p) { print_windows(p, tumbling(seconds(6)), Mean<&Event::key>()); }),
              HasSubstr("its windows"));
  EXPECT_THAT(
      refusal_of([](const Parts& p) { print_windows(p, tumbling(seconds(5)), List<&Event::name>()); }),
      HasSubstr("its accumulators"));
}

/// Holds what the function makes of each item, until the end.
template <class F>
auto holding(F make) {
  return [make](const Parts& p) {
    p.a.merge(p.b).map(make).batch({.size = 99}).sink([](const auto& /*batch*/) {});
  };
}

TEST_F(Fit, RefusesItemsOfAnotherShapeThoughOfOneSize) {
  run(holding([](const Event& event) { return event.at; }));
  EXPECT_THAT(refusal_of(holding([](const Event& event) { return milliseconds(event.at); })),
              HasSubstr("its items' type"));
}

TEST_F(Fit, ACodecOfOnesOwnMayReadAnEarlierForm) {
  const auto tags = [](const Parts& p) {
    const auto tagged = p.a.merge(p.b).map([](const Event& event) { return Tagged{event.key, 7}; });
    p.print(tagged.batch({.size = 99}).unbatch().map([](const Tagged& item) {
      return std::to_string(item.tag);
    }));
  };
  Tagged::form = Tagged::Form::key;
  run(tags);
  Tagged::form = Tagged::Form::key_and_tag;
  EXPECT_THAT(refusal_of(tags), AllOf(HasSubstr("Tagged"), HasSubstr("reads more bytes than were written")));
  Tagged::form = Tagged::Form::failing;
  EXPECT_THAT(message_of([&] { run(tags); }), AllOf(HasSubstr("batcher"), HasSubstr("failed: no ink")));
  Tagged::form = Tagged::Form::key_and_perhaps_tag;
  EXPECT_THAT(run(tags, true), ElementsAre("-1", "-1", "7", "7"));
}

TEST_F(Fit, RefusesBeforeAnyItemWhatItCouldNotSave) {
  EXPECT_THAT(refusal_of(holding([](const Event& /*event*/) { return std::optional(Unsaved()); })),
              AllOf(HasSubstr("batcher (after \"a\"): a checkpoint must save its items"),
                    HasSubstr("Unsaved has no codec"), HasSubstr("tenon::MemberCodec<")));
  EXPECT_THAT(files(), IsEmpty());
  MemoryDisk disk;
  Numbers job(disk);
  job.pushed({});
  EXPECT_THAT(message_of<UsageError>([&] { job.pipeline.run(); }),
              HasSubstr("source \"numbers\": say how it resumes"));
  EXPECT_THAT(refusal([&] { Pipeline().checkpoint_to(path(), {.interval = {}}); }),
              HasSubstr("must be positive"));
  EXPECT_THAT(refusal([] { Pipeline().resume_position("a"); }), HasSubstr("call checkpoint_to"));
}

TEST_F(Fit, RefusesAFolderThatIsInUseOrDamaged) {
  const auto job = [](const Parts& p) { join_within(p, seconds(20)); };
  run(job);
  {
    Pipeline other;
    other.checkpoint_to(path());
    EXPECT_THAT(refusal<Error>([&] { run(job); }), HasSubstr("is in use"));
  }
  ASSERT_EQ(files().size(), 5U);
  for (const auto& [file, bytes] : files()) {
    std::string flipped = bytes;
    flipped.back() ^= 1;
    for (const std::string& damaged : {flipped, bytes.substr(0, bytes.size() - 1)}) {
      std::ofstream(file, std::ios::binary) << damaged;
      EXPECT_THAT(refusal<Error>([&] { run(job); }), HasSubstr("is damaged")) << file;
    }
    fs::remove(file);
    EXPECT_THAT(refusal<Error>([&] { run(job); }), HasSubstr("is damaged")) << file;
    std::ofstream(file, std::ios::binary) << bytes;
  }
  EXPECT_THAT(run(job), ElementsAre("a0-b1", "a1-b0", "a1-b1"));
}

TEST(Codec, ReadsBackWhatItWrote) {
  using Value = std::tuple<bool, char, std::int16_t, double, JoinType, std::string, seconds, Timestamp,
                           std::optional<std::optional<int>>, std::vector<bool>, std::array<float, 2>,
                           std::pair<const int, std::string>, Window, Tree>;
  const Value value{true,
                    'x',
                    -3,
                    0.5,
                    JoinType::full,
                    std::string("a\0b", 3),
                    seconds(4),
                    Timestamp(seconds(5)),
                    std::optional<int>(),
                    {true, false},
                    {1, 2},
                    {6, "c"},
                    {Timestamp(seconds(7)), Timestamp(seconds(8))},
                    Tree(9, {Tree(10)})};
  const std::string bytes = encoded(value);
  EXPECT_TRUE(decoded<Value>(bytes) == value);
  EXPECT_THAT(message_of([&] { decoded<Value>(bytes + "!"); }), HasSubstr("leaves 1 of the bytes"));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THAT(message_of([&] { decoded<Value>(bytes.substr(0, size)); }), HasSubstr("reads more bytes"));
  static_assert(!HasCodec<std::vector<std::pair<int, Unsaved>>> && !HasCodec<std::string_view> &&
                !HasCodec<const char*>);
}

TEST(Codec, AShapeAgreesWithOneThatIsTheSameWhereBothAreKnown) {
  const auto shape_of = []<class T>(const T& /*value*/) {
    detail::Shape shape;
    detail::add_shape<T>(shape);
    return shape.text();
  };
  const std::string known = shape_of(std::pair<Event, int>());
  EXPECT_EQ(known, "t(t(i4()s()d1/1(i8()))i4())");
  EXPECT_TRUE(detail::Shape::agree(known, shape_of(std::pair<Tagged, int>())));
  EXPECT_FALSE(detail::Shape::agree(known, shape_of(std::pair<Tagged, float>())));
  EXPECT_FALSE(detail::Shape::agree(known, shape_of(std::tuple<Event, int, Tagged>())));
  EXPECT_EQ(shape_of(Tree()), "t(i4()v(t(i4()v(t(i4()v(?()))))))");
}

}  // namespace
}  // namespace tenon::test
