#include <gmock/gmock.h>

#include "state/appended_file.h"
#include "state/checkpoint_folder.h"
#include "state/fake_disk.h"

namespace tenon::state {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

std::vector<std::string> frames_of(Tape& tape) {
  std::vector<std::string> all;
  for (Tape::Reader frames = tape.read(); const auto frame = frames.next();) all.emplace_back(*frame);
  return all;
}

class Folder : public testing::Test {
 protected:
  CheckpointFolder& open(Author author = Author::sql) {
    folder_.reset();
    return folder_.emplace("ck", author, disk_);
  }

  void commit(const TapePtr& tape) {
    Draft draft;
    draft.tape(tape);
    folder_->prepare(draft);
    folder_->commit();
  }

  TapePtr saved_tape() {
    ByteReader body(folder_->current().value().body);
    return folder_->tape(body);
  }

  void commit_frames(std::initializer_list<std::string_view> frames) {
    const TapePtr tape = folder_->new_tape();
    for (const std::string_view frame : frames) tape->append(frame);
    commit(tape);
  }

  FakeDisk disk_;
  std::optional<CheckpointFolder> folder_;
};

TEST_F(Folder, ATapeGivesBackFramesOfAnySize) {
  const std::string large(100'000, 'x');
  open();
  commit_frames({"a", "", large, "b"});
  open();
  EXPECT_THAT(frames_of(*saved_tape()), ElementsAre("a", "", large, "b"));
}

TEST_F(Folder, ALaterCheckpointWritesOnlyWhatIsAddedAndForgetsWhatNoneHas) {
  open();
  commit_frames({std::string(100'000, 'x')});
  TapePtr tape = saved_tape();
  const std::size_t before = disk_.bytes_written();
  tape->append("kept");
  commit(tape);
  EXPECT_LT(disk_.bytes_written() - before, 1000);
  tape->append("lost");
  tape->flush();
  tape.reset();

  open().begin();
  tape = saved_tape();
  tape->append("new");
  EXPECT_THAT(frames_of(*tape), ElementsAre(testing::_, "kept", "new"));
}

TEST_F(Folder, TapesGoOnceNoCheckpointNamesThem) {
  open();
  commit_frames({"a"});
  commit_frames({"b"});
  folder_->new_tape()->append("c");
  EXPECT_THAT(disk_.names_in("ck"), UnorderedElementsAre("tenon.checkpoint", "tenon.state.2"));
}

TEST_F(Folder, AChangeOfAnyByteIsFound) {
  open();
  commit_frames({"one", "two"});
  for (const auto& [path, sound] : disk_.contents()) {
    for (char& byte : disk_.bytes_of(path)) {
      byte ^= 4;
      EXPECT_THROW(open().verify(), Error) << path;
      byte ^= 4;
    }
  }
  EXPECT_NO_THROW(open().verify());
}

TEST_F(Folder, TheTapeOfAnotherJobIsFound) {
  open();
  commit_frames({"same"});
  const std::string other = disk_.bytes_of("ck/tenon.state.1");
  folder_->start_over();
  commit_frames({"same"});
  disk_.bytes_of("ck/tenon.state.2") = other;
  EXPECT_THROW(open().verify(), Damaged);
}

TEST_F(Folder, AnotherAuthorOrALaterVersionIsRefusedByName) {
  open();
  commit(nullptr);
  EXPECT_THAT([&] { open(Author::typed_library); }, ThrowsMessage<Error>(HasSubstr("a SQL script")));

  ByteWriter first;
  first.raw("TENON CHECKPOINT");
  first.put(format_version + 1);
  Tape later(disk_.create("ck/tenon.checkpoint", FileSystem::Readers::owner), {});
  later.append(first.view());
  later.flush();
  EXPECT_THAT([&] { open(); }, ThrowsMessage<Error>(HasSubstr("has format version 2")));
}

TEST_F(Folder, AnOutputIsCutBackToItsMark) {
  AppendedFile first(disk_, "out");
  first.begin("");
  first.write(std::string_view("kept"));
  const std::string mark = first.mark();
  first.write(std::string_view(" lost"));

  AppendedFile second(disk_, "out");
  second.check(mark);
  EXPECT_EQ(disk_.bytes_of("out"), "kept lost");
  second.begin(mark);
  EXPECT_EQ(disk_.bytes_of("out"), "kept");
  disk_.bytes_of("out") = "kelp and more";
  EXPECT_THAT([&] { second.check(mark); }, ThrowsMessage<Error>(HasSubstr("has been changed")));
}

}  // namespace
}  // namespace tenon::state
