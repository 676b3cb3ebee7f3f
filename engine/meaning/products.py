"""Exact products of matrices of bytes, which onnxruntime computes with the processor's fastest instructions."""

import numpy as np

from ..core.arrays import Array


def to_bytes(matrix: Array) -> tuple[Array, Array]:
    """An (inputs, outputs) matrix as int8 levels, and what one level is worth in each column.

    x86 processors without VNNI add the products of rows 2i and 2i + 1 in 16 bits. Keeping each such pair's sum within
    a byte too means that none overflows, so every processor gives the same products.
    """
    pairs = matrix[::2] + matrix[1::2]
    unit = np.maximum(np.abs(np.concatenate([matrix, pairs])).max(axis=0) / 127, 1e-12)
    return np.ascontiguousarray(np.rint(matrix / unit), np.int8), unit


def product_model(matrix: Array) -> Array:
    """The bytes of an ONNX model that multiplies by the levels that `to_bytes` gives."""
    from onnx import TensorProto, helper, numpy_helper  # Slow to import, and only converting an encoder needs it.

    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", "matrix"], ["products"])],
        "product",
        [helper.make_tensor_value_info("rows", TensorProto.UINT8, ["count", matrix.shape[0]])],
        [helper.make_tensor_value_info("products", TensorProto.INT32, ["count", matrix.shape[1]])],
        [numpy_helper.from_array(matrix, "matrix")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return np.frombuffer(model.SerializeToString(), np.uint8)


class ByteMatrix:
    """Safe to share between threads."""

    def __init__(self, model: Array) -> None:
        """From what `product_model` gives."""
        # Slow to import, and reports and fits from words never need it.
        import onnxruntime  # type: ignore[import-untyped]

        options = onnxruntime.SessionOptions()
        # Threads take whole batches, which is faster than sharing each product between them.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model.tobytes(), options, ["CPUExecutionProvider"])

    def multiply(self, rows: Array, products: Array) -> None:
        """Write (count, inputs) uint8 rows times the matrix to (count, outputs) int32 products. Both are contiguous."""
        binding = self._session.io_binding()
        binding.bind_cpu_input("rows", rows)
        binding.bind_output("products", "cpu", 0, np.int32, products.shape, products.ctypes.data)
        self._session.run_with_iobinding(binding)
