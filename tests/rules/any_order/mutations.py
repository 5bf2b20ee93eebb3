"""Small changes to a model, after which a rule that matched it may be wrong to."""

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from rules.any_order.builder import require, schema_of
from rules.any_order.cases import Unfit, make_case

FLOATS = [TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE]
WORDS = {
    "auto_pad": ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"],
    "mode": ["constant", "reflect", "edge", "nearest", "linear", "DCR", "CRD"],
    "reduction": ["none", "add", "mul"],
    "approximate": ["none", "tanh"],
}
RELATIVES = [
    ["Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "Pow", "PRelu"],
    ["Relu", "Neg", "Abs", "Sigmoid", "Tanh", "Floor", "Ceil", "Sign", "Exp", "Erf", "Reciprocal"],
    ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL2"],
    ["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"],
    ["And", "Or", "Xor"],
    ["Softmax", "LogSoftmax", "Hardmax"],
    ["MaxPool", "AveragePool"],
    ["Conv", "ConvTranspose"],
    ["ArgMax", "ArgMin"],
    ["Sin", "Cos"],
]


def pick(rng, items):
    items = list(items)
    require(items)
    return rng.choice(items)


def opset_of(model):
    return next(entry.version for entry in model.opset_import if not entry.domain)


def fresh_name(model):
    return f"m{model.ByteSize()}"


def nudged(rng, integers):
    """One of them changed, or two of them swapped."""
    require(integers)
    integers, at, other = list(integers), *rng.choices(range(len(integers)), k=2)
    if at != other and rng.random() < 0.4:
        integers[at], integers[other] = integers[other], integers[at]
    else:
        old = integers[at]
        near = [old + 1, old - 1, -old, old - 2, old - 3, old - 4] if abs(old) < 100 else []
        integers[at] = rng.choice([*near, 0, 1, -1, 2])
    return integers


def change_constant(rng, model):
    tensor = pick(rng, model.graph.initializer)
    array = numpy_helper.to_array(tensor).copy()
    require(array.size and array.dtype.kind in "fib")
    if array.dtype.kind == "f":
        where = rng.choice([slice(None), rng.randrange(array.size)])
        old = array.flat[where]
        array.flat[where] = rng.choice([0, 1, -1, 2, 0.5, -old, -old, old * 1.02, old + 1, old - 3])
    else:
        array.flat = nudged(rng, array.ravel().astype(int).tolist())
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def reshape_constant(rng, model):
    """It then broadcasts along another axis, or raises the rank."""
    tensor = pick(rng, model.graph.initializer)
    array = numpy_helper.to_array(tensor)
    shape, size = list(array.shape), rng.choice([2, 3, 4])
    shapes = [
        [1, *shape],
        [1] * rng.randint(2, 5) + shape,
        [*shape, 1],
        [*shape, 1, 1],
        shape[::-1],
    ]
    shapes += [shape[1:], shape[:-1], [size, *shape], [*shape, size], [size, 1], []]
    array = np.resize(array, rng.choice(shapes))
    if array.dtype.kind == "f" and array.size and rng.random() < 0.3:
        array.flat[-1] += 1
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def open_constant(rng, model):
    """It becomes an input, or a default that the caller may override."""
    tensor = pick(rng, [t for t in model.graph.initializer if t.data_type in FLOATS])
    model.graph.input.append(
        helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
    )
    if rng.random() < 0.6:
        model.graph.initializer.remove(tensor)


def freeze_input(rng, model):
    value = pick(rng, model.graph.input)
    tensor = value.type.tensor_type
    shape = [dim.dim_value for dim in tensor.shape.dim]
    require(all(shape) and tensor.elem_type in FLOATS and len(model.graph.input) > 1)
    array = np.reshape([rng.randint(-16, 16) / 8 for _ in range(int(np.prod(shape)))], shape)
    array = array.astype(helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    model.graph.initializer.append(numpy_helper.from_array(array, value.name))
    model.graph.input.remove(value)


def change_attribute(rng, model):
    """Any that the op has, whether the node gives it or not."""
    opset = opset_of(model)
    choices = [
        (node, name, formal.type.value)
        for node in model.graph.node
        for name, formal in sorted(schema_of(node.op_type, opset).attributes.items())
        if name not in ("stash_type", "training_mode", "seed")
    ]
    node, name, kind = pick(rng, choices)
    old = next((attribute for attribute in node.attribute if attribute.name == name), None)
    if old is not None:
        node.attribute.remove(old)
        if rng.random() < 0.15:
            return
    if name == "to":
        new = rng.choice([*FLOATS, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL])
    elif kind == AttributeProto.INT:
        is_number = name in ("axis", "start", "end", "group")
        new = rng.randint(-3, 3) if is_number else 1 - old.i if old else rng.randint(0, 1)
    elif kind == AttributeProto.FLOAT:
        new = rng.choice([0.25, 0.5, 2.0] if name == "epsilon" else [0.0, 0.5, 1.0, 2.0, -1.5])
    elif kind == AttributeProto.INTS:
        new = nudged(rng, old.ints if old else [1] * (4 if name == "pads" else 2))
    else:
        new = pick(rng, WORDS.get(name, []))
    node.attribute.append(helper.make_attribute(name, new))


def change_dimension(rng, model):
    """In one input, or wherever the inputs have that size."""
    dims = [dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim]
    chosen = pick(rng, dims)
    size = rng.choice(["N", "M", "Q", 1, 1, 2, 3, chosen.dim_value + 1])
    for dim in [dim for dim in dims if dim == chosen] if rng.random() < 0.5 else [chosen]:
        setattr(dim, "dim_param" if isinstance(size, str) else "dim_value", size)


def make_square(rng, model):
    """Every size but 1 becomes the same, so that a confusion of axes still runs."""
    size = rng.choice([2, 3, 4])
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            dim.dim_value = 1 if dim.dim_value == 1 else size
    for tensor in model.graph.initializer:
        if tensor.data_type in FLOATS:
            shape = [1 if dim == 1 else size for dim in tensor.dims]
            array = np.resize(numpy_helper.to_array(tensor), shape)
            tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def change_rank(rng, model):
    dims = pick(rng, model.graph.input).type.tensor_type.shape.dim
    if dims and rng.random() < 0.5:
        del dims[rng.choice([0, -1])]
    else:
        size = onnx.TensorShapeProto.Dimension(dim_value=rng.choice([1, 2, 3]))
        dims.insert(rng.choice([0, 0, len(dims)]), size)


def change_element_type(rng, model):
    to = rng.choice([*FLOATS[1:] * 2, TensorProto.INT32, TensorProto.INT64, TensorProto.UINT8])
    for value in model.graph.input:
        if value.type.tensor_type.elem_type == TensorProto.FLOAT:
            value.type.tensor_type.elem_type = to
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    for tensor in [*model.graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == TensorProto.FLOAT:
            array = numpy_helper.to_array(tensor).astype(helper.tensor_dtype_to_np_dtype(to))
            tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def change_op(rng, model):
    pairs = [(node, ops) for node in model.graph.node for ops in RELATIVES if node.op_type in ops]
    node, ops = pick(rng, pairs)
    node.op_type = rng.choice(ops)


def swap_operands(rng, model):
    node = pick(rng, [node for node in model.graph.node if len(node.input) > 1])
    a, b = rng.sample(range(len(node.input)), 2)
    node.input[a], node.input[b] = node.input[b], node.input[a]


def drop_operand(rng, model):
    pick(rng, [node for node in model.graph.node if len(node.input) > 1]).input.pop()


def rewire(rng, model):
    """A node reads another of the values before it."""
    at, node = pick(rng, [(at, node) for at, node in enumerate(model.graph.node) if node.input])
    earlier = [name for other in model.graph.node[:at] for name in other.output]
    earlier += [value.name for value in model.graph.input]
    node.input[rng.randrange(len(node.input))] = pick(rng, earlier)


def expose(rng, model):
    """An inner value becomes an output too, or gets a second reader."""
    outputs = {value.name for value in model.graph.output}
    name = pick(
        rng, [n for node in model.graph.node for n in node.output if n and n not in outputs]
    )
    if rng.random() < 0.5:
        reader = helper.make_node(rng.choice(["Neg", "Abs", "Shape"]), [name], [fresh_name(model)])
        model.graph.node.append(reader)
        name = reader.output[0]
    model.graph.output.add(name=name)


MUTATIONS = [change_constant, reshape_constant, change_attribute, change_dimension] * 3
MUTATIONS += [change_rank, change_element_type, change_op, swap_operands, expose] * 2
MUTATIONS += [change_attribute, change_attribute, open_constant, freeze_input, drop_operand, rewire]


def mutate(rng, case, count, mutations=MUTATIONS, tries=8):
    """The case after that many mutations that leave it valid, or as many as could be found."""
    for _ in range(tries * count):
        model = onnx.ModelProto()
        model.CopyFrom(case.model)
        try:
            with np.errstate(all="ignore"):
                rng.choice(mutations)(rng, model)
            require(model != case.model)
            case = make_case(model, rng)
        except Unfit:
            continue
        if (count := count - 1) == 0:
            break
    return case


def move_to_opset(model, opset):
    """Operands move between attributes and inputs. What the ops mean may change."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        old, new = schema_of(node.op_type, opset_of(model)), schema_of(node.op_type, opset)
        while len(node.input) > len(new.inputs) and len(old.inputs) > len(new.inputs):
            name, given = old.inputs[len(node.input) - 1].name, node.input.pop()
            if given:
                require(name in new.attributes and given in constants)
                value = numpy_helper.to_array(constants[given]).tolist()
                require(value != [])
                node.attribute.append(helper.make_attribute(name, value))
        for attribute in list(node.attribute):
            if attribute.name in [formal.name for formal in new.inputs[1:2]] and attribute.ints:
                node.input.append(fresh_name(model))
                tensor = numpy_helper.from_array(np.array(attribute.ints), node.input[-1])
                model.graph.initializer.append(tensor)
                node.attribute.remove(attribute)
    model.opset_import[0].version = opset
