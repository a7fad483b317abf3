"""The compiled form of `vectors.py`: numba types and intrinsics that use SIMD registers."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    lower_getattr,
    models,
    register_model,
    type_callable,
)

# Its stub counts the typing context among a caller's arguments.
intrinsic: Any = extending.intrinsic


class _SimdType(types.Type):
    pass


_VEC3, _MAT3 = _SimdType("Vec3"), _SimdType("Mat3")
_LANES = ir.VectorType(ir.DoubleType(), 4)  # the fourth lane is padding
_PACKED = ir.VectorType(ir.DoubleType(), 3)
_ROWS = ir.ArrayType(_LANES, 3)
_FUSABLE = ("contract",)


@register_model(_SimdType)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _SimdType) -> None:
        super().__init__(manager, kind, _LANES if kind == _VEC3 else _ROWS)


@infer_getattr
class _Components(AttributeTemplate):
    key = _SimdType

    def generic_resolve(self, kind: _SimdType, name: str) -> Any:  # type: ignore[override]
        if name not in ("x", "y", "z"):
            return None
        return types.float64 if kind == _VEC3 else _VEC3


def _index(lane: int) -> Any:
    return ir.Constant(ir.IntType(32), lane)


def _shuffle(builder: Any, value: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(value, ir.Constant(value.type, None), order)


def _row_by_row(builder: Any, apply: Callable[..., Any], *values: Any) -> Any:
    if values[0].type == _LANES:
        return apply(*values)
    rows = zip(*(cgutils.unpack_tuple(builder, value, 3) for value in values), strict=True)
    return cgutils.pack_array(builder, [apply(*row) for row in rows])


def _define_component(name: str, lane: int) -> None:
    @lower_getattr(_SimdType, name)
    def lower(context: Any, builder: Any, kind: _SimdType, value: Any) -> Any:
        if kind == _VEC3:
            return builder.extract_element(value, _index(lane))
        return builder.extract_value(value, lane)


def _define_sum(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, _SimdType) and left == right else None

    @lower_builtin(operation, _SimdType, _SimdType)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        emit = getattr(builder, instruction)
        return _row_by_row(builder, lambda a, b: emit(a, b, flags=_FUSABLE), *values)


for _lane, _name in enumerate("xyz"):
    _define_component(_name, _lane)
for _operation in (operator.add, operator.iadd):
    _define_sum(_operation, "fadd")
for _operation in (operator.sub, operator.isub):
    _define_sum(_operation, "fsub")


@type_callable(operator.mul)
def _type_scaling(context: Any) -> Any:
    def typer(left: Any, right: Any) -> Any:
        simd, factor = (left, right) if isinstance(left, _SimdType) else (right, left)
        return simd if isinstance(simd, _SimdType) and isinstance(factor, types.Number) else None

    return typer


@lower_builtin(operator.mul, _SimdType, types.Number)
@lower_builtin(operator.mul, types.Number, _SimdType)
def _lower_scaling(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    at = int(isinstance(signature.args[0], _SimdType))
    factor = context.cast(builder, values[at], signature.args[at], types.float64)
    first = builder.insert_element(ir.Constant(_LANES, None), factor, _index(0))
    spread = _shuffle(builder, first, [0] * 4)
    return _row_by_row(
        builder, lambda row: builder.fmul(row, spread, flags=_FUSABLE), values[1 - at]
    )


@type_callable(operator.matmul)
def _type_product(context: Any) -> Any:
    return lambda left, right: left if isinstance(left, _SimdType) and right == _MAT3 else None


@lower_builtin(operator.matmul, _SimdType, _SimdType)
def _lower_product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    def row_times_matrix(row: Any) -> Any:
        a, b, c = (
            builder.fmul(_shuffle(builder, row, [lane] * 4), other, flags=_FUSABLE)
            for lane, other in enumerate(cgutils.unpack_tuple(builder, values[1], 3))
        )
        return builder.fadd(builder.fadd(a, b, flags=_FUSABLE), c, flags=_FUSABLE)

    return _row_by_row(builder, row_times_matrix, values[0])


@intrinsic
def simd_vec(typing: Any, x: Any, y: Any, z: Any) -> Any:
    """Return the signature and the code generator of `vectors.vec`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = ir.Constant(_LANES, None)
        for lane, value in enumerate(values):
            result = builder.insert_element(result, value, _index(lane))
        return result

    return _VEC3(types.float64, types.float64, types.float64), lower


@intrinsic
def simd_matrix(typing: Any, x: Any, y: Any, z: Any) -> Any:
    """Return the signature and the code generator of `vectors.matrix`."""

    def lower(context: Any, builder: Any, signature: Any, rows: Any) -> Any:
        return cgutils.pack_array(builder, rows)

    return _MAT3(_VEC3, _VEC3, _VEC3), lower


def _row_pointer(context: Any, builder: Any, kind: Any, array: Any, row: Any, to: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    offset = builder.mul(row, row.type(3 if kind.ndim == 2 else 12))
    return builder.bitcast(builder.gep(view.data, [offset]), to.as_pointer())


def _element_of(array: Any) -> _SimdType | None:
    if isinstance(array, types.Array) and array.layout == "C" and array.dtype == types.float64:
        return {2: _VEC3, 3: _MAT3}.get(array.ndim)
    return None


@intrinsic
def simd_load(typing: Any, array: Any, row: Any) -> Any:
    """Return the signature and the code generator of `vectors.load`."""
    element = _element_of(array)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        layout = _PACKED if element == _VEC3 else _ROWS
        pointer = _row_pointer(context, builder, array, values[0], values[1], layout)
        value = builder.load(pointer, align=8)
        return _shuffle(builder, value, [0, 1, 2, 3]) if element == _VEC3 else value

    return element and (element(array, types.intp), lower)


@intrinsic
def simd_store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Return the signature and the code generator of `vectors.store`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        packed = _shuffle(builder, values[2], [0, 1, 2]) if value == _VEC3 else values[2]
        pointer = _row_pointer(context, builder, array, values[0], values[1], packed.type)
        builder.store(packed, pointer, align=8)
        return context.get_dummy_value()

    return (types.none(array, types.intp, value), lower) if _element_of(array) == value else None


@intrinsic(prefer_literal=True)
def simd_scratch(typing: Any, count: Any, example: Any) -> Any:
    """Return the signature and the code generator of `vectors.scratch`."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    element = types.unliteral(example)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        space = ir.ArrayType(context.get_data_type(element), count.literal_value)
        with builder.goto_entry_block():
            return builder.gep(builder.alloca(space), [_index(0), _index(0)])

    return types.CPointer(element)(count, element), lower
