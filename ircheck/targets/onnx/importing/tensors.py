"""ONNX's element types and tensors as ours, and back."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ircheck.ir.dtypes import NUMPY_DTYPE, Array
from ircheck.ir.types import TensorType
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit import Fault

_CODES = {name: helper.np_dtype_to_tensor_dtype(dtype) for name, dtype in NUMPY_DTYPE.items()}
_DTYPES: dict[int, str] = {code: name for name, code in _CODES.items()}
_MOST_SPARSE_ELEMENTS = 1 << 28


def ill_formed(cause: str, detail: str = "") -> Fault:
    return Fault("ill-formed", cause, f"{cause}: {detail}" if detail else cause)


def read_dtype(code: int) -> str:
    if code not in _DTYPES:
        names = {number: name for name, number in onnx.TensorProto.DataType.items()}
        raise Unsupported(f"the element type {names.get(code, code)}")
    return _DTYPES[code]


def read_tensor(tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Array:
    """A view of the tensor's bytes where it can be, so nobody may write to it."""
    try:
        if isinstance(tensor, onnx.SparseTensorProto):
            return _dense(tensor)
        dtype = NUMPY_DTYPE[read_dtype(tensor.data_type)]
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            raise Unsupported("external data that was not loaded")
        if min(tensor.dims, default=0) < 0:
            raise ValueError("a size is negative")
        return numpy_helper.to_array(tensor).astype(dtype, copy=False)
    except (ValueError, IndexError) as error:
        raise ill_formed("a tensor's data does not fit its shape", str(error)) from None


def _dense(tensor: onnx.SparseTensorProto) -> Array:
    values, indices = read_tensor(tensor.values), read_tensor(tensor.indices)
    if np.prod(tensor.dims, dtype=float) > _MOST_SPARSE_ELEMENTS:
        raise Unsupported("a sparse tensor of more than 2^28 elements")
    dense = np.zeros(tuple(tensor.dims), values.dtype)
    if indices.ndim == 1:
        dense.reshape(-1)[indices] = values
    else:
        dense[tuple(indices.T)] = values
    return dense


def write_type(type_: TensorType) -> onnx.TypeProto:
    shape = [dim if isinstance(dim, int) else None for dim in type_.shape]
    return helper.make_tensor_type_proto(_CODES[type_.dtype], shape)
