#include "ricci/version.hpp"

namespace ricci {

std::string_view version() { return RICCI_VERSION; }

}  // namespace ricci
