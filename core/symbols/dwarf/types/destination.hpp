#pragma once

#include "module_code.hpp"

namespace countersign {

/// The type of the pointer that is stored at the address `operand`, as it is before instruction `number`; or null.
/// The address is traced backwards to a variable, also through loads, as in `table->rows[i]`.
[[nodiscard]] const Type* pointer_stored_at(const Operand& operand, std::size_t number, const Function& function,
                                            ModuleCode& module);

}  // namespace countersign
