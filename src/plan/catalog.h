#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "data/type.h"
#include "plan/options.h"
#include "plan/store.h"

namespace tenon::plan {

struct InputDescription {
  /// The declared columns if there are any, else those that were inferred. One that had no value to go by has
  /// the type of NULL.
  Schema columns;
  bool endless = false;
  /// Columns that no record has, such as a message's timestamp. `*` leaves out those that are hidden.
  struct Metadata {
    Field field;
    bool is_hidden = true;
  };
  std::vector<Metadata> metadata;
  /// Whether it gives updates and deletes, which need a primary key.
  enum class Changes : std::uint8_t { never, with_primary_key, always };
  Changes changes = Changes::never;
  /// The input's own, which holds if the script declares none.
  std::vector<std::string> primary_key;
  std::optional<Store> store;
};

/// What a front end may ask about the world outside the script.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Checks an input's options, and that it has the declared columns. Throws an OptionError for a wrong
  /// option, a UsageError for a missing file or column, and an Error for data that can't be read.
  virtual InputDescription describe_input(const Options& options, const Schema& declared) = 0;

  /// Looks at more of the inputs whose columns were inferred, once. True if they now have other columns.
  virtual bool look_further() { return false; }

  /// The script asks for all the columns of this input, and so also for those that its first rows lack.
  virtual void expect_all_columns(const Options& /*options*/) {}

  /// Checks a sink's options, and creates nothing.
  virtual void check_sink(const Options& options, bool has_primary_key) = 0;
};

/// A column of an input, and the type to read it as in place of the inferred one.
struct Retype {
  std::string source;
  std::string column;
  Type type;
};

/// A value does not fit the type that was inferred from the first rows. The job can be planned again with the
/// wider type if no result has left it yet; if not, the message gives the declaration that would fix it.
class InferredTooNarrow : public Error {
 public:
  InferredTooNarrow(Retype wider_type, const std::string& message)
      : Error(message), wider(std::move(wider_type)) {}

  Retype wider;
};

}  // namespace tenon::plan
