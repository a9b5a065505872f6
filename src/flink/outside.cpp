#include "flink/outside.h"

#include <algorithm>
#include <map>

#include "base/names.h"
#include "base/secrets.h"
#include "connect/confinement.h"
#include "connect/file_options.h"
#include "connect/option_values.h"
#include "flink/placeholders.h"
#include "flink/refusal.h"
#include "kafka/description.h"
#include "kafka/options.h"
#include "stores/options.h"

namespace tenon::flink {
namespace {

plan::InputDescription declared_topic(const plan::Options& options, const Schema& declared) {
  kafka::MessageLayout layout;
  kafka::read_row_options(options, layout);
  const auto word = [&](std::string_view name) {
    const auto found =
        std::ranges::find(options, name, [](const plan::Option& o) { return kafka::own_name(o.name); });
    return found == options.end() ? "" : lower_case(connect::only_value(*found));
  };
  layout.is_debezium = word("format").starts_with("debezium-");
  const std::string bounded = word("bounded");
  return kafka::describe_topic(layout, declared,
                               {.is_upsert = word("connector") == "upsert-kafka",
                                .is_endless = bounded.empty() || kafka::means_endless(bounded)});
}

}  // namespace

Connector connector_of(const plan::Options& options, std::string_view subject) {
  if (connect::names_files(options)) return Connector::file;
  const std::string name = lower_case(stores::text_of(options, {"connector"}));
  if (name == "kafka" || name == "upsert-kafka") return Connector::topic;
  const bool is_sqlite = stores::text_of(options, {"url"}).starts_with("jdbc:sqlite:");
  if (name.starts_with("postgres") || (name == "jdbc" && !is_sqlite)) return Connector::database;
  refuse(subject, fmt::format("Its connector is '{}', and the export has only files, Kafka and PostgreSQL.",
                              is_sqlite ? "sqlite" : printable(name)));
}

plan::InputDescription Outside::describe_input(const plan::Options& options, const Schema& declared) {
  const Connector connector = connector_of(options, "This stream");
  if (connector == Connector::file) {
    if (lower_case(stores::text_of(options, {"format"})).starts_with("debezium"))
      refuse("This stream", "Flink reads the change events of files in no order. Read them from a topic.");
    const connect::InputOptions file(options);
    const bool is_pipe = std::ranges::count(file.paths, connect::standard_stream) > 0 ||
                         std::ranges::any_of(files_of(options), &connect::InputFile::is_pipe);
    if (is_pipe || file.follow == true)
      refuse("This stream", "Flink reads no pipe, and no file as it grows.");
    if (!declared.empty() && files_of(options).empty())
      return {.columns = declared, .metadata = {{{"filename", Type::string()}}}};
  }
  if (declared.empty() || connector == Connector::file) return ask(options, declared);
  if (connector == Connector::topic) return declared_topic(options, declared);
  return {.columns = declared, .store = plan::Store{.asking = stores::asking_in(options, {})}};
}

void Outside::check_sink(const plan::Options& options, bool has_primary_key) {
  if (connect::names_files(options)) connect::check_file_has_no_key(has_primary_key);
  kafka::check_upsert_has_key(same_name(stores::text_of(options, {"connector"}), "upsert-kafka"),
                              has_primary_key);
}

void Outside::with_filled(const plan::Options& options,
                          FunctionRef<void(const plan::Options&)> action) const {
  std::map<std::string, std::string> used;
  const plan::Options filled = filled_in(options, [&](const std::string& name) {
    const std::optional<std::string> value = variables_(name);
    return value ? used[name] = *value : "${" + name + "}";
  });
  const auto hidden = [&](std::string message) {
    for (const auto& [name, value] : used) hide(message, value, "${" + name + "}");
    for (const auto& [name, values] : filled) {
      for (const std::string& value : values) {
        for (const std::string_view secret : secrets_in(name, value)) hide(message, secret);
      }
    }
    return message;
  };
  try {
    action(filled);
  } catch (const plan::OptionError& error) {
    throw plan::OptionError(error.option, hidden(error.what()));
  } catch (const UsageError& error) {
    throw UsageError(hidden(error.what()));
  } catch (const Error& error) {
    throw Error(hidden(error.what()));
  }
}

plan::InputDescription Outside::ask(const plan::Options& options, const Schema& declared) {
  filled_in(options, [&](const std::string& name) {
    if (variables_(name)) return name;
    throw UsageError(
        fmt::format("Declare the columns, or give ${{{}}} a value so that they can be inferred. "
                    "The value stays out of the export.",
                    printable(name)));
  });
  plan::InputDescription input;
  with_filled(options, [&](const plan::Options& filled) { input = real_.describe_input(filled, declared); });
  return input;
}

std::vector<connect::InputFile> Outside::files_of(const plan::Options& options) const {
  std::vector<connect::InputFile> files;
  with_filled(options, [&](const plan::Options& filled) {
    if (is_confined_) connect::check_confined(filled, folder_);
    const std::string path = connect::InputOptions(filled).paths.at(0);
    try {
      // A URL is for Flink's file systems.
      if (path.find("://") == std::string::npos) files = connect::find_files(folder_, path);
    } catch (const connect::NoSuchFile&) {
      return;
    }
  });
  if (is_confined_)
    std::erase_if(files, [&](const auto& file) { return !connect::is_inside(folder_, file.name); });
  return files;
}

}  // namespace tenon::flink
