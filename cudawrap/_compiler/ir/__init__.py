"""From NVVM IR, as any tool writes it, to PTX."""
