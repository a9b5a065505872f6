#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "base/limits.h"
#include "connect/folder_test.h"
#include "connect/output_file.h"

namespace tenon::connect {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t mib = 1 << 20;
constexpr std::uint64_t step = limits::write_behind_bytes;

bool is_cached(const Descriptor& file, std::uint64_t offset) {
  void* page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, file.number(), static_cast<off_t>(offset));
  unsigned char state = 0;
  EXPECT_EQ(mincore(page, 1, &state), 0);
  munmap(page, 1);
  return (state & 1) != 0;
}

std::uint64_t bytes_on_disk(const Descriptor& file) {
  constexpr std::uint64_t block_bytes = 512;
  return static_cast<std::uint64_t>(status_of(file.number())->st_blocks) * block_bytes;
}

class LargeOutputs : public FolderTest {
 protected:
  Descriptor create() const { return Descriptor::open(path("out"), O_CREAT | O_RDWR, 0600); }

  auto file_system() const {
    struct statfs disk{};
    EXPECT_EQ(statfs(folder_.c_str(), &disk), 0);
    return disk.f_type;
  }
};

TEST_F(LargeOutputs, WhatFollowsTheStartLeavesTheCache) {
  const Descriptor file = create();
  const std::string bytes(step, 'x');
  WriteBehind write_behind(file.number(), step);
  std::uint64_t size = 0;
  // A step goes once the disk has it and another has been written.
  for (auto pause = 1ms; pause < 60s && (size <= step || is_cached(file, step)); pause *= 2) {
    ASSERT_TRUE(write_at(file.number(), size, bytes));
    write_behind.extend(size += step);
    if (file_system() != TMPFS_MAGIC) std::this_thread::sleep_for(pause);
  }
  EXPECT_EQ(is_cached(file, step), file_system() == TMPFS_MAGIC);
  EXPECT_TRUE(contents("out") == std::string(size, 'x'));
}

TEST_F(LargeOutputs, SpaceIsReservedAheadAndGivenBack) {
  const Descriptor file = create();
  Reservation reservation(file.number());
  reservation.cover(4 * mib);
  ASSERT_TRUE(write_at(file.number(), 0, std::string(4 * mib, 'x')));
  EXPECT_EQ(bytes_on_disk(file) >= 8 * mib, file_system() == EXT4_SUPER_MAGIC);
  ASSERT_TRUE(reservation.cut_back(4 * mib));
  EXPECT_LT(bytes_on_disk(file), 5 * mib);
  EXPECT_TRUE(contents("out") == std::string(4 * mib, 'x'));
}

TEST(Reservation, GrowsWithTheFileAndLeavesMostOfTheDiskToOthers) {
  constexpr std::uint64_t plenty = mib * mib;
  EXPECT_EQ(bytes_to_reserve(2 * mib, plenty), 2 * mib);
  EXPECT_EQ(bytes_to_reserve(limits::cached_output_bytes - 1, plenty), 32 * mib);
  EXPECT_EQ(bytes_to_reserve(1000 * mib, plenty), 3000 * mib);
  EXPECT_EQ(bytes_to_reserve(1000 * mib, 160 * mib), 10 * mib);
  EXPECT_EQ(bytes_to_reserve(1000 * mib, 0), 0);
}

TEST_F(LargeOutputs, AreWholeAndTakeNoMoreSpaceThanTheirSize) {
  // Each piece has its number, and they straddle every boundary.
  std::string piece(1'000'003, 'x');
  const std::size_t pieces = (limits::cached_output_bytes + (4 * step)) / piece.size();
  const auto number = [&piece](std::size_t i) { std::memcpy(piece.data(), &i, sizeof(i)); };
  Delivery delivery;
  OutputFile output(Destination("", path("out")), delivery);
  for (std::size_t i = 0; i < pieces; ++i) {
    number(i);
    output.write(piece);
  }
  output.prepare();
  EXPECT_FALSE(listing().contains("out"));
  output.commit();

  const Descriptor file = Descriptor::open(path("out"), O_RDONLY);
  ASSERT_EQ(status_of(file.number())->st_size, pieces * piece.size());
  EXPECT_FALSE(file_system() == EXT4_SUPER_MAGIC && bytes_on_disk(file) > (pieces + 1) * piece.size());
  std::string found(piece.size(), '\0');
  for (std::size_t i = 0; i < pieces; ++i) {
    number(i);
    ASSERT_EQ(read(file.number(), found.data(), found.size()), found.size());
    ASSERT_TRUE(found == piece) << i;
  }
}

}  // namespace
}  // namespace tenon::connect
