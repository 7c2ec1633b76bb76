"""Readers of what compilers take and give: IR, bitcode, PTX, cubins and fatbins."""
