#include "job/job_note.h"

#include "data/batch_bytes.h"

namespace tenon::job {

JobNote JobNote::of(std::string script, const plan::Plan& plan) {
  JobNote note{std::move(script)};
  for (const plan::Source& source : plan.sources) {
    for (const plan::SourceColumn& column : source.columns) {
      if (column.inferred) note.types.push_back({source.name, column.field.name, column.field.type});
    }
  }
  return note;
}

JobNote JobNote::read(std::string_view text) {
  ByteReader in(text);
  JobNote note{std::string(in.text())};
  for (std::size_t left = in.count(); left > 0; --left)
    note.types.push_back({std::string(in.text()), std::string(in.text()), read_type(in)});
  return note;
}

std::string JobNote::text() const {
  ByteWriter out;
  out.text(script);
  out.count(types.size());
  for (const plan::Retype& column : types) {
    out.text(column.source);
    out.text(column.column);
    write_type(column.type, out);
  }
  return out.string();
}

}  // namespace tenon::job
