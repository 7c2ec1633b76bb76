"""Custom kernels as a differentiable PyTorch operation, checked against SciPy."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.stats import norm

import cudawrap as cw

KERNELS = cw.compile(Path(__file__).with_suffix(".cu"))


def elementwise(kernel: str, *inputs: torch.Tensor) -> torch.Tensor:
    """The kernel works on the tensors' own memory, in order with PyTorch's other operations."""
    dense = [tensor.detach().contiguous() for tensor in inputs]
    out = torch.empty_like(dense[0])
    with cw.Device(out.device.index), cw.Stream.wrap(torch.cuda.current_stream(out.device)):
        KERNELS[kernel].forall(out.numel())(*dense, out)
    return out


class Gelu(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: torch.Tensor) -> torch.Tensor:
        if not x.is_cuda:
            raise ValueError(f"Gelu takes a tensor on a GPU, not on {x.device}")
        context.save_for_backward(x)
        return elementwise("forward", x)

    @staticmethod
    def backward(context: Any, grad_y: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled():
            raise NotImplementedError("Gelu has no second derivative")
        return elementwise("backward", *context.saved_tensors, grad_y)


def main() -> None:
    host_x, host_weights = np.random.default_rng(0).standard_normal((2, 700, 300), np.float32)
    x = torch.tensor(host_x, device="cuda", requires_grad=True)
    y = Gelu.apply(x)
    (y * torch.tensor(host_weights, device="cuda")).sum().backward()

    np.testing.assert_allclose(y.detach().cpu().numpy(), host_x * norm.cdf(host_x), atol=1e-5)
    slope = norm.cdf(host_x) + host_x * norm.pdf(host_x)
    np.testing.assert_allclose(x.grad.cpu().numpy(), host_weights * slope, atol=1e-5)
    print("GELU agrees with SciPy, and so does its gradient")


if __name__ == "__main__":
    main()
