"""Exact products of matrices of bytes, which onnxruntime computes with the processor's fastest instructions."""

from functools import cache

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from onnx import TensorProto, helper, numpy_helper

from ..core.arrays import Array


class ByteMatrix:
    """Safe to share between threads."""

    def __init__(self, matrix: Array, signed: bool | None = None) -> None:
        """From an (inputs, outputs) int8 matrix, which is kept in signed bytes where those are exact."""
        if signed is None:
            signed = signed_bytes_are_exact()
        zero = np.int8(0) if signed else np.uint8(128)
        constants = {"matrix": matrix.view(zero.dtype) ^ zero, "zero": np.asarray(zero)}
        graph = helper.make_graph(
            [helper.make_node("MatMulInteger", ["rows", "matrix", "", "zero"], ["products"])],
            "product",
            [helper.make_tensor_value_info("rows", TensorProto.UINT8, ["count", matrix.shape[0]])],
            [helper.make_tensor_value_info("products", TensorProto.INT32, ["count", matrix.shape[1]])],
            [numpy_helper.from_array(value, name) for name, value in constants.items()],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        options = onnxruntime.SessionOptions()
        # Threads take whole batches, which is faster than sharing each product between them.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def multiply(self, rows: Array, products: Array) -> None:
        """Write (count, inputs) uint8 rows times the matrix to (count, outputs) int32 products. Both are contiguous."""
        binding = self._session.io_binding()
        binding.bind_cpu_input("rows", rows)
        binding.bind_output("products", "cpu", 0, np.int32, products.shape, products.ctypes.data)
        self._session.run_with_iobinding(binding)


@cache
def signed_bytes_are_exact() -> bool:
    """Signed bytes are the faster, but x86 processors without VNNI add pairs of their products in 16 bits, and clip."""
    size = 64
    matrix, products = ByteMatrix(np.full((size, size), 127, np.int8), signed=True), np.empty((size, size), np.int32)
    matrix.multiply(np.full((size, size), 255, np.uint8), products)
    return bool((products == 255 * 127 * size).all())
