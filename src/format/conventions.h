#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "format/local_text.h"
#include "format/records.h"

namespace tenon::format {

/// What one value can't say and its file can: whether `1,234` has a fraction, and which month `03/04/2025` is
/// in.
///
/// When first asked it reads the file again from the start, so the answer does not depend on which chunk
/// asks, and files that raise no question cost nothing. A column's own values count before those of the
/// others. Any thread.
class Conventions {
 public:
  /// The cutter stands at the first row. All three outlive this.
  Conventions(Cutter& cutter, const Records& records, const ReadOptions& options);

  NumberStyle number_style(std::string_view column) const;

  /// Nothing if the file does not settle it. Of a pipe only the first rows are known, and the `current` ones.
  std::optional<DateOrder> date_order(std::string_view column, const Chunk* current) const;

 private:
  /// What the first rows of a column show.
  struct Marks {
    char first_shown = 0;
    /// It shows a comma as no list of numbers, such as `1,2`, is likely to.
    bool shows_comma_clearly = false;
    bool has_unclear_comma = false;
  };

  /// What the dates that have been read show.
  struct Orders {
    std::map<std::string, DateOrder> first_shown;
    bool has_day_first = false;
    bool has_month_first = false;
  };

  /// Gives the file's chunks from the first on, while `use` returns true.
  void read_again(FunctionRef<bool(const Chunk&)> use) const;
  void find_marks() const;
  void note_orders(const Chunk& chunk) const;

  const TextStream& stream_;
  const Records& records_;
  const ReadOptions& options_;
  std::uint64_t lines_above_;
  /// The first rows of a stream that can't be read again, if they raise a question.
  Chunk kept_;

  mutable std::mutex mutex_;
  /// By names in lower case.
  mutable std::optional<std::map<std::string, Marks>> marks_;
  mutable Orders orders_;
  mutable bool has_read_all_ = false;
  mutable std::map<std::string, std::optional<DateOrder>> answers_;
};

}  // namespace tenon::format
