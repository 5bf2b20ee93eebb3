// Between our types and protobuf's. Only for the sources that call ONNX's library.
#pragma once

#include "graph/ir/type.h"

namespace onnx {
class TypeProto;
}

namespace regraft::ir {

Type from_proto(const onnx::TypeProto& proto, SymbolNamed symbol_named);
void to_proto(const Type& type, NameOfSymbol name_of, onnx::TypeProto& proto);

}  // namespace regraft::ir
