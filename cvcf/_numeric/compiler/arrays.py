"""Short code for the commonest uses of arrays. Numba's is general, and most of what LLVM is given to read."""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import base, cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing import npydecl
from numba.extending import intrinsic
from numba.np import arrayobj

_get_function = base.BaseContext.get_function
_NITEMS, _ITEMSIZE, _DATA, _SHAPE, _STRIDES = range(2, 7)  # Fields of an array.


def get_function(context: Any, function: Any, signature: Any, *rest: Any, **named: Any) -> Any:
    """Stands in for the context's own."""
    key, kinds = getattr(function, "key", None), signature.as_function().args
    key = getattr(function, "typing_key", key)
    if kinds and isinstance(array := kinds[0], types.Array) and isinstance(array.dtype, types.Number):
        if key in (operator.getitem, operator.setitem) and array.aligned and _is_cell(array, kinds[1]):
            return lambda builder, values, loc=None: _cell(context, builder, kinds, values)
        if key == "array.reshape" and array.layout == "C":
            return lambda builder, values, loc=None: _reshaped(context, builder, signature, kinds, values)
    return _get_function(context, function, signature, *rest, **named)


def _members(kind: Any) -> list[Any]:
    return list(kind) if isinstance(kind, types.BaseTuple) else [kind]


def _unpacked(builder: Any, kind: Any, value: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, value, len(kind)) if isinstance(kind, types.BaseTuple) else [value]


def _integers(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    pairs = zip(_unpacked(builder, kind, value), _members(kind), strict=True)
    return [context.cast(builder, *pair, types.intp) for pair in pairs]


def _is_cell(array: Any, index: Any) -> bool:
    return len(_members(index)) == array.ndim and all(isinstance(x, types.Integer) for x in _members(index))


def _cell(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Reads one element or, given a third value, writes it."""
    array, offset = values[0], None
    indices = zip(_integers(context, builder, kinds[1], values[1]), _members(kinds[1]), strict=True)
    for axis, (index, kind) in enumerate(indices):
        length = builder.extract_value(array, [_SHAPE, axis])
        if kind.signed:
            index = builder.select(
                builder.icmp_signed("<", index, index.type(0)), builder.add(index, length), index
            )
        if kinds[0].layout == "C":
            offset = builder.add(builder.mul(offset, length), index) if axis else index
        else:
            index = builder.mul(index, builder.extract_value(array, [_STRIDES, axis]))
            offset = builder.add(offset, index) if axis else index
    data = builder.extract_value(array, _DATA)
    if kinds[0].layout == "C":
        address = builder.gep(data, [offset])
    else:
        address = builder.bitcast(builder.gep(builder.bitcast(data, cgutils.voidptr_t), [offset]), data.type)
    if len(values) == 2:
        return builder.load(address)
    builder.store(context.cast(builder, values[2], kinds[2], kinds[0].dtype), address)
    return context.get_dummy_value()


def _reshaped(context: Any, builder: Any, signature: Any, kinds: Any, values: Any) -> Any:
    given = zip(kinds[1:], values[1:], strict=True)
    shape = [length for pair in given for length in _integers(context, builder, *pair)]
    size, zero, one = builder.extract_value(values[0], _NITEMS), cgutils.intp_t(0), cgutils.intp_t(1)
    known = one
    for length in shape:
        known = builder.mul(known, builder.select(builder.icmp_signed(">", length, zero), length, one))
    shape = [builder.select(builder.icmp_signed("<", x, zero), builder.udiv(size, known), x) for x in shape]
    strides: list[Any] = []
    count = one
    for length in reversed(shape):
        strides.insert(0, builder.mul(count, cgutils.intp_t(kinds[0].dtype.bitwidth // 8)))
        count = builder.mul(count, length)
    with cgutils.if_unlikely(builder, builder.icmp_signed("!=", count, size)):
        context.call_conv.return_user_exc(builder, ValueError, ("total size of new array must be unchanged",))
    fields = [builder.extract_value(values[0], field) for field in range(_SHAPE)]
    fields += [cgutils.pack_array(builder, shape), cgutils.pack_array(builder, strides)]
    result = cgutils.make_anonymous_struct(builder, fields, context.get_value_type(signature.return_type))
    return impl_ret_borrowed(context, builder, signature.return_type, result)


def allocator(zeroed: bool) -> Any:
    """``np.empty`` or ``np.zeros``, which Numba would compile anew for each type and number of dimensions."""

    def allocate(_: Any, shape: Any, dtype: Any = np.float64) -> Any:
        element = types.float64 if dtype is np.float64 else npydecl.parse_dtype(dtype)
        kind = types.Array(element, npydecl.parse_shape(shape), "C")

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            lengths = arrayobj._parse_shape(context, builder, shape, values[0])
            array = arrayobj._empty_nd_impl(context, builder, kind, lengths)
            if zeroed:
                cgutils.memset(builder, array.data, builder.mul(array.itemsize, array.nitems), 0)
            return array._getvalue()

        return kind(shape, types.Omitted(dtype) if dtype is np.float64 else dtype), emit

    return intrinsic(allocate)
