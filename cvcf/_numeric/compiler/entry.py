"""The way into a kernel from Python: it checks and unpacks the arguments, and packs the result.

Numba's own checks nothing without its dispatcher, and needs Numba to be imported.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

_OBJECT, _INT, _SIZE = cgutils.voidptr_t, cgutils.int32_t, cgutils.intp_t
_WORD = ctypes.sizeof(ctypes.c_void_p)
# Of PyArrayObject, which is part of NumPy's binary interface.
_DIMENSIONS, _DTYPE, _FLAGS = (object.__basicsize__ + words * _WORD for words in (1, 5, 6))
_LAYOUTS, _WRITEABLE = frozendict(A=0, C=1, F=2), 0x400
_EQUAL = 2  # Py_EQ
_SCALARS = (types.Number, types.Boolean)


class Entry:
    """A METH_FASTCALL function, whose ``self`` is a tuple: ``Kernel.mismatched``, then ``constants``."""

    def __init__(self, result: Any, name: str, brief: bool) -> None:
        self.constants: list[Any] = []
        self._context = result.target_context
        self.module = self._context.create_module("entry")
        function = ir.Function(
            self.module, ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT, _SIZE, _OBJECT]), name
        )
        function.attributes.add("noinline")
        function.attributes.add("optnone")  # It is a list of calls, which the optimiser cannot shorten.
        self._self, given, count, keywords = function.args
        self._builder = builder = ir.IRBuilder(function.append_basic_block())
        self._python = self._context.get_python_api(builder)
        self._declined = function.append_basic_block()
        with builder.goto_block(self._declined):
            self._python.err_clear()
            builder.ret(
                self._call("PyObject_Vectorcall", _OBJECT, self._item(self._self, 0), given, count, keywords)
            )

        kinds = result.signature.args
        self._require(cgutils.is_null(builder, keywords))
        self._require(builder.icmp_signed("==", count, _SIZE(len(kinds))))
        checked = [
            self._checked(kind, self._field(given, n * _WORD, _OBJECT)) for n, kind in enumerate(kinds)
        ]
        self._require(cgutils.is_null(builder, self._python.err_occurred()))
        self._run(result, checked, brief)

    def _run(self, result: Any, checked: list[Any], brief: bool) -> None:
        context, builder, python = self._context, self._builder, self._python
        returned, kinds = result.signature.return_type, result.signature.args
        # Only a result that is a view of an argument needs the arguments' references counted.
        counted = context.data_model_manager[returned].contains_nrt_meminfo()
        values = [self._unpacked(kind, value, counted) for kind, value in zip(kinds, checked, strict=True)]
        convention = context.call_conv
        body = ir.Function(
            self.module, convention.get_function_type(returned, kinds), result.fndesc.mangled_name
        )
        thread = None if brief else python.save_thread()
        status, value = convention.call_function(builder, body, returned, kinds, values, attrs=("noinline",))
        if not brief:
            python.restore_thread(thread)
        for kind, argument in zip(kinds, values, strict=True) if counted else ():
            context.nrt.decref(builder, kind, argument)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.raise_error(builder, python, status)
            builder.ret(_OBJECT(None))
        packed = self._packed(returned, value)
        context.nrt.decref(builder, returned, value)
        builder.ret(packed)

    def _checked(self, kind: Any, given: Any) -> Any:
        """Scalars' values and arrays' objects, nested like the tuples. Nothing has to be freed yet."""
        builder = self._builder
        if isinstance(kind, types.Array):
            self._require(self._is_a(given, np.ndarray))
            flags = _INT(_LAYOUTS[kind.layout] | _WRITEABLE * kind.mutable)
            dtypes = self._field(given, _DTYPE, _OBJECT), self._constant(as_dtype(kind.dtype))
            for found, wanted in (
                (self._field(given, _DIMENSIONS, _INT), _INT(kind.ndim)),
                (builder.and_(self._field(given, _FLAGS, _INT), flags), flags),
                (self._call("PyObject_RichCompareBool", _INT, *dtypes, _INT(_EQUAL)), _INT(1)),
            ):
                self._require(builder.icmp_signed("==", found, wanted))
            return given
        if isinstance(kind, types.BaseTuple):
            self._require(self._is_a(given, getattr(kind, "instance_class", tuple)))
            self._require(builder.icmp_signed("==", self._python.tuple_size(given), _SIZE(len(kind))))
            return [self._checked(member, self._item(given, n)) for n, member in enumerate(kind)]
        if not isinstance(kind, _SCALARS):
            raise TypeError(f"A kernel takes arrays, scalars and tuples, and not {kind}.")
        self._require(cgutils.is_not_null(builder, self._call("PyNumber_Check", _INT, given)))
        if isinstance(kind, types.Float):  # Numba's way goes on with a null pointer if this fails.
            return self._context.cast(builder, self._python.float_as_double(given), types.float64, kind)
        native = self._python.to_native_value(kind, given)
        self._require(builder.not_(native.is_error))
        return native.value

    def _unpacked(self, kind: Any, checked: Any, counted: bool) -> Any:
        builder = self._builder
        if isinstance(kind, types.BaseTuple):
            members = [self._unpacked(*pair, counted) for pair in zip(kind, checked, strict=True)]
            return self._context.make_tuple(builder, kind, members)
        if isinstance(kind, types.Array):
            array = cgutils.alloca_once(builder, self._context.get_value_type(kind))
            adapt = "NRT_adapt_ndarray_from_python" if counted else "numba_adapt_ndarray"
            self._call(adapt, _INT, checked, builder.bitcast(array, _OBJECT))
            return builder.load(array)
        return checked

    def _packed(self, kind: Any, value: Any) -> Any:
        builder, python = self._builder, self._python
        if isinstance(kind, types.Array):
            array = builder.bitcast(cgutils.alloca_once_value(builder, value), _OBJECT)
            form = self._constant(np.ndarray), _INT(kind.ndim), _INT(int(kind.mutable))
            dtype = self._constant(as_dtype(kind.dtype))
            return self._call("NRT_adapt_ndarray_to_python_acqref", _OBJECT, array, *form, dtype)
        if isinstance(kind, types.BaseTuple):
            packed = python.tuple_new(len(kind))
            for n, member in enumerate(kind):
                python.tuple_setitem(packed, n, self._packed(member, builder.extract_value(value, n)))
            if isinstance(kind, types.BaseNamedTuple):
                plain, packed = packed, python.call(self._constant(kind.instance_class), packed)
                python.decref(plain)
            return packed
        if not isinstance(kind, (*_SCALARS, types.NoneType)):
            raise TypeError(f"A kernel returns arrays, scalars and tuples, and not {kind}.")
        return python.from_native_value(kind, value)

    def _require(self, condition: Any) -> None:
        onward = self._builder.append_basic_block()
        self._builder.cbranch(condition, onward, self._declined)
        self._builder.position_at_end(onward)

    def _is_a(self, given: Any, kind: type) -> Any:
        own = self._field(given, object.__basicsize__ - _WORD, _OBJECT)
        return cgutils.is_not_null(
            self._builder, self._call("PyType_IsSubtype", _INT, own, self._constant(kind))
        )

    def _constant(self, value: Any) -> Any:
        if not any(known is value for known in self.constants):
            self.constants.append(value)
        return self._item(self._self, 1 + [known is value for known in self.constants].index(True))

    def _item(self, members: Any, index: int) -> Any:
        return self._field(members, tuple.__basicsize__ + index * _WORD, _OBJECT)

    def _field(self, base: Any, offset: int, kind: Any) -> Any:
        return self._builder.load(
            self._builder.bitcast(self._builder.gep(base, [_SIZE(offset)]), kind.as_pointer())
        )

    def _call(self, name: str, returned: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(returned, [argument.type for argument in arguments])
        return self._builder.call(cgutils.get_or_insert_function(self.module, kind, name), arguments)
