"""Extracts the lip branch from MediaPipe's attention mesh, and wraps it as a trainable PyTorch module."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch.nn import functional

from lipcore.data.mouth import CROP_SIZE

# Tensor indices in face_landmark_with_attention.tflite of mediapipe 0.10.21.
_STEM_OUTPUT, _BRANCH_INPUT, _HEAD_INPUT, _LANDMARK_OUTPUT = 35, 199, 603, 684
_OP = schema.BuiltinOperator


def extract_lip_branch(attention_model_path: Path) -> Any:
    """Return a TFLite model that connects the shared stem directly to the lip branch, and takes a mouth crop."""
    model = schema.ModelT.InitFromPackedBuf(attention_model_path.read_bytes(), 0)
    graph = model.subgraphs[0]
    required_tensors, required_ops = {_LANDMARK_OUTPUT}, []
    for op in reversed(graph.operators):
        op.inputs = [_STEM_OUTPUT if index == _BRANCH_INPUT else int(index) for index in op.inputs]
        if int(op.outputs[0]) in required_tensors:
            required_ops.append(op)
            required_tensors.update(op.inputs)
    graph.operators, graph.outputs = required_ops[::-1], [_LANDMARK_OUTPUT]
    graph.tensors[0].shape = [1, CROP_SIZE, CROP_SIZE, 3]
    for index, tensor in enumerate(graph.tensors):
        if index not in required_tensors:
            model.buffers[tensor.buffer].data = None
            tensor.name = b""
    model.signatureDefs = model.metadata = model.metadataBuffer = None
    return model


def serialize_model(model: Any) -> bytes:
    builder = flatbuffers.Builder(0)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


class TrainableLipModel(torch.nn.Module):
    """Runs the graph in PyTorch. Outputs: landmarks (160), then presence and log zoom (2)."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.graph = model, model.subgraphs[0]
        self._add_head(self.graph.operators[-1], _HEAD_INPUT, (2, 2, 2, 128))
        self.weights = torch.nn.ParameterDict()
        self._weight_buffers: dict[int, int] = {}
        is_after_stem = False
        for op in self.graph.operators:
            if self._get_opcode(op) == _OP.DEQUANTIZE:
                weight_tensor = self.graph.tensors[op.inputs[0]]
                values = np.frombuffer(bytes(model.buffers[weight_tensor.buffer].data), np.float16).reshape(
                    weight_tensor.shape
                )
                # The stem is frozen: it was trained on many faces, and the GRID data has one.
                self.weights[str(op.outputs[0])] = torch.nn.Parameter(torch.tensor(values).float(), is_after_stem)
                self._weight_buffers[int(op.outputs[0])] = weight_tensor.buffer
            is_after_stem |= int(op.outputs[0]) == _STEM_OUTPUT

    def _get_opcode(self, op: Any) -> int:
        return int(self.model.operatorCodes[op.opcodeIndex].deprecatedBuiltinCode)

    def _add_tensor(self, shape: tuple[int, ...], values: np.ndarray | None = None) -> int:
        tensor, buffer = schema.TensorT(), schema.BufferT()
        tensor.shape, tensor.buffer = list(shape), len(self.model.buffers)
        tensor.name = f"added_{len(self.graph.tensors)}"  # OpenCV needs a name for every tensor in use
        if values is not None:
            tensor.type, buffer.data = schema.TensorType.FLOAT16, values.astype(np.float16).ravel().view(np.uint8)
        self.model.buffers.append(buffer)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def _add_head(self, template_op: Any, input_index: int, shape: tuple[int, ...]) -> None:
        """Append an output that applies a copy of the convolution `template_op`, with a new kernel of `shape`."""
        head = deepcopy(template_op)
        head.inputs, head.outputs = [input_index], [self._add_tensor((1, 1, 1, shape[0]))]
        for values in (np.random.default_rng(0).normal(0, 0.01, shape), np.zeros(shape[0])):
            dequantize_op = deepcopy(next(op for op in self.graph.operators if self._get_opcode(op) == _OP.DEQUANTIZE))
            dequantize_op.inputs, dequantize_op.outputs = (
                [self._add_tensor(values.shape, values)],
                [self._add_tensor(values.shape)],
            )
            self.graph.operators.append(dequantize_op)
            head.inputs += dequantize_op.outputs
        self.graph.operators.append(head)
        self.graph.outputs += head.outputs

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        """`images` is (n, CROP_SIZE, CROP_SIZE, 3), from 0 to 1."""
        tensor_values = {0: images.permute(0, 3, 1, 2), **{int(key): value for key, value in self.weights.items()}}
        for op in self.graph.operators:
            opcode, output = self._get_opcode(op), int(op.outputs[0])
            if opcode == _OP.DEQUANTIZE:
                continue
            x, *operands = (tensor_values[index] for index in op.inputs if index in tensor_values)
            if opcode in (_OP.CONV_2D, _OP.DEPTHWISE_CONV_2D):
                kernel = operands[0].permute(0, 3, 1, 2) if opcode == _OP.CONV_2D else operands[0].permute(3, 0, 1, 2)
                stride, padding = op.builtinOptions.strideW, 0
                if kernel.shape[-1] == 3:
                    x, padding = (functional.pad(x, (0, 1, 0, 1)), 0) if stride == 2 else (x, 1)
                x = functional.conv2d(x, kernel, operands[1], stride, padding, groups=x.shape[1] // kernel.shape[1])
            elif opcode == _OP.PRELU:
                x = functional.prelu(x, operands[0].flatten())
            elif opcode == _OP.ADD:
                x = x + operands[0]
            elif opcode == _OP.MAX_POOL_2D:
                x = functional.max_pool2d(x, 2)
            else:  # PAD, which here always doubles the channels
                x = torch.cat([x, torch.zeros_like(x)], dim=1)
            tensor_values[output] = x
        return [tensor_values[index].flatten(1) for index in self.graph.outputs]

    def export_tflite(self) -> bytes:
        """Serialize the graph with the current weights, as float16."""
        for index, buffer in self._weight_buffers.items():
            self.model.buffers[buffer].data = self.weights[str(index)].detach().half().numpy().ravel().view(np.uint8)
        return serialize_model(self.model)
