#include "job/tenure.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/descriptor.h"
#include "base/hash.h"
#include "run/sink.h"

namespace tenon::job {

Tenure::Tenure(const std::string& shared_folder, const std::string& group, std::int32_t partition,
               std::int32_t partitions)
    : folder_(fmt::format("{}/partition-{}-of-{}", shared_folder, partition, partitions)),
      job_(hash_bytes(group, static_cast<std::uint64_t>(partition))),
      id_(random_seed()) {
  state::FileSystem& files = state::real_file_system();
  files.make_folder(shared_folder);
  for (const std::string& name : files.names_in(shared_folder)) {
    if (name == "tenon.checkpoint" ||
        (name.starts_with("partition-") && !name.ends_with(fmt::format("-of-{}", partitions)))) {
      throw Error(fmt::format(
          "{} has {}, so its state is not divided as the {} partitions of the topics are. Name another "
          "group and folder to start from the beginning",
          quoted_path(shared_folder), quoted_path(name), partitions));
    }
  }
  files.make_folder(folder_);
  for (const std::string& name : files.names_in(folder_)) forerunners_.push_back(folder_ + '/' + name);
}

std::string Tenure::folder_of(std::uint64_t id) const { return fmt::format("{}/{:016x}", folder_, id); }

std::unique_ptr<state::CheckpointFolder> Tenure::begin(const std::optional<kafka::LastCommit>& last) {
  auto own = std::make_unique<state::CheckpointFolder>(folder_of(id_), state::Author::sql,
                                                       state::real_file_system(), job_);
  has_begun_ = true;
  if (last) {
    if (own->copy_from(folder_of(last->run), last->checkpoint)) return own;
    throw run::Overtaken(
        fmt::format("Kafka has the results of checkpoint {}, which is not in {}. All the processes of a "
                    "group need the same folder, and a new folder needs a new group",
                    last->checkpoint, quoted_path(folder_of(last->run))));
  }
  // Kafka forgets a job that has rested for long. A checkpoint that was switched to had been committed.
  std::pair<std::uint64_t, std::string> latest;
  for (const std::string& folder : forerunners_) latest = std::max(latest, {own->number_in(folder), folder});
  if (latest.first > 0 && !own->copy_from(latest.second, latest.first))
    throw run::Overtaken(fmt::format("the checkpoint in {} has gone", quoted_path(latest.second)));
  return own;
}

void Tenure::remove_forerunners() {
  for (const std::string& folder : std::exchange(forerunners_, {})) {
    std::error_code left_for_the_next;
    std::filesystem::remove_all(folder, left_for_the_next);
  }
}

bool Tenure::has_been_removed() const { return has_begun_ && !status_of(folder_of(id_)); }

}  // namespace tenon::job
