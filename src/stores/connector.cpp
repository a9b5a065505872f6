#include "stores/connector.h"

namespace tenon::stores {

std::unique_ptr<connect::Connector> make_connector(std::string_view /*name*/,
                                                   const connect::Surroundings& /*surroundings*/) {
  return nullptr;
}

}  // namespace tenon::stores
