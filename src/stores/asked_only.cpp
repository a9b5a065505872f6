#include "stores/asked_only.h"

namespace tenon::stores {

plan::InputDescription AskedOnly::describe_input(const plan::Options& options, const Schema& declared) {
  if (declared.empty()) {
    throw UsageError(
        server_ +
        " does not say what columns it has. Declare them, as in CREATE TABLE t (id BIGINT, name STRING)");
  }
  return {.columns = declared, .store = describe_store(options, declared)};
}

void AskedOnly::refuse() const {
  throw plan::OptionError("connector", server_ + " can only be asked, on the right of a LOOKUP JOIN");
}

void AskedOnly::check_sink(const plan::Options& /*options*/, bool /*has_primary_key*/) { refuse(); }

run::OpenSource AskedOnly::open_source(const plan::Source& /*source*/, const run::Wanted& /*wanted*/) {
  refuse();
}

std::unique_ptr<run::Sink> AskedOnly::open_sink(const plan::Sink& /*sink*/, const Schema& /*schema*/) {
  refuse();
}

}  // namespace tenon::stores
