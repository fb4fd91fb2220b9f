"""A Numba type for `WIDTH` numbers that are computed together, one per env.

Numba's automatic vectoriser gives up on the kernel's loops without a word, which costs a factor of fifteen.
With this type the rules read like NumPy, and LLVM picks the widest instructions that the processor has.

Operators work column by column. A scalar or a mask takes on the type of the vector beside it; two vectors
of different numeric types do not mix unless one is `convert`ed.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16

Vector = Any  # in annotations
Mask = Any  # a vector of booleans


class VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"vector({dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), WIDTH))


_MASK = VectorType(types.boolean)


def _common(*kinds: Any) -> VectorType:
    numeric = {kind for kind in kinds if isinstance(kind, VectorType) and kind != _MASK}
    if len(numeric) > 1:
        raise TypeError(f"cannot mix {numeric}")
    return numeric.pop() if numeric else _MASK


def _cast(context: Any, builder: Any, value: Any, source: Any, target: VectorType) -> Any:
    wanted = context.get_value_type(target)
    if not isinstance(source, VectorType):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(wanted(ir.Undefined), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
    if value.type == wanted:
        return value
    if isinstance(target.dtype, types.Float):
        widen = builder.fpext if isinstance(source.dtype, types.Float) else builder.sitofp
        return (builder.uitofp if source == _MASK else widen)(value, wanted)
    return (builder.zext if source == _MASK else builder.sext)(value, wanted)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    element = values[0].type.element.intrinsic_name
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, signature, f"{name}.v{WIDTH}{element}"), values)


def _define(functions: list[Callable[..., Any]], emit: Callable[..., Any], compares: bool = False) -> None:
    """Teach Numba a binary operation, given the instruction to `emit(builder, dtype, left, right)`."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        kind = _common(left, right)

        def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            return emit(builder, kind.dtype, *(_cast(context, builder, *pair, kind) for pair in pairs))

        return (_MASK if compares else kind)(left, right), codegen

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares this signature with the lambda's
        if isinstance(left, VectorType) or isinstance(right, VectorType):
            return lambda left, right: apply(left, right)
        return None

    for function in functions:
        overload(function, jit_options={"forceinline": True, "_nrt": False})(choose)


def _instruction(integer: str, floating: str = "") -> Callable[..., Any]:
    return lambda builder, dtype, *pair: getattr(builder, floating if dtype in types.real_domain else integer)(*pair)


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        integer = builder.icmp_signed if dtype in types.signed_domain else builder.icmp_unsigned
        return (builder.fcmp_ordered if dtype in types.real_domain else integer)(symbol, left, right)

    return emit


def _pick(symbol: str) -> Callable[..., Any]:
    return lambda builder, dtype, *pair: builder.select(_comparison(symbol)(builder, dtype, *pair), *pair)


_define([operator.add, operator.iadd], _instruction("add", "fadd"))
_define([operator.sub], _instruction("sub", "fsub"))
_define([operator.mul], _instruction("mul", "fmul"))
_define([operator.truediv], _instruction("", "fdiv"))
_define([operator.and_], _instruction("and_"))
_define([operator.or_, operator.ior], _instruction("or_"))
_define([operator.xor], _instruction("xor"))
_define([operator.lshift], _instruction("shl"))
_define([operator.rshift], _instruction("lshr"))  # fills with zeros, whatever the sign
_define([min], _pick("<"))
_define([max], _pick(">"))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _define([getattr(operator, _name)], _comparison(_symbol), compares=True)


@overload(operator.invert)
def _invert(mask):  # type: ignore[no-untyped-def]
    return (lambda mask: mask ^ True) if mask == _MASK else None


@intrinsic
def _extract(_: Any, vector: Any, column: Any) -> Any:
    return vector.dtype(vector, types.int64), lambda _, builder, __, values: builder.extract_element(*values)


@overload(operator.getitem, jit_options={"forceinline": True, "_nrt": False})
def _column(vector, column):  # type: ignore[no-untyped-def]
    return (lambda vector, column: _extract(vector, column)) if isinstance(vector, VectorType) else None


def _address(context: Any, builder: Any, field: Any, kind: Any) -> Any:
    pointer = context.get_value_type(VectorType(kind.dtype)).as_pointer()
    return builder.bitcast(context.make_array(kind)(context, builder, field).data, pointer)


@intrinsic
def load(_: Any, field: Any) -> Any:
    """A record's field, `WIDTH` long, as a vector."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, values[0], field), align=4)

    return VectorType(field.dtype)(field), codegen


def _has(context: Any, feature: str) -> bool:
    return f"+{feature}" in context.codegen().magic_tuple()[2]


class _VolatileStore(ir.StoreInstr):
    """LLVM turns a store of `where` into a masked store, which AMD's processors without AVX-512 run very slowly.

    It leaves a volatile one alone, but llvmlite has no flag for that.
    """

    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("store", "store volatile", 1)


@intrinsic
def store(_: Any, field: Any, value: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _cast(context, builder, values[1], value, _common(VectorType(field.dtype), value))
        instruction = builder.store(vector, _address(context, builder, values[0], field), align=4)
        if not _has(context, "avx512f"):
            instruction.__class__ = _VolatileStore
        return context.get_dummy_value()

    return types.none(field, value), codegen


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    kind = _common(chosen, otherwise)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_cast(context, builder, *pair, kind) for pair in pairs))

    return kind(_MASK, chosen, otherwise), codegen


@intrinsic
def convert(_: Any, value: Any, dtype: Any) -> Any:
    """A scalar in every column, or a vector in a wider type."""
    kind = VectorType(dtype.instance_type)
    return kind(value, dtype), lambda context, builder, _, values: _cast(context, builder, values[0], value, kind)


@intrinsic
def floor(_: Any, vector: Any) -> Any:
    return vector(vector), lambda _, builder, __, values: _call(builder, "llvm.floor", values[0].type, *values)


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    return vector(vector), lambda _, builder, __, values: _call(builder, "llvm.sqrt", values[0].type, *values)


@intrinsic
def multiply_add(_: Any, factor: Any, other: Any, term: Any) -> Any:
    """`factor * other + term` in one instruction, rounded once on every processor."""
    kind = _common(factor, other, term)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [_cast(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True)]
        return _call(builder, "llvm.fma", vectors[0].type, *vectors)

    return kind(factor, other, term), codegen


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """The largest column of a vector of signed integers."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.smax", values[0].type.element, *values)

    return vector.dtype(vector), codegen


@intrinsic
def to_bits(_: Any, mask: Any) -> Any:
    """A mask as an integer: bit n is column n."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(_MASK), codegen


@intrinsic
def from_bits(_: Any, bits: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.trunc(values[0], ir.IntType(WIDTH)), context.get_value_type(_MASK))

    return _MASK(types.int64), codegen


@intrinsic
def pop_column(_: Any, bits: Any) -> Any:
    """The lowest column among `bits`, and the bits without it."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        column = builder.cttz(values[0], ir.IntType(1)(1))
        rest = builder.and_(values[0], builder.sub(values[0], ir.IntType(64)(1)))
        return context.make_tuple(builder, signature.return_type, (column, rest))

    return types.UniTuple(types.int64, 2)(types.int64), codegen


def _permuted(builder: Any, instruction: str, entries: Any, places: Any) -> Any:
    function = get_or_insert_function(builder.module, ir.FunctionType(places.type, [places.type] * 2), instruction)
    return builder.bitcast(builder.call(function, [builder.bitcast(entries, places.type), places]), entries.type)


def _picked_one_by_one(builder: Any, entries: Any, places: Any) -> Any:
    result = entries
    for column in map(ir.IntType(32), range(WIDTH)):
        entry = builder.extract_element(entries, builder.extract_element(places, column))
        result = builder.insert_element(result, entry, column)
    return result


def _shuffled(builder: Any, first: Any, second: Any, columns: range) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(columns))(list(columns)))


def _permuted_by_halves(builder: Any, entries: Any, places: Any) -> Any:
    """AVX2 permutes eight numbers at a time."""
    half, results = WIDTH // 2, []
    halves = range(half), range(half, WIDTH)
    for columns in halves:
        some = _shuffled(builder, places, places, columns)
        within = builder.and_(some, some.type([half - 1] * half))
        parts = [_shuffled(builder, entries, entries, part) for part in halves]
        low, high = (_permuted(builder, "llvm.x86.avx2.permd", part, within) for part in parts)
        results.append(builder.select(builder.icmp_signed("==", some, within), low, high))
    return _shuffled(builder, results[0], results[1], range(WIDTH))


@intrinsic
def lookup(_: Any, table: Any, indices: Any) -> Any:
    """`table[indices]`, for a table of `WIDTH` entries. LLVM finds the instruction only at times, so it is named."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        entries = builder.load(_address(context, builder, values[0], table), align=4)
        places = builder.and_(values[1], values[1].type([WIDTH - 1] * WIDTH))
        if _has(context, "avx512f"):
            return _permuted(builder, "llvm.x86.avx512.permvar.si.512", entries, places)
        return (_permuted_by_halves if _has(context, "avx2") else _picked_one_by_one)(builder, entries, places)

    return VectorType(table.dtype)(table, indices), codegen
