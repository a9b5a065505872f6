#include "connect/held_bytes.h"

#include <fcntl.h>

#include "base/descriptor.h"
#include "base/limits.h"
#include "connect/folder_test.h"

namespace tenon::connect {
namespace {

class Held : public FolderTest {
 protected:
  void add(std::size_t count) {
    Buffer<char> bytes(count);
    for (char& byte : bytes) added_ += byte = static_cast<char>(added_.size() % 251);
    held_.add(std::move(bytes));
  }

  void write(std::size_t count) {
    ASSERT_TRUE(held_.write_to(file_.number(), count));
    written_ += count;
    EXPECT_EQ(held_.size(), added_.size() - written_);
    EXPECT_TRUE(contents("out") == added_.substr(0, written_));
  }

  const Descriptor file_ = Descriptor::open(path("out"), O_WRONLY | O_CREAT);
  HeldBytes held_;
  std::string added_;
  std::size_t written_ = 0;
};

TEST_F(Held, BytesLeaveInOrderWhereverAWriteEnds) {
  add(10);
  write(3);
  add(0);
  add(5);
  add(100'000);
  add(7);
  for (const std::size_t count : {0, 11, 1, 99'999, 2, 6}) write(count);
  add(4);
  write(4);
}

TEST_F(Held, BytesMayBeInMorePartsThanOneCallTakes) {
  for (int part = 0; part < 150; ++part) add(limits::gathered_bytes + 1);
  write(held_.size() - 1);
}

TEST_F(Held, BytesStayIfTheyCannotBeWritten) {
  add(10);
  EXPECT_FALSE(held_.write_to(Descriptor::open("/dev/full", O_WRONLY).number(), 10));
  EXPECT_EQ(errno, ENOSPC);
  write(10);
}

}  // namespace
}  // namespace tenon::connect
