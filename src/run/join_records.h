#pragma once

#include <span>
#include <vector>

#include "run/join_rows.h"
#include "run/keys.h"
#include "run/stateful.h"

namespace tenon::run {

/// Turns a kernel's records into batches that stand by themselves, with their keys spelled out and their
/// rows' payloads beside them, and back.
class JoinRecords {
 public:
  /// All of them outlive it.
  JoinRecords(const join::Rules& rules, JoinRows& rows, KeyDictionary& keys, KeyDictionary& primary_keys)
      : rules_(rules), rows_(rows), keys_(keys), primary_keys_(primary_keys) {}

  /// Left rows have their numbers with them, which take the place of the kernel's own.
  void expect_numbers() { has_numbers_ = rules_.enriches(); }

  /// The kernel has been flushed.
  void save(join::Kernel& kernel, Saver& saver) const;
  /// Keeps the payloads and numbers the keys.
  std::vector<join::Record> load(const Batch& batch, ParallelFor parallel_for);

 private:
  Batch make_batch(std::span<join::Record> records, const KeyDictionary::Speller& keys,
                   const KeyDictionary::Speller& primary_keys) const;

  const join::Rules& rules_;
  JoinRows& rows_;
  KeyDictionary& keys_;
  KeyDictionary& primary_keys_;
  bool has_numbers_ = false;
};

}  // namespace tenon::run
