"""Networks as Lightning modules: tensors in, tensors out."""
