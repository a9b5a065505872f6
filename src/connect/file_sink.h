#pragma once

#include <memory>

#include "connect/file_options.h"
#include "connect/output_file.h"
#include "run/sink.h"

namespace tenon::connect {

std::unique_ptr<run::Sink> open_file_sink(const OutputOptions& options, const Schema& schema,
                                          const Destination& destination, Delivery& delivery);

std::unique_ptr<run::Sink> open_parquet_sink(const Schema& schema, const Destination& destination,
                                             Delivery& delivery);

}  // namespace tenon::connect
